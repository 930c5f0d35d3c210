"""`backproject` equals its definition however the traces' geometry is given, and keeps the axes that it is told to."""

import numpy as np
from backprojection import GRID, LINE, POINTS, SAMPLES, SAMPLING, SOURCES, TOLERANCE, WATER, Backprojection
from delay_and_sum import aperture
from scans import MM, positions, steered
from travel_times import Layers

LEG = WATER.time(LINE, POINTS)
IMAGE = WATER.options | GRID


class TraceGeometry(Backprojection):
    def test_indices_list_half_a_matrix(self):
        tx, rx = np.triu_indices(len(LINE))
        for base in 0, 1:
            options = {"elements": LINE, "tx_index": tx + base, "rx_index": rx + base, "index_base": base or None}
            self.assert_is_sum(LEG[tx] + LEG[rx], IMAGE | options, 1)

    def test_rx_index_alone_is_pulse_echo(self):
        rx = np.uint8([5, 0, 0, 3, 6])
        self.assert_is_sum(2 * LEG[rx], IMAGE | {"elements": LINE, "rx_index": rx}, 1)

    def test_elements_without_indices_receive_in_turn(self):
        self.assert_is_sum(LEG[[5, 2], None] + LEG, IMAGE | {"elements": LINE, "tx_index": [[5], [2]]}, 2)

    def test_indices_broadcast_over_a_walking_aperture_in_layers(self):
        layers = Layers([1480, 3200], [3.2 * MM])
        leg, tx = layers.time(LINE, POINTS), np.array([[1], [3], [4]])
        rx = tx + np.arange(-1, 3)
        self.assert_is_sum(
            leg[tx] + leg[rx], layers.options | GRID | {"elements": LINE, "tx_index": tx, "rx_index": rx}, 2
        )

    def test_indexed_receivers_hear_plane_waves(self):
        directions, rx = steered([-9, 12])[:, None], np.array([[0, 2, 4, 6], [1, 3, 5, 6]])
        options = IMAGE | {"elements": LINE, "rx_index": rx, "tx_direction": directions}
        self.assert_is_sum(WATER.plane_wave(directions, POINTS) + LEG[rx], options, 2)

    def test_elements_have_a_normal_each(self):
        normals = steered(np.linspace(-21, 18, len(LINE)))
        tx, rx = self.rng.integers(0, len(LINE), (2, 19))
        gains = aperture(LINE, POINTS, 0.5, normals[::-1])[tx] * aperture(LINE, POINTS, 0.8, normals)[rx]
        options = {"elements": LINE, "tx_index": tx, "rx_index": rx, "rx_normal": normals, "tx_normal": normals[::-1]}
        self.assert_is_sum(LEG[tx] + LEG[rx], IMAGE | options | {"f_number": 0.8, "tx_f_number": 0.5}, 1, gains)

    def test_positions_as_x_y_and_z(self):
        rx, tx = {"x": LINE[:, 0], "y": 0.7 * MM, "z": 0.1 * LINE[:, 0]}, {"x": SOURCES[..., 0], "z": -MM}
        out, back = (WATER.time(positions(**at), POINTS) for at in (tx, rx))
        self.assert_is_sum(out + back, IMAGE | {"tx": tx, "rx": rx}, 2)
        self.assert_is_sum(2 * back[[4, 1]], IMAGE | {"elements": rx, "rx_index": [4, 1]}, 1)

    def test_points_as_x_y_and_z(self):
        path = {"x": np.linspace(-3 * MM, 3 * MM, 90), "z": np.linspace(9 * MM, 2 * MM, 90)}
        self.assert_is_sum(2 * WATER.time(LINE, positions(**path)), WATER.options | {"rx": LINE, "points": path}, 1)

    def test_keep_gives_an_image_for_each_angle_or_receiver_or_trace(self):
        directions = steered([-9, 0, 12])[:, None]
        times, options = WATER.plane_wave(directions, POINTS) + LEG, IMAGE | {"rx": LINE, "tx_direction": directions}
        for keep, kept in (([-3], [0]), ([-2], [1]), ([-3, -2], [0, 1])):
            with self.subTest(keep=keep):
                self.assert_is_sum(times, options | {"keep": keep}, 2, kept=kept)

    def test_keep_counts_the_axes_of_the_input(self):
        traces = self.random((2, 3, 7, SAMPLES))
        options = IMAGE | SAMPLING | {"rx": LINE, "tx": SOURCES}
        images, report = self.focus(traces, keep=1, report=True, **options)
        self.assert_close(images[:, 2], self.focus(traces[:, 2], **options | {"tx": SOURCES[2, 0]}), TOLERANCE)
        self.assertEqual((report.shape, report.summed_axes), ((2, 3, *POINTS.shape[:-1]), [2]))


class TraceGeometryOnGpu(TraceGeometry):
    device = "cuda"
