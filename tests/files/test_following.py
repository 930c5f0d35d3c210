"""--follow takes the frames of files and folders that other programs are writing, and never half of one."""

import io
import os
import time
from pathlib import Path

import h5py
import numpy as np
import tifffile
from bench import PATIENCE
from PIL import Image
from streams import StreamBench, numbered, presses_ctrl_c, raw

SHAPE = (40, 50)
# A writer rests this long in the middle of a frame, so that the run gets to see it unfinished.
REST = 0.04


def frame(number):
    return numbered(number, 1, SHAPE)[0]


def masked(count):
    """Frames whose last row is zero."""
    frames = numbered(0, count, SHAPE)
    frames[:, -1] = 0
    return frames


class Following(StreamBench):
    def follow(self, address, *flags, **options):
        return self.start(address, "out.h5", "--follow", *flags, **options)

    def result(self):
        if not os.path.exists("out.h5"):
            return np.empty(0)
        with h5py.File("out.h5") as file:
            return file["data"][()]

    def wait_for(self, count, run):
        self.wait_until(lambda: len(self.result()) >= count, run)

    def assert_takes(self, expected, run, held_back=0):
        """Returns the messages. The frames that are held back come on Ctrl-C."""
        self.wait_for(len(expected) - held_back, run)
        _, messages = self.interrupt(run)
        self.assert_same(self.result(), expected)
        return messages

    def assert_leaves(self, words, expected, address, *flags, status=0):
        """For what a writer has left behind."""
        _, messages = self.finish(self.follow(address, "--idle=0", "--force", *flags), status)
        self.assertIn(words, messages)
        self.assert_same(self.result(), expected)


