#include "tests/apps/command.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "engine/core/error.hpp"

namespace refocal::test {

std::filesystem::path refocal_path() {
  return std::filesystem::canonical("/proc/self/exe").replace_filename("refocal");
}

Child::Child(const Words& words, const std::filesystem::path& folder) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int failure = posix_spawnp(&id_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  REFOCAL_CHECK(failure == 0);
}

void Child::send(int signal) const { REFOCAL_CHECK(kill(id_, signal) == 0); }

Ending Child::wait() {
  int status = 0;
  REFOCAL_CHECK(waitpid(id_, &status, 0) == id_);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), streams_.read("out"), streams_.read("err")};
}

Ending run_refocal(Words arguments, const std::filesystem::path& folder) {
  arguments.insert(arguments.begin(), refocal_path());
  return Child(arguments, folder).wait();
}

}  // namespace refocal::test
