"""Each entry of the gallery, run as its page says, finds what was put into its simulated scan."""

import re
import shlex
from pathlib import Path

import h5py
import numpy as np
from bench import Bench

ROOT = Path(__file__).resolve().parents[2]
GALLERY = ROOT / "docs/gallery"


def block(scene, language):
    (found,) = re.findall(f"```{language}\n(.*?)```", (GALLERY / f"{scene}.md").read_text("utf-8"), re.DOTALL)
    return found


def datasets(name):
    with h5py.File(name) as file:
        return {key: item[()] for key, item in file.items() if isinstance(item, h5py.Dataset)}


def nearest(coordinates, value):
    return abs(coordinates - value).argmin()


def rms(values):
    return np.sqrt(np.mean(abs(values) ** 2))


class Scenes(Bench):
    """There is one test for each scene, under its name."""

    def run_scene(self, scene, files=None):
        """Leaves the datasets of the scan and of the result in `scan` and `result`, and gives the result's values."""
        self.assertEqual(block(scene, "sh"), f"refocal demo --scene {scene}\n")
        ending = self.refocal(*shlex.split(block(scene, "sh"))[1:])
        self.assertRegex(ending.stderr, r"\A(refocal: using the CPU.*\n)?\Z")
        files = files or (f"{scene}-scan.h5", f"{scene}-focused.h5", f"{scene}-before-after.png")
        self.assertEqual({path.name for path in Path("demo").iterdir()}, {f"{scene}.toml", *files})
        self.assertEqual(Path("demo", f"{scene}.toml").read_text(), (ROOT / f"data/{scene}.toml").read_text())
        self.assertEqual(Path("demo", files[2]).read_bytes()[1:4], b"PNG")
        self.scan, self.result = (datasets(Path("demo", name)) for name in files[:2])
        return self.result["data"]

    def assert_peaks(self, image, grids, points, least):
        """The brightest sample within three of each point is next to it, and is at least so bright."""
        self.assertGreater(len(points), 0)
        for point in points:
            place = np.array([(at - grid[0]) / (grid[1] - grid[0]) for at, grid in zip(point, grids, strict=True)])
            corner = np.rint(place).astype(int) - 3
            near = image[tuple(slice(first, first + 7) for first in corner)]
            # Noise and neighbours can tip the balance between the samples on either side.
            np.testing.assert_allclose(corner + np.unravel_index(near.argmax(), near.shape), place, rtol=0, atol=1.01)
            self.assertGreaterEqual(near.max(), least, point)

    def assert_scatterers(self, axes, least):
        """`least` is a little under what a scatterer in focus gives."""
        points = self.scan["scatterers"][:, ["xyz".index(axis) for axis in axes]]
        self.assert_peaks(abs(self.result["data"]), [self.result[axis] for axis in axes], points, least)

    def distances(self, axes, point):
        first, second = (self.result[axis] - at for axis, at in zip(axes, point, strict=True))
        return np.hypot(first[:, None], second)

    def test_hologram(self):
        fields = abs(self.run_scene("hologram", ("holograms.h5", "focused.h5", "before-after.png")))
        y, x = np.indices((512, 512)) / 256 - 1
        radius = np.hypot(y, x)
        for frame in (0, 31):
            spokes = np.sin(18 * (np.arctan2(y, x) + 0.02 * frame)) * (abs(radius - 0.4) < 0.1)
            self.assertAlmostEqual(fields[frame][spokes > 0.7].mean(), 0.1, delta=0.03)
            self.assertAlmostEqual(fields[frame][spokes < -0.7].mean(), 1, delta=0.03)

    def test_twin_image(self):
        found = self.run_scene("twin_image")
        np.save("amplitude.npy", np.sqrt(self.scan["data"]))
        Path("once.toml").write_text(block("twin_image", "toml").rsplit("\n\n", 1)[1])
        with_twin = self.read("amplitude.npy", pipeline="once.toml")
        self.assertLess(rms(found - self.scan["truth"]), 0.2 * rms(with_twin - self.scan["truth"]))

    def test_point_source(self):
        darkness = 1 - self.run_scene("point_source")
        grids = [self.result[axis] - self.result[axis][200] for axis in "yx"]
        self.assert_peaks(darkness, grids, self.scan["scatterers"][:, [1, 0]], 0.45)

    def test_off_axis(self):
        self.assertLess(rms(self.run_scene("off_axis") - self.scan["truth"]), 0.05)
        np.testing.assert_allclose(self.result["carrier"], [0.17, 0.2], atol=0.01)

    def test_cell_phase(self):
        self.assertLess(rms(self.run_scene("cell_phase") - self.scan["truth"]), 0.03)
        self.assertGreater(self.scan["truth"].max(), 2 * np.pi)
        self.assertAlmostEqual(self.result["distance"], -3e-6, delta=0.1e-6)

    def test_deconvolution(self):
        sharp = self.run_scene("deconvolution")
        # These two beads are 5 pixels apart. They keep their light, and come apart.
        pair = np.s_[8:17, 80:94, 32:41]
        self.assertAlmostEqual(sharp[pair].sum() / self.scan["truth"][pair].sum(), 1, delta=0.02)
        before, after = (stack[12, 84:90, 36] for stack in (self.scan["data"] - 100.0, sharp))
        self.assertGreater(before.min(), 0.75 * before.max())
        self.assertLess(after[2:4].max(), 0.5 * after[[0, 5]].min())

    def test_oct(self):
        image, z = self.run_scene("oct"), self.result["z"]
        np.testing.assert_allclose(z[image[:, z < 0.6e-3].argmax(1)], self.scan["surface"], rtol=0, atol=z[1])
        # The fixed pattern lies at 0.12 mm, and was nearly as strong as the surface.
        self.assertLess(np.median(image[:, nearest(z, 0.12e-3)]), np.median(image.max(1)) - 30)

    def test_flat_field(self):
        error = self.run_scene("flat_field") - self.scan["truth"]
        # Shot noise is 0.01 at 10,000 counts.
        self.assertLess(rms(error), 0.012)
        self.assertLess(abs(error.mean()), 1e-3)

    def test_paganin(self):
        self.assertLess(rms(self.run_scene("paganin") - self.scan["truth"]), 0.05 * rms(self.scan["truth"]))

    def test_plane_waves(self):
        decibels = self.run_scene("plane_waves") / 255 * 60
        # The wires at 9 mm are heard by 3/7 as many elements as that at 21 mm, and so are 7.4 dB fainter.
        self.assert_scatterers("xz", 255 * (1 - 8 / 60))
        cyst, tissue, lesion = (
            decibels[self.distances("xz", centre) < 1.5e-3].mean()
            for centre in [(-0.004, 0.016), (0, 0.018), (0.004, 0.016)]
        )
        self.assertLess(cyst, tissue - 15)
        self.assertAlmostEqual(lesion - tissue, 20 * np.log10(3), delta=2)

    def test_doppler(self):
        image = self.run_scene("doppler")
        self.assertEqual((image.shape, image.dtype), ((141, 141), "f4"))

        def velocity_at(x, z):
            return image[nearest(self.result["x"], x), nearest(self.result["z"], z)]

        shares = [velocity_at(x, z) for x, _, z in self.scan["scatterers"]] / self.scan["velocity"]
        self.assertGreater(shares.min(), 0)
        # Speckle moves single pixels by a tenth, so the mean is judged. The box also holds slower blood.
        self.assertAlmostEqual(shares.mean(), 1, delta=0.1)
        self.assertEqual([velocity_at(0, z) for z in (0.009, 0.015, 0.021)], [0, 0, 0])

    def test_photoacoustics(self):
        image = self.run_scene("photoacoustics")
        aside = np.full(image.shape, np.inf)
        for x, y, _ in self.scan["scatterers"][::3]:
            aside = np.minimum(aside, self.distances("yx", (y, x)))
        self.assertGreater(image[aside < 0.05e-3].min(), 2 * image[aside > 0.6e-3].max())

    def test_ring(self):
        image = self.run_scene("ring")
        # Each of 64 x 65 traces adds the digitiser's gain of 1000.
        wire = 64 * 65 * 1000
        self.assert_scatterers("yx", 0.9 * wire)
        for centre, radius in [((0, 0), 0.018), ((0.006, 0.007), 0.005), ((-0.007, -0.007), 0.0025)]:
            beyond = self.distances("yx", centre) - radius
            self.assertGreater(image[abs(beyond) < 0.1e-3].min(), wire / 3)
            self.assertLess(image[abs(beyond + 1.5e-3) < 0.1e-3].mean(), 0.1 * wire)

    def test_tomography(self):
        volume = self.run_scene("tomography")
        self.assertEqual((volume.shape, volume.dtype), ((97, 97, 21), "c8"))
        # Each of 12 x 160 traces adds 1, less what is lost between the voxels.
        self.assert_scatterers("yxz", 0.6 * 12 * 160)

    def test_ultrasound(self):
        image = self.run_scene("ultrasound")
        self.assertEqual((image.shape, image.dtype), ((301, 641), "u1"))
        # Shallow points are seen by fewer traces, and are up to 10 dB fainter.
        self.assert_scatterers("xz", 180)

    def test_immersion(self):
        image = self.run_scene("immersion")
        self.assertEqual((image.shape, image.dtype), ((281, 241), "u1"))
        # Each hole adds 1 in every trace, so all are within 1 dB of the top of the picture's 30.
        self.assert_scatterers("xz", 255 * (1 - 1 / 30))

    def test_ground_radar(self):
        image, x, z = self.run_scene("ground_radar"), self.result["x"], self.result["z"]
        self.assert_scatterers("xz", 0.5 * image.max())
        self.assertLess(image[:, z < 0.3].max(), 0.1 * image.max())
        under_the_line, deep = abs(x - 3) < 2, z > 1.8
        layer = z[deep][image[under_the_line][:, deep].argmax(1)]
        np.testing.assert_allclose(layer, 2.54 - 0.08 * x[under_the_line], rtol=0, atol=0.04)

    def test_radar(self):
        image = self.run_scene("radar")
        self.assertEqual((image.shape, image.dtype), ((401, 401), "c8"))
        # Each of 256 pulses adds the mean of the two windows.
        self.assert_scatterers("yx", 0.85 * 256 * 0.54 * 0.54)

    def test_fmcw(self):
        image, axes = self.run_scene("fmcw"), ("velocity", "range")
        for *target, amplitude in zip(*(self.scan[key] for key in (*axes, "amplitude")), strict=True):
            # The digitiser's gain is 1000, the windows sum to 64 and 128, and a peak between bins loses up to 3 dB.
            level = 20 * np.log10(1000 * amplitude / 2 * 64 * 128)
            self.assert_peaks(image, [self.result[axis] for axis in axes], [target], level - 3)

    def test_spectrogram(self):
        image, frequencies, times = self.run_scene("spectrogram"), self.result["frequency"], self.result["time"]
        whistling = abs(times - 0.5) < 0.35
        pitch = np.interp(times[whistling], np.linspace(0, 1, 101), self.scan["pitch"])
        np.testing.assert_allclose(frequencies[image[:, whistling].argmax(0)], pitch, rtol=0, atol=frequencies[1])
        self.assertAlmostEqual(np.median(image[nearest(frequencies, 1500)]), -20, delta=0.05)


