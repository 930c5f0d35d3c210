"""`backproject` equals its definition with f-numbers, normals and apodization."""

import numpy as np
from backprojection import GRID, LINE, MATRIX, POINTS, SAMPLING, SOURCES, VOLUME, VOXELS, WATER, Backprojection
from delay_and_sum import aperture, beam_aperture
from scans import MM, positions, steered
from travel_times import Layers, focused_beam

TIMES = WATER.time(SOURCES, POINTS) + WATER.time(LINE, POINTS)
SCAN = WATER.options | GRID | {"tx": SOURCES, "rx": LINE}
FANNED = steered(np.linspace(-31, 28, len(LINE)))
WINDOWS = (("none", 0), ("hann", 1), ({"tukey": 0.4}, 0.4))


class Apertures(Backprojection):
    def test_tx_f_number_limits_the_sources_alone(self):
        self.assert_is_sum(TIMES, SCAN | {"tx_f_number": 1.1}, 2, aperture(SOURCES, POINTS, 1.1))

    def test_normals_turn_both_apertures_and_may_have_any_length(self):
        facing = 3 * steered([25, -10, -40])[:, None]
        gains = aperture(SOURCES, POINTS, 0.7, facing) * aperture(LINE, POINTS, 1.2, FANNED)
        options = {"f_number": 1.2, "rx_normal": FANNED, "tx_f_number": 0.7, "tx_normal": facing}
        self.assert_is_sum(TIMES, SCAN | options, 2, gains)

    def test_the_square_of_an_oblique_element_is_aligned_with_the_nearest_axes(self):
        # The least aligned axis is x, y and z in turn, and then there are ties.
        normals = np.array([[0.1, 0.4, 1], [-0.5, 0.2, 1], [-1, 0.7, 0.5], [0.3, -0.3, 1], [0, 0, 1], [-1, -1, 1]])
        options = WATER.options | VOLUME | {"rx": MATRIX, "rx_normal": normals, "f_number": 0.6, "one_way": True}
        for name, tukey in WINDOWS[:2]:
            with self.subTest(name):
                gains = aperture(MATRIX, VOXELS, 0.6, normals, tukey)
                self.assert_is_sum(WATER.time(MATRIX, VOXELS), options | {"apodization": name}, 1, gains)

    def test_an_element_sees_nothing_behind_it(self):
        rx, sideways = LINE + positions(z=6 * MM), [1, 0, 0]
        options = WATER.options | GRID | {"rx": rx, "rx_normal": sideways, "f_number": 0.3}
        self.assert_is_sum(2 * WATER.time(rx, POINTS), options, 1, aperture(rx, POINTS, 0.3, sideways))

    def test_apodization_tapers_each_leg_that_has_an_f_number(self):
        for name, tukey in WINDOWS[1:]:
            with self.subTest(name):
                back, out = aperture(LINE, POINTS, 0.9, tukey=tukey), aperture(SOURCES, POINTS, 0.6, tukey=tukey)
                options = SCAN | {"apodization": name}
                self.assert_is_sum(TIMES, options | {"f_number": 0.9}, 2, back)
                self.assert_is_sum(TIMES, options | {"f_number": 0.9, "tx_f_number": 0.6}, 2, out * back)

    def test_a_matrix_capture_tapers_both_legs(self):
        leg, gains = WATER.time(LINE, POINTS), aperture(LINE, POINTS, 0.9, tukey=1)
        options = SCAN | {"tx": LINE[::3, None], "f_number": 0.9, "apodization": "hann"}
        self.assert_is_sum(leg[::3, None] + leg, options, 2, gains[::3, None] * gains)

    def test_apertures_are_straight_in_layers(self):
        layers = Layers([1480, 3200], [3.2 * MM])
        times = layers.time(SOURCES, POINTS) + layers.time(LINE, POINTS)
        options = layers.options | {"f_number": 1.2, "rx_normal": FANNED, "apodization": "hann"}
        self.assert_is_sum(times, SCAN | options, 2, aperture(LINE, POINTS, 1.2, FANNED, tukey=1))

    def test_a_focused_beam_has_a_waist(self):
        foci = SOURCES + 6 * MM * steered([14, 0, -21])[:, None]
        times = focused_beam(WATER, SOURCES, foci, POINTS) + WATER.time(LINE, POINTS)
        wavelength = WATER.speed / np.mean(SAMPLING["band"])
        for name, tukey in WINDOWS:
            with self.subTest(name):
                options = SCAN | {"tx_focus": foci, "tx_f_number": 1.3, "apodization": name}
                self.assert_is_sum(times, options, 2, beam_aperture(SOURCES, foci, POINTS, 1.3, wavelength, tukey))


class AperturesOnGpu(Apertures):
    device = "cuda"
