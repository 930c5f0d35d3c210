#include "io/result/values.hpp"

#include "io/result/dense_sink.hpp"
#include "io/result/parts.hpp"
#include "io/result/spool.hpp"

namespace refocal {
namespace {

class DenseValues final : public Values {
 public:
  DenseValues(ArraySpec spec, std::filesystem::path file) : spec_(std::move(spec)), file_(std::move(file)) {}

  void open(std::shared_ptr<platform::File> result, Index offset) override {
    sink_ = std::make_unique<DenseSink>(spec_, std::move(result), offset);
    sink_->use_many_threads();
  }

  [[nodiscard]] Sink& sink() override { return *sink_; }
  std::filesystem::path finish(const std::function<void()>& /*poll*/) override { return file_; }

 private:
  ArraySpec spec_;
  std::filesystem::path file_;
  std::unique_ptr<DenseSink> sink_;
};

}  // namespace

std::unique_ptr<Values> make_values(const ArraySpec& spec, const hdf5::Storage& storage, Values::Places places) {
  if (const auto* const parts = std::get_if<hdf5::InParts>(&storage))
    return make_parts(spec, parts->distribution, std::move(places));
  if (const auto* const compressed = std::get_if<hdf5::Compressed>(&storage))
    return make_spool(spec, *compressed, std::move(places));
  return std::make_unique<DenseValues>(spec, std::move(places.file));
}

}  // namespace refocal
