#pragma once

// The scans of `refocal demo`. Each is what the pipeline of its name in data/ expects, and has the true answer beside
// its samples: `scatterers` for the places of points, or `truth` for an image.

#include "simulate/scan.hpp"

namespace refocal::simulate::scenes {

/// Noisy complex fields of a turning spoke target.
Scan hologram();
/// The intensity behind absorbing discs and rods.
Scan twin_image();
/// A spiral of specks in the light of a pinhole.
Scan point_source();
/// Red blood cells under fringes, and a `reference` without the cells.
Scan off_axis();
/// The field of a transparent cell, a little out of focus.
Scan cell_phase();

/// A confocal stack of filaments and pairs of beads, and its `psf`.
Scan deconvolution();
/// Spectra of a retina, whose `surface` has a pit.
Scan oct();

/// Projections of a turning sample in an uneven beam, with `dark` and `flat` frames.
Scan flat_field();
/// Plastic balls that absorb hardly any X-rays.
Scan paganin();

/// A phantom with speckle, wires, a cyst and a bright lesion.
Scan plane_waves();
/// Blood that flows both ways in two vessels through still tissue. The `scatterers` lie on the vessels' axes, and each
/// has its true `velocity` towards the probe.
Scan doppler();

/// A tree of vessels in a ring of receivers.
Scan photoacoustics();
/// A round phantom in a ring of elements.
Scan ring();
/// A rising spiral of beads in a bowl of elements.
Scan tomography();

/// Wires in water, and holes in the acrylic block below them.
Scan ultrasound();
/// A matrix capture through water of a round steel bar with side-drilled holes.
Scan immersion();

/// Pipes above a sloping layer of soil.
Scan ground_radar();
/// The outline of an aircraft on the ground, from a straight flight past it.
Scan radar();
/// Road users, each with its true `range`, `velocity` and `amplitude`.
Scan fmcw();

/// A whistle with a harmonic, a steady tone and clicks. `pitch` is the whistle's, each hundredth of a second.
Scan spectrogram();

}  // namespace refocal::simulate::scenes
