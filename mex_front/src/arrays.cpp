#include "arrays.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

namespace refocal::mex {
namespace {

#if MX_HAS_INTERLEAVED_COMPLEX
constexpr bool kInterleaved = true;
void* imaginary_part(const mxArray* /*array*/) { return nullptr; }
#else
constexpr bool kInterleaved = false;
void* imaginary_part(const mxArray* array) { return mxIsComplex(array) ? mxGetImagData(array) : nullptr; }
#endif

#ifdef HAVE_OCTAVE
constexpr bool kComplexIntegers = false;
char* to_utf8(const mxArray* text) { return mxArrayToString(text); }
mxArray* from_utf8(const char* text) { return mxCreateString(text); }
#else
constexpr bool kComplexIntegers = true;
char* to_utf8(const mxArray* text) { return mxArrayToUTF8String(text); }

/// Takes one character off the text. A byte that begins none gives the replacement character.
char32_t take_character(const char*& text) {
  constexpr char32_t kReplacement = 0xfffd;
  const auto lead = static_cast<unsigned char>(*text++);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return kReplacement;
  const int more = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  char32_t code = lead & (0x3f >> more);
  for (int taken = 0; taken < more; ++taken) {
    if ((*text & 0xc0) != 0x80) return kReplacement;
    code = code << 6 | (*text++ & 0x3f);
  }
  return code <= 0x10ffff ? code : kReplacement;
}

/// mxCreateString would read the text in the system's code page, so this writes UTF-16 itself.
mxArray* from_utf8(const char* text) {
  constexpr char32_t kFirstPair = 0x10000;
  mwSize units = 0;
  for (const char* rest = text; *rest != '\0';) units += take_character(rest) < kFirstPair ? 1 : 2;
  const std::array<mwSize, 2> shape{std::min<mwSize>(units, 1), units};
  mxArray* const created = mxCreateCharArray(shape.size(), shape.data());
  for (mxChar* next = mxGetChars(created); *text != '\0';) {
    const char32_t code = take_character(text);
    if (code >= kFirstPair) *next++ = static_cast<mxChar>(0xd800 + ((code - kFirstPair) >> 10));
    *next++ = static_cast<mxChar>(code < kFirstPair ? code : 0xdc00 + (code & 0x3ff));
  }
  return created;
}
#endif

/// In the order of refocal_type.
constexpr std::array<mxClassID, 12> kClasses{mxLOGICAL_CLASS, mxINT8_CLASS,   mxUINT8_CLASS,  mxINT16_CLASS,
                                             mxUINT16_CLASS,  mxINT32_CLASS,  mxUINT32_CLASS, mxINT64_CLASS,
                                             mxUINT64_CLASS,  mxUINT16_CLASS, mxSINGLE_CLASS, mxDOUBLE_CLASS};

mxArray* allocate(HostLayout layout) {
  if (layout.type == mxLOGICAL_CLASS) return mxCreateLogicalArray(layout.rank, layout.shape);
  return mxCreateUninitNumericArray(layout.rank, layout.shape, layout.type, layout.complexity);
}

mxArray* create_parts(refocal_array& array) {
  HostLayout layout(array);
  layout.complexity = mxREAL;
  mxArray* const parts = mxCreateCellMatrix(1, 2);
  for (const int part : {0, 1}) mxSetCell(parts, part, allocate(layout));
  array.data = mxGetData(mxGetCell(parts, 0));
  array.imaginary = mxGetData(mxGetCell(parts, 1));
  return parts;
}

}  // namespace

std::string read_text(const mxArray* value, const std::string& role) {
  if (!mxIsChar(value)) throw ClassError(role + " must be text, not " + mxGetClassName(value));
  if (mxGetM(value) > 1) throw ClassError(role + " must be one row of text");
  const std::unique_ptr<char, void (*)(void*)> text(to_utf8(value), mxFree);
  std::string words = text ? text.get() : "";
#ifndef _WIN32
  // As the hosts' own functions do. Only a path can begin so.
  const char* const home = std::getenv("HOME");
  if (home != nullptr && words.compare(0, 2, "~/") == 0) words.replace(0, 1, home);
#endif
  return words;
}

mxArray* create_text(const char* utf8) { return from_utf8(utf8); }

bool read_flag(const mxArray* value, const std::string& role) {
  if ((mxIsLogical(value) || mxIsNumeric(value)) && mxGetNumberOfElements(value) == 1) {
    const double number = mxGetScalar(value);
    if (number == 0 || number == 1) return number == 1;
  }
  throw Error(REFOCAL_BAD_INPUT, (role + " must be true or false").c_str());
}

bool is_word(const std::string& name, const std::string& word) {
  return std::equal(name.begin(), name.end(), word.begin(), word.end(),
                    [](unsigned char given, char wanted) { return std::tolower(given) == wanted; });
}

refocal_array describe(mxClassID type, bool is_complex, mwSize rank, const mwSize* shape, const std::string& role) {
  if (rank > REFOCAL_MOST_AXES) throw Error(REFOCAL_BAD_INPUT, (role + " has more than 32 dimensions").c_str());
  refocal_array array{};
  array.type = static_cast<refocal_type>(std::find(kClasses.begin(), kClasses.end(), type) - kClasses.begin());
  array.is_complex = is_complex ? 1 : 0;
  array.rank = static_cast<int>(rank);
  std::copy_n(shape, rank, array.shape);
  return array;
}

refocal_array view_array(const mxArray* value, const std::string& role, GpuArrays& gpu_arrays) {
  if (GpuArrays::is_one(value)) return gpu_arrays.view(value, role);
  if (!mxIsNumeric(value) && !mxIsLogical(value)) {
    throw ClassError(role + " must be a numeric or logical array, not " + mxGetClassName(value));
  }
  if (mxIsSparse(value)) throw ClassError(role + " is sparse; convert it with full");
  refocal_array array =
      describe(mxGetClassID(value), mxIsComplex(value), mxGetNumberOfDimensions(value), mxGetDimensions(value), role);
  array.data = mxGetData(value);
  array.imaginary = imaginary_part(value);
  return array;
}

HostLayout::HostLayout(const refocal_array& array)
    : type(kClasses.at(array.type)), complexity(array.is_complex != 0 ? mxCOMPLEX : mxREAL) {
  rank = std::max<mwSize>(rank, array.rank);
  std::copy_n(array.shape, array.rank, shape);
}

bool host_can_hold(const refocal_array& array) {
  return kComplexIntegers || array.is_complex == 0 || array.type >= REFOCAL_FLOAT32;
}

mxArray* create_array(refocal_array& array) {
  array.memory = REFOCAL_HEAP;
  if (!host_can_hold(array)) return create_parts(array);
  mxArray* const created = allocate(HostLayout(array));
  array.data = mxGetData(created);
  array.imaginary = imaginary_part(created);
  return created;
}

std::string describe_build() {
  return std::string(kInterleaved ? "interleaved" : "split") + " complex, " +
         (GpuArrays::are_built() ? "with" : "without") + " gpuArray";
}

}  // namespace refocal::mex
