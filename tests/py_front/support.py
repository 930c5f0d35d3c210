"""What the tests of the Python front share. Their references are NumPy in double precision."""

import importlib
import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import refocal

ROOT = Path(__file__).resolve().parents[2]
OPTICS = {"wavelength": 633e-9, "spacing": 3.45e-6}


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


def convolved(x, kernel, shape="same"):
    """Over the last two axes, tap by tap."""
    kernel = np.asarray(kernel)
    (rows, columns), (high, wide) = x.shape[-2:], kernel.shape
    full = np.zeros((*x.shape[:-2], rows + high - 1, columns + wide - 1), np.result_type(x, kernel, float))
    for (i, j), tap in np.ndenumerate(kernel):
        full[..., i : i + rows, j : j + columns] += tap * x.astype(full.dtype)
    return full if shape == "full" else full[..., high // 2 : high // 2 + rows, wide // 2 : wide // 2 + columns]


def propagated(x, distance):
    k = 2 * np.pi / OPTICS["wavelength"]
    ky, kx = (2 * np.pi * np.fft.fftfreq(size, OPTICS["spacing"]) for size in x.shape[-2:])
    phase = distance * (np.sqrt(k**2 - ky[:, None] ** 2 - kx**2) - k)
    return np.fft.ifft2(np.fft.fft2(x.astype(complex)) * np.exp(1j * phase))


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
        self.job = self.start.convolve(self.kernel).focus("angular-spectrum", distance=1e-4, **OPTICS)

    def random(self, shape, dtype="f4"):
        values = self.rng.uniform(0, 100, shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * self.rng.uniform(-100, 100, shape)
        return np.asarray(values).astype(dtype)

    def focused(self, x):
        """What `job` should give."""
        return propagated(convolved(x, self.kernel), 1e-4)

    def assert_close(self, found, expected, tolerance=1e-5):
        self.assertEqual(found.shape, expected.shape)
        self.assertLessEqual(np.linalg.norm((found - expected).ravel()), tolerance * np.linalg.norm(expected.ravel()))

    def assert_same(self, found, expected):
        self.assertEqual((found.shape, found.dtype), (expected.shape, expected.dtype))
        np.testing.assert_array_equal(found, expected)
