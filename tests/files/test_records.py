"""What a result says of its input and its pipeline, and that netCDF can open it."""

import os
import resource
import shutil
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import tomllib
from bench import Bench, save

FOCUS = "type = 'focus', method = 'angular-spectrum', wavelength = 5e-7, spacing = 1e-6"
RECORD = "#refs#/input"


def write_stages(stages, name="p.toml"):
    Path(name).write_text(f"stage = [{stages}]")


def own_attributes(item):
    return {name for name in item.attrs if not name.startswith(("refocal_", "DIMENSION_", "MATLAB_"))}


def cpu_seconds(work):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    work()
    return spent() - before


class Attributes(Bench):
    def test_only_those_that_still_hold_stay_and_the_rest_are_kept_apart(self):
        given = {"Operator": "Zoë", "units": "V", "sample_rate": 1e6, "order": "yx", "valid_range": [0, 200]}
        save("in.h5", self.random((4, 6)), attributes=given)
        with h5py.File("in.h5", "a") as file:
            file.attrs.update(site=np.bytes_("tank 2"), pitch=[1e-3, 2e-3])
            file["data"].attrs["link"] = file.ref
        for stages, source, output, stay in (
            ("", "in.h5", "out.h5", {"Operator", "units", "sample_rate", "order"}),
            ("", "in.h5[:, ::2]", "out.h5", {"Operator", "units"}),
            ("{ type = 'transpose' }", "in.h5", "out.h5", {"Operator", "units"}),
            ("{ type = 'fft' }", "in.h5", "out.h5", {"Operator"}),
            ("{ type = 'fft' }", "in.h5", "out.mat", {"Operator"}),
        ):
            write_stages(stages)
            self.run_on_cpu("p.toml", source, output, "--force")
            with self.subTest(stages=stages, source=source, output=output), h5py.File(output) as file:
                self.assertEqual(own_attributes(file["data"]), stay)
                self.assertEqual(own_attributes(file[RECORD]), given.keys() - stay)
                for name, value in given.items():
                    self.assert_same(file["data" if name in stay else RECORD].attrs[name], value)
                self.assertEqual(file.attrs["site"], b"tank 2")
                self.assertEqual("pitch" in file.attrs, "order" in stay)
                self.assert_same(file["/" if "order" in stay else f"{RECORD}/file"].attrs["pitch"], [1e-3, 2e-3])

    def test_the_record_survives_a_further_run_unless_it_is_declined(self):
        save("in.h5", self.random((4, 6)), attributes={"sample_rate": 1e6})
        write_stages("{ type = 'demean' }")
        self.run_on_cpu("p.toml", "in.h5", "first.h5")
        self.run_on_cpu("p.toml", "first.h5", "second.h5")
        self.run_on_cpu("p.toml", "first.h5", "bare.h5", "--no-attributes")
        with h5py.File("second.h5") as file:
            self.assertEqual(file[f"{RECORD}/input"].attrs["sample_rate"], 1e6)
        self.assertNotIn(b"sample_rate", Path("bare.h5").read_bytes())

    def test_many_cost_in_proportion(self):
        for count in (1000, 10000):
            with h5py.File(f"{count}.h5", "w", libver="latest") as file:
                file.create_dataset("data", data=[1.0, 2]).attrs.update({f"key {i}": i for i in range(count)})
        write_stages("{ type = 'demean' }")
        for pipeline, output, holder in (("copy.toml", "o.h5", "data"), ("p.toml", "o.mat", RECORD)):
            few, many = (
                cpu_seconds(lambda words=(pipeline, name, output): self.run_on_cpu(*words, "--force"))
                for name in ("1000.h5", "10000.h5")
            )
            self.assertLess(many, 15 * few)
            with h5py.File(output) as file:
                self.assertEqual(len(own_attributes(file[holder])), 10000)


