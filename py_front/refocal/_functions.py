"""The functions that are not generated from a stage's contract, and what the generated ones call."""

import json
import math
import operator
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _context
from ._arrays import Array, view_of
from ._errors import InputError, warn
from ._job import Job
from ._library import ROW_MAJOR, JobHandle, encode, library
from ._options import Option
from ._pipeline import Pipeline, for_function
from ._types import from_dtype
from ._watcher import ProgressFunction, Watcher


@cache
def _empty() -> Pipeline:
    """A pipeline never changes, so all calls can start from one."""
    return Pipeline()


def _take_run_options(options: dict[str, Option]) -> dict[str, Option]:
    """Removes the keywords that are for Pipeline.run, and returns them."""
    return {name: options.pop(name) for name in ("out", "report", "progress") if name in options}


def run_stage(type: str, x: Array, options: dict[str, Option]) -> Array:
    """Runs one stage. A map's further arrays may be as large as x, so they are not copied."""
    for_run = _take_run_options(options)
    return for_function(type, options).run(x, **for_run)


def gaussian(
    x: Array,
    sigma: float | Sequence[float] = 0.5,
    *,
    filter_size: int | Sequence[int] | None = None,
    padding: str | Literal[0] = "replicate",
    **options: Option,
) -> Array:
    """Smooths each image, or with three sigmas each volume, as MATLAB's imgaussfilt does.

    `sigma` is the Gaussian's standard deviation in samples, and 0 leaves its axis as it is. `padding` says what lies
    beyond the edges: "replicate", "circular", "symmetric" or 0. It also takes the options of `convolve`.

    Integers keep their type. Those of more than 16 bits are smoothed in double precision.
    """
    dtype = view_of(x, "the input").dtype
    options.setdefault("boundary", "zero" if padding == 0 else padding)
    for_run = _take_run_options(options)
    is_integer = dtype.kind in "iu"
    start = Pipeline(precision="double") if is_integer and dtype.itemsize > 2 else _empty()
    smoothing = start.convolve({"gaussian": sigma, "size": filter_size}, **options)
    return (smoothing.cast(dtype) if is_integer else smoothing).run(x, **for_run)


def run(file: str | Path, x: Array, **options: Option) -> Array:
    """Runs a pipeline file on an array. It takes the keywords of Pipeline.run, whose settings replace the file's."""
    return Pipeline.load(file).run(x, **options)


def read(address: str | Path, *, progress: ProgressFunction | None = None) -> NDArray[Any]:
    """Reads an array from an HDF5, MAT, TIFF or .npy file, or from any other that the manual lists.

    If the file holds several arrays, name the one that you want, as in "scan.h5:/traces". It keeps its stored type.
    """
    watcher, handle = Watcher(), JobHandle()
    watcher.check(library.refocal_prepare_read(encode(address), ROW_MAJOR, watcher.monitor, handle))
    job = Job(handle, [])
    array = np.empty(job.shape, job.dtype)
    for message in json.loads(job.run(None, array, progress))["warnings"]:
        warn(message)
    return array


def empty_pinned(shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Returns a new NumPy array in pinned memory, which a GPU can copy faster than ordinary memory.

    Use it for an input or an `out` that you use many times. Its values are not set. Without a GPU it is ordinary.
    """
    extents = tuple(map(operator.index, np.atleast_1d(shape)))
    element = np.dtype(dtype)
    if not element.isnative:
        raise TypeError(f"a pinned array must have this machine's byte order, not {element}")
    from_dtype(element, "a pinned array")
    size = math.prod(extents) * element.itemsize
    if min(extents, default=0) < 0 or size >= 2**63:
        raise InputError(f"no array has the shape {extents}")
    return _context.current().allocate_pinned(size).as_array(extents, element)
