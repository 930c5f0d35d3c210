"""Writes a package's list of what it bundles, with the licences."""

import shutil
from collections.abc import Collection
from pathlib import Path

from table import LIBRARY_TABLE, TOOL_TABLE, WHEEL_TABLE, Entry, Library

HEAD = """\
Besides Refocal, this package holds the following. Each has its licence in the folder that is named last.

"""


def bundled(systems: Collection[str], with_nvidia: bool) -> list[Entry]:
    entries = [*TOOL_TABLE.values(), *LIBRARY_TABLE.values(), *(WHEEL_TABLE.values() if with_nvidia else [])]
    return [entry for entry in entries if entry.texts and entry.system in (None, *systems)]


def write_licences(folder: Path, entries: list[Entry]) -> None:
    """Adds to a folder in which CMake has installed the notice of ducc0, whose first line names the version."""
    lines = [(folder / "ducc0/LICENSE").read_text().splitlines()[0] + "; BSD-3-Clause; ducc0"]
    for entry in entries:
        lines.append(f"{entry.title or entry.name} {entry.version}; {entry.licence}; {entry.name}")
        files = [entry.root / name for name in entry.texts]
        if isinstance(entry, Library) and entry.with_source:
            files += entry.downloads.glob("*.tar.*")
        (folder / entry.name).mkdir(exist_ok=True)
        for file in files:
            shutil.copyfile(file, folder / entry.name / file.name)
    notes = [entry.note for entry in entries if entry.note]
    (folder / "README.txt").write_text(HEAD + "\n".join([*sorted(lines, key=str.lower), "", *notes, ""]))
