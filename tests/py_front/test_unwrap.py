"""unwrap against NumPy, and against least squares by SciPy's cosine transform."""

import itertools

import numpy as np
import refocal
import scipy.fft
from support import Case


def wrapped(phases):
    return np.angle(np.exp(1j * phases))


def hill(shape):
    """Its steps reach about two radians."""
    places = np.meshgrid(*(np.linspace(-1, 1.3, size) for size in shape), indexing="ij")
    return 0.9 * min(shape) * np.exp(-sum(place**2 for place in places)) + 0.1 * shape[-1] * places[-1]


def least_squares(phases):
    laplacian, eigenvalues = 0, 0
    for axis, size in enumerate(phases.shape):
        laplacian += np.diff(wrapped(np.diff(phases, axis=axis)), axis=axis, prepend=0, append=0)
        eigenvalues = np.add.outer(eigenvalues, 2 * np.cos(np.pi * np.arange(size) / size) - 2)
    eigenvalues.flat[0] = np.inf
    surface = scipy.fft.idctn(scipy.fft.dctn(laplacian) / eigenvalues)
    turns = np.round((surface + np.angle(np.exp(1j * (phases - surface)).mean()) - phases) / (2 * np.pi))
    return phases + 2 * np.pi * (turns - turns.flat[0])


class Unwrap(Case):
    def unwrap(self, x, *axes, **options):
        return refocal.unwrap(x, *axes, device=self.device, **options)

    def test_one_axis_equals_numpys(self):
        for shape, dtype in itertools.product(((5000,), (3, 70, 33), (2, 1, 65)), ("f4", "f8", "i2")):
            x = self.random(shape, dtype)
            for axis, caps in itertools.product(range(len(shape)), ({}, {"chunk": 2000})):
                with self.subTest(shape=shape, dtype=dtype, axis=axis):
                    found = self.unwrap(x, axis, **caps)
                    self.assert_close(found, np.unwrap(x.astype(float), axis=axis), 1e-12 if dtype == "f8" else 1e-6)

    def test_a_step_of_half_a_turn_is_kept(self):
        x = np.pi * np.array([0, 1, 0, -1, 0])
        self.assert_same(self.unwrap(x), x)

    def test_a_line_goes_on_past_missing_samples(self):
        x = self.random(400, "f8")
        x[:3] = x[60:170] = np.nan
        x[200] = np.inf
        expected = x.copy()
        expected[np.isfinite(x)] = np.unwrap(x[np.isfinite(x)])
        np.testing.assert_allclose(self.unwrap(x), expected, atol=1e-10)

    def test_a_complex_inf_is_missing(self):
        truth = 1.3 * np.arange(12)
        z = np.exp(1j * truth)
        z[3], truth[3] = np.inf, np.nan
        np.testing.assert_allclose(self.unwrap(z), truth, atol=1e-12)

    def test_a_smooth_phase_is_recovered(self):
        large = ((1500, 2000),) if self.device == "cuda" else ()
        for shape, dtype in itertools.product(((61, 47), (2, 30), (64, 130), (20, 23, 18), *large), ("c8", "f8")):
            with self.subTest(shape=shape, dtype=dtype):
                truth = hill(shape) - hill(shape).flat[0]
                x = np.exp(1j * truth).astype(dtype) if dtype == "c8" else wrapped(truth)
                self.assert_close(self.unwrap(x, list(range(len(shape)))), truth, 1e-12 if dtype == "f8" else 1e-6)

    def test_noise_gives_the_turns_of_least_squares(self):
        x = wrapped(hill((40, 54)) + self.rng.normal(0, 0.9, (3, 40, 54)))
        expected = np.array([least_squares(frame) for frame in x])
        self.assert_close(self.unwrap(x), expected, 1e-12)
        for iterations in 1, 2:
            self.assert_close(self.unwrap(x, iterations=iterations), expected, 1e-12)
        self.assert_close(self.unwrap(x, memory="32KiB"), expected, 1e-12)
        self.assert_close(self.unwrap(x.transpose(1, 2, 0).copy(), [1, 0]), expected.transpose(1, 2, 0), 1e-12)

    def test_missing_samples_of_a_frame_spoil_no_others(self):
        truth = hill((60, 70)) / 2
        x = wrapped(truth)
        x[0, 0] = x[30:34, 20:24] = x[self.rng.random(x.shape) < 0.01] = np.nan
        errors = self.unwrap(x) - truth
        self.assert_same(np.isnan(errors), np.isnan(x))
        self.assertLess(np.nanmax(errors) - np.nanmin(errors), 1e-9)

    def assert_same_but_for_a_constant(self, found, truth):
        self.assert_same(np.isnan(found), np.isnan(truth))
        self.assertLess(np.nanmax(found - truth) - np.nanmin(found - truth), 1e-3)

    def test_holes_do_not_flatten_the_surface(self):
        y, x = np.indices((256, 256))
        radius, chance = np.hypot(x - 128, y - 128), self.rng.random(x.shape)
        holes = [radius > 120, radius < 50, (radius > 120) | (radius < 60), chance < 0.02, x + y / 2 > 200]
        for phases, dtype in itertools.product((0.5 * x, hill(x.shape) / 2), ("f4", "f8")):
            truths = np.where(holes, np.nan, phases)
            for found, truth in zip(self.unwrap(wrapped(truths).astype(dtype)), truths, strict=True):
                self.assert_same_but_for_a_constant(found, truth)

    def test_a_hole_in_one_frame_of_a_batch_is_fitted_under_any_cap(self):
        truths = np.tile(2.0 * np.arange(50), (3, 40, 1))
        truths[2, 10:30, 15:35] = np.nan
        for caps in {}, {"chunk": 40_000}, {"memory": "32KiB"}:
            np.testing.assert_allclose(self.unwrap(wrapped(truths), **caps), truths, atol=1e-9)

    def test_more_iterations_follow_a_winding_path(self):
        y, x = np.indices((64, 64))
        truth = np.where((x % 16 > 11) & np.where(x // 16 % 2, y > 8, y < 56), np.nan, 2.0 * x + y)
        self.assert_same_but_for_a_constant(self.unwrap(wrapped(truth), iterations=40), truth)

    def test_a_flat_frame_and_a_missing_one_stay(self):
        x = np.array([np.ones((6, 8)), np.full((6, 8), np.nan)])
        np.testing.assert_array_equal(self.unwrap(x), x)

    def test_an_empty_array_stays_empty(self):
        self.assertEqual(self.unwrap(np.zeros((4, 0))).shape, (4, 0))


class UnwrapOnGpu(Unwrap):
    device = "cuda"
