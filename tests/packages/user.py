"""Does with an installed Refocal what a user would: a convolution and a focus, whose result NumPy checks."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/py_front"))
from reference import OPTICS, convolved, propagated  # noqa: E402

KERNEL = [[1, 2, 0], [0, 3, -1], [4, 0, 1]]
DISTANCE = -1e-3
JOB = f"""
[[stage]]
type = "convolve"
kernel = {KERNEL}

[[stage]]
type = "focus"
method = "angular-spectrum"
wavelength = {OPTICS["wavelength"]}
spacing = {OPTICS["spacing"]}
distance = {DISTANCE}
pad = "none"
"""
# The select changes nothing, but shows that the generated functions are there.
FROM_PYTHON = """
import refocal
refocal.run('job.toml', refocal.select(refocal.read('frames.npy'), '[...]')).tofile('focused.raw')
"""
FROM_OCTAVE = """
y = refocal.run('job.toml', refocal.select(refocal.read('frames.npy'), '(:, :)'));
file = fopen('focused.raw', 'w'); fwrite(file, [real(y(:)), imag(y(:))].', 'single'); fclose(file);
"""


def call(*words, cwd=None, **variables):
    """With no search path that could lead back to a build."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    environment |= {name: str(value) for name, value in variables.items()}
    ending = subprocess.run(list(map(str, words)), cwd=cwd, env=environment, input="", capture_output=True, text=True)
    if ending.returncode != 0:
        raise AssertionError(f"{ending.args} ended with {ending.returncode}:\n{ending.stdout}{ending.stderr}")
    return ending.stdout


class User(unittest.TestCase):
    """Works in a new folder, which has the job, its input and a CMake project."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        self.frames = np.random.default_rng(1).random((6, 48, 64), np.float32)
        np.save("frames.npy", self.frames)
        Path("job.toml").write_text(JOB)
        shutil.copytree(ROOT / "tests/packages/project", "project")

    def assert_focused(self, found):
        expected = propagated(convolved(self.frames, KERNEL), DISTANCE)
        self.assertLess(np.linalg.norm(found.reshape(expected.shape) - expected), 1e-5 * np.linalg.norm(expected))

    def assert_program_focuses(self, *words, **variables):
        call(*words, **variables)
        self.assert_focused(np.fromfile("focused.raw", np.complex64))
        os.remove("focused.raw")

    def assert_command_focuses(self, *command, **variables):
        call(*command, "run", "job.toml", "frames.npy", "focused.h5", "--no-sync", **variables)
        with h5py.File("focused.h5") as file:
            self.assert_focused(file["data"][()])
        os.remove("focused.h5")

    def assert_project_focuses(self, *options):
        call("cmake", "-S", "project", "-B", "project/build", "-G", "Ninja", *options)
        call("cmake", "--build", "project/build")
        self.assert_program_focuses("project/build/focus")

    def assert_pkg_config_serves(self, prefix):
        (description,) = prefix.glob("**/pkgconfig/refocal.pc")
        flags = call("pkg-config", "--cflags", "--libs", "refocal", PKG_CONFIG_PATH=description.parent)
        call("c++", "project/focus.cpp", "-o", "focus", *shlex.split(flags))
        self.assert_program_focuses("./focus", LD_LIBRARY_PATH=description.parents[1])

    def assert_octave_focuses(self, folder, first="", **variables):
        octave = ["octave-cli", "--norc", "--no-history", "--path", folder]
        self.assert_program_focuses(*octave, "--eval", first + FROM_OCTAVE, **variables)

    def assert_tree_serves(self, prefix):
        """From the command, Python and Octave, with the man page and the completions."""
        command, share = prefix / "bin/refocal", prefix / "share"
        self.assert_command_focuses(command)
        self.assert_program_focuses(sys.executable, "-c", FROM_PYTHON, PYTHONPATH=prefix / "lib/python3/dist-packages")
        self.assert_octave_focuses(share / "refocal/matlab")
        self.assert_octave_focuses(share / "refocal/octave")
        for file, words in {
            "man/man1/refocal.1": ["manual"],
            "bash-completion/completions/refocal": ["completion", "bash"],
            "zsh/site-functions/_refocal": ["completion", "zsh"],
            "fish/vendor_completions.d/refocal.fish": ["completion", "fish"],
        }.items():
            self.assertEqual((share / file).read_text(), call(command, *words))
        for link in filter(Path.is_symlink, prefix.rglob("*")):
            self.assertIn(prefix.resolve(), link.resolve(strict=True).parents)

    def unpack(self, archive):
        """Into a folder whose name has a space."""
        prefix = Path("my programs").resolve()
        prefix.mkdir()
        call("tar", "--extract", "--strip-components=1", "--file", archive, "--directory", prefix)
        return prefix
