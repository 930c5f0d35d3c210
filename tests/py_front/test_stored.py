"""What `run_file` and `save` leave on the disk."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import refocal
from refocal import Pipeline


class Stored(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        self.home = Path(folder.name).resolve() / "patient-0042"
        (self.home / "job").mkdir(parents=True)
        os.chdir(self.home)
        self.rng = np.random.default_rng(1)
        self.frames = self.rng.random((2, 24, 32), "f4")
        np.save("in.npy", self.frames)

    def test_a_result_loads_as_its_pipeline_with_the_defaults_of_its_format(self):
        pipeline = Pipeline().convolve(self.rng.random((17, 17)))
        pipeline = pipeline.focus("angular-spectrum", wavelength=5e-7, spacing=1e-6, distance=1e-5, pad="none")
        for name in ("out.h5", "out.mat"):
            pipeline.run_file("in.npy", name)
            with h5py.File(name, "a") as file:
                file.attrs["refocal_format"] = 1
                file.attrs["refocal_pipeline"] = file.attrs["refocal_pipeline"].replace('pad = "none"', "")
            np.testing.assert_allclose(Pipeline.load(name).run(self.frames), refocal.read(name), atol=1e-3)

    def test_a_npy_result_loads_as_its_pipeline(self):
        Pipeline().convolve(self.rng.random((17, 17))).run_file("in.npy", "out.npy")
        np.testing.assert_allclose(Pipeline.load("out.npy").run(self.frames), np.load("out.npy"), rtol=1e-5)

    def test_a_zarr_result_is_read_and_loads_as_its_pipeline(self):
        Pipeline().convolve(self.rng.random((17, 17))).run_file("in.npy", "out.zarr")
        np.testing.assert_allclose(Pipeline.load("out.zarr").run(self.frames), refocal.read("out.zarr"), rtol=1e-5)

    def test_read_passes_on_what_the_reader_warns_of(self):
        with self.assertWarnsRegex(refocal.RefocalWarning, "cut short"):
            np.testing.assert_array_equal(refocal.read("in.npy[:5]"), self.frames)

    def test_a_result_does_not_name_the_temporary_files(self):
        large = np.ones((2100, 2000), "f4")
        np.save("large.npy", large)
        with mock.patch.dict(os.environ, TMPDIR=str(self.home / "job")):
            Pipeline().map("x + b", b=large).run_file(self.home / "large.npy", "out.h5")
        self.assertEqual(os.listdir("job"), [])
        for name in (b"patient-0042", b"job/", b"partial"):
            self.assertNotIn(name, Path("out.h5").read_bytes())
        with self.assertRaisesRegex(refocal.InputError, "too_large_to_record"):
            Pipeline.load("out.h5").run(large)

    def test_a_saved_pipeline_names_files_from_its_folder_and_keeps_its_mode(self):
        np.save("k.npy", np.ones((3, 3)))
        pipeline = Pipeline().convolve("k.npy").map("x + b", b=self.frames)
        Path("job/p.toml").touch(0o600)
        pipeline.save("job/p.toml")
        self.assertIn('"../k.npy"', Path("job/p.toml").read_text())
        self.assertEqual([path.stat().st_mode & 0o777 for path in Path("job").iterdir()], [0o600, 0o600])
        np.testing.assert_array_equal(Pipeline.load("job/p.toml").run(self.frames), pipeline.run(self.frames))

    def test_another_formats_extension_is_refused(self):
        with self.assertRaisesRegex(refocal.InputError, "end the name in .h5"):
            Pipeline().run_file("in.npy", "out.bmp")
