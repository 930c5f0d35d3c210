// mock_matlab GATEWAY: loads a .mexa64 or a .mexw64 as MATLAB does, and runs calls through it.

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include "mock.hpp"

namespace refocal::mock {
namespace {

namespace fs = std::filesystem;

using Value = std::shared_ptr<mxArray>;

fs::path gateway_file;

template <class Function>
Function* exported(const char* name) {
#ifdef _WIN32
  const HMODULE library = LoadLibraryExW(gateway_file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  if (library == nullptr) throw std::runtime_error("cannot load the gateway: error " + std::to_string(GetLastError()));
  void* const symbol = reinterpret_cast<void*>(GetProcAddress(library, name));
#else
  void* const library = dlopen(gateway_file.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  void* const symbol = dlsym(library, name);
#endif
  if (symbol == nullptr) throw std::runtime_error(std::string("the gateway has no ") + name);
  return reinterpret_cast<Function*>(symbol);
}

template <class T>
Value numbers(mxClassID type, std::vector<mwSize> shape, const std::vector<T>& values,
              mxComplexity complexity = mxREAL) {
  Value array(mxCreateUninitNumericArray(shape.size(), shape.data(), type, complexity));
  std::copy(values.begin(), values.end(), static_cast<T*>(mxGetData(array.get())));
  return array;
}

template <class T>
std::vector<T> values_of(const mxArray& array) {
  const auto* const first = reinterpret_cast<const T*>(array.bytes.data());
  return {first, first + array.bytes.size() / sizeof(T)};
}

std::u16string text_of(const mxArray& array) { return {mxGetChars(&array), mxGetNumberOfElements(&array)}; }

struct Argument {
  Argument(Value array) : value(std::move(array)) {}
  Argument(double number) : value(mxCreateDoubleScalar(number)) {}
  Argument(const char16_t* text) : Argument(std::u16string(text)) {}
  Argument(const std::u16string& text)
      : value(numbers<char16_t>(mxCHAR_CLASS, {1, text.size()}, {text.begin(), text.end()})) {}

  Value value;
};

struct Answer {
  Value result;
  std::u16string text;
  std::u16string failure;

  [[nodiscard]] bool says(const char16_t* words) const { return text.find(words) != std::u16string::npos; }
};

std::ostream& operator<<(std::ostream& out, const Answer& answer) { return out << testing::PrintToString(answer.text); }

Answer call(const std::vector<Argument>& arguments) {
  std::vector<const mxArray*> inputs;
  for (const Argument& argument : arguments) inputs.push_back(argument.value.get());
  std::array<mxArray*, 5> outputs{};
  exported<decltype(mexFunction)>("mexFunction")(outputs.size(), outputs.data(), inputs.size(), inputs.data());
  const std::vector<Value> owned(outputs.begin(), outputs.end());
  return {owned[0], text_of(*owned[1]), text_of(*owned[3])};
}

Value ramp() { return numbers<double>(mxDOUBLE_CLASS, {3, 2}, {1, 2, 3, 4, 5, 6}); }

Answer map(const Value& input, const char16_t* expression) {
  return call({u"run", input, u":stage", u"map", u"expr", expression});
}

/// It takes minutes, unless it is stopped.
Answer long_call() {
  const Value input = numbers<std::uint8_t>(mxUINT8_CLASS, {256, 256, 400}, {});
  const Value kernel = numbers(mxDOUBLE_CLASS, {201, 201}, std::vector<double>(201 * 201, 0.5));
  return call({u"run", input, u":stage", u"convolve", u"kernel", kernel, u"method", u"direct", u":parse", u"",
               u"device", u"cpu", u"threads", 1.0, u"chunk", u"64KiB"});
}

TEST(MockMatlab, IsToldOfInterleavedComplexArrays) {
  unsigned release = 0;
  unsigned version = 0;
  exported<void(unsigned*, unsigned*)>("mexfilerequiredapiversion")(&release, &version);
  EXPECT_EQ(release, 0x2018aU);
  EXPECT_EQ(version, 0x08000000U);
  EXPECT_EQ(call({u"build"}).text, u"interleaved complex, with gpuArray");
}

TEST(MockMatlab, ConvolvesAlongColumns) {
  const Value kernel = numbers<double>(mxDOUBLE_CLASS, {2, 1}, {1, 10});
  const Answer answer = call({u"run", ramp(), u":stage", u"convolve", u"kernel", kernel, u"shape", u"full"});
  ASSERT_EQ(answer.failure, u"") << answer;
  EXPECT_EQ(answer.result->shape, (std::vector<mwSize>{4, 2}));
  EXPECT_EQ(values_of<double>(*answer.result), (std::vector<double>{1, 12, 23, 30, 4, 45, 56, 60}));
  EXPECT_EQ(state().gpu_calls, 0);
}

TEST(MockMatlab, TakesComplexIntegersAndGivesComplexSingles) {
  const Answer answer = map(numbers<std::int16_t>(mxINT16_CLASS, {2, 1}, {1, 2, 3, -4}, mxCOMPLEX), u"conj(x)");
  ASSERT_EQ(answer.failure, u"") << answer;
  EXPECT_TRUE(answer.result->is_complex && answer.result->type == mxSINGLE_CLASS);
  EXPECT_EQ(values_of<float>(*answer.result), (std::vector<float>{1, -2, 3, 4}));
}

TEST(MockMatlab, GetsNamedOutputsAsAStruct) {
  const Answer answer = call({u"run", ramp(), u":parse",
                              u"stage = [{type = 'map', expr = '-x', name = 'minus', output = true}, "
                              u"{type = 'map', expr = '2 * x'}]"});
  ASSERT_EQ(answer.failure, u"") << answer;
  const std::vector<std::string>& names = answer.result->field_names;
  ASSERT_EQ(names.size(), 2U);
  const int minus = names[0] == "minus" ? 0 : 1;
  EXPECT_EQ(values_of<double>(*answer.result->children[minus]).at(5), -6);
  EXPECT_EQ(values_of<double>(*answer.result->children[1 - minus]).at(5), -12);
}

TEST(MockMatlab, GetsErrorsAsOutputs) {
  EXPECT_EQ(map(Value(mxCreateCellMatrix(1, 1)), u"x").failure, u"refocal:class");
  const Answer answer = call({u"read", u"é 测试 \U0001F52C.h5"});
  EXPECT_EQ(answer.failure, u"refocal:input");
  EXPECT_TRUE(answer.says(u"é 测试 \U0001F52C.h5")) << answer;
}

TEST(MockMatlab, RunsAFileWithAChineseNameThroughTheCommand) {
  const fs::path folder = fs::temp_directory_path() / u"refocal 测试 " += std::to_string(std::random_device()());
  fs::create_directory(folder);
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3), }";
  header.resize(117, ' ');
  std::ofstream(folder / u"输入.npy", std::ios::binary)
      << std::string("\x93NUMPY\1\0\x76\0", 10) << header << "\n\1\2\3\4\5\6";
  const std::u16string output = (folder / u"结果.h5").u16string();
  const Answer ran =
      call({u"runFile", (folder / u"输入.npy").u16string(), output, u":stage", u"map", u"expr", u"x + 1"});
  const Answer read = call({u"read", output});
  call({u"reset"});
  fs::remove_all(folder);
  ASSERT_EQ(ran.failure, u"") << ran;
  ASSERT_EQ(read.failure, u"") << read;
  EXPECT_EQ(read.result->shape, (std::vector<mwSize>{3, 2}));
  EXPECT_EQ(values_of<float>(*read.result), (std::vector<float>{2, 3, 4, 5, 6, 7}));
}

TEST(MockMatlab, FindsTheGpuFunctionsAndClosesWhatItOpens) {
  const Value array = ramp();
  array->is_on_gpu = true;
  const Answer answer = call({u"run", array, u":stage", u"map", u"expr", u"x", u":parse", u"", u"device", u"cpu"});
  EXPECT_NE(answer.failure, u"");
  EXPECT_FALSE(answer.says(u"has no function")) << answer;
  array->is_sparse = true;
  EXPECT_TRUE(map(array, u"x").says(u"is sparse"));
  EXPECT_EQ(std::exchange(state().gpu_calls, 0), 2);
  EXPECT_EQ(state().open_gpu_arrays, 0);
}

TEST(MockMatlab, StopsACallOnCtrlC) {
  state().interrupt_pending = true;
  EXPECT_EQ(long_call().failure, u"refocal:interrupted");
  state().interrupt_pending = false;
}

TEST(MockMatlab, RecoversFromCtrlCWhileTheWindowIsDrawn) {
  std::string refusal;
  state().evaluate = [&] {
    EXPECT_FALSE(state().interrupt_enabled);
    try {
      call({u"reset"});  // As a timer might.
    } catch (const Raised& raised) {
      refusal = raised.identifier;
    }
    throw Raised{"MATLAB:interrupt"};
  };
  EXPECT_EQ(long_call().failure, u"refocal:interrupted");
  state().evaluate = nullptr;
  EXPECT_EQ(refusal, "refocal:busy");
  EXPECT_TRUE(state().printed.starts_with("refocal: ") && state().interrupt_enabled);
  EXPECT_EQ(map(ramp(), u"x").failure, u"");
}

}  // namespace
}  // namespace refocal::mock

int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  if (count != 2) {
    std::fputs("usage: mock_matlab GATEWAY\n", stderr);
    return 2;
  }
  refocal::mock::gateway_file = std::filesystem::absolute(words[1]).make_preferred();
  // This has libmex loaded before the gateway is, as in MATLAB.
  mexAtExit(nullptr);
  const int status = RUN_ALL_TESTS();
  if (refocal::mock::state().at_exit != nullptr) refocal::mock::state().at_exit();
  return status;
}
