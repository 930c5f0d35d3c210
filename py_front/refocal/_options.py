"""Turns keyword arguments into the keys and values that the library takes."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from ._arrays import Array, as_numpy, is_in_file, view_of
from ._errors import InputError

# Text, a path, a number, a flag, an array, or a table of those. None leaves the option out.
Option: TypeAlias = Any
Arguments: TypeAlias = tuple[tuple[str, str | Array], ...]


def flatten(options: Mapping[str, Option], prefix: str = "") -> Iterator[tuple[str, str | Array]]:
    """A table's keys follow its own, after a dot."""
    for name, value in options.items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping):
            yield from flatten(value, f"{key}.")
        elif isinstance(value, str | os.PathLike):
            yield key, os.fsdecode(value)
        elif isinstance(value, list | tuple):
            yield key, _from_lists(key, value)
        elif value is not None:
            yield key, value


def _from_lists(key: str, lists: list[Any] | tuple[Any, ...]) -> Array:
    try:
        return as_numpy(lists)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"the rows of {key} differ in length") from None


def with_copies(arguments: Arguments, but_files: bool) -> Arguments:
    """`but_files` leaves datasets and memory maps where they are."""
    return tuple(
        (key, value if isinstance(value, str) or (but_files and is_in_file(value)) else view_of(value, key).copy())
        for key, value in arguments
    )


def type_name(dtype: Option) -> str | None:
    """From a name, or a type of NumPy or PyTorch."""
    if dtype is None or isinstance(dtype, str):
        return dtype
    return str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else str(np.dtype(dtype).name)


def index_text(index: Option) -> str:
    """From text, or from what numpy.s_ gives."""
    if isinstance(index, str):
        return index
    return f"[{', '.join(_subscript(part) for part in (index if isinstance(index, tuple) else (index,)))}]"


def _subscript(part: object) -> str:
    if isinstance(part, slice):
        return ":".join("" if bound is None else _subscript(bound) for bound in (part.start, part.stop, part.step))
    if part is Ellipsis:
        return "..."
    if isinstance(part, int | np.integer) and not isinstance(part, bool):
        return str(part)
    raise TypeError(f"an index has integers, slices and ..., not {type(part).__name__}")
