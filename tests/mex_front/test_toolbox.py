"""test_toolbox.py BUILD: packs a toolbox, unpacks it by its manifest, and runs its gateway in the mock of MATLAB."""

import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
BUILD = Path(sys.argv.pop(1)).resolve()
GATEWAY = "+refocal/+internal/gateway"


def pack(output, *arguments):
    command = [sys.executable, SCRIPTS / "pack_toolbox.py", "--version=1.2.3", f"--output={output}", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


class Toolbox(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        linux, windows = cls.folder / "linux", cls.folder / "windows"
        links = {"share/refocal/matlab": "matlab", "bin/refocal": "bin/refocal", "lib": "lib"}
        for name, target in links.items():
            (linux / name).parent.mkdir(parents=True, exist_ok=True)
            (linux / name).symlink_to(BUILD / target)
        for name in (f"share/refocal/matlab/{GATEWAY}.mexw64", "bin/refocal.dll", "notices/a & b.txt"):
            (windows / name).parent.mkdir(parents=True)
            (windows / name).write_text(name)
        packed = pack(cls.folder / "refocal.mltbx", linux, windows, f"--licences={windows / 'notices'}")
        assert packed.returncode == 0, packed.stderr
        cls.archive = cls.enterClassContext(zipfile.ZipFile(cls.folder / "refocal.mltbx"))

    def part(self, name):
        return ElementTree.fromstring(self.archive.read(name))

    def test_every_part_has_a_type_and_is_referred_to(self):
        parts = {f"/{name}" for name in self.archive.namelist()} - {"/[Content_Types].xml"}
        types = self.part("[Content_Types].xml")
        extensions = tuple(f".{default.get('Extension')}" for default in types.findall("{*}Default"))
        overridden = {override.get("PartName") for override in types.findall("{*}Override")}
        self.assertEqual({part for part in parts if not part.endswith(extensions)}, overridden)
        related = {f"/{relationship.get('Target')}" for relationship in self.part("_rels/.rels")}
        listed = {entry.get("content"): entry.get("name") for entry in self.part("metadata/filesystemManifest.xml")}
        self.assertEqual(related | listed.keys() | {"/_rels/.rels"}, parts)
        self.assertTrue(all(unquote(content) == f"/fsroot{name}" for content, name in listed.items()))
        self.assertLessEqual({f"/{GATEWAY}.mexw64", "/lib/refocal.dll", "/licences/a & b.txt"}, set(listed.values()))
        self.assertNotIn(f"/{GATEWAY}.mex", listed.values())

    def test_it_names_its_version_and_systems(self):
        self.assertEqual(self.part("metadata/coreProperties.xml").findtext("{*}version"), "1.2.3")
        systems = self.part("metadata/systemRequirements.xml").find("{*}platformCompatibility").attrib
        self.assertEqual(systems, {"linux": "true", "win": "true", "mac": "false", "MATLABOnline": "false"})

    def test_its_gateway_finds_the_library_and_the_command_though_no_file_is_executable(self):
        installed = self.folder / "Add-Ons 测试"
        for entry in self.part("metadata/filesystemManifest.xml"):
            path = installed / entry.get("name")[1:]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self.archive.read(entry.get("content")[1:]))
        mock = BUILD / "mock-matlab"
        command = [mock / "mock_matlab", "--gtest_filter=-*CtrlC*", installed / f"{GATEWAY}.mexa64"]
        ran = subprocess.run(command, env={"LD_LIBRARY_PATH": mock, "PATH": ""}, capture_output=True, text=True)
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)

    def test_a_tree_without_a_gateway_is_refused(self):
        self.assertIn("has no gateway", pack(self.folder / "empty.mltbx", self.folder).stderr)
        self.assertFalse((self.folder / "empty.mltbx").exists())

    def test_the_check_of_symbols_finds_a_glibc_that_is_too_new(self):
        command = [sys.executable, SCRIPTS / "check_gateway.py", "--portable=2.2", BUILD / f"matlab/{GATEWAY}.mexa64"]
        checked = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(checked.returncode, 1)
        self.assertIn("gateway.mexa64 needs GLIBC_", checked.stdout)


unittest.main()
