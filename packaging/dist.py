"""Makes an archive and a wheel for each system, and one MATLAB toolbox for both, in dist/."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from fetch import emptied, fetch, fetch_wheel, run
from licences import bundled, write_licences
from table import PROJECT, SYSTEMS, TOOLS, WHEEL_TABLE

BUILD = PROJECT / "build"
STAGE = BUILD / "dist"
RESULTS = STAGE / "results"
(VERSION,) = re.findall(r"project\(refocal VERSION ([\d.]+)", (PROJECT / "CMakeLists.txt").read_text())
LICENCES = "share/doc/refocal/licences"
PATCHELF = Path(sys.executable).with_name("patchelf")


def build(system: str) -> None:
    """Linux comes first. Windows takes its kernels, so both systems run the same code on the GPU."""
    kernels = BUILD / "linux" if system == "windows" else ""
    targets = ["matlab", "python"] + ([] if kernels else ["usage", "refocal_kernels"])
    run("cmake", "--preset", system, f"-DREFOCAL_COMPILED_KERNELS={kernels}", folder=PROJECT)
    subprocess.run(["cmake", "--build", BUILD / system, "--target", *targets], check=True)


def add_libsndfile(system: str, folder: Path) -> None:
    shutil.copy(TOOLS / system / {"linux": "lib/libsndfile.so.1", "windows": "bin/libsndfile.dll"}[system], folder)


def set_run_paths(tree: Path) -> None:
    """conda's compiler gives each binary a path into its own folder. A DT_RPATH comes before MATLAB's library path."""
    for pattern, path in {
        "refocal": "$ORIGIN:$ORIGIN/../lib",
        "*.mexa64": "$ORIGIN/../../lib",
        "lib*.so.1": "",
    }.items():
        for file in tree.rglob(pattern):
            if file.is_file() and not file.is_symlink() and file.read_bytes().startswith(b"\x7fELF"):
                run(PATCHELF, *(["--force-rpath", "--set-rpath", path] if path else ["--remove-rpath"]), file)


def make_archive(system: str) -> Path:
    """Returns the tree that it packed."""
    tree = STAGE / f"refocal-{VERSION}-{system}-x64"
    libraries = tree / ("lib" if system == "linux" else "bin")
    run("cmake", "--install", BUILD / system, "--strip", "--prefix", tree)
    add_libsndfile(system, libraries)
    set_run_paths(tree)
    for wheel in WHEEL_TABLE.values():
        for name in wheel.files[system]:
            shutil.copy(wheel.root / system / name, libraries)
    write_licences(tree / LICENCES, bundled([system], with_nvidia=True))
    if system == "linux":
        run(
            "tar",
            "-czf",
            RESULTS / f"{tree.name}.tar.gz",
            "--owner=0",
            "--group=0",
            "--sort=name",
            tree.name,
            folder=STAGE,
        )
    else:
        shutil.make_archive(str(RESULTS / tree.name), "zip", STAGE, tree.name)
    return tree


def make_wheel(system: str) -> None:
    """pip packs the Python modules without running CMake, and the build that is there adds the rest."""
    folder = emptied(STAGE / f"wheel-{system}")
    settings = ["wheel.cmake=false", "wheel.platlib=true", f"wheel.tags=py3-none-{SYSTEMS[system]}"]
    options = ["--no-deps", "--no-build-isolation", *(f"--config-settings={setting}" for setting in settings)]
    run(sys.executable, "-m", "pip", "wheel", *options, PROJECT, folder=folder)
    run(sys.executable, "-m", "wheel", "unpack", *folder.glob("*.whl"), folder=folder)
    tree = folder / f"refocal-{VERSION}"
    run("cmake", "--install", BUILD / system, "--strip", "--component", "wheel", "--prefix", tree)
    add_libsndfile(system, tree / "refocal/native")
    set_run_paths(tree)
    write_licences(tree / "refocal/licences", bundled([system], with_nvidia=False))
    run(sys.executable, "-m", "wheel", "pack", tree, "--dest-dir", RESULTS)


def make_toolbox(trees: list[Path]) -> None:
    licences = STAGE / "toolbox-licences"
    shutil.copytree(trees[0] / LICENCES, licences)
    write_licences(licences, bundled(SYSTEMS, with_nvidia=True))
    options = [f"--version={VERSION}", f"--output={RESULTS}/refocal-{VERSION}.mltbx", f"--licences={licences}"]
    run(sys.executable, PROJECT / "scripts/pack_toolbox.py", *options, *trees)


def main() -> None:
    fetch("cuda-12.9")
    for system in SYSTEMS:
        fetch(system)
        for wheel in WHEEL_TABLE.values():
            fetch_wheel(wheel, system)
        build(system)
    emptied(STAGE)
    RESULTS.mkdir()
    trees = []
    for system in SYSTEMS:
        print(f"Packing for {system}", flush=True)
        make_wheel(system)
        trees.append(make_archive(system))
    print("Packing the toolbox", flush=True)
    make_toolbox(trees)
    (PROJECT / "dist").mkdir(exist_ok=True)
    for package in sorted(RESULTS.iterdir()):
        shutil.move(package, PROJECT / "dist" / package.name)
        print(f"dist/{package.name}")


if __name__ == "__main__":
    main()
