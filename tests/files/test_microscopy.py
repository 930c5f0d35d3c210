"""The pipelines for microscopy in data/ reach known answers, on simulated data and on the samples if they are there."""

import shutil
import unittest
from pathlib import Path

import h5py
import numpy as np
import scipy.ndimage
import tifffile
from bench import SAMPLES, Bench

DATA = Path(__file__).resolve().parents[2] / "data"
# For stacks that were blurred by Fourier transforms, and have no background.
PERIODIC = ("--set=stage.0.inputs.background=0", "--set=stage.1.boundary=circular")
needs_samples = unittest.skipUnless(SAMPLES, "REFOCAL_SAMPLES is not set")


def radii(side, y, x):
    rows, columns = np.indices((side, side))
    return np.hypot(rows - y, columns - x)


def propagated(field, wavelength, spacing, distance):
    """The field is 1 round the frame."""
    side = len(field)
    frequencies = np.fft.fftfreq(4 * side, spacing)
    squares = (frequencies[:, None] ** 2 + frequencies**2) * wavelength**2
    gains = np.exp(-2j * np.pi * distance / wavelength * squares / (1 + np.sqrt(1 - squares + 0j)))
    return 1 + np.fft.ifft2(np.fft.fft2(field - 1, gains.shape) * gains)[:side, :side]


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


def rms(values):
    return np.sqrt(np.mean(abs(values) ** 2))


