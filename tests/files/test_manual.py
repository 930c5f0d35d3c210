"""Every example in the manual and in --help, as it is printed."""

import json
import os
import re
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

import h5py
import numpy as np
import tifffile
from bench import REFOCAL, Bench, not_under_wine, save
from manual import ROOT, blocks, equal_calls, pages
from test_cluster import HAS_MPI, MPIRUN

BUILD = REFOCAL.parents[1]
HAS_FRONTS = (BUILD / "python/refocal").exists() and not os.environ.get("REFOCAL_SANITIZE")
needs_fronts = unittest.skipUnless(HAS_FRONTS, "needs the fronts, and no sanitizer")
PRELUDE = (
    f"""mpirun() {{ command {shlex.join(word for word in MPIRUN if word not in ("--bind-to", "none"))} "$@"; }}\n"""
)
# These would take many seconds on a CPU.
SHORTENED = {
    "refocal tune ": "refocal tune --seconds 0.1 ",
    "p.tune(scans)": "p.tune(scans, 0.1)",
    "count = 500;": "count = 3;",
}


@not_under_wine("the examples are for the programs of a build for Linux")
class Examples(Bench):
    def write_samples(self):
        """The files that the pages take for granted."""
        Path("pipeline.toml").write_text(blocks("README.md", "toml")[0].code)
        frames = self.random((16, 24, 32))
        save("reference.h5", frames[0])
        for name in ("scans/a.h5", "scans/b.h5", "next-scan.h5", "scan.h5"):
            Path(name).parent.mkdir(exist_ok=True)
            save(name, frames)
        angles = np.linspace(-0.1, 0.1, 7)[:, None]
        senders, receivers = np.triu_indices(64)
        datasets = {
            "exchange/data": frames + 100,
            "exchange/data_dark": frames[:2],
            "exchange/data_white": frames[:2] + 300,
            "plane_waves": self.random((1, 7, 128, 256)),
            "elements": np.linspace([-0.02, 0, 0], [0.02, 0, 0], 128),
            "directions": np.stack([np.sin(angles), 0 * angles, np.cos(angles)], -1),
            "half_matrix": self.random((len(senders), 128)),
            "tx": senders + 1,
            "rx": receivers + 1,
        }
        for name, values in datasets.items():
            save("scan.h5", values, name)
        Path("scan.bin").write_bytes(bytes(1024 + 4 * 512 * 2))
        Path("frames").mkdir()
        for number, frame in enumerate(frames):
            tifffile.imwrite(f"frames/{number}.tif", frame)
        self.refocal("run", "pipeline.toml", "scan.h5", "expected.h5", "--no-sync")

    def execute(self, language, code, **variables):
        """Returns what it printed."""
        for long, short in SHORTENED.items():
            code = code.replace(long, short)
        words = {
            "sh": ["bash", "-eo", "pipefail", "-c", PRELUDE + code],
            "python": [sys.executable, "-B", "-c", code],
            "matlab": ["octave-cli", "--norc", "--no-history", "--path", BUILD / "octave", "--eval", code],
        }[language]
        variables |= {"PATH": f"{REFOCAL.parent}:{os.environ['PATH']}", "PYTHONPATH": str(BUILD / "python")}
        ending = subprocess.run(
            words, env=os.environ | variables | {"MPLBACKEND": "agg"}, capture_output=True, text=True
        )
        self.assertEqual(ending.returncode, 0, code + ending.stderr)
        return ending.stdout

    def follow(self, *pages, **checks):
        """Runs the pages' examples, and then the check for their language. Returns what they print."""
        found = [block for page in pages for block in blocks(page)]
        for block in found:
            if block.file:
                Path(block.file).write_text(block.code)
        printed = ""
        for language in ("sh", "python", "matlab"):
            if code := "".join(block.code for block in found if block.language == language and block.runs):
                if language != "sh" and not (HAS_FRONTS and (language == "python" or (BUILD / "octave").exists())):
                    self.skipTest(f"needs the front for {language}, and no sanitizer")
                printed += self.execute(language, code + checks.get(language, ""))
        return printed

    def assert_focused(self, *names):
        for name in names:
            self.refocal("compare", name, "expected.h5", "--tolerance=1e-5")

    def assert_pictures(self, *names):
        for name in names:
            self.assertEqual(Path(name).read_bytes()[1:4], b"PNG")


