#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "engine/platform/file.hpp"
#include "tests/support/temporary_folder.hpp"

namespace refocal::test {

#ifdef _WIN32
/// Windows has no signals, but Child can do what each does. SIGTERM closes its console.
inline constexpr int SIGKILL = 9;
inline constexpr int SIGCONT = 18;
inline constexpr int SIGSTOP = 19;
#endif

using Words = std::vector<std::string>;

struct Ending {
  int status = 0;
  std::string out;
  std::string err;
};

/// The refocal that was built beside this test.
std::string refocal_path();

/// A program that runs in a folder, with no shell.
class Child {
 public:
  /// Each of `variables` is NAME=VALUE, and counts before the one that is inherited.
  Child(const Words& words, const std::filesystem::path& folder, const Words& variables = {});

  void send(int signal) const;
  /// What it has printed so far.
  [[nodiscard]] std::string output() const { return streams_.read("out"); }
  Ending wait();

 private:
  TemporaryFolder streams_;
#ifdef _WIN32
  platform::Handle process_{nullptr, nullptr};
#else
  pid_t id_ = 0;
#endif
};

Ending run_refocal(Words arguments, const std::filesystem::path& folder);

}  // namespace refocal::test
