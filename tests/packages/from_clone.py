"""Makes every package from a clone of HEAD, deletes the clone with its build, and runs the main job from each.

Usage: from_clone.py [-DOPTION=VALUE...] [unittest's arguments]

It builds Refocal for the .deb, for pip and for FetchContent, with those options for CMake. With ccache as the launcher,
the first build serves the second. pip fetches NumPy and the wheel's build tools.
"""

import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from user import FROM_PYTHON, ROOT, User, call

OPTIONS = [word for word in sys.argv[1:] if word.startswith("-D")]
os.environ["CCACHE_BASEDIR"] = tempfile.gettempdir()
# With the build inside the source's folder, ccache finds the same relative paths in pip's clone as in ours.
PIP_OPTIONS = [
    "--config-settings=build-dir=build",
    *(f"--config-settings=cmake.define.{option[2:]}" for option in OPTIONS),
]


class FromClone(User):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.shelf = Path(folder.name)
        repository, clone = cls.shelf / "refocal.git", cls.shelf / "clone"
        cls.url = repository.as_uri()
        call("git", "init", "--bare", "--initial-branch=main", repository)
        call("git", "push", repository, "HEAD:refs/heads/main", cwd=ROOT)
        call("git", "clone", cls.url, clone)

        call("cmake", "--preset", "release", "-DREFOCAL_TESTS=OFF", *OPTIONS, cwd=clone)
        call("make", "package", cwd=clone)
        call("make", "install", f"PREFIX={cls.shelf / 'installed'}", cwd=clone)
        for package in (clone / "build/packages").glob("refocal*"):
            shutil.move(package, cls.shelf)
        shutil.rmtree(clone)

    def test_deb(self):
        (package,) = self.shelf.glob("*.deb")
        self.assertRegex(call("dpkg-deb", "--field", package, "Depends"), "libhdf5.*libtbb")
        call("apt-get", "install", "--simulate", package)
        # Into a root of its own, which lacks the libraries that this machine has.
        root = Path("root").resolve()
        (root / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ["dpkg", f"--root={root}", f"--log={os.devnull}", "--force-depends,not-root,script-chrootless,bad-path"]
        # The package's scripts must leave this machine's own cache of libraries alone.
        Path("ldconfig").symlink_to(shutil.which("true"))
        path = f"{Path.cwd()}:{os.environ['PATH']}"
        call(*dpkg, "--install", package, PATH=path)
        self.assert_tree_serves(root / "usr")
        call(*dpkg, "--remove", "refocal", PATH=path)
        self.assertEqual(list(root.glob("usr/**/*")), [])

    def test_archive(self):
        self.assert_tree_serves(self.unpack(*self.shelf.glob("*.tar.gz")))

    def test_a_copy_of_the_matlab_folder_builds_its_own_gateway(self):
        copy, installed = Path("matlab").resolve(), self.shelf / "installed"
        shutil.copytree(installed / "share/refocal/matlab", copy, ignore=shutil.ignore_patterns("*.mex"))
        self.assert_octave_focuses(copy, "refocal_setup;", PATH=f"{installed / 'bin'}:{os.environ['PATH']}")

    def test_find_package_and_pkg_config(self):
        self.assert_project_focuses(f"-DCMAKE_PREFIX_PATH={self.shelf / 'installed'}")
        self.assert_pkg_config_serves(self.shelf / "installed")

    def test_fetch_content(self):
        self.assert_project_focuses(f"-DREFOCAL_URL={self.url}", "-DCMAKE_BUILD_TYPE=Release", *OPTIONS)

    def test_pip_from_git(self):
        call(sys.executable, "-m", "venv", "venv")
        python = Path("venv/bin/python").absolute()
        call(python, "-m", "pip", "install", f"git+{self.url}", *PIP_OPTIONS)
        self.assert_program_focuses(python, "-c", FROM_PYTHON)
        self.assert_command_focuses("venv/bin/refocal")
        self.assert_command_focuses(python, "-m", "refocal")
        (package,) = Path("venv").glob("lib/*/site-packages/refocal")
        self.assertTrue((package / "py.typed").exists())
        self.assertIn("Redistributions in binary form", (package / "licences/ducc0/LICENSE").read_text())


unittest.main(argv=[word for word in sys.argv if word not in OPTIONS], verbosity=2)
