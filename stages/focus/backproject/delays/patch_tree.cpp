#include "stages/focus/backproject/delays/patch_tree.hpp"

namespace refocal::backproject {
namespace {

/// The samples along one axis, with a further one at each end that the range goes beyond. There are at least two.
struct ExtendedAxis {
  std::vector<double> places;
  /// The surface's own sample for each place.
  std::vector<std::size_t> samples;

  ExtendedAxis(const std::vector<double>& own, Span range) {
    const bool is_level = own.size() == 1;
    if (is_level || range.low < own.front()) add(range.low, 0);
    for (std::size_t i = 0; !is_level && i < own.size(); ++i) add(own[i], i);
    if (is_level || range.high > own.back()) add(range.high, own.size() - 1);
  }

 private:
  void add(double place, std::size_t sample) {
    places.push_back(place);
    samples.push_back(sample);
  }
};

/// The first and the last place of a patch along one axis.
struct Ends {
  std::size_t first;
  std::size_t last;

  [[nodiscard]] bool is_one_cell() const { return last == first + 1; }
};

class TreeBuilder {
 public:
  TreeBuilder(const Surface& surface, Span y, Span x) : surface_(surface), y_(surface.y, y), x_(surface.x, x) {}

  PatchTree build() && {
    const Ends rows{0, y_.places.size() - 1};
    const Ends columns{0, x_.places.size() - 1};
    patches_.resize(1);
    fill(0, rows, columns);
    return {std::move(patches_), width(x_, columns) / 2, width(y_, rows) / 2};
  }

 private:
  static double width(const ExtendedAxis& axis, Ends ends) { return axis.places[ends.last] - axis.places[ends.first]; }

  [[nodiscard]] double depth(std::size_t row, std::size_t column) const {
    return surface_.z[y_.samples[row] * surface_.x.size() + x_.samples[column]];
  }

  /// Finds the bilinear sheet through the corners, and how far the samples lie from it. Between samples the surface is
  /// bilinear too, and so lies no further.
  [[nodiscard]] Patch<double> fit(Ends rows, Ends columns) const {
    const auto over = [](double change, double length) { return length > 0 ? change / length : 0; };
    const double wide = width(x_, columns);
    const double tall = width(y_, rows);
    const double a = depth(rows.first, columns.first);
    const double b = depth(rows.first, columns.last);
    const double c = depth(rows.last, columns.first);
    const double d = depth(rows.last, columns.last);
    Patch<double> patch{
        .middle = {x_.places[columns.first] + wide / 2, y_.places[rows.first] + tall / 2, (a + b + c + d) / 4},
        .slope_x = over(b - a + d - c, 2 * wide),
        .slope_y = over(c - a + d - b, 2 * tall),
        .twist = over(d - c - (b - a), wide * tall)};
    Span off;
    for (std::size_t row = rows.first; row <= rows.last; ++row) {
      for (std::size_t column = columns.first; column <= columns.last; ++column)
        off.include(depth(row, column) - patch.depth(x_.places[column], y_.places[row]));
    }
    if (rows.is_one_cell() && columns.is_one_cell()) return patch;
    patch.middle.z += (off.low + off.high) / 2;
    patch.roughness = off.width() / 2;
    return patch;
  }

  void fill(std::size_t number, Ends rows, Ends columns) {
    Patch<double>& patch = patches_[number] = fit(rows, columns);
    if (rows.is_one_cell() && columns.is_one_cell()) return;
    const bool in_y = columns.is_one_cell() || (!rows.is_one_cell() && width(y_, rows) > width(x_, columns));
    const Ends cut = in_y ? rows : columns;
    const std::size_t middle = (cut.first + cut.last) / 2;
    const std::size_t parts = patches_.size();
    patch.parts = static_cast<double>(parts);
    patch.is_cut_in_y = in_y ? 1 : 0;
    patch.border = (in_y ? y_ : x_).places[middle];
    patches_.resize(parts + 2);
    for (std::size_t part = parts; const Ends half : {Ends{cut.first, middle}, Ends{middle, cut.last}})
      fill(part++, in_y ? half : rows, in_y ? columns : half);
  }

  const Surface& surface_;
  ExtendedAxis y_;
  ExtendedAxis x_;
  std::vector<Patch<double>> patches_;
};

}  // namespace

PatchTree make_patch_tree(const Surface& surface, Span y, Span x) { return TreeBuilder(surface, y, x).build(); }

}  // namespace refocal::backproject
