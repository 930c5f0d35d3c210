"""The median filter against SciPy, and the statistics of reduce against NumPy."""

import itertools
import warnings

import numpy as np
import refocal
import scipy.ndimage
from support import PAD_MODES, Case

SCIPY_MODES = {
    "zero": "constant",
    "replicate": "nearest",
    "symmetric": "reflect",
    "reflect": "mirror",
    "circular": "wrap",
}


def sorted_medians(x, size, boundary):
    """The definition, also for NaN and for windows that are larger than the input."""
    padded = np.pad(x, [(side // 2, (side - 1) // 2) for side in size], PAD_MODES[boundary])
    windows = np.lib.stride_tricks.sliding_window_view(padded, size).reshape(*x.shape, -1)
    return np.sort(windows)[..., windows.shape[-1] // 2]


class MedianFilter(Case):
    def test_it_equals_scipy(self):
        choices = zip(itertools.cycle(SCIPY_MODES), itertools.cycle(["f4", "f8", "u1"]))
        for shape, size in [
            ((2, 19, 70), (1, 3, 3)),
            ((37, 21), (5, 5)),
            ((20, 20), (4, 2)),
            ((25, 18), (11, 11)),
            ((5, 6, 17), (3, 3, 3)),
            ((12, 3, 20), (5, 1, 1)),
            ((9, 17, 6), (4, 1, 3)),
            ((18, 20, 3), (3, 3, 1)),
            ((20, 40), (1, 7)),
            ((300,), (6,)),
            ((4, 5), (1, 1)),
            ((700,), (101,)),
            ((2, 30, 26), (1, 13, 12)),
            ((90, 5), (40, 1)),
            ((4, 5, 4, 6), (3, 2, 3, 2)),
        ]:
            boundary, dtype = next(choices)
            x = self.random(shape, dtype) - (dtype != "u1") * np.uint8(50)
            expected = scipy.ndimage.median_filter(x, size, mode=SCIPY_MODES[boundary]).astype(np.result_type(x, "f4"))
            with self.subTest(size=size):
                for found in self.at_each_cap(self.start.median(size, boundary=boundary), x):
                    self.assert_same(found, expected)

    def test_every_small_window_has_a_right_network(self):
        x = self.random((16, 16))
        for size in itertools.product(range(1, 12), repeat=2):
            self.assert_same(self.start.median(size).run(x), sorted_medians(x, size, "symmetric"))

    def test_a_window_may_be_larger_than_the_input(self):
        x = self.random((3, 4))
        for boundary, size in itertools.product(PAD_MODES, [(9, 11), (15, 20)]):
            self.assert_same(self.start.median(size, boundary=boundary).run(x), sorted_medians(x, size, boundary))

    def test_a_threshold_replaces_only_outliers(self):
        for size in (3, 13):
            medians = scipy.ndimage.median_filter(self.frames, (1, size, size))
            expected = np.where(abs(self.frames - medians) > 30, medians, self.frames)
            self.assert_same(refocal.median(self.frames, size, threshold=30, device=self.device), expected)

    def test_nan_is_the_largest_value_and_never_spreads(self):
        x = self.random((40, 40))
        x[self.rng.random(x.shape) < 0.1] = np.inf
        x[self.rng.random(x.shape) < 0.1] = -np.inf
        x[self.rng.random(x.shape) < np.linspace(0, 0.9, 40)] = -np.nan
        for size in [(3, 3), (13, 13)]:
            medians = sorted_medians(x, size, "symmetric")
            self.assert_same(self.start.median(size).run(x), np.where(np.isnan(medians), x, medians))

    def test_bad_options_name_their_cause(self):
        for x, options, cause in [
            (self.frames * 1j, {"size": 3}, "needs real input"),
            (self.frames, {"size": [3, 3, 3, 3]}, "at least 4 axes"),
            (self.frames, {"size": 0}, "positive"),
            (self.frames, {"size": 5000}, "beyond the limit"),
            (self.frames, {"size": 3, "threshold": -1}, "0 or more"),
        ]:
            with self.assertRaisesRegex(refocal.InputError, cause):
                refocal.median(x, device=self.device, **options)


class MedianFilterOnGpu(MedianFilter):
    device = "cuda"

    def test_generated_kernels_equal_the_cpu(self):
        for shape, size, boundary, dtype in [
            ((3, 701, 1003), (3, 3), "symmetric", "f4"),
            ((901, 803), (5, 5), "zero", "f8"),
            ((400, 403), (11, 10), "circular", "f8"),
            ((40, 99, 170), (3, 3, 3), "reflect", "f4"),
            ((70, 200, 301), (5, 1, 1), "replicate", "f4"),
            ((60, 90, 100), (7, 2, 3), "zero", "f4"),
            ((900, 800, 3), (3, 3, 1), "circular", "f4"),
            ((3000, 1001), (7,), "reflect", "f4"),
            ((2_000_003,), (9,), "symmetric", "f8"),
        ]:
            x = self.random(shape, dtype) - 50
            x[self.rng.random(shape) < 0.05] = np.nan
            pipeline = self.start.median(size, boundary=boundary, threshold=5)
            expected = pipeline.run(x, device="cpu")
            with self.subTest(size=size):
                self.assert_same(pipeline.run(x), expected)
                self.assert_same(pipeline.run(x, memory="300KiB"), expected)


class Statistics(Case):
    LAYOUTS = (
        ((7, 9, 33), (0,)),
        ((6, 100), (-1,)),
        ((4, 10, 20), (2, 0)),
        ((3, 300, 5), (1,)),
        ((2, 41, 31), (1, 2)),
        ((1100, 3), (0,)),
        ((40, 50), (0, 1)),
        ((5, 1), (1,)),
    )

    def check(self, op, x, axes, expected, tolerance=0, **options):
        with self.subTest(op=op, shape=x.shape, dtype=x.dtype):
            for found in self.at_each_cap(self.start.reduce(op, axes, **options), x):
                self.assertEqual((found.shape, found.dtype), (expected.shape, expected.dtype))
                np.testing.assert_allclose(found, expected, tolerance)

    def test_median_equals_numpy(self):
        for (shape, axes), dtype in itertools.product(self.LAYOUTS, ["f4", "f8"]):
            x = self.random(shape, dtype) - 50
            self.check("median", x, axes, np.median(x, axes))
        ties = self.random((4, 1500)).round() // 30
        self.check("median", ties, 1, np.median(ties, 1))

    def test_std_equals_numpy_beside_a_large_offset(self):
        for (shape, axes), dtype in zip(self.LAYOUTS, itertools.cycle(["f4", "c16", "f8", "c8"])):
            x = self.random(shape, dtype) + np.float32(1e6)
            expected = x.astype("c16").std(axes).astype(x.real.dtype)
            self.check("std", x, axes, expected, 1e-12 if expected.dtype == "f8" else 2e-7)
        self.check("std", self.frames, 0, self.frames.std(0, ddof=1), 1e-6, ddof=1)

    def test_argmax_and_argmin_give_the_first_flat_index(self):
        for (shape, axes), dtype in zip(self.LAYOUTS, itertools.cycle(["f4", "f8", "i8", "u8"])):
            x = self.random(shape, "u1").astype(dtype)
            x += np.array(2**62 if x.dtype.kind in "iu" else 0, dtype)
            joined = sorted(axis % x.ndim for axis in axes)
            rows = np.moveaxis(x, joined, range(-len(axes), 0)).reshape(*np.delete(shape, joined), -1)
            self.check("argmax", x, axes, rows.argmax(-1))
            self.check("argmin", x, axes, rows.argmin(-1) + 1.0, index_base=1)

    def test_nan_and_inf_reach_only_their_own_group(self):
        for length in (6, 1030):
            x = self.random((6, length))
            x[0, [2, 4]], x[1, 3], x[2, 1:], x[3], x[4] = np.nan, np.inf, -np.inf, np.nan, np.inf
            for op, (samples, axis) in itertools.product(
                ["median", "std", "argmax", "argmin"], [(x, 1), (x.T.copy(), 0)]
            ):
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore", RuntimeWarning)
                    expected = getattr(np, op)(samples, axis)
                self.check(op, samples, axis, expected, 1e-5)

    def test_a_group_may_be_far_larger_than_the_caps(self):
        x = self.random((300, 1000))
        for op in ["median", "std", "argmax"]:
            found = refocal.reduce(
                x, op, [0, 1], keepdims=True, device=self.device, memory="64KiB", host_memory="256KiB"
            )
            np.testing.assert_allclose(found, getattr(np, op)(x, keepdims=True), 1e-6 if op == "std" else 0)
            self.assert_close(refocal.reduce(x, op, [0, 1], keepdims=True, device=self.device), found, 1e-7)


class StatisticsOnGpu(Statistics):
    device = "cuda"

    def test_many_long_groups(self):
        x = self.random((9000, 700))
        for op, axis in itertools.product(["median", "std", "argmin"], (0, 1)):
            self.assert_close(self.start.reduce(op, axis).run(x), getattr(np, op)(x.astype("f8"), axis), 1e-7)
