"""frame, fft, resample, coordinates and banks of filters against NumPy and SciPy, and the pipelines made of them."""

import itertools
import os
import shutil
import unittest
import warnings
from pathlib import Path

import h5py
import numpy as np
import refocal
import scipy.signal
from support import ROOT, Case

TYPES = {"f4": 1e-5, "c8": 1e-5, "f8": 1e-12, "c16": 1e-12, "u2": 1e-5, "i2": 1e-5, "u1": 1e-5, "i4": 1e-12}
PAD_MODES = {
    "zero": "constant",
    "replicate": "edge",
    "symmetric": "symmetric",
    "reflect": "reflect",
    "circular": "wrap",
}
JOBS = Path(os.environ.get("REFOCAL_SAMPLES", "")).resolve() / "jobs"


def wide(x):
    return x.astype(np.result_type(x, "f8"))


def framed(x, length, step, axis=-1):
    axis %= x.ndim
    frames = np.lib.stride_tricks.sliding_window_view(x, length, axis)
    return np.moveaxis(frames.take(range(0, frames.shape[axis], step), axis), -1, axis + 1)


def interpolated(x, positions, boundary="symmetric"):
    """The definition in the manual."""
    margin = 2 * x.shape[-1] + 30
    padded = np.pad(wide(x), [(0, 0)] * (x.ndim - 1) + [(margin, margin)], PAD_MODES[boundary])
    samples = np.floor(positions).astype(int)[:, None] + np.arange(-9, 11)
    distances = samples - positions[:, None]
    weights = np.sinc(distances) * np.i0(6.25 * np.sqrt(1 - (distances / 10) ** 2))
    return (padded[..., samples + margin] * weights).sum(-1) / weights.sum(-1)


class SignalCase(Case):
    def each_cap(self):
        """Chunks of a few kilobytes cut the longer axes."""
        return self.start, self.start.with_settings(chunk=4096)

    def axes_after(self, pipeline, x):
        return pipeline.run(x, report=True)[1].axes

    def assert_axis(self, axis, name, unit, coordinates):
        self.assertEqual((axis.name, axis.unit), (name, unit))
        self.assert_close(np.asarray(axis.coordinates), np.asarray(coordinates), 1e-12)

    def assert_refused(self, words, pipeline_of, x=None):
        with self.assertRaisesRegex(refocal.InputError, words):
            pipeline_of().run(self.frames if x is None else x)


class Frames(SignalCase):
    def test_they_are_sliding_windows(self):
        cuts = [(8, 3, -1), (1, 4, 1), (5, 9, 1), (3, 1, 0), (300, 7, -1), (299, 500, 2)]
        for dtype, (length, step, axis) in zip(itertools.cycle(TYPES), cuts * 2):
            x = self.random((3, 20, 300), dtype)
            for start in self.each_cap():
                np.testing.assert_array_equal(
                    start.frame(length, step, axis=axis).run(x), framed(x, length, step, axis)
                )
        self.assert_same(refocal.frame(self.frames, 8, device=self.device), self.frames.reshape(5, 24, 4, 8))

    def test_a_frame_lies_at_its_middle(self):
        x = self.random(100)
        _, times, _ = scipy.signal.spectrogram(x, 50, nperseg=16, noverlap=10)
        timed = self.start.coordinates(label="time", unit="s", scale=1 / 50)
        placed = self.start.coordinates(label="x", unit="m", scale=3, offset=7)
        stated = [start.frame(16, 6, sample_rate=50) for start in (self.start, timed, placed)]
        for pipeline in (timed.frame(16, 6), *stated):
            frames, within = self.axes_after(pipeline, x)
            self.assert_axis(frames, "time", "s", times)
            self.assert_axis(within, "time_in_frame", "s", np.arange(16) / 50)

    def test_bad_options_are_refused(self):
        self.assert_refused("a frame of 33 is longer than its axis, which has 32", lambda: self.start.frame(33))
        self.assert_refused("step must be", lambda: self.start.frame(4, 0))
        self.assert_refused("not both", lambda: self.start.frame(4, sample_rate=1, spacing=1))


