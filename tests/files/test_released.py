"""What earlier releases stored keeps its meaning, and what later ones store is refused."""

import json
import os
import re
import shutil
import unittest
import zlib
from pathlib import Path

import h5py
import numpy as np
import tomllib
from bench import SAMPLES, Bench, not_under_wine, save

FOCUS = 'type = "focus"\nmethod = "angular-spectrum"\ndistance = 1e-05\nspacing = 1e-06\nwavelength = 5e-07\n'
# What release 0.1.0 made of that stage, in single precision and for the dataset /data. Never change it.
FOCUS_DIGEST = "52a0bb4b"
BANDPASS_DIGEST = "6fada320"  # The same for the bandpass below.
OLD_DEFAULTS = ["--set=stage.0.pad=none", "--set=stage.0.metric=gradient"]


@unittest.skipUnless(SAMPLES, "REFOCAL_SAMPLES is not set")
class Release010(Bench):
    RESULTS = ("plain.h5", "gzip.h5", "zstd.h5", "parts.h5", "result.mat")

    def setUp(self):
        super().setUp()
        shutil.copytree(Path(SAMPLES) / "released/0.1.0", ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder in (Path(), *filter(Path.is_dir, Path().rglob("*"))):
            folder.chmod(0o700)

    def assert_expected(self, result, tolerance=0):
        self.refocal("compare", result, "expected.npy", f"--tolerance={tolerance}")

    def test_results_read_with_their_coordinates(self):
        for name in self.RESULTS:
            self.assert_expected(name)
            for axis, length in (("y", 24), ("x", 32)):
                np.testing.assert_allclose(self.read(f"{name}:/{axis}").ravel(), 3.45e-6 * np.arange(length))
            if name.endswith(".h5"):
                self.assertEqual([axis["name"] for axis in self.plan("copy.toml", name)["axes"]], ["", "y", "x"])

    def test_results_as_pipelines_give_the_same_again(self):
        for name in self.RESULTS:
            Path("printed.toml").write_text(self.refocal("info", name, "--pipeline").stdout)
            for pipeline in (name, "printed.toml"):
                self.refocal("run", pipeline, "input.h5", "again.h5", "--force", "--no-sync")
                self.assert_expected("again.h5", 1e-5)

    def test_shards_merge(self):
        self.refocal("merge", "shards.h5")
        self.assert_expected("shards.h5")

    def test_a_saved_pipeline_gets_todays_defaults(self):
        self.run_on_cpu("saved.toml", "input.h5", "out.h5")
        Path("focus.toml").write_text(f"[[stage]]\n{FOCUS}")
        self.run_on_cpu("focus.toml", "input.h5", "today.h5")
        saved, today = (
            tomllib.loads(self.refocal("info", name, "--pipeline").stdout) for name in ("out.h5", "today.h5")
        )
        self.assertEqual(saved["stage"][-1]["pad"], today["stage"][0]["pad"])

    def test_force_replaces_each_result(self):
        for name in self.RESULTS:
            self.run_on_cpu("copy.toml", "input.h5", name, "--force")
        self.assertEqual(list(Path().glob("parts.h5.*")), [])


class Formats(Bench):
    def setUp(self):
        super().setUp()
        self.frames = self.random((4, 16, 16))
        save("in.h5", self.frames)
        Path("p.toml").write_text(f"[[stage]]\n{FOCUS}")

    def input_digest(self):
        """How release 0.1.0 knew in.h5: by its array, and by its file's number, size and times."""
        facts = os.stat("in.h5")
        written, touched = (f"{time // 10**9}.{time % 10**9:09}" for time in (facts.st_mtime_ns, facts.st_ctime_ns))
        # The file counts twice: as the one that was named, and as the one that holds the values.
        words = "/data4 x 16 x 16 float32" + 2 * f"{facts.st_ino} {facts.st_size} {written} {touched}"
        return f"{zlib.crc32(words.encode()):08x}"

    def make_format_1(self, stages=FOCUS):
        """Leaves out.h5 as release 0.1.0 would have marked it."""
        self.run_on_cpu("p.toml", "in.h5", "out.h5", "--force", *OLD_DEFAULTS)
        with h5py.File("out.h5", "a") as file:
            file.attrs.update(refocal_format=1, refocal_run=FOCUS_DIGEST + self.input_digest())
            file.attrs["refocal_pipeline"] = f'[engine]\nprecision = "single"\n\n[[stage]]\n{stages}'

    def migrated(self, stage):
        self.make_format_1(stage)
        return tomllib.loads(self.refocal("info", "out.h5", "--pipeline").stdout)["stage"][0].items()

    def test_format_1_gets_its_own_defaults_and_keeps_what_was_given(self):
        self.assertLessEqual({"pad": "none", "metric": "gradient"}.items(), self.migrated(FOCUS))
        self.assertIn(("pad", "zero"), self.migrated(FOCUS + 'pad = "zero"'))
        for stage, old in (
            ('type = "focus"\nmethod = "stolt"', {"pad": 2, "demean": False}),
            ('type = "focus"\nmethod = "backproject"', {"tx_f_number": 0, "demean": False}),
            ('type = "bandpass"', {"boundary": "circular"}),
            ('type = "demodulate"', {"boundary": "circular"}),
        ):
            self.assertLessEqual(old.items(), self.migrated(stage))

    def test_format_1_scans_a_wide_search_as_it_did(self):
        self.make_format_1(FOCUS.replace("distance = 1e-05", 'distance = "auto"\nsearch = [1e-5, 6e-3]'))
        self.run_on_cpu("out.h5", "in.h5", "again.h5")
        with h5py.File("again.h5") as file:
            np.testing.assert_allclose(file["score_distances"][0], np.linspace(1e-5, 6e-3, 257))

    def test_format_1_wraps_round_as_it_did(self):
        self.make_format_1()
        across = (2 * np.pi * np.fft.fftfreq(16, 1e-6)) ** 2
        k = 2 * np.pi / 5e-7
        transfer = np.exp(1j * 1e-5 * (np.sqrt(k * k - across[:, None] - across) - k))
        expected = np.fft.ifft2(np.fft.fft2(self.frames.astype(float)) * transfer)
        np.testing.assert_allclose(self.read("in.h5", pipeline="out.h5"), expected, atol=1e-8)

    @not_under_wine("0.1.0 left no runs on Windows")
    def test_resume_knows_a_finished_run_of_format_1(self):
        self.make_format_1()
        report = json.loads(self.run_on_cpu("p.toml", "in.h5", "out.h5", "--resume", "--json", *OLD_DEFAULTS).stdout)
        self.assertEqual(report["resumed_chunks"], report["chunks"])
        self.run_on_cpu("p.toml", "in.h5", "out.h5", "--resume", "--set=stage.0.pad=zero", status=2)

    @not_under_wine("0.1.0 left no runs on Windows")
    def test_resume_never_mixes_old_defaults_with_new_ones(self):
        Path("p.toml").write_text("stage = [{ type = 'bandpass', band = [0.1, 0.4], sample_rate = 1 }]")
        self.run_on_cpu("p.toml", "in.h5", "out.h5")
        with h5py.File("out.h5", "a") as file:
            file.attrs["refocal_run"] = BANDPASS_DIGEST + self.input_digest()
        self.run_on_cpu("p.toml", "in.h5", "half.h5", "--shard=0/2")
        manifest = Path("half.h5.shares/manifest")
        identity = f'"identity":{{"input":"{self.input_digest()}","pipeline":"{BANDPASS_DIGEST}"}}'
        body = re.sub('"identity":{[^}]*}', identity, manifest.read_text().split("\n", 1)[1])
        manifest.write_text(f"{zlib.crc32(body.encode()):08x}\n{body}")
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        for words in (["out.h5"], ["half.h5", "--shard=1/2"]):
            ending = self.run_on_cpu("p.toml", "in.h5", *words, "--resume", status=2)
            self.assertIn("--set stage.0.boundary=circular", ending.stderr)
        self.assertEqual({path: path.read_bytes() for path in before}, before)

    def test_a_later_format_is_refused_with_the_reason(self):
        self.run_on_cpu("p.toml", "in.h5", "out.h5")
        with h5py.File("out.h5", "a") as file:
            file.attrs["refocal_format"] += 1
        for words in (
            ["run", "out.h5", "in.h5", "other.h5"],
            ["run", "p.toml", "out.h5", "other.h5"],
            ["run", "p.toml", "in.h5", "out.h5", "--force"],
            ["plan", "out.h5", "in.h5"],
            ["info", "out.h5", "--pipeline"],
        ):
            self.assertIn("a later release of Refocal wrote it", self.refocal(*words, status=2).stderr)
        self.assertFalse(os.path.exists("other.h5"))
