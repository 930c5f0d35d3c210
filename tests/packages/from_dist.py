"""Runs what `make dist` left in dist/, where nothing else of Refocal's needs is installed. `make test-dist` calls it.

Linux's packages run in a bare Debian, which takes root, and Windows's under wine.
"""

import os
import re
import shutil
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import h5py
import numpy as np
import scipy.io.wavfile
from PIL import Image
from user import FROM_PYTHON, ROOT, User, call

TOOLS = Path(os.environ.get("REFOCAL_TOOLS", ROOT / "build/tools"))
AWKWARD = "my programs 测试"
README_JOB = re.search(r"```toml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
README_FROM_PYTHON = "import numpy, refocal; refocal.run('readme.toml', numpy.load('frames.npy')).tofile('readme.raw')"
GATEWAY = "+refocal/+internal/gateway"
WINE = ROOT / "scripts/wine"
OBJDUMP = TOOLS / "mingw/bin/x86_64-w64-mingw32-objdump"
OF_WINDOWS = re.compile(r"api-ms-win-.*|(kernel32|advapi32|bcrypt|ntdll|ole32|psapi|shell32|shlwapi|user32)\.dll")


def package(pattern):
    (found,) = (ROOT / "dist").glob(pattern)
    return found


def setUpModule():
    global shelf, linux, windows, toolbox
    shelf = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()), AWKWARD)
    shelf.mkdir()
    call("tar", "--extract", "--file", package("*linux-x64.tar.gz"), "--directory", shelf)
    call("unzip", package("*windows-x64.zip"), "-d", shelf)
    call("unzip", package("*.mltbx"), "-d", shelf / "toolbox")
    (linux,), (windows,), toolbox = shelf.glob("*linux-x64"), shelf.glob("*windows-x64"), shelf / "toolbox/fsroot"
    unittest.addModuleCleanup(call, WINE, "--stop")


