"""The benchmarks' job, a 7 x 7 convolution and then an angular-spectrum focus, with its definition in NumPy.

The focus has no padding, and neither has any peer's.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.complex64]

PROGRAMS = Path(__file__).resolve().parents[2] / "build" / "bin"
SIDE = 1024
WAVELENGTH = 633e-9
SPACING = 6.9e-6
DISTANCE = -0.029
TOLERANCE = 1e-5
# Random, so that it is not separable.
KERNEL = np.random.default_rng(0).standard_normal((7, 7)).astype(np.float32)

PIPELINE = f"""
[engine]
device = "cuda"

[[stage]]
type = "convolve"
kernel = {KERNEL.tolist()}

[[stage]]
type = "focus"
method = "angular-spectrum"
wavelength = {WAVELENGTH}
spacing = {SPACING}
distance = {DISTANCE}
pad = "none"
"""


def random_frames(count: int, first_seed: int = 0) -> Frames:
    frames = np.empty((count, SIDE, SIDE), np.complex64)

    def fill(index: int) -> None:
        np.random.default_rng(first_seed + index).standard_normal(dtype=np.float32, out=frames[index].view(np.float32))

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(count)))
    return frames


def transfer_function() -> NDArray[np.complex128]:
    k = 2 * np.pi / WAVELENGTH
    squared = (2 * np.pi * np.fft.fftfreq(SIDE, SPACING)) ** 2
    lateral = squared[:, None] + squared
    gains: NDArray[np.complex128] = np.exp(-1j * DISTANCE * lateral / (np.sqrt(k * k - lateral) + k))
    return gains


class Judge:
    """Checks the results for some frames against the definition in double precision."""

    def __init__(self, frames: Frames) -> None:
        padded = np.pad(frames.astype(np.complex128), ((0, 0), (3, 3), (3, 3)))
        convolved = np.zeros(frames.shape, np.complex128)
        for (y, x), tap in np.ndenumerate(KERNEL[::-1, ::-1]):
            convolved += tap * padded[:, y : y + SIDE, x : x + SIDE]
        self.expected = np.fft.ifft2(np.fft.fft2(convolved) * transfer_function())

    def check(self, name: str, results: Frames) -> float:
        error = float(np.linalg.norm(results - self.expected) / np.linalg.norm(self.expected))
        if not error <= TOLERANCE:
            raise SystemExit(f"{name} is wrong: relative error {error:.1e}")
        return error
