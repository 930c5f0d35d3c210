"""Compares the default settings with the best of some others."""

import itertools
import statistics
from collections.abc import Callable
from typing import Any

Settings = dict[str, Any]


def grid(streams: tuple[int, ...], chunks: tuple[str, ...]) -> list[Settings]:
    return [{"streams": count, "chunk": chunk} for count, chunk in itertools.product(streams, chunks)]


def judge_defaults(seconds_with: Callable[[Settings], float], others: list[Settings], rounds: int = 3) -> None:
    """The least of many noisy times flatters its setting, so that one is timed again, in turn with the defaults."""
    best = min(others, key=seconds_with)
    ratio = statistics.median(seconds_with({}) / seconds_with(best) for _ in range(rounds))
    print(f"The defaults take {ratio:.2f} times as long as the best other setting, {best}", flush=True)
