"""Stages that run as one streamed job."""

from __future__ import annotations

import json
import os
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np

from . import _context
from ._arrays import Array, View, like_input, view_of
from ._builder import Builder, Part, read_file
from ._errors import InputError, RunError
from ._options import Body, Option, contents_of, flatten, further_inputs, with_copies
from ._report import Report
from ._stage_methods import StageMethods
from ._stream import Stream, results_of
from ._watcher import ProgressFunction

_MAX_RECENT_FUNCTIONS = 8


def _part(stage: str | None, options: Mapping[str, Option]) -> Part:
    options = {
        key: Body(value._built.parts) if isinstance(value, Pipeline) else value for key, value in options.items()
    }
    # The inputs of map are streamed, and one that lies in a file may be larger than memory.
    arguments = with_copies(tuple(flatten(options)), but_files=stage == "map")
    return Part(stage, arguments=arguments, folder=os.getcwd())


def for_function(stage: str, options: Mapping[str, Option]) -> Pipeline:
    """A call with the same small options as a recent one takes that one's pipeline, and so its job."""
    arguments, folder = tuple(flatten(options)), os.getcwd()
    # A map's arrays cannot change during the call, and are not copied.
    is_lent = stage == "map" and not all(np.isscalar(value) for _, value in arguments)
    contents = None if is_lent else contents_of(arguments)
    key, recent = (stage, folder, contents), _context.current().recent_functions
    builder = recent.pop(key, None)
    if builder is None:
        # The run checks the options.
        builder = Builder((Part(stage, arguments=arguments, folder=folder) if is_lent else _part(stage, options),))
    if contents is not None:
        recent[key] = builder
        for oldest in list(recent)[:-_MAX_RECENT_FUNCTIONS]:
            recent.pop(oldest, None)
    pipeline = Pipeline.__new__(Pipeline)
    pipeline._built = builder
    return pipeline


