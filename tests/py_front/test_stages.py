"""Each stage's function, and its report."""

import itertools
import re

import numpy as np
import refocal
import scipy.ndimage
from reference import OPTICS, convolved, propagated
from support import Case, command


class Stages(Case):
    def call(self, function, *arguments, **options):
        return function(*arguments, device=self.device, **options)

    def test_convolve_is_full_as_a_function_and_same_in_a_pipeline(self):
        self.assert_close(
            self.call(refocal.convolve, self.frames, self.kernel), convolved(self.frames, self.kernel, "full")
        )
        self.assert_close(self.start.convolve(self.kernel).run(self.frames), convolved(self.frames, self.kernel))
        even = self.call(refocal.convolve, [-1, 2, 3, -2, 0, 1, 2], [2, 4, -1, 1], shape="same")
        self.assert_same(even, np.float64([15, 5, -9, 7, 6, 7, -1]))

    def test_convolve_takes_a_large_complex_strided_kernel_and_a_table(self):
        kernel = self.random((17, 19), "c16").T
        self.assert_close(self.call(refocal.convolve, self.frames, kernel, "same"), convolved(self.frames, kernel))
        box = self.call(refocal.convolve, self.frames, {"box": (3, 5)}, "same")
        self.assert_close(box, convolved(self.frames, np.full((3, 5), 1 / 15)))

    def test_gaussian_replicates_the_edges_and_keeps_integers(self):
        taps = np.exp(-(np.arange(-2, 3) ** 2) / (2 * 1.5**2))
        x = self.random((2, 9, 11), "i4") * 100_001
        padded = np.pad(x, ((0, 0), (2, 2), (2, 2)), "edge")
        expected = convolved(padded, np.outer(taps, taps) / taps.sum() ** 2)[:, 2:-2, 2:-2]
        self.assert_same(self.call(refocal.gaussian, x, 1.5, filter_size=5), np.round(expected).astype("i4"))
        self.assert_close(self.call(refocal.gaussian, x.astype(float), 1.5, filter_size=5), expected, 1e-12)
        zero_padded = convolved(x, np.outer(taps, taps) / taps.sum() ** 2)
        self.assert_close(
            self.call(refocal.gaussian, x.astype(float), 1.5, filter_size=5, padding=0), zero_padded, 1e-12
        )

    def test_a_sigma_of_zero_leaves_its_axis(self):
        x = self.random((5, 6, 7), "f8")
        x[2, 3, 4] = np.nan
        for sigma in ([1, 0, 1], [0, 0, 2], [0, 0, 0]):
            expected = scipy.ndimage.gaussian_filter(x, sigma, mode="nearest", truncate=2)
            np.testing.assert_allclose(self.call(refocal.gaussian, x, sigma), expected, atol=1e-12)
        self.assert_same(self.call(refocal.gaussian, x, 0, filter_size=4), x)

    def test_a_stack_of_distances_has_coordinates(self):
        distances = {"from": 0, "to": 2e-4, "count": 3}
        stack, report = self.call(
            refocal.focus, self.frames, "angular-spectrum", distance=distances, pad="none", report=True, **OPTICS
        )
        self.assert_close(stack[:, 1], propagated(self.frames, 1e-4))
        self.assertEqual([axis.name for axis in report.axes], ["", "distance", "y", "x"])
        self.assertEqual((report.shape, report.dtype, report.axes[-1].unit), (stack.shape, stack.dtype, "m"))
        self.assert_close(report.distance, np.linspace(0, 2e-4, 3), 1e-12)
        self.assert_close(report.x, OPTICS["spacing"] * np.arange(32), 1e-12)
        self.assertTrue(report["device"].startswith(self.device))
        self.assertFalse(hasattr(report, "z"))

    def test_autofocus_reports_a_distance_for_each_frame(self):
        target = np.ones((64, 64))
        target[20:44:6, 16:48] = 0
        frames = np.stack([propagated(target, 4e-4), propagated(target, 6e-4), np.full_like(target, np.nan)])
        search = {"distance": "auto", "search": (-9e-4, -1e-4), "roi": [[4, 59], [4, 59]]}
        with self.assertWarnsRegex(refocal.RefocalWarning, "non-finite"):
            _, report = self.call(refocal.focus, frames, "angular-spectrum", report=True, **search, **OPTICS)
        np.testing.assert_allclose(report.distance, [-4e-4, -6e-4, np.nan], atol=2e-5)
        best = report.scores[:2].argmax(axis=-1)
        np.testing.assert_allclose(report.score_distances[[0, 1], best], [-4e-4, -6e-4], atol=5e-5)

    def test_stolt_and_backproject_find_a_point(self):
        elements = np.zeros((48, 3))
        elements[:, 0] = 0.2e-3 * np.arange(48)
        lag = np.arange(400) / 20e6 - 2 * np.hypot(elements[:, :1] - 4e-3, 9e-3) / 1500
        traces = np.cos(2 * np.pi * 2e6 * lag) * np.exp(-((lag / 0.4e-6) ** 2))
        grid = {"rx": elements, "x": elements[:, 0], "z": np.linspace(5e-3, 12e-3, 141)}
        for method, options in {"stolt": {"spacing": 0.2e-3}, "backproject": grid}.items():
            image, report = self.call(
                refocal.focus, traces, method, sample_rate=20e6, speed=1500, report=True, **options
            )
            column, row = np.unravel_index(abs(image).argmax(), image.shape)
            np.testing.assert_allclose([report.x[column], report.z[row]], [4e-3, 9e-3], atol=5e-5)

    def test_spectral_stages(self):
        self.assert_close(self.call(refocal.fft, self.frames), np.fft.fft(self.frames))
        self.assert_close(
            self.call(refocal.fft, self.frames, (0, 2), inverse=True), np.fft.ifft2(self.frames, axes=(0, 2))
        )
        turns = 2 * np.pi * np.arange(64) / 64
        mixed = np.cos(2 * turns) + np.cos(16 * turns)
        analytic = self.call(refocal.bandpass, mixed, (8, 24), 64, analytic=True, boundary="circular")
        self.assert_close(analytic, np.exp(16j * turns), 1e-12)
        field, report = self.call(
            refocal.demodulate, np.cos(16 * turns), 0.1, axes=-1, boundary="circular", report=True
        )
        self.assert_close(field, np.full(64, 0.5), 1e-12)
        self.assert_same(report.carrier, np.array([0.25]))

    def test_reshaping_stages(self):
        x = self.frames
        self.assert_close(self.call(refocal.demean, x, 0), x - x.mean(0, float))
        self.assert_same(self.call(refocal.reduce, x, "max", (0, -1)), x.max((0, -1)))
        self.assert_same(self.call(refocal.reduce, x, "min", (0, 1, 2)), np.array(x.min()))
        self.assert_same(self.call(refocal.transpose, x), x.swapaxes(1, 2))
        self.assert_same(self.call(refocal.transpose, x, 0), np.moveaxis(x, 0, -1))
        for index in (np.s_[np.int64(1), ..., ::-2], np.s_[1:3], "[1, ..., ::-2]"):
            self.assert_same(self.call(refocal.select, x, index), x[1:3] if index == np.s_[1:3] else x[1, ..., ::-2])
        self.assert_same(self.call(refocal.complex, x[:2], 0, conjugate=True), x[0] - 1j * x[1])

    def test_max_and_min_keep_wide_integers(self):
        steps = self.rng.integers(0, 100, (300, 5))
        for x in (2**60 + steps, -(2**60) - steps, np.uint64(2**64 - 100) + steps.astype("u8")):
            for op, axis, chunk in itertools.product(("max", "min"), (0, 1), (256, "auto")):
                self.assert_same(self.start.reduce(op, axis).run(x, chunk=chunk), getattr(x, op)(axis))

    def test_a_count_says_so_if_it_may_take_in_a_halo_twice(self):
        x = np.full(4096, 300, "f4")
        for pipeline, chunk, count in (
            (self.start.cast("uint8").convolve([1, 1, 1]), "auto", "4096"),
            (self.start.cast("uint8").convolve([1, 1, 1]), 1024, r"up to 4\d{3}"),
            (self.start.convolve([1, 1, 1]).cast("uint8"), 1024, "4096"),
        ):
            with self.assertWarnsRegex(refocal.RefocalWarning, f"saturated {count} values"):
                pipeline.run(x, chunk=chunk)

    def test_element_wise_stages(self):
        a, b = self.frames, self.random((24, 32))
        self.assert_close(self.call(refocal.map, "g * x .* (b + 1).^2", a, b=b, g=0.5), 0.5 * a * (b + 1) ** 2)
        self.assert_close(self.call(refocal.map, "x + out", a, inputs={"out": b.T.copy().T}), a + b)
        with self.assertWarnsRegex(refocal.RefocalWarning, "saturated 2 values"):
            self.assert_same(self.call(refocal.cast, [-1, 2.5, 300], np.uint8), np.uint8([0, 3, 255]))
        self.assert_same(
            self.call(refocal.cast, np.float16([1.5]).view("u2"), "float32", from_="float16"), np.float32([1.5])
        )
        self.assert_same(self.call(refocal.rescale, [[1, 2, 6]], np.dtype("u1")), np.uint8([[0, 51, 255]]))

    def test_one_number_has_no_axis(self):
        self.assertRaisesRegex(refocal.InputError, "the input is one number", self.call, refocal.fft, np.float32(3))


class StagesOnGpu(Stages):
    device = "cuda"

    def test_a_kernel_of_the_users(self):
        with open("slope.cu", "w") as file:
            file.write(
                "__global__ void slope(refocal::Chunk chunk) {\n"
                "  for (const refocal::Point p : chunk) p.out() = chunk.parameters.gain * (p.in(0, 1) - p.in(0, -1));\n"
                "}\n"
            )
        found = self.call(refocal.cuda, self.frames, "slope.cu", "slope", halo=1, parameters={"gain": 2})
        self.assert_close(found, convolved(self.frames, [[2, 0, -2]]))


class Coverage(Case):
    def test_every_stage_is_a_function_and_a_method(self):
        listing = command("stages").stdout
        types = set(re.findall(r'type = "(\w+)"', listing))
        self.assertGreaterEqual(len(types), 14)
        self.assertLessEqual(types, set(refocal.__all__) & set(dir(refocal.Pipeline)))
