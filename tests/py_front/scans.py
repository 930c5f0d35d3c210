"""Simulated scans: arrays of elements, grids, and the echoes of points. Lengths are in metres."""

import numpy as np

MM = 1e-3


def positions(x=0, y=0, z=0):
    return np.stack(np.broadcast_arrays(x, y, z), -1).astype(float)


def points_of(grid):
    """The positions (y, x, z, 3) of a grid's options, without the axes that are one number or none."""
    y, x, z = np.meshgrid(*(grid.get(name, 0) for name in "yxz"), indexing="ij")
    return positions(x, y, z).reshape(*(len(grid[name]) for name in "yxz" if np.ndim(grid.get(name))), 3)


def millimetres(first, last, count):
    return MM * np.linspace(first, last, count)


def steered(degrees, towards_y=0):
    """Unit vectors at these angles to the z axis, in a plane that is turned by `towards_y` degrees from the x axis."""
    tilt, turn = np.radians(degrees), np.radians(towards_y)
    return positions(np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt))


def bowl(radius, count):
    """Elements spread evenly over the half with z < 0 of a sphere about the origin."""
    index = np.arange(count)
    return -radius * steered(np.degrees(np.arccos((index + 0.5) / count)), 180 * (3 - np.sqrt(5)) * index)


def echoes(times, frequency, sample_rate, samples, strengths=1):
    """Traces (..., sample) with a pulse of about two cycles at each of the times (..., scatterer).

    Each pulse's envelope peaks at its strength, and its spectrum lies between 0.2 and 1.8 times `frequency`.
    """
    cycles = frequency * (np.arange(samples) / sample_rate - times[..., None])
    pulses = np.exp(-((cycles / 0.9) ** 2)) * np.cos(2 * np.pi * cycles)
    return (np.asarray(strengths)[..., None] * pulses).sum(-2).astype("f4")
