"""Pipelines that run on frames as they come."""

from __future__ import annotations

import contextlib
import json
import math
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from ctypes import c_char_p, c_int, c_int64
from types import TracebackType
from typing import Any

import numpy as np

from . import _context
from ._arrays import Array, View, like_input, refuse_locked_datasets, view_of
from ._builder import Builder
from ._errors import InputError, warn
from ._library import CArray, StreamHandle, check, library
from ._report import Report
from ._types import to_dtype
from ._watcher import Watcher

_READY, _WORKING, _IDLE, _FINISHED = range(4)
# No call into the library waits longer, so signal handlers run between them.
_SECONDS_PER_CALL = 0.05


def _is_another(thread: threading.Thread | None) -> bool:
    return thread is not None and thread is not threading.current_thread() and thread.is_alive()


class Stream:
    """A pipeline that takes blocks of frames as they come, and gives its results in order. `Pipeline.open` makes one.

    One thread may push while another pulls. Leaving a `with` block frees it, and drops what has not been pulled.
    """

    def __init__(self, builder: Builder, given: Array, is_block: bool, report: bool) -> None:
        """`given` is a frame or a block of them. The results are arrays of its kind."""
        first = view_of(given, "the frame")
        frame = CArray.from_buffer_copy(first.c)
        if is_block:
            frame.rank -= 1
            frame.shape[: frame.rank] = first.shape[1:]
        self._context = _context.current()
        views = [*builder.views, *builder.inputs.values()]
        refuse_locked_datasets(views)
        watcher, handle = Watcher(), StreamHandle()
        status = library.refocal_stream_open(self._context.handle, builder.handle, frame, watcher.monitor, handle)
        watcher.check(status, views)
        # A call that is under way on another thread keeps the handle alive.
        self._handle: StreamHandle | None = handle
        self._like = like_input(first.allocate((1,), np.dtype(np.uint8)), given)
        self._with_report = report
        self._description = self._describe()
        self._context.raise_warnings(self._description)
        fields = json.loads(self._description)
        self._warnings_raised = len(fields["warnings"])
        self._has_named_outputs = fields["has_named_outputs"]
        self._output_count, self._reading_count = len(fields["outputs"]), len(fields["readings"])
        self._frames_given = [0] * self._output_count
        self._readings: dict[str, Array] = {}
        self._results: deque[Any] = deque()
        self._taking = threading.RLock()
        self._producer: threading.Thread | None = None
        self._consumer: threading.Thread | None = None
        self._is_over = False

    def push(self, block: Array) -> None:
        """Takes any number of frames, along the block's first axis. The block may be changed as soon as this returns.

        If another thread pulls, this waits while that one is behind. Otherwise it keeps the results for `pull`.
        """
        view, taken = view_of(block, "the block"), c_int64()
        refuse_locked_datasets([view])
        self._producer = threading.current_thread()
        while True:
            seconds = _SECONDS_PER_CALL if _is_another(self._consumer) else 0
            status = library.refocal_stream_push(self._alive(), view.c, view.cuda_stream(), seconds, taken)
            if view.failures:
                raise view.failures.pop()
            check(status)
            if taken.value == view.shape[0]:
                return
            if not _is_another(self._consumer):
                self._collect(_SECONDS_PER_CALL)

    def close(self) -> None:
        """Says that no more frames come. The last results can then be pulled."""
        check(library.refocal_stream_close(self._alive()))

    def pull(self, timeout: float | None = None) -> Any:
        """Returns the next block of results, and waits for it for `timeout` seconds at most.

        Returns None if the time is up, if the stream has been closed and has no more, or if it needs more frames and
        no other thread pushes any.
        """
        self._consumer = threading.current_thread()
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self._results:
            state = self._collect(min(max(deadline - time.monotonic(), 0), _SECONDS_PER_CALL))
            if state == _FINISHED or (state == _IDLE and not _is_another(self._producer)):
                break
            if state != _READY and time.monotonic() >= deadline:
                break
        return self._results.popleft() if self._results else None

    def __iter__(self) -> Iterator[Any]:
        """Gives the results until the stream has been closed, or until it needs frames from this same thread."""
        while not self.is_finished:
            if (result := self.pull()) is not None:
                yield result
            elif self._producer is threading.current_thread():
                return

    @property
    def is_finished(self) -> bool:
        """Whether it has been closed, and `pull` has found that nothing is left."""
        return self._is_over and not self._results

    def __enter__(self) -> Stream:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._handle = None
        self._results.clear()

    def _alive(self) -> StreamHandle:
        if (handle := self._handle) is None:
            raise InputError("this stream has been freed")
        return handle

    def _describe(self) -> bytes:
        text = c_char_p()
        check(library.refocal_stream_report(self._alive(), text))
        return text.value or b""

    def _collect(self, seconds: float) -> int:
        """Moves what is ready out of the library, and returns the state that it was in."""
        with self._taking:
            state = c_int()
            check(library.refocal_stream_wait(self._alive(), seconds, state))
            if state.value == _READY:
                self._take_ready()
            elif state.value == _FINISHED and not self._is_over:
                self._is_over = True
                for message in Report(self._describe()).warnings[self._warnings_raised :]:
                    warn(message)
            return state.value

    def _take(self, index: int, like: View) -> tuple[str, Array, int, int]:
        """An output's name, what is ready of it, the axis along which it grows or -1, and its number of frames."""
        name, layout, axis, frames = c_char_p(), CArray(), c_int(), c_int64()
        check(library.refocal_stream_output(self._alive(), index, name, layout, axis, frames))
        array = None
        if frames.value > 0 or axis.value >= 0:
            array = like.allocate(tuple(layout.shape[: layout.rank]), to_dtype(layout.type, layout.is_complex))
        if frames.value > 0:
            target = view_of(array, "the result", written=True)
            check(library.refocal_stream_pull(self._alive(), index, target.c, target.cuda_stream()))
        return (name.value or b"").decode(), array, axis.value, frames.value

    def _take_ready(self) -> None:
        like = view_of(self._like, "the result")
        taken = [self._take(index, like) for index in range(self._output_count)]
        growing = self._take_readings()
        if not any(frames for *_, frames in taken):
            return
        results = {name: like_input(array, self._like) for name, array, *_ in taken if array is not None}
        result = results if self._has_named_outputs else results.popitem()[1]
        self._results.append((result, self._report([frames for *_, frames in taken])) if self._with_report else result)
        for name in growing:
            del self._readings[name]

    def _take_readings(self) -> list[str]:
        """Keeps them for the next report, and returns the names of those that grow with the stream."""
        growing = []
        for index in range(self._output_count, self._output_count + self._reading_count):
            if not self._with_report:
                check(library.refocal_stream_pull(self._alive(), index, None, None))
                continue
            name, values, axis, _ = self._take(index, view_of(np.empty(0), "a reading"))
            if axis >= 0:
                growing.append(name)
                values = np.concatenate([self._readings[name], values], axis) if name in self._readings else values
            if values is not None:
                self._readings[name] = values
        return growing

    def _report(self, frames: list[int]) -> Report:
        """Describes the block that has this many frames of each output."""
        fields = json.loads(self._description)
        for index, output in enumerate(fields["outputs"]):
            first, self._frames_given[index] = self._frames_given[index], self._frames_given[index] + frames[index]
            if (axis := output["stream_axis"]) is None:
                continue
            output["shape"][axis] = frames[index]
            if output["axes"] and (start := output["axes"][axis]["coordinates"]):
                positions = np.arange(first, first + frames[index])
                output["axes"][axis]["coordinates"] = (start[0] + positions * (start[1] - start[0])).tolist()
        fields |= {key: fields["outputs"][0][key] for key in ("shape", "axes")}
        fields |= {name: values.tolist() for name, values in self._readings.items()}
        fields["reading_shapes"] = {name: values.shape for name, values in self._readings.items()}
        for key in ("chunks", "frames", "readings", "has_named_outputs"):
            del fields[key]
        return Report(json.dumps(fields).encode())


