"""Pipelines as values and as files, their errors, and the manual."""

import gc
import itertools
import json
import os
import pickle
import re
import resource
import time
import warnings
import weakref
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import refocal
from reference import convolved
from support import ROOT, Case, command, need_gpu, need_module


class Pipelines(Case):
    def test_a_pipeline_never_changes(self):
        kernel = self.random((20, 20))
        expected = convolved(self.frames, kernel)
        smoothing = self.start.convolve(kernel)
        smoothing.map("0 * x")
        kernel[:] = 0
        self.assert_close(smoothing.run(self.frames), expected)
        self.assert_close(pickle.loads(pickle.dumps(smoothing)).run(self.frames), expected)

    def test_it_runs_on_many_shapes_and_after_a_reset(self):
        for frames in (1, 2, 3, 4, 5, 1):
            self.assert_close(self.job.run(self.frames[:frames]), self.focused(self.frames[:frames]))
        self.assert_close(self.job.run(self.frames.astype(float)), self.focused(self.frames), 1e-12)
        refocal.reset()
        self.assert_close(self.job.run(self.frames), self.focused(self.frames))

    def test_it_keeps_none_of_the_callers_arrays(self):
        x, offset = self.frames.copy(), self.random((24, 32))
        expected, watched = x + offset, [weakref.ref(x), weakref.ref(offset)]
        adding = self.start.map("x + b", b=offset)
        gc.disable()
        self.addCleanup(gc.enable)
        del offset
        self.assert_close(adding.run(x), expected)
        del x
        self.assertEqual([array() for array in watched], [None, None])

    def test_arrays_of_any_size_are_copied(self):
        for length, dtype, step in itertools.product((1, 256, 257), ("f4", "c8"), (1, -1)):
            b = np.ones(length, dtype)[::step]
            adding = self.start.map("x + b", b=b)
            b *= 5
            self.assert_same(adding.run(np.ones(length, dtype)), np.full(length, 2, dtype))

    def test_each_run_takes_arrays_in_files_as_they_are(self):
        for length in (256, 257):
            with h5py.File("b.h5", "w") as file:
                for b in (file.create_dataset("b", length, "f4"), np.memmap("b.raw", "f4", "w+", shape=length)):
                    adding = self.start.map("x + b", b=b)
                    for value in (1, 2):
                        b[:] = value
                        self.assert_same(adding.run(np.zeros(length, "f4")), np.full(length, value, "f4"))

    def test_each_run_takes_named_files_as_they_are(self):
        layout = h5py.VirtualLayout((1,), "f8")
        layout[:] = h5py.VirtualSource("source.h5", "k", (1,))
        with h5py.File("joined.h5", "w") as file:
            file.create_virtual_dataset("k", layout)
        pipelines = [
            self.start.convolve("k.npy"),
            self.start.map("x .* b", b="k.npy"),
            self.start.convolve("joined.h5"),
        ]
        for value, pause in ((1, 0), (2, 0.1), (3, 0)):
            np.save("k.npy", [float(value)])
            with h5py.File("source.h5", "w") as file:
                file["k"] = [float(value)]
            time.sleep(pause)
            for pipeline in pipelines:
                self.assert_close(pipeline.run(self.frames), value * self.frames)
        os.remove("k.npy")
        self.assertRaisesRegex(refocal.InputError, "k.npy", pipelines[0].run, self.frames)

    def test_a_named_file_may_change_through_a_mapping(self):
        kernel = np.lib.format.open_memmap("k.npy", "w+", "f8", (1,))
        scaling = self.start.convolve("k.npy")
        for value in (1, 2):
            kernel[0] = value
            time.sleep(0.05)
            self.assert_close(scaling.run(self.frames), value * self.frames)

    def test_a_file_that_has_not_changed_is_not_read_again(self):
        np.save("k.npy", self.kernel)
        os.utime("k.npy", (0, 0))
        smoothing = self.start.convolve("k.npy")
        smoothing.run(self.frames)
        faults = resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt
        self.assert_close(smoothing.run(self.frames), convolved(self.frames, self.kernel))
        self.assertEqual(resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt, faults, "the command has run")

    def test_a_saved_pipeline_gives_the_same_in_python_and_in_the_command(self):
        kernel = self.random((3, 3), "c8")
        self.start.convolve(kernel).save(Path("it's $a pipeline.toml"))
        np.save("x.npy", self.frames)
        self.assertEqual(command("run", "it's $a pipeline.toml", "x.npy", "y.h5").returncode, 0)
        self.assert_close(refocal.read("y.h5"), convolved(self.frames, kernel))
        self.assert_close(refocal.run("it's $a pipeline.toml", self.frames), convolved(self.frames, kernel))

    def test_paths_start_where_they_were_given(self):
        np.save("k.npy", self.kernel)
        text = str(self.start) + '[[stage]]\ntype = "convolve"\nkernel = "k.npy"\n'
        Path("p.toml").write_text(text)
        pipelines = [self.start.convolve(Path("k.npy")), refocal.Pipeline.load("p.toml"), refocal.Pipeline.parse(text)]
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
        for pipeline in pipelines:
            self.assert_close(pipeline.run(self.frames), convolved(self.frames, self.kernel))

    def test_run_file_keeps_an_earlier_result(self):
        np.save("x.npy", self.frames)
        told = []
        report = self.job.run_file("x.npy", "y.h5:/fields", chunk=4000, progress=lambda *now: told.append(now))
        self.assertEqual((report.shape, told[-1][0]), (self.frames.shape, told[-1][1]))
        self.assertRaisesRegex(refocal.InputError, "force=True", self.start.run_file, "x.npy", "y.h5")
        with h5py.File("y.h5") as file:
            self.assert_close(file["fields"][()], self.focused(self.frames))
        self.start.run_file("x.npy", "y.h5", force=True, resume=True)
        self.assert_same(refocal.read("y.h5"), self.frames)

    def test_a_plan_is_the_commands_and_needs_no_data(self):
        np.save("x.npy", self.frames)
        self.job.with_settings(chunk=4000).save("p.toml")
        expected = json.loads(command("plan", "p.toml", "x.npy", "--json").stdout)
        plan = self.job.plan(self.frames, chunk=4000)
        self.assertEqual((plan.chunks, plan.passes, plan.dtype), (expected["chunks"], expected["passes"], "c8"))
        self.assertEqual(self.job.plan(np.broadcast_to(np.uint8(0), (5000, 1024, 1024))).output_bytes, 40000 << 20)

    def test_tuning_returns_one_of_its_trials(self):
        tuned, trials = self.job.tune(self.frames, seconds=0.05)
        self.assertIn(
            str(tuned),
            [
                str(self.job.with_settings(**{key: trial[key] for key in ("streams", "chunk", "threads")}))
                for trial in trials
            ],
        )
        self.assert_close(tuned.run(self.frames), self.focused(self.frames))

    def test_the_doctor_tests_this_device(self):
        findings = [check["finding"] for check in refocal.doctor() if f"Self-test, {self.device}" in check["subject"]]
        self.assertRegex(findings[0], "^passed")

    def test_the_doctor_prints_a_report(self):
        report = str(refocal.doctor())
        for line in ("Python .*NumPy", "System .*memory", f"Stages, {self.device}.* passed", "Files +passed"):
            self.assertRegex(report, f"(?m)^{line}")
        self.assertRegex(report, r"\nArrays +passed")
        self.assertNotIn("failed", report)

    def test_the_doctor_reports_a_folder_that_cannot_be_written(self):
        with mock.patch.dict(os.environ, TMPDIR=__file__):
            self.assertRegex(str(refocal.doctor()), r"Files +failed.*\n +-> See that the folder")


