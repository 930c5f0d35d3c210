#include "api/job.hpp"

#include "api/command.hpp"
#include "engine/core/text.hpp"

namespace refocal::api {
namespace {

class ReadJob final : public CallerJob {
 public:
  ReadJob(const std::string& address, refocal_order order, const CallerMonitor& monitor)
      : dataset_(address, monitor), order_(order) {}

  [[nodiscard]] refocal_array result() const override { return to_caller(dataset_.spec(), order_); }

  std::string run(const refocal_array* /*input*/, const refocal_array& output, CallerMonitor& monitor) override {
    const ArraySpec& spec = dataset_.spec();
    const CallerArray target = expect_array(output, order_, "the output", spec);
    if (output.memory == REFOCAL_DEVICE) throw InputError("a dataset is read into the host's memory, not a GPU's");
    dataset_.read_into(*target.sink(), monitor, [&](Index bytes) { monitor.progress(bytes, spec.bytes()); });
    return text(R"({{"dtype":"{}"}})", spec.dtype.name());
  }

 private:
  IncomingDataset dataset_;
  refocal_order order_;
};

}  // namespace

CallerArray expect_array(const refocal_array& array, refocal_order order, const std::string& role,
                         const ArraySpec& wanted) {
  const CallerArray checked(array, order, role);
  if (!checked.fits(wanted))
    throw InputError(text("{} must be {}, not {}", role, wanted.describe(), checked.spec().describe()));
  return checked.seen_as(wanted);
}

std::unique_ptr<CallerJob> prepare_read(const std::string& address, refocal_order order, const CallerMonitor& monitor) {
  return std::make_unique<ReadJob>(address, order, monitor);
}

}  // namespace refocal::api