def bare_debian():
    """Only the packages without which Debian does not run. It is kept among the tools."""
    root = TOOLS / "bare-debian"
    if not root.exists():
        known = call("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
        mirror = next(uri for uri in known if uri.endswith("/debian/"))
        unfinished = root.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        call("debootstrap", "--variant=minbase", "bookworm", unfinished, mirror)
        unfinished.rename(root)
    return root


def in_bare_debian(*folders):
    """The start of a command that sees only those folders and the current one, at their own paths."""
    script = """
      root=$1; shift; mount -t proc proc "$root/proc"; mount --rbind /dev "$root/dev"; mount -t tmpfs tmp "$root/tmp"
      until [ "$1" = -- ]; do mount --bind --mkdir "$1" "$root$1"; shift; done; shift
      exec chroot "$root" env --ignore-environment --chdir="$PWD" PATH=/usr/bin HOME=/tmp "$@"
    """
    return ["unshare", "--mount", "sh", "-ec", script, "sh", bare_debian(), Path.cwd(), *folders, "--"]


class Packaged(User):
    def setUp(self):
        super().setUp()
        Path("readme.toml").write_text(README_JOB)

    def assert_is_readme_result(self, found):
        """NumPy judges each package by the other job. Here they must agree with Linux's archive on this machine."""
        call(linux / "bin/refocal", "run", "readme.toml", "frames.npy", "expected.h5", "--force")
        with h5py.File("expected.h5") as file:
            expected = file["data"][()]
        self.assertGreater(np.linalg.norm(expected), 0)
        self.assertLess(np.linalg.norm(found.reshape(expected.shape) - expected), 1e-5 * np.linalg.norm(expected))

    def assert_command_serves(self, *command, **variables):
        self.assert_command_focuses(*command, **variables)
        call(*command, "run", "readme.toml", "frames.npy", "结果 1.h5", "--preview", "picture.png", **variables)
        with h5py.File("结果 1.h5") as file:
            self.assert_is_readme_result(file["data"][()])
        self.assertEqual(Path("picture.png").read_bytes()[1:4], b"PNG")
        report = call(*command, "doctor", **variables)
        self.assertRegex(report, "the filters gzip.*szip.*lzf.*blosc")

    def assert_python_serves(self, *python, **variables):
        self.assert_program_focuses(*python, "-c", FROM_PYTHON, **variables)
        call(*python, "-c", README_FROM_PYTHON, **variables)
        self.assert_is_readme_result(np.fromfile("readme.raw", np.complex64))

    def assert_reads_compressed_files(self, *command):
        """A codec that a library's build did not find is left out without a word."""
        image = np.add.outer(np.arange(48), np.arange(64)).astype(np.uint8)
        names = []
        for codec in ("tiff_lzw", "tiff_adobe_deflate", "lzma", "zstd", "jpeg"):
            names.append(f"{codec}.tif")
            Image.fromarray(image).save(names[-1], compression=codec)
        for ending in ("png", "jpg"):
            names.append(f"image.{ending}")
            Image.fromarray(image).save(names[-1])
        expected = {name: np.asarray(Image.open(name)) for name in names}
        with h5py.File("filters.h5", "w") as file:
            for codec in ("gzip", "szip", "lzf"):
                expected[f"filters.h5:/{codec}"] = file.create_dataset(codec, data=image, compression=codec)[()]
        scipy.io.wavfile.write("sound.wav", 8000, image.T.astype(np.int16))
        expected["sound.wav"] = image
        Path("copy.toml").touch()
        for name, values in expected.items():
            call(*command, "run", "copy.toml", name, "copy.h5", "--force")
            with h5py.File("copy.h5") as file:
                np.testing.assert_array_equal(file["data"][()], values, name)


class Linux(Packaged):
    def test_archive_in_a_bare_debian(self):
        self.assert_command_serves(*in_bare_debian(linux), linux / "bin/refocal")
        self.assert_reads_compressed_files(*in_bare_debian(linux), linux / "bin/refocal")

    def test_wheel_in_a_bare_debian(self):
        python, environment = TOOLS / "python-linux", Path(AWKWARD).resolve()
        call(python / "bin/python", "-m", "venv", environment)
        call(environment / "bin/python", "-m", "pip", "install", package("*manylinux_2_28_x86_64.whl"))
        self.assert_python_serves(*in_bare_debian(python), environment / "bin/python")
        self.assert_command_serves(*in_bare_debian(python), environment / "bin/refocal")

    def test_command_with_the_oldest_glibc(self):
        folder = TOOLS / "gcc/x86_64-conda-linux-gnu/sysroot/lib64"
        path = f"{folder}:{linux / 'lib'}"
        self.assert_command_focuses(folder / "ld-2.28.so", "--library-path", path, linux / "bin/refocal")

    def test_wheel_keeps_to_its_tag(self):
        verdict = call(TOOLS / "python/bin/auditwheel", "show", package("*manylinux_2_28_x86_64.whl"))
        self.assertLessEqual(int(re.search(r'"manylinux_2_(\d+)_x86_64"', verdict)[1]), 28, verdict)

    def test_archive_from_python_and_cmake(self):
        self.assert_python_serves(sys.executable, PYTHONPATH=linux / "lib/python3/dist-packages")
        self.assert_project_focuses(f"-DCMAKE_PREFIX_PATH={linux}")

    def test_no_bundled_library_is_exported(self):
        exports = call("nm", "--dynamic", "--defined-only", "--just-symbols", linux / "lib/librefocal.so.1").split()
        self.assertIn("refocal_version", exports)
        self.assertEqual([name for name in exports if not name.startswith("refocal_")], [])

    def test_gateways(self):
        mock = ROOT / "build/linux/mock-matlab"
        for folder in (toolbox, linux / "share/refocal/matlab"):
            gateway = folder / f"{GATEWAY}.mexa64"
            call(sys.executable, ROOT / "scripts/check_gateway.py", "--portable=2.28", gateway)
            call(mock / "mock_matlab", gateway, LD_LIBRARY_PATH=mock)


class Windows(Packaged):
    def test_archive(self):
        self.assert_command_serves(WINE, windows / "bin/refocal.exe")
        self.assert_reads_compressed_files(WINE, windows / "bin/refocal.exe")

    def test_wheel(self):
        python = shutil.copytree(TOOLS / "python-windows", Path(AWKWARD).resolve())
        wheel = package("*win_amd64.whl")
        target = ["--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:"]
        call(TOOLS / "python/bin/pip", "download", *target, "--dest=wheels", wheel)
        # NumPy needs functions that wine's own C library lacks.
        variables = {"WINEDLLOVERRIDES": "ucrtbase=n,b"}
        pip = [WINE, python / "python.exe", "-m", "pip"]
        call(*pip, "install", "--isolated", "--no-index", "--no-compile", "--find-links=wheels", "refocal", **variables)
        self.assert_python_serves(WINE, python / "python.exe", **variables)
        self.assert_command_serves(WINE, python / "Scripts/refocal.exe", **variables)

    def test_binaries_need_only_windows_and_each_other(self):
        binaries = [*windows.glob("bin/*"), windows / f"share/refocal/matlab/{GATEWAY}.mexw64"]
        present = {file.name for file in binaries} | {"libmx.dll", "libmex.dll"}
        for file in binaries:
            needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)", call(OBJDUMP, "-p", file))} - present
            self.assertEqual([name for name in needed if not OF_WINDOWS.fullmatch(name)], [], file)

    def test_no_bundled_library_is_exported(self):
        for name, allowed in {"refocal.dll": "refocal_", "refocal_gateway.dll": "mex"}.items():
            table = (
                call(OBJDUMP, "-p", windows / "bin" / name).split("[Ordinal/Name Pointer] Table")[1].split("\n\n")[0]
            )
            exports = [line.split()[-1] for line in table.splitlines() if line.startswith("\t[")]
            self.assertTrue(exports)
            self.assertEqual([export for export in exports if not export.startswith(allowed)], [])

    def test_gateways(self):
        for folder in (toolbox, windows / "share/refocal/matlab"):
            # Like an older MATLAB, the mock lacks UTF-8 as its code page, so no argument can name this folder.
            call(WINE, ROOT / "build/windows/mock-matlab/mock_matlab.exe", f"{GATEWAY}.mexw64", cwd=folder)


