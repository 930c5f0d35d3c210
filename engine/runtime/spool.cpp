#include "engine/runtime/spool.hpp"

#include "engine/platform/platform.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal {

Spool::Spool(ArraySpec frame, Index memory_bytes, const std::filesystem::path& scratch_folder)
    : frame_(std::move(frame)),
      memory_(platform::allocate_pages(std::max<Index>(memory_bytes, 1))),
      file_(std::make_shared<const platform::File>(platform::File::scratch(scratch_folder, 0))) {}

bool Spool::stays_in_memory(Index frames) {
  if (memory_.data() == nullptr) return false;
  if (frames * frame_bytes() <= memory_.bytes()) return true;
  file_->write(0, memory_.data(), end_ * frame_bytes());
  memory_ = {};
  return false;
}

void Spool::add(Interval frames, const std::function<void(std::byte*)>& fill) {
  const Index offset = frames.begin * frame_bytes();
  const Index bytes = frames.size * frame_bytes();
  if (stays_in_memory(frames.end())) {
    fill(memory_.data() + offset);
  } else {
    if (staging_.bytes() < bytes) staging_ = allocate_bytes(bytes);
    fill(staging_.data());
    file_->write(offset, staging_.data(), bytes);
  }
  end_ = frames.end();
}

std::shared_ptr<Source> Spool::source(Index frames) {
  const ArraySpec spec = frame_.stacked(frames);
  if (stays_in_memory(frames)) return std::make_shared<MemorySource>(spec, memory_.data());
  file_->resize(spec.bytes());
  return make_file_store({spec, file_, spec.shape, spec.shape}).source;
}

}  // namespace refocal
