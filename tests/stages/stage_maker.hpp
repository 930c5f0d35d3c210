#pragma once

#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {

/// Makes up a stage's keys for an input of at least two axes.
class StageMaker {
 public:
  StageMaker(const ArraySpec& input, Random& random, NamedArrays& arrays)
      : input_(input), random_(random), arrays_(arrays) {}

  using Recipe = std::string (StageMaker::*)();

  std::string convolve() {
    const Shape axes = some_axes();
    Shape taps(axes.size());
    for (Index& count : taps) count = random_.between(1, 5);
    const bool is_bank = input_.rank() < 4 && random_.between(0, 2) == 0;
    if (is_bank) taps.insert(taps.begin(), 2);
    return text("kernel = {}\naxes = {}\nshape = '{}'\nboundary = '{}'\nmethod = '{}'\nbank = {}", array(taps),
                format_position(axes), word({"same", "full"}), boundary(), word({"direct", "fft"}), is_bank);
  }

  std::string cuda() {
    Shape halo(input_.rank());
    for (Index& reach : halo) reach = random_.between(1, 3);
    return text("entry = 'reach'\nhalo = {0}\nparameters = {{ h = {0} }}\nboundary = '{1}'", format_position(halo),
                boundary());
  }

  std::string bandpass() { return text("sample_rate = 1\nband = [0.02, 0.48]\nanalytic = {}", is_real_and_heads()); }
  std::string demean() { return "axes = " + format_position(some_axes()); }
  std::string demodulate() { return text("radius = 0.3\ncarrier = {}", word({"'auto'", "[0.1, -0.2]"})); }
  std::string cast() { return text("to = '{}'", word({"int16", "float16", "float64"})); }
  std::string complex() { return "axis = 0"; }
  std::string transpose() { return "order = " + format_position(some_axes()); }
  std::string select() { return text("index = '{}'", word({"[::-1]", "[..., ::2]", "[..., ::-2, :]"})); }
  std::string pad() {
    return text("width = [[{}, 1], [2, {}]]\nboundary = '{}'", random_.between(0, 9), random_.between(0, 9),
                boundary());
  }
  std::string bin() { return "factor = " + format_position(some_box()); }
  std::string median() { return text("size = {}\nboundary = '{}'", word({"3", "[2, 5]", "[9, 15]"}), boundary()); }
  std::string reshape() { return text("shape = [{}, -1, {}]", input_.shape.back(), input_.shape.front()); }
  std::string rescale() { return text("per = '{}'\n{}", word({"frame", "all"}), word({"", "db = 40"})); }

  /// The ensemble lies along the shortest axis but the last, since its Gram matrix is held whole.
  std::string clutter() {
    const auto axis = std::min_element(input_.shape.begin(), input_.shape.end() - 1);
    const bool can_decompose = *axis <= kLongestEnsemble && input_.shape.back() > 1;
    return text(
        "axis = {}\n{}", axis - input_.shape.begin(),
        can_decompose && random_.coin() ? "rank = 1" : text("method = 'polynomial'\norder = {}", *axis > 2 ? 1 : 0));
  }

  /// Richardson-Lucy takes no complex input.
  std::string deconvolve() {
    const char* const psf = "psf = [[1, 2, 1, 0], [3, 29, 2, 1]]";
    if (input_.dtype.complex)
      return text("{}\nmethod = 'wiener'\nbalance = 0.1\nboundary = '{}'", psf, word({"circular", "symmetric"}));
    return text("{}\niterations = 2\nboundary = '{}'", psf, word({"circular", "zero"}));
  }

  std::string unwrap() { return "axes = " + format_position(some_axes()); }

  std::string doppler() {
    const bool has_velocity = input_.dtype.complex && input_.shape[0] > 1;
    return text("smooth = {}\n{}", random_.between(1, 4),
                has_velocity ? "prf = 1e4\nfrequency = 5e6\nspeed = 1540" : "estimate = 'power'");
  }

  std::string fft() {
    return text("axes = {}\ninverse = {}\nshift = {}\n{}", format_position(some_axes()), random_.coin(), random_.coin(),
                word({"", "window = 'hamming'", "length = 12"}));
  }

  std::string frame() {
    const Index axis = some_axes().front();
    return text("axis = {}\nlength = {}\nstep = {}", axis, random_.between(1, std::min<Index>(input_.shape[axis], 6)),
                random_.between(1, 4));
  }

  std::string resample() {
    return text("axis = {}\nboundary = '{}'\n{}", some_axes().front(), boundary(),
                word({"factor = [3, 2]", "factor = [1, 2]", "positions = { from = -0.5, to = 6.2, count = 17 }"}));
  }

