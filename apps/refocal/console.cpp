#include "apps/refocal/console.hpp"

#include <algorithm>
#include <iostream>
#include <sstream>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::app {
namespace {

bool is_silent = false;
const Redirection* current_redirection = nullptr;

}  // namespace

void say(std::string_view line) {
  if (current_redirection != nullptr) return current_redirection->take_line(line);
  if (!is_silent && !(std::cout << printable(line) << '\n' << std::flush))
    throw RunError("cannot write to standard output");
}

void tell(std::string_view line) {
  if (!is_silent) std::cerr << text("refocal: {}\n", printable(line));
}

void tell_lines(const std::string& lines) {
  std::istringstream stream(lines);
  std::string line;
  if (std::getline(stream, line)) tell(line);
  while (!is_silent && std::getline(stream, line)) std::cerr << printable(line) << '\n';
}

void say_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += i + 1 < row.size() ? text("{:{}}", row[i], widths[i] + 2) : row[i];
    say(line);
  }
}

void say_progress(Index done, Index total) {
  if (current_redirection != nullptr) return current_redirection->take_progress(done, total);
  say(text("{} {}", done, total));
}

Redirection::Redirection(std::function<void(std::string_view)> on_line, std::function<void(Index, Index)> on_progress)
    : take_line(std::move(on_line)), take_progress(std::move(on_progress)) {
  current_redirection = this;
}

Redirection::~Redirection() { current_redirection = nullptr; }

void fall_silent() { is_silent = true; }

void poll_interrupt() {
  if (platform::interrupt_requested()) throw Interrupted();
}

}  // namespace refocal::app
