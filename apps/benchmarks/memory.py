"""Streams a large HDF5 file through `refocal run`, and reports the peak memory on the host and on the GPU."""

import argparse
import tempfile
from pathlib import Path

import h5py
import numpy as np
from job import PIPELINE, PROGRAMS, SIDE, Judge, random_frames
from peaks import watch

FRAMES_A_GIB = 128


def write_input(path: Path, frames: int) -> None:
    with h5py.File(path, "w") as file:
        data = file.create_dataset("data", (frames, SIDE, SIDE), np.complex64)
        for first in range(0, frames, FRAMES_A_GIB):
            data[first : first + FRAMES_A_GIB] = random_frames(min(FRAMES_A_GIB, frames - first), first)


def measure(folder: Path, frames: int) -> None:
    source, result, pipeline = folder / "in.h5", folder / "out.h5", folder / "job.toml"
    pipeline.write_text(PIPELINE)
    write_input(source, frames)
    peak = watch([PROGRAMS / "refocal", "run", pipeline, source, result, "--force", "--no-sync"])
    checked = sorted({0, frames // 2, frames - 1})
    with h5py.File(source) as before, h5py.File(result) as after:
        error = Judge(before["data"][checked]).check("Refocal", after["data"][checked])
    print(f"{frames} frames: {peak.host_mib} MiB resident, {peak.device_mib} on the GPU, error {error:.1e}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gib", type=int, default=16, help="the input's size; the output takes as much again")
    parser.add_argument("--folder", help="where both go; default: the temporary folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        measure(Path(folder), 1)  # Nearly all of this is what CUDA itself takes.
        measure(Path(folder), arguments.gib * FRAMES_A_GIB)


if __name__ == "__main__":
    main()
