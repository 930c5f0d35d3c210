"""`backproject` focuses simulated points in their own cells, where simpler geometry would not."""

import numpy as np
from backprojection import WATER, Backprojection
from scans import MM, bowl, echoes, millimetres, points_of, positions, steered
from travel_times import Layers, Sphere, Surface, Uniform, against, dot, unit


def matrix_times(medium, elements, scatterers):
    leg = medium.time(elements, scatterers)
    return leg[:, None] + leg


def matrix_capture(elements):
    return {"tx": elements[:, None], "rx": elements}


def scatterers_in(grid, cells):
    return points_of(grid)[tuple(np.transpose(cells))]


class SimulatedPoints(Backprojection):
    def image(self, times, frequency, options, strengths=1):
        """The envelope of the image of echoes at these times (traces..., scatterer)."""
        rate = 5 * frequency
        traces = echoes(times, frequency, rate, int(times.max() * rate) + 40, strengths)
        return abs(self.focus(traces, sample_rate=rate, band=(0.1 * frequency, 1.9 * frequency), **options))

    def assert_focused(self, image, cells, heights):
        """Each cell is the brightest within five of it, and has its echoes in phase: their sum is its height."""
        for cell, height in zip(cells, np.broadcast_to(heights, len(cells)), strict=True):
            near = tuple(slice(max(index - 5, 0), index + 6) for index in cell)
            self.assertEqual(image[cell], image[near].max(), f"the peak is not at {cell}")
            self.assertAlmostEqual(image[cell] / height, 1, delta=0.1)

    def check(self, times, frequency, options, cells, simpler):
        """`simpler` are changes to the options, with which the points must lose half of their height."""
        traces = times[..., 0].size
        self.assert_focused(self.image(times, frequency, options), cells, traces)
        blurred = self.image(times, frequency, options | simpler)
        self.assertLess(max(blurred[cell] for cell in cells), traces / 2)

    def test_behind_a_wedge(self):
        # A wedge of 36 degrees in Rexolite sends shear waves into steel at 55 degrees.
        wedge = Layers([2330, 3240], [12 * MM])
        elements = millimetres(-7, 7, 24)[:, None] * steered(90 + 36)
        grid = {"x": millimetres(10, 30, 81), "z": millimetres(14, 28, 57)}
        cells = [(14, 12), (40, 30), (66, 20), (30, 48)]
        times = matrix_times(wedge, elements, scatterers_in(grid, cells))
        options = wedge.options | grid | matrix_capture(elements)
        self.check(times, 5e6, options, cells, {"speed": 2330, "thickness": None})

    def test_under_a_curved_profile(self):
        # The echoes come through the arc itself, or nearly, and the stage is given a sample each half millimetre.
        fine, coarse = (
            Surface([1480, 5900], x, 38 * MM - np.sqrt((30 * MM) ** 2 - x**2))
            for x in (millimetres(-15, 15, 1501), millimetres(-15, 15, 61))
        )
        elements = positions(millimetres(-9, 9, 24))
        grid = {"x": millimetres(-8, 8, 65), "z": millimetres(11, 25, 57)}
        cells = [(12, 14), (32, 28), (50, 12), (44, 46)]
        times = matrix_times(fine, elements, scatterers_in(grid, cells))
        options = coarse.options | grid | matrix_capture(elements)
        self.check(times, 4e6, options, cells, {"surface": None, "thickness": 8 * MM})

    def test_under_a_dome(self):
        ball = Sphere(1480, 2700, [MM, -MM, 25 * MM], 20 * MM)
        x, y = millimetres(-9, 9, 37), millimetres(-8, 8, 33)
        z = ball.centre[2] - np.sqrt(ball.radius**2 - (x - ball.centre[0]) ** 2 - (y[:, None] - ball.centre[1]) ** 2)
        elements = positions(millimetres(-7, 7, 6), millimetres(-6, 6, 5)[:, None]).reshape(-1, 3)
        grid = {"x": millimetres(-3, 3, 16), "y": millimetres(-2.4, 2.4, 13), "z": millimetres(9, 15, 16)}
        cells = [(3, 3, 3), (9, 12, 11)]
        times = matrix_times(ball, elements, scatterers_in(grid, cells))
        options = {"speed": [1480, 2700], "surface": {"x": x, "y": y, "z": z}} | grid | matrix_capture(elements)
        self.check(times, 3e6, options, cells, {"surface": None, "thickness": 5 * MM})

    def test_from_a_convex_array(self):
        tissue, normals = Uniform(1540), steered(np.linspace(-50, 50, 64))
        elements = 20 * MM * normals - positions(z=20 * MM)
        grid = {"x": millimetres(-30, 30, 201), "z": millimetres(0, 30, 101)}
        cells = [(20, 30), (100, 70), (150, 60), (185, 20)]
        scatterers = scatterers_in(grid, cells)
        # Each element hears within a cone round its normal, which is the cone of an f-number of 1.
        heard = dot(unit(scatterers - against(elements, scatterers)), against(normals, scatterers)) > 2 / np.sqrt(5)
        times, pairs = matrix_times(tissue, elements, scatterers), heard[:, None] & heard
        options = tissue.options | grid | matrix_capture(elements) | {"f_number": 1}
        image = self.image(times, 3e6, options | {"rx_normal": normals, "tx_normal": normals[:, None]}, pairs)
        self.assert_focused(image, cells, pairs.sum((0, 1)))
        # Elements that are taken to face down do not see the sides of the sector.
        self.assertLess(self.image(times, 3e6, options, pairs)[cells[0]], image[cells[0]] / 2)

    def test_one_way_in_a_ring(self):
        elements = 20 * MM * steered(90, np.arange(128) * 360 / 128)
        grid = {"x": millimetres(-8, 8, 81), "y": millimetres(-6, 6, 61)}
        cells = [(30, 43), (8, 12), (50, 70), (15, 60)]
        times = WATER.time(elements, scatterers_in(grid, cells))
        options = WATER.options | grid | {"rx": elements, "one_way": True}
        self.check(times, 3e6, options, cells, {"one_way": False, "reference_range": 10 * MM})

    def test_in_a_bowl_round_a_sphere_of_another_speed(self):
        ball, elements = Sphere(1480, 1900, [MM, -0.5 * MM, 0], 5.5 * MM), bowl(10 * MM, 24)
        block = {"x": millimetres(-10, 10, 51), "y": millimetres(-10, 10, 51), "z": millimetres(-10, 6, 41)}
        speed = block | {"map": ball.speed_at(points_of(block), blur=0.4 * MM)}
        grid = {"x": millimetres(-2, 4, 21), "y": millimetres(-3, 2.4, 19), "z": millimetres(-3, 3, 21)}
        cells = [(4, 5, 6), (14, 15, 8), (8, 11, 17)]
        times = matrix_times(ball, elements, scatterers_in(grid, cells))
        self.check(times, 1.5e6, {"speed": speed} | grid | matrix_capture(elements), cells, WATER.options)


class SimulatedPointsOnGpu(SimulatedPoints):
    device = "cuda"
