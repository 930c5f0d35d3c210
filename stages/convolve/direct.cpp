#include "stages/convolve/direct.hpp"

namespace refocal {
namespace {

class DirectOperation final : public Operation {
 public:
  DirectOperation(const Filter& filter, Device& device)
      : filter_(filter), taps_(upload_as(filter.tap_type(), filter.taps.values, device)) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    const FilterCall call = filter_.call(launch, Windowing::Spare::filled, taps_);
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda) return cuda::filter_directly(stream, call);
    }
    cpu::filter_directly(stream, call);
  }

 private:
  const Filter& filter_;
  Buffer taps_;
};

Signature direct_signature(const Filter& filter) {
  Signature signature = filter.signature("direct");
  const Index per_tap = (filter.windowing.input.dtype.complex ? 2 : 1) * (filter.taps.complex ? 2 : 1);
  // The kernels reach about half of a card's peak.
  signature.work = static_cast<double>(2 * per_tap * element_count(filter.taps.shape));
  return signature;
}

class Direct final : public Step {
 public:
  explicit Direct(Filter filter) : Step(direct_signature(filter)), filter_(std::move(filter)) {}

  [[nodiscard]] Index constant_bytes() const override { return filter_.tap_bytes(); }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<DirectOperation>(filter_, device);
  }

 private:
  Filter filter_;
};

}  // namespace

std::shared_ptr<const Step> make_direct(Filter filter) { return std::make_shared<Direct>(std::move(filter)); }

double direct_cost(const Filter& filter) {
  const DType input = filter.windowing.input.dtype;
  // A multiply-add in double costs two in single.
  const Index per_tap = input.bytes() / Index{sizeof(float)} * (filter.taps.complex ? 2 : 1);
  return kCostOfByte * static_cast<double>(input.bytes() + filter.result_type().bytes()) +
         static_cast<double>(per_tap * element_count(filter.taps.shape));
}

}  // namespace refocal
