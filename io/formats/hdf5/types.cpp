#include "io/formats/hdf5/types.hpp"

#include <algorithm>
#include <array>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/complex_parts.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadType = "read a type";

Handle copy_of(hid_t type) { return {H5Tcopy(type), kReadType}; }

std::vector<std::string> member_names(hid_t type) {
  std::vector<std::string> names(check(H5Tget_nmembers(type), kReadType));
  for (unsigned member = 0; member < names.size(); ++member) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member), H5free_memory);
    check(name ? 0 : -1, kReadType);
    names[member] = name.get();
  }
  return names;
}

std::optional<Element> read_as_integer(hid_t stored, bool is_signed) {
  if (H5Tget_size(stored) > sizeof(std::int64_t)) return std::nullopt;
  Handle native(H5Tget_native_type(stored, H5T_DIR_ASCEND), kReadType);
  for (const Scalar scalar : is_signed ? std::array{Scalar::int8, Scalar::int16, Scalar::int32, Scalar::int64}
                                       : std::array{Scalar::uint8, Scalar::uint16, Scalar::uint32, Scalar::uint64}) {
    if (DType{scalar}.bytes() == static_cast<Index>(H5Tget_size(native))) return Element{{scalar}, std::move(native)};
  }
  return std::nullopt;
}

/// Before 1.14, HDF5 has no binary16 of its own.
Handle make_half() {
  Handle half = copy_of(H5T_NATIVE_FLOAT);
  check(H5Tset_fields(half, 15, 10, 5, 0, 10), kReadType);
  check(H5Tset_size(half, 2), kReadType);
  check(H5Tset_ebias(half, 15), kReadType);
  return half;
}

Handle make_real(Scalar scalar) {
  switch (scalar) {
    case Scalar::int8: return copy_of(H5T_NATIVE_INT8);
    case Scalar::logical:
    case Scalar::uint8: return copy_of(H5T_NATIVE_UINT8);
    case Scalar::int16: return copy_of(H5T_NATIVE_INT16);
    case Scalar::uint16: return copy_of(H5T_NATIVE_UINT16);
    case Scalar::int32: return copy_of(H5T_NATIVE_INT32);
    case Scalar::uint32: return copy_of(H5T_NATIVE_UINT32);
    case Scalar::int64: return copy_of(H5T_NATIVE_INT64);
    case Scalar::uint64: return copy_of(H5T_NATIVE_UINT64);
    case Scalar::float16: return make_half();
    case Scalar::float32: return copy_of(H5T_NATIVE_FLOAT);
    case Scalar::float64: break;
  }
  return copy_of(H5T_NATIVE_DOUBLE);
}

Element read_as_float(hid_t stored) {
  if (H5Tget_size(stored) == 2 && H5Tget_ebias(stored) == 15) return {{Scalar::float16}, make_half()};
  if (H5Tget_size(stored) <= sizeof(float)) return {{Scalar::float32}, copy_of(H5T_NATIVE_FLOAT)};
  return {{Scalar::float64}, copy_of(H5T_NATIVE_DOUBLE)};
}

std::optional<Element> read_as_real(hid_t stored) {
  const H5T_class_t kind = check(H5Tget_class(stored), kReadType);
  if (kind == H5T_FLOAT) return read_as_float(stored);
  if (kind == H5T_BITFIELD) return read_as_integer(stored, false);
  if (kind != H5T_INTEGER && kind != H5T_ENUM) return std::nullopt;
  std::optional<Element> element = read_as_integer(stored, check(H5Tget_sign(stored), kReadType) == H5T_SGN_2);
  const bool is_bool = kind == H5T_ENUM && member_names(stored) == std::vector<std::string>{"FALSE", "TRUE"};
  if (element && is_bool && element->dtype.bytes() == 1) element->dtype = {Scalar::logical};
  return element;
}

std::optional<Element> read_as_real(hid_t stored, std::optional<Scalar> wanted) {
  std::optional<Element> element = read_as_real(stored);
  if (!element || !wanted || element->dtype.scalar == *wanted) return element;
  return Element{{*wanted}, make_real(*wanted)};
}