  std::string coordinates() { return text("label = 'axis_{}'\nscale = 2", random_.between(0, 1'000'000)); }

  std::string reduce() {
    const std::string op = is_real_and_heads() ? word({"min", "max", "median"}) : word({"sum", "mean", "std"});
    return text("op = '{}'\naxes = [{}]", op, some_axes().front());
  }

  std::string map() {
    return text("expr = 'x .* b + index(0) - index(-1)'\ninputs = {{ b = {} }}",
                array(random_.coin() ? input_.shape : Shape{input_.shape.back()}));
  }

  std::string repeat() {
    return text("count = 3\nbody = [{{ type = 'convolve', kernel = {}, boundary = '{}' }}, {{ type = 'demean' }}]",
                array({3, 2}), boundary());
  }

  std::string angular_spectrum() {
    return text("wavelength = 5e-7\nspacing = [1e-6, 7e-7]\ndistance = {}\npad = '{}'", word({"2e-6", "[-1e-6, 3e-6]"}),
                word({"auto", "none", "zero", "replicate"}));
  }

  std::string stolt() {
    return text(
        "{}spacing = {}\n{}",
        input_.dtype.complex && input_.shape.back() > 8 && random_.coin() ? "frequency = [2e5, 9e5]\n" : kRecording,
        input_.rank() > 2 && random_.coin() ? "[4e-4, 5e-4]" : "4e-4",
        word({"speed = 1500", "speed = [1500, 2500]\nthickness = 4e-4\nz = { from = 0, to = 2e-3, count = 9 }"}));
  }

  std::string backproject() {
    Array positions = Array::random({{input_.shape[input_.rank() - 2], 3}, kFloat64}, random_);
    for (Number& value : positions.values) value *= 2e-4;
    const std::string range = "{ from = 0, to = 5e-4, count = 7 }";
    return text("{}speed = 1500\nrx = {}\nx = {}\nz = {}", kRecording, arrays_.add(positions), range, range);
  }

 private:
  static constexpr Index kLongestEnsemble = 64;
  static constexpr const char* kRecording = "sample_rate = 2e6\nband = [1e5, 9e5]\n";

  std::string word(const std::vector<std::string>& choices) { return random_.pick(choices); }
  std::string boundary() { return word({"zero", "replicate", "symmetric", "reflect", "circular"}); }
  std::string array(const Shape& shape) { return arrays_.add(Array::random({shape, kFloat32}, random_)); }
  bool is_real_and_heads() { return !input_.dtype.complex && random_.coin(); }

  Shape some_box() {
    Shape sides;
    for (const Index extent : input_.shape) sides.push_back(random_.between(1, std::min<Index>(extent, 4)));
    return sides;
  }

  Shape some_axes() {
    const std::vector<std::size_t> order = random_.permutation(input_.rank());
    return {order.begin(), order.begin() + random_.between(1, std::min<Index>(std::ssize(order), 3))};
  }

  const ArraySpec& input_;
  Random& random_;
  NamedArrays& arrays_;
};

/// By a stage's method, if it has one, or else its type.
inline const std::map<std::string, StageMaker::Recipe> kRecipes{{"angular-spectrum", &StageMaker::angular_spectrum},
                                                                {"backproject", &StageMaker::backproject},
                                                                {"bandpass", &StageMaker::bandpass},
                                                                {"bin", &StageMaker::bin},
                                                                {"cast", &StageMaker::cast},
                                                                {"clutter", &StageMaker::clutter},
                                                                {"complex", &StageMaker::complex},
                                                                {"convolve", &StageMaker::convolve},
                                                                {"coordinates", &StageMaker::coordinates},
                                                                {"cuda", &StageMaker::cuda},
                                                                {"deconvolve", &StageMaker::deconvolve},
                                                                {"unwrap", &StageMaker::unwrap},
                                                                {"demean", &StageMaker::demean},
                                                                {"demodulate", &StageMaker::demodulate},
                                                                {"doppler", &StageMaker::doppler},
                                                                {"fft", &StageMaker::fft},
                                                                {"frame", &StageMaker::frame},
                                                                {"map", &StageMaker::map},
                                                                {"median", &StageMaker::median},
                                                                {"pad", &StageMaker::pad},
                                                                {"repeat", &StageMaker::repeat},
                                                                {"reduce", &StageMaker::reduce},
                                                                {"resample", &StageMaker::resample},
                                                                {"rescale", &StageMaker::rescale},
                                                                {"reshape", &StageMaker::reshape},
                                                                {"select", &StageMaker::select},
                                                                {"stolt", &StageMaker::stolt},
                                                                {"transpose", &StageMaker::transpose}};

}  // namespace refocal::test
