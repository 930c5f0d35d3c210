"""A job in the library."""

from ctypes import c_char_p, c_int

from ._arrays import Array, View, refuse_locked_datasets, view_of
from ._library import CArray, JobHandle, check, library
from ._overlap import refuse_overlap
from ._types import to_dtype
from ._watcher import ProgressFunction, Watcher


class Job:
    def __init__(self, handle: JobHandle, borrowed: list[View]) -> None:
        self._handle = handle
        self._borrowed = borrowed
        result = CArray()
        check(library.refocal_job_result(handle, result))
        self.shape = tuple(result.shape[: result.rank])
        self.dtype = to_dtype(result.type, result.is_complex)

    def is_current(self) -> bool:
        """False once a file that an option names may have changed."""
        answer = c_int()
        check(library.refocal_job_is_current(self._handle, answer))
        return bool(answer)

    def run(self, source: View | None, out: Array, progress: ProgressFunction | None) -> bytes:
        """Returns the report."""
        target = view_of(out, "out", written=True)
        inputs = self._borrowed if source is None else [source, *self._borrowed]
        refuse_overlap(target, inputs)
        refuse_locked_datasets((target, *inputs))
        watcher, report = Watcher(progress), c_char_p()
        status = library.refocal_job_run(self._handle, source and source.c, target.c, watcher.monitor, report)
        # A progress function may call the library, which would end this text's life.
        text = report.value or b""
        watcher.check(status, (target, *inputs))
        target.finish()
        return text
