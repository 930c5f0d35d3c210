#include "pipeline/options/help.hpp"

namespace refocal {

std::string without_links(std::string_view help) {
  std::string words(help);
  for (std::size_t end = 0; (end = words.find("](", end)) != std::string::npos;) {
    words.erase(end, words.find(')', end) + 1 - end);
    words.erase(words.rfind('[', end - 1), 1);
  }
  return words;
}

std::string plain_help(std::string_view help) {
  std::string words = without_links(help);
  std::erase(words, '`');
  return words;
}

std::vector<std::string> wrap_help(std::string_view help, std::size_t width) {
  std::vector<std::string> lines;
  std::string word;
  bool is_code = false;
  for (const char letter : without_links(help) + ' ') {
    if (letter == '`') {
      is_code = !is_code;
    } else if (letter != ' ' || is_code) {
      word += letter;
    } else if (!word.empty()) {
      const bool fits = !lines.empty() && lines.back().size() + 1 + word.size() <= width;
      (fits ? lines.back().append(" ") : lines.emplace_back()).append(word);
      word.clear();
    }
  }
  return lines;
}

}  // namespace refocal
