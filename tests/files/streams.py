"""What the tests of streams share, also those that need zarr-python."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from bench import PATIENCE, REFOCAL, Bench, not_under_wine

presses_ctrl_c = not_under_wine("Windows has no signal for Ctrl-C, which needs a console there")
mounts_a_disk = not_under_wine("wine's server does not see a file system that one process mounts")


def numbered(first, count, shape):
    """Frames that have no zero, and that each say which they are."""
    ramp = np.arange(np.prod(shape, dtype=int), dtype="u4").reshape(shape) % 251
    return np.add.outer(np.arange(first, first + count, dtype="u4") * 256 + 1, ramp)


def raw(shape, dtype="uint32"):
    return f"--raw={dtype}:{','.join(map(str, (-1, *shape)))}"


class StreamBench(Bench):
    def start(self, *words, pipeline="copy.toml", before=(), **options):
        """Starts a stream. Nothing waits for a fixed time, so a loaded machine only makes a test slower."""
        flags = ["--device=cpu", "--threads=2", "--no-sync", "--checkpoint=0.01", "--json"]
        run = subprocess.Popen(
            [*before, REFOCAL, "run", pipeline, *map(str, words), *flags],
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0, **options},
        )
        self.addCleanup(run.__exit__, None, None, None)
        self.addCleanup(run.kill)
        return run

    def send(self, run, values):
        left = memoryview(values if isinstance(values, bytes) else values.tobytes())
        while left:
            left = left[run.stdin.write(left) :]

    def finish(self, run, status=0):
        """Closes the input, and returns the report and the messages."""
        report, messages = run.communicate(timeout=PATIENCE)
        self.assertEqual(run.returncode, status, messages)
        return json.loads(report or "null"), messages.decode()

    def interrupt(self, run, status=130):
        run.send_signal(signal.SIGINT)
        return self.finish(run, status)

    def stream(self, frames, output, *flags, **options):
        run = self.start("-", output, raw(frames.shape[1:], frames.dtype.name), *flags, **options)
        self.send(run, frames)
        return self.finish(run)


class ResultCases:
    """What holds for a stream's result in any format. A subclass has RESULT, and reads it with another program."""

    RESULT = ""

    def values(self, name, output="data"):
        raise NotImplementedError

    def state(self, name):
        """The frames taken and dropped, and whether the stream is closed."""
        raise NotImplementedError

    def wait_for(self, count, run):
        self.wait_until(lambda: os.path.exists(self.RESULT) and len(self.values(self.RESULT)) >= count, run)

    def assert_is_a_start(self, shape, least):
        found = self.values(self.RESULT)
        self.assertGreaterEqual(len(found), least)
        self.assert_same(found, numbered(0, len(found), shape))
        return len(found)

    def test_equals_a_batch_run(self):
        Path("graph.toml").write_text(
            '[[stage]]\ntype = "convolve"\nkernel = [[[1]], [[2]], [[1]]]\nname = "smooth"\noutput = true\n'
            '[[stage]]\ntype = "select"\nindex = "[::3]"\nname = "thin"\noutput = true\n'
            '[[stage]]\ntype = "transpose"\norder = [1, 0, 2]\nname = "turned"\noutput = true\n'
            '[[stage]]\ntype = "reduce"\nop = "max"\naxes = [1]\n'
        )
        frames = self.random((70, 60, 90), "u2")
        np.save("frames.npy", frames)
        batch = "batch" + Path(self.RESULT).suffix
        self.run_on_cpu("graph.toml", "frames.npy", batch)
        report, _ = self.stream(frames, self.RESULT, pipeline="graph.toml")
        for output in ("data", "smooth", "thin", "turned"):
            self.assert_same(self.values(self.RESULT, output), self.values(batch, output))
        self.assertEqual((report["frames"], report["frames_dropped"]), (70, 0))
        self.assertEqual(self.state(self.RESULT), (70, 0, True))
        recorded = [self.refocal("info", name, "--pipeline").stdout.split("\n")[1:] for name in (self.RESULT, batch)]
        self.assertEqual(*recorded)

    def test_what_is_made_on_closing_equals_a_batch_run(self):
        frames = self.random((20, 6, 9), "f4")
        np.save("frames.npy", frames)
        batch = "batch" + Path(self.RESULT).suffix
        times = "{ type = 'coordinates', axis = 0, label = 't', scale = 0.5 }"
        for last in ("type = 'select', index = '[:50]'", "type = 'fft', axes = [0]"):
            with self.subTest(last):
                Path("p.toml").write_text(f"stage = [{times}, {{ {last} }}]")
                self.run_on_cpu("p.toml", "frames.npy", batch, "--force")
                self.stream(frames, self.RESULT, "--force", pipeline="p.toml")
                self.assert_same(self.values(self.RESULT), self.values(batch))
                self.assertEqual(self.axes_of(self.RESULT), self.axes_of(batch))

    def test_a_selection_may_be_cut_short_along_any_axis(self):
        frames = self.random((7, 4, 6), "f4")
        turn = "{ type = 'transpose', order = [1, 2, 0] }"
        for stages in (
            f"{{ type = 'select', index = '[:10]' }}, {turn}",
            f"{turn}, {{ type = 'select', index = '[:, :, :10]' }}",
        ):
            with self.subTest(stages):
                Path("p.toml").write_text(f"stage = [{stages}]")
                self.stream(frames, self.RESULT, "--force", pipeline="p.toml")
                self.assert_same(self.values(self.RESULT), frames.transpose(1, 2, 0))

    def axes_of(self, name):
        """As a later run reads them."""
        report = self.run_on_cpu("copy.toml", name, "copied.h5", "--force", "--json").stdout
        return json.loads(report)["axes"]

    def test_stores_frames_of_any_size_and_compresses_them(self):
        for shape, count, flags in (
            ((), 300_000, []),
            ((3,), 5000, []),
            ((400, 400), 5, []),
            ((32, 32), 200, ["--compress=gzip"]),
            ((32, 32), 3, ["--compress=zstd"]),
        ):
            with self.subTest(shape=shape, flags=flags):
                self.stream(numbered(0, count, shape), self.RESULT, "--force", *flags)
                self.assert_same(self.read(self.RESULT), numbered(0, count, shape))
                if "--compress=zstd" not in flags:
                    self.assert_is_a_start(shape, count)

    def test_a_lone_number_is_unknown_until_the_end(self):
        Path("sum.toml").write_text('[[stage]]\ntype = "reduce"\nop = "sum"\naxes = [0, 1]\n')
        run = self.start("-", self.RESULT, raw((4,), "float32"), pipeline="sum.toml")
        self.send(run, np.ones((5, 4), "f4"))
        self.wait_until(lambda: os.path.exists(self.RESULT), run)
        self.assertTrue(np.isnan(self.values(self.RESULT)))
        self.finish(run)
        self.assertEqual(self.values(self.RESULT), 20)

    def test_others_read_it_meanwhile(self):
        shape = (100, 120)
        run = self.start("-", self.RESULT, raw(shape), "--preview=live.png")
        follower = self.start(self.RESULT, "second" + Path(self.RESULT).suffix, "--follow")
        for first in range(0, 90, 3):
            self.send(run, numbered(first, 3, shape))
            if first % 30 == 0:
                self.wait_for(first + 3, run)
            self.assert_is_a_start(shape, 0)
        self.wait_for(90, run)
        self.assertEqual(self.state(self.RESULT)[1:], (0, False))
        self.assertIn("90 x 100 x 120", self.refocal("info", self.RESULT).stdout)
        self.refocal("preview", f"{self.RESULT}[-1]", "last.png")
        self.wait_until(lambda: os.path.exists("live.png") and same_bytes("live.png", "last.png"), run)
        self.assertIn("still being written", self.run_on_cpu("copy.toml", self.RESULT, "so_far.h5").stderr)
        self.finish(run)
        self.finish(follower)
        self.assert_same(self.values("second" + Path(self.RESULT).suffix), numbered(0, 90, shape))

    @presses_ctrl_c
    def test_ctrl_c_finishes_the_frames_that_were_sent(self):
        run = self.start("-", self.RESULT, raw((8, 8)))
        self.send(run, numbered(0, 2, (8, 8)))
        self.wait_for(2, run)
        self.send(run, numbered(2, 30, (8, 8)).tobytes()[:-5])
        _, messages = self.interrupt(run)
        self.assertIn("the last frame is partial, with 251 of its 256 bytes", messages)
        self.assertEqual(self.assert_is_a_start((8, 8), 31), 31)
        self.assertEqual(self.state(self.RESULT), (31, 0, True))

    def test_a_kill_at_any_moment_leaves_a_result(self):
        for kill in range(int(os.environ.get("REFOCAL_KILLS", "6"))):
            shape, flags = [((7,), []), ((32, 32), ["--compress=gzip"]), ((370, 370), [])][kill % 3]
            run = self.start("-", self.RESULT, raw(shape), "--force", *flags)
            self.send(run, numbered(0, 1, shape))
            self.wait_until(lambda: os.path.exists(self.RESULT) and self.values(self.RESULT).shape == (1, *shape), run)  # noqa: B023
            sent, end = 1, time.monotonic() + self.rng.uniform(0.01, 0.1)
            while time.monotonic() < end:
                self.send(run, numbered(sent, 3, shape))
                sent += 3
            run.kill()
            run.wait()
            count = self.assert_is_a_start(shape, 1)
            self.assert_same(self.read(self.RESULT), numbered(0, count, shape))
        self.assertIn("it exists", self.run_on_cpu("copy.toml", "-", self.RESULT, raw((7,)), status=2, input="").stderr)

    def start_on_a_small_disk(self, *flags, size="6m", source=None, **options):
        os.makedirs("small", exist_ok=True)
        on_a_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
        mount = f"mount -t tmpfs -o size={size} small small"
        if subprocess.run([*on_a_small_disk, mount], capture_output=True, check=False).returncode != 0:
            self.skipTest("this user may not make a small file system")
        script = f'{mount}; "$@"; status=$?; rm -rf {self.RESULT}; cp -r small/* .; exit $status'
        before = [*on_a_small_disk, script, "sh"]
        words = (source, "--follow") if source else ("-", raw((370, 370)))
        return self.start(words[0], f"small/{self.RESULT}", words[1], *flags, before=before, **options)

    @mounts_a_disk
    def test_a_full_disk_keeps_the_frames_so_far(self):
        run = self.start_on_a_small_disk()
        self.assert_saves_until("No space left on device", f"/proc/{run.pid}/cwd/small/{self.RESULT}", run)

    @mounts_a_disk
    def test_a_full_disk_keeps_the_frames_of_a_block_that_fit(self):
        # A selection with an end comes as one block.
        Path("all.toml").write_text("stage = [{ type = 'select', index = '[:20]' }]")
        run = self.start_on_a_small_disk(pipeline="all.toml")
        self.send(run, numbered(0, 20, (370, 370)))
        self.assertIn("No space left on device", self.finish(run, 1)[1])
        self.assert_is_a_start((370, 370), 5)

    @mounts_a_disk
    def test_a_disk_that_kept_frames_have_filled_gets_their_result(self):
        median = "{ type = 'reduce', input = 'input', op = 'median', axes = [0] }"
        frames = numbered(0, 120, (370, 370))
        for tables, apply in (
            (median, lambda x: np.median(x, axis=0)),
            (
                "{ type = 'select', index = '[:, ::2]', name = 'half', output = true }," + median,
                lambda x: np.median(x, axis=0),
            ),
            ("{ type = 'select', index = '[::-2]' }", lambda x: x[::-2]),
        ):
            Path("p.toml").write_text(f"stage = [{tables}]")
            run = self.start_on_a_small_disk("--host-memory=8MiB", size="40m", pipeline="p.toml")
            with contextlib.suppress(BrokenPipeError):
                self.send(run, frames)
            report, messages = self.finish(run, 1)
            kept = int(re.search(r"its disk is full, .* only the first (\d+) frames", messages)[1])
            self.assertIn(kept, range(10, report["frames"]))
            self.assert_same(self.read(self.RESULT), apply(frames[:kept]))

    def fill_a_small_disk(self, frames, last_stage, size="24m", status=1):
        """Stores the frames as the output `all`, beside the result of one more stage."""
        copy = "{ type = 'select', index = '[:]', name = 'all', output = true }"
        Path("p.toml").write_text(f"stage = [{copy}, {last_stage}]")
        run = self.start_on_a_small_disk(size=size, pipeline="p.toml")
        with contextlib.suppress(BrokenPipeError):
            self.send(run, frames)
        return self.finish(run, status)

    @mounts_a_disk
    def test_a_stream_that_fits_its_disk_loses_nothing_to_the_room_for_its_end(self):
        frames = numbered(0, 2, (370, 370))
        for last in ("{ type = 'select', index = '[:1000]' }", "{ type = 'reduce', op = 'max', axes = [0] }"):
            self.fill_a_small_disk(frames, last, size="8m", status=0)
            self.assert_same(self.values(self.RESULT, "all"), frames)

    @mounts_a_disk
    def test_a_full_disk_is_named_as_the_cause_of_too_few_frames(self):
        _, messages = self.fill_a_small_disk(numbered(0, 300, (370, 370)), "{ type = 'select', index = '[999]' }")
        self.assertRegex(messages, "is full.*too few")

    @mounts_a_disk
    def test_an_output_that_fills_the_disk_leaves_room_for_one_that_comes_at_the_end(self):
        frames = numbered(0, 200, (370, 370))
        for operation, apply in (("median", np.median), ("max", np.max)):
            report, messages = self.fill_a_small_disk(frames, f"{{ type = 'reduce', op = '{operation}', axes = [0] }}")
            self.assertIn("is full, so the outputs that grow hold only the frames that fitted", messages)
            self.assert_same(self.read(self.RESULT), apply(frames[: report["frames"]], axis=0).astype("f8"))
            fitted = self.values(self.RESULT, "all")
            self.assertGreaterEqual(len(fitted), 10)
            self.assert_same(fitted, frames[: len(fitted)].astype(fitted.dtype))

    def assert_saves_until(self, failure, seen_as, run):
        self.send(run, numbered(0, 3, (370, 370)))
        self.wait_until(lambda: os.path.exists(seen_as) and len(self.values(seen_as)) == 3, run)
        with contextlib.suppress(BrokenPipeError):
            self.send(run, numbered(3, 20, (370, 370)))
        _, messages = self.finish(run, 1)
        self.assertIn(failure, messages)
        self.assertIn(f"holds {self.assert_is_a_start((370, 370), 3)} x 370 x 370", messages)
        return messages


def same_bytes(first, second):
    return Path(first).read_bytes() == Path(second).read_bytes()
