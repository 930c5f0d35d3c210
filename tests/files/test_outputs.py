"""Further outputs and further inputs keep all that one result and one input have."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from bench import SAMPLES, Bench, save

GRAPH = """inputs = { dark = 'dark.h5' }
stage = [
  { type = 'select', index = '[..., ::2]', name = 'half', output = true },
  { type = 'map', input = 'input', expr = 'x - dark', name = 'clean', output = true },
  { type = 'map', expr = 'x * 1i', name = 'turned', output = true },
]"""


def save_with_axis(name, values, **attributes):
    save(name, values, attributes=attributes)
    with h5py.File(name, "a") as file:
        file["x"] = np.arange(values.shape[-1]) * 0.5
        file["x"].make_scale("x")
        file["data"].dims[values.ndim - 1].attach_scale(file["x"])


class Outputs(Bench):
    def setUp(self):
        super().setUp()
        self.frames, self.dark = self.random((6, 8, 10)), self.random((8, 10))
        save_with_axis("in.h5", self.frames, units="counts", author="A")
        save_with_axis("dark.h5", self.dark)
        Path("p.toml").write_text(GRAPH)

    def assert_outputs(self, file):
        clean = self.frames - self.dark
        for name, values in (("half", self.frames[..., ::2]), ("clean", clean), ("turned", clean * 1j)):
            self.assert_same(self.read(f"{file}:/{name}"), values)
        self.assert_same(self.read(file), clean * 1j)

    def test_every_form_holds_every_output_and_is_replaced_whole(self):
        for file, *flags in (
            ["out.h5"],
            ["out.h5", "--parts=7"],
            ["out.h5", "--compress=zstd"],
            ["out.mat"],
            ["out.mat", "--compress=gzip"],
        ):
            self.run_on_cpu("p.toml", "in.h5", file, "--force", "--chunk=700", *flags)
            self.assert_outputs(file)
        self.assertEqual(list(Path().glob("out.*.*")), [])

    def test_each_has_its_own_axes_and_attributes_and_the_main_one_is_stored_once(self):
        self.run_on_cpu("p.toml", "in.h5", "out.h5")
        with h5py.File("out.h5") as file:
            self.assertEqual(file["turned"], file["data"])
            self.assertEqual(file["clean"].dims[2][0], file["data"].dims[2][0])
            self.assert_same(file["half"].dims[2][0][()], np.arange(5.0))
            self.assertEqual([file[name].attrs.get("units") for name in ("half", "clean")], ["counts", None])
            self.assertEqual([file[name].attrs["author"] for name in ("half", "clean")], ["A", "A"])
        with netCDF4.Dataset("out.h5") as file:
            self.assertEqual(file["half"].dimensions, ("dim_0", "dim_1", "half_x"))
            self.assertEqual(file["turned"].dimensions, ("dim_0", "dim_1", "x"))
            self.assert_same(file["clean"][:], self.frames - self.dark)

    def test_names_that_clash_lose_nothing(self):
        names = ("data", "data_2", "t")
        stages = [f"{{ type = 'map', expr = 'x + 1', name = '{name}', output = true }}" for name in names]
        Path("p.toml").write_text(f"stage = [{', '.join(stages)}, {{ type = 'map', expr = '-x' }}]")
        with h5py.File("in.h5", "a") as file:
            file["data"].dims[2].label = "t"
        for output, datasets in (("a.h5", ["data", "data_3"]), ("b.h5:/image", ["image", "data"])):
            report = json.loads(self.run_on_cpu("p.toml", "in.h5", output, "--json").stdout)
            addresses = [each["address"] for each in report["outputs"]]
            self.assertEqual(addresses, [f"{output[:4]}:/{name}" for name in (*datasets, "data_2", "t")])
            for added, address in enumerate(addresses[1:], 1):
                np.testing.assert_allclose(self.read(address), self.frames + added, rtol=1e-6)
            np.testing.assert_allclose(self.read(output[:4]), -self.frames - 3, rtol=1e-6)
            self.assertEqual(self.plan("copy.toml", output[:4])["axes"][2]["coordinates"][1], 0.5)

    def test_the_summary_the_report_and_the_plan_list_them(self):
        self.assertIn("half as out.h5:/half, 6 x 8 x 5", self.run_on_cpu("p.toml", "in.h5", "out.h5").stdout)
        self.assertEqual(
            [(each["name"], each["shape"][2], each["dtype"]) for each in self.plan("p.toml", "in.h5")["outputs"]],
            [("turned", 10, "complex64"), ("half", 5, "float32"), ("clean", 10, "float32")],
        )
        self.assertIn("clean = map(input, dark)", self.refocal("plan", "p.toml", "in.h5").stdout)
        Path("chain.toml").write_text("stage = [{ type = 'demean' }, { type = 'fft' }]")
        self.assertNotIn("Graph", self.refocal("plan", "chain.toml", "in.h5").stdout)

    def test_shards_batches_and_tune(self):
        Path("two.toml").write_text(
            GRAPH.replace("'select', index = '[..., ::2]'", "'map', expr = 'x / 2'") + "\nengine.chunk = 700"
        )
        for shard in range(3):
            self.run_on_cpu("two.toml", "in.h5", "out.h5", f"--shard={shard}/3")
        self.refocal("merge", "out.h5")
        self.assert_same(self.read("out.h5:/half"), self.frames / 2)
        self.assert_same(self.read("out.h5:/turned"), (self.frames - self.dark) * 1j)
        shutil.copy("in.h5", "other.h5")
        self.run_on_cpu("p.toml", "in.h5", "other.h5", "all/")
        self.assert_outputs("all/other.h5")
        self.refocal("tune", "p.toml", "in.h5", "--seconds=0.1", "--device=cpu")

    def test_a_recorded_graph_runs_again_with_its_further_input(self):
        os.rename("dark.h5", "dark")
        self.run_on_cpu("p.toml", "in.h5", "out.mat", "--set=inputs.dark=dark")
        os.remove("dark")
        self.run_on_cpu("out.mat", "in.h5", "again.h5")
        self.assert_outputs("again.h5")
        self.assertEqual(self.plan("copy.toml", "again.h5:/#refs#/option_0")["axes"][1]["name"], "x")

    def test_a_further_input_is_never_replaced_and_a_change_to_it_is_caught(self):
        self.run_on_cpu("copy.toml", "dark.h5", "made.h5")
        words = ("p.toml", "in.h5", "made.h5", "--force", "--set=inputs.dark=made.h5")
        self.assertIn("also an input", self.run_on_cpu(*words, status=2).stderr)
        words = ("p.toml", "in.h5", "out.h5", "--resume", "--set=stage.0.index='[...]'")
        self.run_on_cpu(*words, "--shard=0/2")
        with h5py.File("dark.h5", "a") as file:
            file["data"][0, 0] += 1
        self.assertIn("input has changed", self.run_on_cpu(*words, "--shard=1/2", status=2).stderr)

    def test_the_disk_must_hold_all_outputs(self):
        with h5py.File("huge.h5", "w") as file:
            file.create_dataset("data", (1 << 20, 1 << 13, 1 << 13), "f4", chunks=(1, 64, 64))
        Path("p.toml").write_text(
            "stage = [{ type = 'map', expr = '-x', name = 'all', output = true }, { type = 'map', expr = '2 * x' }]"
        )
        self.assertIn("512TiB for the result", self.run_on_cpu("p.toml", "huge.h5", "out.h5", status=2).stderr)

    def test_a_nan_in_a_further_input_is_found(self):
        with h5py.File("dark.h5", "a") as file:
            file["data"][2, 3] = np.nan
        Path("p.toml").write_text(
            "inputs.dark = 'dark.h5'\nstage = [{type = 'map', expr = 'x - dark'}, {type = 'bandpass', analytic = true}]"
        )
        self.assertIn('the input "dark" has 1 non-finite', self.run_on_cpu("p.toml", "in.h5", "out.h5").stderr)

    @unittest.skipUnless(shutil.which("matdump"), "needs matio's tools")
    def test_matio_lists_them(self):
        self.run_on_cpu("p.toml", "in.h5", "out.mat")
        listed = subprocess.run(["matdump", "-f", "whos", "out.mat"], capture_output=True, text=True, check=True)
        self.assertLessEqual({"data", "half", "clean", "turned", "x", "half_x"}, set(listed.stdout.split()))


@unittest.skipUnless(SAMPLES, "REFOCAL_SAMPLES is not set")
class RealJobs(Bench):
    def test_the_tooth_scan_is_corrected_in_one_run(self):
        scan = Path(SAMPLES) / "jobs/tooth/scan.h5"
        Path("p.toml").write_text(f"""
