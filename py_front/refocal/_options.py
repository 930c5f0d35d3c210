"""Turns keyword arguments into the keys and values that the library takes."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ._arrays import Array, View, as_numpy, is_in_file, view_of
from ._errors import InputError

# Text, a path, a number, a flag, an array, or a table of those. None leaves the option out.
Option: TypeAlias = Any
# Each value is text, an array or a Body.
Arguments: TypeAlias = tuple[tuple[str, Any], ...]

_MAX_COMPARED_BYTES = 64 * 1024


@dataclass(frozen=True)
class Body:
    """The parts of a pipeline that is the value of an option."""

    parts: tuple[Any, ...]


def flatten(options: Mapping[str, Option], prefix: str = "") -> Iterator[tuple[str, str | Array]]:
    """A table's keys follow its own, after a dot. So do the indices of a list that holds an address."""
    for name, value in options.items():
        key = f"{prefix}{name}"
        if type(value) in (str, np.ndarray):
            yield key, value  # This spares the commonest values the tests below, which are slow.
        elif isinstance(value, Mapping):
            yield from flatten(value, f"{key}.")
        elif isinstance(value, str | os.PathLike):
            yield key, os.fsdecode(value)
        elif isinstance(value, list | tuple) and _has_text(value):
            yield from flatten({str(index): item for index, item in enumerate(value)}, f"{key}.")
        elif isinstance(value, list | tuple):
            yield key, _from_lists(key, value)
        elif value is not None:
            yield key, value


def _has_text(value: Option) -> bool:
    return any(map(_has_text, value)) if isinstance(value, list | tuple) else isinstance(value, str | os.PathLike)


def _from_lists(key: str, lists: list[Any] | tuple[Any, ...]) -> Array:
    try:
        return as_numpy(lists)
    except InputError:
        raise
    except ValueError:
        raise InputError(f"the rows of {key} differ in length") from None


def with_copies(arguments: Arguments, but_files: bool) -> Arguments:
    """`but_files` leaves datasets and memory maps where they are. Further inputs in files always stay there."""

    def kept(key: str, value: Any) -> Any:
        if isinstance(value, str | Body) or ((but_files or key.startswith("inputs.")) and is_in_file(value)):
            return value
        return view_of(value, key).copy()

    return tuple((key, kept(key, value)) for key, value in arguments)


def contents_of(arguments: Arguments) -> tuple[object, ...] | None:
    """A key that is equal for equal options. There is none if one is large, or is not text, a number or plain NumPy."""
    contents: list[object] = []
    for key, value in arguments:
        if type(value) in (str, bool, int, float, complex):
            contents += key, repr(value)
        elif (type(value) is np.ndarray or isinstance(value, np.generic)) and value.nbytes <= _MAX_COMPARED_BYTES:
            contents += key, (value.dtype, value.shape, value.tobytes())
        else:
            return None
    return tuple(contents)


def further_inputs(inputs: Mapping[str, Option]) -> tuple[dict[str, View], Arguments]:
    """Splits a run's inputs into arrays, which are not copied, and the settings for addresses and ranges."""
    if not isinstance(inputs, Mapping):
        raise TypeError(f"inputs must map names to arrays or addresses, and cannot be {type(inputs).__name__}")
    arrays, others = {}, {}
    for name, value in inputs.items():
        if value is None or isinstance(value, str | os.PathLike | Mapping):
            others[name] = value
        else:
            arrays[name] = view_of(value, f"the input {name}")
    return arrays, tuple(flatten(others, "inputs."))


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
