// Elements that lie all round the object, in water.

#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

/// Adds a vessel that forks so many times more. The thinner a branch is, the less light it absorbs.
void grow_vessel(Point from, double heading, double length, int forks, std::vector<Scatterer>& absorbers) {
  const Point to{from.x + length * std::cos(heading), from.y + length * std::sin(heading)};
  for (const Point at : path_through({from, to}, 0.05e-3)) absorbers.push_back({at, 0.5 + 0.1 * forks});
  if (forks == 0) return;
  grow_vessel(to, heading - 0.6, 0.68 * length, forks - 1, absorbers);
  grow_vessel(to, heading + 0.45, 0.76 * length, forks - 1, absorbers);
}

}  // namespace

Scan photoacoustics() {
  const std::vector<Point> receivers = circle({}, 0.04, 256);
  Experiment experiment{{{1500}}};
  grow_vessel({0, 0.009}, -kTwoPi / 4, 0.006, 3, experiment.scatterers);
  for (const Point rx : receivers) experiment.traces.push_back({.rx = rx, .one_way = true});

  // A small absorber sends a rise of pressure and then a fall, so the transducer's response is odd in time.
  const Pulse pulse{2e6, 1e6, kTwoPi / 4};
  const Recording recording{400, 20e6, 17e-6};
  Scan scan = record_real({stepped_axis("element", std::ssize(receivers)), time_axis(recording)},
                          time_samples(experiment, pulse, recording), {.noise = 0.3, .gain = 200});
  std::vector<Point> vessels;
  for (const Scatterer& absorber : experiment.scatterers) vessels.push_back(absorber.position);
  scan.beside = {positions("rx", receivers), positions("scatterers", vessels)};
  return scan;
}

Scan ring() {
  constexpr Index kElements = 256;
  constexpr Index kSources = 64;
  // So many elements on each side of the source listen.
  constexpr Index kListeners = 32;
  const std::vector<Point> elements = circle({}, 0.05, kElements);
  const std::vector<Point> wires{{-0.013, 0.002}, {-0.009, 0.002}, {-0.006, 0.002}, {-0.004, 0.002}, {0.004, -0.013}};
  Experiment experiment{{{1500}}, scatterers_at(wires)};
  // Points much closer than a wavelength reflect as a surface does. These are the skin and two lesions.
  for (const std::vector<Point>& outline :
       {circle({}, 0.018, 400), circle({0.007, 0.006}, 0.005, 111), circle({-0.007, -0.007}, 0.0025, 56)}) {
    for (const Point at : outline) experiment.scatterers.push_back({at, 0.6});
  }
  Reading tx{"tx_index", "", {kSources, 1}};
  Reading rx{"rx_index", "", {kSources, 2 * kListeners + 1}};
  for (Index source = 0; source < kElements; source += kElements / kSources) {
    tx.values.push_back(static_cast<double>(source));
    for (Index aside = -kListeners; aside <= kListeners; ++aside) {
      const Index receiver = floor_mod(source + aside, kElements);
      rx.values.push_back(static_cast<double>(receiver));
      experiment.traces.push_back({elements[receiver], elements[source]});
    }
  }

  const Recording recording{400, 6e6, 34e-6};
  const Axis receiver{"receiver", "", evenly(-kListeners, kListeners, rx.shape.back())};
  Scan scan = record_real({stepped_axis("source", kSources), receiver, time_axis(recording)},
                          time_samples(experiment, {1e6, 0.35e6}, recording), {.noise = 0.1, .gain = 1000});
  scan.beside = {positions("elements", elements), tx, rx, positions("scatterers", wires)};
  return scan;
}

Scan tomography() {
  constexpr double kRadius = 0.06;
  const std::vector<Point> beads = spiral(0.0105, 0.007, 36);
  const std::vector<Point> senders = bowl(kRadius, 4, 3);
  const std::vector<Point> receivers = bowl(kRadius, 4, 40);
  Experiment experiment{{{1500}}, scatterers_at(beads)};
  for (const Point tx : senders) {
    for (const Point rx : receivers) experiment.traces.push_back({rx, tx});
  }

  const Recording recording{128, 2e6, 48e-6, 1e6};
  Scan scan = record_complex({stepped_axis("source", std::ssize(senders)),
                              stepped_axis("receiver", std::ssize(receivers)), time_axis(recording)},
                             time_samples(experiment, {1e6, 0.25e6}, recording), 0.2);
  scan.beside = {sources("tx", senders), positions("rx", receivers), positions("scatterers", beads)};
  return scan;
}

}  // namespace refocal::simulate::scenes
