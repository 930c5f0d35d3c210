#include "ops/fft/pairs.hpp"

#include <numbers>

#include "engine/core/error.hpp"
#include "ops/fft/pairs_kernel.hpp"
#include "ops/for_each_row.hpp"
#include "ops/layout/reframe_kernel.hpp"
#include "ops/stateless_step.hpp"

namespace refocal {
namespace {

/// For a step that makes each row of its result from a whole row of its input.
Signature row_to_row(std::string name, const ArraySpec& input, Index outputs, bool complex) {
  Signature signature = Signature::elementwise(std::move(name), input.shape, {input.dtype.scalar, complex});
  signature.domain.back() = {.extent = outputs, .divisible = false};
  signature.inputs[0].back() = {};
  signature.position_free = true;
  return signature;
}

Index count_rows(const Launch& launch) { return element_count(shape_of(launch.domain), 0, launch.domain.size() - 1); }

/// Copies rows as real numbers, whatever the types say.
class CopyParts final : public StatelessStep {
 public:
  CopyParts(Signature signature, Index inputs, Index outputs)
      : StatelessStep(std::move(signature)), inputs_(inputs), outputs_(outputs) {}

 private:
  void enqueue(Stream& stream, const Launch& launch) const override {
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      for_each_row(stream, count_rows(launch), outputs_,
                   PrefixKernel<Real>{launch.inputs[0].as<Real>(), inputs_, launch.outputs[0].as<Real>(), outputs_});
    });
  }

  Index inputs_;
  Index outputs_;
};

class PairBins final : public StatelessStep {
 public:
  PairBins(std::string name, const ArraySpec& input, Index outputs)
      : StatelessStep(with_weights(row_to_row(std::move(name), input, outputs, true))),
        inputs_(input.shape.back()),
        outputs_(outputs),
        pairs_(std::min(inputs_, outputs_)) {}

  /// The bins are gathered in the loads of the transform that follows, so this step costs no pass over memory.
  [[nodiscard]] std::optional<Term> term() const override {
    const std::size_t axis = signature().domain.size() - 1;
    const auto gathered = [&](Index inputs, Index offset, Boundary boundary) {
      return Term{Term::Reframing{axis, inputs, outputs_, offset, boundary}, {Term::input(0)}};
    };
    Term::Formula formula{
        .result = signature().outputs[0].dtype,
        .body = "auto mirrored = x1;\nmirrored.im = -mirrored.im;\nreturn mirrored + x2 * (x0 - mirrored);",
        .size = 10};
    if (outputs_ == pairs_)
      return Term{formula, {Term::input(0), gathered(pairs_ + 1, pairs_, Boundary::reflect), Term::input(1)}};
    // No boundary gives bin 0 as its own mirror image.
    formula.body.replace(formula.body.find("x1"), 2, "x3 == 0 ? x0 : x1");
    return Term{formula,
                {gathered(pairs_, 0, Boundary::circular), gathered(pairs_, pairs_ - 1, Boundary::symmetric),
                 Term::input(1), Term{Term::Position{axis}}}};
  }

 private:
  static Signature with_weights(Signature signature) {
    signature.inputs.push_back({AxisUse{.follows = signature.domain.size() - 1}});
    return signature;
  }

  void enqueue(Stream& stream, const Launch& launch) const override {
    visit_precision(signature().outputs[0].dtype.scalar, [&]<class Real>(Real) {
      using T = Complex<Real>;
      for_each_row(stream, count_rows(launch), outputs_,
                   PairBinsKernel<Real>{pairs_, launch.inputs[1].as<T>(), launch.inputs[0].as<T>(), inputs_,
                                        launch.outputs[0].as<T>(), outputs_});
    });
  }

  Index inputs_;
  Index outputs_;
  Index pairs_;
};

}  // namespace

std::shared_ptr<const Step> make_pair_up(const ArraySpec& rows, Index pairs) {
  REFOCAL_CHECK(!rows.dtype.complex && rows.shape.back() <= 2 * pairs);
  return std::make_shared<CopyParts>(row_to_row("pair up", rows, pairs, true), rows.shape.back(), 2 * pairs);
}

std::shared_ptr<const Step> make_unpair(const ArraySpec& pairs, Index samples) {
  REFOCAL_CHECK(pairs.dtype.complex && samples <= 2 * pairs.shape.back());
  return std::make_shared<CopyParts>(row_to_row("unpair", pairs, samples, false), 2 * pairs.shape.back(), samples);
}

Index half_spectrum_bins(Index pairs) {
  // A GPU reads columns fastest if rows start at multiples of 64 bytes. Short rows would grow by too much.
  constexpr Index kAlignedBins = 8;
  return pairs < 8 * kAlignedBins ? pairs + 1 : round_up(pairs + 1, kAlignedBins);
}

std::vector<double> pair_weights(Index pairs, bool inverse) {
  std::vector<double> parts;
  for (Index k = 0; k < (inverse ? pairs : half_spectrum_bins(pairs)); ++k) {
    const double angle = std::numbers::pi * static_cast<double>(k) / static_cast<double>(pairs);
    parts.insert(parts.end(), {(1 - std::sin(angle)) / 2, std::cos(angle) / (inverse ? 2 : -2)});
  }
  return parts;
}

std::shared_ptr<const Step> make_half_spectra(const ArraySpec& spectra_of_pairs) {
  const Index pairs = spectra_of_pairs.shape.back();
  REFOCAL_CHECK(pairs > 1);
  return std::make_shared<PairBins>("half spectra", spectra_of_pairs, half_spectrum_bins(pairs));
}

std::shared_ptr<const Step> make_spectra_of_pairs(const ArraySpec& half_spectra, Index pairs) {
  REFOCAL_CHECK(pairs > 1 && half_spectra.shape.back() == half_spectrum_bins(pairs));
  return std::make_shared<PairBins>("spectra of pairs", half_spectra, pairs);
}

}  // namespace refocal
