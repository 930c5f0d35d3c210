"""deconvolve against its formulas in NumPy and SciPy."""

import itertools

import numpy as np
import refocal
import scipy.ndimage
from support import Case

# Even, odd and prime sizes, batches, and PSFs of even size and larger than the samples.
SHAPES = [
    ((3, 40), (6,)),
    ((2, 9, 13), (4, 3)),
    ((18, 132), (5, 8)),
    ((2, 6, 7, 10), (4, 3, 5)),
    ((3, 4), (8, 11)),
    ((5, 1), (3, 1)),
    ((7, 2), (1, 2)),
]


def transfer_function(psf, shape):
    wrapped = np.zeros(shape)
    places = np.ix_(*((np.arange(taps) - taps // 2) % size for taps, size in zip(psf.shape, shape, strict=True)))
    np.add.at(wrapped, places, psf / psf.sum())
    return np.fft.fftn(wrapped)


def filtered(x, gains):
    axes = range(-gains.ndim, 0)
    return np.fft.ifftn(np.fft.fftn(x.astype(complex), axes=axes) * gains, axes=axes)


def richardson_lucy(x, psf, rounds, boundary):
    """SciPy centres its kernels at floor(K/2), and its correlation is the adjoint of its convolution."""
    taps = (psf / psf.sum()).reshape((1,) * (x.ndim - psf.ndim) + psf.shape)
    mode = {"zero": "constant", "circular": "wrap"}[boundary]
    x = x.astype(float)
    estimate = np.ones_like(x) * np.nanmean(x, tuple(range(-psf.ndim, 0)), keepdims=True)
    seen = scipy.ndimage.correlate(1.0 - np.isnan(x), taps, mode=mode)
    for _ in range(rounds):
        ratios = np.where(np.isnan(x), 0, x / scipy.ndimage.convolve(estimate, taps, mode=mode))
        estimate *= scipy.ndimage.correlate(ratios, taps, mode=mode) / seen
    return estimate


def wiener(x, psf, balance, boundary="circular"):
    if boundary == "symmetric":
        widths = [(0, size if axis >= x.ndim - psf.ndim else 0) for axis, size in enumerate(x.shape)]
        return wiener(np.pad(x, widths, "symmetric"), psf, balance)[tuple(map(slice, x.shape))]
    gains = transfer_function(psf, x.shape[-psf.ndim :])
    return filtered(x, gains.conj() / (abs(gains) ** 2 + balance))


def tolerance(dtype):
    return 1e-12 if dtype in ("f8", "c16") else 1e-5


class Deconvolve(Case):
    def deconvolve(self, x, psf, **options):
        return refocal.deconvolve(x, psf, device=self.device, **options)

    def test_richardson_lucy_equals_its_formula(self):
        for (shape, taps), dtype, boundary in itertools.product(SHAPES, ("u2", "f8"), ("zero", "circular")):
            with self.subTest(shape=shape, dtype=dtype, boundary=boundary):
                x, psf = self.random(shape, dtype) + 1, self.random(taps, "f8")
                expected = richardson_lucy(x, psf, 4, boundary)
                for caps in {}, {"memory": "48KiB"}:
                    found = self.deconvolve(x, psf, iterations=4, boundary=boundary, **caps)
                    self.assert_close(found, expected, tolerance(dtype))

    def test_by_default_it_runs_ten_rounds_and_nothing_wraps(self):
        self.assert_close(
            self.deconvolve(self.frames, self.kernel), richardson_lucy(self.frames, self.kernel, 10, "zero")
        )

    def test_wiener_equals_its_formula(self):
        for (shape, taps), dtype, boundary in itertools.product(SHAPES, ("f4", "f8", "c8"), ("circular", "symmetric")):
            with self.subTest(shape=shape, dtype=dtype, boundary=boundary):
                x, psf = self.random(shape, dtype), self.random(taps, "f8")
                found = self.deconvolve(x, psf, method="wiener", balance=0.02, boundary=boundary)
                self.assertEqual(found.dtype, dtype)
                self.assert_close(found, wiener(x, psf, 0.02, boundary), tolerance(dtype))

    def test_a_volume_four_times_the_cap_equals_the_uncapped_result(self):
        x, psf = self.random((32, 128, 128)), self.random((6, 7, 8))
        for options in (
            {"iterations": 3},
            {"iterations": 3, "boundary": "circular"},
            {"method": "wiener", "balance": 0.1},
        ):
            capped = self.deconvolve(x, psf, memory=x.nbytes // 4, **options)
            self.assert_close(capped, self.deconvolve(x, psf, **options), 2e-6)

    def test_a_volume_that_fits_takes_one_pass(self):
        pipeline = self.start.map("x - 1").deconvolve(np.ones((3, 3, 3))).map("2 * x")
        self.assertEqual(pipeline.plan(self.frames).passes, 1)

    def test_large_volumes_equal_the_cpus(self):
        if self.device == "cpu":
            self.skipTest("only a GPU compiles other kernels for large arrays")
        x, psf = self.random((40, 360, 500)), self.random((6, 7, 8))
        for boundary, caps in ("zero", {}), ("circular", {}), ("circular", {"memory": x.nbytes // 4}):
            expected = refocal.deconvolve(x, psf, iterations=3, boundary=boundary, device="cpu")
            self.assert_close(self.deconvolve(x, psf, iterations=3, boundary=boundary, **caps), expected)

    def test_missing_samples_spoil_no_others(self):
        x = self.frames.copy()
        x[0, 3, 4] = x[1, 10:12, 5:7] = x[2] = np.nan
        with_inf = x.copy()
        with_inf[0, 3, 4] = np.inf
        found = self.deconvolve(with_inf, self.kernel, iterations=3)
        self.assertTrue(np.isnan(found[2]).all())
        self.assert_close(found[:2], richardson_lucy(x[:2], self.kernel, 3, "zero"))

        found = self.deconvolve(with_inf, self.kernel, method="wiener", balance=0.1)
        self.assert_same(np.isnan(found), np.isnan(x))
        is_known = ~np.isnan(x[1])
        expected = wiener(np.where(is_known, x[1], np.nanmean(x[1])), self.kernel, 0.1)
        self.assert_close(found[1][is_known], expected[is_known])

    def test_a_hole_does_not_ring_into_its_neighbours(self):
        x, line = np.full((64, 64), 10.0), np.exp(-(np.arange(-4, 5) ** 2) / 4.5)
        x[:, :16], x[:, 40:43] = 1000, np.nan
        for dtype, boundary in itertools.product(("f4", "f8"), ("zero", "circular")):
            found = self.deconvolve(x.astype(dtype), np.outer(line, line), boundary=boundary)
            np.testing.assert_allclose(found[24:40, 36:47], 10, 0.03)

    def test_a_wide_hole_grows_no_bright_spots(self):
        x, line = self.rng.poisson(10, (96, 96)).astype(float), np.exp(-(np.arange(-10, 11) ** 2) / 4.5)
        x[30:70, 20:60] = np.nan
        single, double = (self.deconvolve(x.astype(t), np.outer(line, line), iterations=50) for t in ("f4", "f8"))
        self.assertLess(double[np.isnan(x)].max(), 3 * double[8:-8, 8:-8][~np.isnan(x[8:-8, 8:-8])].max())
        self.assert_close(single, double, 1e-4)

    def test_points_that_no_sample_sees_become_0(self):
        x = np.full(40, 10.0)
        x[10:30] = np.nan
        found = self.deconvolve(x, [1, 2, 1], boundary="circular")
        self.assert_close(found, np.repeat([10.0, 0, 10], [11, 18, 11]), 1e-12)

    def test_a_tiny_balance_drops_what_the_psf_has_erased(self):
        psf = np.ones((2, 2))
        for shape, (dtype, balance) in itertools.product(((8, 8), (6, 20)), (("f4", 1e-50), ("f8", 1e-300))):
            x, gains = self.random(shape, dtype), transfer_function(psf, shape)
            expected = filtered(x, np.divide(1, gains, out=np.zeros_like(gains), where=abs(gains) > 1e-9))
            self.assert_close(self.deconvolve(x, psf, method="wiener", balance=balance), expected, tolerance(dtype))

    def test_points_in_the_dark_keep_their_light(self):
        points, psf = np.zeros((2, 40, 50)), np.outer(*2 * [np.hanning(9)])
        points[0, 12, 30], points[0, 25, 9] = 1e4, 10
        x = scipy.ndimage.convolve(points, psf[None] / psf.sum()).astype("f4")
        x[0, 0, 0] = -5
        found = self.deconvolve(x, psf, iterations=300)
        self.assertTrue((found >= 0).all() and not found[1].any())
        np.testing.assert_allclose([found[0, 11:14, 29:32].sum(), found[0, 24:27, 8:11].sum()], [1e4, 10], 0.01)

    def test_an_empty_array_stays_empty(self):
        self.assertEqual(self.deconvolve(np.zeros((0, 5)), self.kernel).shape, (0, 5))

    def test_mistakes_are_named(self):
        for words, options in {
            "positive sum": {"psf": [1, -1]},
            "one to three axes": {"psf": np.ones((2, 2, 2, 2))},
            "needs at least 3 axes": {"psf": np.ones((2, 2, 2))},
            "needs balance": {"method": "wiener"},
            "takes no balance": {"balance": 1},
            "takes no iterations": {"method": "wiener", "balance": 1, "iterations": 2},
            '"circular" or "zero"': {"boundary": "symmetric"},
        }.items():
            with self.assertRaisesRegex(refocal.InputError, words):
                self.deconvolve(self.frames[0], **{"psf": self.kernel} | options)
        with self.assertRaisesRegex(refocal.InputError, "needs intensities"):
            self.deconvolve(self.frames * 1j, self.kernel)
        with self.assertWarnsRegex(refocal.RefocalWarning, "negative values"):
            self.deconvolve(self.frames, [-1, 9, 1])


class DeconvolveOnGpu(Deconvolve):
    device = "cuda"
