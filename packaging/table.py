"""The entries of dependencies.toml, and the folder that they are fetched into."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import tomllib

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent
TOOLS = Path(os.environ.get("REFOCAL_TOOLS") or PROJECT / "build/tools").absolute()
# Each system, with the tag of its wheels.
SYSTEMS = {"linux": "manylinux_2_28_x86_64", "windows": "win_amd64"}


@dataclass(kw_only=True)
class Entry:
    name: str
    title: str = ""
    version: str = ""
    licence: str = ""
    texts: list[str] = field(default_factory=list)
    note: str = ""
    system: str | None = None

    @property
    def root(self) -> Path:
        return TOOLS / self.name


@dataclass(kw_only=True)
class Tool(Entry):
    packages: list[str]
    platform: str = "linux-64"


@dataclass(kw_only=True)
class Wheel(Entry):
    sha256: dict[str, str]
    files: dict[str, list[str]]


@dataclass(kw_only=True)
class Library(Entry):
    sha256: str
    options: list[str] | None = None
    folder: str = "."
    tools: list[str] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    edits: list[list[str]] = field(default_factory=list)
    with_source: bool = False

    @property
    def downloads(self) -> Path:
        return TOOLS / "sources" / self.name

    @property
    def root(self) -> Path:
        return self.downloads / "unpacked"


_table = tomllib.loads((HERE / "dependencies.toml").read_text())
TOOL_TABLE = {name: Tool(name=name, **entry) for name, entry in _table["tools"].items()}
WHEEL_TABLE = {name: Wheel(name=name, **entry) for name, entry in _table["wheels"].items()}
LIBRARY_TABLE = {name: Library(name=name, **entry) for name, entry in _table["libraries"].items()}
