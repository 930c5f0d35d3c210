"""Missing and scaled values of netCDF and NeXus, and which dataset a file's name alone means."""

import itertools
import json

import h5py
import netCDF4
import numpy as np
import scipy.io
from bench import Bench, save


class Netcdf(Bench):
    def test_missing_values_are_those_of_netcdf4(self):
        marks = [
            {},
            {"missing_value": [3, 4]},
            {"valid_range": [2, 5]},
            {"valid_min": 2, "scale_factor": 0.5, "add_offset": 7.0},
            {"valid_max": 5, "_FillValue": 1},
        ]
        cases = list(itertools.product(["i2", "u2", ">i4", "u4", "i8", "u8", "f4", "f8"], marks))
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("x", 9)
            for number, (dtype, attributes) in enumerate(cases):
                order = "big" if dtype[0] == ">" else "native"
                variable = file.createVariable(
                    f"v{number}", dtype, ["x"], fill_value=attributes.get("_FillValue"), endian=order
                )
                variable[:7] = np.arange(7)
                for name, value in attributes.items():
                    if name != "_FillValue":
                        variable.setncattr(name, value if isinstance(value, float) else np.array(value, dtype[-2:]))
        with netCDF4.Dataset("in.nc") as file:
            expected = [file[f"v{number}"][:].astype("f8").filled(np.nan) for number in range(len(cases))]
        for number, values in enumerate(expected):
            with self.subTest(case=cases[number]):
                self.assert_same(self.read(f"in.nc:/v{number}"), values)
        self.assert_refused("only the length of a netCDF dimension", "in.nc:/x")

    def test_bytes_have_no_default_fill_and_whole_wide_integers_are_not_rounded(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("x", 2)
            file.createVariable("image", "u1", ["x"])[:] = [0, 255]
            file.createVariable("ticks", "i8", ["x"])[:] = [2**60 + 1, 0]
        self.assert_reads("in.nc:/image", [0, 255])
        request = {"type": "read", "protocol": 1, "version": self.refocal("--version").stdout.split()[1]}
        lines = f"{json.dumps(request)}\n{json.dumps({'type': 'region', 'first': [0], 'count': [2]})}\n"
        sent = self.refocal("serve", "in.nc:/ticks", input=lines, encoding="latin-1").stdout.encode("latin-1")
        self.assert_same(np.frombuffer(sent[-16:], "i8"), [2**60 + 1, 0])

    def test_a_variable_has_the_whole_length_of_its_unlimited_dimensions(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            for name, length in (("t", None), ("u", None), ("x", 90)):
                file.createDimension(name, length)
            file.createVariable("t", "i8", ["t"])[:3] = [1, 2, 3]
            file.createVariable("u", "f8", ["u"])[:4] = [1, 2, 3, 4]
            file.createGroup("g").createVariable("longest", "f4", ["t"])[:5] = 1
            file.createVariable("rows", "i2", ["t", "x"])[:2] = self.random((2, 90), "i2")
            file.createVariable("bytes", "u1", ["u"])[:1] = 7
            file.createVariable("unwritten", "f4", ["t", "x"])
            file.createVariable("corner", "f8", ["t", "u"])[:2, :3] = 5
        with netCDF4.Dataset("in.nc") as file:
            names = ("t", "g/longest", "rows", "bytes", "unwritten")
            expected = {name: file[name][:].astype("f8").filled(np.nan) for name in names}
        expected["corner"] = np.pad(np.full((2, 3), 5.0), ((0, 3), (0, 1)), constant_values=np.nan)
        for name, values in expected.items():
            self.assert_reads(f"in.nc:/{name}", values)
        self.assertEqual([axis["name"] for axis in self.plan("copy.toml", "in.nc:/corner")["axes"]], ["", "u"])
        self.assertIn("5 x 90", self.refocal("info", "in.nc:/rows").stdout)

    def test_a_variable_may_have_the_name_of_a_dimension_whose_coordinates_it_is_not(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("x", 2)
            file.createDimension("y", 3)
            file.createVariable("y", "f4", ["x", "y"])[:] = 4
        for address in ("in.nc", "in.nc:/y", "in.nc:/_nc4_non_coord_y"):
            self.assert_reads(address, np.full((2, 3), 4))
        self.assertNotIn("_nc4", self.refocal("info", "in.nc").stdout)

    def test_a_fill_value_never_rounds_wide_integers(self):
        with netCDF4.Dataset("in.nc", "w") as file:
            file.createDimension("x", 2)
            for name, values in (("whole", [2**60 + 1, 0]), ("gap", [2**60 + 1, -1]), ("small", [5, -1])):
                file.createVariable(name, "i8", ["x"], fill_value=-1)[:] = values
        self.run_on_cpu("copy.toml", "in.nc:/whole", "out.h5")
        with h5py.File("out.h5") as file:
            self.assertEqual(file["data"][()].tolist(), [2**60 + 1, 0])
        self.assert_refused("would round its integers", "in.nc:/gap")
        self.assert_reads("in.nc:/small", [5, np.nan])

    def test_a_range_in_unpacked_units(self):
        packing = {"scale_factor": -0.5, "add_offset": 100.0, "valid_range": [98.5, 99.5]}
        save("in.h5", np.arange(5, dtype="i2"), attributes=packing)
        self.assert_reads("in.h5", [np.nan, 99.5, 99, 98.5, np.nan])

    def test_other_files_keep_these_values(self):
        save("in.h5", np.array([1, 65535], "u2"), attributes={"valid_range": [0, 9]}, fillvalue=65535)
        self.assert_reads("in.h5", [1, 65535])
        with h5py.File("result.h5", "w") as file:
            file.attrs["_NCProperties"] = "version=2"
            file.create_dataset("data", data=[1, 65535], dtype="u2").attrs.update(refocal_version="0.1.0", valid_max=9)
        self.assert_reads("result.h5", [1, 65535])


class Nexus(Bench):
    def write(self, fields=None, attributes=None, axes="angle"):
        with h5py.File("in.nxs", "w") as file:
            file.attrs["default"] = "plot"
            group = file.create_group("plot")
            group.attrs.update(NX_class="NXdata", signal="counts", axes=axes)
            group.update({"counts": np.array([1, 2, 3], "u2"), "angle": np.array([0, 1, 2], "i1")} | (fields or {}))
            group["counts"].attrs.update(attributes or {})

    def test_each_spelling_of_scale_and_offset(self):
        for names in (
            ("counts_scaling_factor", "counts_offset"),
            ("counts_scale_factor", "counts_offset"),
            ("scaling_factor", "offset"),
        ):
            self.write(dict(zip(names, (0.5, [10, 10, 10]), strict=True)))
            self.assert_reads("in.nxs", [5.5, 6, 6.5])
            self.assert_reads("in.nxs:/plot/angle", [0, 1, 2])
        self.write(attributes={"scaling_factor": 0.5, "offset": 10})
        self.assert_reads("in.nxs", [5.5, 6, 6.5])

    def test_a_link_leads_to_the_scale_too(self):
        for fields, attributes in (({"scaling_factor": 2, "offset": 1}, {}), ({}, {"scaling_factor": 2, "offset": 1})):
            self.write(fields, attributes)
            with h5py.File("in.nxs", "a") as file:
                file.create_group("entry").attrs["NX_class"] = "NXentry"
                file.update({"soft": h5py.SoftLink("plot/counts"), "entry/twice": h5py.SoftLink("/soft")})
                file["hard"] = file["entry/hard"] = file["plot/counts"]
            with h5py.File("link.h5", "w") as file:
                file.attrs["NX_class"] = "NXroot"
                file.update({name: h5py.ExternalLink("in.nxs", name) for name in ("plot/counts", "soft", "hard")})
                file["near"] = h5py.SoftLink("/soft")
            for name in ("soft", "hard", "entry/twice", "entry/hard"):
                self.assert_same(self.read(f"in.nxs:/{name}"), [4, 6, 8])
            for name in ("plot/counts", "soft", "hard", "near"):
                self.assert_same(self.read(f"link.h5:/{name}"), [4, 6, 8])

    def test_the_scale_may_lie_beside_a_link_on_the_way(self):
        save("frames.h5", [1, 2, 3])
        save("frames.h5", [4, 8, 12], "angle")
        outside = {"counts": h5py.ExternalLink("frames.h5", "data"), "angle": h5py.ExternalLink("frames.h5", "angle")}
        self.write(outside | {"scaling_factor": 2, "angle_scaling_factor": 0.25})
        with h5py.File("link.h5", "w") as file:
            file["data"] = h5py.ExternalLink("in.nxs", "/plot/counts")
        self.assert_reads("link.h5", [2, 4, 6])
        self.assertEqual(self.plan("copy.toml", "in.nxs")["axes"][0]["coordinates"], [1, 2, 3])

    def test_groups_that_share_a_dataset_each_have_their_own_scale(self):
        self.write({"scaling_factor": 2})
        with h5py.File("in.nxs", "a") as file:
            for name in ("raw", "other"):
                file.create_group(name).attrs.update(NX_class="NXdata", signal="counts")
            file["raw/counts"] = file["other/counts"] = file["data"] = file["plot/counts"]
            file["other/scaling_factor"] = 3
        for group, factor in (("raw", 1), ("plot", 2), ("other", 3)):
            self.assert_same(self.read(f"in.nxs:/{group}"), factor * np.arange(1, 4))
        self.assert_refused("scale it in different ways", "in.nxs:/data")

    def test_what_is_no_single_scale(self):
        self.write({"counts_scaling_factor": [1, 2, 3]})
        self.assert_refused("its NeXus field counts_scaling_factor is not one number", "in.nxs")
        self.write({"offset": [4, 5, 6]}, {"offset": [0, 0, 1]}, axes="offset")
        self.assert_reads("in.nxs", [1, 2, 3])

    def test_coordinates_are_unpacked_too(self):
        self.write({"angle_scaling_factor": 0.25, "angle_offset": 4})
        report = json.loads(self.run_on_cpu("copy.toml", "in.nxs", "out.h5", "--json").stdout)
        self.assertEqual(report["axes"][0]["name"], "angle")
        with h5py.File("out.h5") as file:
            self.assert_same(file["angle"][()], [1, 1.25, 1.5])


class ObviousArray(Bench):
    def test_metadata_is_not_taken_for_data_that_cannot_be_read(self):
        records = np.ones((3, 4), [("level", "f4"), ("label", "S4")])
        for number, image in enumerate((records, records.ravel(), np.zeros(5, "V300"))):
            save(f"{number}.h5", image, "Image")
            save(f"{number}.h5", np.zeros((600, 1), "u1"), "Metadata")
            self.assert_refused(f"the data of {number}.h5 may be /Image, which holds", f"{number}.h5")
            self.assert_reads(f"{number}.h5:/Metadata", np.zeros((600, 1)))
        firings = np.empty(2, "O")
        firings[:] = [np.ones((20, 30)), np.ones((20, 31))]
        scipy.io.savemat("in.mat", {"firings": firings, "angles": [1.0, 2.0]})
        self.assert_refused("may be /firings, which holds a cell array", "in.mat")

    def test_a_table_or_text_beside_an_image_is_passed_over(self):
        image = self.random((20, 30))
        save("in.h5", image, "image")
        save("in.h5", np.zeros(3, "f4,i4"), "settings")
        save("in.h5", np.full((90, 90), b"log"), "notes")
        self.assert_reads("in.h5", image)
        scipy.io.savemat("in.mat", {"image": image, "labels": np.array(["a", "b"], "O")})
        self.assert_reads("in.mat", image.T)

    def test_matlabs_cells_in_hdf5_count_by_what_they_hold(self):
        for length in (2, 2000):
            with h5py.File(f"{length}.mat", "w") as file:
                file["image"], file["#refs#/a"] = np.ones((20, 30)), np.ones(length)
                cell = file.create_dataset("c", data=[file["#refs#/a"].ref], dtype=h5py.ref_dtype)
                cell.attrs["MATLAB_class"] = np.bytes_("cell")
        self.assert_reads("2.mat", np.ones((20, 30)))
        self.assert_refused("may be /c, which holds a cell array", "2000.mat")
