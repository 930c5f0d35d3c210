"""Checks that a gateway.mexa64 asks no more of the C++ runtime than the oldest MATLAB that it serves has."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

Version = tuple[int, ...]

# R2018a has the runtime of GCC 6.
MATLAB_RUNTIME: dict[str, Version] = {"GLIBCXX": (3, 4, 22), "CXXABI": (1, 3, 10), "GCC": (4, 8, 0)}
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2"}
OF_THE_LIBRARY = GLIBC | {"libgcc_s.so.1"}
OF_THE_GATEWAY = OF_THE_LIBRARY | {"libstdc++.so.6", "libmx.so", "libmex.so", "librefocal.so.1"}
EXPORTS = {"mexFunction", "mexfilerequiredapiversion"}


def parse_version(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def read_elf(file: Path, option: str) -> str:
    return subprocess.check_output(["readelf", "--wide", option, file], text=True, env={"LC_ALL": "C"})


def dependency_faults(file: Path, libraries: set[str], limits: dict[str, Version]) -> list[str]:
    needed = set(re.findall(r"\(NEEDED\).*\[(.+)\]", read_elf(file, "--dynamic")))
    faults = [f"{file.name} needs {library}" for library in sorted(needed - libraries)]
    for name, family, version in re.findall(r"UND (\w+)@([A-Z]+)_([\d.]+)", read_elf(file, "--dyn-syms")):
        if family in limits and parse_version(version) > limits[family]:
            faults.append(f"{file.name} needs {family}_{version} for {name}")
    return faults


def interface_faults(gateway: Path) -> list[str]:
    symbols = re.findall(r"(?:GLOBAL|WEAK|UNIQUE) +\w+ +(\w+) (\w+)", read_elf(gateway, "--dyn-syms"))
    exports = {name for section, name in symbols if section != "UND"}
    faults = [] if exports == EXPORTS else [f"{gateway.name} exports {sorted(exports)}"]
    imports = [name for section, name in symbols if section == "UND" and name.startswith(("mx", "mex", "ut"))]
    faults += [f"{gateway.name} imports {name}" for name in imports if not name.endswith("_800")]
    paths = re.findall(r"\(R(?:UN)?PATH\).*\[(.+)\]", read_elf(gateway, "--dynamic"))
    if paths != ["$ORIGIN/../../lib"]:
        faults.append(f"{gateway.name} has the run path {paths}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gateway", type=Path)
    parser.add_argument(
        "--portable", type=parse_version, metavar="GLIBC", help="it and its librefocal need only this glibc, as in 2.28"
    )
    arguments = parser.parse_args()
    limits = MATLAB_RUNTIME | ({"GLIBC": arguments.portable} if arguments.portable else {})
    faults = interface_faults(arguments.gateway) + dependency_faults(arguments.gateway, OF_THE_GATEWAY, limits)
    if arguments.portable:
        faults += dependency_faults(arguments.gateway.parents[2] / "lib/librefocal.so.1", OF_THE_LIBRARY, limits)
    print("\n".join(faults) or f"{arguments.gateway.name} asks for nothing that MATLAB R2018a lacks")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
