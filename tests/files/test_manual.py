"""The manual's shell examples that need nothing installed, and the README's Python, as they are printed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import h5py
from bench import REFOCAL, Bench, save
from test_cluster import HAS_MPI, MPIRUN

ROOT = Path(__file__).resolve().parents[2]
BUILD = REFOCAL.parents[1]
needs_plain_build = unittest.skipIf(
    os.environ.get("REFOCAL_SANITIZE") or not (BUILD / "python/refocal").exists(), "needs the fronts, and no sanitizer"
)
# `tune` would measure for ten seconds.
PRELUDE = f"""
refocal() {{ if [ "$1" = tune ]; then command refocal "$@" --seconds 0.1; else command refocal "$@"; fi; }}
mpirun() {{ command {shlex.join(word for word in MPIRUN if word not in ("--bind-to", "none"))} "$@"; }}
"""


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def examples(page):
    return [block for block in blocks(page, "sh") if re.search(r"^(mpirun .*|\S*)refocal ", block, re.MULTILINE)]


class Manual(Bench):
    def setUp(self):
        super().setUp()
        Path("pipeline.toml").write_text(*blocks("README.md", "toml"))
        save("scan.h5", self.random((16, 24, 32)))
        self.refocal("run", "pipeline.toml", "scan.h5", "expected.h5", "--no-sync")

    def shell(self, script, **variables):
        environment = os.environ | variables | {"PATH": f"{REFOCAL.parent}:{os.environ['PATH']}"}
        ending = subprocess.run(["bash", "-ec", PRELUDE + script], env=environment, capture_output=True, text=True)
        self.assertEqual(ending.returncode, 0, script + ending.stderr)

    def copy_scan(self, *names):
        for name in names:
            Path(name).parent.mkdir(exist_ok=True)
            shutil.copy("scan.h5", name)

    def assert_focused(self, *names):
        for name in names:
            self.refocal("compare", name, "expected.h5", "--tolerance=1e-5")

    def test_no_other_page_has_one(self):
        pages = {page.stem for page in (ROOT / "docs").glob("*.md") if examples(page)}
        self.assertEqual(pages, {"clusters", "command", "failures", "files", "tuning"})

    def test_readme(self):
        self.copy_scan("demo/holograms.h5")
        Path("build").symlink_to(BUILD)
        self.shell(*examples("README.md"))
        self.assert_focused("focused.h5")
        self.assertEqual(Path("focused.png").read_bytes()[1:4], b"PNG")

    @needs_plain_build
    def test_readme_in_python(self):
        given = "import numpy, refocal; holograms = frames = refocal.read('scan.h5')\n"
        script = given + "".join(blocks("README.md", "python")) + "numpy.save('fields.npy', fields)"
        self.shell(shlex.join([sys.executable, "-B", "-c", script]), PYTHONPATH=str(BUILD / "python"))
        self.assert_focused("fields.npy")

    def test_command(self):
        self.copy_scan("scans/a.h5", "scans/b.h5")
        self.shell(*examples("docs/command.md"))
        self.assert_focused("images/a.h5", "images/b.h5")

    def test_failures(self):
        self.shell(*examples("docs/failures.md"))
        self.assert_focused("image.h5")

    def test_files(self):
        self.copy_scan("next-scan.h5")
        shutil.copy("expected.h5", "image.h5")
        self.shell(*examples("docs/files.md"))
        self.refocal("run", "pipeline.toml", "scan.h5", "again.h5", "--no-sync")
        self.assert_focused("next-image.h5", "again.h5")

    def test_tuning(self):
        pipeline = Path("pipeline.toml")
        pipeline.write_text(pipeline.read_text().replace("streams = 4", "streams = 63"))
        self.shell(*examples("docs/tuning.md"))
        self.assertNotIn("streams = 63", pipeline.read_text())

    @needs_plain_build
    def test_library(self):
        Path("api").symlink_to(ROOT / "api")
        Path("build").symlink_to(BUILD)
        Path("smooth.cpp").write_text(*blocks("docs/library.md", "cpp"))
        self.shell("".join(blocks("docs/library.md", "sh")) + "./a.out")

    def test_several_gpus(self):
        if json.loads(self.refocal("plan", "pipeline.toml", "scan.h5", "--json").stdout)["device"] == "cpu":
            self.skipTest("there is no GPU")
        self.shell(examples("docs/clusters.md")[0])
        self.assert_focused("image.h5")

    def test_ranks(self):
        if not HAS_MPI:
            self.skipTest("needs mpirun, and a build with Open MPI")
        self.shell(examples("docs/clusters.md")[1])
        self.assert_focused("image.h5")
        with h5py.File("image.h5") as file:
            self.assertTrue(file["data"].is_virtual)

    def test_shards(self):
        shard, merge = examples("docs/clusters.md")[2:]
        first, last = map(int, re.search(r"--array=(\d+)-(\d+)", shard).groups())
        for number in range(first, last + 1):
            self.shell(shard, SLURM_ARRAY_TASK_ID=str(number))
        self.shell(merge)
        self.assert_focused("image.h5")
