// Each filter has the step that it would have alone, and so keeps its bound on errors. It writes straight to its place
// in the result.

#include "stages/convolve/bank.hpp"

#include "engine/core/text.hpp"
#include "stages/convolve/fused_blocks.hpp"
#include "stages/convolve/overlap_save.hpp"

namespace refocal {
namespace {

/// Takes the bank's axis out of a shape or a region.
template <class List>
List without_bank_axis(List list, std::size_t axis) {
  list.erase(list.begin() + static_cast<Index>(axis));
  return list;
}

Signature bank_signature(Signature signature, Index filters, std::size_t axis) {
  signature.name = text("bank of {}: {}", filters, signature.name);
  signature.domain.insert(signature.domain.begin() + static_cast<Index>(axis), {.extent = filters});
  signature.outputs[0].axes.push_back(signature.domain.size() - 1);
  for (std::size_t later = axis; later < signature.inputs[0].size(); ++later)
    signature.inputs[0][later].follows = later + 1;
  return signature;
}

class BankOperation final : public Operation {
 public:
  BankOperation(std::vector<std::unique_ptr<Operation>> filters, std::size_t axis, DType result)
      : filters_(std::move(filters)), axis_(axis), result_(result) {}

  /// All the filters use the same plans.
  void reserve(const Shape& tile) override { filters_.front()->reserve(without_bank_axis(tile, axis_)); }

  void enqueue(Stream& stream, const Launch& launch) override {
    const Interval filters = launch.domain[axis_];
    const Index pitch = dense_strides(shape_of(launch.domain))[axis_] * result_.bytes();
    Launch one = launch;
    one.domain = one.outputs[0].region = without_bank_axis(launch.domain, axis_);
    // To one filter, the others' outputs are a gap at the end of its first axis with a window.
    one.outputs[0].region[axis_].size *= filters.size;
    for (Index done = 0; done < filters.size; done += cuda::kFiltersAtOnce) {
      const auto few =
          std::span(filters_).subspan(filters.begin + done, std::min<Index>(filters.size - done, cuda::kFiltersAtOnce));
      std::vector<Launch> launches(few.size(), one);
      for (Index i = 0; i < std::ssize(few); ++i) launches[i].outputs[0].data += (done + i) * pitch;
      if (try_overlap_save_together(stream, few, launches)) continue;
      for (std::size_t i = 0; i < few.size(); ++i) few[i]->enqueue(stream, launches[i]);
    }
  }

 private:
  std::vector<std::unique_ptr<Operation>> filters_;
  std::size_t axis_;
  DType result_;
};

class Bank final : public Step {
 public:
  Bank(std::vector<std::shared_ptr<const Step>> filters, std::size_t axis)
      : Step(bank_signature(filters.front()->signature(), std::ssize(filters), axis)),
        filters_(std::move(filters)),
        axis_(axis) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    return filters_.front()->scratch_bytes(without_bank_axis(tile, axis_));
  }

  [[nodiscard]] Index constant_bytes() const override {
    return filters_.front()->constant_bytes() * std::ssize(filters_);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    std::vector<std::unique_ptr<Operation>> operations;
    for (const auto& filter : filters_) operations.push_back(filter->prepare(device));
    return std::make_unique<BankOperation>(std::move(operations), axis_, signature().outputs[0].dtype);
  }

 private:
  std::vector<std::shared_ptr<const Step>> filters_;
  std::size_t axis_;
};

}  // namespace

std::shared_ptr<const Step> make_bank(std::vector<std::shared_ptr<const Step>> filters, std::size_t axis) {
  return std::make_shared<Bank>(std::move(filters), axis);
}

}  // namespace refocal
