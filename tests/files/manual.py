"""Finds the manual's pages and the examples in them. docs/contributing/manual.md has the rules."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^(?P<before>.*)\n\n?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```", re.MULTILINE)


@dataclass
class Block:
    language: str
    code: str
    # The name under which the reader is told to save it.
    file: str | None
    is_marked_not_run: bool

    @property
    def runs(self):
        calls_refocal = re.search(r"(^|\| )refocal ", self.code, re.MULTILINE)
        is_program = self.language in ("python", "matlab") or (self.language == "sh" and calls_refocal)
        return bool(is_program) and not self.is_marked_not_run


def pages():
    """All but the gallery's, which have a test of their own."""
    found = sorted(page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md"))
    return ["README.md", *(page for page in found if not page.startswith("docs/gallery/"))]


def blocks(page, language=None):
    text = (ROOT / page).read_text(encoding="utf-8")
    found = []
    start = 0
    while match := FENCED.search(text, start):
        saved = re.search(rf"`([\w-]+\.{match['language']})`:$", match["before"])
        found.append(Block(match["language"], match["code"], saved and saved[1], "<!-- not run: " in match["before"]))
        # A closing fence can be the line before the next block.
        start = match.end() - len("```")
    return [block for block in found if language in (None, block.language)]


def equal_calls(heading):
    """The two calls in each row of a table of equivalents."""
    section = (ROOT / "docs/equivalents.md").read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| [^|]+ \| `(.+)` \| `(refocal\..+)` \|$", section, re.MULTILINE)
