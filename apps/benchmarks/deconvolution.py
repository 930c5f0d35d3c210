"""Times Richardson-Lucy on a volume that is on the GPU, beside CuPy, PyTorch and a hand-written loop over cuFFT.

The peers keep their arrays padded, use real transforms, and have the PSF's spectrum made before they are timed.
"""

from functools import partial
from typing import Any, Literal

import cupy
import cupyx.scipy.fft
import numpy as np
import torch
from contest import Call
from gpu_contest import CONTEST, into_one_array, run_sections
from refocal import Pipeline
from resident import GpuArray

SHAPE, TAPS, ROUNDS = (128, 1024, 1024), 64, 20
INSIDE = tuple(map(slice, SHAPE))
LEAST = 1e-6
# The sizes of transforms that the peers try. The second ones are longer by at least the PSF's reach.
SIZES: dict[Literal["circular", "zero"], list[tuple[int, ...]]] = {
    "circular": [SHAPE],
    "zero": [(160, 1080, 1080), (160, 1152, 1152)],
}

divide = cupy.ElementwiseKernel("float32 x, float32 blurred", "float32 y", f"y = x / fmaxf(blurred, {LEAST}f)")
weigh = cupy.ElementwiseKernel("float32 u, float32 c, float32 w", "float32 y", "y = u * c * w")


class Problem:
    """With transforms of the samples' own shape the blur is circular, and needs no weights."""

    def __init__(self, samples: GpuArray, psf: GpuArray, size: tuple[int, ...]) -> None:
        self.size = size
        self.samples = self.padded(samples)
        self.blur = cupy.fft.rfftn(cupy.roll(self.padded(psf / psf.sum()), -(TAPS // 2), (0, 1, 2)))
        self.adjoint = self.blur.conj()
        self.ones = self.padded(cupy.ones_like(samples))
        seen = cupy.fft.irfftn(cupy.fft.rfftn(self.ones) * self.adjoint, size)
        self.weights = None if size == SHAPE else divide(self.ones, seen)
        for gains in self.blur, self.adjoint:
            gains /= self.ones.size

    def padded(self, array: GpuArray) -> GpuArray:
        return cupy.pad(array, [(0, size - extent) for size, extent in zip(self.size, array.shape, strict=True)])

    def iterate(self, filtered: Any) -> GpuArray:
        estimate = self.ones.copy()
        for _ in range(ROUNDS):
            blurred = filtered(estimate, self.blur)
            corrections = filtered(divide(self.samples, blurred, blurred), self.adjoint)
            if self.weights is None:
                estimate *= corrections
            else:
                weigh(estimate, corrections, self.weights, estimate)
        return estimate[INSIDE]

    def by_cupy(self) -> Call:
        def filtered(array: GpuArray, gains: GpuArray) -> GpuArray:
            spectrum = cupyx.scipy.fft.rfftn(array)
            spectrum *= gains
            return cupyx.scipy.fft.irfftn(spectrum, self.size, norm="forward", overwrite_x=True)

        return partial(self.iterate, filtered)

    def by_cufft(self) -> Call:
        spectrum, result = cupy.empty_like(self.blur), cupy.empty_like(self.ones)
        forward = cupyx.scipy.fft.get_fft_plan(result, value_type="R2C")
        inverse = cupyx.scipy.fft.get_fft_plan(spectrum, self.size, value_type="C2R")

        def filtered(array: GpuArray, gains: GpuArray) -> GpuArray:
            forward.fft(array, spectrum, cupy.cuda.cufft.CUFFT_FORWARD)
            cupy.multiply(spectrum, gains, out=spectrum)
            inverse.fft(spectrum, result, cupy.cuda.cufft.CUFFT_INVERSE)
            return result

        return partial(self.iterate, filtered)

    def by_torch(self) -> Call:
        def filtered(array: GpuArray, gains: GpuArray) -> GpuArray:
            spectrum = torch.fft.rfftn(torch.from_dlpack(array)).mul_(torch.from_dlpack(gains))
            return cupy.from_dlpack(torch.fft.irfftn(spectrum, self.size, norm="forward"))

        return partial(self.iterate, filtered)


def richardson_lucy() -> None:
    samples = 1 + 100 * cupy.random.random(SHAPE, dtype=cupy.float32)
    line = np.exp(-(((np.arange(TAPS) - TAPS // 2) / 6) ** 2))
    psf = (line[:, None, None] * line[:, None] * line * np.random.default_rng(0).uniform(1, 2, 3 * [TAPS])).astype("f4")
    for boundary, sizes in SIZES.items():
        peers: dict[str, Call] = {}
        for size in sizes:
            problem = Problem(samples, cupy.asarray(psf), size)
            for name, make in {"CuPy": problem.by_cupy, "PyTorch": problem.by_torch, "cuFFT": problem.by_cufft}.items():
                peers[f"{name} at {' x '.join(map(str, size))}"] = make()
        seconds = {name: min(CONTEST.seconds(call) for _ in range(2)) for name, call in peers.items()}
        print(*(f"{name}: {1e3 * time:.1f} ms" for name, time in seconds.items()), sep="\n")
        fastest = min(seconds, key=seconds.__getitem__)
        ours = into_one_array(Pipeline().deconvolve(psf, iterations=ROUNDS, boundary=boundary), samples)
        CONTEST.compare(f"Richardson-Lucy, {boundary} boundary", ours, fastest, peers[fastest])


if __name__ == "__main__":
    run_sections(richardson_lucy)