class Gallery(Bench):
    def test_each_scene_has_a_test_a_picture_and_a_page_that_shows_its_pipeline(self):
        listed = {line.split()[0] for line in self.refocal("demo", "--list").stdout.splitlines()} - {"live"}
        self.assertEqual(listed, {name.removeprefix("test_") for name in vars(Scenes) if name.startswith("test_")})
        self.assertEqual(listed, {page.stem for page in GALLERY.glob("*.md")} - {"index"})
        self.assertEqual(listed, {picture.stem for picture in GALLERY.glob("images/*.png")})
        for scene in listed:
            self.assertIn(f"]({scene}.md)", (GALLERY / "index.md").read_text("utf-8"))
            self.assertEqual(
                block(scene, "toml"), (ROOT / f"data/{scene}.toml").read_text(), "run scripts/make_pictures.py"
            )
        self.assertFalse(Path("demo").exists())

    def test_the_commands_of_the_first_page(self):
        for command in re.findall("^refocal (.*)", (GALLERY / "index.md").read_text("utf-8"), re.MULTILINE):
            self.refocal(*command.split())
        self.refocal("compare", "section.h5", "demo/ground_radar-focused.h5", "--tolerance=1e-5")

    def test_the_printed_command_repeats_the_run(self):
        for number, flags in enumerate([[], ["--set=stage.0.window=none"], ["--precision=double"]]):
            folder = f"my demo {number}"
            printed = self.refocal("demo", folder, "--scene=fmcw", *flags).stdout
            (command,) = re.findall(r"^ +refocal (run .*)", printed, re.MULTILINE)
            self.refocal(*command.split(), cwd=folder)
            self.assert_same(*(datasets(f"{folder}/fmcw-{name}.h5")["data"] for name in ("again", "focused")))

    def test_a_pipeline_that_was_edited_is_kept_and_run(self):
        Path("spectrogram.toml").write_text("")
        self.refocal("demo", ".", "--scene=spectrogram")
        self.refocal("compare", "spectrogram-focused.h5", "spectrogram-scan.h5", "--tolerance=0")

    def test_an_unknown_scene_is_refused(self):
        self.assertIn("demo --list", self.refocal("demo", "--scene=seismic", status=2).stderr)
        self.assertIn("did you mean off_axis?", self.refocal("demo", "--scene=off-axis", status=2).stderr)
        self.assertFalse(Path("demo").exists())