class Transforms(SignalCase):
    def test_windows_are_scipys(self):
        windows = ["hann", "hamming", "blackman", ("kaiser", 8.6), ("kaiser", 0), ("tukey", 0.3), ("tukey", 0)]
        for window, count in itertools.product(windows, (1, 2, 33)):
            x = self.random((3, count), "f8")
            found = self.start.fft(window=window if isinstance(window, str) else dict([window])).run(x)
            self.assert_close(found, np.fft.fft(x * scipy.signal.get_window(window, count)), 1e-12)

    def test_length_pads_after_the_window_and_cuts_before_it(self):
        lengths = itertools.cycle([(32, 64), (7, 20), (24, 13), (1, 37), (128, 1)])
        for (dtype, tolerance), (rows, columns) in zip(TYPES.items(), lengths, strict=False):
            x = self.random((3, 24, 32), dtype)
            kept = wide(x)[:, :rows, :columns]
            kept = kept * np.outer(*(scipy.signal.get_window("hamming", size) for size in kept.shape[1:]))
            options = {"axes": (-1, 1), "length": (columns, rows), "window": "hamming"}
            spectrum = np.fft.fft2(kept, (rows, columns))
            for start in self.each_cap():
                self.assert_close(start.fft(**options, shift=True).run(x), np.fft.fftshift(spectrum, (1, 2)), tolerance)
                self.assert_close(
                    start.fft(**options, inverse=True).run(x), np.fft.ifft2(kept, (rows, columns)), tolerance
                )
                self.assert_close(
                    start.fft(**options, onesided=True).run(x), spectrum[..., : columns // 2 + 1], tolerance
                )

    def test_onesided_is_rfft(self):
        for axis, length in itertools.product((0, 1), (2, 30, 31, 64, 101)):
            x = self.random((30, 31))
            self.assert_close(self.start.fft(axis, length=length, onesided=True).run(x), np.fft.rfft(x, length, axis))

    def test_a_centred_spectrum_is_padded_on_both_sides(self):
        x = self.random((2, 15), "f8")
        for length in (45, 40, 9):
            pipeline = self.start.fft(shift=True).fft(inverse=True, shift=True, length=length)
            self.assert_close(pipeline.run(x) * length / 15, scipy.signal.resample(x, length, axis=1), 1e-12)

    def test_frequencies_become_coordinates(self):
        x = self.random((9, 12))
        self.assertFalse(any(axis.name for axis in self.axes_after(self.start.fft(), x)))
        for options, expected in [
            ({}, np.fft.fftfreq(12, 1e-3)),
            ({"length": 15, "shift": True}, np.fft.fftshift(np.fft.fftfreq(15, 1e-3))),
            ({"onesided": True}, np.fft.rfftfreq(12, 1e-3)),
            ({"onesided": True, "length": 2}, np.fft.rfftfreq(2, 1e-3)),
        ]:
            for pipeline in (
                self.start.fft(sample_rate=1e3, **options),
                self.start.coordinates(label="t", unit="ms").fft(**options),
            ):
                self.assert_axis(self.axes_after(pipeline, x)[1], "frequency", "Hz", expected)
        along_y, along_x = self.axes_after(self.start.fft((0, 1), spacing=(2, 3)), x)
        self.assertNotEqual(along_y.name, along_x.name)
        self.assert_axis(along_y, along_y.name, "1/m", np.fft.fftfreq(9, 2))
        self.assert_axis(along_x, along_x.name, "1/m", np.fft.fftfreq(12, 3))

    def test_the_inverse_gives_the_axis_back(self):
        for unit, shift, axis in itertools.product(("m", "m/s", ""), (False, True), (0, 1)):
            there = self.start.coordinates(label="x", unit=unit, scale=0.5, axis=axis).fft(axis, shift=shift)
            found = self.axes_after(there.fft(axis, inverse=True, shift=shift), self.random((9, 12)))[axis]
            self.assert_axis(found, "x", unit, np.arange((9, 12)[axis]) / 2)

    def test_uneven_coordinates_give_no_frequencies(self):
        uneven = self.start.coordinates(label="t", unit="s").resample(positions=[0, 1, 2, 4])
        self.assertEqual(self.axes_after(uneven.fft(), self.random(8))[0].name, "")

    def test_bad_options_are_refused(self):
        self.assert_refused('window must be "none", "hann"', lambda: self.start.fft(window="hanning"))
        self.assert_refused("tukey must be from 0 to 1", lambda: self.start.fft(window={"tukey": 2}))
        self.assert_refused("length must be", lambda: self.start.fft(length=2.5))
        self.assert_refused("cannot go with inverse", lambda: self.start.fft(onesided=True, inverse=True))
        self.assert_refused("needs a label", lambda: self.start.coordinates(scale=2))
        self.assert_refused("already", lambda: self.start.coordinates(label="x").coordinates(label="x", axis=0))


class Resampling(SignalCase):
    def test_a_factor_gives_resample_poly(self):
        factors = [(1, 2), (1, 3), (1, 64), (2, 1), (3, 2), (2, 3), (160, 147), (4, 4), (2, 74), (7, 50), (1, 5)]
        shapes = itertools.cycle([(9, 700), (5000,), (2, 5, 13), (2, 1)])
        for (up, down), dtype, boundary in zip(factors * 5, itertools.cycle(TYPES), itertools.cycle(PAD_MODES)):
            x = self.random(next(shapes), dtype)
            # SciPy's own boundaries fail on an axis that is shorter than the filter.
            periods = -(-12 * max(up, down) // (up * down))
            padded = np.pad(wide(x), [(0, 0)] * (x.ndim - 1) + [(periods * down,) * 2], PAD_MODES[boundary])
            expected = scipy.signal.resample_poly(padded, up, down, -1)[..., periods * up : -periods * up]
            for start in self.each_cap():
                with self.subTest(up=up, down=down, dtype=dtype, boundary=boundary, shape=x.shape):
                    self.assert_close(start.resample((up, down), boundary=boundary).run(x), expected, TYPES[dtype])
        x = self.random((41, 6, 3))
        self.assert_close(refocal.resample(x, (2, 3), axis=0, device=self.device), scipy.signal.resample_poly(x, 2, 3))

    def test_each_type_is_decimated(self):
        for (dtype, tolerance), down in itertools.product(TYPES.items(), (2, 64)):
            x = self.random((2, 150 * down + 1), dtype)
            expected = scipy.signal.resample_poly(wide(x), 1, down, -1)
            self.assert_close(self.start.resample((1, down)).run(x), expected, tolerance)

    def test_tones_are_interpolated_to_2e_3_below_0_8_of_nyquist(self):
        cycles, positions = np.linspace(-0.4, 0.4, 161)[:, None], np.linspace(10, 89, 1001)
        for dtype in ("c8", "c16"):
            tones = np.exp(2j * np.pi * cycles * np.arange(100)).astype(dtype)
            found = self.start.resample(positions=positions).run(tones)
            self.assertLess(abs(found - np.exp(2j * np.pi * cycles * positions)).max(), 2e-3)

    def test_positions_may_lie_anywhere(self):
        ramp = np.linspace(0, 1, 1500)
        lists = [
            1399 * ramp**1.2,
            1410 - 1420 * ramp[::2],
            self.rng.uniform(-50, 1450, 77),
            np.full(3, 2.5),
            1399 * ramp[:1499],
        ]
        lists += [np.linspace(-900, 2000, 640), np.linspace(100, 400, 1024), 1404 - 1410 * ramp**1.1, ramp[::-1] * 99]
        for positions, dtype, boundary in zip(lists * 4, itertools.cycle(TYPES), itertools.cycle(PAD_MODES)):
            x = self.random((11, 1400), dtype)
            expected = interpolated(x, positions, boundary)
            for start in self.each_cap():
                with self.subTest(count=len(positions), dtype=dtype, boundary=boundary):
                    found = start.resample(positions=positions, boundary=boundary).run(x)
                    self.assert_close(found, expected, TYPES[dtype])

    def test_whole_positions_give_the_samples(self):
        self.assert_same(
            self.start.resample(positions=[3, 1, 32], index_base=1).run(self.frames), self.frames[..., [2, 0, 31]]
        )

    def test_a_nan_spoils_only_outputs_that_weigh_it(self):
        impulse = np.zeros((9, 4000), "f4")
        impulse[4, 2001] = 1
        x = self.random(impulse.shape)
        for options in ({"factor": (1, 3)}, {"factor": (3, 2)}, {"positions": np.arange(0, 3999, 0.75)}):
            pipeline = self.start.resample(**options)
            weighs, clean = pipeline.run(impulse) != 0, pipeline.run(x)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", refocal.RefocalWarning)
                found = pipeline.run(np.where(impulse, np.float32("nan"), x))
            np.testing.assert_array_equal(np.isnan(found), weighs)
            self.assert_close(found[~weighs], clean[~weighs])

    def test_coordinates_are_interpolated(self):
        start, x = self.start.coordinates(label="t", unit="s", scale=2, offset=1), self.random(5)
        self.assert_axis(self.axes_after(start.resample((2, 1)), x)[0], "t", "s", 1 + np.arange(10))
        self.assert_axis(self.axes_after(start.resample(positions=[-1, 2.25]), x)[0], "t", "s", [-1, 5.5])

    def test_bad_options_are_refused(self):
        self.assert_refused("needs positions or factor", self.start.resample)
        self.assert_refused("not both", lambda: self.start.resample((1, 2), positions=[1]))
        self.assert_refused(r"\[up, down\]", lambda: self.start.resample(2))
        self.assert_refused("index_base must be", lambda: self.start.resample((1, 2), index_base=7))
        self.assert_refused("two stages", lambda: self.start.resample((1, 1_000_003)))
        self.assert_refused("far beyond an axis of 32", lambda: self.start.resample(positions=[840.0]))


class Banks(SignalCase):
    def test_each_kernel_gives_what_scipy_does(self):
        kernels = [((9,), (2,)), ((4, 3), (2, 0)), ((1, 5), (1, 2)), ((7,), (1,)), ((2, 3, 4), (0, 1, 2)), ((1,), (0,))]
        for method, (taps, axes), dtype in itertools.product(("direct", "fft"), kernels, ("f4", "c16")):
            x, bank = self.random((3, 20, 70), dtype), self.random((3, *taps), "f8")
            shaped = np.moveaxis(
                bank.reshape(3, *taps, *[1] * (3 - len(taps))), range(1, len(taps) + 1), np.add(axes, 1)
            )
            expected = np.stack([scipy.signal.convolve(wide(x), kernel) for kernel in shaped], min(axes))
            for start in self.each_cap():
                with self.subTest(method=method, taps=taps, dtype=dtype):
                    found = start.convolve(bank, "full", axes=axes, bank=True, method=method).run(x)
                    self.assert_close(found, expected, TYPES[dtype])

    def test_each_output_is_accurate_beside_a_bang_and_a_nan(self):
        types = [("f4", "f4"), ("f4", "c8"), ("c8", "c8")]
        for taps, (samples, weights) in itertools.product((100, 200, 400), types):
            x, bank = self.random((3, 30000), samples) - 50, self.random((7, taps), weights) - 50
            x[0, 100], x[1, 5000:9000] = 1e9, 0
            expected = scipy.signal.oaconvolve(wide(x)[:, None], wide(bank)[None], axes=2)
            weight = scipy.signal.oaconvolve(abs(wide(x))[:, None], abs(wide(bank))[None], axes=2)
            x[2, 3000] = x[2, 21000] = expected[2, :, 3000 : 3000 + taps] = expected[2, :, 21000 : 21000 + taps] = (
                np.nan
            )
            found = self.start.convolve(bank, "full", bank=True, method="fft").run(x)
            np.testing.assert_array_equal(np.isnan(found), np.isnan(expected))
            self.assertFalse((abs(found - expected) > 1e-4 * weight + 1e-13 * weight.max((1, 2), keepdims=True)).any())

    def test_coordinates_stay_with_their_axes(self):
        pipeline = self.start.coordinates(label="a", axis=1).coordinates(label="b").convolve(np.ones((2, 3)), bank=True)
        self.assertEqual([axis.name for axis in self.axes_after(pipeline, self.frames)], ["", "a", "", "b"])

    def test_bad_options_are_refused(self):
        self.assert_refused("an axis that lists", lambda: self.start.convolve([1, 2], bank=True))
        self.assert_refused("as an array", lambda: self.start.convolve({"box": 3}, bank=True))


class Examples(SignalCase):
    def load(self, name, *changes):
        text = (ROOT / "data" / name).read_text()
        for old, new in changes:
            text = text.replace(old, new)
        Path(name).write_text(text)
        return refocal.Pipeline.load(name).with_settings(device=self.device)

    def test_the_spectrogram_is_scipys(self):
        x = self.random((2, 5000))
        frequencies, times, spectra = scipy.signal.stft(wide(x), 48e3, "hann", 512, 384, boundary=None, padded=False)
        found, report = self.load("spectrogram.toml").run(x, report=True)
        self.assert_close(10 ** (found / 20), 2 * abs(spectra))
        self.assert_axis(report.axes[1], "frequency", "Hz", frequencies)
        self.assert_axis(report.axes[2], "time", "s", times)

    def test_the_fmcw_map_has_targets_at_their_ranges_and_velocities(self):
        light, fast, slow = 299792458, np.arange(256) / 10e6, np.arange(128)[:, None] * 50e-6
        for distance, velocity in [(12.3, 7.0), (21.0, -15.5)]:
            delays = 2 * (distance + velocity * slow) / light
            beats = np.cos(2 * np.pi * (77e9 + 30e12 * (fast - fast.mean())) * delays).astype("f4")
            found, report = self.load("fmcw.toml").run(beats, report=True)
            self.assertEqual([(axis.name, axis.unit) for axis in report.axes], [("velocity", "m/s"), ("range", "m")])
            row, column = np.unravel_index(found.argmax(), found.shape)
            self.assertAlmostEqual(report.axes[0].coordinates[row], velocity, delta=0.16)
            self.assertAlmostEqual(report.axes[1].coordinates[column], distance + velocity * slow.mean(), delta=0.1)

    def test_oct_makes_a_simulated_layer_sharp_and_drops_the_fixed_pattern(self):
        even = np.linspace(0, 1, 512)
        positions, dispersion = 511 * (even + 0.1 * even * (1 - even)), 30 * (even - 0.5) ** 2
        with h5py.File("oct-scan.h5", "w") as file:
            file.update(positions=positions, dispersion=dispersion)
        phase = np.interp(np.arange(512), positions, 2 * np.pi * 100 * np.arange(512) / 512 - dispersion)
        background = 3000 + 500 * np.cos(np.arange(512) / 2)
        speckle = 2 * np.pi * np.arange(9)[:, None] / 9
        found = self.load("oct.toml").run((background + 1000 * np.cos(phase + speckle)).astype("u2"))
        # A Hann window spreads a tone over three bins.
        expected = np.zeros(found.shape)
        expected[:, 99:102] = 0.5, 1, 0.5
        np.testing.assert_allclose(10 ** (found / 20) / (500 * 256), expected, atol=2e-3)

    @unittest.skipUnless(os.environ.get("REFOCAL_SAMPLES"), "REFOCAL_SAMPLES is not set")
    def test_oct_gives_numpys_b_scan_of_measured_spectra(self):
        shutil.copy(JOBS / "oct/scan.h5", "oct-scan.h5")
        x, positions, dispersion = (refocal.read(f"oct-scan.h5:/{key}") for key in ("data", "positions", "dispersion"))
        fringes = interpolated(wide(x) - wide(x).mean(0), positions) * np.exp(1j * dispersion)
        expected = abs(np.fft.fft(fringes * scipy.signal.get_window("hann", 1024)))[:, :513]
        self.assert_close(10 ** (self.load("oct.toml").run(x) / 20), expected)

    @unittest.skipUnless(os.environ.get("REFOCAL_SAMPLES"), "REFOCAL_SAMPLES is not set")
    def test_oct_narrows_measured_mirrors(self):
        def widths(magnitudes):
            """Padding eightfold shows the peaks' shapes between the bins."""
            peaks = [(line, [80 + line[80:].argmax()]) for line in magnitudes]
            return [scipy.signal.peak_widths(*peak)[0][0] / 8 for peak in peaks]

        shutil.copy(JOBS / "oct/scan.h5", "oct-scan.h5")
        mirrors = refocal.read("oct-scan.h5:/mirrors")
        plain = self.start.fft(window="hann", length=8192, onesided=True).run(mirrors)
        np.testing.assert_allclose(widths(abs(plain)), [7.4, 14.9], atol=0.05)
        changes = (
            ("weight = 1", "weight = 0"),
            ("side = -1", "side = [[1], [-1]]"),
            ("onesided", "length = 8192\nonesided"),
        )
        found = self.load("oct.toml", *changes).run(mirrors)
        np.testing.assert_allclose(widths(10 ** (found / 20)), 2.2, atol=0.05)


class FramesOnGpu(Frames):
    device = "cuda"


class TransformsOnGpu(Transforms):
    device = "cuda"


class ResamplingOnGpu(Resampling):
    device = "cuda"


class BanksOnGpu(Banks):
    device = "cuda"


class ExamplesOnGpu(Examples):
    device = "cuda"