class Contents(unittest.TestCase):
    def test_each_package_lists_what_it_bundles_with_the_licences(self):
        folders = [toolbox / "licences", *(tree / "share/doc/refocal/licences" for tree in (linux, windows))]
        wheels = [zipfile.Path(wheel, "refocal/licences/") for wheel in (ROOT / "dist").glob("*.whl")]
        for folder in folders + wheels:
            names = re.findall(r"^.+; .+; (\S+)$", (folder / "README.txt").read_text(), re.MULTILINE)
            self.assertLessEqual({"ducc0", "hdf5", "libsndfile", "onetbb"}, set(names))
            self.assertEqual("nvidia-cufft-cu12" in names, folder not in wheels)
            self.assertEqual({entry.name for entry in folder.iterdir()}, {*names, "README.txt"})
            self.assertTrue(any(".orig.tar." in file.name for file in (folder / "libsndfile").iterdir()))

    def test_nvidias_libraries_lie_beside_ours(self):
        for folders, names in {
            (linux / "lib", toolbox / "lib"): ["librefocal.so.1", "libcufft.so.11", "libnvrtc.so.12"],
            (windows / "bin", toolbox / "lib"): ["refocal.dll", "cufft64_11.dll", "nvrtc64_120_0.dll"],
        }.items():
            for folder in folders:
                self.assertLessEqual(set(names), set(os.listdir(folder)))

    def test_nothing_is_looked_for_in_the_folder_of_tools(self):
        for file in toolbox.glob("lib/*refocal*"):
            self.assertFalse(f"{TOOLS}/cuda".encode() in file.read_bytes(), file)
        for file in (linux / "bin/refocal", linux / "lib/librefocal.so.1", linux / "lib/libsndfile.so.1"):
            self.assertNotIn(str(TOOLS), call("readelf", "--dynamic", file))


unittest.main(verbosity=2)
