"""What the tests of the Python front share."""

import importlib
import os
import re
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import refocal
from reference import OPTICS, convolved, propagated

ROOT = Path(__file__).resolve().parents[2]
# What numpy.pad calls each boundary.
PAD_MODES = {
    "zero": "constant",
    "replicate": "edge",
    "symmetric": "symmetric",
    "reflect": "reflect",
    "circular": "wrap",
}


def lack(what):
    if os.environ.get("REFOCAL_REQUIRE_GPU") == "1":
        raise AssertionError(f"REFOCAL_REQUIRE_GPU is set, but {what}")
    raise unittest.SkipTest(what)


def need_gpu():
    if not refocal.devices():
        lack("the library lists no GPU")


def need_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        lack(f"{name} is not installed")


def command(*words):
    environment = os.environ | {"PYTHONPATH": str(Path(refocal.__file__).parents[1])}
    return subprocess.run([sys.executable, "-m", "refocal", *words], capture_output=True, text=True, env=environment)


class Case(unittest.TestCase):
    """Works in an empty folder. A warning that no test expects is an error."""

    device = "cpu"

    def setUp(self):
        if self.device == "cuda":
            need_gpu()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        filters = warnings.catch_warnings()
        filters.__enter__()
        self.addCleanup(filters.__exit__, None, None, None)
        warnings.simplefilter("error", refocal.RefocalWarning)
        warnings.simplefilter("ignore", refocal.NoGpuWarning)

        self.rng = np.random.default_rng(1)
        self.frames = self.random((5, 24, 32))
        self.kernel = self.random((3, 4))
        self.start = refocal.Pipeline(device=self.device)
        self.job = self.start.convolve(self.kernel).focus("angular-spectrum", distance=1e-4, pad="none", **OPTICS)

    def random(self, shape, dtype="f4"):
        values = self.rng.uniform(0, 100, shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * self.rng.uniform(-100, 100, shape)
        return np.asarray(values).astype(dtype)

    def focused(self, x):
        """What `job` should give."""
        return propagated(convolved(x, self.kernel), 1e-4)

    def at_each_cap(self, pipeline, x):
        """The results with ample memory, in small chunks, and in the least device memory that is accepted."""
        with self.assertRaises(refocal.InputError) as refusal:
            pipeline.plan(x, memory=1)
        least = re.search(r"; ([^;]*) would work", str(refusal.exception))[1]
        return [pipeline.run(x, **settings) for settings in ({}, {"chunk": 1000}, {"memory": least})]

    def assert_close(self, found, expected, tolerance=1e-5):
        self.assertEqual(found.shape, expected.shape)
        self.assertLessEqual(np.linalg.norm((found - expected).ravel()), tolerance * np.linalg.norm(expected.ravel()))

    def assert_same(self, found, expected):
        self.assertEqual((found.shape, found.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(found, expected)
