#include "api/job.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "api/command.hpp"
#include "engine/core/text.hpp"
#include "pipeline/options/scalars.hpp"
#include "runner/report.hpp"

namespace refocal::api {
namespace {

class ReadJob final : public CallerJob {
 public:
  ReadJob(const std::string& address, refocal_order order, const CallerMonitor& monitor)
      : dataset_(std::make_unique<OpenDataset>(address, monitor)), spec_(dataset_->header().spec), order_(order) {
    for (const std::string& warning : dataset_->header().warnings) monitor.warn("data", warning);
  }

  [[nodiscard]] const std::vector<std::string>& output_names() const override { return names_; }

  [[nodiscard]] refocal_array output(std::size_t /*index*/) const override { return to_caller(spec_, order_); }

  std::string run(Bindings /*inputs*/, Bindings outputs, CallerMonitor& monitor) override {
    const refocal_array* const output = in_order_of(names_, outputs, "output").front();
    if (output == nullptr) throw InputError("the output has no array to go into");
    const CallerArray target = expect_array(*output, order_, "the output", spec_);
    if (output->memory == REFOCAL_DEVICE) throw InputError("a dataset is read into main memory, not a GPU's");
    const std::unique_ptr<OpenDataset> dataset = std::move(dataset_);
    if (!dataset) throw InputError("a job that reads a dataset runs only once");
    dataset->read_all(*target.sink(), monitor, [&](Index bytes) { monitor.progress(bytes, spec_.bytes()); });
    return to_text(Json{{"dtype", spec_.dtype.name()}, {"warnings", dataset->header().warnings}});
  }

 private:
  std::unique_ptr<OpenDataset> dataset_;
  ArraySpec spec_;
  refocal_order order_;
  std::vector<std::string> names_{kUnnamedOutput};
};

}  // namespace

std::vector<const refocal_array*> in_order_of(const std::vector<std::string>& names, Bindings bindings,
                                              const char* what) {
  std::vector<const refocal_array*> arrays(names.size());
  for (const refocal_binding& binding : bindings) {
    if (binding.name == nullptr) throw InputError(text("an {} has no name", what));
    const std::size_t index = std::ranges::find(names, binding.name) - names.begin();
    if (index == names.size())
      throw InputError(text(R"(the job has no {} "{}"; it has {})", what, binding.name, list_choices(names)));
    if (std::exchange(arrays[index], binding.array) != nullptr)
      throw InputError(text(R"(the {} "{}" is given twice)", what, binding.name));
  }
  return arrays;
}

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
