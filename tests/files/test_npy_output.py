"""A .npy result keeps the promises of an HDF5 one, and NumPy reads it."""

import base64
import json
import os
from pathlib import Path

import h5py
import numpy as np
from bench import UNDER_WINE, Bench, save
from test_outputs import GRAPH, save_with_axis
from test_replacing import contents

FOCUS = """[[stage]]
type = 'focus'
method = 'angular-spectrum'
wavelength = 5e-7
spacing = 1e-6
distance = 'auto'
search = [1e-5, 9e-5]
"""


def record_of(name):
    """As the manual tells users to read it."""
    return json.loads(Path(name).read_bytes().rsplit(b"\n", 3)[1])


class Values(Bench):
    def test_numpy_loads_and_maps_every_type_and_shape(self):
        types = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]
        shapes = [(7,), (), (3, 0, 2), (2, 3, 4, 5), (1, 1), (600, 512)]
        for number, dtype in enumerate(types):
            array = self.random(shapes[number % len(shapes)], dtype)
            np.save("in.npy", array)
            Path("p.toml").write_text(f"stage = [{{ type = 'cast', to = '{array.real.dtype}' }}]")
            self.run_on_cpu("p.toml", "in.npy", "out.NPY", "--force", "--chunk=100KiB", "--precision=double")
            for found in (np.load("out.NPY"), np.load("out.NPY", mmap_mode="r")):
                self.assertEqual(found.dtype, array.dtype)
                self.assert_same(found, array)

    def test_what_it_cannot_hold_is_refused_before_the_run(self):
        save("in.h5", self.random((4, 6), "c8"))
        Path("p.toml").write_text("stage = [{ type = 'cast', to = 'int16' }]")
        before = contents()
        for cause, pipeline, *words in (
            ("NumPy has no complex int16; add a cast", "p.toml", "out.npy"),
            ("leave out :/phase", "copy.toml", "out.npy:/phase"),
            ("leave out --parts", "copy.toml", "out.npy", "--parts=2"),
            ("leave out --compress", "copy.toml", "out.npy", "--compress=gzip"),
            ("from shards", "copy.toml", "out.npy", "--shard=0/2"),
        ):
            self.assertIn(cause, self.run_on_cpu(pipeline, "in.h5", *words, status=2).stderr)
        self.assertEqual(contents(), before)


class Record(Bench):
    def test_readings_and_coordinates_are_those_of_an_hdf5_result(self):
        save("in.h5", self.random((3, 32, 40)))
        Path("p.toml").write_text(FOCUS)
        for name in ("out.h5", "out.npy"):
            self.run_on_cpu("p.toml", "in.h5", name)
        self.assertEqual(self.plan("copy.toml", "out.npy")["axes"], self.plan("copy.toml", "out.h5")["axes"])
        self.assertRegex(self.refocal("info", "out.npy", "--stats").stdout, r"/distance +3 +float64")
        with h5py.File("out.h5") as file:
            for name in ("distance", "scores", "x"):
                self.assert_same(self.read(f"out.npy:/{name}"), file[name][()])
            reading = next(each for each in record_of("out.npy")["readings"] if each["name"] == "distance")
            self.assert_same(np.frombuffer(base64.b64decode(reading["float64"])), file["distance"][()])
        shown = [self.refocal("info", name, "--pipeline").stdout.split("\n", 1)[1] for name in ("out.h5", "out.npy")]
        self.assertEqual(*shown)

    def test_an_axis_of_large_integers_stays_exact(self):
        times = np.arange(5) + 2**62
        save("in.h5", self.random(5))
        with h5py.File("in.h5", "a") as file:
            file["t"] = times
            file["t"].make_scale("t")
            file["data"].dims[0].attach_scale(file["t"])
        self.run_on_cpu("copy.toml", "in.h5", "out.npy")
        self.assert_same(self.read("out.npy:/t"), times)

    def test_a_damaged_or_later_record_leaves_the_values_readable(self):
        array = self.random((4, 6))
        save_with_axis("in.h5", array)
        self.run_on_cpu("copy.toml", "in.h5", "out.npy")
        whole = Path("out.npy").read_bytes()
        for cause, old, new in (("damaged", b'"shape":[4,6]', b'"shape":[4,7]'), ("later", b'mat":2', b'mat":3')):
            Path("out.npy").write_bytes(whole.replace(old, new))
            self.assertIn(cause, self.run_on_cpu("copy.toml", "out.npy", "read.h5", "--force").stderr)
            self.assert_same(self.read("out.npy"), array)
            self.assertIn(cause, self.run_on_cpu("out.npy", "in.h5", "again.h5", status=2).stderr)
            self.assertIn(cause, self.run_on_cpu("copy.toml", "in.h5", "out.npy", "--force", status=2).stderr)

    def test_an_array_in_the_place_of_the_pipeline_is_explained(self):
        np.save("in.npy", self.random(5))
        self.assertIn("the pipeline comes first", self.run_on_cpu("in.npy", "copy.toml", "out.npy", status=2).stderr)


