"""Finds an output that would overwrite an input, where one of them is streamed and so hidden from the library."""

from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_int

import numpy as np

from ._arrays import Array, Dataset, Streamed, View, owners
from ._errors import InputError
from ._library import HOST, CArray, JobHandle, check, library
from ._storage import extents, identities
from ._types import from_dtype


def _bytes_spanned(array: Array) -> CArray:
    reaches = [(extent - 1) * stride for extent, stride in zip(array.shape, array.strides, strict=True)]
    first = array.ctypes.data + sum(reach for reach in reaches if reach < 0)
    size = sum(map(abs, reaches)) + array.itemsize if array.size > 0 else 0
    return CArray(*from_dtype(np.dtype("u1"), "bytes"), 1, (size,), HOST, first)


def _writes_through(output: Array, other: Array) -> bool:
    overlap = c_int()
    check(library.refocal_arrays_overlap(_bytes_spanned(output), _bytes_spanned(other), overlap))
    return bool(overlap)


def _may_be_mapped(view: View) -> bool:
    if not isinstance(view.array, np.ndarray):
        return isinstance(view, Dataset)
    return not any(isinstance(owner, np.ndarray) and owner.flags.owndata for owner in owners(view.array))


def _memory_of(view: View) -> Iterator[Array]:
    """A dataset's bytes are mapped, though never read, so that the library can compare them like any other."""
    if not isinstance(view, Dataset):
        yield view.array
        return
    for file, offset, size in extents(view.array):
        # What is not in the file yet cannot be mapped by anyone else.
        with suppress(OSError):
            if (present := min(size, file.stat().st_size - offset)) > 0:
                yield np.memmap(file, "u1", "r", offset, (present,))


def _overlaps(output: View, other: View) -> bool:
    arrays = (output.array, other.array)
    if all(isinstance(array, np.ndarray) for array in arrays) and np.may_share_memory(*arrays):
        return bool(np.shares_memory(*arrays))
    if not (_may_be_mapped(output) and _may_be_mapped(other)):
        return False
    if isinstance(output, Dataset) and isinstance(other, Dataset) and identities(arrays[0]) & identities(arrays[1]):
        return True
    return any(_writes_through(written, read) for written in _memory_of(output) for read in _memory_of(other))


def refuse_overlap(output: View, others: list[View], fault: str = "the output overlaps an input") -> None:
    """The library does this for what it reaches by itself. A GPU's strided array has been copied, and is safe."""
    for other in others:
        if (isinstance(output, Streamed) or isinstance(other, Streamed)) and _overlaps(output, other):
            raise InputError(fault)


def refuse_streamed_files(output: View, job: JobHandle) -> None:
    """The same for the files that the pipeline names."""
    if isinstance(output, Streamed) and _may_be_mapped(output):
        for memory in _memory_of(output):
            check(library.refocal_job_check_output(job, _bytes_spanned(memory)))
