#include "io/formats/picture/bmp_runs.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "engine/core/error.hpp"

namespace refocal {
namespace {

/// What follows a count of zero. Any higher code counts pixels that are stored one by one.
enum BmpEscape : std::uint8_t { kBmpEndOfRow, kBmpEndOfPicture, kBmpJump };

/// Reads a file in pairs of bytes, of which runs are made.
class BmpPairs {
 public:
  BmpPairs(const platform::File& file, Index offset) : file_(file), offset_(offset) {}

  std::array<std::uint8_t, 2> next() {
    if (used_ == pairs_.size()) {
      const Index count = std::min((file_.size() - offset_) / 2, 32 * kKiB);
      if (count < 1) throw InputError("it is truncated");
      pairs_.resize(count);
      file_.read(offset_, reinterpret_cast<std::byte*>(pairs_.data()), 2 * count);
      offset_ += 2 * count;
      used_ = 0;
    }
    return pairs_[used_++];
  }

 private:
  const platform::File& file_;
  Index offset_;
  std::vector<std::array<std::uint8_t, 2>> pairs_;
  std::size_t used_ = 0;
};

}  // namespace

void decode_bmp_runs(const platform::File& file, Index offset, Index bits, Index rows, const TakeBmpPixel& take) {
  // With four bits, the pixels of a run or a list are the upper and the lower half of a byte in turn.
  const auto index_in = [&](std::uint8_t byte, Index pixel) {
    return static_cast<std::byte>(bits == 8 ? byte : pixel % 2 == 0 ? byte / 16 : byte % 16);
  };
  BmpPairs pairs(file, offset);
  for (Index y = 0, x = 0; y < rows;) {
    const auto [count, code] = pairs.next();
    if (count > 0) {
      for (Index pixel = 0; pixel < count; ++pixel) take(y, x++, index_in(code, pixel));
    } else if (code == kBmpEndOfRow) {
      x = 0;
      ++y;
    } else if (code == kBmpEndOfPicture) {
      return;
    } else if (code == kBmpJump) {
      const auto [right, onward] = pairs.next();
      x += right;
      y += onward;
    } else {
      std::array<std::uint8_t, 2> pair{};
      for (Index pixel = 0; pixel < code; ++pixel) {
        if (pixel * bits % 16 == 0) pair = pairs.next();
        take(y, x++, index_in(pair.at(pixel * bits / 8 % 2), pixel));
      }
    }
  }
}

}  // namespace refocal