class SeveralOutputs(Bench):
    RUN = ("p.toml", "in.h5", "out.npy")

    def setUp(self):
        super().setUp()
        self.make_inputs((6, 8, 10))
        Path("p.toml").write_text(GRAPH)

    def make_inputs(self, shape):
        self.frames, self.dark = self.random(shape), self.random(shape[1:])
        for name, array in (("in.h5", self.frames), ("dark.h5", self.dark)):
            Path(name).unlink(missing_ok=True)
            save_with_axis(name, array)

    def assert_outputs(self, stem="out"):
        clean = self.frames - self.dark
        for name, values in ((".half", self.frames[..., ::2]), (".clean", clean), ("", clean * 1j)):
            self.assert_same(np.load(f"{stem}{name}.npy"), values)
        self.assertEqual(list(Path().glob("*.unfinished")), [])

    def assert_spares_all(self, cause, *words):
        before = contents()
        self.assertIn(cause, self.run_on_cpu(*words, status=2).stderr)
        self.assertEqual(contents(), before)

    def test_they_lie_beside_the_main_one_and_run_again_without_the_further_input(self):
        report = json.loads(self.run_on_cpu(*self.RUN, "--json", "--chunk=700").stdout)
        self.assertEqual([each["address"] for each in report["outputs"]], ["out.npy", "out.half.npy", "out.clean.npy"])
        self.assert_outputs()
        self.assert_same(self.read("out.half.npy:/x"), np.arange(5.0))
        os.remove("dark.h5")
        self.run_on_cpu("out.npy", "in.h5", "again.npy")
        self.assert_outputs("again")
        self.assertEqual(self.plan("copy.toml", "again.npy:/#refs#/option_0")["axes"][1]["name"], "x")

    def test_force_replaces_only_what_is_ours(self):
        self.run_on_cpu(*self.RUN)
        self.assert_spares_all("--force replaces it", *self.RUN)
        os.chmod("out.half.npy", 0o600)
        self.run_on_cpu(*self.RUN, "--force")
        if not UNDER_WINE:  # Windows has no modes.
            self.assertEqual(os.stat("out.half.npy").st_mode & 0o777, 0o600)
        self.assert_spares_all("also an input", "p.toml", "out.clean.npy", "out.npy", "--force")
        for name in ("out.npy", "out.half.npy"):
            ours = Path(name).read_bytes()
            np.save(name, np.load(name))
            for foreign in (Path(name).read_bytes(), ours + b"more", ours + ours):
                Path(name).write_bytes(foreign)
                self.assert_spares_all(f"{name}: it exists, and even --force", *self.RUN, "--force")
            Path(name).write_bytes(ours)
        self.run_on_cpu("copy.toml", "in.h5", "out.half.npy", "--force")
        self.assert_spares_all("a result of its own", *self.RUN, "--force")
        os.remove("out.npy")
        self.assert_spares_all("a result of its own", *self.RUN, "--resume")

    def test_a_run_is_complete_only_with_all_its_files(self):
        self.run_on_cpu(*self.RUN)
        self.assertIn("complete already", self.run_on_cpu(*self.RUN, "--resume").stdout)
        os.remove("out.half.npy")
        self.assertNotIn("complete already", self.run_on_cpu(*self.RUN, "--resume", "--force").stdout)
        self.assert_outputs()

    def test_it_goes_on_after_a_kill(self):
        self.make_inputs((1500, 8, 128))
        with self.halfway(*self.RUN, "--chunk=8KiB") as child:
            child.kill()
        self.assertEqual(list(Path().glob("*.npy")), [])
        self.assert_resumes(*self.RUN)
        self.assert_outputs()

    def test_it_goes_on_when_only_some_files_could_take_their_names(self):
        self.make_inputs((1500, 8, 128))
        with self.halfway(*self.RUN, "--chunk=8KiB") as child:
            Path("out.clean.npy").write_text("another program's")
            self.assertIn("The finished result is kept", child.communicate()[1])
        self.assertEqual({file.name for file in Path().glob("*.npy")}, {"out.half.npy", "out.clean.npy"})
        self.assertEqual(Path("out.clean.npy").read_text(), "another program's")
        os.remove("out.clean.npy")
        self.assert_resumes(*self.RUN)
        self.assert_outputs()
