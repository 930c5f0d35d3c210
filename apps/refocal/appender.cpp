#include "apps/refocal/appender.hpp"

#include "engine/core/text.hpp"

namespace refocal::app {

Appender::Appender(const StreamRequest& request, GrowingResult& result)
    : request_(request), result_(result), declared_(request.run().outputs()) {
  for (const StreamOutput& output : declared_) {
    if (!output.axis) owed_bytes_ += output.spec.bytes();
  }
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
  if (!declared.axis) {
    result_.append(output, block.data.data(), frames);
    owed_bytes_ -= declared.spec.bytes();
  } else if (!is_full_ && owed_bytes_ == 0) {
    result_.append(output, block.data.data(), frames);
  } else if (!is_full_) {
    is_full_ = !result_.append_sparing(owed_bytes_ + kBytesForCheckpoints, output, block.data.data(), frames);
  }
}

}  // namespace refocal::app
