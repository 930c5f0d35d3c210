#include "stages/clutter/clutter.hpp"

#include "engine/core/text.hpp"
#include "pipeline/ensemble_axis.hpp"
#include "stages/clutter/eigenvectors.hpp"
#include "stages/clutter/ensembles.hpp"
#include "stages/clutter/gram.hpp"
#include "stages/clutter/polynomials.hpp"
#include "stages/clutter/projection.hpp"

namespace refocal {
namespace clutter {
namespace {

/// The decomposition's time grows with the cube of the frames, and is minutes here.
constexpr Index kMaxDecomposedFrames = 4096;
/// The polynomials are made while the pipeline is read, so they must take little time and memory.
constexpr Index kMaxOrder = 64;
constexpr Index kMaxFittedFrames = Index{1} << 20;

/// How many vectors the method takes off, by the option that belongs to it.
Index read_vector_count(const Options& options, const Ensembles& shape) {
  const Value& method = options["method"];
  const bool is_svd = method.is("svd");
  const char* const key = is_svd ? "rank" : "order";
  if (const Value* const other = options.find(is_svd ? "order" : "rank"))
    other->fail(
        text(R"({} is for method = "{}"; "{}" takes {})", other->key, is_svd ? "polynomial" : "svd", method.text, key));
  const Value* const given = options.find(key);
  if (given == nullptr) {
    options.all().fail(text(R"(clutter with method = "{}" needs {}: {})", method.text, key,
                            is_svd ? "how many components are tissue" : "that of the polynomial"));
  }
  const Index count = is_svd ? static_cast<Index>(given->number) : as_integer(*given, 0, kMaxOrder) + 1;
  const auto refuse_all_of = [&](Index size, const char* unit) {
    if (size == 0 || count < size) return;
    given->fail(text("{} = {:g} would leave nothing of an ensemble of {}; does axis name that of the frames?", key,
                     given->number, counted(size, unit)));
  };
  refuse_all_of(shape.frames, "frame");
  if (is_svd) refuse_all_of(shape.pixels, "pixel");
  if (const Index most = is_svd ? kMaxDecomposedFrames : kMaxFittedFrames; shape.frames > most) {
    options["axis"].fail(
        text(R"(method = "{}" takes ensembles of up to {} frames, not {}; cut them into a batch of shorter ones)",
             method.text, most, shape.frames));
  }
  return count;
}

/// The eigenvectors of x x^H are the left singular vectors of x.
ArrayId add_singular_vectors(ArrayId samples, std::size_t axis, Index count, GraphBuilder& builder) {
  const ArrayId matrices = add_gram_matrices(samples, axis, builder);
  builder.graph.suggest_pass_boundary();
  return builder.apply(make_leading_eigenvectors(builder.spec(matrices), count), {matrices});
}

StageResult lower_clutter(const Variable& input, const Options& options, GraphBuilder& builder) {
  const std::size_t axis = read_ensemble_axis(input, options, builder);
  const ArrayId samples = builder.to_working(input.array);
  const ArraySpec spec = builder.spec(samples);
  const Ensembles shape = ensembles_of(spec.shape, axis);
  const Index count = read_vector_count(options, shape);
  if (spec.elements() == 0) return {samples, input.axes};
  const ArrayId vectors = options["method"].is("svd")
                              ? add_singular_vectors(samples, axis, count, builder)
                              : builder.add_constant({{count, shape.frames}, {Scalar::float64}},
                                                     orthonormal_polynomials(count, shape.frames));
  const ArrayId basis = builder.converted(vectors, spec.dtype);
  return {builder.apply(make_subtract_projection(spec, axis, builder.spec(basis)), {samples, basis}), input.axes};
}

}  // namespace
}  // namespace clutter

StageType clutter_stage() {
  using enum Option::Kind;
  return {
      .type = "clutter",
      .group = "Flow",
      .summary = "Removes still or slowly moving tissue from a series of frames, and leaves the flow.",
      .help =
          "The frames that are filtered together are called an ensemble. A NaN or Inf affects its own pixel in all "
          "frames of its ensemble, and no other pixel.",
      .input = "frames `(..., frame, pixels...)`",
      .options =
          {
              {.name = "method",
               .kind = choice,
               .help = R"(the kind of filter. `"svd"` subtracts the strongest singular components of the whole )"
                       R"(ensemble, and `"polynomial"` subtracts a least-squares polynomial from each pixel's values )"
                       "over time",
               .words = {"svd", "polynomial"}},
              {.name = "rank",
               .kind = count,
               .help = R"(how many singular components to subtract. It is required for `"svd"`)",
               .max = clutter::kMaxDecomposedFrames},
              {.name = "order",
               .kind = number,
               .help = "the order of the polynomial, from 0 (which subtracts the mean) to 64. It is required for "
                       R"(`"polynomial"`)"},
              ensemble_option(),
          },
      .positional = {"method"},
      .example = {"method = \"svd\"\nrank = 1\n"},
      .see_also = {"doppler", "demean"},
      .lower = clutter::lower_clutter,
      .cancels = Cancellation::deep,
  };
}

}  // namespace refocal
