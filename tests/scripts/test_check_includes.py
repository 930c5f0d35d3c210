import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from check_includes import find_faults, find_unportable_calls


def faults_of(*includes):
    """Checks a tree that has only these pairs of a file and its header."""
    files = {path: "#include <vector>\n" for pair in includes for path in pair}
    for source, header in includes:
        files[source] += f'#include "{header}"\n'
    return find_faults(files)


class CheckIncludes(unittest.TestCase):
    def assert_one_fault(self, faults, words):
        self.assertEqual(len(faults), 1, faults)
        self.assertIn(words, faults[0])

    def test_finds_calls_that_go_wrong_on_windows(self):
        files = {
            "io/a.cpp": "fs::rename(a, b); platform::try_rename(a, b); platform::absolute_path(a);",
            "engine/platform/a.cpp": "fs::rename(a, b);",
        }
        self.assert_one_fault(find_unportable_calls(files), "io/a.cpp calls rename")

    def test_accepts_the_layers(self):
        faults = faults_of(
            ("engine/engine.hpp", "engine/runtime/job.hpp"),
            ("ops/fft/a.hpp", "engine/engine.hpp"),
            ("runner/a.cpp", "io/a.hpp"),
            ("simulate/a.cpp", "engine/engine.hpp"),
            ("stages/list.cpp", "stages/focus/a.hpp"),
            ("stages/focus/stolt/a.cpp", "stages/focus/a.hpp"),
            ("mex_front/a.cpp", "api/include/a.h"),
        )
        self.assertEqual(faults, [])

    def test_finds_cycles(self):
        for folders in (["io/a", "io/b"], ["io", "io/a"], ["io/a", "io/b", "io/c"], ["io", "runner"]):
            with self.subTest(folders):
                ring = zip(folders, folders[1:] + folders[:1], strict=True)
                faults = faults_of(*((f"{own}/a.cpp", f"{other}/a.hpp") for own, other in ring))
                self.assert_one_fault(faults, "folders include each other")

    def test_finds_a_cycle_through_different_subfolders(self):
        faults = faults_of(("io/a/x/a.cpp", "io/b/a.hpp"), ("io/b/a.cpp", "io/a/y/a.hpp"))
        self.assert_one_fault(faults, "io/b/a.cpp includes io/a/y/a.hpp")

    def test_finds_includes_against_the_layers(self):
        for source, header, words in (
            ("engine/a.cpp", "ops/a.hpp", "ops lies above engine"),
            ("io/a.cpp", "preview/a.hpp", "preview lies above io"),
            ("apps/a.cpp", "tests/a.hpp", "tests lies above apps"),
            ("simulate/a.cpp", "ops/a.hpp", "may include only engine"),
            ("mex_front/a.cpp", "api/a.hpp", "may include only api/include"),
            ("extras/a.cpp", "engine/a.hpp", "extras has no layer"),
            ("stages/rescale/a.cpp", "stages/cast/a.hpp", "may include a stage"),
            ("apps/a.cpp", "stages/cast/a.hpp", "may include a stage"),
        ):
            with self.subTest(source):
                self.assert_one_fault(faults_of((source, header)), words)

    def test_follows_every_spelling_of_an_include(self):
        for line in ('#include "../ops/a.hpp"', "#  include <ops/a.hpp>"):
            with self.subTest(line):
                self.assert_one_fault(find_faults({"engine/a.cpp": line, "ops/a.hpp": ""}), "ops lies above engine")
