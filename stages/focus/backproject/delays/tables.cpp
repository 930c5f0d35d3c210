#include "stages/focus/backproject/delays/tables.hpp"

#include <map>

#include "engine/core/text.hpp"
#include "ops/axis_lists.hpp"
#include "ops/elementwise/combine.hpp"
#include "ops/for_each_row.hpp"
#include "stages/focus/backproject/delays/eikonal.hpp"
#include "stages/focus/backproject/delays/eikonal_step.hpp"
#include "stages/focus/backproject/delays/index_grid.hpp"
#include "stages/focus/backproject/delays/layered_rays.hpp"
#include "stages/focus/backproject/delays/patch_tree.hpp"
#include "stages/focus/backproject/delays/records.hpp"
#include "stages/focus/backproject/delays/table_steps.hpp"

namespace refocal::backproject {
namespace {

/// Searches stop at these errors, in wavelengths. The eikonal's differences are coarser than its sweeps in any case.
constexpr double kRayTolerance = 1e-4;
constexpr double kSweepTolerance = 1e-2;
/// The multiply-adds for an entry: by straight rays or a map, for each layer, across a profile, and across a
/// surface that is searched along y too.
constexpr double kWorkPerEntry = 100;
constexpr double kWorkPerLayer = 200;
constexpr double kWorkPerProfile = 2e4;
constexpr double kWorkPerSheet = 2e5;

/// A leg's distinct elements in a fixed order, and each trace's among them.
std::pair<std::vector<Element<double>>, std::vector<Index>> distinct_elements(const Leg& leg, Index traces) {
  struct Found {
    Index first_trace;
    Index row;
  };
  std::map<std::array<Point, 3>, Found> found;
  std::vector<const Found*> of_trace;
  for (Index trace = 0; trace < traces; ++trace) {
    const auto value = [&](const PerTrace<Point>& points) { return points.empty() ? Point{} : points[trace]; };
    of_trace.push_back(
        &found.try_emplace({value(leg.positions), value(leg.foci), value(leg.normals)}, Found{trace, 0}).first->second);
  }
  std::vector<Element<double>> elements;
  for (auto& [key, entry] : found) {
    entry.row = std::ssize(elements);
    elements.push_back(leg.element(entry.first_trace));
  }
  std::vector<Index> rows(traces);
  std::ranges::transform(of_trace, rows.begin(), &Found::row);
  return {std::move(elements), std::move(rows)};
}

class TableBuilder {
 public:
  TableBuilder(const Options& options, const Geometry& geometry, const Image& image, Accuracy accuracy,
               GraphBuilder& builder)
      : options_(options), geometry_(geometry), image_(image), accuracy_(accuracy), builder_(builder) {}

  LegTable add(const Leg& leg) {
    if (leg.times) return add_given(leg);
    auto [elements, rows] = distinct_elements(leg, geometry_.traces());
    Rays rays{leg.wave, leg.aperture, std::move(elements)};
    if (rays != last_rays_) {
      const ArrayId records = add({std::ssize(rays.elements)}, rays.elements);
      last_table_ =
          std::visit([&](const auto& form) { return add_traced(form, rays, records); }, geometry_.medium.form);
      last_rays_ = std::move(rays);
    }
    return {last_table_, std::move(rows)};
  }

 private:
  /// All that a leg's table depends on, beside the medium and the image.
  struct Rays {
    Wave wave = Wave::spherical;
    Aperture<double> aperture;
    std::vector<Element<double>> elements;

    bool operator==(const Rays&) const = default;
  };

  /// An input of a model of rays, with what it needs of each axis.
  struct ModelInput {
    ArrayId array;
    std::vector<AxisUse> uses;
  };

  template <class Record>
  ArrayId add(const Shape& shape, const std::vector<Record>& records) {
    return add_records(builder_, shape, records, accuracy_.precision);
  }

  [[nodiscard]] ModelInput whole(ArrayId array) const {
    return {array, std::vector<AxisUse>(builder_.spec(array).rank())};
  }

  ArrayId pixels() {
    if (pixels_) return *pixels_;
    if (!image_.points.empty()) return pixels_.emplace(add(image_.shape, image_.points));
    std::vector<ArrayId> sides;
    for (const HostArray& side : image_.grid) sides.push_back(add(side.shape, side.reals()));
    return pixels_.emplace(builder_.apply(make_grid_points(image_, accuracy_.precision), sides));
  }

