#pragma once

#include "tests/stages/stage_fixture.hpp"

namespace refocal::test {

using reference::Position;

inline const std::string kBackproject = "[[stage]]\ntype = 'focus'\nmethod = 'backproject'\n";

inline Array positions_array(const std::vector<Position>& positions, Shape shape) {
  shape.push_back(3);
  Array array{{shape, kFloat64}};
  for (const Position& position : positions) array.values.insert(array.values.end(), position.begin(), position.end());
  return array;
}

/// Builds a geometry for the reference, and the same as a pipeline.
class BackprojectTest : public StageTest {
 protected:
  Position near(const Position& centre, double spread) {
    return {centre[0] + spread * random_.normal(), centre[1] + spread * random_.normal(),
            centre[2] + spread * random_.normal()};
  }

  /// Sets the points, and returns the keys.
  std::string grid(const std::vector<double>& y, const std::vector<double>& x, const std::vector<double>& z) {
    options_.points.clear();
    for_each_position(whole({std::ssize(y), std::ssize(x), std::ssize(z)}),
                      [&](const Shape& at) { options_.points.push_back({x[at[1]], y[at[0]], z[at[2]]}); });
    const auto key = [](const std::vector<double>& axis) {
      return axis.size() == 1 ? text("{}", axis[0]) : list_of(axis);
    };
    return text("y = {}\nx = {}\nz = {}\n", key(y), key(x), key(z));
  }

  /// With every key given for each trace.
  std::string table(const Shape& traces, bool own_source) {
    std::vector<Position> rx;
    std::vector<Position> tx;
    Array delays{{traces, kFloat64}};
    Array ranges = delays;
    Array weights{{traces, kComplex128}};
    for (const reference::Shot& shot : options_.shots) {
      rx.push_back(shot.rx);
      tx.push_back(shot.tx);
      delays.values.emplace_back(shot.delay);
      ranges.values.emplace_back(shot.reference_range);
      weights.values.push_back(shot.weight);
    }
    const auto& frequencies = options_.frequencies;
    return text(
        "{}{}speed = {}\nf_number = {}\nrx = {}\ntx_delay = {}\nreference_range = {}\nweights = {}\n{}", kBackproject,
        frequencies ? text("frequency = [{}, {}]\n", frequencies->front(), frequencies->back())
                    : recording_keys(options_.recording),
        options_.speed, options_.f_number, arrays_.add(positions_array(rx, traces)), arrays_.add(delays),
        arrays_.add(ranges), arrays_.add(weights),
        own_source
            ? text("{} = {}\n", options_.plane_waves ? "tx_direction" : "tx", arrays_.add(positions_array(tx, traces)))
            : "");
  }

  void expect_sum(const std::string& toml, const ArraySpec& spec, const Shape& shape) {
    const Array input = Array::random(spec, random_);
    const Array expected{{shape, spec.dtype.as_complex()}, reference::focus(input, options_)};
    for (const Array& result : run_however_cut(toml, input)) {
      EXPECT_EQ(result.spec, expected.spec);
      EXPECT_LE(relative_error(result, expected), 2e-3) << toml;
    }
  }

  void fly_past(double range, Index pulses) {
    options_ = {.frequencies = {{9.3e9, 9.9e9}}, .speed = 3e8};
    for (Index pulse = 0; pulse < pulses; ++pulse) {
      const Position antenna = near({-range * 0.6, 0, range * 0.8}, range / 50);
      options_.shots.push_back({antenna, antenna, 0, std::hypot(antenna[0], antenna[1], antenna[2])});
    }
  }

  /// The record reaches from 1.5 to 5 mm.
  reference::Backprojection options_{.recording = {1e7, 2e-6, 0, {{1e6, 4e6, 4e5}}}, .speed = 1500};
};

}  // namespace refocal::test
