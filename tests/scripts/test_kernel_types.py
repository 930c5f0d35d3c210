"""nvcc for Linux lays out the kernels' arguments, and on Windows another compiler fills them in."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')
LONG = re.compile(r"(?<!long )\blong\b(?! long| double)")
# It speaks of `long` only to name types as nvcc does.
EXEMPT = "engine/backends/cuda/launch.hpp"


class KernelTypes(unittest.TestCase):
    def test_no_header_that_a_kernel_may_read_has_a_long(self):
        """The linker compares only the sizes of arguments, and padding could hide a `long` from that."""
        headers = [path for folder in ("engine", "ops", "runner", "stages") for path in (ROOT / folder).rglob("*.hpp")]
        self.assertIn(ROOT / EXEMPT, headers)
        code = {path.relative_to(ROOT).as_posix(): COMMENT_OR_STRING.sub("", path.read_text()) for path in headers}
        with_long = [name for name, text in code.items() if LONG.search(text)]
        self.assertEqual(with_long, [EXEMPT])
