// Writes what follows from the stages' contracts: their functions and methods in Python and MATLAB, and their pages in
// the manual. The build runs it.

#include <iostream>
#include <vector>

#include "apps/generate/contracts.hpp"
#include "apps/generate/generate.hpp"
#include "engine/platform/platform.hpp"

namespace refocal::generate {
namespace {

int run(const std::vector<std::string>& words) {
  const auto is = [&](const char* task, std::size_t folders) {
    return words.size() == folders + 1 && words[0] == task;
  };
  check_contracts();
  if (is("python", 1)) {
    write_files(words[1], python_modules());
  } else if (is("matlab", 2)) {
    write_files(words[1], matlab_files(words[2]));
  } else if (is("manual", 1)) {
    write_files(words[1], stale_pages(words[1]));
  } else if (is("check-manual", 1)) {
    const Files stale = stale_pages(words[1]);
    for (const auto& page : stale) std::cerr << page.first.string() << " is stale; build the target manual\n";
    return stale.empty() ? 0 : 1;
  } else {
    std::cerr << "usage: refocal_generate python FOLDER | matlab FOLDER MEX_FRONT | manual DOCS | check-manual DOCS\n";
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace refocal::generate

int main(int count, char** arguments) {
  try {
    refocal::platform::set_up_program();
    return refocal::generate::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << "refocal_generate: " << error.what() << '\n';
    return 1;
  }
}
