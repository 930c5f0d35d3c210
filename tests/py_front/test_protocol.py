"""The library and the command, when one is not what the other expects."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import refocal
from support import Case

PACKAGE = Path(refocal.__file__).resolve().parent
CALLS = """
import numpy as np, refocal
for call in (
    lambda: refocal.read("x.npy"),
    lambda: refocal.Pipeline().run_file("x.npy", "y.h5"),
    lambda: refocal.Pipeline().convolve([1j]).save("p.toml"),
    lambda: refocal.Pipeline.load("result.h5"),
):
    try:
        call()
    except refocal.RunError as error:
        print(error)
"""


class Protocol(Case):
    def errors_with_command(self, script):
        """Makes each kind of request, with a copy of the library that has this script as its command."""
        shutil.copytree(PACKAGE, "refocal", ignore=shutil.ignore_patterns("refocal"))
        Path("refocal/native/refocal").write_text(f"#!/bin/sh\n{script}\n")
        Path("refocal/native/refocal").chmod(0o700)
        Path("result.h5").write_bytes(b"\x89HDF")
        errors = subprocess.run([sys.executable, "-c", CALLS], capture_output=True, text=True, check=True).stdout
        self.assertEqual(len(errors.splitlines()), 4)
        return errors.splitlines()

    def test_every_call_refuses_another_version(self):
        for error in self.errors_with_command("""echo '{"type":"hello","protocol":1,"version":"99"}'"""):
            self.assertRegex(error, 'is not the refocal command of this library.*"99"')

    def test_a_command_that_cannot_start_is_quoted(self):
        for error in self.errors_with_command("echo no libhdf5 >&2; exit 127"):
            self.assertIn("status 127: no libhdf5", error)

    def test_the_command_refuses_another_protocol_and_places_its_errors(self):
        def answer(**request):
            words = [PACKAGE / "native/refocal", "serve", "p.toml", "x.npy", "y.h5"]
            line = json.dumps({"type": "run", "version": refocal.__version__, **request}) + "\n"
            ending = subprocess.run(words, input=line, capture_output=True, text=True, check=False)
            hello, error = map(json.loads, ending.stdout.splitlines())
            return hello["protocol"], error

        Path("p.toml").write_text('[[stage]]\ntype = "nothing"\n')
        protocol, error = answer(protocol=0)
        self.assertIn("different versions", error["message"])
        _, error = answer(protocol=protocol)
        self.assertEqual((error["kind"], error["place"]), ("input", "p.toml:2"))

    def test_a_name_need_not_be_utf_8(self):
        name = os.fsdecode(b"caf\xe9.npy")
        np.save(name, self.frames)
        self.assert_same(refocal.read(name), self.frames)
