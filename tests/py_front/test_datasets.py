"""A dataset means through h5py what it means in its file, and no output overwrites an input."""

import os
import resource
from pathlib import Path
from unittest import mock

import h5py
import netCDF4
import numpy as np
import refocal
from support import Case

STORED = np.array([[100, 200, -32767], [-1, 0, 4000]], "i2")


class WithFiles(Case):
    def open(self, name="scan.h5", mode="a", **options):
        file = h5py.File(name, mode, **options)
        self.addCleanup(file.close)
        return file

    def virtual(self, file, sources):
        layout = h5py.VirtualLayout((len(sources), 3), "f4")
        for row, name in enumerate(sources):
            layout[row] = h5py.VirtualSource(name, "row", (3,))
        return file.create_virtual_dataset("joined", layout)


class Datasets(WithFiles):
    def fill(self, file):
        """Returns the names of datasets that differ from their stored numbers."""
        file.attrs["_NCProperties"] = np.bytes_("version=2")
        datasets = {
            "packed": (STORED, {"scale_factor": 0.01, "add_offset": 5.0, "_FillValue": np.int16(-1)}),
            "single": (STORED.astype(">i2"), {"scale_factor": np.float32(2), "missing_value": [100, 200]}),
            "unsigned": (STORED, {"_Unsigned": "true"}),
            "unwritten": (STORED, {"valid_max": 3000}),
            "wide": (np.array([5, -9223372036854775806]), {}),
            "logical": (np.array([0, 2], "u1"), {"MATLAB_class": np.bytes_("logical")}),
            "long": (STORED.astype(np.longdouble), {}),
            "parts": (np.array([(1, 2), (3, 4)], [("Im", ">f4"), ("Re", "<f4")]), {}),
            "pairs": (np.array([(1, 2)], [("IMAG", "i2"), ("REAL", "i2")]), {"scale_factor": 0.5}),
            "iq": (np.array([(1, 2), (3, 4)], [("Q", "i2"), ("I", "i2")]), {}),
            "mixed": (np.array([(0.1, 0.1)], [("Real_Part", "f4"), ("Imag_Part", "f8")]), {}),
            "scalar": (np.int16(3), {"add_offset": 0.5}),
            "plot/counts": (STORED[1], {}),
        }
        for name, (values, attributes) in datasets.items():
            file.create_dataset(name, data=values).attrs.update(attributes)
        file["plot"].attrs.update(NX_class="NXdata", signal="counts")
        file["plot"].update(scaling_factor=0.5, counts_offset=[2.0])
        for name, values in {"rows": STORED, "iq_rows": np.arange(12, dtype="i2").view("i2,i2").reshape(2, 3)}.items():
            element = np.dtype([("Q", "i2"), ("I", "i2")]) if values.dtype.names else values.dtype
            kind = h5py.h5t.py_create(np.dtype((element, (3,))))
            rows = h5py.h5d.create(file.id, name.encode(), kind, h5py.h5s.create_simple((2,)))
            rows.write(h5py.h5s.ALL, h5py.h5s.ALL, values, kind)
            file[name].attrs["scale_factor"] = 0.5
        return [*datasets, "rows", "iq_rows"]

    def test_as_the_input_and_in_options_it_is_what_its_file_gives(self):
        with h5py.File("scan.h5", "w") as file:
            names = self.fill(file)
        read = {name: refocal.read(f"scan.h5:/{name}") for name in names}
        self.assert_same(read["plot/counts"], np.array([0.5, 1, 2001]))
        in_memory, unflushed = self.open("absent.h5", "w", driver="core", backing_store=False), self.open("new.h5")
        for file in (in_memory, unflushed):
            self.fill(file)
        for file in (self.open(mode="r"), in_memory, unflushed):
            for name, values in read.items():
                with self.subTest(name=name, file=file.filename):
                    self.assert_same(self.start.run(file[name], chunk=8), self.start.run(values))
                    zeros = np.zeros(values.shape)
                    found = self.start.map("x + b", b=file[name]).run(zeros)
                    self.assert_same(found, self.start.map("x + b", b=values).run(zeros))
            self.assert_close(self.start.convolve(file["plot/counts"]).run([0.0, 1, 0]), read["plot/counts"])
            self.assert_same(self.start.run([file["packed"]])[0], read["packed"])

    def test_links_lead_to_its_scale_as_in_its_file(self):
        with h5py.File("scan.h5", "w") as file:
            file.create_group("plot").attrs.update(NX_class="NXdata", signal="counts")
            file["plot"].update(counts=[1, 2], scaling_factor=2, on=h5py.SoftLink("/raw"), on_scaling_factor=2)
            file.update(raw=[1, 2], hard=file["plot/counts"], soft=h5py.SoftLink("plot/on"))
        with h5py.File("link.h5", "w") as file:
            file.update({f"to_{name}": h5py.ExternalLink("scan.h5", name) for name in ("hard", "plot/counts")})
            file["near"] = h5py.SoftLink("/to_plot/counts")
        for file, names in (("scan.h5", ("hard", "soft")), ("link.h5", ("to_hard", "to_plot/counts", "near"))):
            for name in names:
                with self.subTest(name=name):
                    self.assert_same(refocal.read(f"{file}:/{name}"), np.array([2.0, 4]))
                    self.assert_same(self.start.run(self.open(file, "r")[name]), np.array([2.0, 4]))

    def test_a_netcdf_variable_is_as_long_as_its_dimension(self):
        with netCDF4.Dataset("scan.nc", "w") as file:
            file.createDimension("t", None)
            for name, length in (("t", 2), ("short", 1), ("none", 0), ("long", 3)):
                variable = file.createVariable(name, "f4", ["t"])
                for record in range(length):
                    variable[record] = 1
        file = self.open("scan.nc", "r")
        for name in file:
            expected = np.where(np.arange(3) < len(file[name]), 1, np.nan).astype("f4")
            self.assert_same(self.start.run(file[name], chunk=8), expected)

    def test_what_its_file_refuses_is_refused(self):
        file = self.open()
        file.create_dataset("text", data=np.array([72, 105], "u2")).attrs["MATLAB_class"] = np.bytes_("char")
        file.create_dataset("odd", data=[1, 2]).attrs["scale_factor"] = "half"
        Path("short.raw").write_bytes(bytes(4))
        file.create_dataset("external", (3,), "f4", external=[("short.raw", 0, 12)])
        for name, words in {"text": "holds text", "odd": "is not one number", "external": "too short"}.items():
            self.assertRaisesRegex(refocal.InputError, f"/{name} as the input.*{words}", self.start.run, file[name])

    def test_matlabs_empty_array(self):
        size = self.open().create_dataset("none", data=np.array([0, 3], "u8"))
        size.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_empty=1)
        self.assert_same(self.start.run(size), np.zeros((3, 0)))

    def test_a_missing_or_short_virtual_source_is_named(self):
        os.mkdir("scan")
        for name, length in (("a", 3), ("short", 2)):
            with h5py.File(f"scan/{name}.h5", "w") as file:
                file["row"] = np.ones(length, "f4")
        whole = self.virtual(self.open("scan/whole.h5"), ["a.h5", "a.h5"])
        self.assert_same(self.start.run(whole), np.ones((2, 3), "f4"))
        for name, words in (("absent", "absent.h5 is missing"), ("short", "short.h5:row is smaller")):
            joined = self.virtual(self.open(f"scan/with_{name}.h5"), ["a.h5", f"{name}.h5"])
            self.assertRaisesRegex(refocal.InputError, words, self.start.run, joined)
            self.assertRaisesRegex(refocal.InputError, words, self.start.convolve, joined)

    def test_a_source_outside_the_folder_must_be_asked_for(self):
        Path("scan").mkdir()
        with h5py.File("a.h5", "w") as file:
            file["row"] = np.ones(3, "f4")
        joined = self.virtual(self.open("scan/master.h5"), ["../a.h5"])
        with self.assertRaisesRegex(refocal.InputError, "a.h5 lies outside the folder of master.h5"):
            refocal.Pipeline().run(joined)
        with mock.patch.dict(os.environ, REFOCAL_TRUSTED_FOLDERS=str(Path.cwd())):
            self.assert_same(refocal.Pipeline().run(joined), np.ones((1, 3), "f4"))

    def test_a_gap_in_a_series_of_virtual_sources_is_named(self):
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        space = h5py.h5s.create_simple((0, 3), (h5py.h5s.UNLIMITED, 3))
        space.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (1, 1), (1, 3))
        creation.set_virtual(space, b"part%b.h5", b"row", h5py.h5s.create_simple((3,)))
        for number in range(3):
            with h5py.File(f"part{number}.h5", "w") as file:
                file["row"] = np.ones(3, "f4")
        with h5py.File("scan.h5", "w") as file:
            h5py.h5d.create(file.id, b"data", h5py.h5t.IEEE_F32LE, space, dcpl=creation)
        with h5py.File("scan.h5") as file:
            self.assert_same(self.start.run(file["data"]), np.ones((3, 3), "f4"))
        os.remove("part1.h5")
        self.assertRaisesRegex(refocal.InputError, "part1.h5 is missing", self.start.run, self.open(mode="r")["data"])

    def test_more_virtual_sources_than_may_be_open_are_refused(self):
        for number in range(60):
            with h5py.File(f"{number}.h5", "w") as file:
                file["row"] = np.ones(3, "f4")
        joined = self.virtual(self.open(), [f"{number}.h5" for number in range(60)])
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        self.start.run(self.frames)
        in_use = len(os.listdir("/proc/self/fd"))
        resource.setrlimit(resource.RLIMIT_NOFILE, (in_use + 40, limits[1]))
        self.assertRaisesRegex(refocal.InputError, "ulimit -n", self.start.run, joined)
        resource.setrlimit(resource.RLIMIT_NOFILE, (in_use + 100, limits[1]))
        for _ in range(2):
            self.assert_same(self.start.run(joined), np.ones((60, 3), "f4"))

    def test_an_output_that_would_read_back_scaled_is_refused(self):
        out = self.open().create_dataset("y", (3,), "f8")
        out.attrs["_FillValue"] = -1.0
        self.assert_same(self.start.run([1.0, 2, 3], out=out)[()], np.array([1.0, 2, 3]))
        out.attrs["scale_factor"] = 2.0
        self.assertRaisesRegex(refocal.InputError, "scale it", self.start.run, [1.0, 2, 3], out=out)

    def test_what_is_masked_is_missing(self):
        masked = np.ma.masked_less(STORED, 0)
        expected = np.where(STORED < 0, np.nan, STORED).astype("f4")
        self.assert_same(self.start.run(masked, chunk=8), expected)
        self.assert_same(self.start.run(list(masked)), expected)
        self.assert_same(self.start.map("x + b", b=masked).run(np.zeros((2, 3), "f4")), expected)
        self.assertRaisesRegex(refocal.InputError, "NaN", self.start.convolve(masked).run, self.frames)
        self.assertRaisesRegex(TypeError, "mask", self.start.run, expected, out=np.ma.zeros((2, 3), "f4"))

    def test_a_mask_never_rounds_wide_integers(self):
        ticks = np.array([2**60 + 1, 3])
        self.assertEqual(self.start.run(np.ma.array(ticks, mask=False)).tolist(), ticks.tolist())
        self.assert_same(self.start.run(np.ma.masked_greater(ticks, 9)), np.array([np.nan, 3]))
        for wide in (ticks, -ticks, ticks.astype("u8")):
            self.assertRaisesRegex(refocal.InputError, "round", self.start.run, np.ma.array(wide, mask=[0, 1]))


