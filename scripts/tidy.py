"""Runs clang-tidy on every C++ and CUDA file that the build in build/ compiles, or on the files named."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
SHIMS = BUILD / "tidy"
KERNELS = BUILD / "kernels"
BATCH = 16

Flags = tuple[str, ...]


def clang_flags(command: str) -> Flags:
    """Keeps definitions and include paths. The rest is for GCC, and clang would reject some of it."""
    flags = ["-std=c++20"]
    words = iter(shlex.split(command))
    for word in words:
        if word.startswith(("-D", "-I")):
            flags.append(word)
        elif word.startswith("-isystem"):
            flags += ["-isystem", word.removeprefix("-isystem").removeprefix("=") or next(words)]
    return tuple(flags)


def kernel_flags(source: Path) -> Flags:
    """nvcc's commands are not among CMake's, so these stand for them."""
    nvcc = re.findall(r"^CMAKE_CUDA_COMPILER:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[0]
    toolkit = Path(shutil.which(nvcc) or "").resolve().parents[1]
    flags = ["-std=c++20", f"-I{ROOT}", "-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"]
    flags += ["-Wno-unknown-cuda-version", "-isystem", str(SHIMS), "-isystem", str(toolkit / "include" / "cccl")]
    if source.is_relative_to(ROOT / "data"):
        flags += (BUILD / "tests" / "example_kernel_options.txt").read_text().split(";")
    return tuple(flags)


def compile_commands() -> dict[Path, str]:
    """Each file in a batch of a unity build has the command of that batch."""
    commands: dict[Path, str] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        members = re.findall(r'#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        commands |= dict.fromkeys(map(Path, members), entry["command"])
    return commands


def run_tidy(source: Path, flags: Flags) -> subprocess.CompletedProcess[str]:
    arguments = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(source), "--", *flags]
    return subprocess.run(arguments, capture_output=True, text=True)


def count_clean(flags: Flags, sources: list[Path]) -> int:
    """Most of the time goes into reading headers, so files are tried together. If that fails, each half is tried."""
    with tempfile.NamedTemporaryFile("w", suffix=sources[0].suffix, dir=SHIMS) as joined:
        joined.writelines(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n' for source in sources)
        joined.flush()
        run = run_tidy(Path(joined.name), flags)
    if run.returncode == 0:
        return len(sources)
    if len(sources) == 1:
        print(run.stdout + run.stderr, flush=True)
        return 0
    half = len(sources) // 2
    return count_clean(flags, sources[:half]) + count_clean(flags, sources[half:])


def main() -> int:
    # Clang's CUDA wrapper includes this header, which CUDA 13 no longer has.
    SHIMS.mkdir(exist_ok=True)
    (SHIMS / "texture_fetch_functions.h").touch()
    commands = compile_commands()
    own = [path for path in commands if BUILD not in path.parents and path.suffix != ".c"]
    # The code of FOLDER/NAME.cu is embedded by build/kernels/FOLDER/NAME.cu.cpp.
    kernels = [ROOT / path.relative_to(KERNELS).with_suffix("") for path in commands if KERNELS in path.parents]
    sources = [Path(name).resolve() for name in sys.argv[1:]] or own + kernels
    alike = defaultdict(list)
    for source in sorted(sources):
        alike[kernel_flags(source) if source.suffix == ".cu" else clang_flags(commands[source])].append(source)
    batches = [(flags, files[i : i + BATCH]) for flags, files in alike.items() for i in range(0, len(files), BATCH)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(lambda batch: count_clean(*batch), batches))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
