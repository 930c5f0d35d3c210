"""Lets Python's signal handlers run during a call into the library, and stops the call if one raises.

ctypes drops an exception that leaves a callback, and a handler runs as soon as a function is entered, before any `try`
in it. So no callback here is a function: one resumes a generator inside its `try`, and the other is C code.
"""

import ctypes
import functools
import itertools
import struct
from collections.abc import Callable, Generator, Iterable
from typing import TypeAlias

from ._arrays import View
from ._library import OK, Cancel, CMonitor, CPace, Progress, check, library

# Gets how much is done, and the whole.
ProgressFunction: TypeAlias = Callable[[int, int], object]

# Each poll takes the GIL, for which a busy thread makes the engine wait 5 ms.
_SECONDS_BETWEEN_POLLS = 0.05
_PACED_CANCEL = ctypes.cast(library.refocal_paced_cancel, Cancel)
_NO_PROGRESS = Progress()
_PROGRESS_ARGUMENTS = struct.Struct("Pqq")


def _polls(failures: list[BaseException], tell: Callable[[], None] | None) -> Generator[int, None, None]:
    try:
        # Some releases of Python put the jump of a `while True` outside the `try`.
        for _ in itertools.repeat(None):
            yield 0
            if tell is not None:
                tell()
    except GeneratorExit:
        return
    except BaseException as failure:
        failures.append(failure)
    yield from itertools.repeat(1)


def _tell(progress: ProgressFunction, latest: bytearray) -> None:
    _, done, total = _PROGRESS_ARGUMENTS.unpack(latest)
    if total > 0:
        progress(done, total)


class Watcher:
    """For one call, which takes its `monitor`."""

    def __init__(self, progress: ProgressFunction | None = None) -> None:
        self._failures: list[BaseException] = []
        self._tell: Callable[[], None] | None = None
        record = _NO_PROGRESS
        if progress is not None:
            latest = bytearray(_PROGRESS_ARGUMENTS.size)
            record = Progress(functools.partial(_PROGRESS_ARGUMENTS.pack_into, latest, 0))
            self._tell = functools.partial(_tell, progress, latest)
        polls = _polls(self._failures, self._tell)
        next(polls)
        self._pace = CPace(None, Cancel(polls.send), _SECONDS_BETWEEN_POLLS)
        self.monitor = CMonitor(ctypes.addressof(self._pace), record, _PACED_CANCEL)

    def check(self, status: int, views: Iterable[View] = ()) -> None:
        """Raises what a callback raised, or else what the status stands for."""
        if self._failures:
            raise self._failures.pop()
        if status != OK:
            for view in views:
                if view.failures:
                    raise view.failures.pop()
            check(status)
        if self._tell is not None:
            self._tell()