class DatasetsOnGpu(Datasets):
    device = "cuda"


class Overlaps(WithFiles):
    def assert_refused(self, x, out):
        self.assertRaisesRegex(refocal.InputError, "overlaps", self.start.run, x, out=out)
        zeros = np.zeros(out.shape, out.dtype)
        self.assertRaisesRegex(refocal.InputError, "overlaps", self.start.map("x + b", b=x).run, zeros, out=out)

    def test_two_mappings_of_one_file(self):
        np.save("x.npy", self.frames)
        os.link("x.npy", "link.npy")
        out = np.load("link.npy", mmap_mode="r+")
        for mode in ("r", "c"):
            x = np.load("x.npy", mmap_mode=mode)
            for given, written in ((x, out), (x[::-1], out), (x, out[::-1]), (x[:3], out[2:])):
                self.assert_refused(given, written)
        self.assert_same(np.load("x.npy"), self.frames)

    def test_an_output_in_a_file_that_the_pipeline_streams(self):
        values = self.random((32, 128, 128))
        np.save("x.npy", values)
        with h5py.File("x.h5", "w") as file:
            file["b"] = values
        mapped, zeros = np.load("x.npy", mmap_mode="r+"), np.zeros_like(values)
        capped = self.start.with_settings(host_memory="4MiB")
        with mock.patch.dict(os.environ, HDF5_USE_FILE_LOCKING="FALSE"), h5py.File("x.h5", "r+", locking=False) as file:
            for name, out in (("x.npy", mapped), ("x.npy", mapped[::-1]), ("x.h5", file["b"])):
                for pipeline in (capped.map("x + b", b=name), capped.with_inputs(b=name).map("x + b")):
                    self.assertRaisesRegex(
                        refocal.InputError, f"lies in the file of .*{name}", pipeline.run, zeros, out=out
                    )
        self.assert_same(np.load("x.npy"), values)
        # One that is held whole has been read before anything is written.
        self.start.map("x + b", b="x.npy:[::-1]").run(zeros, out=mapped)
        self.assert_same(np.load("x.npy"), values[::-1])

    def test_mappings_that_share_no_byte_are_taken(self):
        np.save("x.npy", self.frames)
        x = np.load("x.npy", mmap_mode="r")
        self.assert_same(np.asarray(self.start.map("-x").run(x, out=np.load("x.npy", mmap_mode="c"))), -self.frames)
        self.start.map("-x").run(x[:2], out=np.load("x.npy", mmap_mode="r+")[2:4])
        self.assert_same(np.load("x.npy")[2:4], -self.frames[:2])

    def test_a_dataset_by_two_ways(self):
        with h5py.File("scan.h5", "w") as file:
            file.update(row=np.ones(3, "f4"), other=np.zeros(3, "f4"))
        file = self.open()
        row, other = (np.memmap("scan.h5", "f4", "r+", file[name].id.get_offset(), 3) for name in ("row", "other"))
        self.assert_refused(self.open(mode="r+")["row"], file["row"])
        self.assert_refused(row, file["row"])
        self.assert_refused(file["row"], row)
        self.assert_refused(self.virtual(file, ["."]), row[None])
        self.assertRaisesRegex(refocal.InputError, "overlaps", refocal.select, file["joined"], 0, out=file["row"])
        self.assert_same(np.asarray(self.start.run(file["row"], out=other)), np.ones(3, "f4"))
