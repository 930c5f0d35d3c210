"""Describes and checks the machine."""

import json
import platform
from collections.abc import Callable
from ctypes import c_char_p
from typing import Any, TypedDict

import numpy as np

from ._errors import Error
from ._library import check, library
from ._pipeline import Pipeline


class Gpu(TypedDict):
    device: str
    name: str
    compute_capability: str
    memory_bytes: int
    multiprocessors: int
    max_threads_per_block: int
    max_block_size: list[int]
    max_grid_size: list[int]
    shared_bytes_per_block: int
    driver_version: str
    runtime_version: str


class Check(TypedDict):
    subject: str
    finding: str
    remedy: str


class Checks(list[Check]):
    """A list that is shown as a report."""

    def __repr__(self) -> str:
        width = max((len(found["subject"]) for found in self), default=0)
        lines = []
        for found in self:
            lines.append(f"{found['subject']:{width}}  {found['finding']}")
            if found["remedy"]:
                lines.append(f"{'':{width}}  -> {found['remedy']}")
        return "\n".join(lines)


def _ask(function: Callable[[c_char_p], int]) -> list[Any]:
    text = c_char_p()
    check(function(text))
    return list(json.loads(text.value or b""))


def devices() -> list[Gpu]:
    """Lists the GPUs that Refocal can see. If the list is empty, `doctor` says why."""
    return _ask(library.refocal_devices)


def _check_arrays() -> Check:
    numbers = (np.arange(120) ** 2 % 101).reshape(6, 5, 4)
    arrays = [numbers.astype(dtype) for dtype in ("?", "u1", "i2", "i4", "i8", "f2", "f4", "f8")]
    arrays += [numbers + 1j * numbers[::-1], numbers.T[::2]]
    pipeline = Pipeline(device="cpu").fft(axes=[-2, -1])
    faults = []
    for array in arrays:
        expected = np.fft.fft2(array.astype(complex))
        try:
            if not np.linalg.norm(pipeline.run(array) - expected) <= 1e-5 * np.linalg.norm(expected):
                faults.append(f"a wrong result for {array.dtype}")
        except Error as error:
            faults.append(f"{array.dtype}: {error}")
    if faults:
        return Check(subject="Arrays", finding="failed: " + "; ".join(faults), remedy="Report this output as a bug.")
    return Check(subject="Arrays", finding="passed: real, complex and strided ones", remedy="")


def doctor() -> list[Check]:
    """Tests this installation, and says what to do about each fault. Print the result to get a report to send."""
    python = f"{platform.python_implementation()} {platform.python_version()}, with NumPy {np.__version__}"
    return Checks([Check(subject="Python", finding=python, remedy=""), *_ask(library.refocal_doctor), _check_arrays()])
