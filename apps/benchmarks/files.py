"""Times the job from file to file, as a whole process, beside a loop of h5py and CuPy."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from defaults import Settings, grid, judge_defaults
from figures import record
from job import PIPELINE, PROGRAMS, SIDE, Judge, random_frames
from peers import WholeArrayCupy

FRAMES_A_GIB = 128
# The input repeats these, which spares compressing it all.
DISTINCT = random_frames(32)
CHECKED = [0, FRAMES_A_GIB // 2 + 1, -1]


def write_input(path: Path, gib: int, compressed: bool = False) -> None:
    shape = (gib * FRAMES_A_GIB, SIDE, SIDE)
    with h5py.File(path, "w") as file:
        if not compressed:
            data = file.create_dataset("data", shape, np.complex64)
            for first in range(0, len(data), len(DISTINCT)):
                data[first : first + len(DISTINCT)] = DISTINCT
            return
        data = file.create_dataset("data", shape, np.complex64, chunks=(1, SIDE, SIDE), compression="gzip")
        with ThreadPoolExecutor() as pool:
            chunks = list(pool.map(lambda frame: zlib.compress(frame.tobytes(), 4), DISTINCT))
        for frame in range(len(data)):
            data.id.write_direct_chunk((frame, 0, 0), chunks[frame % len(chunks)])


def forget(path: Path) -> None:
    """So that it is next read from the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Bench:
    def __init__(self, folder: Path) -> None:
        self.source, self._results, self._pipeline = folder / "in.h5", folder / "results", folder / "job.toml"
        self._output = self._results / "out.h5"
        self._pipeline.write_text(PIPELINE)
        self._judge = Judge(DISTINCT[np.array(CHECKED) % len(DISTINCT)])
        self._results.mkdir()

    def _check_and_clear(self, name: str) -> None:
        with h5py.File(self._output) as file:
            self._judge.check(name, np.stack([file["data"][frame] for frame in CHECKED]))
        shutil.rmtree(self._results)
        self._results.mkdir()

    def refocal(self, *flags: str) -> float:
        start = time.perf_counter()
        subprocess.run(
            [PROGRAMS / "refocal", "run", self._pipeline, self.source, self._output, "--quiet", *flags], check=True
        )
        seconds = time.perf_counter() - start
        self._check_and_clear("Refocal")
        return seconds

    def with_settings(self, settings: Settings) -> float:
        return self.refocal(*(f"--{key}={value}" for key, value in settings.items()))

    def loop(self, gib: int) -> float:
        """Python, CUDA and the plans start outside the timing."""
        job = WholeArrayCupy()
        step = 16
        job(DISTINCT[:step])
        start = time.perf_counter()
        with h5py.File(self.source) as source, h5py.File(self._output, "w") as target:
            result = target.create_dataset("data", (gib * FRAMES_A_GIB, SIDE, SIDE), np.complex64)
            for first in range(0, len(result), step):
                result[first : first + step] = job(source["data"][first : first + step])
        seconds = time.perf_counter() - start
        self._check_and_clear("The loop")
        return seconds

    def plain_copy(self) -> float:
        start = time.perf_counter()
        shutil.copyfile(self.source, self._output)
        forget(self._output)
        seconds = time.perf_counter() - start
        self._output.unlink()
        return seconds


def rate(gib: int, seconds: float) -> float:
    return gib * 2**30 / seconds / 1e9


def in_memory(folder: Path, gib: int, repeats: int) -> None:
    bench = Bench(folder)
    ratios = {}
    print("| Input | Flags | Seconds | Range | GB/s | The loop's GB/s | Ratio |\n|---|---|---|---|---|---|---|")
    for compressed, forms in ((False, [[], ["--parts=16"], ["--compress=gzip"]]), (True, [[], ["--parts=16"]])):
        write_input(bench.source, gib, compressed)
        peer_gib = 1 if compressed else gib
        peer = rate(peer_gib, bench.loop(peer_gib))
        for flags in forms:
            times = [bench.refocal(*flags) for _ in range(1 if "--compress=gzip" in flags else repeats)]
            seconds = statistics.median(times)
            cells = ["gzip" if compressed else "contiguous", " ".join(flags), f"{seconds:.2f}"]
            cells += [f"{min(times):.2f}-{max(times):.2f}", f"{rate(gib, seconds):.2f}", f"{peer:.3f}"]
            print(f"| {' | '.join(cells)} | {rate(gib, seconds) / peer:.1f} |", flush=True)
            if "--compress=gzip" not in flags:  # The loop does not compress.
                ratios[" ".join(["File to file,", *cells[:2]]).strip()] = rate(gib, seconds) / peer
    for job, ratio in ratios.items():
        record(job, "h5py and CuPy", ratio)


def by_settings(folder: Path, gib: int) -> None:
    bench = Bench(folder)
    write_input(bench.source, gib)
    judge_defaults(bench.with_settings, grid((2, 12), ("8MiB", "64MiB")))


def on_disk(folder: Path, gib: int) -> None:
    bench = Bench(folder)
    write_input(bench.source, gib)
    for name, action in (("a plain copy", bench.plain_copy), ("Refocal", bench.refocal)):
        forget(bench.source)
        print(f"{gib} GiB on disk, not cached and synced: {name} {rate(gib, action()):.2f} GB/s", flush=True)


def small_chunks(folder: Path) -> None:
    source, result, pipeline = folder / "small.h5", folder / "small-out.h5", folder / "copy.toml"
    pipeline.write_text("")
    for count in (10_000, 100_000):
        values = np.random.default_rng(0).integers(0, 256, (count, 64)).astype(np.float32)
        with h5py.File(source, "w") as file:
            file.create_dataset("data", data=values, chunks=(1, 64), compression="gzip")
        command = [PROGRAMS / "refocal", "run", pipeline, source, result, "--force", "--json", "--device=cpu"]
        seconds = statistics.median(
            json.loads(subprocess.check_output(list(map(str, command))))["seconds"] for _ in range(3)
        )
        with h5py.File(result) as file:
            if not np.array_equal(file["data"], values):
                raise SystemExit("the copy is wrong")
        print(f"{count} gzip chunks of 256 bytes: {seconds:.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=int, default=8, help="the input's size; up to three times that is needed")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tmpfs", default="/dev/shm")
    parser.add_argument("--disk", default="/var/tmp", help="where a quarter as much goes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.tmpfs) as folder:
        in_memory(Path(folder), arguments.gib, arguments.repeats)
        small_chunks(Path(folder))
    with tempfile.TemporaryDirectory(dir=arguments.tmpfs) as folder:
        by_settings(Path(folder), max(arguments.gib // 2, 1))
    with tempfile.TemporaryDirectory(dir=arguments.disk) as folder:
        on_disk(Path(folder), max(arguments.gib // 4, 1))


if __name__ == "__main__":
    main()
