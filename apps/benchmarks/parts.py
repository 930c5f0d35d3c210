"""Times reading a result in parts beside reading the same values in one file, each as a whole process."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from figures import record
from job import PROGRAMS, SIDE

# The least work that still needs every value, so that reading sets the pace.
PEAKS = "stage = [{ type = 'reduce', op = 'max', axes = [1, 2] }]"
FRAMES_A_GIB = 2**30 // (4 * SIDE * SIDE)


def run(*words: object) -> float:
    start = time.perf_counter()
    subprocess.run([PROGRAMS / "refocal", "run", *map(str, words), "--quiet", "--force"], check=True)
    return time.perf_counter() - start


def write_frames(path: Path, count: int) -> None:
    """Each frame's peak is its number."""
    frame = -np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    frame[SIDE // 2, SIDE // 2] = 0
    with h5py.File(path, "w") as file:
        data = file.create_dataset("data", (count, SIDE, SIDE), np.float32)
        for number in range(count):
            data[number] = frame + number


def compare(folder: Path, gib: int, repeats: int, device: str) -> None:
    copy, peaks, result = folder / "copy.toml", folder / "peaks.toml", folder / "peaks.h5"
    copy.write_text("")
    peaks.write_text(PEAKS)
    whole, in_parts = folder / "whole.h5", folder / "parts.h5"
    write_frames(whole, gib * FRAMES_A_GIB)
    print("| Parts | Their GB/s | One file's GB/s | Ratio |\n|---|---|---|---|")
    ratios = {}
    for parts in (16, 256):
        run(copy, whole, in_parts, f"--parts={parts}", "--device=cpu")
        times: dict[Path, list[float]] = {in_parts: [], whole: []}
        for source in [*times] * repeats:
            times[source].append(run(peaks, source, result, f"--device={device}"))
            with h5py.File(result) as file:
                if not np.array_equal(np.ravel(file["data"]), np.arange(gib * FRAMES_A_GIB)):
                    raise SystemExit(f"the peaks of {source.name} are wrong")
        ours, plain = (gib * 2**30 / statistics.median(seconds) / 1e9 for seconds in times.values())
        ratios[parts] = ours / plain
        print(f"| {parts} | {ours:.2f} | {plain:.2f} | {ours / plain:.2f} |", flush=True)
        in_parts.unlink()
        for part in folder.glob("parts.h5.parts-*/*"):
            part.unlink()
    record("Reading a result in 16 parts", "one file", ratios[16])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=int, default=8, help="the array's size; twice that is needed")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--device", default="cpu", help="a GPU's start and its bus would hide a part of any difference")
    parser.add_argument("--tmpfs", default="/dev/shm")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.tmpfs) as folder:
        compare(Path(folder), arguments.gib, arguments.repeats, arguments.device)


if __name__ == "__main__":
    main()
