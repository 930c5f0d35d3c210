#include "io/formats/mat4/mat4.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/sources/converted.hpp"
#include "io/sources/dense.hpp"

namespace refocal {
namespace {

constexpr Index kMat4LongestHeader = 128;

struct Mat4Matrix {
  std::string name;
  /// Of the real part. The imaginary part follows it.
  ArraySpec plane;
  bool is_complex = false;
  /// What it stands for, unless that is numbers.
  const char* other = nullptr;
  std::endian order = std::endian::little;
  /// Where its numbers start.
  Index offset = 0;
};

std::optional<Mat4Matrix> parse_mat4_header(std::string_view head) {
  using enum Scalar;
  constexpr std::array kTypes{float64, float32, int32, int16, uint16, uint8};
  constexpr std::array<const char*, 3> kOthers{nullptr, kMatlabText, kMatlabSparse};
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    std::array<std::int32_t, 5> words{};
    if (head.size() < sizeof words) break;
    std::memcpy(words.data(), head.data(), sizeof words);
    to_native(order, int32, reinterpret_cast<std::byte*>(words.data()), sizeof words);
    if (std::ranges::min(words) < 0) continue;
    // The code's decimal digits are the byte order, 0, the type, and the kind.
    const auto [code, rows, columns, imaginary, length] = words;
    const std::string_view name = head.substr(sizeof words, length);
    if (code / 100 != (order == std::endian::big ? 10 : 0) || code / 10 % 10 >= std::ssize(kTypes) ||
        code % 10 >= std::ssize(kOthers) || imaginary > 1 || std::ssize(name) != length || !name.ends_with('\0') ||
        identifier_length(name) == 0)
      continue;
    return Mat4Matrix{text("/{}", name.substr(0, name.find('\0'))),
                      {{columns, rows}, {kTypes.at(code / 10 % 10)}},
                      imaginary == 1,
                      kOthers.at(code % 10),
                      order,
                      Index{sizeof words} + length};
  }
  return std::nullopt;
}

std::vector<Mat4Matrix> read_mat4_matrices(const std::filesystem::path& path) {
  const auto file = platform::File::to_read(path);
  const Index size = file.size();
  std::vector<Mat4Matrix> matrices;
  std::map<std::string, std::size_t> places;
  for (Index position = 0; position < size;) {
    std::string head(std::min(size - position, kMat4LongestHeader), '\0');
    file.read(position, reinterpret_cast<std::byte*>(head.data()), std::ssize(head));
    std::optional<Mat4Matrix> matrix = parse_mat4_header(head);
    if (!matrix)
      throw InputError(text("cannot read {}: it is damaged: no variable starts at byte {}", path.string(), position));
    matrix->offset += position;
    const auto& [shape, dtype] = matrix->plane;
    const Index element_bytes = dtype.bytes() * (matrix->is_complex ? 2 : 1);
    if (shape[0] * shape[1] > (size - matrix->offset) / element_bytes)
      throw InputError(text("cannot read {}: it is truncated within {}", path.string(), matrix->name));
    position = matrix->offset + shape[0] * shape[1] * element_bytes;
    // Of a variable that was appended again, the last counts.
    const auto [place, is_new] = places.try_emplace(matrix->name, matrices.size());
    if (is_new) matrices.emplace_back();
    matrices[place->second] = std::move(*matrix);
  }
  return matrices;
}

Catalogue catalogue_of_mat4(const std::vector<Mat4Matrix>& matrices) {
  Catalogue all;
  for (const Mat4Matrix& matrix : matrices) {
    DatasetInfo& info = all.emplace_back();
    info = {.name = matrix.name, .remark = matrix.other != nullptr ? matrix.other : "contiguous"};
    if (matrix.other == nullptr) info.spec = {matrix.plane.shape, {matrix.plane.dtype.scalar, matrix.is_complex}};
    if (info.remark == kMatlabSparse) info.unreadable = Footprint{.bytes = static_cast<double>(matrix.plane.bytes())};
  }
  return all;
}

}  // namespace

bool is_mat4_header(std::string_view head) { return parse_mat4_header(head).has_value(); }

Catalogue list_mat4(const std::filesystem::path& path) { return catalogue_of_mat4(read_mat4_matrices(path)); }

Input open_mat4(const Address& address) {
  const std::vector<Mat4Matrix> matrices = read_mat4_matrices(address.file);
  const Catalogue all = catalogue_of_mat4(matrices);
  const Address named{address.file, address.dataset.empty() ? obvious_dataset(address.file, all) : address.dataset};
  const auto found = std::ranges::find(matrices, named.dataset, &Mat4Matrix::name);
  if (found == matrices.end() || found->other != nullptr) refuse_dataset(named, all);
  const auto file = std::make_shared<const platform::File>(platform::File::to_read(address.file));
  const auto open_plane = [&](Index plane) {
    return make_dense_source(found->plane, file, found->offset + plane * found->plane.bytes(), found->order);
  };
  if (!found->is_complex) return {open_plane(0), named};
  return {make_converted_source(open_plane(0), open_plane(1), {.to = found->plane.dtype.scalar}), named};
}

}  // namespace refocal
