"""Datasets whose values lie in other files, and files that are not complete."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
from bench import UNDER_WINE, Bench, cut_short, save
from h5py import h5s

# It adds a frame for each line that it is given.
WRITER = """
import sys, h5py
file = h5py.File("live.h5", "w", libver="latest")
data = file.create_dataset("data", (0, 4), "f4", maxshape=(None, 4), chunks=(2, 4), compression="gzip")
file.swmr_mode = True
for line in sys.stdin:
    data.resize(len(data) + 1, 0)
    data[-1] = len(data)
    data.flush()
    print(flush=True)
"""


def join(name, shape, places, dtype="f4", **options):
    """`places` has pairs of an index and a virtual source."""
    layout = h5py.VirtualLayout(shape, dtype)
    for index, source in places:
        layout[index] = source
    with h5py.File(name, "w") as file:
        file.create_virtual_dataset("data", layout, **options)


def create_virtual(name, space, creation):
    with h5py.File(name, "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.IEEE_F32LE, space, dcpl=creation)


def load(name):
    with h5py.File(name) as file:
        return file["data"][()]


class Mappings(Bench):
    def random_slice(self, extent):
        first = int(self.rng.integers(extent))
        return slice(first, int(self.rng.integers(first, extent)) + 1, int(self.rng.choice([1, 1, 2, 3])))

    def random_place(self, name, shape, dtype):
        """Its source may have another type, more or fewer axes, and more than is taken."""
        index = [self.random_slice(extent) for extent in shape]
        counts = [len(range(extent)[part]) for part, extent in zip(index, shape, strict=True)]
        counts = [count for count in counts if count > 1] or [1]
        counts.insert(self.rng.integers(len(counts) + 1), 1)
        steps, margin = self.rng.integers(1, 3, len(counts)), int(self.rng.integers(3))
        stored = tuple(int(margin + count * step) for count, step in zip(counts, steps, strict=True))
        storage = [{}, {"chunks": tuple(min(3, extent) for extent in stored), "compression": "gzip"}]
        save(name, self.random(stored, self.rng.choice([dtype, ">f4", "u1"])), **storage[self.rng.integers(2)])
        taken = tuple(slice(margin, None, int(step)) for step in steps)
        return tuple(index), h5py.VirtualSource(name, "data", stored)[taken]

    def test_random_ones_give_what_hdf5_gives(self):
        for trial in range(20):
            with self.subTest(trial=trial):
                shape, dtype = tuple(self.rng.integers(2, 14, trial % 3 + 1)), ["f4", "i2", ">f8"][trial // 3 % 3]
                places = [self.random_place(f"{trial}-{n}.h5", shape, dtype) for n in range(self.rng.integers(1, 5))]
                join("in.h5", shape, places, dtype, fillvalue=7)
                expected = np.full(shape, 7, dtype)
                for n, place in enumerate(places):  # HDF5 forgets the fill value where overlaps add up to the whole.
                    join(f"alone{n}.h5", shape, [place], dtype)
                    expected[place[0]] = load(f"alone{n}.h5")[place[0]]
                self.assert_reads("in.h5", expected)

    def test_large_frames_of_modules_and_of_interleaved_writers(self):
        array = self.random((6, 2, 130, 130))
        places = []
        for writer, module in np.ndindex(2, 2):
            name = f"{writer}{module}.h5"
            save(name, array[writer::2, module], chunks=(2, 130, 130) if module else None)
            places.append((np.s_[writer::2, module], h5py.VirtualSource(name, "data", (3, 130, 130))))
        join("in.h5", array.shape, places)
        self.assert_same(self.read("in.h5"), array)
        self.assert_same(self.read("in.h5", "--chunk=100KiB"), array)
        self.assert_same(self.read("in.h5[::-1, 1, 5:]"), array[::-1, 1, 5:])

    def test_a_source_may_be_reshaped_or_virtual_itself(self):
        array = self.random((4, 6))
        save("flat.h5", array.ravel())
        join("shaped.h5", (4, 6), [(..., h5py.VirtualSource("flat.h5", "data", (24,)))])
        join("twice.h5", (2, 4, 6), [(n, h5py.VirtualSource("shaped.h5", "data", (4, 6))) for n in (0, 1)])
        join("thrice.h5", (4, 6), [(..., h5py.VirtualSource("twice.h5", "data", (2, 4, 6))[1])])
        for name, expected in {"shaped.h5": array, "twice.h5": [array, array], "thrice.h5": array}.items():
            self.assert_reads(name, expected)
        join("circle.h5", (4, 6), [(n, h5py.VirtualSource(".", "data", (4, 6))[n]) for n in range(4)])
        self.assert_refused("in a circle", "circle.h5")

    def test_endless_ones_take_what_each_source_has(self):
        creation, space = h5py.h5p.create(h5py.h5p.DATASET_CREATE), h5s.create_simple((0, 3), (h5s.UNLIMITED, 3))
        for writer, frames in enumerate((4, 2)):
            save(f"{writer}.h5", self.random((frames, 3)), maxshape=(None, 3))
            taken = h5s.create_simple((0, 3), (h5s.UNLIMITED, 3))
            taken.select_hyperslab((0, 0), (1, 1), block=(h5s.UNLIMITED, 3))
            space.select_hyperslab((writer, 0), (h5s.UNLIMITED, 1), (2, 1), (1, 3))
            creation.set_virtual(space, f"{writer}.h5".encode(), b"data", taken)
        create_virtual("in.h5", space, creation)
        self.assert_reads("in.h5", load("in.h5"))

    def test_complex_sources_may_name_their_parts_differently(self):
        save("iq.h5", np.array([(2, 1), (4, 3)], [("Q", "i2"), ("I", "i2")]))
        save("real.h5", np.ones(2))
        join(
            "in.h5",
            (2, 2),
            [(n, h5py.VirtualSource(f"{s}.h5", "data", (2,))) for n, s in enumerate(("iq", "real"))],
            "c8",
        )
        self.assert_reads("in.h5[0]", [1 + 2j, 3 + 4j])
        self.assert_refused("real.h5:data holds another kind of element", "in.h5")


class Unfinished(Bench):
    def test_what_an_aborted_scan_has_can_be_selected(self):
        array = self.random((12, 3, 5))
        save("0.h5", array[:4])
        save("1.h5", array[4:6])
        for index in (..., np.s_[0:4]):
            blocks = [h5py.VirtualSource(f"{n}.h5", "data", (4, 3, 5))[index] for n in range(3)]
            join("in.h5", array.shape, [(np.s_[4 * n : 4 * n + 4], block) for n, block in enumerate(blocks)])
            self.assert_reads("in.h5[0:6]", array[:6])
            self.assert_reads("in.h5[5::-2, 1]", array[5::-2, 1])
            self.assert_refused("select [0:6]", "in.h5")
            self.assert_refused("1.h5:data is smaller", "in.h5[0:7]")
            self.assert_refused("2.h5 is missing", "in.h5[-1]")

    def test_a_selection_may_step_over_what_is_missing(self):
        array = self.random((4, 5))
        save("0.h5", array)
        join("in.h5", (8, 5), [(np.s_[n::2], h5py.VirtualSource(f"{n}.h5", "data", (4, 5))) for n in (0, 1)])
        self.assert_reads("in.h5[::2]", array)
        self.assert_refused("1.h5 is missing", "in.h5[::3]")

    def test_a_file_is_read_while_its_writer_runs_and_after_it_has_died(self):
        join("master.h5", (3, 4), [(..., h5py.VirtualSource("live.h5", "data", (3, 4)))])
        with h5py.File("link.h5", "w") as file:
            file["data"] = h5py.ExternalLink("live.h5", "data")
        frames = np.arange(1, 4)[:, None] * np.ones(4)
        with subprocess.Popen([sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            for count in (1, 2, 3):
                writer.stdin.write(b"\n")
                writer.stdin.flush()
                writer.stdout.readline()
                for name in ("live.h5", "link.h5", f"master.h5[:{count}]"):
                    self.assert_same(self.read(name), frames[:count])
            writer.kill()
        self.assert_reads("master.h5", frames)
        self.assertIn("still being written", self.run_on_cpu("copy.toml", "live.h5", "out.h5").stderr)

    def test_a_copy_that_is_cut_short_is_refused(self):
        frames = self.random((6, 1024))
        for user_block, storage, by, words in (
            (0, {"chunks": (2, 1024)}, 9000, "cut.h5 is cut short"),
            (512, {"chunks": (2, 1024), "compression": "gzip"}, 100, "cut.h5 is cut short"),
            (0, {"chunks": (2, 256), "maxshape": (6, None)}, 100, "cut.h5 ends within a chunk"),
            (512, {"dtype": "f2"}, 100, "cut.h5 is cut short"),
            (512, {"chunks": (2, 1024)}, 100, "select [0:5]"),
        ):
            if UNDER_WINE and "chunks" not in storage:
                continue  # The packages' HDF5 refuses this one even when it is whole, as its writer had not closed it.
            with h5py.File("live.h5", "w", libver="latest", userblock_size=user_block) as file:
                data = file.create_dataset("data", frames.shape, **{"dtype": "f4"} | storage)
                file.swmr_mode = True
                data[:] = frames
                data.flush()
                shutil.copy("live.h5", "cut.h5")
            self.assert_reads("cut.h5", load("live.h5"))
            cut_short("cut.h5", by)
            self.assert_refused(words, "cut.h5")
        self.assert_reads("cut.h5[0:5]", frames[:5])

    def test_a_large_chunk_that_its_writer_has_begun_is_not_cut_short(self):
        frames = self.random((2, 300, 500))
        with h5py.File("live.h5", "w", libver="latest", rdcc_nbytes=0) as file:
            data = file.create_dataset("data", (0, 300, 500), "f4", maxshape=(None, 300, 500), chunks=(4, 200, 500))
            file.swmr_mode = True
            data.resize(2, 0)
            data[:] = frames
            data.flush()
            shutil.copy("live.h5", "copy.h5")
        self.assert_same(self.read("copy.h5"), frames)

    def test_its_writer_may_go_on_during_the_run(self):
        with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as lines:
            with subprocess.Popen([sys.executable, "-c", WRITER], stdin=lines.stdout, stdout=subprocess.PIPE) as writer:
                try:
                    for _ in range(3):
                        writer.stdout.readline()
                    # The last frame may have its place before its values.
                    frames = self.read("live.h5")[:-1]
                finally:
                    writer.kill()
            lines.kill()
        self.assertGreaterEqual(len(frames), 2)
        self.assert_same(frames, np.arange(1, len(frames) + 1)[:, None] * np.ones(4))


class EigerBlocks(Bench):
    def setUp(self):
        super().setUp()
        self.frames = self.random((8, 6, 5), "u2")
        with h5py.File("master.h5", "w") as file:
            group = file.create_group("entry/data")
            group.attrs["NX_class"], group.parent.attrs["NX_class"] = "NXdata", "NXentry"
            file["entry/instrument/pixel_mask"] = np.zeros((6, 5))
            for number, block in enumerate(np.split(self.frames, [3, 6]), 1):
                save(f"block_{number}.h5", block, "entry/data/data", chunks=(1, 6, 5), compression="gzip")
                group[f"data_{number:06}"] = h5py.ExternalLink(f"block_{number}.h5", "/entry/data/data")

    def test_they_are_one_array(self):
        for address in ("master.h5", "master.h5:/entry", "master.h5:/entry/data"):
            self.assert_reads(address, self.frames)
        self.assert_reads("master.h5[7:1:-2, 2]", self.frames[7:1:-2, 2])
        self.assert_reads("master.h5:/entry/data/data_000002", self.frames[3:6])
        self.assertRegex(self.refocal("info", "master.h5", "--stats").stdout, r"/entry/data +8 x 6 x 5 +uint16")
        for signal, expected in (("data", self.frames), ("data_000001", self.frames), ("other", [1, 2])):
            with h5py.File("master.h5", "a") as file:
                file["entry/data"].attrs["signal"] = signal
                file["entry/data"].require_dataset("other", 2, "i2", data=[1, 2])
            self.assert_reads("master.h5", expected)

    def test_one_that_is_missing_or_differs_is_named(self):
        os.remove("block_3.h5")
        self.assert_refused("block_3.h5 is missing; to read what comes before that, select [0:]", "master.h5")
        self.assert_reads("master.h5[0:]", self.frames[:6])
        save("block_3.h5", self.frames[:2, 1:], "entry/data/data")
        self.assert_refused("data_000003 is 2 x 5 x 5 uint16, so they are not one array", "master.h5")
        with h5py.File("master.h5", "a") as file:
            del file["entry/data/data_000002"]
        self.assert_refused("it has no link data_000002", "master.h5")


class Confinement(Bench):
    def setUp(self):
        super().setUp()
        self.array = self.random(6)
        Path("scan/below").mkdir(parents=True)
        for folder in (".", "scan/below"):
            save(f"{folder}/values.h5", self.array)
            self.array.tofile(f"{folder}/values.raw")

    def refer_to(self, stem):
        """Returns an address for each way to name another file."""
        join("scan/in.h5", (6,), [(..., h5py.VirtualSource(f"{stem}.h5", "data", (6,)))])
        with h5py.File("scan/in.h5", "a") as file:
            file.update(link=h5py.ExternalLink(f"{stem}.h5", "data"), group=h5py.ExternalLink(f"{stem}.h5", "/"))
            file.create_dataset("raw", (6,), "f4", external=[(str(Path("scan", f"{stem}.raw")), 0, 24)])
        return [f"scan/in.h5:/{name}" for name in ("data", "link", "group/data", "raw")]

    def test_names_within_the_folder_are_followed(self):
        Path("scan/shortcut").symlink_to("..")
        for stem in ("below/values", Path("scan/below/values").resolve(), "shortcut/values", "below/../below/values"):
            for address in self.refer_to(stem):
                self.assert_same(self.read(address), self.array)

    def test_those_outside_it_must_be_asked_for(self):
        trusting = os.environ | {"REFOCAL_TRUSTED_FOLDERS": f"elsewhere{';' if UNDER_WINE else ':'}{Path.cwd()}"}
        for stem in ("../values", Path("values").resolve(), "below/../../values"):
            for address in self.refer_to(stem):
                self.assert_refused("lies outside the folder of in.h5", address)
                self.run_on_cpu("copy.toml", address, "out.h5", "--force", env=trusting)
                self.assert_same(load("out.h5"), self.array)

    def test_the_current_folder_is_outside_too_unless_hdf5_is_told_to_search_it(self):
        for address, variable in zip(self.refer_to("values"), ("HDF5_VDS_PREFIX", "HDF5_EXT_PREFIX"), strict=False):
            self.assert_refused("lies outside", address)
            self.run_on_cpu("copy.toml", address, "out.h5", "--force", env=os.environ | {variable: str(Path.cwd())})

    def test_links_in_a_circle_are_refused(self):
        for name, other in ("ab", "ba"):
            with h5py.File(f"{name}.h5", "w") as file:
                file["data"] = h5py.ExternalLink(f"{other}.h5", "data")
        self.assert_refused("lead in a circle", "a.h5")
