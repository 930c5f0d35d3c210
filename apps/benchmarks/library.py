"""Runs a pipeline through librefocal, on float32 or complex64 arrays of NumPy or CuPy."""

import ctypes
from typing import Any

from job import PROGRAMS

FLOAT32 = 10
HOST, DEVICE = 0, 2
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


def view(array: Any) -> CArray:
    shape = (ctypes.c_int64 * MOST_AXES)(*array.shape)
    place = (HOST, array.ctypes.data) if hasattr(array, "ctypes") else (DEVICE, array.data.ptr)
    return CArray(FLOAT32, array.dtype.kind == "c", array.ndim, shape, *place)


class LibraryJob:
    """Close it to free its memory."""

    def __init__(self, toml: str, samples: Any) -> None:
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
        self.result_shape = result.shape[: result.rank]

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, f"refocal_{name}")(*arguments) != 0:
            raise SystemExit(self._library.refocal_error_message().decode())

    def run_into(self, result: Any) -> Any:
        self._call("job_run", self._job, ctypes.byref(view(self._samples)), ctypes.byref(view(result)), None, None)
        return result

    def close(self) -> None:
        self._library.refocal_job_destroy(self._job)
