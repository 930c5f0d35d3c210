"""Streams without an end."""

import gc
import itertools
import re
import signal
import sys
import threading
import time
import unittest
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import refocal
from reference import OPTICS
from support import Case

PATIENCE = 30


def one_by_one(frames):
    return (frame[np.newaxis] for frame in frames)


class Streams(Case):
    def setUp(self):
        super().setUp()
        self.frames = self.random((40, 6, 8))
        self.smooth = self.start.convolve([1, 2, 4, 2, 1], axes=[0], boundary="symmetric")

    def test_the_results_join_to_those_of_a_run(self):
        def camera():
            """It fills one buffer again and again."""
            buffer = np.empty_like(self.frames)
            for block in np.split(self.frames, [0, 1, 1, 2, 9, 30]):
                buffer[: len(block)] = block
                yield buffer[: len(block)]
                buffer[...] = np.nan

        for pipeline in (self.smooth, self.job, self.start.bin([3, 1, 2])):
            self.assert_close(np.concatenate(list(pipeline.stream(camera()))), pipeline.run(self.frames))
        self.assertEqual(list(self.smooth.stream([])), [])

    def test_blocks_may_be_strided_or_masked(self):
        wide = self.random((40, 6, 16))
        for frames in (wide[..., ::2], np.ma.masked_less(self.frames, 5)):
            found = np.concatenate(list(self.start.stream([frames[:7], frames[7:]])))
            self.assert_same(found, self.start.run(frames))

    def test_outputs_have_names_and_a_mean_comes_last(self):
        dark = self.random((3, 6, 8))
        pipeline = (
            self.start.reduce("mean", [0], input="dark", name="d")
            .map("x - d", input="input", name="light", output=True)
            .reduce("std", [0])
        )
        blocks = list(pipeline.stream(one_by_one(self.frames), inputs={"dark": dark}))
        self.assert_close(np.concatenate([block["light"] for block in blocks]), self.frames - dark.mean(0))
        self.assertEqual(["data" in block for block in blocks], [False] * (len(blocks) - 1) + [True])
        self.assert_close(blocks[-1]["data"], self.frames.std(0))

    def test_reports_have_each_blocks_coordinates_and_readings(self):
        pipeline = (
            self.start.coordinates(axis=0, label="t", unit="s", scale=0.5, offset=3)
            .select("[1::4]")
            .focus("angular-spectrum", distance="auto", search=[1e-5, 1e-4], pad="none", **OPTICS)
        )
        with self.assertWarns(refocal.RefocalWarning):  # Noise has no focus.
            _, whole = pipeline.run(self.frames, report=True)
        with self.assertWarns(refocal.RefocalWarning):
            reports = [report for _, report in pipeline.stream(one_by_one(self.frames), report=True)]
        self.assert_same(np.concatenate([report.axes[0].coordinates for report in reports]), whole.axes[0].coordinates)
        self.assert_close(np.concatenate([report.distance for report in reports]), whole.distance)
        self.assert_same(reports[0].x, whole.x)

    def test_one_thread_may_push_far_more_than_the_queues_hold(self):
        many = self.random((3000, 6, 8))
        with self.smooth.open(many[0], chunk=1000) as stream:
            self.assertIsNone(stream.pull())
            stream.push(many)
            found = list(stream)
            self.assertEqual(sum(map(len, found)), 2998)
            stream.close()
            self.assert_close(np.concatenate([*found, *stream]), self.smooth.run(many))
            self.assertTrue(stream.is_finished)
            self.assertRaisesRegex(refocal.InputError, "closed", stream.push, many)
        self.assertRaisesRegex(refocal.InputError, "freed", stream.pull)

    def test_a_wrong_block_loses_nothing(self):
        with self.smooth.open(self.frames[0]) as stream:
            stream.push(self.frames[:10])
            for block, words in ((self.frames[0], "not 6 x 8 float32"), (self.frames.astype("f8"), "not 40 x 6 x 8 f")):
                self.assertRaisesRegex(refocal.InputError, f"must be N x 6 x 8 float32.*{words}", stream.push, block)
            stream.push(self.frames[10:])
            stream.close()
            self.assert_close(np.concatenate(list(stream)), self.smooth.run(self.frames))

    def test_a_cameras_failure_comes_after_all_results(self):
        def camera():
            yield self.frames
            raise OSError("unplugged")

        found = []
        with self.assertRaisesRegex(OSError, "unplugged"):
            found.extend(self.smooth.stream(camera()))
        self.assert_close(np.concatenate(found), self.smooth.run(self.frames))

    def test_a_waiting_camera_delays_no_result(self):
        shown = threading.Semaphore(0)

        def camera():
            for block in one_by_one(self.frames):
                yield block
                self.assertTrue(shown.acquire(timeout=PATIENCE))

        for block in self.job.stream(camera()):
            self.assertEqual(len(block), 1)
            shown.release()

    def test_a_slow_consumer_holds_the_camera_back_and_leaving_frees_all(self):
        asked, ended = [0], threading.Event()

        def camera():
            try:
                while True:
                    asked[0] += 1
                    yield self.frames[:1]
            finally:
                ended.set()

        self.addCleanup(gc.enable)
        gc.disable()
        results = self.smooth.stream(camera(), chunk=1000)
        next(results)
        time.sleep(0.3)
        self.assertLess(asked[0], 300)
        freed = threading.Event()
        weakref.finalize(results.gi_frame.f_locals["stream"]._handle, freed.set)
        del results
        self.assertTrue(ended.wait(PATIENCE))
        self.assertTrue(freed.wait(PATIENCE))

    def test_ctrl_c_ends_the_wait_for_a_camera(self):
        released = threading.Event()
        self.addCleanup(released.set)

        def camera():
            yield self.frames
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            released.wait(PATIENCE)

        start = time.monotonic()
        self.assertRaises(KeyboardInterrupt, list, self.smooth.stream(camera()))
        self.assertLess(time.monotonic() - start, PATIENCE / 2)

    def test_ctrl_c_finishes_the_frames_that_were_taken(self):
        def camera():
            for index in itertools.count():
                if index == 100:
                    signal.raise_signal(signal.SIGINT)
                yield np.full((1, 6, 8), index, "f4")

        handler = signal.getsignal(signal.SIGINT)
        pipeline = self.start.map("x", name="each", output=True).reduce("max", [0])
        for _ in range(5):
            found = []
            self.assertRaises(KeyboardInterrupt, found.extend, pipeline.stream(camera()))
            each = np.concatenate([block["each"][:, 0, 0] for block in found])
            self.assertGreaterEqual(len(each), 100)
            self.assert_same(each, np.arange(len(each), dtype="f4"))
            self.assert_same(found[-1]["data"], np.full((6, 8), each[-1]))
            self.assertIs(signal.getsignal(signal.SIGINT), handler)

    @unittest.skipIf(sys.platform == "win32", "Windows has no limit on a file's size to set")
    def test_a_full_scratch_file_gives_the_result_of_the_frames_in_it(self):
        import resource

        frames = np.random.default_rng(0).random((600, 50, 50), "f4")
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        with refocal.Pipeline(device="cpu", host_memory="4MiB").reduce("median", [0]).open(frames[0]) as stream:
            resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, limits[1]))
            self.assertRaisesRegex(refocal.RunError, "takes no more frames", stream.push, np.tile(frames, (3, 1, 1)))
            stream.close()
            with self.assertWarnsRegex(Warning, "only the first") as caught:
                (median,) = list(stream)
        kept = int(re.search(r"first (\d+) frames", str(caught.warning))[1])
        self.assert_same(median, np.median(frames[:kept], axis=0))

    def test_a_camera_can_go_on_after_a_loop_is_left(self):
        def camera():
            for block in one_by_one(self.frames):
                yield block
                time.sleep(0.05)

        blocks = camera()
        for _ in range(2):
            for block in self.start.stream(blocks):
                self.assertEqual(block.shape[1:], (6, 8))
                break

    def test_only_until_closed_and_a_timeout_wait_for_frames(self):
        with self.smooth.open(self.frames[0]) as stream, ThreadPoolExecutor(1) as pool:
            self.assertEqual(list(stream), [])
            pool.submit(stream.push, self.frames[:10]).result()
            found = list(stream)
            self.assertEqual(sum(map(len, found)), 8)
            self.assertIsNone(stream.pull(0.01))
            stream.push(self.frames[:0])
            for call in (lambda: time.sleep(0.2), lambda: stream.push(self.frames[10:20])):
                pool.submit(call)
            found.append(stream.pull(PATIENCE))
            for call in (lambda: time.sleep(0.2), lambda: stream.push(self.frames[20:]), stream.close):
                pool.submit(call)
            self.assert_close(np.concatenate([*found, *stream.until_closed()]), self.smooth.run(self.frames))

    def test_push_does_not_wait_for_ever_for_a_thread_that_once_pulled(self):
        many = self.random((3000, 6, 8))
        with self.smooth.open(many[0], chunk=1000) as stream, ThreadPoolExecutor(1) as pool:
            self.assertIsNone(pool.submit(stream.pull).result())
            stream.push(many)
            stream.close()
            self.assert_close(np.concatenate(list(stream)), self.smooth.run(many))

    def test_a_forgotten_frame_axis_is_pointed_out(self):
        with self.assertRaisesRegex(refocal.InputError, r"6 frames of 8; if it is one frame, pass frame\[np.newaxis"):
            list(self.start.rescale(np.uint8).map("2 * x").stream(iter(self.frames)))
        with self.assertWarns(refocal.RefocalWarning) as caught:
            list(self.start.rescale(np.uint8).stream(iter(self.frames)))
        self.assertRegex(" ".join(str(each.message) for each in caught.warnings), r"only on closing.*np.newaxis")
        with self.assertRaises(refocal.InputError) as refusal:
            list(self.start.map("x + unknown").stream(iter(self.frames)))
        self.assertNotIn("newaxis", str(refusal.exception))

    def difference(self, first, second):
        return self.start.select(second, name="second").select(first, input="input").map("x - second")

    def test_frames_that_take_turns_can_be_subtracted(self):
        for period, first, second in ((2, 0, 1), (2, 1, 0), (3, 0, 2)):
            pipeline = self.difference(f"[{first}::{period}]", f"[{second}::{period}]")
            for count in (36, 37, 30_001):
                frames = self.random((count, 2, 3))
                found = np.concatenate(list(pipeline.stream(np.array_split(frames, 23), chunk=1000)))
                whole = frames[: count - 1 if count % period else count]
                self.assert_same(found, whole[first::period] - whole[second::period])

    def test_refusals_show_no_length_for_the_stream(self):
        for pipeline, words in (
            (self.difference("[1:]", "[:]"), "second has more or fewer of the stream's frames than x"),
            (self.difference("[::2]", "[::3]"), "second has more or fewer of the stream's frames than x"),
            (self.start.select("[::2]").map("x + b", b=[1, 2, 3]), "against N x 6 x 8"),
        ):
            self.assertRaisesRegex(refocal.InputError, words, pipeline.open, self.frames[0])

    def test_a_stream_that_is_too_short_says_so(self):
        pipeline = self.start.bin([2, 1, 1]).select("[1:10:3]").reduce("mean", [0], name="start")
        pipeline = pipeline.map("x - start", input="input")
        with self.assertRaisesRegex(refocal.InputError, "after 3 frames, .* its select; it needs 16$"):
            list(pipeline.stream([self.frames[:3]]))
        self.assertEqual(sum(map(len, pipeline.stream([self.frames[:16]]))), 16)
        with self.assertWarnsRegex(refocal.RefocalWarning, "empty, since the stream ended after only 40 frames"):
            self.assertEqual(list(self.start.frame(64, axis=0).stream([self.frames])), [])

    def test_a_background_of_too_few_frames_is_cut_short_and_loses_none(self):
        pipeline = self.start.select("[:50]").reduce("mean", [0], name="start").map("x - start", input="input")
        with self.assertWarnsRegex(refocal.RefocalWarning, "is cut short"):
            found = np.concatenate(list(pipeline.stream(one_by_one(self.frames))))
        self.assert_close(found, self.frames - self.frames.mean(0))

    def results_until_refusal(self, pipeline, words):
        results = {}
        with self.assertRaisesRegex(refocal.InputError, words):
            for result in pipeline.stream([self.frames]):
                results.update({name: values for name, values in result.items() if values is not None})
        return results

    def test_a_background_that_is_cut_short_holds_no_total_back(self):
        for op in ("mean", "std"):
            pipeline = self.start.reduce(op, [0], name="all", output=True).select("[:50]", input="input")
            with self.assertWarnsRegex(refocal.RefocalWarning, "is cut short"):
                results = list(pipeline.reduce("mean", [0]).map("all - x").stream([self.frames]))
            [found] = [result["all"] for result in results if result.get("all") is not None]
            self.assert_close(found, getattr(self.frames, op)(0))

    def test_a_selection_that_is_never_reached_fails_after_the_main_result(self):
        pipeline = self.start.select("[99]", name="late", output=True).reduce("median", [0], input="input", name="m")
        [found] = self.results_until_refusal(pipeline, "after 40 frames, .* it needs 100").values()
        self.assert_close(found, np.median(self.frames, 0))

    def test_frames_that_are_left_over_do_not_count_on_closing(self):
        pairs = self.start.select("[::2]", name="even").select("[1::2]", input="input").map("x - even")
        tens = self.start.reshape([-1, 10, 6, 8])
        for pipeline, count, whole in ((pairs, 39, 38), (pairs, 3, 2), (tens, 35, 30)):
            [found] = pipeline.reduce("median", [0]).stream([self.frames[:count]])
            self.assert_close(found, np.median(pipeline.run(self.frames[:whole]), 0))
        with self.assertWarnsRegex(refocal.RefocalWarning, "is cut short"):
            [found] = pairs.select("[:100]").stream([self.frames[:21]])
        self.assert_close(found, pairs.run(self.frames[:20]))

    def test_a_last_median_may_follow_stages_that_need_many_frames(self):
        signal = np.sin(np.arange(19_200, dtype="f4"))
        start = self.start
        for first in (
            start.reshape([-1, 64]),
            start.frame(8192, axis=0),
            start.bin([8000]),
            start.select("[6000:]"),
            start.select("[-6000:]"),
        ):
            pipeline = first.reduce("median", [0])
            [found] = pipeline.stream([signal])
            self.assert_close(found, pipeline.run(signal))

    def test_a_last_median_uses_its_arrays_as_they_were_on_opening(self):
        dark = self.frames[0].copy()
        with self.start.reduce("median", [0]).map("x - dark", dark=dark).open(dark) as stream:
            dark[...] = 0
            stream.push(self.frames)
            self.assertIsNone(stream.pull())
            stream.close()
            self.assert_close(stream.pull(), np.median(self.frames, 0) - self.frames[0])

    def test_a_last_transform_reports_its_frequencies(self):
        pipeline = self.start.coordinates(axis=0, label="t", scale=0.5).fft([0])
        with self.assertWarnsRegex(refocal.RefocalWarning, "only on closing"):
            [(found, report)] = pipeline.stream(one_by_one(self.frames), report=True)
        expected, whole = pipeline.run(self.frames, report=True)
        self.assert_close(found, expected)
        self.assert_same(report.axes[0].coordinates, whole.axes[0].coordinates)

    def test_what_needs_the_end_is_refused_at_the_start(self):
        pipeline = self.start.fft([0]).map("abs(x)")
        self.assertRaisesRegex(refocal.InputError, "this fft needs all", pipeline.open, self.frames[0])
        self.assertRaisesRegex(TypeError, "iterable of blocks", self.smooth.stream, self.frames)


class StreamsOnGpu(Streams):
    device = "cuda"