Handle pair_of(hid_t part, const std::string& real, const std::string& imaginary) {
  const std::size_t size = H5Tget_size(part);
  Handle pair(H5Tcreate(H5T_COMPOUND, 2 * size), kReadType);
  check(H5Tinsert(pair, real.c_str(), 0, part), kReadType);
  check(H5Tinsert(pair, imaginary.c_str(), size, part), kReadType);
  return pair;
}

/// HDF5 matches members by name, and leaves those that it does not find untouched: so ask for the file's own names.
std::optional<Element> read_as_complex(hid_t stored, std::optional<Scalar> wanted) {
  const std::vector<std::string> names = member_names(stored);
  const std::optional<PartNames> parts = names.size() == 2 ? find_part_names(names) : std::nullopt;
  if (!parts) return std::nullopt;
  const Handle first(H5Tget_member_type(stored, 0), kReadType);
  const Handle second(H5Tget_member_type(stored, 1), kReadType);
  if (!wanted && H5Tget_class(first) == H5T_FLOAT && H5Tget_class(second) == H5T_FLOAT)
    wanted = std::max(read_as_float(first).dtype.scalar, read_as_float(second).dtype.scalar);
  const std::optional<Element> part = read_as_real(first, wanted);
  const std::optional<Element> other = read_as_real(second, wanted);
  if (!part || !other || part->dtype != other->dtype) return std::nullopt;
  return Element{part->dtype.as_complex(), pair_of(part->in_memory, parts->real, parts->imaginary)};
}

std::optional<Element> read_as_array(hid_t stored, std::optional<Scalar> wanted) {
  std::optional<Element> element = read_as_number(Handle(H5Tget_super(stored), kReadType), wanted);
  if (!element) return std::nullopt;
  std::vector<hsize_t> extents(check(H5Tget_array_ndims(stored), kReadType));
  check(H5Tget_array_dims2(stored, extents.data()), kReadType);
  element->shape.insert(element->shape.begin(), extents.begin(), extents.end());
  element->in_memory = {H5Tarray_create2(element->in_memory, static_cast<unsigned>(extents.size()), extents.data()),
                        kReadType};
  // The type states its size as well, and HDF5 trusts both.
  if (element_count(Shape(extents.begin(), extents.end())) * H5Tget_size(Handle(H5Tget_super(stored), kReadType)) !=
      H5Tget_size(stored))
    throw InputError("it is damaged: the size of its array type does not fit that type's shape");
  return element;
}

}  // namespace

std::optional<Element> read_as_number(hid_t stored, std::optional<Scalar> wanted) {
  switch (check(H5Tget_class(stored), kReadType)) {
    case H5T_COMPOUND: return read_as_complex(stored, wanted);
    case H5T_ARRAY: return read_as_array(stored, wanted);
#if H5_VERSION_GE(2, 0, 0)
    case H5T_COMPLEX: {
      const std::optional<Element> part = read_as_real(Handle(H5Tget_super(stored), kReadType), wanted);
      if (!part) return std::nullopt;
      return Element{part->dtype.as_complex(), {H5Tcomplex_create(part->in_memory), kReadType}};
    }
#endif
    default: return read_as_real(stored, wanted);
  }
}

Shape shape_with_elements(hid_t dataset, const Element& element) {
  Shape shape = shape_of_space(Handle(H5Dget_space(dataset), "read a shape"));
  shape.insert(shape.end(), element.shape.begin(), element.shape.end());
  return shape;
}

std::string describe_other(hid_t stored) {
  switch (check(H5Tget_class(stored), kReadType)) {
    case H5T_STRING: return "text (strings)";
    case H5T_COMPOUND: return text("records {{{}}}", join(member_names(stored)));
    case H5T_REFERENCE: return "references";
    case H5T_VLEN: return "lists of varying length";
    case H5T_ARRAY: return "arrays of " + describe_other(Handle(H5Tget_super(stored), kReadType));
    default: return "an unknown type";
  }
}

Handle make_type(DType dtype, const char* real, const char* imaginary) {
  Handle part = make_real(dtype.scalar);
  return dtype.complex ? pair_of(part, real, imaginary) : std::move(part);
}

}  // namespace refocal::hdf5
