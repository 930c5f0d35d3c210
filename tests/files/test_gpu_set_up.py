"""What a user is told whose driver, card or libraries do not suit. A stand-in takes the place of NVIDIA's driver."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from bench import REFOCAL, UNDER_WINE

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NO_DEVICE, NO_CODE_FOR_GPU, UNSUPPORTED_PTX, DRIVER_MISMATCH = 100, 209, 222, 803


def build_library(path, *arguments, source=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", "-o", path, *arguments, "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)
    return path


@unittest.skipUnless(sys.platform == "linux" and not UNDER_WINE, "the stand-in is a library for Linux")
class GpuSetUp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name).resolve()
        # The command lies as it does in a wheel.
        cls.native = cls.folder / "site/refocal/native"
        cls.native.mkdir(parents=True)
        shutil.copy(REFOCAL, cls.native / "refocal")
        names = re.findall(r"VERSIONED\((cu\w+)\)", (ROOT / "engine/backends/cuda/driver.hpp").read_text())
        unused = "".join(f"__attribute__((weak)) int {n}{v}() {{ return 0; }}" for n in names for v in ("", "_v2"))
        build_library(cls.folder / "driver/libcuda.so.1", HERE / "mock_driver.c", source=unused)
        build_library(cls.folder / "old/libcuda.so.1", "-DOLD", HERE / "mock_driver.c")
        cls.empty = build_library(cls.folder / "empty.so")
        if "built without CUDA" in cls.doctor()["Refocal"]:
            raise unittest.SkipTest("this build has no CUDA")

    @classmethod
    def doctor(cls, driver="driver", version=13000, capability=86, init_status=0, load_status=NO_CODE_FOR_GPU):
        """Returns each subject's finding and remedy."""
        settings = {
            "VERSION": version,
            "CAPABILITY": capability,
            "INIT_STATUS": init_status,
            "LOAD_STATUS": load_status,
        }
        environment = os.environ | {f"MOCK_{name}": str(value) for name, value in settings.items()}
        environment["LD_LIBRARY_PATH"] = os.pathsep.join([str(cls.folder / driver), os.getenv("LD_LIBRARY_PATH", "/")])
        run = subprocess.run([cls.native / "refocal", "doctor"], env=environment, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        rows = (re.split(r" {2,}", " ".join(row.split("\n")), maxsplit=1) for row in re.split(r"\n(?=\S)", run.stdout))
        return {subject: " ".join(rest.split()) for subject, rest in rows}

    def install(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.empty, path)
        self.addCleanup(path.unlink)
        return str(path)

    def test_an_old_driver_is_to_be_updated(self):
        report = self.doctor("old", version=11080)
        self.assertRegex(report["Driver"], r"serves CUDA 11\.8, .* -> Update the driver to release \d+ or later")
        self.assertIn("passed", report["Self-test, cpu"])

    def test_a_driver_that_does_not_start_says_why(self):
        self.assertRegex(self.doctor(init_status=NO_DEVICE)["Driver"], "finds no GPU.* -> .*CUDA_VISIBLE_DEVICES")
        self.assertRegex(self.doctor(init_status=DRIVER_MISMATCH)["Driver"], "MOCK_ERROR: as asked for.* -> Restart")

    def test_a_card_without_code_gets_the_remedy_for_its_age(self):
        for capability, remedy in {52: "Use the CPU", 61: r"with CUDA 12\.", 86: "with CUDA 12 or later"}.items():
            finding = self.doctor(capability=capability)["Self-test, cuda:0"]
            self.assertRegex(finding, f"no code for the Mock GPU.* -> .*{remedy}")
        self.assertIn("-> Update the driver", self.doctor(load_status=UNSUPPORTED_PTX)["Self-test, cuda:0"])

    def test_our_folder_comes_before_the_wheels_and_those_before_the_system(self):
        self.install(self.folder / "driver/libcufft.so.12")
        self.assertEqual(self.doctor()["cuFFT"], "libcufft.so.12")
        in_wheel = self.install(self.folder / "site/nvidia/cufft/lib/libcufft.so.11")
        self.assertEqual(self.doctor()["cuFFT"], in_wheel)
        beside = self.install(self.native / "libcufft.so.11")
        self.assertEqual(self.doctor()["cuFFT"], beside)

    def test_the_libraries_of_cuda_13_are_passed_over_for_a_card_that_it_dropped(self):
        newer = self.install(self.native / "libcufft.so.12")
        self.assertEqual(self.doctor(capability=75)["cuFFT"], newer)
        # The machine may have CUDA 12's.
        self.assertRegex(self.doctor(capability=61)["cuFFT"], r"libcufft\.so\.11$|not installed -> .*nvidia-cufft-cu12")
