#include "engine/core/digest.hpp"

#define XXH_INLINE_ALL
// GCC cannot force its calls through pointers inline in a debug build.
#define XXH_NO_INLINE_HINTS 1
#include <xxhash.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {

struct Digest::State {
  XXH3_state_t hash{};
};

Digest::Digest() : state_(std::make_unique<State>()) { REFOCAL_CHECK(XXH3_64bits_reset(&state_->hash) == XXH_OK); }

Digest::Digest(Digest&&) noexcept = default;
Digest& Digest::operator=(Digest&&) noexcept = default;
Digest::~Digest() = default;

Digest& Digest::add(std::span<const std::byte> bytes) {
  if (!bytes.empty()) REFOCAL_CHECK(XXH3_64bits_update(&state_->hash, bytes.data(), bytes.size()) == XXH_OK);
  return *this;
}

std::uint64_t Digest::value() const { return XXH3_64bits_digest(&state_->hash); }

std::string Digest::hex() const { return text("{:016x}", value()); }

}  // namespace refocal