class Pipeline(StageMethods):
    """Stages that run as one streamed job. It never changes: each stage's method returns a longer one.

    It copies the arrays that it is given. Each run takes the files that it names as they are then.

    Those methods take the arguments of the function of the same name, without `x`. The engine's settings are `device`,
    `streams`, `chunk`, `memory`, `host_memory`, `scratch`, `threads` and `precision`.

    Every stage also takes `name`, `input` and `output`, which make the pipeline a graph. `inputs` maps the names of
    further inputs to arrays or to addresses such as "scan.h5:/dark". It goes wherever the engine's settings do.
    """

    def __init__(self, **settings: Option) -> None:
        self._built = Builder((_part(None, settings),)).checked()

    @classmethod
    def _of(cls, *parts: Part) -> Pipeline:
        pipeline = cls.__new__(cls)
        pipeline._built = Builder(parts).checked()
        return pipeline

    @property
    def _builder(self) -> Builder:
        """A dataset or a memory map may have changed since it was last used, and no time stamp would tell."""
        return Builder(self._built.parts) if self._built.has_arrays_in_files else self._built

    @classmethod
    def load(cls, file: str | Path) -> Pipeline:
        """Reads a pipeline file, or the pipeline that made a result."""
        return cls._of(read_file(file))

    @classmethod
    def parse(cls, toml: str) -> Pipeline:
        """Reads the text of a pipeline file. Relative paths start in the current folder."""
        return cls._of(Part(toml=toml, folder=os.getcwd()))

    def save(self, file: str | Path) -> None:
        """Writes a pipeline file, and any large or complex arrays beside it."""
        self._builder.save(file)

    def __str__(self) -> str:
        """As a file would have it, with large arrays only named."""
        return self._built.text

    def __repr__(self) -> str:
        return f"<refocal.Pipeline\n{self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, self._built.parts

    def with_settings(self, **settings: Option) -> Pipeline:
        """The same stages, with these of the engine's settings changed."""
        return self._of(*self._built.parts, _part(None, settings)) if settings else self

    def with_inputs(self, /, **inputs: Option) -> Pipeline:
        """The same stages, with these further inputs added or replaced."""
        return self.with_settings(inputs=inputs)

    def _for_call(self, settings: dict[str, Option]) -> tuple[Builder, dict[str, View]]:
        """Applies one call's settings. The arrays among its `inputs` are returned apart, and are not copied."""
        inputs = settings.pop("inputs", None)
        if inputs is None:
            return self.with_settings(**settings)._builder, {}
        arrays, others = further_inputs(inputs)
        return self.with_settings(**settings, **dict(others))._builder, arrays

    def stage(self, type: str, /, **options: Option) -> Pipeline:
        """Adds a stage by its name, with the options that a pipeline file would give it."""
        return self._of(*self._built.parts, _part(type, options))

    @overload
    def run(
        self,
        x: Array,
        out: Array = None,
        *,
        report: Literal[False] = False,
        progress: ProgressFunction | None = None,
        **settings: Option,
    ) -> Array: ...

    @overload
    def run(
        self,
        x: Array,
        out: Array = None,
        *,
        report: Literal[True],
        progress: ProgressFunction | None = None,
        **settings: Option,
    ) -> tuple[Array, Report]: ...

    def run(
        self,
        x: Array,
        out: Array = None,
        *,
        report: bool = False,
        progress: ProgressFunction | None = None,
        **settings: Option,
    ) -> Array:
        """Returns `out` or else a new array of x's kind, and with `report=True` also the Report.

        If any stage has `output=True`, the result is a dict of the outputs, and `out` is a mapping too. The last stage
        is under its name, or else "data". The arrays in `inputs={...}` are streamed as `x` is.

        `progress(done, total)` is called now and then, and at the end. A second call reuses buffers and plans.
        """
        (builder, inputs), context = self._for_call(settings), _context.current()
        source = view_of(x, "the input")
        job = context.job_for(builder, source, inputs)
        try:
            if inputs or job.has_named_outputs or (out is not None and isinstance(out, Mapping)):
                chosen = job.chosen_outputs(out)
                new = {
                    name: job.new_result(source, *layout) for name, layout in job.outputs.items() if name not in chosen
                }
                text = job.run_graph({"input": source, **inputs}, chosen | new, progress)
                results = {name: like_input(new[name], x) if name in new else chosen[name] for name in job.outputs}
                result = results if job.has_named_outputs else results.popitem()[1]
            else:
                result = job.new_result(source, job.shape, job.dtype) if out is None else out
                text = job.run(source, result, progress)
                result = like_input(result, x) if out is None else out
        except RunError:
            # After a reset of the GPU, only a new job can run.
            context.forget(builder)
            raise
        context.raise_warnings(text)
        return (result, Report(text)) if report else result

    def stream(
        self, blocks: Iterable[Array], *, report: bool = False, **settings: Option
    ) -> Generator[Any, None, None]:
        """Yields results while the blocks still come. Each block has any number of frames along its first axis.

        The results are as `run` gives them, and joined they equal its result for all the frames. `report=True` pairs
        each with a Report of its coordinates and measurements. Another thread asks for the blocks after the first.
        """
        if hasattr(blocks, "shape"):
            raise TypeError("stream takes an iterable of blocks, not one array; for a single block, pass [array]")
        builder, inputs = self._for_call(settings)
        return results_of(builder.with_inputs(inputs), iter(blocks), report)

    def open(self, frame: Array, *, report: bool = False, **settings: Option) -> Stream:
        """Sets up for frames of this one's shape, type and kind. The Stream then takes blocks of them with `push`."""
        builder, inputs = self._for_call(settings)
        return Stream(builder.with_inputs(inputs), frame, is_block=False, report=report)

    def plan(self, x: Array, **settings: Option) -> Report:
        """Checks everything, and gives the result's shape and type, the passes, the chunks and the memory."""
        context = _context.current()
        builder, inputs = self._for_call(settings)
        text = builder.with_inputs(inputs).plan(view_of(x, "the input"))
        context.raise_warnings(text)
        return Report(text)

    def tune(
        self, x: Array, seconds: float = 10, *, inputs: Mapping[str, Option] | None = None
    ) -> tuple[Pipeline, list[dict[str, Any]]]:
        """Times parts of `run(x)`. Returns this with the best `streams`, `chunk` and `threads`, and the trials."""
        _context.current()  # Refuses a forked process.
        builder, arrays = self._for_call({"inputs": inputs})
        found = json.loads(builder.with_inputs(arrays).tune(view_of(x, "the input"), seconds))
        best = {key: found["best"][key] for key in ("streams", "chunk", "threads")}
        return self.with_settings(**best), found["trials"]

    def run_file(
        self,
        source: str | Path,
        target: str | Path,
        *,
        force: bool = False,
        resume: bool = False,
        progress: ProgressFunction | None = None,
        **settings: Option,
    ) -> Report:
        """Has the command run it from one "file[:/dataset]" to another.

        The target's extension chooses the format, which is otherwise HDF5. `force` replaces an earlier result, and
        `resume` goes on with a run that was stopped.
        """
        context = _context.current()
        try:
            builder, inputs = self._for_call(settings)
            text = builder.with_inputs(inputs).run_file(source, target, force, resume, progress)
        except (InputError, RunError) as error:
            message = str(error).replace(" --force ", " force=True ").replace(" --resume ", " resume=True ")
            raise type(error)(message) from None
        context.raise_warnings(text)
        return Report(text)