def _first_with_frames(blocks: Iterator[Array]) -> Array | None:
    for block in blocks:
        shape = view_of(block, "a block").shape
        if not shape:
            raise InputError("a block has its frames along its first axis, and this one is a single number")
        if shape[0] > 0:
            return block
    return None


def _feed(
    stream: Stream,
    gpu: contextlib.AbstractContextManager[object],
    pending: list[Array],
    blocks: Iterator[Array],
    failures: list[BaseException],
) -> None:
    """Whatever ends the blocks also closes the stream, so the results of the frames before are not lost."""
    try:
        with gpu:
            stream.push(pending.pop())
            for block in blocks:
                stream.push(block)
    except BaseException as failure:
        if stream._handle is not None:
            failures.append(failure)
    with contextlib.suppress(InputError):  # The generator may have been abandoned.
        stream.close()


def results_of(builder: Builder, blocks: Iterator[Array], report: bool) -> Generator[Any, None, None]:
    """The blocks after the first are asked for on another thread, so waiting for one holds no result back."""
    if (first := _first_with_frames(blocks)) is None:
        return
    failures: list[BaseException] = []
    with Stream(builder, first, is_block=True, report=report) as stream:
        arguments = (stream, view_of(first, "a block").gpu_context(), [first], blocks, failures)
        feeder = threading.Thread(target=_feed, args=arguments, name="refocal stream", daemon=True)
        del first, blocks, arguments
        stream._consumer, stream._producer = threading.current_thread(), feeder
        feeder.start()
        yield from stream
    if failures:
        raise failures.pop()
