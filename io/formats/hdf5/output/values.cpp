#include "io/formats/hdf5/output/values.hpp"

#include "io/output/dense_sink.hpp"

namespace refocal::hdf5 {
namespace {

class ValuesInOwnFile final : public Values {
 public:
  explicit ValuesInOwnFile(ArraySpec spec) : spec_(std::move(spec)) {}

  OpenFiles open(const OpenFiles& own_files, Index offset) override {
    sink_ = std::make_unique<DenseSink>(spec_, own_files.front(), offset);
    sink_->use_many_threads();
    return {};
  }

  [[nodiscard]] Sink& sink() override { return *sink_; }

 private:
  ArraySpec spec_;
  std::unique_ptr<DenseSink> sink_;
};

}  // namespace

std::unique_ptr<Values> make_dense_values(const ArraySpec& spec) { return std::make_unique<ValuesInOwnFile>(spec); }

}  // namespace refocal::hdf5
