#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/interface.hpp"

namespace refocal::platform {

/// A program that was started with no shell. If it still runs when this is destroyed, it is told to stop.
class Child : public Interface {
 public:
  struct Ending {
    /// The exit status, or minus the number of the signal that ended the program.
    int status = 0;
    std::string errors;
  };

  /// Reads the program's standard output. Fewer bytes than asked for means that there are no more.
  virtual std::size_t read(std::span<std::byte> bytes) = 0;

  /// Writes to the program's standard input, and returns false if it takes no more.
  virtual bool write(std::span<const std::byte> bytes) = 0;

  /// Waits for the program to end. Call it only after all output has been read.
  virtual Ending wait() = 0;
};

/// While the child is waited for, `poll` is called often, and may throw. Throws RunError.
std::unique_ptr<Child> start(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                             std::function<void()> poll);

/// The program or the shared library that holds this code.
std::filesystem::path own_binary();

/// Looks for a program in the folders `first`, and then on the user's path.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  std::vector<std::filesystem::path> first = {});

}  // namespace refocal::platform
