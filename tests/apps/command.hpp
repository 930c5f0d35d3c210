#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/temporary_folder.hpp"

namespace refocal::test {

using Words = std::vector<std::string>;

struct Ending {
  int status = 0;
  std::string out;
  std::string err;
};

/// The refocal that was built beside this test.
std::filesystem::path refocal_path();

/// A program that runs in a folder, with no shell.
class Child {
 public:
  Child(const Words& words, const std::filesystem::path& folder);

  void send(int signal) const;
  /// What it has printed so far.
  [[nodiscard]] std::string output() const { return streams_.read("out"); }
  Ending wait();

 private:
  TemporaryFolder streams_;
  pid_t id_ = 0;
};

Ending run_refocal(Words arguments, const std::filesystem::path& folder);

}  // namespace refocal::test
