"""Checks that C++ and CUDA files include each other only in the directions that docs/design.md lays down.

It also looks for calls of std::filesystem that go wrong on Windows.
"""

import posixpath
import re
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ("*.c", "*.cpp", "*.cu", "*.cuh", "*.h", "*.hpp")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
PUBLIC_HEADERS = "api/include"
STAGE_LIST = "stages/list.cpp"

UNPORTABLE = re.compile(
    r"(?:filesystem::|fs::|[ (!{])(absolute|canonical|weakly_canonical|is_symlink|remove_all|rename)\(|fs::(relative)\("
)

# A top-level folder may include those of its own layer and of the layers before it.
LAYERS = (("engine",), ("ops",), ("pipeline",), ("stages", "runner", "io", "simulate"), ("preview", "api", "apps"))
LAYER_OF = {folder: number for number, layer in enumerate(LAYERS) for folder in layer}

# The simulator checks the stages, so it shares no code with them. The fronts see only the library's interface.
MAY_ONLY_INCLUDE = {"simulate": ("engine",), "mex_front": (PUBLIC_HEADERS,), "py_front": (PUBLIC_HEADERS,)}


class Include(NamedTuple):
    """One file's inclusion of another. Both paths start at the repository's root."""

    source: str
    header: str

    def __str__(self) -> str:
        return f"{self.source} includes {self.header}"


def find_includes(files: Mapping[str, str]) -> Iterator[Include]:
    """Leaves out headers that are not among `files`, such as the system's."""
    for source, text in sorted(files.items()):
        for name in INCLUDE.findall(text):
            bases = (posixpath.dirname(source), "", PUBLIC_HEADERS)
            candidates = (posixpath.normpath(posixpath.join(base, name)) for base in bases)
            if header := next((path for path in candidates if path in files), None):
                yield Include(source, header)


def stage_of(path: str) -> str | None:
    parts = PurePosixPath(path).parts
    return parts[1] if parts[0] == "stages" and len(parts) > 2 else None


def broken_rule(include: Include) -> str | None:
    own, other = (PurePosixPath(path).parts[0] for path in include)
    if stage_of(include.header) not in (None, stage_of(include.source)) and include.source != STAGE_LIST:
        return f"only {STAGE_LIST} and the stage itself may include a stage"
    if own == other:
        return None
    if allowed := MAY_ONLY_INCLUDE.get(own):
        is_allowed = any(PurePosixPath(include.header).is_relative_to(folder) for folder in allowed)
        return None if is_allowed else f"{own} may include only {', '.join(allowed)}"
    if own not in LAYER_OF:
        return f"{own} has no layer in {Path(__file__).name}"
    return f"{other} lies above {own}" if LAYER_OF.get(other, len(LAYERS)) > LAYER_OF[own] else None


def folders_crossed(include: Include) -> Iterator[tuple[str, str]]:
    """Gives the two files' folders, and also their ancestors at the level where the paths part."""
    own, other = (PurePosixPath(path).parent.parts for path in include)
    if own != other:
        depth = len(posixpath.commonprefix([own, other])) + 1
        yield "/".join(own), "/".join(other)
        yield "/".join(own[:depth]), "/".join(other[:depth])


def shortest_cycle(start: str, edges: Mapping[str, Mapping[str, Include]]) -> list[Include]:
    """Gives includes that lead from a folder back to it, or none if there is no such way."""
    paths: deque[tuple[str, list[Include]]] = deque([(start, [])])
    seen = set()
    while paths:
        folder, path = paths.popleft()
        for target, include in edges.get(folder, {}).items():
            if target == start:
                return [*path, include]
            if target not in seen:
                seen.add(target)
                paths.append((target, [*path, include]))
    return []


def find_faults(files: Mapping[str, str]) -> list[str]:
    """`files` has each file's text by its path."""
    faults = []
    edges: defaultdict[str, dict[str, Include]] = defaultdict(dict)
    for include in find_includes(files):
        if include.source.startswith("tests/"):  # Tests may include anything.
            continue
        if rule := broken_rule(include):
            faults.append(f"{include}, but {rule}")
        for own, other in folders_crossed(include):
            edges[own].setdefault(other, include)
    cycles = {tuple(sorted(cycle)) for folder in edges if (cycle := shortest_cycle(folder, edges))}
    return faults + [f"folders include each other: {'; '.join(map(str, cycle))}" for cycle in sorted(cycles)]


def find_unportable_calls(files: Mapping[str, str]) -> list[str]:
    return [
        f"{path} calls {call[1] or call[2]}, for which engine/platform/paths.hpp has a function that works on Windows"
        for path, text in sorted(files.items())
        if not path.startswith(("engine/platform/", "tests/"))
        for call in UNPORTABLE.finditer(text)
    ]


def main() -> int:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *SOURCES]
    names = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split("\0")
    files = {name: (ROOT / name).read_text(encoding="utf-8") for name in names if (ROOT / name).is_file()}
    faults = find_faults(files) + find_unportable_calls(files)
    print("\n".join(faults) or f"includes: all {len(files)} files keep to the layers")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
