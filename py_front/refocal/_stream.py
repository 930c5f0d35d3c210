"""Pipelines that run on frames as they come."""

from __future__ import annotations

import contextlib
import json
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from ctypes import byref, c_char_p, c_int, c_int64
from types import TracebackType
from typing import Any

import numpy as np

from . import _context
from ._arrays import Array, View, like_input, plain_array, refuse_locked_datasets, view_of
from ._builder import Builder
from ._errors import InputError, warn
from ._interrupts import Interrupts
from ._library import CArray, StreamHandle, check, library, stream_output
from ._report import Report
from ._types import to_dtype
from ._watcher import Watcher

_READY, _WORKING, _IDLE, _FINISHED = range(4)
# No call into the library waits longer, so signal handlers run between them.
_SECONDS_PER_CALL = 0.05
_SECONDS_PER_POLL = 0.0001
# A thread that has not called `pull` for this long may never do so again.
_SECONDS_FOR_NEXT_PULL = 2
# Leaving a loop waits this long for the block that its camera was asked for, so that the camera can be used again.
_SECONDS_FOR_LAST_BLOCK = 1


class _Output:
    """One output or reading of a stream."""

    def __init__(self, handle: StreamHandle, index: int) -> None:
        self.index = index
        name, self._layout, axis, self._frames = c_char_p(), CArray(), c_int(), c_int64()
        self._answers = tuple(map(byref, (name, self._layout, axis, self._frames)))
        check(stream_output(handle, index, *self._answers))
        self.name = (name.value or b"").decode()
        # The one along which it grows, or -1.
        self.axis = axis.value
        self._dtype = to_dtype(self._layout.type, self._layout.is_complex)
        # How many the latest `take` gave.
        self.frames = 0

    def take(self, handle: StreamHandle, like: View) -> Array | None:
        """What is ready of it. Only one that does not grow can be None."""
        check(stream_output(handle, self.index, *self._answers))
        self.frames = self._frames.value
        if self.frames == 0 and self.axis < 0:
            return None
        array = like.allocate(tuple(self._layout.shape[: self._layout.rank]), self._dtype)
        if self.frames > 0 and (plain := plain_array(array, "the result")) is not None:
            check(library.refocal_stream_pull(handle, self.index, plain, None))
        elif self.frames > 0:
            target = view_of(array, "the result", written=True)
            check(library.refocal_stream_pull(handle, self.index, target.c, target.cuda_stream()))
        return array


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
        self._place = view_of(self._like, "the result")
        self._with_report = report
        description = self._describe()
        self._context.raise_warnings(description)
        fields = json.loads(description)
        self._keeps_all_frames = fields["keeps_all_frames"]
        self._warnings_raised = len(fields["warnings"])
        self._has_named_outputs = fields["has_named_outputs"]
        count = len(fields["outputs"])
        self._outputs = [_Output(handle, index) for index in range(count)]
        self._reading_outputs = [_Output(handle, count + index) for index in range(len(fields["readings"]))]
        self._frames_given = [0] * count
        self._readings: dict[str, Array] = {}
        self._results: deque[Any] = deque()
        self._taking = threading.RLock()
        self._state = c_int()
        # The thread that takes the results, and until when it can be counted on to come for more.
        self._consumer = (0, -math.inf)
        self._is_over = False

    def push(self, block: Array) -> None:
        """Takes any number of frames, along the block's first axis. The block may be changed as soon as this returns.

        While another thread takes the results, this waits if that one is behind. Otherwise it keeps them for `pull`.
        """
        taken = c_int64()
        # Most blocks are plain and find room. Whatever Python does here comes off a camera's rate.
        if (plain := plain_array(block, "the block")) is not None:
            check(library.refocal_stream_push(self._alive(), plain, None, 0, taken))
            if taken.value == len(block):
                return
        view = view_of(block, "the block")
        refuse_locked_datasets([view])
        while True:
            consumer, until = self._consumer
            waits = consumer != threading.get_ident() and time.monotonic() < until
            seconds = _SECONDS_PER_CALL if waits else 0
            status = library.refocal_stream_push(self._alive(), view.c, view.cuda_stream(), seconds, taken)
            if view.failures:
                raise view.failures.pop()
            check(status)
            if taken.value == view.shape[0]:
                return
            if not waits:
                self._collect(_SECONDS_PER_CALL)

    def close(self) -> None:
        """Says that no more frames come. The last results can then be pulled."""
        check(library.refocal_stream_close(self._alive()))

    def pull(self, timeout: float | None = None) -> Any:
        """Returns the next block of results, or None if the frames that have been pushed give no more.

        With a `timeout` it waits for that many seconds at most, also for frames that another thread has yet to push.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while True:
            now = time.monotonic()
            self._consumer = (threading.get_ident(), now + _SECONDS_FOR_NEXT_PULL)
            if self._results:
                return self._results.popleft()
            seconds = min(max(deadline - now, 0), _SECONDS_PER_CALL)
            state = self._collect(seconds) if timeout is None else self._await(seconds)
            is_over = state == _FINISHED or (state == _IDLE and timeout is None) or (state != _READY and seconds == 0)
            if is_over and not self._results:
                return None

    def __iter__(self) -> Iterator[Any]:
        """Gives the results of the frames that have been pushed, and does not wait for more."""
        while (result := self.pull()) is not None:
            yield result

    def until_closed(self) -> Iterator[Any]:
        """Gives all results, while another thread pushes the frames and at last closes the stream."""
        self._consumer = (threading.get_ident(), math.inf)
        try:
            while not self.is_finished:
                if (result := self._next()) is not None:
                    yield result
        finally:
            self._consumer = (0, -math.inf)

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
        _context.refuse_fork()
        if (handle := self._handle) is None:
            raise InputError("this stream has been freed")
        return handle

    def _describe(self) -> bytes:
        text = c_char_p()
        check(library.refocal_stream_report(self._alive(), text))
        return text.value or b""

    def _next(self) -> Any:
        """The next result, or None after a short wait."""
        if not self._results:
            self._await(_SECONDS_PER_CALL)
        return self._results.popleft() if self._results else None

    def _await(self, seconds: float) -> int:
        """Collects. The library does not wait for frames if this thread pushed the last, though another may yet."""
        state = self._collect(seconds)
        if state == _IDLE and seconds > 0:
            time.sleep(_SECONDS_PER_POLL)
        return state

    def _collect(self, seconds: float) -> int:
        """Moves what is ready out of the library, and returns the state that it was in."""
        with self._taking:
            handle = self._alive()
            check(library.refocal_stream_wait(handle, seconds, self._state))
            state = self._state.value
            if state == _READY:
                self._take_ready(handle)
            elif state == _FINISHED and not self._is_over:
                self._is_over = True
                for message in Report(self._describe()).warnings[self._warnings_raised :]:
                    warn(message)
            return state

    def _take_ready(self, handle: StreamHandle) -> None:
        results, frames = {}, []
        for output in self._outputs:
            if (array := output.take(handle, self._place)) is not None:
                results[output.name] = like_input(array, self._like)
            frames.append(output.frames)
        growing = self._take_readings(handle)
        if not any(frames):
            return
        result = results if self._has_named_outputs else results.popitem()[1]
        self._results.append((result, self._report(frames)) if self._with_report else result)
        for name in growing:
            del self._readings[name]

    def _take_readings(self, handle: StreamHandle) -> list[str]:
        """Keeps them for the next report, and returns the names of those that grow with the stream."""
        growing = []
        for reading in self._reading_outputs:
            if not self._with_report:
                check(library.refocal_stream_pull(handle, reading.index, None, None))
                continue
            name, axis = reading.name, reading.axis
            values = reading.take(handle, view_of(np.empty(0), "a reading"))
            if axis >= 0:
                growing.append(name)
                values = np.concatenate([self._readings[name], values], axis) if name in self._readings else values
            if values is not None:
                self._readings[name] = values
        return growing

    def _report(self, frames: list[int]) -> Report:
        """Describes the block that has this many frames of each output."""
        fields = json.loads(self._describe())
        for index, output in enumerate(fields["outputs"]):
            first, self._frames_given[index] = self._frames_given[index], self._frames_given[index] + frames[index]
            if (axis := output["stream_axis"]) is None:
                continue
            output["shape"][axis] = frames[index]
            if output["axes"] and (start := output["axes"][axis]["coordinates"]):
                positions = np.arange(first, first + frames[index])
                # Only a result that is made on closing lists more than its first two.
                is_listed = first + frames[index] <= len(start)
                at = np.take(start, positions) if is_listed else start[0] + positions * (start[1] - start[0])
                output["axes"][axis]["coordinates"] = at.tolist()
        fields |= {key: fields["outputs"][0][key] for key in ("shape", "axes")}
        fields |= {name: values.tolist() for name, values in self._readings.items()}
        fields["reading_shapes"] = {name: values.shape for name, values in self._readings.items()}
        for key in ("chunks", "frames", "readings", "has_named_outputs", "keeps_all_frames"):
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


def _open_for(builder: Builder, block: Array, report: bool) -> Stream:
    """A pipeline that needs all of a stream's frames has often been given a frame in place of a block."""
    view = view_of(block, "a block")
    is_doubtful = len(view.shape) > 1 and view.shape[0] > 1
    frames = f"{view.shape[0]} frames of {' x '.join(map(str, view.shape[1:]))}"
    hint = f"first block counts as {frames}; if it is one frame, pass frame[np.newaxis]"
    try:
        stream = Stream(builder, block, is_block=True, report=report)
    except InputError as refusal:
        if not is_doubtful or not _can_run(builder, view):
            raise
        raise InputError(f"{refusal}. The {hint}") from None
    if is_doubtful and stream._keeps_all_frames and len(view.shape) == 2:
        warn(f"the {hint}")
    return stream


