#include <cstring>

#include "engine/core/text.hpp"
#include "engine/platform/standard_input.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/live/feed.hpp"
#include "io/sources/dense.hpp"

namespace refocal {
namespace {

class StandardInputFeed final : public Feed {
 public:
  explicit StandardInputFeed(Address address)
      : address_(std::move(address)),
        layout_(parse_raw_frames(address_.dataset)),
        frame_bytes_(layout_.spec.bytes()),
        buffer_(allocate_bytes(frames_per_block(layout_.spec) * frame_bytes_)) {}

  std::optional<FeedFormat> describe() override {
    return FeedFormat{layout_.spec, std::vector<Axis>(layout_.spec.rank() + 1), address_};
  }

  ConstBytes take() override {
    constexpr double kPatience = 0.05;
    filled_ -= delivered_;
    if (delivered_ > 0) std::memmove(buffer_.data(), buffer_.data() + delivered_, filled_);
    delivered_ = 0;
    const Bytes room = bytes_of(buffer_).subspan(filled_);
    const Index header = std::min<Index>(layout_.offset, std::ssize(room));
    const std::optional<Index> bytes = platform::read_standard_input(header > 0 ? room.first(header) : room, kPatience);
    has_ended_ = !bytes;
    if (!bytes || *bytes == 0) return {};
    last_change_ = now();
    if (header > 0) {
      layout_.offset -= *bytes;
      return {};
    }
    filled_ += *bytes;
    delivered_ = filled_ - filled_ % frame_bytes_;
    to_native(layout_.order, layout_.spec.dtype.scalar, buffer_.data(), delivered_);
    return bytes_of(buffer_).first(delivered_);
  }

  [[nodiscard]] bool has_ended() const override { return has_ended_; }

  [[nodiscard]] Leftovers leftovers() const override {
    if (filled_ == delivered_) return {};
    return {{text("the last frame is partial, with {} of its {} bytes, and is left out", filled_ - delivered_,
                  frame_bytes_)}};
  }

 private:
  Address address_;
  /// Its offset counts what is still to be passed over.
  RawLayout layout_;
  Index frame_bytes_;
  Buffer buffer_;
  Index filled_ = 0;
  Index delivered_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Feed> make_standard_input_feed(const Address& address) {
  return std::make_unique<StandardInputFeed>(address);
}

}  // namespace refocal
