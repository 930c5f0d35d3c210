"""Runs clang-tidy on every C++ and CUDA file that the build in build/ compiles, or on the files named."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
SHIMS = BUILD / "tidy"


def clang_flags(command: str, source: Path) -> list[str]:
    """Keeps definitions and include paths. The rest is for GCC or nvcc, and clang would reject some of it."""
    flags = ["-std=c++20"]
    words = iter(shlex.split(command))
    for word in words:
        if word.startswith(("-D", "-I")):
            flags.append(word)
        elif word.startswith("-isystem"):
            flags += ["-isystem", word.removeprefix("-isystem").removeprefix("=") or next(words)]
    if source.suffix == ".cu":
        toolkit = Path(shutil.which(shlex.split(command)[0]) or "").resolve().parents[1]
        flags += ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib", "-Wno-unknown-cuda-version"]
        flags += ["-isystem", str(SHIMS), "-isystem", str(toolkit / "include" / "cccl")]
    return flags


def is_clean(source: Path, command: str) -> bool:
    arguments = ["clang-tidy-19", "--quiet", str(source), "--", *clang_flags(command, source)]
    run = subprocess.run(arguments, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout + run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    # Clang's CUDA wrapper includes this header, which CUDA 13 no longer has.
    SHIMS.mkdir(exist_ok=True)
    (SHIMS / "texture_fetch_functions.h").touch()
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    sources = [Path(name).resolve() for name in sys.argv[1:]] or [
        path for path in commands if BUILD not in path.parents and path.suffix != ".c"
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda source: is_clean(source, commands[source]), sources))
    print(f"clang-tidy: {verdicts.count(True)} of {len(verdicts)} files are clean")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
