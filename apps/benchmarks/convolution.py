"""Times convolutions, and the streaming job, on data that is on the GPU, beside CuPy and cuDNN."""

import functools
from collections.abc import Callable
from typing import Any

import cupy
import cupyx.scipy.ndimage
import cupyx.scipy.signal
import numpy as np
import refocal
import scipy.signal
import torch
from figures import record
from job import PIPELINE, SIDE, TOLERANCE, Judge
from numpy.typing import NDArray
from peers import WholeArrayCupy
from resident import GpuArray, describe_gpu, relative_error, time_calls, time_refocal, time_untuned

Peers = dict[str, Callable[[GpuArray, GpuArray], GpuArray]]
RANDOM = np.random.default_rng(0)
REPEATS = 15


def noise(*shape: int) -> GpuArray:
    return cupy.random.default_rng(1).standard_normal(shape, cupy.float32)


def by_ndimage(data: GpuArray, kernel: GpuArray) -> GpuArray:
    return cupyx.scipy.ndimage.convolve(data, kernel, mode="constant")


def by_signal(convolve: Any, data: GpuArray, kernel: GpuArray) -> GpuArray:
    axes = tuple(axis for axis, taps in enumerate(kernel.shape) if taps > 1)
    if kernel.shape[-1] % 2 == 0:  # So that it is centred as MATLAB centres it.
        kernel = cupy.pad(kernel, ((0, 0), (0, 1)))
    return convolve(data, kernel, "same", axes=axes)


def by_cudnn(as_channels: bool, frames: GpuArray, kernel: GpuArray) -> GpuArray:
    groups = len(frames) if as_channels else 1
    weights = torch.from_dlpack(kernel).flip(1, 2).expand(groups, 1, -1, -1)
    batch = torch.from_dlpack(frames).view(-1, groups, SIDE, SIDE)
    result = torch.nn.functional.conv2d(batch, weights, padding="same", groups=groups)
    return cupy.from_dlpack(result.view(frames.shape))


CUPY_FFT: Peers = {
    "CuPy fftconvolve": functools.partial(by_signal, cupyx.scipy.signal.fftconvolve),
    "CuPy oaconvolve": functools.partial(by_signal, cupyx.scipy.signal.oaconvolve),
}
CUPY: Peers = {"CuPy ndimage": by_ndimage} | CUPY_FFT
CUDNN: Peers = {"cuDNN": functools.partial(by_cudnn, False), "PyTorch depthwise": functools.partial(by_cudnn, True)}


class Case:
    """A kernel has as many axes as the data. Results are checked in their last plane, against SciPy in double."""

    def __init__(self, data: GpuArray, kernel: NDArray[Any]) -> None:
        self._data, self._kernel = data, cupy.asarray(kernel)
        self.pipeline = refocal.Pipeline().convolve(kernel.squeeze())
        end = data[-len(kernel) :].get().astype(np.result_type(kernel, float))
        full = scipy.signal.fftconvolve(end, kernel.astype(end.dtype))
        middle = tuple(slice(taps // 2, taps // 2 + size) for taps, size in zip(kernel.shape, end.shape, strict=True))
        self._expected = cupy.asarray(full[middle][-1])

    def checked(self, name: str, timed: tuple[float, GpuArray]) -> float:
        if not (error := relative_error(timed[1][-1], self._expected)) <= TOLERANCE:
            raise SystemExit(f"{name} is wrong: relative error {error:.1e}")
        return timed[0]

    def compare(self, job: str, peers: Peers) -> None:
        times = {"Refocal": self.checked("Refocal", time_untuned(self.pipeline, self._data, REPEATS))}
        for name, peer in peers.items():
            times[name] = self.checked(name, time_calls(functools.partial(peer, self._data, self._kernel), 3))
            cupy.fft.config.get_plan_cache().clear()
        print("; ".join(f"{name} {1e3 * seconds:.2f} ms" for name, seconds in times.items()))
        best = min(peers, key=times.__getitem__)
        record(job, best, times[best] / times["Refocal"])


def frames_by_size() -> None:
    frames = noise(256, SIDE, SIDE)
    source = torch.from_dlpack(frames)
    copy = torch.empty_like(source)
    # A kernel can move memory faster than cudaMemcpy does.
    copiers = (functools.partial(copy.copy_, source), functools.partial(torch.neg, source, out=copy))
    seconds = min(time_calls(copier, REPEATS)[0] for copier in copiers)
    times = {}
    for side in range(2, 34):
        case = Case(frames, RANDOM.standard_normal((1, side, side), np.float32))
        times[side] = case.checked("Refocal", time_refocal(case.pipeline, frames, 9))
        if side in (3, 7, 15, 31):
            case.compare(f"{side} x {side} convolution", CUPY | CUDNN)
    print(f"A plain copy: {1e3 * seconds:.2f} ms, of whose speed 3 x 3 has {seconds / times[3]:.2f}")
    print("Milliseconds by the kernel's side:", ", ".join(f"{side}: {1e3 * each:.2f}" for side, each in times.items()))


def volume() -> None:
    Case(noise(512, 512, 512), RANDOM.standard_normal((7, 7, 7), np.float32)).compare("7 x 7 x 7", CUPY)


def matched_filter() -> None:
    taps = RANDOM.standard_normal((1, 2048), np.float32).view(np.complex64)
    Case(noise(16384, 2 * 8192).view(cupy.complex64), taps).compare("Matched filter", CUPY_FFT)


def convolve_and_focus() -> None:
    frames = noise(512, SIDE, 2 * SIDE).view(cupy.complex64)
    judge = Judge(frames[[0, -1]].get())

    def checked(name: str, seconds: float, result: GpuArray) -> float:
        print(f"{name}: {1e3 * seconds:.1f} ms, error {judge.check(name, result[[0, -1]].get()):.1e}")
        return seconds

    ours = checked("Refocal", *time_untuned(refocal.Pipeline.parse(PIPELINE), frames, REPEATS))
    peer = checked("CuPy", *time_calls(functools.partial(WholeArrayCupy().on_gpu, frames), 5))
    record("Convolve and focus, resident", "CuPy", peer / ours)


def main() -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    print(f"{describe_gpu()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}")
    for part in (convolve_and_focus, frames_by_size, volume, matched_filter):
        part()
        cupy.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
