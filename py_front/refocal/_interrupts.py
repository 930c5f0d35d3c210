"""Holds Ctrl-C back while it would cut a piece of work in two."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

Result = TypeVar("Result")


class Interrupts:
    """Within its `with` block, and outside `hold_during`, the program's handler runs as it always does.

    It is set up once for many calls, since changing a handler takes longer than they do.
    """

    def __init__(self) -> None:
        self._is_holding = self._has_held = False

    def __enter__(self) -> Interrupts:
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():
            self._handler = handler
            signal.signal(signal.SIGINT, self)
        return self

    def __exit__(self, *_: object) -> None:
        is_installed = signal.getsignal(signal.SIGINT) is self
        if is_installed and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._handler)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self._is_holding:
            self._has_held = True
        else:
            self._handler(number, frame)

    def hold_during(self, work: Callable[[], Result]) -> Result:
        try:
            self._is_holding = True
            return work()
        finally:
            self._is_holding = False

    def deliver(self) -> None:
        """Runs the handler if a Ctrl-C was held back."""
        if self._has_held:
            self._has_held = False
            self._handler(signal.SIGINT, None)
