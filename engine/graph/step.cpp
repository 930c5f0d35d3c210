#include "engine/graph/step.hpp"

namespace refocal {

Signature Signature::elementwise(std::string name, const Shape& shape, DType result) {
  Signature signature{.name = std::move(name), .inputs = {{}}, .outputs = {{.dtype = result}}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    signature.domain.push_back({.extent = shape[axis]});
    signature.inputs[0].push_back({.follows = axis});
    signature.outputs[0].axes.push_back(axis);
  }
  return signature;
}

Shape Signature::extents() const {
  Shape shape;
  for (const DomainAxis& axis : domain) shape.push_back(axis.extent);
  return shape;
}

double Signature::work_for(const Shape& tile, double cost_of_double) const {
  double total =
      work * (outputs[0].dtype.scalar == Scalar::float64 ? cost_of_double : 1) + work_in_double * cost_of_double;
  // Pixels times traces may exceed any array's size, so this is no element_count.
  for (const Index extent : tile) total *= static_cast<double>(extent);
  return total;
}

}  // namespace refocal