class PipelinesOnGpu(Pipelines):
    device = "cuda"


class Messages(Case):
    def test_a_wrong_option_is_refused_where_it_is_written(self):
        for words, call in {
            'did you mean "boundary"?': lambda: self.start.convolve([1], boundry="zero"),
            'did you mean "streams"?': lambda: refocal.Pipeline(stream=2),
            "needs wavelength": lambda: self.start.focus("angular-spectrum"),
            "the rows of kernel differ": lambda: self.start.convolve([[1, 2], [3]]),
            "null character": lambda: self.start.map("x\0 + 1"),
            "absent.toml": lambda: refocal.Pipeline.load("absent.toml"),
            "absent.h5": lambda: refocal.read("absent.h5"),
        }.items():
            with self.subTest(words):
                self.assertRaisesRegex(refocal.InputError, words, call)
        self.assertRaisesRegex(TypeError, "not list", self.start.select, np.s_[[1, 2], :])

    def test_a_warning_names_the_callers_line(self):
        with self.assertWarnsRegex(refocal.RefocalWarning, "map made 1 NaN") as caught:
            refocal.map("sqrt(x)", [4, -4], device="cpu")
        self.assertEqual(caught.filename, __file__)

    def test_the_lack_of_a_gpu_is_told_once(self):
        refocal.reset()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            refocal.fft(self.frames)
            refocal.demean(self.frames)
        self.assertEqual([each.category for each in caught], [] if refocal.devices() else [refocal.NoGpuWarning])

    def test_the_command_comes_with_it(self):
        self.assertEqual(command("--version").stdout, f"refocal {refocal.__version__}\n")
        self.assertEqual(command("info", "absent.h5").returncode, 2)


class Manual(Case):
    def test_its_examples_run_with_cupy(self):
        need_gpu()
        need_module("cupy")
        names = {}
        with redirect_stdout(StringIO()):
            for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
                exec(example, names)
        self.assert_close(names["fields"].get(), 2 * refocal.read("result.h5"))
