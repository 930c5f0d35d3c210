#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace refocal {

/// Tells contents apart. It is the 64-bit XXH3 of all that was added, so it is the same on every machine and in every
/// release. It does not resist a forger.
class Digest {
 public:
  Digest();
  Digest(Digest&&) noexcept;
  Digest& operator=(Digest&&) noexcept;
  Digest(const Digest&) = delete;
  Digest& operator=(const Digest&) = delete;
  ~Digest();

  Digest& add(std::span<const std::byte> bytes);
  Digest& add(std::string_view words) { return add(as_bytes(std::span(words))); }

  [[nodiscard]] std::uint64_t value() const;
  /// The value as 16 hexadecimal digits.
  [[nodiscard]] std::string hex() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace refocal
