"""`backproject` equals its definition through layers and surfaces, one way, and for focused beams."""

import numpy as np
from backprojection import GRID, LINE, MATRIX, POINTS, SOURCES, VOLUME, VOXELS, WATER, Backprojection
from scans import MM, millimetres, points_of, positions, steered
from travel_times import Layers, Surface, focused_beam

# The second layer is the fastest, so that rays bend both ways.
LAYERS = Layers([1480, 5900, 2700], [3.2 * MM, 4.1 * MM])
KNOTS = MM * np.array([-4, -3.1, -1.5, -0.8, 0.6, 1.1, 2.7, 3.5, 4.4])
PROFILE = Surface([1480, 3200], KNOTS, 4 * MM + 0.6 * MM * np.sin(KNOTS / (1.7 * MM)))
ROWS = MM * np.array([-2.2, -0.5, 0.4, 2.4])
HEIGHTS = 4 * MM + 0.4 * MM * np.sin(KNOTS / (2 * MM) + ROWS[:, None] / (3 * MM)) + 0.1 * ROWS[:, None]
HEIGHT_MAP = Surface([1480, 3200], KNOTS, HEIGHTS, ROWS, step=0.15 * MM, margin=3 * MM)

BEAMS = positions(MM * np.array([-2, 0.3, 1.5]))[:, None]
# One focus is a point of the grid, and one lies beyond it.
FOCI = np.array([[-2 * MM, 0, 6.1 * MM], POINTS[19, 15], [-0.7 * MM, 0, 15 * MM]])[:, None]


class WavePaths(Backprojection):
    def check_point_sources(self, medium, tx=SOURCES, rx=LINE, grid=GRID):
        points = points_of(grid)
        times = medium.time(tx, points) + medium.time(rx, points)
        self.assert_is_sum(times, medium.options | grid | {"tx": tx, "rx": rx}, 2)

    def check_pulse_echo(self, medium, rx=LINE, grid=GRID):
        self.assert_is_sum(2 * medium.time(rx, points_of(grid)), medium.options | grid | {"rx": rx}, 1)

    def check_plane_waves(self, medium, directions, rx=LINE, grid=GRID):
        points, directions = points_of(grid), directions[:, None]
        times = medium.plane_wave(directions, points) + medium.time(rx, points)
        self.assert_is_sum(times, medium.options | grid | {"tx_direction": directions, "rx": rx}, 2)

    def check_focused_beams(self, medium):
        delays = np.array([[0], [0.4e-6], [-0.3e-6]])
        times = delays[..., None, None] + focused_beam(medium, BEAMS, FOCI, POINTS) + medium.time(LINE, POINTS)
        beams = {"tx": BEAMS, "tx_focus": FOCI, "tx_delay": delays}
        self.assert_is_sum(times, medium.options | GRID | beams | {"rx": LINE}, 2)

    def test_layers_with_point_sources(self):
        self.check_point_sources(LAYERS)

    def test_layers_with_a_tilted_array_in_pulse_echo(self):
        self.check_pulse_echo(LAYERS, positions(LINE[:, 0], 0, 0.5 * LINE[:, 0]))

    def test_layers_refract_plane_waves(self):
        self.check_plane_waves(LAYERS, steered([-12, 0, 7]))

    def test_layers_in_a_volume(self):
        self.check_point_sources(LAYERS, rx=MATRIX, grid=VOLUME)
        self.check_plane_waves(LAYERS, steered([-12, 9], [30, 100]), MATRIX, VOLUME)

    def test_a_point_on_a_boundary_belongs_to_the_upper_layer(self):
        # Just below it, a ray that skims the faster layer is microseconds earlier.
        depth = 2.0**-8
        grid = GRID | {"z": depth + MM * np.array([-1, -0.01, 0, 0.01, 1])}
        self.check_pulse_echo(Layers([1480, 5900], [depth]), grid=grid)
        self.check_pulse_echo(Surface([1480, 5900], KNOTS, np.full_like(KNOTS, depth)), grid=grid)

    def test_the_reference_range_counts_at_the_first_speed(self):
        ranges = millimetres(0.2, 1.9, len(LINE))
        times = 2 * LAYERS.time(LINE, POINTS) - 2 * ranges[:, None, None] / 1480
        self.assert_is_sum(times, LAYERS.options | GRID | {"rx": LINE, "reference_range": ranges}, 1)

    def test_a_profile_with_point_sources(self):
        self.check_point_sources(PROFILE)

    def test_a_profile_over_a_slower_medium(self):
        self.check_pulse_echo(Surface([2700, 1480], PROFILE.x, PROFILE.z))

    def test_a_profile_refracts_plane_waves(self):
        self.check_plane_waves(PROFILE, steered([-8, 0, 5]))

    def test_a_profile_is_the_same_at_every_y(self):
        coarse = Surface(PROFILE.speeds, PROFILE.x, PROFILE.z, step=0.15 * MM, margin=3 * MM)
        self.check_pulse_echo(coarse, MATRIX, VOLUME)

    def test_a_height_map(self):
        self.check_pulse_echo(HEIGHT_MAP, MATRIX, VOLUME)

    def test_one_way(self):
        delays = np.linspace(0, 1e-6, len(LINE))
        for medium in WATER, LAYERS, PROFILE:
            with self.subTest(type(medium).__name__):
                options = medium.options | GRID | {"rx": LINE, "one_way": True, "tx_delay": delays}
                self.assert_is_sum(delays[:, None, None] + medium.time(LINE, POINTS), options, 1)

    def test_focused_beams(self):
        self.check_focused_beams(WATER)

    def test_focused_beams_in_a_volume(self):
        foci = FOCI + positions(y=1.3 * MM)
        times = focused_beam(WATER, BEAMS, foci, VOXELS) + WATER.time(MATRIX, VOXELS)
        self.assert_is_sum(times, WATER.options | VOLUME | {"tx": BEAMS, "tx_focus": foci, "rx": MATRIX}, 2)

    def test_focused_beams_in_layers(self):
        self.check_focused_beams(LAYERS)

    def test_focused_beams_under_a_profile(self):
        self.check_focused_beams(PROFILE)

    def test_scattered_points_in_the_least_memory(self):
        points = self.rng.permutation(POINTS.reshape(-1, 3))[:40]
        for medium in LAYERS, PROFILE:
            with self.subTest(type(medium).__name__):
                options = medium.options | {"rx": LINE, "points": points}
                self.assert_is_sum(2 * medium.time(LINE, points), options, 1, spare=0)


class WavePathsOnGpu(WavePaths):
    device = "cuda"