class FromNothing(Examples):
    """These pages may take no file for granted."""

    def test_readme(self):
        self.follow(
            "README.md",
            python="assert abs(fields - refocal.read('focused.h5')).max() < 1e-5",
            matlab="assert(max(abs(fields - refocal.read('focused.h5'))(:)) < 1e-5)",
        )
        self.assert_pictures("focused.png")

    def test_command_line_tutorial(self):
        printed = self.follow("docs/tutorials/command-line.md")
        self.assertIn(blocks("docs/tutorials/command-line.md", "text")[0].code, printed)
        self.assertAlmostEqual(float(re.search(r"Found distance: (\S+) m", printed)[1]), -0.012, delta=1e-4)
        self.assertEqual(tifffile.imread("focused.tif").shape, (32, 512, 512))
        self.assert_pictures("hologram.png", "focused.png")

    def test_matlab_tutorial(self):
        check = """
            at_wires = after(sub2ind(size(after), round(wires(:, 2) / dx), round(wires(:, 1) / dx) + 1));
            assert(all(at_wires > 200) && median(after(:)) < 50);
            assert(double(first), double(after), 1);
        """
        self.follow("docs/tutorials/matlab.md", matlab=check)
        self.assert_pictures("wires.png")

    def test_python_tutorial(self):
        check = """
assert cleaned.max() < 4000 and sharp[beads > 0].mean() > 3 * cleaned[beads > 0].mean()
np.testing.assert_allclose([first, again[0]], [sharp[0], sharp[0]], atol=0.1)
"""
        self.follow("docs/tutorials/python.md", python=check)
        self.assert_pictures("beads.png")

    def test_equivalents(self):
        in_matlab, in_python = equal_calls("MATLAB"), equal_calls("NumPy and SciPy")
        rows = re.findall(r"^\|.*refocal\.", (ROOT / "docs/equivalents.md").read_text(), re.MULTILINE)
        self.assertEqual(len(in_matlab) + len(in_python), len(rows))
        self.follow(
            "docs/equivalents.md",
            matlab="pkg load image signal\n"
            + "".join(f"assert({ours}, {theirs}, 1e-9);\n" for theirs, ours in in_matlab),
            python="".join(
                f"assert np.shape({ours}) == np.shape({theirs}) and abs({ours} - ({theirs})).max() < 1e-9, {ours!r}\n"
                for theirs, ours in in_python
            ),
        )


class WithSamples(Examples):
    def setUp(self):
        super().setUp()
        self.write_samples()

    def test_stages(self):
        # One session serves them all, as each makes its own input.
        self.follow(*(page for page in pages() if page.startswith("docs/stages/")))

    def test_command(self):
        self.follow("docs/command.md")
        self.assert_focused("image.h5", "images/a.h5", "images/b.h5")

    def test_files(self):
        self.follow("docs/files.md")
        self.assert_focused("focused.h5")

    def test_results(self):
        self.assertIn('method = "angular-spectrum"', self.follow("docs/results.md"))
        self.assert_focused("next-image.h5")

    def test_failures(self):
        self.follow("docs/failures.md")
        self.assert_focused("image.h5")

    def test_tuning(self):
        pipeline = Path("pipeline.toml")
        pipeline.write_text("[engine]\nstreams = 63\n" + pipeline.read_text())
        self.follow("docs/tuning.md")
        self.assertNotIn("streams = 63", pipeline.read_text())

    def test_python(self):
        self.follow("docs/python.md", python="assert abs(refocal.read('focused.h5') - fields).max() < 1e-5")

    def test_file_layouts(self):
        self.refocal("run", "pipeline.toml", "scan.h5", "out.npy", "--no-sync")
        self.follow("docs/contributing/file-layouts.md", python="assert np.allclose(x / 3.45e-6, np.arange(32))")

    @needs_fronts
    def test_library(self):
        Path("api").symlink_to(ROOT / "api")
        Path("build").symlink_to(BUILD)
        self.follow("docs/library.md")
        self.execute("sh", blocks("docs/library.md", "sh")[0].code + "./a.out")

    def test_several_gpus(self):
        if json.loads(self.refocal("plan", "pipeline.toml", "scan.h5", "--json").stdout)["device"] == "cpu":
            self.skipTest("there is no GPU")
        self.execute("sh", blocks("docs/clusters.md", "sh")[0].code)
        self.assert_focused("image.h5")

    def test_ranks(self):
        if not HAS_MPI:
            self.skipTest("needs mpirun, and a build with Open MPI")
        self.execute("sh", blocks("docs/clusters.md", "sh")[1].code)
        self.assert_focused("image.h5")
        with h5py.File("image.h5") as file:
            self.assertTrue(file["data"].is_virtual)

    def test_shards(self):
        shard, merge = (block.code for block in blocks("docs/clusters.md", "sh")[2:])
        first, last = map(int, re.search(r"--array=(\d+)-(\d+)", shard).groups())
        for number in range(first, last + 1):
            self.execute("sh", shard, SLURM_ARRAY_TASK_ID=str(number))
        self.execute("sh", merge)
        self.assert_focused("image.h5")

    def test_help(self):
        overview = self.refocal("--help").stdout
        commands = re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE)
        helps = [overview, *(self.refocal(command, "--help").stdout for command in commands)]
        calls = re.findall(
            r"^    (refocal .*)", "".join(re.split("Examples:", each)[-1] for each in helps), re.MULTILINE
        )
        self.assertGreater(len(calls), len(commands))
        self.execute("sh", "\nrm -f result.*\n".join(calls))
        self.assert_focused("stack.h5", "results/a.h5")

    def test_every_other_page(self):
        followed_above = re.findall(r'follow\(\s*"(.+?)"', Path(__file__).read_text())
        for page in pages():
            is_new = page not in followed_above and not page.startswith("docs/stages/")
            if is_new and any(block.runs for block in blocks(page)):
                with self.subTest(page):
                    self.setUp()
                    self.follow(page)

    def test_a_pipeline_that_names_a_file_is_run(self):
        """stages_tests runs the others."""
        for page in pages():
            code = "".join(block.code for block in blocks(page) if block.language != "toml")
            for block in blocks(page, "toml"):
                if re.search(r"\.(h5|tif)", block.code) and not block.is_marked_not_run:
                    self.assertTrue(block.file and block.file in code, f"{page} does not run\n{block.code}")
