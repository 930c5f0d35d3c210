// A mock of MATLAB's arrays.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "mock.hpp"

refocal::mock::State& refocal::mock::state() {
  static State state;
  return state;
}

namespace {

mxArray* create_mock(std::vector<mwSize> shape, mxClassID type, mxComplexity complexity = mxREAL) {
  constexpr std::array<mwSize, 16> kWidths{0, 0, 0, 1, 2, 0, 8, 4, 1, 1, 2, 2, 4, 4, 8, 8};
  while (shape.size() > 2 && shape.back() == 1) shape.pop_back();
  auto array = std::make_unique<mxArray>(mxArray{type, std::move(shape), complexity == mxCOMPLEX});
  array->bytes.resize(mxGetNumberOfElements(array.get()) * kWidths.at(type) << complexity);
  return array.release();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
mxArray* mxCreateCharArray(mwSize rank, const mwSize* shape) {
  return create_mock({shape, shape + rank}, mxCHAR_CLASS);
}
mxArray* mxCreateLogicalArray(mwSize rank, const mwSize* shape) {
  return create_mock({shape, shape + rank}, mxLOGICAL_CLASS);
}

mxArray* mxCreateDoubleMatrix(mwSize rows, mwSize columns, mxComplexity complexity) {
  return create_mock({rows, columns}, mxDOUBLE_CLASS, complexity);
}

mxArray* mxCreateUninitNumericArray(mwSize rank, mwSize* shape, mxClassID type, mxComplexity complexity) {
  mxArray* const array = create_mock({shape, shape + rank}, type, complexity);
  std::ranges::fill(array->bytes, std::byte{0xff});
  return array;
}

mxArray* mxCreateDoubleScalar(double value) {
  mxArray* const array = create_mock({1, 1}, mxDOUBLE_CLASS);
  std::memcpy(array->bytes.data(), &value, sizeof value);
  return array;
}

mxArray* mxCreateCellMatrix(mwSize rows, mwSize columns) {
  mxArray* const array = create_mock({rows, columns}, mxCELL_CLASS);
  array->children.resize(rows * columns);
  return array;
}

mxArray* mxCreateStructMatrix(mwSize rows, mwSize columns, int fields, const char** names) {
  mxArray* const array = create_mock({rows, columns}, mxSTRUCT_CLASS);
  for (int field = 0; field < fields; ++field) mxAddField(array, names[field]);
  return array;
}

int mxAddField(mxArray* array, const char* name) {
  array->field_names.emplace_back(name);
  array->children.emplace_back();
  return static_cast<int>(array->children.size()) - 1;
}

void mxSetFieldByNumber(mxArray* array, mwIndex, int field, mxArray* value) { array->children.at(field).reset(value); }
void mxSetCell(mxArray* array, mwIndex index, mxArray* value) { array->children.at(index).reset(value); }
mxArray* mxGetCell(const mxArray* array, mwIndex index) { return array->children.at(index).get(); }
void mxDestroyArray(mxArray* array) { delete array; }
void mxFree(void* memory) { std::free(memory); }

void* mxGetData(const mxArray* array) { return const_cast<std::byte*>(array->bytes.data()); }
mxChar* mxGetChars(const mxArray* array) { return static_cast<mxChar*>(mxGetData(array)); }
double mxGetScalar(const mxArray* array) { return *static_cast<double*>(mxGetData(array)); }
mxClassID mxGetClassID(const mxArray* array) { return array->type; }
const mwSize* mxGetDimensions(const mxArray* array) { return array->shape.data(); }
mwSize mxGetM(const mxArray* array) { return array->shape[0]; }
mwSize mxGetNumberOfDimensions(const mxArray* array) { return array->shape.size(); }

mwSize mxGetNumberOfElements(const mxArray* array) {
  return std::accumulate(array->shape.begin(), array->shape.end(), mwSize{1}, std::multiplies<>());
}

const char* mxGetClassName(const mxArray* array) {
  constexpr std::array kNames{"",     "cell",  "struct", "logical", "char",  "",       "double", "single",
                              "int8", "uint8", "int16",  "uint16",  "int32", "uint32", "int64",  "uint64"};
  return array->is_on_gpu ? "gpuArray" : kNames.at(array->type);
}

bool mxIsClass(const mxArray* array, const char* name) { return std::strcmp(mxGetClassName(array), name) == 0; }
bool mxIsChar(const mxArray* array) { return array->type == mxCHAR_CLASS; }
bool mxIsLogical(const mxArray* array) { return array->type == mxLOGICAL_CLASS; }
bool mxIsNumeric(const mxArray* array) { return array->type >= mxDOUBLE_CLASS && !array->is_on_gpu; }
bool mxIsComplex(const mxArray* array) { return array->is_complex; }
bool mxIsSparse(const mxArray* array) { return array->is_sparse; }

char* mxArrayToUTF8String(const mxArray* array) {
  const mwSize count = mxGetNumberOfElements(array);
  const mxChar* const units = mxGetChars(array);
  char* const text = static_cast<char*>(std::calloc(3 * count + 1, 1));
  char* next = text;
  for (mwSize at = 0; at < count; ++at) {
    unsigned code = units[at];
    if (code >> 10 == 0xd800 >> 10) code = 0x10000 + ((code & 0x3ff) << 10) + (units[++at] & 0x3ff);
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *next++ = static_cast<char>((more > 0 ? 0xff80 >> more : 0) | code >> 6 * more);
    while (more-- > 0) *next++ = static_cast<char>(0x80 | (code >> 6 * more & 0x3f));
  }
  return text;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
