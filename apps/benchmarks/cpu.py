"""Times the CPU back end beside SciPy, Octave and OpenCV on the same cores. Each makes a new array."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import refocal
import scipy.fft
import scipy.ndimage
import scipy.signal
from defaults import Settings, grid, judge_defaults
from figures import record
from job import KERNEL, PIPELINE, TOLERANCE, Judge, random_frames, transfer_function
from numpy.typing import NDArray

Array = NDArray[Any]
CORES = len(os.sched_getaffinity(0))
GAINS = transfer_function().astype(np.complex64)
FOCUS = refocal.Pipeline.parse(PIPELINE).with_settings(device="cpu")
CONVOLUTION = refocal.Pipeline(device="cpu").convolve(KERNEL)


def frame_by_frame(frames: Array, work: Callable[[Array, Array], object]) -> Callable[[], Array]:
    """These libraries let go of Python's lock, so a thread a core keeps all busy."""

    def run() -> Array:
        result = np.empty_like(frames)
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(work, frames, result))
        return result

    return run


def by_ndimage(frame: Array, result: Array) -> None:
    scipy.ndimage.convolve(frame, KERNEL, result, mode="constant")


def by_fft(frame: Array, result: Array) -> None:
    result[...] = scipy.signal.fftconvolve(frame, KERNEL, "same")


def by_opencv(frame: Array, result: Array) -> None:
    cv2.filter2D(frame, -1, KERNEL[::-1, ::-1].copy(), result, borderType=cv2.BORDER_CONSTANT)


def then_focus(convolve: Callable[[Array, Array], None]) -> Callable[[Array, Array], None]:
    def work(frame: Array, result: Array) -> None:
        convolve(frame, result)
        spectrum = scipy.fft.fft2(result, overwrite_x=True)
        spectrum *= GAINS
        result[...] = scipy.fft.ifft2(spectrum, overwrite_x=True)

    return work


def time_python(call: Callable[[], Array], repeats: int) -> tuple[float, Array]:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        last = result[-1].copy()
        del result
    return statistics.median(times[1:]), last


def time_octave(frames: Array, repeats: int) -> tuple[float, Array]:
    """Octave has no threads of its own, so a process a core takes a share of the frames."""
    with tempfile.TemporaryDirectory() as folder:
        KERNEL.tofile(Path(folder, "kernel"))
        GAINS.tofile(Path(folder, "gains"))
        command = ["octave-cli", "--no-history", str(Path(__file__).with_name("cpu_peer.m")), folder]
        for number, share in enumerate(np.array_split(frames, CORES)):
            share.tofile(Path(folder, f"input{number}"))
        flags = [str(int(np.iscomplexobj(frames))), str(repeats)]
        with ThreadPoolExecutor(CORES) as pool:
            times = pool.map(lambda number: subprocess.check_output([*command, str(number), *flags]), range(CORES))
        last = np.fromfile(Path(folder, f"last{CORES - 1}"), frames.dtype).reshape(frames.shape[1:])
        return max(map(float, times)), last


def compare(
    job: str, pipeline: refocal.Pipeline, frames: Array, expected: Array, peers: dict[str, Any], repeats: int
) -> None:
    rows = {"Refocal": time_python(lambda: pipeline.run(frames), repeats)}
    rows |= {name: time_python(frame_by_frame(frames, work), repeats) for name, work in peers.items()}
    rows["Octave"] = time_octave(frames, repeats)

    def checked(name: str, seconds: float, last: Array) -> float:
        if not np.linalg.norm(last - expected) <= TOLERANCE * np.linalg.norm(expected):
            raise SystemExit(f"{name} is wrong")
        return seconds

    for name, row in rows.items():
        seconds = checked(name, *row)
        print(f"  {1e3 * seconds / len(frames):6.2f} ms a frame  {seconds / rows['Refocal'][0]:5.2f}x  {name}")
    best = min((name for name in rows if name != "Refocal"), key=lambda name: rows[name][0])
    record(job, best, rows[best][0] / rows["Refocal"][0])

    def seconds_with(settings: Settings) -> float:
        tried = pipeline.with_settings(**settings)
        return checked(f"Refocal with {settings}", *time_python(lambda: tried.run(frames), repeats // 2 + 1))

    judge_defaults(seconds_with, grid((1, 2, 4), ("4MiB", "16MiB", "64MiB")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=64)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    frames = random_frames(arguments.frames)
    convolvers = {"SciPy, ndimage": by_ndimage, "SciPy, fftconvolve": by_fft}
    print(f"{CORES} cores, SciPy {scipy.__version__}, OpenCV {cv2.__version__}\nConvolve and focus, complex64:")
    focusers = {name: then_focus(convolve) for name, convolve in convolvers.items()}
    compare("Convolve and focus, CPU", FOCUS, frames, Judge(frames[-1:]).expected[0], focusers, arguments.repeats)
    print("A 7 x 7 convolution, float32:")
    reals = frames.real.copy()
    expected = scipy.signal.convolve2d(reals[-1].astype(float), KERNEL, "same")
    compare(
        "7 x 7 convolution, CPU",
        CONVOLUTION,
        reals,
        expected,
        convolvers | {"OpenCV, filter2D": by_opencv},
        arguments.repeats,
    )


if __name__ == "__main__":
    main()
