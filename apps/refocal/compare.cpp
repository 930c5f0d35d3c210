#include <limits>

#include "apps/refocal/commands.hpp"
#include "apps/refocal/console.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "engine/runtime/slabs.hpp"

namespace refocal::app {
namespace {

class Difference {
 public:
  /// Two values that are both not finite agree; if only one is, no error is larger.
  void add(Number value, Number reference) {
    const bool both_finite = is_finite(value) && is_finite(reference);
    double error = both_finite ? std::abs(value - reference) : 0;
    if (both_finite) {
      squared_reference_ += std::norm(std::complex<long double>(reference));
    } else if (is_finite(value) || is_finite(reference) || have_opposite_infinities(value, reference)) {
      error = std::numeric_limits<double>::infinity();
    }
    squared_error_ += static_cast<long double>(error) * error;
    if (error > largest_) {
      largest_ = error;
      largest_at_ = count_;
    }
    ++count_;
  }

  [[nodiscard]] double relative() const {
    return squared_error_ == 0 ? 0 : static_cast<double>(std::sqrt(squared_error_ / squared_reference_));
  }

  [[nodiscard]] std::string describe_largest(const Shape& shape) const {
    return largest_ == 0 ? "0" : text("{:.3e} at {}", largest_, format_position(position_of(largest_at_, shape)));
  }

 private:
  static bool have_opposite_infinities(Number first, Number second) {
    return std::isinf(first.real()) && first.real() == -second.real();
  }

  // Long, so that the square of any double fits.
  long double squared_error_ = 0;
  long double squared_reference_ = 0;
  double largest_ = 0;
  Index largest_at_ = 0;
  Index count_ = 0;
};

}  // namespace

bool compare(const CompareArguments& arguments) {
  const std::unique_ptr<Source> result = TypedInput::parse(arguments.result).open().source;
  const std::unique_ptr<Source> reference = TypedInput::parse(arguments.reference).open().source;
  const Shape& shape = result->spec().shape;
  if (shape != reference->spec().shape) {
    throw InputError(text("the shapes differ: {} is {}, and {} is {}", arguments.result, format_shape(shape),
                          arguments.reference, format_shape(reference->spec().shape)));
  }
  Difference difference;
  const std::unique_ptr<Executor> executor = make_tbb_executor(available_threads());
  for_each_slab(whole(shape), [&](const Region& slab) {
    const std::vector<Number> values = read_numbers(*result, slab, *executor);
    const std::vector<Number> references = read_numbers(*reference, slab, *executor);
    for (std::size_t i = 0; i < values.size(); ++i) difference.add(values[i], references[i]);
  });
  say_table({{"relative L2 error", text("{:.3e}", difference.relative())},
             {"largest error", difference.describe_largest(shape)}});
  if (!arguments.tolerance || difference.relative() <= *arguments.tolerance) return true;
  tell(text("the error is above the tolerance of {}", *arguments.tolerance));
  return false;
}

}  // namespace refocal::app
