"""`backproject` finds the first arrivals through maps of speeds whose times are known in closed form.

A map's times come from a numerical solution, so the limits are times. The maps' cells are a sixth of a wavelength in
water at the band's middle, or in a volume a third. No leg may be out by a sixteenth of a period, so that the worst
trace keeps cos(45 degrees) of its echo. In rms the limit is a fiftieth, with which a peak loses under 4%.
"""

import numpy as np
from backprojection import GRID, LINE, MATRIX, POINTS, SAMPLES, SAMPLING, SOURCES, VOLUME, WATER, Backprojection
from scans import MM, millimetres, points_of, positions, steered
from travel_times import Gradient, Layers, focused_beam

PERIOD = 1 / np.mean(SAMPLING["band"])
WORST, RMS = PERIOD / 16, PERIOD / 50

SECTION = {"x": millimetres(-6, 6, 121), "z": millimetres(-1, 13, 141)}
BLOCK = {"x": millimetres(-4.4, 4.4, 45), "y": millimetres(-3.2, 3.2, 33), "z": millimetres(-0.4, 11.2, 59)}
SLOPING, DEEPENING = Gradient(1500, [25e3, 0, 60e3]), Gradient(1500, [0, 0, 60e3])


def sampled(speed_at, grid):
    return grid | {"map": speed_at(points_of(grid))}


class SpeedMaps(Backprojection):
    def lateness(self, expected, **options):
        """How much later than `expected` (trace, points...) the stage's times are, by the phase of a tone."""
        times = SAMPLING["start_time"] + np.arange(2 * SAMPLES) / SAMPLING["sample_rate"]
        tone = np.cos(2 * np.pi * times / PERIOD).astype("f4")
        images = self.focus(np.tile(tone, (len(expected), 1)), keep=0, demean=False, **SAMPLING, **options)
        np.testing.assert_allclose(abs(images), 1, atol=0.01)
        return np.angle(images * np.exp(-2j * np.pi * expected / PERIOD)) * PERIOD / (2 * np.pi)

    def assert_on_time(self, expected, **options):
        lateness = self.lateness(expected, **options)
        self.assertLess(abs(lateness).max(), WORST)
        self.assertLess(np.sqrt(np.mean(lateness**2)), RMS)

    def check_one_leg(self, medium, speed, rx=LINE, grid=GRID):
        self.assert_on_time(medium.time(rx, points_of(grid)), speed=speed, rx=rx, one_way=True, **grid)

    def check_outward_leg(self, medium, expected, **options):
        speed, back = sampled(medium.speed_at, SECTION), np.full_like(expected, 5e-6)
        self.assert_on_time(expected + back, speed=speed, rx_times=back, **GRID, **options)

    def test_a_constant_speed(self):
        self.check_one_leg(WATER, SECTION | {"map": np.full((121, 141), 1480.0)})

    def test_a_gradient(self):
        self.check_one_leg(SLOPING, sampled(SLOPING.speed_at, SECTION))

    def test_a_gradient_in_a_volume(self):
        medium = Gradient(1500, [25e3, -30e3, 60e3])
        self.check_one_leg(medium, sampled(medium.speed_at, BLOCK), MATRIX, VOLUME)

    def test_a_section_is_the_same_at_every_y(self):
        self.check_one_leg(SLOPING, sampled(SLOPING.speed_at, SECTION), MATRIX, VOLUME)

    def test_layers(self):
        # The boundary lies midway between two samples. Above it a head wave may come first, which layers leave out.
        layers = Layers([1480, 3200], [3.25 * MM])
        speed = sampled(lambda points: np.where(points[..., 2] < 3.25 * MM, 1480.0, 3200.0), SECTION)
        self.check_one_leg(layers, speed, grid=GRID | {"z": millimetres(3.9, 11.7, 27)})

    def test_a_smooth_step_into_steel_straight_below_the_element(self):
        depths = millimetres(0, 12, 61)
        slowness = 1 / 1480 + (1 / 5900 - 1 / 1480) * (1 + np.tanh(depths / MM - 4.1)) / 2
        speed = {"map": np.tile(1 / slowness, (41, 1)), "x": millimetres(-4, 4, 41), "z": depths}
        times = np.cumsum(slowness[1:] + slowness[:-1]) * depths[1] / 2
        self.assert_on_time(times[None, 40:], speed=speed, rx=[[0, 0, 0]], one_way=True, z=depths[41:])

    def test_the_order_of_a_maps_samples_does_not_matter(self):
        traces = self.random((7, SAMPLES))
        speed = sampled(SLOPING.speed_at, SECTION)
        upturned = speed | {"map": speed["map"][:, ::-1], "z": speed["z"][::-1]}
        options = SAMPLING | GRID | {"rx": LINE, "reference_range": MM}
        self.assert_close(
            self.focus(traces, speed=upturned, **options), self.focus(traces, speed=speed, **options), 2e-3
        )

    def test_arrivals_are_stored_where_chunks_would_find_them_again(self):
        options = SAMPLING | {"x": millimetres(-5, 5, 200), "z": millimetres(1, 12, 200), "rx": LINE}
        job = self.start.focus("backproject", speed=sampled(SLOPING.speed_at, SECTION), **options)
        traces = self.random((7, SAMPLES))
        self.assertEqual(job.plan(traces).passes, 1)
        self.assertGreater(job.with_settings(memory="2MiB").plan(traces).passes, 1)
        self.assert_close(job.with_settings(memory="2MiB").run(traces), job.run(traces), 1e-4)

    def test_a_map_goes_on_with_its_edge_values(self):
        patch = {"x": millimetres(-1, 1, 21), "z": millimetres(2, 5, 31)}
        speed = sampled(lambda points: np.where(points[..., 2] < 3.25 * MM, 1480.0, 2000.0), patch)
        self.check_one_leg(Layers([1480, 2000], [3.25 * MM]), speed, grid=GRID | {"z": millimetres(3.9, 11.7, 27)})

    def test_plane_waves_refract(self):
        directions = steered([-20, 0, 11])
        self.check_outward_leg(DEEPENING, DEEPENING.plane_wave(directions, POINTS), tx_direction=directions)

    def test_focused_beams(self):
        sources, foci = positions(millimetres(-2, 1.5, 2)), positions(millimetres(-1, 2, 2), 0, 6.1 * MM)
        self.check_outward_leg(SLOPING, focused_beam(SLOPING, sources, foci, POINTS), tx=sources, tx_focus=foci)

    def test_the_image_is_the_sum_at_the_times_that_it_finds(self):
        options = GRID | {"speed": sampled(SLOPING.speed_at, SECTION)}

        def found(elements):
            exact = SLOPING.time(elements, POINTS)
            return exact + self.lateness(exact, rx=elements, one_way=True, **options)

        self.assert_is_sum(found(SOURCES[:, 0])[:, None] + found(LINE), options | {"tx": SOURCES, "rx": LINE}, 2)


class SpeedMapsOnGpu(SpeedMaps):
    device = "cuda"
