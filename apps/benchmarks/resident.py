"""Runs a pipeline on arrays that CuPy holds on the GPU, and times calls."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy
import refocal
from defaults import Settings, grid, judge_defaults

GpuArray = Any
# The first ten or so calls after a pause are up to half as slow again, which must not decide a short call's median.
LEAST_SECONDS = 0.1


def describe_gpu() -> str:
    return f"{cupy.cuda.runtime.getDeviceProperties(0)['name'].decode()}, CuPy {cupy.__version__}"


def time_calls(call: Callable[[], GpuArray], repeats: int) -> tuple[float, GpuArray]:
    """The median seconds of at least `repeats` calls after one that sets up, and the last one's result."""
    times: list[float] = []
    while len(times) <= repeats or sum(times[1:]) < LEAST_SECONDS:
        result = None
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        result = call()
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), result


def time_refocal(pipeline: refocal.Pipeline, samples: GpuArray, repeats: int) -> tuple[float, GpuArray]:
    """Whole calls from Python, into an array that is made beforehand, as the peers' come from a pool."""
    plan = pipeline.plan(samples)
    result = cupy.empty(plan.shape, plan.dtype)
    seconds, _ = time_calls(lambda: pipeline.run(samples, out=result), repeats)
    result.fill(cupy.nan)
    if not cupy.isfinite(pipeline.run(samples, out=result)).all():
        raise SystemExit("a repeated run left out part of its result")
    return seconds, result


def time_untuned(pipeline: refocal.Pipeline, samples: GpuArray, repeats: int) -> tuple[float, GpuArray]:
    """As time_refocal. It also prints how the best of other settings does."""
    seconds, result = time_refocal(pipeline, samples, repeats)

    def seconds_with(settings: Settings) -> float:
        tried, other = time_refocal(pipeline.with_settings(**settings), samples, repeats // 3 + 1)
        if not relative_error(other, result) < 1e-4:
            raise SystemExit(f"{settings} gives another result")
        return tried

    judge_defaults(seconds_with, grid((1, 2, 4), ("32MiB", "256MiB", "4GiB")))
    refocal.reset()
    return seconds, result


def relative_error(result: GpuArray, expected: GpuArray) -> float:
    return float(cupy.linalg.norm((result - expected).ravel()) / cupy.linalg.norm(expected.ravel()))
