"""Describes and checks the machine."""

import json
from collections.abc import Callable
from ctypes import c_char_p
from typing import Any, TypedDict

from ._library import check, library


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


def _ask(function: Callable[[c_char_p], int]) -> list[Any]:
    text = c_char_p()
    check(function(text))
    return list(json.loads(text.value or b""))


def devices() -> list[Gpu]:
    """The GPUs that Refocal can see. If there is none, `doctor` says why."""
    return _ask(library.refocal_devices)


def doctor() -> list[Check]:
    """Checks the driver and the toolkit, runs a short job on each device, and gives a remedy for each fault."""
    return _ask(library.refocal_doctor)