class Microscopy(Bench):
    def run_file(self, name, samples, *flags, **beside):
        """Gives the result's datasets. The arrays `beside` go into the file in which the pipeline looks for them."""
        np.save("input.npy", samples)
        with h5py.File(name.replace(".toml", "-scan.h5"), "w") as file:
            file.update(beside)
        self.refocal("run", shutil.copy(DATA / name, "."), "input.npy", "result.h5", "--force", "--no-sync", *flags)
        with h5py.File("result.h5") as file:
            return {key: item[()] for key, item in file.items() if isinstance(item, h5py.Dataset)}

    @needs_samples
    def test_deconvolution_sharpens_the_bars(self):
        blurred, psf, truth = (
            tifffile.imread(f"{SAMPLES}/jobs/bars/{name}.tif") for name in ("blurred", "psf", "truth")
        )
        self.assertAlmostEqual(correlation(blurred, truth), 0.40, 2)
        sharp = self.run_file("deconvolution.toml", blurred, *PERIODIC, psf=psf)["data"]
        self.assertAlmostEqual(correlation(sharp, truth), 0.53, 2)

    def test_deconvolution_parts_two_beads(self):
        beads, psf = np.zeros((2, 16, 24, 24), "f4")
        beads[8, 12, 10] = beads[8, 12, 14] = psf[8, 12, 12] = 1000
        blurred, psf = (scipy.ndimage.gaussian_filter(x, (1.5, 1.8, 1.8), mode="wrap") for x in (beads, psf))
        sharp = self.run_file("deconvolution.toml", blurred, *PERIODIC, psf=psf)["data"]
        self.assertGreater(blurred[8, 12, 12], 0.95 * blurred.max())
        self.assertLess(sharp[8, 12, 12], 0.8 * sharp[8, 12, 10])
        self.assertAlmostEqual(sharp.sum(), 2000, 1)

    @needs_samples
    def test_off_axis_gives_one_phase_between_the_fibres(self):
        hologram, reference = (
            tifffile.imread(f"{SAMPLES}/jobs/tissue/{name}.tif") for name in ("hologram", "reference")
        )
        result = self.run_file("off_axis.toml", hologram, reference=reference)
        np.testing.assert_allclose(result["carrier"], [0.359, -0.352], atol=2e-3)
        gaps = [(30, 60), (180, 70), (100, 370), (210, 250), (370, 220), (490, 200), (400, 30)]
        phases = [result["data"][y - 10 : y + 10, x - 10 : x + 10] for y, x in gaps]
        self.assertLess(np.std(phases), 0.2)

    def test_off_axis_takes_off_the_optics_own_phase(self):
        phase = 2 * np.exp(-((radii(128, 60, 70) / 25) ** 2))
        y, x = np.indices(phase.shape)
        empty = 2 * np.pi * (0.31 * y - 0.27 * x) + (radii(128, 50, 50) / 60) ** 2
        result = self.run_file("off_axis.toml", 2 + np.cos(empty + phase), reference=2 + np.cos(empty))
        self.assertLess(rms(result["data"] - phase), 0.01)

    @needs_samples
    def test_cell_phase_is_smooth_and_in_focus(self):
        with (
            h5py.File(f"{SAMPLES}/measured/cell/scan.h5") as scan,
            h5py.File(f"{SAMPLES}/measured/cell/expected.h5") as focused,
        ):
            result, field = self.run_file("cell_phase.toml", scan["data"][()]), focused["data"][()]
        self.assertAlmostEqual(result["distance"], -0.88e-6, delta=0.01e-6)
        expected = np.unwrap(np.unwrap(np.angle(field), axis=0), axis=1)
        self.assertGreater(expected.max(), 5)
        np.testing.assert_allclose(result["data"], expected, atol=0.01)

    def test_cell_phase_recovers_several_turns(self):
        phase = 9 * np.exp(-((radii(128, 60, 70) / 28) ** 4))
        result = self.run_file("cell_phase.toml", propagated(np.exp(1j * phase), 647e-9 / 1.3333, 0.139e-6, 1e-6))
        self.assertAlmostEqual(result["distance"], -1e-6, delta=0.02e-6)
        self.assertLess(rms(result["data"] - phase), 0.01)

    def test_paganin_gives_the_thickness_of_a_sphere(self):
        wavelength, spacing, distance, delta, mu = 62e-12, 2e-6, 0.02, 6e-7, 60
        sphere = 2 * spacing * np.sqrt(np.maximum(40**2 - radii(160, 70, 85) ** 2, 0))
        thickness = scipy.ndimage.gaussian_filter(sphere, 2)
        field = np.exp(-thickness * (mu / 2 + 2j * np.pi * delta / wavelength))
        image = abs(propagated(field, wavelength, spacing, distance)) ** 2
        self.assertGreater(rms(-np.log(image) / mu - thickness), 0.5 * rms(thickness))
        self.assertLess(rms(self.run_file("paganin.toml", image)["data"] - thickness), 0.01 * rms(thickness))

    def test_a_filter_between_two_transforms_leaves_axes_of_position(self):
        Path("filter.toml").write_text("\n\n".join((DATA / "paganin.toml").read_text().split("\n\n")[:5]))
        np.save("image.npy", np.ones((8, 8)))
        axes = self.plan("filter.toml", "image.npy")["axes"]
        self.assertEqual({axis["name"] for axis in axes}, {"position", "position_2"})

    def test_twin_image_is_removed(self):
        discs = (radii(128, 50, 60) < 5) + (radii(128, 75, 72) < 3)
        transmission = 1 - 0.8 * scipy.ndimage.gaussian_filter(discs.astype(float), 1.5)
        amplitude = abs(propagated(transmission, 532e-9, 2e-6, 1e-3))
        with_twin = propagated(amplitude, 532e-9, 2e-6, -1e-3)
        found = self.run_file("twin_image.toml", amplitude.astype("f4") ** 2)["data"]
        self.assertLess(rms(found - transmission), 0.1 * rms(with_twin - transmission))

    def test_point_source_shows_specks_at_their_places(self):
        wavelength, source, height, specks = 405e-9, 0.02, 0.004, np.array([[150, 230], [212, 170]])
        y, x = (np.indices((384, 384)) - 192) * 5e-6
        direct = np.sqrt(y**2 + x**2 + source**2)
        field = 1
        for speck in (specks - 192) * 1e-6:
            before = np.hypot(np.hypot(*speck), height)
            after = np.sqrt((y - speck[0]) ** 2 + (x - speck[1]) ** 2 + (source - height) ** 2)
            wave = np.exp(2j * np.pi * (before + after - direct) / wavelength) * direct / (before * after)
            field = field - 1e-12 * wave / (1j * wavelength)
        result = self.run_file("point_source.toml", abs(field) ** 2)
        rows, columns = np.unravel_index(np.sort(result["data"].argsort(None)[:2]), y.shape)
        np.testing.assert_allclose(np.transpose([result["y"][rows], result["x"][columns]]), specks * 1e-6)
