// The other process of platform_test.cpp. Its first argument says what to do.

#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "engine/platform/file.hpp"
#include "engine/platform/platform.hpp"

namespace {

using namespace refocal;

void put(const std::string& bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

void wait_for_interrupt() {
  while (!platform::interrupt_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

int run(const std::string& task, const std::vector<std::string>& words) {
  if (task == "echo") {
    for (const std::string& word : words) put(word + '\0');
  } else if (task == "copy") {
    std::string bytes(std::stoull(words.at(0)), '\0');
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stdin));
    put(bytes);
  } else if (task == "lock") {
    const std::optional<platform::Lock> lock = platform::Lock::try_take(words.at(0));
    put(lock ? "y" : "n");
    wait_for_interrupt();
  } else if (task == "tidy") {
    platform::catch_interrupts();
    put("y");
    wait_for_interrupt();
    std::ofstream(std::filesystem::path(words.at(0))) << "tidied\n";
  } else {
    std::fputs("no such task\n", stderr);
    return 3;
  }
  return 0;
}

}  // namespace

int main(int count, char** words) try {
  platform::set_up_program();
  return run(words[1], {words + 2, words + count});
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
