#include "io/formats/npy/output.hpp"

#include <bit>

#include "engine/core/text.hpp"
#include "io/output/dense_format.hpp"

namespace refocal {
namespace {

using namespace std::string_view_literals;

/// With the version, 1.0.
constexpr std::string_view kNpySignature = "\x93NUMPY\1\0"sv;

/// NumPy's letter for the kind of number.
char npy_kind(DType dtype) {
  if (dtype.complex) return 'c';
  return dtype.scalar == Scalar::logical ? 'b' : dtype.name().front();
}

std::string npy_header_of(const ArraySpec& spec) {
  // Writes that cover whole pages spare the system from reading the rest of them. NumPy asks for a multiple of 64.
  const Index alignment = spec.bytes() >= kMiB ? 4 * kKiB : 64;
  constexpr Index kLeadBytes = std::ssize(kNpySignature) + 2;
  std::string extents;
  for (const Index extent : spec.shape) extents += text("{}, ", extent);
  std::string dict = text("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                          std::endian::native == std::endian::little ? '<' : '>', npy_kind(spec.dtype),
                          spec.dtype.bytes(), trimmed(extents));
  const Index length = round_up(kLeadBytes + std::ssize(dict) + 1, alignment) - kLeadBytes;
  dict.resize(length - 1, ' ');
  return text("{}{}{}{}\n", kNpySignature, static_cast<char>(length % 256), static_cast<char>(length / 256), dict);
}

class NpyFormat final : public DenseFormat {
 public:
  [[nodiscard]] const char* noun() const override { return "a .npy file"; }
  [[nodiscard]] bool has_signature(std::string_view head) const override { return head.starts_with("\x93NUMPY"); }

  [[nodiscard]] std::string obstacle(const OutputArray& output) const override {
    const DType dtype = output.spec.dtype;
    if (!dtype.complex || is_working(dtype.scalar)) return {};
    return text("NumPy has no {}; add a cast stage to float32, or write HDF5", dtype.name());
  }

  [[nodiscard]] Index lay_out(const std::filesystem::path& file, const std::string& shown,
                              const OutputArray& output) const override {
    const std::string header = npy_header_of(output.spec);
    auto opened = platform::File::sized(file, shown, std::ssize(header) + output.spec.bytes());
    opened.write(0, reinterpret_cast<const std::byte*>(header.data()), std::ssize(header));
    opened.close();
    return std::ssize(header);
  }
};

}  // namespace

const OutputFormat& npy_output_format() {
  static const NpyFormat format;
  return format;
}

}  // namespace refocal
