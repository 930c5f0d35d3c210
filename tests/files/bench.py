"""What the tests of files share. They make and judge files with other programs than Refocal."""

import json
import os
import re
import subprocess
import tempfile
import time
import unittest
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

REFOCAL = Path(os.environ.get("REFOCAL", Path(__file__).parents[2] / "build/bin/refocal")).resolve()
SAMPLES = os.environ.get("REFOCAL_SAMPLES")
# The command may be that for Windows, under wine. The tests themselves still run on Linux.
UNDER_WINE = os.environ.get("REFOCAL_SYSTEM") == "Windows"
# With which the command joins a folder and a name.
SLASH = "\\" if UNDER_WINE else "/"
# The seconds after which a test gives up waiting.
PATIENCE = 60


def not_under_wine(reason):
    return unittest.skipIf(UNDER_WINE, reason)


class Bench(unittest.TestCase):
    """Works in an empty folder, but for copy.toml, which has no stage."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        Path("copy.toml").write_text("")
        self.rng = np.random.default_rng(1)

    def random(self, shape, dtype="f4"):
        values = self.rng.uniform(0, 100, shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * self.rng.uniform(-100, 100, shape)
        return np.asarray(values).astype(dtype)

    def refocal(self, *words, status=0, **options):
        ending = subprocess.run(
            [REFOCAL, *map(str, words)], capture_output=True, text=True, errors="replace", check=False, **options
        )
        self.assertEqual(ending.returncode, status, ending.stderr)
        return ending

    def run_on_cpu(self, *words, **options):
        return self.refocal("run", *words, "--device=cpu", "--no-sync", **options)

    def plan(self, *words):
        return json.loads(self.refocal("plan", *words, "--device=cpu", "--json").stdout)

    def read(self, address, *flags, pipeline="copy.toml"):
        self.run_on_cpu(pipeline, address, "read.h5", "--force", "--precision=double", *flags)
        with h5py.File("read.h5") as file:
            return file["data"][()]

    def assert_same(self, found, expected):
        self.assertEqual(np.shape(found), np.shape(expected))
        np.testing.assert_array_equal(found, expected)

    def assert_reads(self, address, expected, *flags):
        """Whole, and in small chunks."""
        for more in ([], ["--chunk=700", "--streams=3"]):
            self.assert_same(self.read(address, *flags, *more), expected)

    def assert_refused(self, words, address, *flags, status=2, **options):
        before = set(os.listdir())
        ending = self.run_on_cpu("copy.toml", address, "refused.h5", *flags, status=status, **options)
        self.assertIn(words, ending.stderr)
        self.assertEqual(ending.stderr.count("\n"), 1, ending.stderr)
        self.assertEqual({name for name in os.listdir() if not name.endswith(".unfinished")}, before)

    def wait_until(self, holds, run):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            if run.poll() is not None and not holds():
                self.fail(f"the run has ended: {run.stderr.read()}")
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    @contextmanager
    def halfway(self, *words):
        """Gives a run that has done 500 chunks and saved some."""
        command = [REFOCAL, "run", *words, "--device=cpu", "--checkpoint=0", "--progress-lines"]
        # Its further progress overfills the smallest pipe, so it cannot finish while a busy disk is slow to sync.
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, pipesize=1) as run:
            self.assertGreaterEqual(int(run.stdout.readline().split()[1]), 1500, "too few chunks to fill the pipe")
            next(line for line in run.stdout if int(line.split()[0]) >= 500)
            self.wait_until(has_saved_chunks, run)
            yield run

    def assert_resumes(self, *words):
        self.assertGreater(json.loads(self.run_on_cpu(*words, "--resume", "--json").stdout)["resumed_chunks"], 0)

    def fail_after_opening(self, address, meddle):
        """Returns the error of a run in which `meddle` is called between the opening of the input and its reading."""
        if UNDER_WINE:
            self.skipTest("Windows takes no command line that is long enough to hold a run up")
        # The warning of a selection that reaches too far quotes it. One that overfills the pipe holds the run up.
        words = ["run", "copy.toml", f"{address}[0:999{' ' * 100_000}]", "failed.h5", "--device=cpu", "--force"]
        with subprocess.Popen([REFOCAL, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, bufsize=0) as run:
            run.stderr.read(1)
            meddle()
            error = run.stderr.read().decode().splitlines()[-1]
        self.assertEqual(run.returncode, 1, error[-200:])
        return error


def has_saved_chunks():
    journals = Path().glob("*.unfinished/refocal-journal-*")
    return any(re.search(rb'"chunks_saved":[1-9]', journal.read_bytes()) for journal in journals)


def save(name, array, dataset="data", attributes=None, **storage):
    with h5py.File(name, "a") as file:
        file.create_dataset(dataset, data=array, **storage).attrs.update(attributes or {})


def cut_short(name, by):
    Path(name).write_bytes(Path(name).read_bytes()[:-by])


def flip_byte(name, offset):
    content = bytearray(Path(name).read_bytes())
    content[offset] ^= 0x5A
    Path(name).write_bytes(content)
