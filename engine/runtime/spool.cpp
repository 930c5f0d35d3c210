#include "engine/runtime/spool.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/disk_space.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal {

Spool::Spool(ArraySpec frame, Index memory_bytes, std::filesystem::path scratch_folder, Index spared_bytes)
    : frame_(std::move(frame)),
      memory_(platform::allocate_pages(std::max<Index>(memory_bytes, 1))),
      folder_(std::move(scratch_folder)),
      spared_bytes_(spared_bytes),
      file_(std::make_shared<const platform::File>(platform::File::scratch(folder_, 0))) {}

void Spool::write(Index offset, const std::byte* from, Index bytes) {
  if (!has_room(folder_, bytes + spared_bytes_))
    throw RunError(text("cannot write a scratch file in {}: its disk is full", folder_.string()));
  file_->write(offset, from, bytes);
}

bool Spool::stays_in_memory(Index frames) {
  if (memory_.data() == nullptr) return false;
  if (frames * frame_bytes() <= memory_.bytes()) return true;
  write(0, memory_.data(), end_ * frame_bytes());
  memory_ = {};
  return false;
}

void Spool::add(Interval frames, const std::function<void(std::byte*)>& fill) try {
  const Index offset = frames.begin * frame_bytes();
  const Index bytes = frames.size * frame_bytes();
  if (stays_in_memory(frames.end())) {
    fill(memory_.data() + offset);
  } else {
    if (staging_.bytes() < bytes) staging_ = allocate_bytes(bytes);
    fill(staging_.data());
    write(offset, staging_.data(), bytes);
  }
  end_ = frames.end();
} catch (const RunError&) {
  // What was written in part would only keep the disk full.
  file_->resize(memory_.data() != nullptr ? 0 : end_ * frame_bytes());
  throw;
}

std::shared_ptr<Source> Spool::source(Index frames) {
  const ArraySpec spec = frame_.stacked(frames);
  if (stays_in_memory(frames)) return std::make_shared<MemorySource>(spec, memory_.data());
  file_->resize(spec.bytes());
  return make_file_store({spec, file_, spec.shape, spec.shape}).source;
}

}  // namespace refocal
