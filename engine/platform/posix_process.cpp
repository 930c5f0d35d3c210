#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <sstream>
#include <system_error>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/process.hpp"

namespace refocal::platform {
namespace {

namespace fs = std::filesystem;

/// Checks the result of a call that returns an error number.
void check(int error, const std::string& action) {
  if (error != 0) throw RunError(text("cannot {}: {}", action, std::generic_category().message(error)));
}

class Descriptor final : public Interface {
 public:
  explicit Descriptor(int number) : number_(number) { check(number < 0 ? errno : 0, "open a channel to a program"); }
  ~Descriptor() override { close(number_); }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

std::vector<std::string> folders_in(const char* variable) {
  const char* const value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<std::string> folders;
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  return folders;
}

/// MATLAB puts its own libstdc++, HDF5 and TBB on the library path, and other programs do not run with those.
std::vector<std::string> environment_without_matlab() {
  std::vector<std::string> folders = folders_in("LD_LIBRARY_PATH");
  std::erase_if(folders, [](const std::string& folder) { return folder.find("/glnxa64") != std::string::npos; });
  std::vector<std::string> variables{"LD_LIBRARY_PATH=" + join(folders, ":")};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LD_LIBRARY_PATH=")) variables.emplace_back(*variable);
  }
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

pid_t spawn(std::vector<std::string> words, const Descriptor& channel, const Descriptor& errors) {
  const std::string action = "start " + words.front();
  posix_spawn_file_actions_t files;
  check(posix_spawn_file_actions_init(&files), action);
  const std::shared_ptr<void> files_owner(&files, posix_spawn_file_actions_destroy);
  check(posix_spawn_file_actions_adddup2(&files, channel.get(), STDIN_FILENO), action);
  check(posix_spawn_file_actions_adddup2(&files, channel.get(), STDOUT_FILENO), action);
  check(posix_spawn_file_actions_adddup2(&files, errors.get(), STDERR_FILENO), action);

  // The host may block or ignore signals that the child must heed.
  posix_spawnattr_t attributes;
  check(posix_spawnattr_init(&attributes), action);
  const std::shared_ptr<void> attributes_owner(&attributes, posix_spawnattr_destroy);
  sigset_t signals;
  sigemptyset(&signals);
  check(posix_spawnattr_setsigmask(&attributes, &signals), action);
  sigaddset(&signals, SIGTERM);
  check(posix_spawnattr_setsigdefault(&attributes, &signals), action);
  check(posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF), action);

  std::vector<std::string> environment = environment_without_matlab();
  pid_t id = 0;
  check(posix_spawn(&id, words.front().c_str(), &files, &attributes, pointers_to(words).data(),
                    pointers_to(environment).data()),
        action);
  return id;
}

/// Its input and output are a socket pair, because writing to a pipe that has closed would signal the host.
class PosixChild final : public Child {
 public:
  PosixChild(std::vector<std::string> words, int near_end, const Descriptor& far_end, std::function<void()> poll)
      : channel_(near_end), poll_(std::move(poll)), id_(spawn(std::move(words), far_end, errors_)) {}

  ~PosixChild() override {
    if (id_ == 0) return;
    kill(id_, SIGTERM);
    // It may be waiting to write to us, and must get as far as removing its partial files.
    shutdown(channel_.get(), SHUT_WR);
    std::array<char, 4096> unread{};
    while (TEMP_FAILURE_RETRY(recv(channel_.get(), unread.data(), unread.size(), 0)) > 0) continue;
    TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
  }

  std::size_t read(std::span<std::byte> bytes) override { return transfer(recv, POLLIN, bytes); }
  bool write(std::span<const std::byte> bytes) override { return transfer(send, POLLOUT, bytes) == bytes.size(); }

  Ending wait() override {
    int status = 0;
    const pid_t id = std::exchange(id_, 0);
    check(TEMP_FAILURE_RETRY(waitpid(id, &status, 0)) < 0 ? errno : 0, "wait for a program");
    std::string errors(64 * kKiB, '\0');
    const ssize_t length = pread(errors_.get(), errors.data(), errors.size(), 0);
    check(length < 0 ? errno : 0, "read a program's messages");
    errors.resize(length);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), std::move(errors)};
  }

 private:
  template <class Call, class Byte>
  std::size_t transfer(Call call, short readiness, std::span<Byte> bytes) {
    constexpr int kPollMilliseconds = 50;
    std::size_t done = 0;
    while (done < bytes.size()) {
      poll_();
      const ssize_t moved = call(channel_.get(), bytes.data() + done, bytes.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (moved == 0 || (moved < 0 && errno != EAGAIN)) break;
      if (moved > 0) {
        done += moved;
      } else if (pollfd awaited{channel_.get(), readiness, 0}; poll(&awaited, 1, kPollMilliseconds) < 0) {
        check(errno == EINTR ? 0 : errno, "wait for a program");
      }
    }
    return done;
  }

  Descriptor channel_;
  Descriptor errors_{memfd_create("errors", MFD_CLOEXEC)};
  std::function<void()> poll_;
  pid_t id_;
};

}  // namespace

std::unique_ptr<Child> start(const fs::path& program, const std::vector<std::string>& arguments,
                             std::function<void()> poll) {
  std::vector<std::string> words{program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) < 0 ? errno : 0, "start " + words.front());
  return std::make_unique<PosixChild>(std::move(words), ends[0], Descriptor(ends[1]), std::move(poll));
}

fs::path own_binary() {
  Dl_info info;
  link_map* object = nullptr;
  REFOCAL_CHECK(
      dladdr1(reinterpret_cast<void*>(&own_binary), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0);
  return fs::weakly_canonical(*object->l_name != '\0' ? object->l_name : "/proc/self/exe");
}

std::optional<fs::path> find_program(const std::string& name, std::vector<fs::path> first) {
  for (const std::string& folder : folders_in("PATH")) first.emplace_back(folder);
  for (const fs::path& folder : first) {
    fs::path program = folder / name;
    if (folder.is_absolute() && access(program.c_str(), X_OK) == 0 && !is_directory(program)) return program;
  }
  return std::nullopt;
}

}  // namespace refocal::platform
