#include "api/callback_endpoint.hpp"

#include <array>

#include "api/dense_part.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::api {
namespace {

void call(const Callback& callback, const Region& part, std::byte* data) {
  // A column-major caller may count more axes of length 1 than we do.
  std::array<Index, kMaxAxes> first{};
  std::array<Index, kMaxAxes> count{};
  count.fill(1);
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    const std::size_t seen = callback.order == REFOCAL_COLUMN_MAJOR ? part.size() - 1 - axis : axis;
    first.at(seen) = part[axis].begin;
    count.at(seen) = part[axis].size;
  }
  const int result = callback.transfer(callback.user, first.data(), count.data(), data);
  if (result != 0) throw RunError(text("the transfer function returned {}", result));
}

class CallbackSource final : public Source {
 public:
  CallbackSource(ArraySpec spec, Callback callback) : Source(std::move(spec)), callback_(callback) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    fill_from_dense(part, into, spec().dtype.bytes(), executor,
                    [&](std::byte* dense) { call(callback_, part, dense); });
  }

 private:
  Callback callback_;
};

class CallbackSink final : public Sink {
 public:
  CallbackSink(ArraySpec spec, Callback callback) : Sink(std::move(spec)), callback_(callback) {}

  void write(const ConstBlock& block, Executor& /*executor*/) override {
    call(callback_, block.region, const_cast<std::byte*>(block.data));
  }

 private:
  Callback callback_;
};

}  // namespace

std::unique_ptr<Source> make_callback_source(ArraySpec spec, Callback callback) {
  return std::make_unique<CallbackSource>(std::move(spec), callback);
}

std::unique_ptr<Sink> make_callback_sink(ArraySpec spec, Callback callback) {
  return std::make_unique<CallbackSink>(std::move(spec), callback);
}

}  // namespace refocal::api
