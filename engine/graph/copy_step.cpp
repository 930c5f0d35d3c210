#include "engine/graph/copy_step.hpp"

#include "engine/backends/device.hpp"

namespace refocal {
namespace {

class CopyOperation final : public Operation {
 public:
  explicit CopyOperation(Index element_bytes) : element_bytes_(element_bytes) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    const auto& [from, present] = launch.inputs[0];
    stream.copy(Runs(launch.domain, present, launch.domain, element_bytes_), from, launch.outputs[0].data);
  }

 private:
  Index element_bytes_;
};

class CopyStep final : public Step {
 public:
  using Step::Step;

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& /*device*/) const override {
    return std::make_unique<CopyOperation>(signature().outputs[0].dtype.bytes());
  }
};

}  // namespace

std::shared_ptr<const Step> make_copy(std::string name, const ArraySpec& array) {
  return std::make_shared<CopyStep>(Signature::elementwise(std::move(name), array.shape, array.dtype));
}

}  // namespace refocal
