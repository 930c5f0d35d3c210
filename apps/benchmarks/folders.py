"""Times a folder of camera frames through flat-field, focus and uint8, beside a loop of tifffile and CuPy."""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy
import numpy as np
import tensorstore
import tifffile
from figures import record
from gpu_contest import OPTICS, transfer_function
from job import PROGRAMS

SIDE = 2048
# The frames repeat after so many, which spares drawing them all.
DISTINCT = 7
PIPELINE = """
[[stage]]
type = "map"
expr = "(x - dark) ./ (flat - dark)"
inputs = {{ dark = "dark.npy", flat = "flat.npy" }}

[[stage]]
type = "focus"
method = "angular-spectrum"
wavelength = {wavelength}
spacing = {spacing}
distance = {distance}
pad = "none"

[[stage]]
type = "map"
expr = "abs(x)"

[[stage]]
type = "rescale"
to = "uint8"
range = [0, 2]
""".format(**OPTICS)


def write_input(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for name, level in ("dark", 100), ("flat", 3000):
        np.save(folder / f"{name}.npy", level + random.standard_normal((SIDE, SIDE), np.float32))
    (folder / "job.toml").write_text(PIPELINE)
    (folder / "frames").mkdir()
    frames = random.integers(500, 4000, (DISTINCT, SIDE, SIDE), np.uint16)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: tifffile.imwrite(folder / f"frames/{n:05}.tif", frames[n % DISTINCT]), range(count)))


def open_zarr(array: Path, **creation: Any) -> Any:
    return tensorstore.open({"driver": "zarr3", "kvstore": f"file://{array}"}, **creation).result()


def run_loop(folder: Path, result: Path) -> float:
    """Python, CUDA and the plans start outside the timing. Zarr's chunks are written as plain files, for speed."""
    dark, flat, gains = cupy.load(folder / "dark.npy"), cupy.load(folder / "flat.npy"), transfer_function(SIDE, SIDE)
    correct = cupy.ElementwiseKernel("uint16 x, float32 d, float32 f", "complex64 y", "y = (x - d) / (f - d)")
    show = cupy.ElementwiseKernel("complex64 x", "uint8 y", "y = fminf(255, roundf(127.5f * abs(x)))")

    def images(files: list[Path]) -> Iterator[Any]:
        for file in files:
            field = correct(cupy.asarray(tifffile.imread(file)), dark, flat)
            yield show(cupy.fft.ifft2(cupy.fft.fft2(field) * gains)).get()

    files = sorted(folder.glob("frames/*.tif"))
    shape = (len(files), SIDE, SIDE)
    next(images(files))
    start = time.perf_counter()
    if result.suffix == ".tif":
        tifffile.imwrite(result, images(files), shape=shape, dtype=np.uint8, bigtiff=True, photometric="minisblack")
    else:
        layout = tensorstore.ChunkLayout(chunk_shape=(1, SIDE, SIDE))
        open_zarr(result / "0", create=True, shape=shape, dtype=tensorstore.uint8, chunk_layout=layout)
        for number, image in enumerate(images(files)):
            (row := result / f"0/c/{number}/0").mkdir(parents=True)
            (row / "0").write_bytes(image)
    return time.perf_counter() - start


def run_refocal(folder: Path, result: Path) -> float:
    start = time.perf_counter()
    subprocess.run([PROGRAMS / "refocal", "run", folder / "job.toml", folder / "frames", result, "--quiet"], check=True)
    return time.perf_counter() - start


def take_frames(result: Path, numbers: list[int]) -> Any:
    """Reads some of a result's frames, and deletes it."""
    if result.suffix == ".tif":
        frames = np.array(tifffile.memmap(result, mode="r")[numbers])
        result.unlink()
    else:
        frames = open_zarr(result / "0")[numbers].read().result()
        shutil.rmtree(result)
    return frames.astype(np.int16)


def compare(folder: Path, count: int, repeats: int) -> None:
    write_input(folder, count)
    checked = [0, count // 2 + 1, count - 1]
    for name, result in ("Zarr", folder / "out.zarr"), ("one TIFF", folder / "out.tif"):
        peer = run_loop(folder, result)
        expected = take_frames(result, checked)
        times = []
        for _ in range(repeats):
            times.append(run_refocal(folder, result))
            # A value that lies half way between two levels may round either way.
            if abs(take_frames(result, checked) - expected).max() > 1:
                raise SystemExit(f"Refocal and the loop differ in {result.name}")
        own = statistics.median(times)
        print(f"{own:.2f} s ({min(times):.2f}-{max(times):.2f}) beside {peer:.2f} s. ", end="")
        record(f"A folder of frames to {name}", "tifffile and CuPy", peer / own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2000, help="each takes 12 MiB, with its result")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tmpfs", default="/dev/shm")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.tmpfs) as folder:
        compare(Path(folder), arguments.frames, arguments.repeats)


if __name__ == "__main__":
    main()
