"""A Zarr result keeps the promises of an HDF5 one, and zarr-python reads it."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
import zarr
from bench import REFOCAL, UNDER_WINE, Bench, save
from test_cluster import AUTOFOCUS, HAS_MPI, MPIRUN, STOLT

GRAPH = """inputs = { dark = 'dark.h5' }
stage = [
  { type = 'select', index = '[..., ::2]', name = 'half', output = true },
  { type = 'map', input = 'input', expr = '(x - dark) * 1i', name = 'turned', output = true },
]"""
RUN = ("p.toml", "in.h5", "out.zarr")


def save_with_axes(name, values, *axes):
    """Each axis is None, or its name, its unit and the step of its coordinates, which start at one step."""
    Path(name).unlink(missing_ok=True)
    save(name, values)
    with h5py.File(name, "a") as file:
        for number, (label, unit, step) in ((n, axis) for n, axis in enumerate(axes) if axis):
            scale = file.create_dataset(f"s{number}", data=step * np.arange(1, values.shape[number] + 1))
            scale.attrs["units"] = unit
            scale.make_scale(label)
            file["data"].dims[number].attach_scale(scale)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def opened(name="out.zarr"):
    return zarr.open_group(name, mode="r", zarr_format=3)


class Results(Bench):
    def assert_spares_all(self, cause, *words):
        before = contents()
        self.assertIn(cause, self.run_on_cpu(*words, status=2).stderr)
        self.assertEqual(contents(), before)

    def assert_nothing_beside(self):
        self.assertEqual([path.name for path in Path().glob("out.zarr*")], ["out.zarr"])


class Values(Results):
    def test_zarr_python_reads_every_type_shape_and_codec(self):
        types = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]
        shapes = [(7,), (), (3, 0, 2), (2, 3, 1, 5, 2, 3), (1, 1), (3, 701, 509), (5, 31, 67)]
        for number, dtype in enumerate(types):
            array, codec = self.random(shapes[number % len(shapes)], dtype), [None, "gzip", "zstd"][number % 3]
            np.save("in.npy", array)
            Path("p.toml").write_text(f"stage = [{{ type = 'cast', to = '{array.real.dtype}' }}]")
            flags = [f"--compress={codec}"] * bool(codec) + ["--chunk=9KiB"] * (array.size < 10**5)
            self.run_on_cpu("p.toml", "in.npy", "out.zarr", "--force", "--precision=double", *flags)
            found = opened()["0"]
            self.assertEqual(found.dtype, array.dtype)
            self.assertEqual([each.to_dict()["name"] for each in found.compressors], [codec] * bool(codec))
            self.assert_same(found[...], array)
            self.assert_same(self.read("out.zarr"), array)
        self.assert_nothing_beside()

    def test_what_it_cannot_hold_is_refused_before_the_run(self):
        save("in.h5", self.random((4, 6), "c8"))
        Path("p.toml").write_text("stage = [{ type = 'cast', to = 'int16' }]")
        self.assert_spares_all("Zarr has no complex int16; add a cast", *RUN)
        self.assert_spares_all("leave out :/phase", "copy.toml", "in.h5", "out.zarr:/phase")
        self.assert_spares_all("leave out --parts", "copy.toml", "in.h5", "out.zarr", "--parts=2")
        self.assert_spares_all("out.zarr/ is one result", "copy.toml", "in.h5", "in.h5", "out.zarr/")

    def test_channels_after_slices_are_refused_with_the_transpose_that_helps(self):
        save_with_axes("in.h5", self.random((2, 3, 4, 5, 6)), None, ("z", "m", 3e-6), ("c", "", 1), None, None)
        self.assert_spares_all("add a transpose with order = [-3, -4, -2, -1]", "copy.toml", "in.h5", "out.zarr")
        Path("p.toml").write_text("stage = [{ type = 'transpose', order = [-3, -4, -2, -1] }]")
        self.run_on_cpu(*RUN)
        self.assertEqual(zarr.open_group("out.zarr")["0"].metadata.dimension_names, ("t", "c", "z", "y", "x"))

    def test_ome_zarr_gets_axes_in_an_order_that_it_allows(self):
        y, x, t = ("y", "um", 2), ("x", "m", -5e-7), ("time", "ms", 4)
        for axes, described, scales in (
            ([None, y, x], "z space, y space micrometer, x space micrometer", [1, 2, -0.5]),
            ([t, None, None], "time time second, y space, x space", [4e-3, 1, 1]),
            ([("channel", "", 1), None, None, ("x", "cm", 1)], "channel channel, z space, y space, x space meter", []),
            ([None] * 5, "t time, c, z space, y space, x space", [1] * 5),
            (
                [t, ("c", "", 1), ("z", "m", 3e-6), y, x],
                "time time second, c channel, z space micrometer, y space micrometer, x space micrometer",
                [4e-3, 1, 3, 2, -0.5],
            ),
            ([("../x", "Hz", 3), t], "array___x space, time space", [3, 4]),
        ):
            save_with_axes("in.h5", self.random([3] * len(axes)), *axes)
            self.run_on_cpu("copy.toml", "in.h5", "out.zarr", "--force")
            self.assertEqual(opened().attrs["ome"]["version"], "0.5")
            (image,) = opened().attrs["ome"]["multiscales"]
            self.assertEqual(", ".join(" ".join(axis.values()) for axis in image["axes"]), described)
            (level,) = image["datasets"]
            self.assertEqual(opened()[level["path"]].metadata.dimension_names, tuple(a["name"] for a in image["axes"]))
            scale, translation = level["coordinateTransformations"]
            np.testing.assert_allclose(scale["scale"], scales or [1, 1, 1, 0.01])
            np.testing.assert_allclose(translation["translation"], np.where([*map(bool, axes)], scale["scale"], 0))
            self.assertEqual(*(self.plan("copy.toml", name).get("axes") for name in ("out.zarr", "in.h5")))

    def test_readings_coordinates_and_pipeline_are_those_of_an_hdf5_result(self):
        save("in.h5", self.random((3, 32, 40)))
        Path("p.toml").write_text(AUTOFOCUS)
        for name in ("out.h5", "out.zarr/"):
            self.run_on_cpu("p.toml", "in.h5", name)
        with h5py.File("out.h5") as file:
            for name in ("distance", "scores", "x"):
                self.assert_same(opened()[name][...], file[name][()])
        self.assertEqual(opened()["distance"].attrs["units"], "m")
        self.assertRegex(self.refocal("info", "out.zarr", "--stats").stdout, r"/distance +3 +float64")
        shown = [self.refocal("info", name, "--pipeline").stdout.split("\n", 1)[1] for name in ("out.h5", "out.zarr")]
        self.assertEqual(*shown)


class SeveralOutputs(Results):
    def setUp(self):
        super().setUp()
        self.make_inputs((6, 8, 10))
        Path("p.toml").write_text(GRAPH)

    def make_inputs(self, shape):
        self.frames, self.dark = self.random(shape), self.random(shape[1:])
        save_with_axes("in.h5", self.frames, None, None, ("x", "m", 1.0))
        save_with_axes("dark.h5", self.dark, None, ("x", "m", 1.0))

    def assert_outputs(self, name="out.zarr"):
        self.assert_same(opened(name)["0"][...], (self.frames - self.dark) * 1j)
        self.assert_same(opened(name)["half/0"][...], self.frames[..., ::2])
        self.assert_nothing_beside()

    def test_no_member_has_a_name_that_windows_keeps_for_a_device(self):
        for name in ("aux", "COM1"):
            Path("p.toml").write_text(GRAPH.replace("'half'", repr(name)))
            self.run_on_cpu(*RUN, "--force")
            self.assert_same(opened()[f"{name}_2/0"][...], self.frames[..., ::2])

    def test_each_is_an_image_and_they_run_again_without_the_further_input(self):
        report = json.loads(self.run_on_cpu(*RUN, "--json", "--chunk=700").stdout)
        self.assertEqual([each["address"] for each in report["outputs"]], ["out.zarr:/0", "out.zarr:/half/0"])
        self.assert_outputs()
        self.assert_same(opened()["half/x"][...], [1, 3, 5, 7, 9])
        self.assertIn("ome", opened()["half"].attrs)
        self.assert_same(self.read("out.zarr:/half"), self.frames[..., ::2])
        self.assert_same(self.read("out.zarr:/turned"), opened()["0"][...])
        os.remove("dark.h5")
        self.run_on_cpu("out.zarr", "in.h5", "again.zarr")
        self.assert_outputs("again.zarr")

    def test_force_replaces_only_what_is_ours(self):
        self.run_on_cpu(*RUN)
        self.assert_spares_all("--force replaces it", *RUN)
        for address in ("out.zarr", "out.zarr/half/0"):
            self.assert_spares_all("also an input", "copy.toml", address, "out.zarr", "--force")
        shutil.copytree("out.zarr", "ours")
        for cause, change in (
            ("it holds /half/mine", lambda root: root.create_array("half/mine", data=np.ones(2))),
            ("/0 has the attribute note", lambda root: root["0"].attrs.update(note=1)),
            ("it holds /0/c/notes.txt", lambda root: Path("out.zarr/0/c/notes.txt").touch()),
            ("it holds another result, /more", lambda root: shutil.copytree("ours", "out.zarr/more")),
            # wine shows a link as the folder that it leads to.
            (
                "it holds another result, /link" if UNDER_WINE else "it holds /link",
                lambda root: os.symlink("../ours", "out.zarr/link"),
            ),
            ("Refocal did not write it", lambda root: zarr.create_group("out.zarr", overwrite=True)),
        ):
            change(zarr.open_group("out.zarr"))
            self.assert_spares_all(f"even --force will not replace it: {cause}", *RUN, "--force")
            shutil.rmtree("out.zarr")
            shutil.copytree("ours", "out.zarr")
        os.chmod("out.zarr", 0o750)
        os.chmod("out.zarr/zarr.json", 0o640)
        self.run_on_cpu(*RUN, "--force")
        self.assert_outputs()
        modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in Path().glob("out.zarr/**/*")}
        if not UNDER_WINE:  # Windows has no modes.
            self.assertEqual(modes, {(True, 0o750), (False, 0o640)})
        Path("file.zarr").write_text("mine")
        self.assert_spares_all("a file has its name", "p.toml", "in.h5", "file.zarr", "--force")

    def test_a_run_is_complete_only_with_all_its_chunks(self):
        self.run_on_cpu(*RUN)
        self.assertIn("complete already", self.run_on_cpu(*RUN, "--resume").stdout)
        os.remove("out.zarr/half/0/c/0/0/0")
        self.assertNotIn("complete already", self.run_on_cpu(*RUN, "--resume", "--force").stdout)
        self.assert_outputs()

    def test_it_goes_on_after_a_kill(self):
        self.make_inputs((1500, 8, 128))
        with self.halfway(*RUN, "--chunk=8KiB", "--compress=zstd", "--no-sync") as child:
            child.kill()
        self.assertFalse(Path("out.zarr").exists())
        self.assert_resumes(*RUN, "--compress=zstd")
        self.assert_outputs()

    def test_a_folder_that_appears_meanwhile_is_spared(self):
        self.make_inputs((1500, 8, 128))
        with self.halfway(*RUN, "--chunk=8KiB", "--no-sync") as child:
            zarr.create_group("out.zarr")
            self.assertIn("The finished result is kept", child.communicate()[1])
        self.assertEqual(os.listdir("out.zarr"), ["zarr.json"])
        shutil.rmtree("out.zarr")
        self.assert_resumes(*RUN)
        self.assert_outputs()


class Shares(Results):
    def prepare(self, pipeline, shape):
        Path("p.toml").write_text(pipeline)
        save("in.h5", self.random(shape))
        self.run_on_cpu("p.toml", "in.h5", "alone.zarr")

    def assert_as_alone(self):
        found, expected = (dict(opened(name).arrays()) for name in ("out.zarr", "alone.zarr"))
        self.assertEqual(set(found), set(expected))
        for name, array in expected.items():
            self.assert_same(found[name][...], array[...])
        self.assert_nothing_beside()

    def test_shards_write_one_store_over_an_earlier_one(self):
        self.prepare(AUTOFOCUS, (7, 32, 40))
        self.run_on_cpu("copy.toml", "in.h5", "out.zarr")
        for shard in (2, 0, 1):
            self.assertIn("missing" if shard < 2 else "nothing", self.refocal("merge", "out.zarr", status=2).stderr)
            self.run_on_cpu(*RUN, f"--shard={shard}/3", "--compress=gzip", "--force")
        self.assert_same(opened()["0"][...], self.read("in.h5"))
        chunk = Path("out.zarr.shares/result/0/c/6/0/0")
        chunk.rename("aside")
        self.assertIn("c/6/0/0 is missing", self.refocal("merge", "out.zarr", "--force", status=1).stderr)
        Path("aside").rename(chunk)
        self.refocal("merge", "out.zarr/", "--force", "--no-sync")
        self.assert_as_alone()

    @unittest.skipUnless(HAS_MPI, "needs mpirun, and a build with Open MPI")
    def test_ranks_write_one_store_in_several_passes(self):
        self.prepare(STOLT, (24, 20, 64))
        command = [*MPIRUN, "-n", "3", REFOCAL, "run", *RUN, "--device=cpu", "--no-sync", "--quiet"]
        ending = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
        self.assertEqual(ending.returncode, 0, ending.stderr)
        self.assert_as_alone()
