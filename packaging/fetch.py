"""Fetches tools, and builds the libraries that the packages bundle. What is up to date is left alone."""

import argparse
import asyncio
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

import rattler
from table import HERE, LIBRARY_TABLE, SYSTEMS, TOOL_TABLE, TOOLS, Library, Tool, Wheel

DEBIAN_RELEASE = "trixie"
COMMON_OPTIONS = [
    "BUILD_SHARED_LIBS=OFF",
    "BUILD_TESTING=OFF",
    "CMAKE_BUILD_TYPE=Release",
    "CMAKE_C_FLAGS_RELEASE=-O2 -DNDEBUG",
    "CMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG",
    "CMAKE_CROSSCOMPILING_EMULATOR=",
    "CMAKE_INSTALL_LIBDIR:PATH=lib",
    "CMAKE_POSITION_INDEPENDENT_CODE=ON",
]
# Windows aligns the stack to 16 bytes, but GCC would keep wider vectors on it with aligned moves.
FLAGS = {"linux": "", "windows": "-Wa,-muse-unaligned-vector-move"}


def run(*command: str | Path, folder: Path | None = None, environment: dict[str, str] | None = None) -> str:
    """Says nothing unless the command fails."""
    done = subprocess.run(
        command, cwd=folder, env=os.environ | (environment or {}), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        raise SystemExit(f"{output}\nThis failed: {' '.join(map(str, command))}")
    return output


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    return folder


def once(name: str, recipe: object, make: Callable[[], None]) -> None:
    """Calls `make`, unless it has succeeded under this name with this recipe."""
    stamp = TOOLS / "stamps" / name
    if stamp.exists() and stamp.read_text() == repr(recipe):
        return
    print(f"Making {name}", flush=True)
    stamp.unlink(missing_ok=True)
    make()
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.write_text(repr(recipe))


def fetch_tool(tool: Tool) -> None:
    async def install() -> None:
        platform = rattler.Subdir(tool.platform)
        windows = rattler.GenericVirtualPackage(
            rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
        )
        system = [windows] if platform.is_windows else rattler.VirtualPackage.detect()
        records = await rattler.solve(
            ["conda-forge"], tool.packages, platforms=[platform, "noarch"], virtual_packages=system
        )
        await rattler.install(records, tool.root, platform=platform, show_progress=False)

    once(tool.name, tool.packages, lambda: asyncio.run(install()))


def fetch_wheel(wheel: Wheel, system: str) -> None:
    def download() -> None:
        folder = emptied(wheel.root / system)
        (folder / "wanted.txt").write_text(f"{wheel.name}=={wheel.version} --hash=sha256:{wheel.sha256[system]}")
        platform = "manylinux2014_x86_64" if system == "linux" else SYSTEMS[system]
        options = ["--no-deps", "--only-binary=:all:", f"--platform={platform}", "--requirement=wanted.txt"]
        run(sys.executable, "-m", "pip", "download", *options, folder=folder)
        (file,) = folder.glob("*.whl")
        with zipfile.ZipFile(file) as archive:
            members = {Path(name).name: name for name in archive.namelist()}
            for name in wheel.files[system]:
                (folder / name).write_bytes(archive.read(members[name]))
            for name in wheel.texts:
                (wheel.root / name).write_bytes(archive.read(members[name]))
        file.unlink()

    once(f"{system}/{wheel.name}", [wheel.sha256, wheel.files], download)


@functools.cache
def apt_get() -> list[str]:
    """The command, with lists of its own that hold the sources from this machine's mirror."""
    known = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    mirror = os.environ.get("DEBIAN_MIRROR") or next((uri for uri in known if uri.endswith("/debian/")), None)
    if not mirror:
        raise SystemExit("apt knows no mirror of Debian. Give the address of one in DEBIAN_MIRROR.")
    folder = TOOLS / "apt"
    (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
    (folder / "sources.list").write_text(f"deb-src {mirror} {DEBIAN_RELEASE} main\n")
    places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "", "State::Lists": "lists", "Cache": ""}
    command = ["apt-get", *(f"-oDir::{key}={folder / name}" for key, name in places.items())]
    run(*command, "update", "--error-on=any")
    return command


def unpack(library: Library) -> None:
    folder = emptied(library.downloads)
    run(*apt_get(), "source", "--only-source", "--download-only", library.name, folder=folder)
    archives = list(folder.glob(f"*_{library.version}.orig.tar.*"))
    if library.sha256 not in [hashlib.sha256(archive.read_bytes()).hexdigest() for archive in archives]:
        raise SystemExit(f"{folder} does not hold the {library.name} {library.version} that dependencies.toml names")
    run("dpkg-source", "--extract", "--no-copy", *folder.glob("*.dsc"), library.root)
    for name, old, new in library.edits:
        text = (library.root / name).read_text()
        if old not in text:
            raise SystemExit(f"{library.root / name} lacks '{old}', which dependencies.toml replaces")
        (library.root / name).write_text(text.replace(old, new))


def matches(library: Library, patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in sorted(library.root.glob(pattern))]


def build_with_cmake(library: Library, system: str, source: Path, options: list[str]) -> None:
    folder = emptied(TOOLS / "builds" / system / library.name)
    path = os.pathsep.join([*(str(TOOLS / tool / "bin") for tool in library.tools), os.environ["PATH"]])
    flags = f"{FLAGS[system]} -ffunction-sections -ffile-prefix-map={TOOLS}/="
    environment = {"PATH": path, "CFLAGS": flags, "CXXFLAGS": flags, "REFOCAL_TOOLS": str(TOOLS)}
    where = ["-S", str(source), f"--toolchain={HERE / system}.cmake", f"--install-prefix={TOOLS / system}"]
    definitions = [f"-D{option}" for option in COMMON_OPTIONS + options]
    run("cmake", "-GNinja", *where, *definitions, folder=folder, environment=environment)
    run("cmake", "--build", folder, "--target", "install", environment=environment)
    shutil.rmtree(folder)


def build(library: Library, system: str) -> None:
    for name, patterns in library.headers.items():
        folder = TOOLS / system / "include" / name
        folder.mkdir(parents=True, exist_ok=True)
        run("cp", "-r", *matches(library, patterns), folder)
    if library.sources:
        lists = {f"{name}_SOURCES": matches(library, patterns) for name, patterns in library.sources.items()}
        options = [f"{name}={';'.join(map(str, items))}" for name, items in lists.items()]
        build_with_cmake(library, system, HERE / "plain_library", [f"LIBRARIES={';'.join(library.sources)}", *options])
    if library.options is not None:
        build_with_cmake(library, system, library.root / library.folder, library.options)


def fetch_library(library: Library, system: str) -> None:
    (compiler,) = [tool for tool in TOOL_TABLE.values() if tool.system == system]
    for name in [compiler.name, *library.tools]:
        fetch_tool(TOOL_TABLE[name])
    source = [library.sha256, library.edits]
    once(f"sources/{library.name}", source, lambda: unpack(library))
    recipe = [source, compiler.packages, library.options, library.sources, library.headers]
    once(f"{system}/{library.name}", recipe, lambda: build(library, system))


def fetch(name: str) -> None:
    system, _, wanted = name.partition("/")
    if name in TOOL_TABLE:
        fetch_tool(TOOL_TABLE[name])
    elif name in SYSTEMS:
        for library in LIBRARY_TABLE.values():
            if library.system in (None, system):
                fetch_library(library, system)
    elif system in SYSTEMS and wanted in LIBRARY_TABLE:
        fetch_library(LIBRARY_TABLE[wanted], system)
    else:
        raise SystemExit(f"{name} is no tool, system or SYSTEM/LIBRARY of {HERE / 'dependencies.toml'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="a tool, a system with all its libraries, or SYSTEM/LIBRARY")
    for argument in parser.parse_args().names:
        fetch(argument)
