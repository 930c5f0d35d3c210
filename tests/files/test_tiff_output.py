"""A TIFF result is a hyperstack to ImageJ and tifffile. test_npy_output.py tests what it shares with .npy."""

import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
import PIL.Image
import tifffile
from bench import REFOCAL, Bench
from test_npy_output import FOCUS
from test_replacing import contents

IMAGEJ = Path("/usr/share/java/ij.jar")
# ImageJ's macros need a display, and its library does not.
SHOW_AXES = """
public class ShowAxes {
  public static void main(String[] names) {
    for (String name : names) {
      var image = ij.IJ.openImage(name);
      var sizes = image.getCalibration();
      var last = image.getStack().getProcessor(image.getStackSize());
      System.out.printf(java.util.Locale.ROOT, "%s %.0f %s %.4f %.4f %.4f %.4f%n",
          java.util.Arrays.toString(image.getDimensions()), last.getf(last.getPixelCount() - 1), sizes.getUnit(),
          sizes.pixelWidth, sizes.pixelHeight, sizes.pixelDepth, sizes.frameInterval);
    }
  }
}
"""
T, Z, C = ("t", "ms", 0, 250), ("z", "um", -4, 2), ("channel", "", 0, 1)
Y, X = ("y", "m", 0, 0.5e-6), ("x", "m", 0, 3.45e-6)


def save_with_axes(array, *axes):
    """Each axis is None, or its name, unit, first coordinate and step."""
    with h5py.File("in.h5", "w") as file:
        file["data"] = array
        for dimension, length, axis in zip(file["data"].dims, array.shape, axes, strict=False):
            if axis:
                name, unit, first, step = axis
                file[name] = first + step * np.arange(length, dtype="f8")
                file[name].attrs["units"] = unit
                file[name].make_scale(name)
                dimension.attach_scale(file[name])


