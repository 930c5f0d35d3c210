"""The sum that `backproject` stands for, and its apertures, by their definitions in double precision."""

import numpy as np
from travel_times import against, dot, unit


def images_of_traces(traces, times, sample_rate, band, start_time=0):
    """Each trace's analytic signal at its times.

    Takes real traces (frames, traces..., sample) and times (traces..., points...), and gives (frames, traces...,
    points...).
    """
    frames, *shape, samples = traces.shape
    # Twice the record keeps its ends apart.
    count = 2 * samples
    frequencies = np.fft.rfftfreq(count, 1 / sample_rate)
    inside = np.minimum(frequencies - band[0], band[1] - frequencies) / (band[1] - band[0])
    gain = np.sin(np.pi / 2 * np.clip(8 * inside, 0, 1)) ** 2
    spectra = (2 / count * gain * np.fft.rfft(traces, count))[..., gain > 0]
    lowest = frequencies[gain > 0][0]

    times = np.broadcast_to(times, (*shape, *times.shape[len(shape) :])) - start_time
    assert times.min() >= 0 and times.max() <= (samples - 1) / sample_rate, "the record must hold every echo"
    images = np.empty((frames, *times.shape), complex)
    for trace in np.ndindex(*shape):
        turn = 2j * np.pi * times[trace].ravel()
        harmonics = np.vander(np.exp(turn * frequencies[1]), spectra.shape[-1], increasing=True)
        values = spectra[(slice(None), *trace)] @ harmonics.T * np.exp(turn * lowest)
        images[(slice(None), *trace)] = values.reshape(frames, *times[trace].shape)
    return images


def window(across, tukey):
    """Of the share of the way from an aperture's middle to its edge. `tukey` is 0 for no taper, and 1 for Hann's."""
    if tukey == 0:
        return 1.0 * (across <= 1)
    return np.cos(np.pi / 2 * np.clip((across - 1 + tukey) / tukey, 0, 1)) ** 2


def view(offsets, normals, depths, f_number, tukey):
    least_aligned = np.eye(3)[[1, 2, 0]][abs(normals[..., [1, 2, 0]]).argmin(-1)]
    v = unit(least_aligned - dot(least_aligned, normals)[..., None] * normals)
    u = np.cross(v, normals)
    along_u, along_v = (2 * f_number * abs(dot(offsets, side) / depths) for side in (u, v))
    return (depths > 0) * window(along_u, tukey) * window(along_v, tukey)


def aperture(elements, points, f_number, normals=(0, 0, 1), tukey=0):
    """The weight (elements..., points...) of one leg."""
    offsets, normals = points - against(elements, points), unit(against(normals, points))
    return view(offsets, normals, dot(offsets, normals), f_number, tukey)


def beam_aperture(sources, foci, points, f_number, wavelength, tukey=0):
    """The same for focused beams: two cones that meet in a waist."""
    offsets, axes = points - against(foci, points), against(unit(foci - sources), points)
    return view(offsets, axes, np.maximum(abs(dot(offsets, axes)), 2 * f_number**2 * wavelength), f_number, tukey)
