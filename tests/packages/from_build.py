"""The quick part of the packages' tests: installs and archives what is built. Usage: from_build.py BUILD_FOLDER"""

import sys
import unittest
from pathlib import Path

from user import User, call

BUILD = Path(sys.argv[1]).resolve()


class FromBuild(User):
    def test_an_installed_tree_can_be_moved(self):
        call("cmake", "--install", BUILD, "--prefix", Path("first").resolve())
        prefix = Path("first").rename("moved").resolve()
        self.assert_project_focuses(f"-DCMAKE_PREFIX_PATH={prefix}")
        self.assert_pkg_config_serves(prefix)

    def test_the_archive(self):
        call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", Path.cwd())
        prefix = self.unpack(*Path().glob("*.tar.gz"))
        self.assert_tree_serves(prefix)
        for binary in (prefix / "bin/refocal", *prefix.rglob("*.mex")):
            self.assertNotIn(str(BUILD), call("ldd", binary))


unittest.main(argv=sys.argv[:1])