class TiffOutput(Bench):
    def write(self, array, *axes, name="out.tif", status=0):
        save_with_axes(array, *axes)
        Path("p.toml").write_text(f"stage = [{{ type = 'cast', to = '{array.real.dtype}' }}]")
        return self.run_on_cpu("p.toml", "in.h5", name, "--force", "--chunk=100KiB", status=status)

    def test_tifffile_and_refocal_read_every_type_and_shape(self):
        types = ["u1", "u2", "i2", "u4", "i4", "f4"]
        shapes = [(), (7,), (5, 1), (3, 5, 7), (1, 5, 7), (2, 1, 3, 5, 7), (2, 3, 4, 5, 3), (4, 1, 1), (3, 600, 512)]
        for number, shape in enumerate(shapes):
            array = self.random(shape, types[number % len(types)])
            self.write(array, name="out.TIFF")
            with self.subTest(shape), self.assertNoLogs("tifffile"):
                self.assertEqual(tifffile.imread("out.TIFF").dtype, array.dtype)
                self.assert_same(tifffile.imread("out.TIFF"), array)
                self.assert_same(self.read("out.TIFF"), array)
        with PIL.Image.open("out.TIFF") as pages:
            pages.seek(2)
            self.assert_same(np.asarray(pages), array[2])

    def test_axes_take_their_places_by_name_or_unit(self):
        for letters, axes in (
            ("ZYX", [None]),
            ("TYX", [("delay", "s", 0, 1)]),
            ("CYX", [C]),
            ("TZYX", [None, None]),
            ("TCYX", [T, C]),
            ("ZCYX", [Z, None]),
        ):
            self.write(self.random((2, 3, 5, 7)[-len(letters) :]), *axes)
            with tifffile.TiffFile("out.tif") as file:
                self.assertEqual(file.series[0].axes, letters)
        colours = self.random((2, 5, 7, 3), "u1")
        self.write(colours, None, None, None, ("colour", "", 0, 1))
        with tifffile.TiffFile("out.tif") as file:
            self.assertEqual((file.series[0].axes, file.pages[0].photometric), ("ZYXS", tifffile.PHOTOMETRIC.RGB))
            self.assert_same(file.asarray(), colours)

    def test_coordinates_come_back_from_the_record_or_else_from_imagejs_lines(self):
        self.write(self.random((2, 3, 4, 5, 7)), T, Z, C, Y, X)
        self.assertEqual(self.plan("copy.toml", "out.tif")["axes"], self.plan("copy.toml", "in.h5")["axes"])
        Path("bare.tif").write_bytes(Path("out.tif").read_bytes().rsplit(b"\n", 3)[0])
        axes = self.plan("copy.toml", "bare.tif")["axes"]
        self.assertEqual([axis["unit"] for axis in axes], ["s", "m", "", "m", "m"])
        expected = [[0, 0.25], [-4e-6, -2e-6], [0, 1], [0, 0.5e-6], [0, 3.45e-6]]
        np.testing.assert_allclose([axis["coordinates"][:2] for axis in axes], expected, rtol=1e-12)

    def test_a_unit_stays_text(self):
        self.write(self.random((5, 7)), None, ("x", "a\nimages=9\\u", 0, 2))
        with tifffile.TiffFile("out.tif") as file:
            self.assertEqual([file.imagej_metadata[key] for key in ("images", "unit")], [1, "a_images_9_u"])

    @unittest.skipUnless(IMAGEJ.exists() and shutil.which("java"), "ImageJ is not installed")
    def test_imagej_finds_the_axes_and_the_pixel_size(self):
        full, one = self.random((2, 3, 4, 5, 7), "u2"), self.random((1, 3, 5, 7), "i4")
        self.write(full, T, Z, C, Y, X, name="full.tif")
        self.write(one, None, T, ("y", "m", 0, 0.002), ("x", "m", 0, 0.004), name="one.tif")
        Path("ShowAxes.java").write_text(SHOW_AXES)
        command = ["java", "-Djava.awt.headless=true", "-Duser.home=.", "-cp", IMAGEJ, "ShowAxes.java"]
        names = [Path(name).resolve() for name in ("full.tif", "one.tif")]
        found = subprocess.run([*command, *names], capture_output=True, text=True, check=True, timeout=100).stdout
        expected = [
            f"[7, 5, 4, 3, 2] {full.flat[-1]} micron 3.4500 0.5000 2.0000 0.2500",
            f"[7, 5, 1, 1, 3] {one.flat[-1]} mm 4.0000 2.0000 1.0000 0.2500",
        ]
        self.assertEqual(found.splitlines(), expected)

    def test_past_4_gib_only_the_first_page_has_a_directory(self):
        """The file is laid out in full before any value is written, so the run need not go far."""
        for shape, is_big in (((1, 300, 2, 2048, 1024), False), ((33000, 33000), True)):
            np.lib.format.open_memmap("in.npy", "w+", "f4", shape)
            command = [REFOCAL, "run", "copy.toml", "in.npy", "out.tif", "--device=cpu", "--progress-lines"]
            with subprocess.Popen([*command, "--chunk=64KiB", "--no-sync"], stdout=subprocess.PIPE) as child:
                child.stdout.readline()
                child.send_signal(signal.SIGKILL)
            (laid_out,) = Path("out.tif.unfinished").glob("refocal-result-*")
            with tifffile.TiffFile(laid_out) as file:
                self.assertEqual((file.series[0].shape, len(file.pages), file.is_bigtiff), (shape, 1, is_big))
                self.assertGreater(file.filehandle.size, 2**32)
            self.assert_same(self.read(f"{laid_out}[..., -1, -3:]"), np.zeros((*shape[:-2], 3)))
            shutil.rmtree("out.tif.unfinished")

    def test_what_it_cannot_hold_is_refused_with_the_stage_that_helps(self):
        for cause, shape, dtype, axes in (
            ('no complex numbers; add a map stage with "abs(x)"', (5, 7), "c8", []),
            ("no float64; add a cast stage to float32", (5, 7), "f8", []),
            ("no int8; add a cast stage to int16", (5, 7), "i1", []),
            ("has 4; add a reshape stage", (2, 2, 2, 2, 5, 7), "f4", []),
            ("add a transpose stage with order = [-4, -3, -5, -2, -1]", (2, 3, 4, 5, 7), "f4", [C, T, None]),
            ("add a cast stage to uint8, or a transpose", (5, 7, 3), "f4", [None, None, ("colour", "", 0, 1)]),
            ("cannot be empty", (0, 7), "f4", []),
        ):
            self.assertIn(cause, self.write(self.random(shape, dtype), *axes, status=2).stderr)
            self.assertEqual(list(Path().glob("out*")), [])

    def test_it_holds_its_pipeline_readings_and_further_outputs(self):
        save_with_axes(self.random((3, 32, 40)))
        stages = "[[stage]]\ntype = 'map'\nexpr = '{}'\n"
        Path("p.toml").write_text(f"{FOCUS}name = 'field'\n{stages.format('angle(x)')}name = 'phase'\noutput = true\n")
        with open("p.toml", "a") as file:
            file.write(f"{stages.format('abs(x)')}input = 'field'\n")
        for pipeline, name in (("p.toml", "out.h5"), ("p.toml", "out.tif"), ("out.tif", "again.tif")):
            self.run_on_cpu(pipeline, "in.h5", name)
        with h5py.File("out.h5") as file:
            self.assert_same(tifffile.imread("again.tif"), file["data"][()])
            self.assert_same(tifffile.imread("again.phase.tif"), file["phase"][()])
            self.assert_same(self.read("out.tif:/distance"), file["distance"][()])

    def test_force_spares_a_file_that_another_program_has_saved(self):
        self.write(self.random((2, 5, 7)))
        self.write(self.random((2, 5, 7)))
        tifffile.imwrite("out.tif", tifffile.imread("out.tif"), imagej=True)
        before = contents()
        self.assertIn("even --force", self.run_on_cpu("p.toml", "in.h5", "out.tif", "--force", status=2).stderr)
        self.assertEqual(contents(), before)

    def test_it_goes_on_after_a_kill(self):
        array = self.random((1500, 8, 128))
        np.save("in.npy", array)
        run = ["copy.toml", "in.npy", "out.tif", "--chunk=4KiB"]
        with self.halfway(*run) as child:
            child.kill()
        self.assertFalse(Path("out.tif").exists())
        self.assert_resumes(*run)
        self.assert_same(tifffile.imread("out.tif"), array)
