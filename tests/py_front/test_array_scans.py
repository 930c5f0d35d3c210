"""`backproject` finds the targets of two real matrix captures, which are not part of the repository."""

import os
import unittest
from pathlib import Path

import numpy as np
import scipy.io
from backprojection import TOLERANCE, WATER, Backprojection
from scans import MM, millimetres, points_of, positions
from travel_times import Layers

JOBS = Path(os.environ.get("REFOCAL_SAMPLES", "")).resolve() / "jobs"
ELEMENTS = positions(millimetres(0, 31, 32))
MATRIX_CAPTURE = {"tx": ELEMENTS[:, None], "rx": ELEMENTS}
SAMPLE_RATE = 50e6

COPPER = Layers([1480, 4660], [23.5 * MM])
COPPER_SCAN = {"start_time": 27.3e-6, "x": millimetres(10, 34, 241), "z": millimetres(30, 40, 101)}
# The x, z and width at -6 dB of each, in millimetres.
HOLES = [(14.8, 33.2, 1.1), (28.8, 36.8, 1.2)]

PIN_SCAN = WATER.options | {"start_time": 39.3e-6, "x": millimetres(0, 31, 311), "z": millimetres(35, 45, 101)}
PINS = [(26.0, 37.6), (6.0, 42.6)]


def load(name):
    """Traces (source, receiver, sample). The file has a cell for each source, which only SciPy reads."""
    cells = scipy.io.loadmat(JOBS / name / "original.mat", variable_names=["data"])["data"]
    return np.stack([firing.T for firing in cells.ravel()])


def measure(image, grid, x, z):
    """The x, z and width at -6 dB in millimetres, and the height, of the peak within 2 mm of a place."""
    along, down = grid["x"] / MM, grid["z"] / MM
    near = np.where(np.hypot(along[:, None] - x, down - z) < 2, image, 0)
    column, row = np.unravel_index(near.argmax(), near.shape)
    width = (near[:, row] > near.max() / 2).sum() * (along[1] - along[0])
    return along[column], down[row], width, near.max()


def fire_beams(capture, centres, foci, half_width):
    """The traces (beam, receiver, sample) of sub-apertures that focus, as if each beam left its centre at time 0."""
    distances = np.linalg.norm(foci - ELEMENTS, axis=-1)
    delays = (np.linalg.norm(foci - centres, axis=-1) - distances) / WATER.speed
    firing = abs(ELEMENTS[:, 0] - centres[..., 0]) <= half_width
    count = 2048
    shifts = firing * np.exp(-2j * np.pi * np.fft.rfftfreq(count, 1 / SAMPLE_RATE)[:, None, None] * delays)
    spectra = np.fft.rfft(capture - capture.mean(-1, keepdims=True), count).transpose(2, 0, 1)
    return np.fft.irfft((shifts @ spectra).transpose(1, 2, 0))[..., : capture.shape[-1]].astype("f4")


@unittest.skipUnless(os.environ.get("REFOCAL_SAMPLES"), "REFOCAL_SAMPLES is not set")
class ArrayScans(Backprojection):
    def envelope(self, traces, options):
        return abs(self.focus(traces, sample_rate=SAMPLE_RATE, band=(1e6, 6e6), **options))

    def check_copper(self, options):
        image = self.envelope(load("copper"), COPPER_SCAN | options)
        for x, z, width in HOLES:
            *place, found_width, height = measure(image, COPPER_SCAN, x, z)
            # A fifth of a wavelength in copper, which is also a fifth of a peak's width.
            np.testing.assert_allclose(place, (x, z), atol=0.25)
            self.assertAlmostEqual(found_width, width, delta=0.15)
            self.assertGreater(height, 30 * np.median(image))
        return image

    def test_copper_gives_one_image_by_tables_by_layers_and_by_a_surface(self):
        leg = COPPER.time(ELEMENTS, points_of(COPPER_SCAN))
        expected = self.check_copper({"tx_times": leg[:, None], "rx_times": leg})
        level = {"speed": [1480, 4660], "surface": {"x": millimetres(-5, 40, 10), "z": np.full(10, 23.5 * MM)}}
        for medium in COPPER.options, level:
            with self.subTest(list(medium)):
                self.assert_close(self.check_copper(MATRIX_CAPTURE | medium), expected, TOLERANCE)

    def test_copper_by_a_map(self):
        section = {"x": millimetres(-1, 35, 181), "z": millimetres(0, 41, 206)}
        speeds = np.where(points_of(section)[..., 2] < 23.5 * MM, 1480.0, 4660.0)
        self.check_copper(MATRIX_CAPTURE | {"speed": section | {"map": speeds}})

    def test_pins_from_beams_that_focus_before_between_and_behind_them(self):
        capture, centres = load("pins"), positions(millimetres(3.5, 27.5, 25))[:, None]
        for depth in 20 * MM, 40 * MM, 60 * MM:
            with self.subTest(depth=depth):
                foci = centres + positions(z=depth)
                beams = {"tx": centres, "tx_focus": foci, "tx_f_number": depth / (12 * MM), "rx": ELEMENTS}
                image = self.envelope(fire_beams(capture, centres, foci, 6 * MM), PIN_SCAN | beams)
                for pin in PINS:
                    *found, width, height = measure(image, PIN_SCAN, *pin)
                    np.testing.assert_allclose(found, pin, atol=0.15)
                    self.assertLess(width, 1.5)
                    self.assertGreater(height, 100 * np.median(image))


class ArrayScansOnGpu(ArrayScans):
    device = "cuda"
