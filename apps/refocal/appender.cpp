#include "apps/refocal/appender.hpp"

#include "engine/core/text.hpp"

namespace refocal::app {

Appender::Appender(const StreamRequest& request, GrowingResult& result)
    : request_(request), result_(result), declared_(request.run().outputs()) {
  for (const StreamOutput& output : declared_) {
    if (!output.axis) owed_bytes_ += output.spec.bytes();
  }
  keeps_room_ = owed_bytes_ + kBytesForCheckpoints <= result.free_bytes() / 2;
}

void Appender::append(std::size_t output, const ResultBlock& block) {
  if (block.frames.size == 0) return;
  const StreamOutput& declared = declared_[output];
  const std::size_t axis = request_.stored_axis(output);
  for (const std::size_t other : axes_that_differ(block.spec, declared.spec)) {
    if (other != axis) {
      throw InputError(
          text("the stream was so short that a result is {}, and its file can be shortened only along axis {}",
               block.spec.describe(), axis));
    }
  }
  const Index frames = block.spec.rank() == 0 ? 1 : block.spec.shape[axis];
  if (declared.axis && is_full_) return;
  if (declared.axis && keeps_room_ && owed_bytes_ > 0) {
    is_full_ = !result_.append_sparing(owed_bytes_ + kBytesForCheckpoints, output, block.data.data(), frames);
    return;
  }
  result_.append(output, block.data.data(), frames);
  if (!declared.axis) owed_bytes_ -= declared.spec.bytes();
}

}  // namespace refocal::app
