"""File locks, and file systems that have none."""

import errno
import os
import subprocess
import unittest
from pathlib import Path

import h5py
from bench import Bench, not_under_wine, save

NO_LOCKS = """
#include <errno.h>
int flock(int descriptor, int operation) { errno = FAILURE; return -1; }
"""


@not_under_wine("Windows has no flock")
class Locks(Bench):
    def setUp(self):
        super().setUp()
        save("in.h5", self.random((6, 8)))
        with h5py.File("link.h5", "w") as file:
            file["data"] = h5py.ExternalLink("in.h5", "/data")

    @unittest.skipIf(os.environ.get("REFOCAL_SANITIZE"), "a sanitizer's library must be loaded first")
    def test_reading_and_writing_need_none(self):
        for failure in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            build = ["cc", "-shared", "-fPIC", f"-DFAILURE={failure}", "-xc", "-", "-o", "no_locks.so"]
            subprocess.run(build, input=NO_LOCKS, text=True, check=True)
            environment = os.environ | {"LD_PRELOAD": str(Path("no_locks.so").resolve())}
            for source, output, *form in (
                ("link.h5", "a.h5", "--parts=2"),
                ("a.h5", "b.mat", "--compress=gzip"),
                ("b.mat", "c.h5", "--shard=0/1"),
            ):
                self.run_on_cpu("copy.toml", source, output, "--force", *form, env=environment)
            self.refocal("merge", "c.h5", "--force", env=environment)
            self.refocal("compare", "c.h5", "in.h5", "--tolerance=0", env=environment)

    def test_a_file_that_is_being_written_is_refused_unless_locks_are_off(self):
        with h5py.File("in.h5", "a"):
            for name in ("in.h5", "link.h5"):
                self.assert_refused("another program has locked it", name)
            self.run_on_cpu("copy.toml", "in.h5", "a.h5", env=os.environ | {"HDF5_USE_FILE_LOCKING": "FALSE"})
