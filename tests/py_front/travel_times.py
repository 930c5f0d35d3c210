"""Travel times by Fermat's principle and in closed form, in double precision.

A medium's `time(a, b)` takes positions (..., 3) and (points..., 3), and gives seconds (..., points...). Its
`plane_wave(directions, b)` does so for waves that cross the origin at time 0. Its `options` describe it to the stage.
"""

import numpy as np
from scipy.interpolate import RegularGridInterpolator


def length(vectors):
    return np.sqrt(dot(vectors, vectors))


def dot(a, b):
    return np.einsum("...k,...k->...", a, b)


def unit(vectors):
    return vectors / length(vectors)[..., None]


def against(a, b):
    """Gives the vectors `a` an axis of 1 for each axis of the points `b`."""
    a = np.asarray(a, float)
    return a.reshape(*a.shape[:-1], *(1,) * (b.ndim - 1), 3)


class Uniform:
    def __init__(self, speed):
        self.speed = speed
        self.options = {"speed": speed}

    def time(self, a, b):
        return length(b - against(a, b)) / self.speed

    def plane_wave(self, directions, b):
        return dot(b, against(directions, b)) / self.speed


class Layers:
    """Flat layers. The first goes on above z = 0, and holds its lower boundary, as each does."""

    def __init__(self, speeds, thicknesses):
        self.slowness = 1 / np.array(speeds, float)
        self.boundaries = np.cumsum(thicknesses)
        self.options = {"speed": speeds, "thickness": thicknesses}

    def heights(self, start, end):
        """How far one descends in each layer, along a new last axis."""
        tops, bottoms = np.r_[-np.inf, self.boundaries], np.r_[self.boundaries, np.inf]
        return np.clip(end[..., None], tops, bottoms) - np.clip(start[..., None], tops, bottoms)

    def time(self, a, b):
        a, b = np.broadcast_arrays(against(a, b), b)
        heights, aside = abs(self.heights(a[..., 2], b[..., 2])), length((b - a)[..., :2])
        slowness = np.where(heights > 0, self.slowness, 1)
        # Snell's law keeps the slowness along the layers, and the ray reaches further aside as that grows.
        low, high = np.zeros_like(aside), slowness.min(-1)
        for _ in range(32):
            along = (low + high) / 2
            down = np.sqrt(slowness**2 - along[..., None] ** 2)
            short = along * (heights / down).sum(-1) < aside
            low, high = np.where(short, along, low), np.where(short, high, along)
        first, last = (np.searchsorted(self.boundaries, end[..., 2]) for end in (a, b))
        return np.where(first == last, length(b - a) * self.slowness[first], along * aside + dot(heights, down))

    def plane_wave(self, directions, b):
        along = against(directions, b)[..., :2] * self.slowness[0]
        down = np.sqrt(self.slowness**2 - dot(along, along)[..., None])
        return dot(along, b[..., :2]) + dot(down, self.heights(np.zeros(1), b[..., 2]))


