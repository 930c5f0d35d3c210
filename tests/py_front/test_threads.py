"""Signals, threads and child processes."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import refocal
from support import Case


class Threads(Case):
    def run_for_minutes(self, **options):
        endless = np.broadcast_to(np.uint8(1), (1 << 24, 1 << 16))
        return self.start.reduce("sum", 0, chunk="1MiB").run(endless, **options)

    def assert_signal_stops_it(self, number, error):
        """The timer's thread also shows that the GIL is free."""
        running = threading.Event()
        sender = threading.Thread(target=lambda: running.wait(20) and os.kill(os.getpid(), number))
        sender.start()
        self.addCleanup(sender.join)
        began = time.monotonic()
        self.assertRaises(error, self.run_for_minutes, progress=lambda *_: running.set())
        self.assertLess(time.monotonic() - began, 20)
        self.assert_close(self.job.run(self.frames), self.focused(self.frames))

    def test_ctrl_c_stops_a_run(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.assert_signal_stops_it(signal.SIGINT, KeyboardInterrupt)

    def time_out_soon(self):
        def give_up(*_):
            raise TimeoutError

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, give_up))
        signal.setitimer(signal.ITIMER_REAL, 0.2)

    def test_so_does_any_handler_that_raises_with_no_progress_function(self):
        self.time_out_soon()
        began = time.monotonic()
        self.assertRaises(TimeoutError, self.run_for_minutes)
        self.assertLess(time.monotonic() - began, 20)

    def test_progress_grows_and_may_stop_the_run(self):
        told = []

        def tell(done, total):
            told.append((done, total))
            if done > told[0][0]:
                raise ZeroDivisionError

        self.assertRaises(ZeroDivisionError, self.run_for_minutes, progress=tell)
        self.assertTrue(told[0][0] < told[-1][0] < told[-1][1] == told[0][1])

    def test_threads_share_a_pipeline(self):
        inputs = [self.random((1 + i % 6, 24, 32)) for i in range(24)]
        with ThreadPoolExecutor(4) as pool:
            for x, found in zip(inputs, pool.map(self.job.run, inputs), strict=True):
                self.assert_close(found, self.focused(x))

    def test_a_run_from_a_progress_function_is_refused_instead_of_hanging(self):
        with self.assertRaisesRegex(refocal.InputError, "a callback cannot use"):
            self.run_for_minutes(progress=lambda *_: self.job.run(self.frames))
        self.assert_close(self.job.run(self.frames), self.focused(self.frames))

    def test_a_signal_stops_the_wait_for_another_threads_run(self):
        running, released = threading.Event(), threading.Event()

        def hold(*_):
            running.set()
            released.wait(20)
            raise ZeroDivisionError

        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(self.run_for_minutes, progress=hold)
            running.wait(20)
            self.time_out_soon()
            began = time.monotonic()
            self.assertRaises(TimeoutError, self.job.run, self.frames)
            self.assertLess(time.monotonic() - began, 10)
            released.set()
            self.assertRaises(ZeroDivisionError, other.result)

    def test_a_dataset_that_a_loop_of_h5py_locks_is_refused_instead_of_hanging(self):
        with h5py.File("scan.h5", "w") as file:
            file["frames"] = self.frames
            with self.assertRaisesRegex(refocal.InputError, "visititems"):
                file.visititems(lambda _, dataset: self.job.run(dataset))
            for dataset in file.values():
                self.assertRaisesRegex(refocal.InputError, "values", self.job.tune, dataset)
            for dataset in list(file.values()):
                self.assert_close(self.job.run(dataset), self.focused(self.frames))

    def test_a_forked_process_is_refused_instead_of_hanging(self):
        self.job.run(self.frames)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            attempt = pool.apply_async(self.job.run, [self.frames])
            self.assertRaisesRegex(refocal.RunError, "spawn", attempt.get, 20)

    def test_a_forked_process_cannot_use_an_open_stream_and_drops_it_without_hanging(self):
        streams = [self.job.open(self.frames[0])]
        streams[0].push(self.frames)
        self.assertIsNotNone(streams[0].pull())

        def use_and_drop():
            self.assertRaisesRegex(refocal.RunError, "spawn", streams[0].push, self.frames)
            streams.clear()

        child = multiprocessing.get_context("fork").Process(target=use_and_drop)
        child.start()
        self.addCleanup(child.kill)
        child.join(20)
        self.assertEqual(child.exitcode, 0)


class ThreadsOnGpu(Threads):
    device = "cuda"
