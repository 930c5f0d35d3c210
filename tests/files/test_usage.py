"""The completion script and the man page, as bash and groff read them."""

import re
import subprocess
from pathlib import Path

from bench import Bench, not_under_wine

# Calls the completer as bash does, for the words in the arguments.
COMPLETE = """
source completion.bash
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_refocal "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""


@not_under_wine("Windows gets no man page or completions")
class Usage(Bench):
    def flags_of(self, command):
        return set(re.findall(r"^  (?:-h,)?(--[a-z-]+)", self.refocal(command, "--help").stdout, re.MULTILINE))

    def offered(self, *words):
        return set(subprocess.check_output(["bash", "-c", COMPLETE, "bash", "refocal", *words], text=True).split())

    def test_bash_completes_commands_flags_and_choices(self):
        Path("completion.bash").write_text(self.refocal("completion", "bash").stdout)
        self.assertEqual(self.offered("p"), {"plan", "preview"})
        self.assertNotIn("serve", self.offered(""))
        self.assertEqual(self.offered("run", "--host"), {"--host-memory"})
        self.assertEqual(self.offered("run", "a.toml", "--"), self.flags_of("run"))
        self.assertEqual(self.offered("run", "--compress", ""), {"gzip", "zstd"})
        self.assertEqual(self.offered("run", "--precision", "=", "d"), {"double"})
        self.assertEqual(self.offered("stages", "conv"), {"convolve"})
        self.assertEqual(self.offered("run", "a.t"), set(), "files are left to bash")

    def test_an_unknown_shell_is_refused(self):
        self.assertIn("bash", self.refocal("completion", "csh", status=2).stderr)

    def test_the_man_page_has_each_flag_that_help_has(self):
        page = self.refocal("manual").stdout
        shown = subprocess.run(
            ["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=page, capture_output=True, text=True, check=True
        )
        self.assertEqual(shown.stderr, "")
        self.assertIn("refocal run [FLAGS] PIPELINE FILES...", shown.stdout)
        flags = set(re.findall(r"--[a-z-]+", shown.stdout))
        self.assertLessEqual(self.flags_of("run") | self.flags_of("preview"), flags)
        self.assertNotIn("--progress-lines", flags)