  /// `bind` makes the model of rays from a chunk's inputs, in the precision of its second argument.
  template <class Bind>
  ArrayId add_table(const char* way, const Rays& rays, ArrayId records, const std::vector<ModelInput>& model,
                    double work, const Bind& bind) {
    const Index count = std::ssize(rays.elements);
    TableSpec spec{.name = text("paths of {} {}", counted(count, "element"), way),
                   .elements = {count},
                   .image = image_.shape,
                   .precision = accuracy_.precision,
                   .aperture = rays.aperture,
                   .work = work};
    std::vector<ArrayId> inputs;
    for (const auto& [array, uses] : model) {
      inputs.push_back(array);
      spec.own_inputs.push_back(uses);
    }
    inputs.insert(inputs.end(), {records, pixels()});
    const auto fill = [bind, wave = rays.wave]<class Real>(Stream& stream, const Launch& launch, Index rows,
                                                           const TableChunk<Real>& chunk) {
      const auto bound = bind(launch.inputs, Real{});
      for_each_row(stream, rows, chunk.width, TraceRaysKernel<Real, std::decay_t<decltype(bound)>>{chunk, wave, bound});
    };
    return builder_.apply(make_table(spec, TableFiller::of(fill)), inputs);
  }

  ArrayId add_traced(OneSpeed /*form*/, const Rays& rays, ArrayId records) {
    return add_table("at one speed", rays, records, {}, kWorkPerEntry,
                     []<class Real>(const std::vector<ConstBlock>& /*inputs*/, Real) { return StraightRays<Real>{}; });
  }

  ArrayId add_traced(const FlatLayers& form, const Rays& rays, ArrayId records) {
    constexpr double kEndless = std::numeric_limits<double>::infinity();
    std::vector<Layer<double>> layers;
    for (std::size_t i = 0; const double speed : geometry_.medium.speeds) {
      layers.push_back({i == 0 ? -kEndless : form.boundaries[i - 1],
                        i == form.boundaries.size() ? kEndless : form.boundaries[i], geometry_.speed() / speed});
      ++i;
    }
    const int count = static_cast<int>(layers.size());
    const double tolerance = kRayTolerance * accuracy_.wavelength;
    return add_table("through layers", rays, records, {whole(add({count}, layers))}, kWorkPerLayer * count,
                     [=]<class Real>(const std::vector<ConstBlock>& inputs, Real) {
                       return LayeredRays<Real>{inputs[0].as<Layer<Real>>(), count, static_cast<Real>(tolerance)};
                     });
  }

  ArrayId add_traced(const Surface& form, const Rays& rays, ArrayId records) {
    Bounds scene = scene_bounds(geometry_, image_);
    if (rays.wave == Wave::plane) {
      // A steered wave may cross the surface beside the scene, by up to 80 degrees below it.
      constexpr double kMaxTangent = 6;
      const double margin = kMaxTangent * std::max(scene[2].high - std::ranges::min(form.z), 0.0);
      for (const auto& [axis, member] : {std::pair{0, &Point::y}, {1, &Point::x}}) {
        Span& span = scene.at(axis);
        if (std::ranges::any_of(rays.elements,
                                [member = member](const auto& wave) { return wave.centre.*member != 0; }))
          span = {span.low - margin, span.high + margin};
      }
    }
    const PatchTree tree = make_patch_tree(form, scene[0], scene[1]);
    const std::array numbers{tree.half_x, tree.half_y, geometry_.speed() / geometry_.medium.speeds[1],
                             kRayTolerance * accuracy_.wavelength};
    return add_table(
        "across a surface", rays, records, {whole(add({std::ssize(tree.patches)}, tree.patches))},
        tree.half_y > 0 ? kWorkPerSheet : kWorkPerProfile,
        [=]<class Real>(const std::vector<ConstBlock>& inputs, Real) {
          return std::apply(
              [&](auto... each) { return SurfaceRays<Real>{inputs[0].as<Patch<Real>>(), static_cast<Real>(each)...}; },
              numbers);
        });
  }

