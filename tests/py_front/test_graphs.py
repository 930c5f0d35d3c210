"""Further inputs, named stages, several outputs and repeat."""

import itertools
import os
import pickle
import resource
import unittest
import weakref
from pathlib import Path

import h5py
import numpy as np
import refocal
import scipy.io
from reference import convolved
from refocal import InputError, Pipeline
from support import Case, need_module

FLAT_FIELD = """[inputs]
dark = "scan.h5:/exchange/data_dark"
flat = "scan.h5:/exchange/data_white"

[[stage]]
type = "reduce"
input = "dark"
name = "d"
op = "mean"
axes = [0]

[[stage]]
type = "reduce"
input = "flat"
name = "f"
op = "mean"
axes = [0]

[[stage]]
type = "map"
input = "input"
name = "transmission"
output = true
expr = "(x - d) ./ (f - d)"

[[stage]]
type = "map"
expr = "-log(x)"
"""


def flat_field(start):
    return (
        start.reduce("mean", 0, input="dark", name="d")
        .reduce("mean", 0, input="flat", name="f")
        .map("(x - d) ./ (f - d)", input="input", name="transmission", output=True)
        .map("-log(x)")
    )


def work_of_children():
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


class Graphs(Case):
    def setUp(self):
        super().setUp()
        self.x = self.frames + 200
        self.inputs = {"dark": self.random((3, 24, 32)), "flat": self.random((4, 24, 32)) + 900}
        self.correct = flat_field(self.start)
        with h5py.File("scan.h5", "w") as file:
            file["exchange/data"] = self.x
            file["exchange/data_dark"] = self.inputs["dark"]
            file["exchange/data_white"] = self.inputs["flat"]
            file["rounds"] = 3
        os.utime("scan.h5", (0, 0))
        Path("p.toml").write_text(FLAT_FIELD)

    def assert_corrected(self, results, **replaced):
        dark, flat = ((self.inputs | replaced)[name].astype(float).mean(0) for name in ("dark", "flat"))
        self.assertEqual(list(results), ["data", "transmission"])
        self.assert_close(results["transmission"][()], (self.x - dark) / (flat - dark))
        self.assert_close(results["data"][()], -np.log((self.x - dark) / (flat - dark)))

    def test_a_call_returns_each_output_by_name(self):
        results, report = self.correct.run(self.x, inputs=self.inputs, chunk=2000, report=True)
        self.assert_corrected(results)
        self.assertEqual(report.outputs["transmission"][:2], (self.x.shape, np.float32))
        self.assertEqual(list(self.correct.plan(self.x, inputs=self.inputs).outputs), ["data", "transmission"])
        self.assertEqual(list(self.start.fft(name="spectrum", output=True).run(self.x)), ["spectrum"])
        self.assert_close(self.start.map("2 * x", name="twice").map("twice + input").run(self.x), 3 * self.x)

    def test_each_output_has_its_own_axes(self):
        migrated = self.start.focus("stolt", sample_rate=1e7, spacing=1e-3, speed=1500, name="image", output=True)
        report = migrated.map("abs(x)").reduce("max", -1).plan(self.x)
        self.assertEqual([axis.name for axis in report.outputs["image"].axes], ["", "x", "z"])
        self.assertEqual([axis.name for axis in report.outputs["data"].axes], ["", "x"])

    def test_a_run_replaces_inputs_with_the_same_plan_and_keeps_none(self):
        self.correct.run(self.x, inputs=self.inputs)
        for dark in (self.random((3, 24, 32)), self.random((3, 32, 24)).transpose(0, 2, 1)):
            self.assert_corrected(self.correct.run(self.x, inputs=self.inputs | {"dark": dark}), dark=dark)
        self.assertEqual(len(refocal._context.current()._jobs[self.correct._builder]), 1)
        watched = weakref.ref(self.inputs.pop("flat"))
        self.assertIsNone(watched())

    def test_a_small_input_keeps_its_type_and_can_be_replaced(self):
        adding = self.start.map("b", input="b", name="same", output=True).map("input + b")
        for b in (np.arange(32, dtype="f4"), np.ones(32, "f4")):
            self.assert_same(adding.run(self.x, inputs={"b": b})["same"], b)

    def test_a_pipeline_copies_its_inputs_and_can_be_pickled(self):
        dark = self.inputs["dark"].copy()
        whole = self.correct.with_inputs(dark=dark, flat="scan.h5:/exchange/data_white")
        dark[:] = 0
        self.assert_corrected(pickle.loads(pickle.dumps(whole)).run(self.x))
        self.assert_corrected(whole.run(self.x, inputs={"dark": dark}), dark=dark)
        self.assert_corrected(whole.tune(self.x, 0.05, inputs={"dark": dark})[0].run(self.x))

    def test_a_file_has_inputs_that_a_run_replaces(self):
        self.assert_corrected(refocal.run("p.toml", self.x, device=self.device))
        os.remove("scan.h5")
        self.assert_corrected(refocal.run("p.toml", self.x, inputs=self.inputs, device=self.device))

    def test_datasets_are_inputs_and_outputs(self):
        with h5py.File("scan.h5") as scan, h5py.File("out.h5", "w") as out:
            inputs = {"dark": scan["exchange/data_dark"], "flat": scan["exchange/data_white"]}
            out.create_dataset("data", self.x.shape, "f4")
            self.assertRaisesRegex(InputError, "transmission", self.correct.run, self.x, out, inputs=inputs)
            out.create_dataset("transmission", self.x.shape, "f4")
            self.correct.run(scan["exchange/data"], out, inputs=inputs)
            self.assert_corrected(out)

    def test_out_is_a_mapping_whose_arrays_overlap_nothing(self):
        y, strided = np.empty_like(self.x), np.empty((5, 24, 64), "f4")[..., ::2]
        results = self.correct.run(self.x, {"transmission": y}, inputs=self.inputs)
        self.assertIs(results["transmission"], y)
        self.assert_corrected(results)
        self.assertRaisesRegex(TypeError, "data, transmission", self.correct.run, self.x, y, inputs=self.inputs)
        for words, out, dark in (
            ('out has "y"', {"y": y}, self.x),
            ("the output transmission must be 5 x 24 x 32", {"transmission": y[1:]}, self.x),
            ("two outputs overlap", {"data": y, "transmission": y}, self.x),
            ("two outputs overlap", {"data": strided, "transmission": strided}, self.x),
            ("overlaps an input", {"transmission": y}, y),
            ("overlaps an input", {"transmission": y}, y[::2]),
        ):
            self.assertRaisesRegex(
                InputError, words, self.correct.run, self.x, out, inputs=self.inputs | {"dark": dark}
            )

    def test_a_graph_is_saved_and_runs_between_files(self):
        self.correct.with_inputs(**self.inputs).save("saved.toml")
        self.assert_corrected(Pipeline.load("saved.toml").run(self.x))
        self.correct.run_file("scan.h5:/exchange/data", "out.h5", inputs=self.inputs)
        self.assert_corrected({name: refocal.read(f"out.h5:/{name}") for name in ("data", "transmission")})

    def test_bodies_have_arrays_and_bodies_and_see_outer_names(self):
        kernel, gain = self.random((17, 17)) / 14000, self.random((24, 32)) / 50
        body = Pipeline().repeat(2, Pipeline().convolve(kernel)).map("x .* gain + input", gain=gain)
        expected = self.x
        for _ in range(3):
            expected = convolved(convolved(expected, kernel), kernel) * gain + self.x
        looped = self.start.repeat("scan.h5:/rounds", body)
        looped.save("saved.toml")
        for pipeline in (looped, pickle.loads(pickle.dumps(looped)), Pipeline.load("saved.toml")):
            self.assert_close(pipeline.run(self.x), expected)

    def test_a_reading_is_a_later_option(self):
        wave = np.cos(2 * np.pi * (np.arange(32) * 0.25 + np.arange(24)[:, None] * 0.125)).astype("f4")
        found = self.start.demodulate(0.1, input="empty", name="reference")
        results, report = found.demodulate(0.1, input="input", carrier="reference.carrier").run(
            self.x, inputs={"empty": wave}, report=True
        )
        self.assert_close(results, self.start.demodulate(0.1, carrier=report.carrier).run(self.x))

    def test_a_carrier_is_only_for_its_own_axes(self):
        found = self.start.demodulate(0.1, name="reference", output=True)
        for axes in ([-1, -2], [0, 1]):
            other = found.demodulate(0.1, input="input", carrier="reference.carrier", axes=axes)
            self.assertRaisesRegex(InputError, "the same axes", other.run, self.x)

    def test_a_join_has_the_precision_of_its_widest_operand(self):
        times = np.full(self.x.shape[-1], 1.7e9 + 1)
        for expr in ("input + t", "t + input", "x + t"):
            result = self.start.map(expr).run(self.x.astype("f4"), inputs={"t": times})
            np.testing.assert_array_equal(result, self.x.astype("f4") + times, strict=True)

    def test_keepdims_joins_a_value_to_its_frame(self):
        for axes, cap in itertools.product([(-2, -1), (1,), (0, 1, 2)], ["auto", "8KiB"]):
            relative = self.start.reduce("mean", axes, keepdims=True, name="m").map("input ./ m")
            self.assert_close(relative.run(self.x, memory=cap), self.x / self.x.mean(axes, keepdims=True))
        dropped = self.start.reduce("mean", (1, 2), name="m").map("input ./ m")
        self.assertRaisesRegex(InputError, "keepdims", dropped.run, self.x)

    def test_a_file_may_be_named_as_an_input_or_a_stage_is(self):
        np.save("input.npy", np.arange(self.x.shape[-1], dtype="f4"))
        np.save("blur.npy", [[2.0]])
        pipeline = self.start.map("x + b", b="input.npy", name="blur").convolve("blur.npy")
        self.assert_close(pipeline.run(self.x), 2 * (self.x + np.load("input.npy")))

    def test_numbers_come_from_files_also_in_lists_and_as_matlab_stores_them(self):
        scipy.io.savemat("v.mat", {"low": 1.0, "z": 1e-4})
        self.assert_close(refocal.bandpass(self.x, ("v.mat:low", 3), 10), refocal.bandpass(self.x, (1, 3), 10))
        self.assert_close(
            refocal.convolve(self.x, [[2, "v.mat:low"], [3, 4], ["v.mat:low", 5]]),
            refocal.convolve(self.x, [[2, 1], [3, 4], [1, 5]]),
        )
        optics = {"wavelength": 5e-7, "spacing": 2e-6}
        self.assert_close(
            refocal.focus(self.x, "angular-spectrum", distance="v.mat:z", **optics),
            refocal.focus(self.x, "angular-spectrum", distance=1e-4, **optics),
        )

    def test_a_number_in_a_multiple_of_its_unit_is_refused(self):
        focus = self.start.focus("angular-spectrum", wavelength=5e-7, spacing="unit.h5:/step", distance=1e-4)
        expected = self.start.focus("angular-spectrum", wavelength=5e-7, spacing=2e-6, distance=1e-4).run(self.x)
        scaled = ("mm", "\u00b5m", "Microns", "nanometres", "ms", "KHz", "mm/us", "km s-1", "Micrometer", "um/pixel")
        for unit in ("m", "metres", "s", "Hz", "m/s", "mm/ms", "m s-1", "m/pixel", "counts", *scaled):
            with self.subTest(unit):
                with h5py.File("unit.h5", "w") as file:
                    file.create_dataset("step", data=2e-6).attrs["units"] = unit
                if unit not in scaled:
                    self.assert_close(focus.run(self.x), expected)
                    continue
                self.assertRaisesRegex(InputError, f'step is in "{unit}"', focus.run, self.x)
                self.assertRaisesRegex(InputError, f'is in "{unit}"', focus.run_file, "scan.h5:/exchange/data", "a.h5")

    def test_a_range_is_in_the_unit_of_the_data(self):
        with h5py.File("unit.h5", "w") as file:
            file.create_dataset("range", data=[0, 400]).attrs["units"] = "nm"
        self.assert_close(self.start.rescale(range="unit.h5:/range").run(self.x), self.x / 400)

    def test_a_join_warns_of_axes_that_run_against_each_other(self):
        focused = self.start.focus("angular-spectrum", wavelength=5e-7, spacing=2e-6, distance=1e-4, name="field")
        with self.assertWarnsRegex(UserWarning, "the axis x of field runs against"):
            focused.select("[..., ::-1]").map("x - field").run(self.x)

    def test_a_variable_may_have_the_name_of_an_option(self):
        for name in ("expr", "inputs"):
            self.assert_close(self.start.map(f"x + {name}", inputs={name: 2}).run(self.x), self.x + 2)

    def test_a_loop_keeps_the_axes_that_it_does_not_change(self):
        focused = self.start.focus("angular-spectrum", wavelength=5e-7, spacing=2e-6, distance=1e-4)
        _, report = focused.repeat(5, Pipeline().select("[..., ::-1]")).run(self.x, report=True)
        self.assertEqual([axis.name for axis in report.axes], ["", "y", ""])

    def test_the_plan_shows_what_each_stage_reads(self):
        pipeline = self.start.fft(name="field").map("abs(x)", name="size", output=True).map("angle(field)")
        graph = [(stage["name"], stage["reads"]) for stage in pipeline.plan(self.x).graph]
        self.assertEqual(graph, [("field", ["input"]), ("size", ["field"]), ("stage.2", ["field"])])

    def test_bad_graphs_are_refused(self):
        own = Pipeline(inputs={"b": self.x}).map("x + b")
        nested = Pipeline().fft()
        for _ in range(6):
            nested = Pipeline().repeat(3, nested)
        for words, make in {
            "nested 5 deep": lambda: nested,
            'no input or earlier stage is named "dark"': lambda: self.correct,
            'the name "a" is taken': lambda: self.start.fft(name="a").fft(name="a"),
            'no stage uses "a"': lambda: self.start.fft(name="a").fft(input="input"),
            'no stage uses the input "b"': lambda: self.start.fft().with_inputs(b=self.x),
            "b is 3, which does not broadcast": lambda: own.with_inputs(b=[1, 2, 3]),
            "this stage needs one": lambda: self.start.fft(output=True),
            '"data"': lambda: self.start.fft(name="data", output=True).fft(),
            "body must be a pipeline": lambda: self.start.repeat(2, "fft"),
            "kernel cannot be a pipeline": lambda: self.start.convolve(self.start),
            'kernel cannot be the input or stage "b"': lambda: own.convolve("b"),
            "body has streams = 1, but": lambda: Pipeline(streams=2).repeat(2, Pipeline(streams=1).fft()),
            'body has an input "b"': lambda: own.repeat(2, own),
        }.items():
            with self.subTest(words), self.assertRaisesRegex(InputError, words):
                make().run(self.x)
        Path("p.toml").write_text(FLAT_FIELD.replace('input = "flat"', 'input = "flats"'))
        self.assertRaisesRegex(InputError, r'^p\.toml:14: .*"flats"', refocal.run, "p.toml", self.x)

    def test_a_file_is_read_again_only_after_a_change_or_a_reset(self):
        refocal.run("p.toml", self.x, device=self.device)
        before = work_of_children()
        self.assert_corrected(refocal.run("p.toml", self.x, device=self.device))
        self.assertEqual(work_of_children(), before)
        refocal.reset()
        refocal.run("p.toml", self.x, device=self.device)
        self.assertGreater(work_of_children(), before)
        with h5py.File("scan.h5", "a") as file:
            file["exchange/data_dark"][:] = 0
        self.assert_corrected(refocal.run("p.toml", self.x, device=self.device), dark=np.zeros(1))

    def test_an_input_that_is_too_large_to_hold_is_streamed(self):
        x, b = self.random((64, 128, 128)), self.random((64, 128, 128))
        adding = self.start.convolve(self.kernel, input="b", boundary="circular").map("x + input")
        expected = adding.run(x, inputs={"b": b})
        for layout in ({}, {"chunks": (5, 50, 128), "compression": "gzip"}):
            with h5py.File("b.h5", "w") as file:
                file.create_dataset("b", data=b, **layout)
            os.utime("b.h5", (0, 0))
            streaming = adding.with_settings(host_memory="12MiB", chunk="40KiB", inputs={"b": "b.h5"})
            streaming.run(x)
            before = work_of_children()
            self.assert_close(streaming.run(x), expected)
            self.assertGreater(work_of_children(), before)


