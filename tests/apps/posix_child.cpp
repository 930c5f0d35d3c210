#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "engine/core/error.hpp"
#include "tests/apps/command.hpp"

namespace refocal::test {

Child::Child(const Words& words, const std::filesystem::path& folder, const Words& variables) {
  Words all = variables;
  if (!all.empty()) all.insert(all.begin(), "env");
  all.insert(all.end(), words.begin(), words.end());
  std::vector<char*> pointers(all.size() + 1);
  for (std::size_t i = 0; i < all.size(); ++i) pointers[i] = all[i].data();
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

}  // namespace refocal::test
