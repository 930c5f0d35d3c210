"""Streams from standard input, and their results in HDF5."""

import os
import re
import resource
import signal
import subprocess
import unittest
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from bench import REFOCAL, not_under_wine, save
from streams import ResultCases, StreamBench, mounts_a_disk, numbered, presses_ctrl_c, raw

SLOW = '[[stage]]\ntype = "median"\nsize = 15\n'


class Hdf5Result(ResultCases, StreamBench):
    RESULT = "out.h5"

    def values(self, name, output="data"):
        with h5py.File(name) as file:
            return file[output][()]

    def state(self, name):
        with h5py.File(name) as file:
            return tuple(file.attrs[f"refocal_{key}"] for key in ("frames_taken", "frames_dropped", "closed"))

    def test_has_the_axes_and_attributes_of_a_batch_result(self):
        with h5py.File("in.h5", "w") as file:
            data = file.create_dataset("data", data=self.random((6, 5, 4), "c8"))
            data.attrs.update(units="V", sample="beads")
            for axis, (name, at) in enumerate((("t", [0, 1, 3, 4, 8, 9.5]), ("y", np.arange(5) * 2e-6))):
                scale = file.create_dataset(name, data=at)
                scale.make_scale(name)
                scale.attrs["units"] = "sm"[axis]
                data.dims[axis].attach_scale(scale)
        Path("thin.toml").write_text('[[stage]]\ntype = "select"\nindex = "[1::2]"\n')
        self.run_on_cpu("thin.toml", "in.h5:/data", "batch.h5")
        self.finish(self.start("in.h5:/data", "out.h5", "--follow", "--idle=0", pipeline="thin.toml"))
        with h5py.File("batch.h5") as batch, h5py.File("out.h5") as found:
            self.assertEqual(list(found), list(batch))
            for name in ("data", "t", "y"):
                self.assert_same(found[name][()], batch[name][()])
                self.assertEqual(sorted(found[name].attrs), sorted(batch[name].attrs))
            for name in ("refocal_input", "refocal_pipeline", "refocal_format"):
                self.assertEqual(found.attrs[name], batch.attrs[name])
        with netCDF4.Dataset("out.h5") as found:
            self.assertEqual((found["data"].dimensions[:2], found["data"].shape), (("t", "y"), (3, 5, 4)))

    @mounts_a_disk
    def test_the_frames_that_fitted_beside_a_mean_have_their_coordinates(self):
        times = 1 + np.arange(60) / 2
        with h5py.File("in.h5", "w") as file:
            file["data"], file["t"] = numbered(0, 60, (370, 370)).astype("f4"), times
            file["t"].make_scale("t")
            file["data"].dims[0].attach_scale(file["t"])
        mean = "{ type = 'reduce', op = 'mean', axes = [0], name = 'mean', output = true }"
        Path("p.toml").write_text(f"stage = [{mean}, {{ type = 'select', input = 'input', index = '[:]' }}]")
        self.finish(self.start_on_a_small_disk("--idle=0", size="24m", source="in.h5:/data", pipeline="p.toml"), 1)
        fitted = len(self.values("out.h5"))
        self.assertIn(fitted, range(10, 60))
        self.assert_same(self.values("out.h5", "t"), times[:fitted])

    @not_under_wine("Windows has no flock")
    def test_a_reader_can_stay_and_refresh(self):
        run = self.start("-", "out.h5", raw((32, 32)), "--compress=gzip")
        self.send(run, numbered(0, 1, (32, 32)))
        self.wait_for(1, run)
        with self.assertRaises(OSError):
            h5py.File("out.h5", "r+")
        with h5py.File("out.h5", swmr=True) as file:
            data = file["data"]
            for count in range(41, 200, 40):
                self.send(run, numbered(count - 40, 40, (32, 32)))
                self.wait_until(lambda: data.refresh() or len(data) == count, run)  # noqa: B023
                self.assert_same(data[()], numbered(0, count, (32, 32)))
            self.finish(run)

    def test_hdf5s_tools_find_every_chunk_of_a_long_result(self):
        self.stream(numbered(0, 4200, (32, 32)), "out.h5", "--compress=gzip")
        subprocess.run(["h5repack", "--filter=NONE", "out.h5", "packed.h5"], check=True)
        self.assert_same(self.values("packed.h5"), numbered(0, 4200, (32, 32)))
        with h5py.File("out.h5") as file:
            self.assertEqual(file["data"].id.get_num_chunks(), 4200)

    def test_no_other_run_replaces_it_while_it_grows(self):
        run = self.start("-", self.RESULT, raw((4,)))
        self.send(run, numbered(0, 2, (4,)))
        self.wait_for(2, run)
        np.save("other.npy", numbered(9, 1, (4,)))
        for words in (["-", self.RESULT, raw((4,))], ["other.npy", self.RESULT]):
            ending = self.run_on_cpu("copy.toml", *words, "--force", input="x" * 16, status=2)
            self.assertIn("another run is writing it", ending.stderr)
        self.send(run, numbered(2, 3, (4,)))
        self.finish(run)
        self.assert_is_a_start((4,), 5)
        self.assertEqual(sorted(os.listdir()), ["copy.toml", "other.npy", self.RESULT])

    @not_under_wine("Windows has no ulimit")
    def test_a_limit_on_the_files_size_keeps_the_frames_so_far(self):
        run = self.start("-", "out.h5", raw((370, 370)))
        resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (6 << 20, 6 << 20))
        messages = self.assert_saves_until("File too large", "out.h5", run)
        self.assertRegex(messages, r"has lost any further results of the \d+ frames taken")
        self.assertFalse(self.state("out.h5")[2])

    @not_under_wine("Windows has no ulimit")
    def test_a_scratch_file_that_cannot_grow_gives_the_result_of_the_frames_in_it(self):
        frames = self.random((400, 50, 50), "u1").astype("f4")
        frames.tofile("frames.raw")
        flags = [raw((50, 50), "float32"), "--follow", "--idle=0", "--host-memory=4MiB", "--force"]
        for before, apply in (
            ("", lambda x: x),
            (
                "{ type = 'convolve', kernel = [1, 1, 1], axes = [0], shape = 'valid' },",
                lambda x: x[2:] + x[1:-1] + x[:-2],
            ),
            ("{ type = 'select', index = '[1::2]' }, { type = 'cast', to = 'float64' },", lambda x: x[1::2]),
        ):
            Path("p.toml").write_text(f"stage = [{before} {{ type = 'reduce', op = 'median', axes = [0] }}]")
            run = self.start("frames.raw", "out.h5", *flags, pipeline="p.toml", before=["prlimit", "--fsize=3000000"])
            messages = self.finish(run, 1)[1]
            self.assertRegex(messages, "cannot write a scratch file in .*: File too large")
            kept = int(re.search(r"only the first (\d+) frames", messages)[1])
            self.assertIn(kept, range(200, 303))
            np.testing.assert_array_equal(self.read("out.h5"), np.median(apply(frames[:kept]), axis=0))


