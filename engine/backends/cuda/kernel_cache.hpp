#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace refocal::cuda {

/// Keeps compiled kernels in a folder, for later processes. It never fails: what it cannot use is a miss, and what it
/// cannot write is left out.
class KernelCache {
 public:
  /// The oldest entries beyond this many are removed. Each has about 100 KiB.
  static constexpr std::size_t kMaxEntries = 500;

  /// The folder is made if need be. One that another user could write to is not used, since its code would be run.
  explicit KernelCache(std::filesystem::path folder);

  /// The key is all that the code depends on. An entry holds it whole, and a digest that shows damage.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view code) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(std::string_view key) const;
  void remove_oldest() const;

  /// It is empty if it cannot be used.
  std::filesystem::path folder_;
};

}  // namespace refocal::cuda
