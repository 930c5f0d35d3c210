"""A job in the library."""

import math
import weakref
from collections.abc import Mapping
from ctypes import c_char_p, c_int, pointer
from typing import Any

from ._arrays import Array, Shape, Streamed, View, refuse_locked_datasets, view_of
from ._errors import InputError
from ._library import CArray, CBinding, JobHandle, PinnedHandle, check, encode, library
from ._overlap import refuse_overlap, refuse_streamed_files
from ._pinned import PinnedMemory
from ._types import DType, to_dtype
from ._watcher import ProgressFunction, Watcher

# A smaller result is copied sooner than the pool is asked.
_MIN_PINNED_BYTES = 128 * 1024


def _bindings(views: dict[str, View]) -> Any:
    return (CBinding * len(views))(*(CBinding(encode(name), pointer(view.c)) for name, view in views.items()))


class Job:
    """`outputs` has each one's shape and type. The first is the main result, whose `shape` and `dtype` these are."""

    def __init__(self, handle: JobHandle, borrowed: list[View]) -> None:
        self._handle = handle
        self._borrowed = borrowed
        self._borrows_streamed = any(isinstance(view, Streamed) for view in borrowed)
        count, are_named, name, output = c_int(), c_int(), c_char_p(), CArray()
        check(library.refocal_job_outputs(handle, count, are_named))
        self.has_named_outputs = bool(are_named)
        self.outputs: dict[str, tuple[Shape, DType]] = {}
        for index in range(count.value):
            check(library.refocal_job_output(handle, index, name, output))
            dtype = to_dtype(output.type, output.is_complex)
            self.outputs[(name.value or b"").decode()] = tuple(output.shape[: output.rank]), dtype
        self.shape, self.dtype = next(iter(self.outputs.values()))
        self._last_results: list[weakref.ref[Array]] = []
        self._are_results_dropped = False

    def new_result(self, source: View, shape: Shape, dtype: DType) -> Array:
        """Pinning pays only if memory is used again, so the pool serves once the caller has let go of a result."""
        size = math.prod(shape) * dtype.itemsize
        if source.gpu is not None or size < _MIN_PINNED_BYTES:
            return source.allocate(shape, dtype)
        if self._are_results_dropped or any(result() is None for result in self._last_results):
            self._are_results_dropped = True
            handle = PinnedHandle()
            check(library.refocal_job_take_pinned(self._handle, size, handle))
            if handle:
                return PinnedMemory(handle, size).as_array(shape, dtype)
        result = source.allocate(shape, dtype)
        self._last_results = [weakref.ref(result), *self._last_results[: 2 * len(self.outputs)]]
        return result

    def is_current(self) -> bool:
        """False once a file that the pipeline names may have changed."""
        answer = c_int()
        check(library.refocal_job_is_current(self._handle, answer))
        return bool(answer)

    def run(self, source: View | None, out: Array, progress: ProgressFunction | None) -> bytes:
        """Runs a job with one output, and with no input but `source` to replace. Returns the report."""
        target = view_of(out, "out", written=True)
        inputs = self._borrowed if source is None else [source, *self._borrowed]
        # The library checks all that it reaches by itself.
        if self._borrows_streamed or isinstance(target, Streamed) or isinstance(source, Streamed):
            refuse_overlap(target, inputs)
            refuse_streamed_files(target, self._handle)
            refuse_locked_datasets((target, *inputs))
        watcher, report = Watcher(progress), c_char_p()
        status = library.refocal_job_run(self._handle, source and source.c, target.c, watcher.monitor, report)
        # A progress function may call the library, which would end this text's life.
        text = report.value or b""
        watcher.check(status, (target, *inputs))
        target.finish()
        return text

    def chosen_outputs(self, out: Array) -> dict[str, Array]:
        """The arrays that `out` has for the outputs. Only a dict may leave some out: a group would not get them."""
        if out is None:
            return {}
        names = ", ".join(self.outputs)
        if not isinstance(out, Mapping):
            if self.has_named_outputs:
                raise TypeError(f"out must map the names of outputs ({names}) to arrays, not be {type(out).__name__}")
            return dict.fromkeys(self.outputs, out)
        if isinstance(out, dict):
            if unknown := [name for name in out if name not in self.outputs]:
                raise InputError(f'out has "{unknown[0]}", but the outputs are {names}')
        elif missing := [name for name in self.outputs if name not in out]:
            raise InputError(f'out has nothing for the output "{missing[0]}"')
        return {name: out[name] for name in self.outputs if name in out}

    def run_graph(self, inputs: dict[str, View], outputs: dict[str, Array], progress: ProgressFunction | None) -> bytes:
        """`inputs` has the main one, as "input". Returns the report."""
        targets = {name: view_of(array, f"the output {name}", written=True) for name, array in outputs.items()}
        read, written = [*inputs.values(), *self._borrowed], list(targets.values())
        for index, target in enumerate(written):
            refuse_overlap(target, read)
            refuse_streamed_files(target, self._handle)
            refuse_overlap(target, written[:index], "two outputs overlap")
        refuse_locked_datasets(written + read)
        watcher, report = Watcher(progress), c_char_p()
        status = library.refocal_job_run_graph(
            self._handle, _bindings(inputs), len(inputs), _bindings(targets), len(targets), watcher.monitor, report
        )
        text = report.value or b""
        watcher.check(status, written + read)
        for target in written:
            target.finish()
        return text