def _can_run(builder: Builder, view: View) -> bool:
    try:
        builder.plan(view)
    except InputError:
        return False
    return True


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


def _until_closed_or_interrupted(stream: Stream, feeder: threading.Thread) -> Iterator[Any]:
    """After Ctrl-C it still gives the results of the frames that were taken, so that must not come while it has one."""
    try:
        with Interrupts() as interrupts:
            interrupts.hold_during(feeder.start)
            while not stream.is_finished:
                if (result := interrupts.hold_during(stream._next)) is not None:
                    yield result
                interrupts.deliver()
    except KeyboardInterrupt:
        stream.close()
        yield from stream.until_closed()
        raise


def results_of(builder: Builder, blocks: Iterator[Array], report: bool) -> Generator[Any, None, None]:
    """The blocks after the first are asked for on another thread, so waiting for one holds no result back."""
    if (first := _first_with_frames(blocks)) is None:
        return
    failures: list[BaseException] = []
    stream = _open_for(builder, first, report)
    arguments = (stream, view_of(first, "a block").gpu_context(), [first], blocks, failures)
    feeder = threading.Thread(target=_feed, args=arguments, name="refocal stream", daemon=True)
    del first, blocks, arguments
    stream._consumer = (threading.get_ident(), math.inf)
    try:
        with stream:
            yield from _until_closed_or_interrupted(stream, feeder)
    finally:
        if feeder.is_alive() and feeder is not threading.current_thread() and not sys.is_finalizing():
            feeder.join(_SECONDS_FOR_LAST_BLOCK)
    if failures:
        raise failures.pop()
