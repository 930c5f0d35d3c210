"""Runs a pipeline through librefocal on arrays that CuPy holds on the GPU, and times calls."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy
from library import LibraryJob

GpuArray = Any


class ResidentJob(LibraryJob):
    """For a complex64 result."""

    def __init__(self, toml: str, samples: GpuArray) -> None:
        super().__init__(toml, samples)
        self._result = cupy.full(self.result_shape, cupy.nan, cupy.complex64)

    def __call__(self) -> GpuArray:
        return self.run_into(self._result)


def time_calls(call: Callable[[], GpuArray], repeats: int) -> tuple[float, GpuArray]:
    """The median seconds of `repeats` calls after one that sets up, and the last one's result."""
    times = []
    for _ in range(repeats + 1):
        result = None
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        result = call()
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), result


def relative_error(result: GpuArray, expected: GpuArray) -> float:
    return float(cupy.linalg.norm((result - expected).ravel()) / cupy.linalg.norm(expected.ravel()))
