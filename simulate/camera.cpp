#include "simulate/camera.hpp"

#include "simulate/random.hpp"

namespace refocal::simulate {

std::vector<Axis> Camera::axes() const {
  return {stepped_axis("y", side, pitch, "m"), stepped_axis("x", side, pitch, "m")};
}

Reading Camera::array(const char* name, const char* unit, Image image) const {
  return {name, unit, {side, side}, std::move(image)};
}

Scan Camera::record_intensity(const Samples& field, double photons) const {
  Random random;
  Image image;
  for (const std::complex<double> wave : field) image.push_back(random.photons(photons * std::norm(wave)) / photons);
  return record(axes(), image, Scalar::float32);
}

double soft_edge(double depth, double width) { return 1 / (1 + std::exp(-depth / width)); }

double ball_thickness(Point at, Point centre, double radius, double width) {
  const double aside = distance(at, {centre.x, centre.y, at.z});
  // This is max(radius - aside, 0) with its corner rounded.
  const double depth = width * std::log1p(std::exp((radius - aside) / width));
  return 2 * std::sqrt(depth * (radius + aside));
}

}  // namespace refocal::simulate