class GraphsOnGpu(Graphs):
    device = "cuda"

    def test_further_inputs_and_outputs_stay_on_the_gpu(self):
        cupy = need_module("cupy")
        inputs = {name: cupy.asarray(array) for name, array in self.inputs.items()}
        self.assert_corrected(self.correct.run(self.x, inputs=inputs))
        results = self.correct.run(cupy.asarray(self.x), inputs=inputs)
        self.assert_corrected({name: array.get() for name, array in results.items()})


@unittest.skipUnless(os.environ.get("REFOCAL_SAMPLES"), "REFOCAL_SAMPLES is not set")
class RealGraphs(Case):
    jobs = Path(os.environ.get("REFOCAL_SAMPLES", "")).resolve() / "jobs"

    def test_the_tooth_is_corrected_in_one_call(self):
        with h5py.File(self.jobs / "tooth/scan.h5") as scan:
            inputs = {"dark": scan["exchange/data_dark"], "flat": f"{scan.filename}:/exchange/data_white"}
            results = flat_field(self.start).run(scan["exchange/data"], inputs=inputs)
        self.assertAlmostEqual(results["data"].mean(dtype=float), 0.451677, delta=2e-6)

    def test_the_tissue_gives_amplitude_and_phase_in_one_call(self):
        hologram, empty = (refocal.read(self.jobs / f"tissue/{name}.tif") for name in ("hologram", "reference"))
        results, report = (
            self.start.demodulate(0.08, input="empty", name="reference")
            .demodulate(0.08, input="input", carrier="reference.carrier")
            .map("x ./ reference", name="field")
            .map("abs(x)", name="amplitude", output=True)
            .map("angle(field)", name="phase")
            .run(hologram, inputs={"empty": empty}, report=True)
        )
        np.testing.assert_allclose(abs(report.carrier), [0.359, 0.352], atol=0.01)
        top, bottom = (self.start.demodulate(0.08, carrier=report.carrier).run(x) for x in (hologram, empty))
        self.assert_close(results["amplitude"] * np.exp(1j * results["phase"]), top / bottom)


class RealGraphsOnGpu(RealGraphs):
    device = "cuda"
