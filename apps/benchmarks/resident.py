"""Runs a pipeline through librefocal on arrays that CuPy holds on the GPU, and times calls."""

import ctypes
import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy
from job import PROGRAMS

GpuArray = Any
FLOAT32 = 10
DEVICE = 2
MOST_AXES = 32


class CArray(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("is_complex", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("shape", ctypes.c_int64 * MOST_AXES),
        ("memory", ctypes.c_int),
        ("data", ctypes.c_void_p),
        ("imaginary", ctypes.c_void_p),
        ("transfer", ctypes.c_void_p),
    )


def view(array: GpuArray) -> CArray:
    shape = (ctypes.c_int64 * MOST_AXES)(*array.shape)
    return CArray(FLOAT32, array.dtype.kind == "c", array.ndim, shape, DEVICE, array.data.ptr)


class ResidentJob:
    """For float32 or complex64 input, and a complex64 result. Close it to free its memory."""

    def __init__(self, toml: str, samples: GpuArray) -> None:
        self._library = ctypes.CDLL(str(PROGRAMS.parent / "lib" / "librefocal.so"))
        self._library.refocal_error_message.restype = ctypes.c_char_p
        self._samples = samples
        context, pipeline, self._job = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        self._call("context_create", ctypes.byref(context))
        self._call("pipeline_create", 0, ctypes.byref(pipeline))
        self._call("pipeline_parse", pipeline, toml.encode())
        self._call("prepare", context, pipeline, ctypes.byref(view(samples)), None, ctypes.byref(self._job))
        self._library.refocal_pipeline_destroy(pipeline)
        self._library.refocal_context_destroy(context)
        result = CArray()
        self._call("job_result", self._job, ctypes.byref(result))
        self._result = cupy.full(result.shape[: result.rank], cupy.nan, cupy.complex64)

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, f"refocal_{name}")(*arguments) != 0:
            raise SystemExit(self._library.refocal_error_message().decode())

    def __call__(self) -> GpuArray:
        arrays = (ctypes.byref(view(array)) for array in (self._samples, self._result))
        self._call("job_run", self._job, *arrays, None, None)
        return self._result

    def close(self) -> None:
        self._library.refocal_job_destroy(self._job)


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