class NetCdf(Bench):
    def walk(self, group):
        for item in (group, *group.variables.values()):
            for name in item.ncattrs():
                item.getncattr(name)
        for variable in group.variables.values():
            self.assertEqual(np.shape(variable[...]), variable.shape)
        for inner in group.groups.values():
            self.walk(inner)

    def assert_opens(self, name, dataset="data"):
        with h5py.File(name) as file:
            expected = file[dataset][()]
        with netCDF4.Dataset(name) as file:
            self.walk(file)
            found = np.asarray(file[dataset][...])
            self.assert_same(found["r"] + 1j * found["i"] if found.dtype.names else found, expected)
            return file[dataset].dimensions

    def test_it_opens_every_kind_of_result(self):
        save("in.h5", self.random((6, 8, 8)))
        with h5py.File("in.h5", "a") as file:
            file["frame"] = np.arange(6.0)
            file["frame"].make_scale("frame")
            file["data"].dims[0].attach_scale(file["frame"])
        np.save("k.npy", self.random((3, 3), "c16"))
        for stages in (
            "",
            "{ type = 'transpose', order = [1, 2, 0] }",
            "{ type = 'cast', to = 'float16' }",
            "{ type = 'fft' }, { type = 'cast', to = 'int16' }",
            "{ type = 'convolve', kernel = 'k.npy' }",
            "{ type = 'reduce', op = 'sum', axes = [0, 1, 2] }",
            f"{{ {FOCUS}, distance = 'auto', search = [1e-6, 4e-5] }}",
        ):
            write_stages(stages)
            for number, form in enumerate(([], ["--compress=gzip"], ["--parts=3"], ["--shard=0/1"])):
                dataset = "Amplitude" if number % 2 else "scan/image"
                with self.subTest(stages=stages, form=form):
                    self.run_on_cpu("p.toml", "in.h5", f"{number}.h5:/{dataset}", "--force", *form)
                    if "--shard=0/1" in form:
                        self.refocal("merge", f"{number}.h5", "--force", "--no-sync")
                    if "int16" in stages:
                        with netCDF4.Dataset(f"{number}.h5") as file:
                            self.assertEqual(file[dataset][...].shape, (6, 8, 8))
                    else:
                        self.assert_opens(f"{number}.h5", dataset)

    def test_axes_of_equal_length_keep_their_own_coordinates(self):
        save("in.h5", self.random((8, 8, 8)))
        write_stages(f"{{ {FOCUS}, distance = 'auto', search = [1e-6, 4e-5] }}")
        self.run_on_cpu("p.toml", "in.h5", "out.nc")
        self.assertEqual(self.assert_opens("out.nc", "distance"), ("dim_0",))
        self.assertEqual(self.assert_opens("out.nc"), ("dim_0", "y", "x"))
        self.assertEqual([axis["name"] for axis in self.plan("copy.toml", "out.nc")["axes"]], ["", "y", "x"])

    def test_it_opens_a_result_with_attributes_of_every_type(self):
        lists = np.array([np.arange(2), np.arange(3)], h5py.vlen_dtype("i8"))
        given = {"flag": True, "complex": 1j, "half": np.float16(1), "matrix": np.eye(3), "opaque": np.void(b"ab")}
        given |= {"record": np.ones(2, "f4,i2"), "nothing": h5py.Empty("f4"), "none": np.ones(0), "lists": lists}
        given |= {"words": ["a", "bc"], "table": [["a", "bc"]], "latin": np.bytes_(b"\xe9"), "flags": np.eye(2) > 0}
        given |= {"n" * 300: 1, b"caf\xe9": 2, "a/b": np.eye(2), "large": np.arange(1e4), "_Netcdf4Dimid": 7}
        with h5py.File("in.h5", "w", libver="latest") as file:
            for item in (file, file.create_dataset("data", data=self.random((4, 6)))):
                item.attrs.update(given)
        write_stages("{ type = 'demean' }")
        for pipeline in ("copy.toml", "p.toml"):
            self.assertEqual(self.run_on_cpu(pipeline, "in.h5", "out.h5", "--force").stderr, "")
            self.assert_opens("out.h5")
            with h5py.File("out.h5") as file:
                self.assert_same(file[f"{RECORD}/matrix"][()], np.eye(3))

    def test_a_time_axis_keeps_its_calendar(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("time", 4)
            file.createDimension("place", 3)
            time = file.createVariable("time", "f8", ["time"])
            time.setncatts({"units": "days since 2000-01-01", "calendar": "360_day"})
            time[:] = [0, 30, 60, 90]
            file.createVariable("data", "f4", ["time", "place"])[:] = self.random((4, 3))
        write_stages("{ type = 'select', index = '[1:]' }, { type = 'demean' }, { type = 'transpose' }")
        self.run_on_cpu("p.toml", "in.nc[::2]", "out.nc", "--no-attributes")
        self.assertEqual(self.assert_opens("out.nc")[1], "time")
        with netCDF4.Dataset("out.nc") as file:
            (date,) = netCDF4.num2date(file["time"][:], file["time"].units, file["time"].calendar)
        self.assertEqual((date.month, date.day), (3, 1))

    def test_a_time_axis_keeps_its_nanoseconds(self):
        ticks = 1_700_000_000_000_000_001 + 10 * np.arange(8)
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("time", 8)
            file.createVariable("time", "i8", ["time"])[:] = ticks
            file.createVariable("data", "f4", ["time"])[:] = self.random(8)
        write_stages("{ type = 'select', index = '[1:]' }, { type = 'demean' }")
        self.run_on_cpu("p.toml", "in.nc[::2]", "out.nc")
        self.run_on_cpu("copy.toml", "out.nc[::-1]", "again.nc")
        with netCDF4.Dataset("again.nc") as file:
            self.assertEqual(file["time"][:].tolist(), ticks[6:0:-2].tolist())


class Pipelines(Bench):
    def recorded(self, result):
        with h5py.File(result) as file:
            return tomllib.loads(file.attrs["refocal_pipeline"])

    def test_defaults_are_recorded_and_run_again(self):
        save("in.h5", self.random((8, 8)))
        write_stages(
            "{ type = 'convolve', kernel = [1, 2] }, { type = 'map', expr = '2 * x' }, { type = 'fft' }, "
            f"{{ {FOCUS}, distance = 1e-5 }}, {{ type = 'rescale' }}"
        )
        self.run_on_cpu("p.toml", "in.h5", "out.h5")
        convolve, _, fft, focus, rescale = self.recorded("out.h5")["stage"]
        self.assertEqual((convolve["shape"], convolve["boundary"], convolve["correlate"]), ("same", "zero", False))
        self.assertEqual((fft["axes"], rescale["range"]), ([-1], "auto"))
        self.assertLessEqual({"index", "pad", "band_limit", "goal"}, focus.keys())
        self.assertEqual(self.run_on_cpu("out.h5", "in.h5", "again.h5").stderr, "")
        self.assertEqual(self.recorded("again.h5"), self.recorded("out.h5"))
        self.refocal("compare", "again.h5", "out.h5", "--tolerance=0")

    def test_an_automatic_precision_stays_automatic_for_wider_data(self):
        np.save("narrow.npy", np.ones(2, "u2"))
        np.save("wide.npy", np.array([2**24 + 1, 0], "i4"))
        self.run_on_cpu("copy.toml", "narrow.npy", "auto.h5")
        self.run_on_cpu("copy.toml", "narrow.npy", "single.h5", "--precision=single")
        for precision, first in (("auto", 2**24 + 1), ("single", 2**24)):
            self.assertEqual(self.recorded(f"{precision}.h5")["engine"], {"precision": precision})
            self.run_on_cpu(f"{precision}.h5", "wide.npy", "again.h5", "--force")
            with h5py.File("again.h5") as file:
                self.assertEqual(float(file["data"][0]), first)

    def test_defaults_that_follow_other_options_are_recorded_as_auto(self):
        save("in.h5", self.random((8, 32)))
        write_stages(
            "{ type = 'bandpass', band = [0.1, 0.4], sample_rate = 1 }, "
            "{ type = 'focus', method = 'stolt', spacing = 1, speed = 1, sample_rate = 1 }"
        )
        self.run_on_cpu("p.toml", "in.h5", "out.h5")
        bandpass, stolt = self.recorded("out.h5")["stage"]
        self.assertEqual({bandpass["taper"], stolt["taper"], stolt["z"]}, {"auto"})
        self.run_on_cpu("out.h5", "in.h5", "again.h5")
        self.refocal("compare", "again.h5", "out.h5", "--tolerance=0")

    def test_no_byte_of_any_output_names_a_folder(self):
        job = Path("patient-0042/job").resolve()
        (job / "out").mkdir(parents=True)
        save(job / "in.h5", self.random((6, 8)))
        with h5py.File(job / "in.h5", "a") as file:
            file.attrs.update(NX_class="NXroot", file_name=str(job / "in.h5"), refocal_input=str(job / "raw.h5"))
        np.save(job / "k.npy", self.random((3, 3)))
        write_stages(f"{{ type = 'convolve', kernel = '{job}/k.npy' }}", job / "p.toml")
        for name, flags in (
            ("a.h5", ["--preview", job / "out/a.png", "--trace", job / "out/a.json", "--scratch", job]),
            ("b.h5", ["--parts=2"]),
            ("c.mat", ["--compress=gzip"]),
            ("d.h5", ["--shard=0/1"]),
        ):
            self.run_on_cpu(job / "p.toml", job / "in.h5", job / "out" / name, *flags)
        self.refocal("merge", job / "out/d.h5")
        written = [path for path in (job / "out").rglob("*") if path.is_file()]
        self.assertEqual(len(written), 9)
        for path in written:
            self.assertNotIn(b"patient-0042", path.read_bytes(), path)

    def test_a_large_array_is_named_from_the_result_and_moves_with_it(self):
        os.makedirs("study/out")
        np.save("in.npy", self.random((2100, 2000)))
        np.save("study/dark.npy", self.random((2100, 2000)))
        write_stages("{ type = 'map', expr = 'x - dark', inputs = { dark = 'study/dark.npy[::-1]' } }")
        for output, name in (("study/out/a.h5", "../dark.npy[::-1]"), ("study/b.h5", "./dark.npy[::-1]")):
            self.run_on_cpu("p.toml", "in.npy", output)
            self.assertEqual(self.recorded(output)["stage"][0]["inputs"]["dark"], name)
        shutil.move("study", "moved")
        Path("printed.toml").write_text(self.refocal("info", "moved/out/a.h5", "--pipeline").stdout)
        for pipeline in ("moved/out/a.h5", "moved/b.h5", "printed.toml"):
            self.run_on_cpu(pipeline, "in.npy", "again.h5", "--force")
            self.refocal("compare", "again.h5", "moved/b.h5", "--tolerance=0")

    def test_a_cuda_source_is_named_from_the_result(self):
        save("in.h5", self.random((8, 8)))
        os.mkdir("out")
        shutil.copy(Path(__file__).parents[2] / "data/despeckle.cu", "k.cu")
        write_stages("{ type = 'cuda', source = 'k.cu', entry = 'despeckle', halo = 1, parameters.threshold = 1 }")
        if self.refocal("plan", "copy.toml", "in.h5").stderr:
            self.skipTest("needs a GPU")
        self.refocal("run", "p.toml", "in.h5", "out/a.h5")
        self.assertEqual(self.recorded("out/a.h5")["stage"][0]["source"], "../k.cu")
        self.refocal("run", "out/a.h5", "in.h5", "again.h5")
        self.refocal("compare", "again.h5", "out/a.h5", "--tolerance=0")