class StandardInput(StreamBench):
    def test_reads_any_layout_in_any_pieces(self):
        frames = self.random((9, 5, 3), ">i2")
        run = self.start("-", "out.h5", raw((5, 3), "int16be"), "--offset=11")
        content = b"some header" + frames.tobytes()
        for first in range(0, len(content), 7):
            self.send(run, content[first : first + 7])
        self.assertEqual(self.finish(run)[0]["warnings"], [])
        self.assert_same(self.read("out.h5"), frames)

    def interrupted_with_its_pipe_open(self):
        run = self.start("-", "out.h5", raw((4,)))
        self.send(run, numbered(0, 5, (4,)))
        self.wait_until(Path("out.h5").exists, run)
        run.send_signal(signal.SIGINT)
        self.assertIn(b"for the pipe to close", run.stderr.readline())
        return run

    @presses_ctrl_c
    def test_ctrl_c_waits_for_a_grabber_that_is_slow_to_stop(self):
        run = self.interrupted_with_its_pipe_open()
        self.send(run, numbered(5, 5, (4,)))
        self.assertNotIn("warning", self.finish(run, 130)[1])
        self.assert_same(self.read("out.h5"), numbered(0, 10, (4,)))

    @presses_ctrl_c
    def test_ctrl_c_warns_of_a_pipe_that_never_closes(self):
        run = self.interrupted_with_its_pipe_open()
        self.wait_until(lambda: run.poll() is not None, run)
        self.assertIn("the pipe did not close", self.finish(run, 130)[1])
        self.assert_same(self.read("out.h5"), numbered(0, 5, (4,)))

    def test_computes_further_inputs_once_and_a_mean_at_the_end(self):
        frames, dark = self.random((40, 6, 5)), self.random((4, 6, 5))
        save("dark.h5", dark)
        Path("p.toml").write_text(
            "inputs = { dark = 'dark.h5' }\nstage = [{ type = 'reduce', input = 'dark', name = 'd', op = 'max', "
            "axes = [0] }, { type = 'map', input = 'input', expr = 'x - d' }, "
            "{ type = 'reduce', op = 'mean', axes = [0] }]"
        )
        self.stream(frames, "out.h5", "--preview=mean.png", pipeline="p.toml")
        np.testing.assert_allclose(self.read("out.h5"), (frames - dark.max(0)).mean(0), atol=1e-4)
        self.assertTrue(os.path.exists("mean.png"))

    def test_drops_frames_only_on_request_and_counts_them(self):
        Path("slow.toml").write_text(SLOW)
        frames = np.repeat(np.arange(1, 301, dtype="f4"), 128 * 128).reshape(-1, 128, 128)
        report, messages = self.stream(frames, "out.h5", "--drop", "--chunk=64KiB", pipeline="slow.toml")
        with h5py.File("out.h5") as file:
            kept = file["data"][:, 0, 0]
            self.assertEqual(file.attrs["refocal_frames_dropped"], 300 - len(kept))
        self.assertTrue(0 < len(kept) < 300 and np.all(np.diff(kept) > 0), kept)
        self.assertEqual((report["frames"], report["frames_dropped"]), (len(kept), 300 - len(kept)))
        self.assertIn(f"{300 - len(kept)} of 300 frames were dropped", messages)

    @unittest.skipIf(os.environ.get("REFOCAL_SANITIZE"), "sanitizers hold freed memory back")
    @not_under_wine("Windows has no /proc")
    def test_a_million_frames_leave_memory_flat(self):
        run = self.start("-", "out.h5", raw((8, 8), "uint16"))
        block = self.random((100_000, 8, 8), "u2")
        peaks = []
        for _ in range(12):
            self.send(run, block)
            peaks.append(int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text())[1]))
        self.assertEqual(self.finish(run)[0]["frames"], 1_200_000)
        self.assertLess(peaks[-1] - peaks[3], 16_000, peaks)

    def test_refuses_what_cannot_work_before_it_takes_a_frame(self):
        Path("fft.toml").write_text('stage = [{ type = "demean", axes = [0] }, { type = "fft" }]')
        Path("old.h5").write_text("an earlier acquisition")
        numbered(0, 2, (4,)).tofile("frames.raw")
        os.mkdir("folder")
        for words, message in (
            (["out.tif"], "end the name in .h5 or .zarr"),
            (["out.mat"], "a MAT file cannot grow"),
            (["old.h5"], "it exists"),
            (["old.h5", "--force"], "even --force will not replace it"),
            (["folder"], "folder is a folder"),
            (["missing/out.h5"], "cannot write in the folder"),
            (["out.h5", "--shard=0/2"], "leave out --shard"),
            (["out.h5", "--resume"], "leave out --resume"),
            (["out.h5", "--parts=2"], "leave out --parts"),
            (["out.h5", "--trace=t.json"], "leave out --trace"),
            (["out.h5", "--compress=gzip"], "too small to compress"),
            (["out.h5", "--preview=old.h5"], "it is not a PNG"),
            (["frames.raw", "folder"], "a stream has one input"),
        ):
            with self.subTest(words), open("frames.raw", "rb") as frames:
                before = sorted(os.listdir())
                self.assertIn(
                    message, self.run_on_cpu("copy.toml", "-", *words, raw((4,)), stdin=frames, status=2).stderr
                )
                self.assertEqual((frames.tell(), sorted(os.listdir())), (0, before))
        with open("frames.raw", "rb") as frames:
            self.run_on_cpu("fft.toml", "-", "out.h5", raw((4,)), stdin=frames, status=2)
            self.assertEqual(frames.tell(), 0)
        self.assert_refused("it needs --raw", "-", input="")
        self.assert_refused("a stream's shape is -1 and then", "-", "--raw=uint8:4,4", input="")
        self.assert_refused("are for streams", "frames.raw", "--idle=1")
        self.assert_refused("in a select stage", "in.h5[:3]", "--follow")

    def test_an_input_without_a_frame_replaces_nothing(self):
        self.stream(numbered(0, 2, (4,)), "out.h5")
        ending = self.run_on_cpu("copy.toml", "-", "out.h5", raw((4,)), "--force", input="abc", status=2)
        self.assertIn("no whole frame came from standard input: the last frame is partial", ending.stderr)
        self.assert_same(self.read("out.h5"), numbered(0, 2, (4,)))


class Demo(StreamBench):
    @presses_ctrl_c
    def test_the_live_scene_focuses_what_its_camera_sees(self):
        for _ in range(2):
            Path("demo/live.png").unlink(missing_ok=True)
            words = [REFOCAL, "demo", "--scene=live", "--device=cpu"]
            with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
                self.wait_until(Path("demo/live.png").exists, run)
                run.send_signal(signal.SIGINT)
                self.assertIn(b"interrupted", run.communicate()[1])
        with h5py.File("demo/live-camera.h5") as camera, h5py.File("demo/live-focused.h5") as focused:
            hologram, image = camera["data"][0], focused["data"][0]
        self.assertGreater(hologram.min() / np.median(hologram), 0.7)
        self.assertLess(image.min() / np.median(image), 0.4)
