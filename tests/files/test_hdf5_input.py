import itertools
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from bench import REFOCAL, Bench, flip_byte, save


class Hdf5Input(Bench):
    def test_any_type_with_any_filters(self):
        filters = [
            {},
            {"chunks": (2, 5, 16)},
            {"chunks": (7, 1, 3), "compression": "gzip", "shuffle": True, "fletcher32": True},
            {"chunks": (1, 13, 30), "fletcher32": True},
            {"chunks": (3, 4, 5), "compression": "lzf"},
        ]
        for number, (dtype, storage) in enumerate(itertools.product(["u1", ">i2", ">f2", "f4", ">c8", "c16"], filters)):
            with self.subTest(dtype=dtype, storage=storage):
                array = self.random((7, 13, 30), dtype)
                save("in.h5", array, f"x{number}", **storage)
                self.assert_reads(f"in.h5:/x{number}", array)

    def test_a_checksum_before_the_compression_as_netcdf_has_it(self):
        array = self.random((9, 21), "i2")
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk((3, 7))
        creation.set_fletcher32()
        creation.set_shuffle()
        creation.set_deflate(4)
        with h5py.File("in.h5", "w", userblock_size=512) as file:
            space = h5py.h5s.create_simple(array.shape)
            h5py.h5d.create(file.id, b"data", h5py.h5t.STD_I16LE, space, dcpl=creation)
            file["data"][...] = array
        self.assert_reads("in.h5", array)

    def test_what_was_never_written_has_the_fill_value(self):
        with h5py.File("in.h5", "w", userblock_size=512) as file:
            file.create_dataset("dense", (4, 6), "f4", fillvalue=7)
            file.create_dataset("chunked", (4, 6), "f4", fillvalue=7, chunks=(2, 2), compression="gzip")[:2] = 1
        self.assert_reads("in.h5:/dense", np.full((4, 6), 7))
        self.assert_reads("in.h5:/chunked", np.repeat([1, 1, 7, 7], 6).reshape(4, 6))

    def test_what_has_no_fill_value_is_zero(self):
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk((1, 200))
        creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        with h5py.File("in.h5", "w") as file:
            h5py.h5d.create(file.id, b"data", h5py.h5t.IEEE_F32LE, h5py.h5s.create_simple((30, 200)), dcpl=creation)
            file["data"][:20] = 5
        self.assert_reads("in.h5", np.repeat([5, 5, 0], 2000).reshape(30, 200))

    def test_a_short_virtual_source_is_named(self):
        save("part.h5", self.random((6, 8)))
        for name, index in (("slab", np.s_[0:10]), ("whole", ...)):
            layout = h5py.VirtualLayout((10, 8), "f4")
            layout[...] = h5py.VirtualSource("part.h5", "data", (10, 8))[index]
            with h5py.File("in.h5", "a") as file:
                file.create_virtual_dataset(name, layout)
            self.assert_refused("part.h5:data is smaller", f"in.h5:/{name}")

    def test_a_gap_in_a_series_of_virtual_sources_is_named(self):
        array = self.random((8, 2, 5))
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        space = h5py.h5s.create_simple((0, 2, 5), (h5py.h5s.UNLIMITED, 2, 5))
        for module, letter in enumerate("ab"):
            space.select_hyperslab((0, module, 0), (h5py.h5s.UNLIMITED, 1, 1), (2, 1, 1), (2, 1, 5))
            creation.set_virtual(space, f"{letter}%b.h5".encode(), b"data", h5py.h5s.create_simple((2, 5)))
            for block in range(4):
                save(f"{letter}{block}.h5", array[2 * block : 2 * block + 2, module])
        with h5py.File("in.h5", "w") as file:
            h5py.h5d.create(file.id, b"data", h5py.h5t.IEEE_F32LE, space, dcpl=creation)
        self.assert_reads("in.h5", array)
        for letter in "ba":
            Path(f"{letter}1.h5").unlink()
            self.assert_refused(f"{letter}1.h5 is missing", "in.h5")

    def test_a_damaged_chunk_is_named(self):
        for number, storage in enumerate([{"compression": "gzip"}, {"fletcher32": True}]):
            name = f"{number}.h5"
            save(name, self.random((4, 500)), chunks=(1, 500), **storage)
            with h5py.File(name) as file:
                offset = file["data"].id.get_chunk_info(2).byte_offset
            flip_byte(name, offset + 300)
            self.assert_refused(f"{name}:/data: its chunk at [2, 0] is damaged", name, status=1)
            for leftover in Path().glob("refused.h5.unfinished/*"):
                leftover.unlink()

    def test_packed_values_are_unpacked(self):
        stored = np.array([[-1, -2, 0, 300]], "i2")
        packing = {"scale_factor": np.float32(0.5), "add_offset": np.float32(10), "_FillValue": np.int16(-1)}
        save("in.h5", stored, "signed", packing)
        save("in.h5", stored, "unsigned", packing | {"_Unsigned": "true"})
        save("in.h5", stored, "only_unsigned", {"_Unsigned": "true"})
        save("in.h5", stored, "nonsense", {"scale_factor": "half"})
        self.assert_reads("in.h5:/signed", [[np.nan, 9, 10, 160]])
        self.assert_reads("in.h5:/unsigned", [[np.nan, 32777, 10, 160]])
        self.assert_reads("in.h5:/only_unsigned", [[65535, 65534, 0, 300]])
        self.assert_refused("scale_factor is not one number", "in.h5:/nonsense")

    def test_selections_are_numpys(self):
        array = self.random((9, 20, 31))
        save("dense.h5", array)
        save("chunked.h5", array, chunks=(4, 3, 7), compression="gzip")
        for selection, index in {
            "[2:7, :, 8:20]": np.s_[2:7, :, 8:20],
            "[-1]": np.s_[-1],
            "[::-2, 3, 5::7]": np.s_[::-2, 3, 5::7],
            " [..., 0]": np.s_[..., 0],
            ":/data[1, 2, 3]": np.s_[1, 2, 3],
        }.items():
            for file in ("dense.h5", "chunked.h5"):
                self.assert_reads(file + selection, array[index])
        self.assert_refused("the selection has 9, but that axis has 9 samples", "dense.h5[9]")
        save("dense.h5", array[1], "named[0]")
        self.assert_reads("dense.h5:/named[0]", array[1])

    def test_chunks_across_the_frames_stay_within_the_cap(self):
        array = self.rng.integers(0, 4, (256, 512, 512), np.uint8)
        save("in.h5", array, chunks=(256, 16, 16), compression="gzip", compression_opts=1)
        Path("p.toml").write_text("stage = [{ type = 'fft', axes = [1, 2] }, { type = 'select', index = '[:, 0, 0]' }]")
        caps = ["--memory=16MiB", "--host-memory=24MiB", "--device=cpu"]
        self.assertIn("unpack the input", self.refocal("plan", "p.toml", "in.h5", *caps).stdout)
        self.assertNotIn("unpack the input", self.refocal("plan", "p.toml", "in.h5", "--device=cpu").stdout)
        Path("p.toml").write_text("stage = [{ type = 'reduce', op = 'sum', axes = [1, 2] }]")
        # From a small parent, since a child's peak starts at its parent's size.
        report = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
        command = [sys.executable, "-c", report, REFOCAL, "run", "p.toml", "in.h5", "out.h5", "--quiet", *caps]
        self.assertLess(int(subprocess.check_output(command)), 100 * 1024)
        with h5py.File("out.h5") as file:
            self.assert_same(file["data"][()], array.sum((1, 2)))

    def test_names_stay_text(self):
        array = self.random((3, 4))
        name = "a b: é$(x) 測.h5"
        save(name, array, "\x1b[2Jscan", {"note": "\x1b]0;title\x07"})
        self.assert_reads(name, array)
        self.assertIn("/\\x1b[2Jscan", self.refocal("info", name).stdout)
        save("latin.h5", array, b"\x9b2J")
        self.assertIn("/\\x9b2J", self.refocal("info", "latin.h5").stdout)
        self.assertNotIn("\x1b", self.refocal("info", "read.h5", "--pipeline").stdout)

    def test_statistics(self):
        save("in.h5", np.array([[1, np.nan, -3], [np.inf, 8, -np.inf]], "f4"), "real")
        save("in.h5", np.array([3 + 4j, 1], "c8"), "complex")
        save("in.h5", np.array([2**40 + 1, 2**40 + 3]), "wide")
        save("in.h5", np.zeros((0, 3)), "empty")
        out = self.refocal("info", "in.h5", "--stats").stdout
        self.assertIn("min -3, max 8, mean 2, 1 NaN, 2 Inf", out)
        self.assertIn("abs min 1, abs max 5, mean 2+2i, 0 NaN, 0 Inf", out)
        self.assertIn("mean 1.09951163e+12", out)
        self.assertIn("min nan, max nan, mean nan", out)
        self.assertIn("min 8, max 8", self.refocal("info", "in.h5:/real[1]", "--stats").stdout)

    def test_info_lists_data_then_coordinates_and_no_bookkeeping(self):
        save("in.h5", self.random((3, 8)), attributes={"sample_rate": 5})
        Path("p.toml").write_text("stage = [{ type = 'coordinates', axis = -1, label = 'a', scale = 2 }]")
        self.run_on_cpu("p.toml", "in.h5", "out.h5")
        with h5py.File("out.h5") as file:
            self.assertEqual(set(file), {"#refs#", "a", "data", "dim_0"})
        self.assertRegex(
            self.refocal("info", "out.h5").stdout, r"\A/data +3 x 8 .*\n/a +8 .*coordinates of an axis\n\Z"
        )
        self.assertIn("only the length", self.refocal("info", "out.h5:/dim_0").stdout)

    def test_a_huge_volume_is_pictured_from_samples(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("data", (4096, 4096, 4096), "u2")
        ending = self.refocal("preview", "in.h5", "a.png", "--project=max", timeout=30)
        self.assertIn("--exact reads all", ending.stderr)
        self.assertEqual(self.refocal("preview", "in.h5", "b.png", timeout=30).stderr, "")
