"""The many ways in which HDF5 files hold an array: types, detectors' filters, and NeXus."""

import itertools
import os
import struct
from pathlib import Path

import h5py
import numpy as np
from bench import Bench, save

BITSHUFFLE, BLOSC, LZ4 = 32008, 32001, 32004
WITHOUT_PLUGINS = os.environ | {"HDF5_PLUGIN_PATH": "."}


def pair(array, real, imaginary, dtypes=("f4", "f4"), order=1):
    records = np.empty(array.shape, list(zip((real, imaginary), dtypes, strict=True))[::order])
    records[real], records[imaginary] = array.real, array.imag
    return records


class Types(Bench):
    def setUp(self):
        super().setUp()
        self.array = np.round(self.random((5, 9), "c8"))

    def test_members_that_are_the_parts_of_complex_numbers(self):
        names = [("I", "Q"), ("Real", "Imaginary"), ("real_part", "imag_part"), ("InPhase", "Quadrature"), ("r", "i")]
        dtypes = [("i2", "i2"), (">f4", "<f4"), ("f4", "f8"), ("f8", "f2")]
        for number, (parts, kinds) in enumerate(itertools.product(names, dtypes)):
            with self.subTest(parts=parts, kinds=kinds):
                storage = {"chunks": (2, 4), "compression": "gzip"} if number % 3 else {}
                save("in.h5", pair(self.array, *parts, kinds, (1, -1)[number // 2 % 2]), f"x{number}", **storage)
                self.assert_same(self.read(f"in.h5:/x{number}"), self.array)
        save("in.h5", pair(self.array, "r", "i", ("f4", "i4")), "radius_and_index")
        self.assert_refused("records {r, i}", "in.h5:/radius_and_index")

    def test_a_group_of_two_parts(self):
        for number, (real, imaginary) in enumerate([("scan/real", "scan/imag"), ("Re", "Im")]):
            name = f"{number}.h5"
            save(name, (2 * self.array.real).astype("i2"), real, {"scale_factor": 0.5}, compression="gzip")
            save(name, self.array.imag, imaginary)
            save(name, 5e6, "rate")
            self.assert_reads(name, self.array)
            self.assert_reads(f"{name}:/{imaginary}", self.array.imag)
            self.assertIn("complex128", self.refocal("info", name).stdout)

    def test_i_and_q_are_parts_only_if_their_group_is_named(self):
        with h5py.File("in.h5", "w") as file:
            file.update({"scan/I": self.array.real, "scan/Q": self.array.imag, "odd/re": [1, 2], "odd/im": [1, 2, 3]})
        self.assert_reads("in.h5:/scan", self.array)
        self.assert_refused("/scan/I", "in.h5")
        self.assert_refused("is a group", "in.h5:/odd")

    def test_the_axes_of_an_array_type_come_last(self):
        storages = [{}, {"chunks": (2, 3), "compression": "gzip", "shuffle": True}, {"compression": "lzf"}]
        for number, (dtype, storage) in enumerate(itertools.product(["u1", ">i2", "c8", "g"], storages)):
            with self.subTest(dtype=dtype, storage=storage):
                array = self.random((5, 4, 3, 20)).astype(dtype)
                with h5py.File("in.h5", "a") as file:
                    file.create_dataset(f"x{number}", (5, 4), (dtype, (3, 20)), **storage)[...] = array
                self.assert_same(self.read(f"in.h5:/x{number}", "--chunk=700"), array)
                self.assert_same(self.read(f"in.h5:/x{number}[1:, :, 2, 3:9]"), array[1:, :, 2, 3:9])


class DetectorFilters(Bench):
    def assert_reads_without_plugins(self, address, expected):
        self.run_on_cpu("copy.toml", address, "out.h5", "--force", "--precision=double", env=WITHOUT_PLUGINS)
        with h5py.File("out.h5") as file:
            self.assert_same(file["data"][()], expected)

    def test_bitshuffle_as_its_own_plugin_writes_it(self):
        options = itertools.product(["u1", ">u2", "u4", "f8", "c16"], [(0, 2), (8, 2), (1000, 2), (0, 0), (64, 0)])
        for number, (dtype, settings) in enumerate(options):
            with self.subTest(dtype=dtype, settings=settings):
                array = self.random((3, 97, 101) if number % 3 else (3, 2, 3), dtype)
                chunks = (self.rng.integers(1, 3), *array.shape[1:])
                save("in.h5", array, f"x{number}", chunks=chunks, compression=BITSHUFFLE, compression_opts=settings)
                self.assert_reads_without_plugins(f"in.h5:/x{number}", array)

    def test_coordinates_may_have_it_too(self):
        save("in.h5", np.arange(20.0), "x", compression=BITSHUFFLE, compression_opts=(0, 2))
        with h5py.File("in.h5", "a") as file:
            file.create_dataset("data", (20,), "f4").dims[0].attach_scale(file["x"])
        self.run_on_cpu("copy.toml", "in.h5", "out.h5", env=WITHOUT_PLUGINS)
        with h5py.File("out.h5") as file:
            self.assert_same(file["data"].dims[0][0][:], np.arange(20))

    def test_lz4_blocks_that_are_compressed_or_not(self):
        # A 7, a match that repeats it 14 times, and five bytes as they are.
        blocks = [b"\x1a\x07\x01\x00\x50abcde", b"xyz"]
        chunk = struct.pack(">QI", 23, 20) + b"".join(struct.pack(">I", len(block)) + block for block in blocks)
        with h5py.File("in.h5", "w") as file:
            data = file.create_dataset("data", (23,), "u1", chunks=(23,), compression=LZ4, allow_unknown_filter=True)
            data.id.write_direct_chunk((0,), chunk)
        self.assert_reads_without_plugins("in.h5", list(b"\7" * 15 + b"abcdexyz"))

    def test_lzf_and_blosc_as_h5py_and_pytables_write_them(self):
        array = np.arange(3 * 5000, dtype="u2").reshape(3, 5000) // 7
        codecs = [{"compression": BLOSC, "compression_opts": (0, 0, 0, 0, 5, 1, codec)} for codec in range(6)]
        for number, storage in enumerate([{"compression": "lzf", "shuffle": True}, *codecs]):
            with self.subTest(storage=storage):
                save("in.h5", array, f"x{number}", chunks=(2, 4000), **storage)
                self.assert_reads_without_plugins(f"in.h5:/x{number}", array)
                with h5py.File("in.h5", "a") as file:
                    skipped, good = file[f"x{number}"].id.read_direct_chunk((0, 0))
                    self.assertEqual(skipped, 0)
                    file[f"x{number}"].id.write_direct_chunk((0, 0), b"\xff" * 20 + good[20:])
                self.assert_refused(f"x{number}", f"in.h5:/x{number}", status=1)
                for leftover in Path().glob("refused.h5.unfinished/*"):
                    leftover.unlink()

    def test_a_damaged_chunk_is_named(self):
        save("in.h5", self.random((2, 9000), "u2"), chunks=(1, 9000), compression=BITSHUFFLE, compression_opts=(0, 2))
        with h5py.File("in.h5") as file:
            _, good = file["data"].id.read_direct_chunk((1, 0))
        # The total, the size of a block, and the length of the first.
        for bad in [good[:5], good[:-20], *(good[:at] + b"\x7f" + good[at + 1 :] for at in (2, 8, 11, 12, 15))]:
            with h5py.File("in.h5", "a") as file:
                file["data"].id.write_direct_chunk((1, 0), bad)
            self.assert_refused("its chunk at [1, 0] is damaged", "in.h5", status=1)
            for leftover in Path().glob("refused.h5.unfinished/*"):
                leftover.unlink()


class NexusWithoutDefaults(Bench):
    def add_data(self, path, signal="counts", **attributes):
        array = self.random((4, 6))
        with h5py.File("in.nxs", "a") as file:
            group = file.create_group(path)
            group.update({signal: array, "errors": array + 1, "y": np.arange(4.0), "x": np.arange(6.0)})
            group.attrs.update(NX_class="NXdata", **attributes)
            group.parent.attrs["NX_class"] = "NXentry"
        return array

    def test_the_only_signal_is_the_obvious_array(self):
        array = self.add_data("entry/plot")
        with h5py.File("in.nxs", "a") as file:
            file["entry/plot/counts"].attrs.update(signal=1, axes="y:x")
            file["entry/again"] = file["entry/plot"]
        self.assert_reads("in.nxs", array)
        self.assertEqual([axis["name"] for axis in self.plan("copy.toml", "in.nxs")["axes"]], ["y", "x"])

    def test_several_signals_are_listed_and_an_entry_chooses(self):
        self.add_data("first/plot", "data")
        array = self.add_data("second/plot", "data_000001")
        self.assert_refused("/first/plot/data (4 x 6 float32), /second/plot/data_000001 (4 x 6 float32)", "in.nxs")
        self.assert_reads("in.nxs:/second", array)
        with h5py.File("in.nxs", "a") as file:
            file.attrs["default"] = "second"
        self.assert_reads("in.nxs", array)
