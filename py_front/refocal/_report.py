"""What a run or a plan says of itself."""

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._types import DType, from_name


class Axis(NamedTuple):
    """One axis of a result. Its name, unit and coordinates are empty if nothing is known about it."""

    name: str
    unit: str
    coordinates: NDArray[np.float64]


class Output(NamedTuple):
    shape: tuple[int, ...]
    dtype: DType
    axes: tuple[Axis, ...]


def _read_output(fields: Mapping[str, Any]) -> Output:
    axes = fields.get("axes") or [{"name": "", "unit": "", "coordinates": []}] * len(fields["shape"])
    return Output(
        tuple(fields["shape"]),
        from_name(fields["dtype"]),
        tuple(Axis(axis["name"], axis["unit"], np.array(axis["coordinates"], float)) for axis in axes),
    )


class Report(Mapping[str, Any]):
    """What a run did, or what a planned one would do. Read its fields as attributes or as keys.

    It has the fields that `refocal run --json` prints. `x`, `y` and `z` are the coordinates along the result's axes of
    those names. What a stage has measured, such as the `distance` that autofocus found, is an array. For a stack of
    planes, `distance` has their distances instead. `outputs` has each output's shape, type and axes, by its name.
    """

    device: str
    streams: int
    chunks: int
    passes: int
    seconds: float
    shape: tuple[int, ...]
    dtype: DType
    axes: tuple[Axis, ...]
    outputs: dict[str, Output]
    warnings: list[str]

    def __init__(self, text: bytes) -> None:
        self._text = text

    @functools.cached_property
    def _fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self._text)
        fields["shape"], fields["dtype"], fields["axes"] = _read_output(fields)
        fields["outputs"] = {output["name"] or "data": _read_output(output) for output in fields["outputs"]}
        for name, shape in fields.pop("reading_shapes", {}).items():
            # The null that stands for NaN becomes NaN again.
            fields[name] = np.array(fields[name], float).reshape(shape)
        for axis in fields["axes"]:
            if axis.name in ("x", "y", "z", "distance"):
                fields.setdefault(axis.name, axis.coordinates)
        return fields

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"this report has no {name}")
        return self._fields[name]

    def __repr__(self) -> str:
        with np.printoptions(threshold=6):
            return f"Report({', '.join(f'{name}={value!r}' for name, value in self.items())})"