class Surface:
    """Two media that meet at a profile z(x) or a height map z(y, x), which goes on level beyond its ends.

    A ray's crossing is found by brute force: the best of a lattice of this `step`, and then of ever finer ones round
    that. Crossings up to `margin` beyond the ends are tried.
    """

    def __init__(self, speeds, x, z, y=None, step=2e-5, margin=8e-3):
        self.speeds, self.step, self.margin = speeds, step, margin
        self.x, self.y, self.z = x, y, z
        self.options = {"speed": speeds, "surface": {"x": x, "z": z} | ({} if y is None else {"y": y})}

    def at(self, x, y):
        x, y = np.broadcast_arrays(x, y)
        if self.y is None:
            z = np.interp(x, self.x, self.z)
        else:
            inside = (np.clip(y, self.y[0], self.y[-1]), np.clip(x, self.x[0], self.x[-1]))
            z = RegularGridInterpolator((self.y, self.x), self.z)(inside)
        return np.stack([x, y, z], -1)

    def is_below(self, points):
        return points[..., 2] > self.at(points[..., 0], points[..., 1])[..., 2]

    def time(self, a, b):
        def from_one(start):
            below = int(self.is_below(start[None])[0])
            return self.spread(lambda p: length(p - start) / self.speeds[below], below, start[1], b)

        return np.apply_along_axis(from_one, -1, a)

    def plane_wave(self, directions, b):
        return np.apply_along_axis(
            lambda d: self.spread(lambda p: dot(p, d) / self.speeds[0], 0, d[1], b), -1, directions
        )

    def spread(self, direct, side, source_y, points):
        """The times of a wave that takes `direct(p)` to any p on its own side."""
        times = direct(points)
        beyond = self.is_below(points) != side
        ends = points[beyond][:, None]

        def by_way_of(crossings):
            return direct(crossings) + length(ends - crossings) / self.speeds[1 - side]

        def lattice(knots):
            return np.union1d(knots, np.arange(knots[0] - self.margin, knots[-1] + self.margin, self.step))

        in_one_plane = self.y is None and source_y == 0 and not points[..., 1].any()
        along_y = [0] if in_one_plane else lattice([0] if self.y is None else self.y)
        tried = self.at(*np.meshgrid(lattice(self.x), along_y)).reshape(-1, 3)
        best = tried[by_way_of(tried).argmin(-1)]
        nearby = np.linspace(-1, 1, 5)
        dx, dy = (steps.ravel() for steps in np.meshgrid(nearby, [0] if in_one_plane else nearby))
        for width in self.step / 2 ** np.arange(12):
            tried = self.at(best[:, :1] + width * dx, best[:, 1:2] + width * dy)
            best = tried[np.arange(len(best)), by_way_of(tried).argmin(-1)]
        times[beyond] = by_way_of(best[:, None])[:, 0]
        return times


class Gradient:
    """A speed that grows linearly with position, in which rays are arcs of circles."""

    def __init__(self, at_origin, gradient):
        self.at_origin, self.gradient = at_origin, np.array(gradient, float)

    def speed_at(self, points):
        return self.at_origin + points @ self.gradient

    def time(self, a, b):
        a, rate = against(a, b), length(self.gradient)
        return 2 / rate * np.arcsinh(rate * length(b - a) / (2 * np.sqrt(self.speed_at(a) * self.speed_at(b))))

    def plane_wave(self, directions, b):
        """For a gradient along z."""
        along = against(directions, b)[..., :2] / self.at_origin

        def descent(speed):
            cosine = np.sqrt(1 - dot(along, along) * speed**2)
            return (cosine + np.log(speed / (1 + cosine))) / self.gradient[2]

        return dot(along, b[..., :2]) + descent(self.speed_at(b)) - descent(self.at_origin)


class Sphere:
    """A ball of another speed."""

    def __init__(self, outside, inside, centre, radius):
        self.outside, self.inside, self.centre, self.radius = outside, inside, np.array(centre), radius

    def time(self, a, b):
        """From outside to inside. The ray lies in a plane through the centre, so one angle gives its crossing."""
        a, b = against(a, b) - self.centre, b - self.centre
        apart = np.arccos(np.clip(dot(unit(a), unit(b)), -1, 1))
        crossing = self.radius * np.exp(1j * np.multiply.outer(np.linspace(0, 1, 2001), apart))
        outer, inner = abs(crossing - length(a)), abs(crossing - length(b) * np.exp(1j * apart))
        return (outer / self.outside + inner / self.inside).min(0)

    def speed_at(self, points, blur):
        """The slowness changes over the distance `blur`, so that a map's samples tell where the boundary is."""
        share = np.clip(0.5 + (self.radius - length(points - self.centre)) / blur, 0, 1)
        return 1 / (share / self.inside + (1 - share) / self.outside)


def focused_beam(medium, sources, foci, points):
    """The times of beams that leave their sources at time 0, with the blend round the focal plane."""
    offset = points - against(foci, points)
    # At the focus itself any angle serves, as the way from there takes no time.
    cosine = dot(offset, against(unit(foci - sources), points)) / np.maximum(length(offset), 1e-30)
    q = abs(cosine) / np.sqrt(np.maximum(1 - cosine**2, cosine**2))
    share = cosine + q**2 * (3 - 2 * q) * (np.sign(cosine) - cosine)
    sources, foci = np.broadcast_arrays(sources, foci)
    to_focus = [medium.time(a, b[None]) for a, b in zip(sources.reshape(-1, 3), foci.reshape(-1, 3), strict=True)]
    to_focus = np.reshape(to_focus, against(foci, points).shape[:-1])
    return to_focus + share * medium.time(foci, points)
