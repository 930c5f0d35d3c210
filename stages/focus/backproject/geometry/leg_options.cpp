#include "stages/focus/backproject/geometry/leg_options.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/text.hpp"
#include "engine/graph/graph.hpp"

namespace refocal::backproject {
namespace {

class LegReader {
 public:
  LegReader(std::string name, const Options& options, const Image& image, ArrayLoader& loader,
            std::vector<std::string>& warnings)
      : options_(options), image_(image), loader_(loader), warnings_(warnings), leg_{.name = std::move(name)} {}

  LegOptions read() && {
    read_times();
    const Given<Point> elements = points(options_.find("elements"));
    read_indices(elements);
    read_places(elements);
    if (leg_.name == "tx") read_wave();
    read_normals(elements);
    return std::move(leg_);
  }

 private:
  [[nodiscard]] const Value* find(const char* suffix) const { return options_.find(leg_.name + suffix); }

  Given<Point> points(const Value* value) {
    if (value == nullptr) return {};
    Positions positions = read_positions(*value, loader_, warnings_);
    // A vector of elements may be a row or a column, and so may MATLAB's vectors of the receivers' coordinates.
    const bool is_table = value->kind == Value::Kind::table;
    const Index count = std::ssize(positions.points);
    if ((value->key == "elements" || (is_table && leg_.name == "rx" && value->origin.column_major)) && count > 1 &&
        contains(positions.shape, count))
      positions.shape = {count};
    return {value, std::move(positions.shape), std::move(positions.points), is_table ? Shape{} : Shape{3}};
  }

  void read_times() {
    leg_.times_option = find("_times");
    if (leg_.times_option == nullptr) return;
    leg_.times = as_source(*leg_.times_option, loader_);
    const auto& [shape, dtype] = leg_.times->spec();
    if (dtype.complex) leg_.times_option->fail(text("{} must be real, not complex", leg_.times_option->key));
    if (element_count(shape) == 0) leg_.times_option->fail(text("{} is empty", leg_.times_option->key));
  }

  /// Without a grid to say otherwise, a table's first axis lists its elements.
  [[nodiscard]] Index listed_in_times() const {
    const Shape& shape = leg_.times->spec().shape;
    const std::size_t axes =
        image_.is_given && shape.size() > image_.shape.size() ? shape.size() - image_.shape.size() : 1;
    return element_count(shape, 0, std::min(axes, shape.size()));
  }

  /// Without `rx_index`, every element receives in turn.
  void read_indices(const Given<Point>& elements) {
    const Value* const value = find("_index");
    if (value == nullptr) {
      if (leg_.name == "tx" || elements.value == nullptr || find("") != nullptr) return;
      leg_.indices = {elements.value, elements.shape, std::vector<Index>(elements.values.size()), elements.suffix};
      return std::iota(leg_.indices.values.begin(), leg_.indices.values.end(), 0);
    }
    if (find("") != nullptr) value->fail(text("give {} or {}, not both", leg_.name, value->key));
    if (elements.value == nullptr && !leg_.times)
      value->fail(text("{} needs elements, or {}_times, to pick from", value->key, leg_.name));
    const auto count = static_cast<double>(elements.value != nullptr ? std::ssize(elements.values) : listed_in_times());
    const double base = options_["index_base"].number;
    if (base != 0 && base != 1) options_["index_base"].refuse("0 or 1");
    const HostArray numbers = as_real_array(*value, loader_);
    leg_.indices = {value, numbers.shape};
    for (const double number : numbers.reals()) {
      if (number != std::floor(number)) value->fail(text("{} must be whole numbers, not {:g}", value->key, number));
      if (number < base || number >= base + count) {
        const bool fits_other = number == (base == 0 ? count : 0);
        value->fail(text("{} has {:g}, but the elements are numbered {:g} to {:g}{}", value->key, number, base,
                         base + count - 1,
                         fits_other ? text("; if yours start at {0:g}, set index_base = {0:g}", 1 - base) : ""));
      }
      leg_.indices.values.push_back(static_cast<Index>(number - base));
    }
  }

  [[nodiscard]] Given<Point> picked(const Given<Point>& list) const {
    Given<Point> result{leg_.indices.value, leg_.indices.shape, {}, leg_.indices.suffix};
    for (const Index index : leg_.indices.values) result.values.push_back(list.values[index]);
    return result;
  }

  void read_places(const Given<Point>& elements) {
    leg_.positions = elements.value != nullptr && leg_.indices.value != nullptr ? picked(elements) : points(find(""));
  }

  void read_wave() {
    if (const Value* const direction = find("_direction")) {
      if (leg_.positions.value != nullptr)
        direction->fail(
            text("give {} for point sources or tx_direction for plane waves, not both", leg_.positions.value->key));
      if (leg_.times) direction->fail("give tx_times for your own times or tx_direction for plane waves, not both");
      leg_.wave = Wave::plane;
      leg_.positions = points(direction);
      for (const Point way : leg_.positions.values) {
        if (std::abs(way.length() - 1) > 1e-3) {
          direction->fail(text("tx_direction must have length 1, but [{:g}, {:g}, {:g}] has {:g}", way.x, way.y, way.z,
                               way.length()));
        }
      }
    }
    if (const Value* const focus = find("_focus")) {
      if (leg_.positions.value == nullptr || leg_.wave == Wave::plane)
        focus->fail("tx_focus needs tx, or tx_index, for where each beam starts");
      leg_.wave = Wave::focused;
      leg_.foci = points(focus);
    }
  }

  void read_normals(const Given<Point>& elements) {
    const Value* const value = find("_normal");
    leg_.normals = points(value);
    for (Point& normal : leg_.normals.values) {
      if (normal.length() == 0) value->fail(text("{} has [0, 0, 0], which faces nowhere", value->key));
      normal = normal.unit();
    }
    if (elements.value == nullptr || leg_.indices.value == nullptr || leg_.normals.values.size() <= 1) return;
    if (leg_.normals.values.size() != elements.values.size()) {
      value->fail(text("{} has {}, but with elements it has one for each of those {}", value->key,
                       counted(std::ssize(leg_.normals.values), "direction"), elements.values.size()));
    }
    leg_.normals = picked(leg_.normals);
  }

  const Options& options_;
  const Image& image_;
  ArrayLoader& loader_;
  std::vector<std::string>& warnings_;
  LegOptions leg_;
};

}  // namespace

Given<Index> LegOptions::rows(const Shape& image) const {
  if (!times) return {};
  const Origin& viewer = times_option->origin;
  const Shape& shape = times->spec().shape;
  if (shape.size() < image.size() || !std::equal(image.rbegin(), image.rend(), shape.rbegin())) {
    times_option->fail(text("{} is {}, but must {} with the image's {}", times_option->key, viewer.show(shape),
                            viewer.column_major ? "start" : "end", viewer.show(image)));
  }
  const Shape listed(shape.begin(), shape.end() - std::ssize(image));
  if (indices.value == nullptr) {
    Given<Index> all{times_option, listed, std::vector<Index>(element_count(listed)), image};
    std::iota(all.values.begin(), all.values.end(), 0);
    return all;
  }
  if (const Index needed = std::ranges::max(indices.values) + 1; needed > element_count(listed)) {
    times_option->fail(text("{} is for {}, but {} needs {}", times_option->key,
                            counted(element_count(listed), "element"), indices.value->key, needed));
  }
  return indices;
}

LegOptions read_leg_options(const std::string& name, const Options& options, const Image& image, ArrayLoader& loader,
                            std::vector<std::string>& warnings) {
  return LegReader(name, options, image, loader, warnings).read();
}

}  // namespace refocal::backproject
