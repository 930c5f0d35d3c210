#include "io/sources/inflater.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

constexpr Index kInflatedAtOnce = 128 * kKiB;

}  // namespace

void Inflater::End::operator()(z_stream* stream) const {
  const std::unique_ptr<z_stream> owned(stream);
  inflateEnd(stream);
}

Inflater::Inflater(std::shared_ptr<const platform::File> file, Index offset, Index bytes, std::optional<uLong> crc)
    : file_(std::move(file)), next_(offset), end_(offset + bytes), expected_crc_(crc) {
  if (inflateInit2(stream_.get(), crc ? -MAX_WBITS : MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

Inflater Inflater::copy() const {
  Inflater other;
  if (inflateCopy(other.stream_.get(), stream_.get()) != Z_OK) throw std::bad_alloc();
  other.file_ = file_;
  other.next_ = next_ - std::exchange(other.stream_->avail_in, 0);
  other.end_ = end_;
  other.position_ = position_;
  return other;
}

Index Inflater::inflate_into(std::span<std::byte> bytes) {
  Index done = 0;
  for (int status = Z_OK; done < std::ssize(bytes) && status != Z_STREAM_END;) {
    if (stream_->avail_in == 0) {
      fetched_.resize(std::min(kInflatedAtOnce, end_ - next_));
      file_->read(std::exchange(next_, next_ + std::ssize(fetched_)), fetched_.data(), std::ssize(fetched_));
      stream_->next_in = reinterpret_cast<Bytef*>(fetched_.data());
      stream_->avail_in = fetched_.size();
    }
    const Index room = std::min(std::ssize(bytes) - done, kGiB);
    stream_->next_out = reinterpret_cast<Bytef*>(bytes.data() + done);
    stream_->avail_out = room;
    status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError(text("it is damaged: {}", stream_->msg != nullptr ? stream_->msg : "it ends too early"));
    const Index filled = room - stream_->avail_out;
    if (expected_crc_) {
      crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data() + done), filled);
      if (status == Z_STREAM_END && crc_ != *expected_crc_) throw InputError("it is damaged: its checksum is wrong");
    }
    done += filled;
  }
  position_ += done;
  return done;
}

bool Inflater::skip(Index bytes) {
  const Buffer waste = allocate_bytes(std::min(bytes, kInflatedAtOnce));
  for (; bytes > 0; bytes -= waste.bytes()) {
    const Index wanted = std::min(bytes, waste.bytes());
    if (inflate_into({waste.data(), static_cast<std::size_t>(wanted)}) < wanted) return false;
  }
  return true;
}

void Inflater::read(Index position, std::span<std::byte> bytes) {
  if (position < position_ || !skip(position - position_) || inflate_into(bytes) < std::ssize(bytes))
    throw InputError("it is damaged: its parts do not fit together");
}

}  // namespace refocal
