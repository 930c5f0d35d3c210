#pragma once

// A real row of 2 M samples is transformed as M complex ones, each a pair of neighbours. That halves the work and the
// memory, and needs only complex transforms, which generated kernels can hold.

#include "engine/graph/step.hpp"

namespace refocal {

/// Pads real rows with zeros at their ends, and takes them as that many pairs.
std::shared_ptr<const Step> make_pair_up(const ArraySpec& rows, Index pairs);

/// Gives the first `samples` real numbers of each row of pairs.
std::shared_ptr<const Step> make_unpair(const ArraySpec& pairs, Index samples);

/// The length of a real row's half spectrum. It has bins 0 to `pairs`, and may have a few unused ones that align rows.
Index half_spectrum_bins(Index pairs);

/// The second input of the steps below, as real and imaginary parts: (1 - i exp(-pi i k / pairs)) / 2 for each bin k of
/// the half spectrum, or if `inverse` its conjugate for each bin of the pairs.
std::vector<double> pair_weights(Index pairs, bool inverse);

/// Turns the spectra of rows of at least two pairs into the half spectra of the real rows.
std::shared_ptr<const Step> make_half_spectra(const ArraySpec& spectra_of_pairs);

/// The inverse of that.
std::shared_ptr<const Step> make_spectra_of_pairs(const ArraySpec& half_spectra, Index pairs);

}  // namespace refocal