class Hdf5Files(Following):
    def fill_slowly(self, data, flush, run, count=5, step=1):
        """Extends the dataset ahead of its frames, and writes each in two halves."""
        for number in range(count):
            if number == len(data):
                data.resize(number + step, axis=0)
                flush()
                time.sleep(REST)
            for rows in (np.s_[:20], np.s_[20:]):
                data[number, rows] = frame(number)[rows]
                flush()
                time.sleep(REST)
            if number == 0:
                self.wait_for(1, run)

    @presses_ctrl_c
    def test_writers_that_keep_the_file_open(self):
        for swmr, step, storage in (
            (True, 1, {"chunks": (1, *SHAPE)}),
            (True, 100, {"chunks": (4, 16, 32), "fillvalue": 7}),
            (True, 1, {"chunks": (2, *SHAPE), "compression": "gzip"}),
            (False, 1, {"chunks": (1, 20, 50)}),
        ):
            with self.subTest(swmr=swmr, step=step, **storage):
                run = self.follow("in.h5:/scan/frames")
                with h5py.File("in.h5", "w", libver="latest" if swmr else None) as file:
                    data = file.create_dataset("scan/frames", (0, *SHAPE), "u4", maxshape=(None, *SHAPE), **storage)
                    if swmr:
                        file.swmr_mode = True
                    self.fill_slowly(data, file.flush, run, step=step)
                    self.assert_takes(numbered(0, 5, SHAPE), run)
                os.remove("in.h5")
                os.remove("out.h5")

    def test_a_run_starts_beside_a_writer_that_flushes_often(self):
        for _ in range(8):
            with h5py.File("in.h5", "w") as file:
                file.attrs["probe"] = "L11-4v"
                data = file.create_dataset("data", (0, *SHAPE), "u4", maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
                run = self.follow("in.h5")
                while run.poll() is None and not os.path.exists("out.h5"):
                    self.assertLess(len(data), 1000 * PATIENCE)
                    data.resize(len(data) + 1, axis=0)
                    data[-1] = frame(len(data) - 1)
                    file.flush()
                    time.sleep(0.001)
                self.wait_for(len(data), run)
                run.kill()
                run.wait()
                self.assert_same(self.result(), data[()])
            with h5py.File("out.h5") as file:
                self.assertEqual(file.attrs["probe"], "L11-4v")
            os.remove("out.h5")

    @presses_ctrl_c
    def test_a_writer_that_opens_appends_and_closes_is_never_locked_out(self):
        for libver, storage in ((None, {"chunks": (1, *SHAPE)}), ("latest", {"compression": "gzip", "chunks": True})):
            with self.subTest(libver=libver):
                with h5py.File("in.h5", "w", libver=libver) as file:
                    file.create_dataset("data", data=numbered(0, 1, SHAPE), maxshape=(None, *SHAPE), **storage)
                run = self.follow("in.h5")
                self.wait_for(1, run)
                for number in range(1, 150):
                    with h5py.File("in.h5", "a", libver=libver) as file:
                        file["data"].resize(number + 1, axis=0)
                        file["data"][number] = frame(number)
                    time.sleep(0.002)
                self.assert_takes(numbered(0, 150, SHAPE), run)
                os.remove("out.h5")

    @presses_ctrl_c
    def test_a_dataset_that_has_its_full_size_from_the_start(self):
        run = self.follow("in.h5")
        with h5py.File("in.h5", "w") as file:
            self.fill_slowly(file.create_dataset("data", (1000, *SHAPE), "u4"), file.flush, run)
        self.assert_takes(numbered(0, 5, SHAPE), run)
        with h5py.File("in.h5", "a") as file:
            file["data"][5, :10] = 1
        self.assert_leaves("from frame 5 on, in.h5 is partial or was never written", numbered(0, 5, SHAPE), "in.h5")

    @presses_ctrl_c
    def test_a_chunk_that_comes_late_is_waited_for(self):
        with h5py.File("in.h5", "w", libver="latest") as file:
            data = file.create_dataset("data", (4, *SHAPE), "u4", maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
            file.swmr_mode = True
            for number in (0, 2, 3):
                data[number] = frame(number)
            file.flush()
            run = self.follow("in.h5")
            self.wait_for(1, run)
            time.sleep(REST)
            data[1] = frame(1)
        self.assert_takes(numbered(0, 4, SHAPE), run)

    @presses_ctrl_c
    def test_dark_frames_are_frames(self):
        frames = np.zeros((700, *SHAPE), "u4")
        frames[0, 0, 0] = frames[400, 5, 5] = 9
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("data", data=frames, maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
        self.assert_takes(frames, self.follow("in.h5"), held_back=300)
        self.assert_leaves("in.h5 ends in 299 blank frames", frames, "in.h5")

    def test_a_last_frame_that_is_half_written_is_left_out(self):
        with h5py.File("in.h5", "w", libver="latest") as file:
            data = file.create_dataset("data", data=masked(4), maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
            file.swmr_mode = True
            data.resize(5, axis=0)
            data[4, :10] = frame(4)[:10]
            file.flush()
        self.assert_leaves("from frame 4 on, in.h5 is partial", masked(4), "in.h5")

    @presses_ctrl_c
    def test_ctrl_c_takes_a_last_frame_that_ends_in_zeros(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("data", data=masked(5), maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
        self.assertNotIn("warning", self.assert_takes(masked(5), self.follow("in.h5"), held_back=1))

    @presses_ctrl_c
    def test_coordinates_that_stop_being_even_stop_the_stages_that_need_them(self):
        Path("at.toml").write_text("stage = [{ type = 'map', expr = 'x + coordinate(0)' }]")
        for pipeline, last, words in (
            ("at", 20, "along t are no longer evenly spaced at frame 3"),
            ("copy", 20, "along t did not stay evenly spaced"),
            ("at", 3, None),
        ):
            with self.subTest(pipeline=pipeline, last=last):
                Path("out.h5").unlink(missing_ok=True)
                with h5py.File("in.h5", "w", libver="latest") as file:
                    data = file.create_dataset(
                        "data", data=numbered(0, 3, SHAPE), maxshape=(None, *SHAPE), chunks=(1, *SHAPE)
                    )
                    times = file.create_dataset("t", data=[0.0, 1, 2], maxshape=(None,))
                    times.make_scale("t")
                    data.dims[0].attach_scale(times)
                    file.swmr_mode = True
                    run = self.follow("in.h5:/data", pipeline=f"{pipeline}.toml")
                    self.wait_for(3, run)
                    for array, value in ((data, frame(3)), (times, last)):
                        array.resize(4, axis=0)
                        array.flush()
                        time.sleep(REST)
                        array[3] = value
                        array.flush()
                expected = numbered(0, 4, SHAPE) + np.arange(4).reshape(4, 1, 1) * (pipeline == "at")
                if (pipeline, last) == ("at", 20):
                    messages = self.finish(run, 1)[1]
                    self.assert_same(self.result(), expected[:3])
                else:
                    messages = self.assert_takes(expected, run)
                self.assertIn(words, messages) if words else self.assertNotIn("evenly", messages)

    def test_each_frame_waits_for_only_its_own_coordinate(self):
        Path("at.toml").write_text("stage = [{ type = 'map', expr = 'x + coordinate(0)' }]")
        with h5py.File("in.h5", "w", libver="latest") as file:
            data = file.create_dataset("data", data=numbered(0, 1, SHAPE), maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
            times = file.create_dataset("t", data=[0.0], maxshape=(None,))
            times.make_scale("t")
            data.dims[0].attach_scale(times)
            file.swmr_mode = True
            run = self.follow("in.h5:/data", "--idle=2", pipeline="at.toml")
            time.sleep(10 * REST)
            for array, values in ((data, numbered(0, 7, SHAPE)), (times, np.arange(6))):
                array.resize(len(values), axis=0)
                array[:] = values
                array.flush()
        self.assertIn("frame 6 has no coordinate", self.finish(run, 1)[1])
        self.assert_same(self.result(), numbered(0, 6, SHAPE) + np.arange(6).reshape(6, 1, 1))

    @presses_ctrl_c
    def test_a_large_further_input_may_lie_in_the_same_file(self):
        Path("p.toml").write_text(
            "inputs = { dark = 'in.h5:/dark' }\nstage = [{ type = 'reduce', input = 'dark', name = 'd', op = 'max', "
            "axes = [0] }, { type = 'map', input = 'input', expr = 'x - d' }]"
        )
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("dark", (3000, *SHAPE), "u4", chunks=(100, *SHAPE), fillvalue=1)
            file.create_dataset("data", data=numbered(0, 1, SHAPE), maxshape=(None, *SHAPE), chunks=(1, *SHAPE))
        run = self.follow("in.h5:/data", pipeline="p.toml")
        self.wait_for(1, run)
        with h5py.File("in.h5", "a") as file:
            file["data"].resize(80, axis=0)
            file["data"][1:] = numbered(1, 79, SHAPE)
        self.assert_takes(numbered(0, 80, SHAPE) - 1, run)


class RawFiles(Following):
    @presses_ctrl_c
    def test_a_writer_that_appends_in_pieces(self):
        run = self.follow("in.raw", raw(SHAPE), "--offset=4")
        content = b"head" + numbered(0, 6, SHAPE).tobytes()[:-100]
        with open("in.raw", "wb", buffering=0) as file:
            for first in range(0, len(content), 7001):
                file.write(content[first : first + 7001])
                time.sleep(REST)
        self.assert_takes(numbered(0, 5, SHAPE), run)
        words = "the last frame is partial, with 7900 of its 8000 bytes"
        self.assert_leaves(words, numbered(0, 5, SHAPE), "in.raw", raw(SHAPE), "--offset=4")

    @presses_ctrl_c
    def test_a_writer_that_fills_a_mapped_file(self):
        mapped = np.memmap("in.raw", "u4", "w+", shape=(1000, *SHAPE))
        mapped[0] = frame(0)
        run = self.follow("in.raw", raw(SHAPE))
        for number in (1, 2):
            mapped[number, :20] = frame(number)[:20]
            self.wait_for(number, run)
            time.sleep(0.3)
            mapped[number, 20:] = frame(number)[20:]
        mapped[3, :20] = 1
        self.assert_takes(numbered(0, 3, SHAPE), run)
        self.assert_leaves("997 frames are left out", numbered(0, 3, SHAPE), "in.raw", raw(SHAPE))

    @presses_ctrl_c
    def test_space_that_a_writer_sets_aside_after_its_frames_is_no_frame(self):
        for stray in (0, 100):
            with self.subTest(stray=stray), open("in.raw", "wb", buffering=0) as file:
                Path("out.h5").unlink(missing_ok=True)
                run = self.follow("in.raw", raw(SHAPE))
                for number in range(3):
                    file.write(frame(number).tobytes())
                    self.wait_for(number + 1, run)
                os.posix_fallocate(file.fileno(), 0, 10 * frame(0).nbytes + stray)
                self.assertIn("7 frames are left out", self.assert_takes(numbered(0, 3, SHAPE), run))

    def test_a_file_that_is_cut_ends_the_stream_and_keeps_the_result(self):
        numbered(0, 3, SHAPE).tofile("in.raw")
        run = self.follow("in.raw", raw(SHAPE))
        self.wait_for(3, run)
        os.truncate("in.raw", 0)
        self.assertIn("it has been cut or replaced. out.h5 holds 3 x", self.finish(run, 1)[1])

    def test_an_input_that_never_comes_or_cannot_grow_is_an_error(self):
        self.assert_refused("no whole frame came from in.h5: it does not exist", "in.h5", "--follow", "--idle=0.05")
        np.save("in.npy", frame(0))
        self.assert_refused("cannot follow in.npy: it is .npy", "in.npy", "--follow")


def encoded(values, kind):
    content = io.BytesIO()
    Image.fromarray(values).save(content, "png") if kind == "png" else tifffile.imwrite(content, values)
    return content.getvalue()


class Folders(Following):
    def start_folder(self, address="frames", kind="tif", dtype="u4"):
        run = self.follow(address)
        os.mkdir("frames")
        for number in (0, 1):
            Path(f"frames/f{number}.{kind}").write_bytes(encoded(frame(number).astype(dtype), kind))
        self.wait_for(2, run)
        return run

    @presses_ctrl_c
    def test_files_in_pieces_under_temporary_names_and_out_of_order(self):
        run = self.start_folder()
        for number in (2, 3):
            content = encoded(frame(number), "tif")
            with open(f"frames/f{number}.tif", "wb", buffering=0) as file:
                for piece in (content[:5], content[5:100], content[100:4000], content[4000:]):
                    file.write(piece)
                    time.sleep(REST)
        for number, name in enumerate(("f4.tif.part", "f5.tmp.tif", "tmp8a3.tif", ".f7.tif"), 4):
            tifffile.imwrite(f"frames/{name}", frame(99))
            time.sleep(REST)
            tifffile.imwrite(f"frames/{name}", frame(number))
            os.rename(f"frames/{name}", f"frames/f{number}.tif")
        for number in (11, 10, 8, 9):
            tifffile.imwrite(f"frames/f{number}.tif", frame(number))
            Path(f"frames/f{number}.json").write_text("{}")
            time.sleep(REST)
        self.assertNotIn("warning", self.assert_takes(numbered(0, 12, SHAPE), run))

    @presses_ctrl_c
    def test_files_that_are_laid_out_and_then_filled(self):
        run = self.start_folder("frames/*.tif")
        pages = [tifffile.memmap(f"frames/f{number}.tif", shape=SHAPE, dtype="u4") for number in (2, 3, 4)]
        for number, page in enumerate(pages[:2], 2):
            for rows in (np.s_[:20], np.s_[20:]):
                time.sleep(REST)
                page[rows] = frame(number)[rows]
        self.assert_takes(numbered(0, 4, SHAPE), run)

    @presses_ctrl_c
    def test_ctrl_c_takes_a_last_file_that_ends_in_zeros(self):
        os.mkdir("frames")
        for number, values in enumerate(masked(5)):
            Path(f"frames/f{number}.tif").write_bytes(encoded(values, "tif"))
        self.assertNotIn("warning", self.assert_takes(masked(5), self.follow("frames"), held_back=1))

    @presses_ctrl_c
    def test_a_file_that_is_written_again_is_reported(self):
        run = self.start_folder()
        tifffile.imwrite("frames/f1.tif", frame(7))
        self.assertIn("f1.tif has changed since it was taken", self.assert_takes(numbered(0, 2, SHAPE), run))

    @presses_ctrl_c
    def test_pictures_with_a_black_end_are_taken_at_once(self):
        run = self.start_folder(kind="png", dtype="u2")
        Path("frames/f2.png").write_bytes(encoded(np.zeros(SHAPE, "u2"), "png"))
        self.assert_takes([frame(0), frame(1), np.zeros(SHAPE)], run)

    @presses_ctrl_c
    def test_an_hdf5_frame_is_taken_when_its_writer_has_closed_it(self):
        os.mkdir("frames")
        run = self.follow("frames")
        for number in range(4):
            with h5py.File(f"frames/f{number}.h5", "w") as file:
                file["data"] = frame(99)
                file.flush()
                if number == 2:
                    self.wait_for(2, run)
                time.sleep(REST)
                file["data"][()] = frame(number)
        self.assert_takes(numbered(0, 4, SHAPE), run)

    def test_what_is_left_out_is_reported(self):
        os.mkdir("frames")
        frames = numbered(0, 5, SHAPE)
        frames[:, -2:] = 0
        for number, values in zip((1, 2, 3, 4, 7), frames, strict=True):
            tifffile.imwrite(f"frames/f{number}.tif", values)
        self.assert_leaves("the numbers have a gap between f4.tif and f7.tif", frames, "frames")
        tifffile.imwrite("frames/dark.tif", frame(0))
        self.assert_leaves("dark.tif is passed over", frames, "frames")
        Path("frames/f8.tif").write_bytes(encoded(frame(8), "tif")[:3000])
        self.assert_leaves("the last frame is partial", frames, "frames")
        tifffile.imwrite("frames/f9.tif", frame(9))
        self.assert_leaves("So it and 1 file after it are left out", frames, "frames", status=1)