  ArrayId add_traced(const SpeedMap& /*form*/, const Rays& rays, ArrayId records) {
    if (!map_) {
      const IndexGrid made = make_index_grid(options_["speed"], geometry_.medium, scene_bounds(geometry_, image_));
      map_ = {made.grid, add({made.grid.nodes()}, made.indices)};
    }
    const auto [grid, indices] = *map_;
    const ArrayId excess = builder_.apply(make_eikonal(std::ssize(rays.elements), rays.wave == Wave::plane, grid,
                                                       kSweepTolerance * accuracy_.wavelength, accuracy_.precision),
                                          {records, indices});
    return add_table("through a map", rays, records, {whole(indices), {excess, {{.follows = 0}, {}}}}, kWorkPerEntry,
                     [grid = grid]<class Real>(const std::vector<ConstBlock>& inputs, Real) {
                       return MappedRays<Real>{{narrowed<Real>(grid), inputs[0].as<Real>()}, inputs[1].as<Real>()};
                     });
  }

  /// An aperture needs to know the element of each of the user's rows.
  [[nodiscard]] std::vector<Element<double>> elements_of_rows(const Leg& leg, Index count) const {
    std::vector<Element<double>> elements(count);
    std::vector<bool> is_set(count);
    for (Index trace = 0; trace < geometry_.traces(); ++trace) {
      const Index row = leg.rows[trace];
      const Element<double> element = leg.element(trace);
      if (is_set[row] && elements[row] != element) {
        options_[leg.name + "_times"].fail(
            text("{0}_times has one table for traces whose {0} differs, so its aperture is not known", leg.name));
      }
      elements[row] = element;
      is_set[row] = true;
    }
    return elements;
  }

  LegTable add_given(const Leg& leg) {
    const Shape& shape = leg.times->spec().shape;
    const TableSpec spec{.name = text("paths from {}_times", leg.name),
                         .elements = {shape.begin(), shape.end() - std::ssize(image_.shape)},
                         .image = image_.shape,
                         .precision = accuracy_.precision,
                         .aperture = leg.aperture,
                         .has_positions = leg.aperture.f_number > 0,
                         .own_inputs = {following(axis_run(0, shape.size()))}};
    std::vector<ArrayId> inputs{builder_.converted(builder_.add_side_input(leg.times), {accuracy_.precision})};
    if (spec.has_positions)
      inputs.insert(inputs.end(), {add(spec.elements, elements_of_rows(leg, element_count(spec.elements))), pixels()});
    const auto fill = [speed = geometry_.speed()]<class Real>(Stream& stream, const Launch& launch, Index rows,
                                                              const TableChunk<Real>& chunk) {
      for_each_row(stream, rows, chunk.width,
                   CopyTimesKernel<Real>{chunk, launch.inputs[0].as<Real>(), static_cast<Real>(speed)});
    };
    LegTable table{builder_.apply(make_table(spec, TableFiller::of(fill)), inputs)};
    for (Index trace = 0; trace < geometry_.traces(); ++trace) table.rows.push_back(leg.rows[trace]);
    return table;
  }

  const Options& options_;
  const Geometry& geometry_;
  const Image& image_;
  Accuracy accuracy_;
  GraphBuilder& builder_;
  /// These are added to the graph once, for both legs.
  std::optional<ArrayId> pixels_;
  std::optional<std::pair<NodeGrid<double>, ArrayId>> map_;
  Rays last_rays_;
  ArrayId last_table_ = 0;
};

}  // namespace

bool needs_tables(const Geometry& geometry) {
  return !geometry.medium.is_uniform() || std::ranges::any_of(geometry.legs(), [](const Leg* leg) {
    const bool is_turned =
        std::ranges::any_of(leg->normals.values, [](Point normal) { return normal != Point{0, 0, 1}; });
    return leg->times || leg->wave == Wave::focused || leg->aperture.taper > 0 ||
           (leg->aperture.f_number > 0 && is_turned);
  });
}

std::vector<LegTable> add_tables(const Options& options, const Geometry& geometry, const Image& image,
                                 Accuracy accuracy, GraphBuilder& builder) {
  TableBuilder tables(options, geometry, image, accuracy, builder);
  std::vector<LegTable> added;
  for (const Leg* const leg : geometry.legs()) added.push_back(tables.add(*leg));
  return added;
}

}  // namespace refocal::backproject