inputs = {{ dark = '{scan}:/exchange/data_dark', flat = '{scan}:/exchange/data_white' }}
stage = [
  {{ type = 'reduce', input = 'dark', name = 'd', op = 'mean', axes = [0] }},
  {{ type = 'reduce', input = 'flat', name = 'f', op = 'mean', axes = [0] }},
  {{ type = 'map', input = 'input', name = 'transmission', output = true, expr = '(x - d) ./ (f - d)' }},
  {{ type = 'map', expr = '-log(x)' }},
]""")
        self.refocal("run", "p.toml", f"{scan}:/exchange/data", "out.h5")
        with h5py.File(scan) as given, h5py.File("out.h5") as result:
            data, dark, flat = (given[f"exchange/data{end}"][()].astype(float) for end in ("", "_dark", "_white"))
            expected = (data - dark.mean(0)) / (flat.mean(0) - dark.mean(0))
            np.testing.assert_allclose(result["transmission"], expected, rtol=1e-5)
            self.assertAlmostEqual(result["data"][()].mean(dtype=float), 0.451677, places=6)

    def test_the_tissue_hologram_gives_amplitude_and_phase_in_one_run(self):
        folder = Path(SAMPLES) / "jobs/tissue"
        Path("p.toml").write_text(f"""inputs.empty = '{folder}/reference.tif'
stage = [
  {{ type = 'demodulate', input = 'empty', name = 'reference', radius = 0.08 }},
  {{ type = 'demodulate', input = 'input', carrier = 'reference.carrier', radius = 0.08 }},
  {{ type = 'map', name = 'field', expr = 'x ./ reference' }},
  {{ type = 'map', name = 'amplitude', output = true, expr = 'abs(x)' }},
  {{ type = 'map', input = 'field', name = 'phase', output = true, expr = 'angle(x)' }},
]""")
        self.refocal("run", "p.toml", folder / "hologram.tif", "out.h5")
        with h5py.File("out.h5") as result:
            carrier = result["carrier"][()]
            field = result["amplitude"][()] * np.exp(1j * result["phase"][()])
        np.testing.assert_allclose(carrier, [0.359, -0.352], atol=0.003)
        Path("one.toml").write_text(f"stage = [{{ type = 'demodulate', carrier = {carrier.tolist()}, radius = 0.08 }}]")
        hologram, reference = (
            self.read(folder / f"{name}.tif", pipeline="one.toml") for name in ("hologram", "reference")
        )
        expected = hologram / reference
        self.assertLess(np.linalg.norm(field - expected) / np.linalg.norm(expected), 1e-4)
