"""What lasts between calls: the library's context, and each pipeline's jobs."""

import os
import sys
import threading
import weakref

from ._arrays import View
from ._builder import Builder
from ._errors import NoGpuWarning, RunError, warn
from ._job import Job
from ._library import ContextHandle, Handle, JobHandle, PinnedHandle, check, library
from ._pinned import PinnedMemory
from ._report import Report
from ._watcher import Watcher

_MAX_JOBS_PER_PIPELINE = 4


class Context:
    def __init__(self) -> None:
        self.handle = ContextHandle()
        check(library.refocal_context_create(self.handle))
        self._jobs: weakref.WeakKeyDictionary[Builder, dict[object, Job]] = weakref.WeakKeyDictionary()
        # The builders of recent calls of the stages' functions, from the oldest.
        self.recent_functions: dict[object, Builder] = {}
        self._lock = threading.Lock()
        self._told_of_cpu = False

    def job_for(self, builder: Builder, source: View, inputs: dict[str, View]) -> Job:
        """The job serves all inputs of these shapes and types, and keeps none of them."""
        key: object = (source.shape, source.dtype, source.gpu)
        if inputs:
            key = (key, frozenset((name, view.shape, view.dtype, view.gpu) for name, view in inputs.items()))
        job = self._jobs.get(builder, {}).get(key)
        if job is None or not job.is_current():
            whole = builder.with_inputs(inputs)
            watcher, handle = Watcher(), JobHandle()
            status = library.refocal_prepare(self.handle, whole.handle, source.c, watcher.monitor, handle)
            watcher.check(status, whole.views)
            job = Job(handle, whole.views)
            with self._lock:
                jobs = self._jobs.setdefault(builder, {})
                jobs[key] = job
                if len(jobs) > _MAX_JOBS_PER_PIPELINE:
                    del jobs[next(iter(jobs))]
        return job

    def allocate_pinned(self, size: int) -> PinnedMemory:
        handle = PinnedHandle()
        check(library.refocal_pinned_create(self.handle, size, handle))
        return PinnedMemory(handle, size)

    def forget(self, builder: Builder) -> None:
        with self._lock:
            self._jobs.pop(builder, None)

    def raise_warnings(self, json: bytes) -> None:
        """Most reports have none, and are not parsed."""
        if json.rfind(b'"warnings":[]') < 0:
            for message in Report(json).warnings:
                warn(message)
        if not self._told_of_cpu and json.rfind(b'"why_no_gpu":') >= 0:
            self._told_of_cpu = True
            warn(f"using the CPU: {Report(json)['why_no_gpu']}", NoGpuWarning)


_current: Context | None = None
_has_started = False


def _note_fork() -> None:
    Handle.is_forked_after_start = _has_started


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_note_fork)


def refuse_fork() -> None:
    if Handle.is_forked_after_start:
        raise RunError('this process was forked from one that had used Refocal; start it with "spawn" instead')


def current() -> Context:
    global _current, _has_started
    refuse_fork()
    if (context := _current) is None:
        context = _current = Context()
        _has_started = True
    return context


def reset() -> None:
    """Frees the memory that Refocal keeps between calls, on the GPU too.

    It does not affect your pipelines or results. The next call takes a little longer, because it sets up again.
    """
    global _current
    _current = None
