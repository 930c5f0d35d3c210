#include "stages/focus/backproject/geometry/apertures.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "stages/focus/backproject/geometry/positions.hpp"

namespace refocal::backproject {
namespace {

double read_f_number(const Value& value) {
  if (value.number < 0) value.refuse("positive, or 0 for no limit");
  return value.number;
}

double read_taper(const Value& value) {
  if (value.kind != Value::Kind::table) {
    const std::string word = value.kind == Value::Kind::text ? lower_case(value.text) : "";
    if (word != "none" && word != "hann") value.refuse(R"("none", "hann" or { tukey = a })");
    return word == "hann" ? 1 : 0;
  }
  const Options keys(value, apodization_keys(), "apodization");
  const Value& share = keys["tukey"];
  if (share.number < 0 || share.number > 1) share.refuse("from 0 to 1");
  return share.number;
}

void limit_sources(const Options& options, Geometry& geometry) {
  const Value* const given = options.find("tx_f_number");
  double& receivers = geometry.back.aperture.f_number;
  const double f_number = given != nullptr ? read_f_number(*given) : 0;
  if (!geometry.out) {
    if (geometry.is_one_way && f_number > 0) given->fail("one_way has no outward leg, so it takes no tx_f_number");
    receivers = std::max(receivers, f_number);
    return;
  }
  Leg& out = *geometry.out;
  if (out.wave == Wave::plane && f_number > 0)
    given->fail("tx_f_number is for point sources and beams, but tx_direction gives plane waves");
  // A trace and its reciprocal must give the same image.
  const bool follows = given == nullptr && receivers > 0 && out.wave == Wave::spherical && !out.positions.empty() &&
                       !geometry.back.positions.empty() &&
                       is_matrix_capture(out.positions.values, geometry.back.positions.values);
  out.aperture.f_number = follows ? receivers : f_number;
}

/// A source that is also a receiver faces the same way, unless the user says otherwise.
void lend_normals(const Options& options, Geometry& geometry) {
  const Leg& back = geometry.back;
  if (!geometry.out) {
    if (const Value* const normal = options.find("tx_normal"); normal != nullptr && back.normals.empty())
      normal->fail("tx_normal needs sources of their own; where receivers face is rx_normal");
    return;
  }
  Leg& out = *geometry.out;
  if (out.wave != Wave::spherical || out.aperture.f_number == 0 || !out.normals.empty() || back.normals.empty()) return;
  if (back.positions.empty() || !is_matrix_capture(out.positions.values, back.positions.values)) return;
  std::vector<Point> facing(back.positions.values.size());
  for (Index trace = 0; trace < geometry.traces(); ++trace)
    facing[back.positions.index.offset(trace)] = back.normals[trace];
  out.normals.index = out.positions.index;
  for (const std::size_t receiver : nearest_of(back.positions.values, out.positions.values))
    out.normals.values.push_back(facing[receiver]);
}

}  // namespace

const OptionTable& apodization_keys() {
  static const OptionTable table{{.name = "tukey",
                                  .kind = Option::Kind::number,
                                  .help = "the share of the aperture that is tapered, from 0 to 1",
                                  .required = true}};
  return table;
}

void read_apertures(const Options& options, const Image& image, double wavelength, Geometry& geometry) {
  geometry.back.aperture.f_number = read_f_number(options["f_number"]);
  limit_sources(options, geometry);
  const double taper = read_taper(options["apodization"]);
  bool is_limited = false;
  for (Leg* const leg : {&geometry.back, geometry.out ? &*geometry.out : nullptr}) {
    if (leg == nullptr || leg->aperture.f_number == 0) continue;
    is_limited = true;
    if (leg->positions.empty() || !image.has_positions()) {
      options.all().fail(
          text("an f-number needs {} and the image's positions; or put NaN in {}_times where an element "
               "does not see a point",
               leg->name, leg->name));
    }
    leg->aperture.taper = taper;
    // Diffraction keeps a beam at least this wide.
    if (leg->wave == Wave::focused) leg->aperture.waist = leg->aperture.f_number * wavelength;
  }
  if (taper > 0 && !is_limited) {
    options["apodization"].fail(
        "apodization needs f_number or tx_f_number for the aperture's width; weights tapers a whole array");
  }
  lend_normals(options, geometry);
}

}  // namespace refocal::backproject
