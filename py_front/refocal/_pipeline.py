"""A list of stages, and the ways to run it."""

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
    """A list of stages that your data goes through in one trip to the GPU.

    Add stages by calling Refocal's functions as methods, without `x`. Each returns a new, longer pipeline:

        amplitude = Pipeline(streams=4).fft().map("abs(x)")
        result = amplitude.run(signals)

    A pipeline copies the arrays that you give it. If it names a file instead, each run uses the file as it is then.

    These settings are optional. You can give them here, to `with_settings`, or to a single run:

        device       Where to compute: "auto" (the default), "cpu", "cuda", or GPUs by number, as in "cuda:0,1"
        streams      How many chunks of the data are under way at once
        chunk        How much of the input goes into one chunk, such as "16MiB"
        memory       The most GPU memory to use, such as "2GiB"
        host_memory  The most main memory (RAM) to use
        scratch      The folder for intermediate results that do not fit in memory
        threads      How many CPU threads to use
        precision    "single" or "double"
        inputs       Arrays that the stages use besides `x`, by name, as in {"dark": array, "flat": "scan.h5:/flat"}

    A pipeline can branch, since every stage also takes `name`, `input` and `output`. `name` names its result for later
    stages, `input` chooses what it works on instead of the stage before it, and `output=True` returns its result too.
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
        """The text of its pipeline file, without the values of large arrays."""
        return self._built.text

    def __repr__(self) -> str:
        return f"<refocal.Pipeline\n{self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, self._built.parts

    def with_settings(self, **settings: Option) -> Pipeline:
        """Returns a pipeline with the same stages, and with these settings changed."""
        return self._of(*self._built.parts, _part(None, settings)) if settings else self

    def with_inputs(self, /, **inputs: Option) -> Pipeline:
        """Returns a pipeline with the same stages, and with these further inputs added or replaced."""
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
        """Runs the pipeline on `x`, and returns a new array of the same kind, or `out` if you give one.

        With `report=True`, it returns a pair of the result and a Report. `progress(done, total)` is called now and
        then, and at the end. A second call on an array of the same shape starts sooner.

        If any stage has `output=True`, the result is a dict of the outputs, and so is `out`. The last stage's result is
        under its name, or else "data". Like `x`, the arrays in `inputs={...}` may be larger than the GPU's memory.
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
        """Processes frames as they arrive, and yields the results as soon as they are ready.

        Each block has any number of frames along its first axis. Joined together, the results equal what `run` gives
        for all the frames. With `report=True`, each comes with a Report of its coordinates and measurements. After the
        first block, `blocks` is read from another thread.
        """
        if hasattr(blocks, "shape"):
            raise TypeError("stream takes an iterable of blocks, not one array; for a single block, pass [array]")
        builder, inputs = self._for_call(settings)
        return results_of(builder.with_inputs(inputs), iter(blocks), report)

    def open(self, frame: Array, *, report: bool = False, **settings: Option) -> Stream:
        """Returns a Stream, to which you `push` frames as they arrive. They must be arrays like `frame`."""
        builder, inputs = self._for_call(settings)
        return Stream(builder.with_inputs(inputs), frame, is_block=False, report=report)

    def plan(self, x: Array, **settings: Option) -> Report:
        """Checks the job without running it. The Report has the result's shape and type, and the memory needed."""
        context = _context.current()
        builder, inputs = self._for_call(settings)
        text = builder.with_inputs(inputs).plan(view_of(x, "the input"))
        context.raise_warnings(text)
        return Report(text)

    def tune(
        self, x: Array, seconds: float = 10, *, inputs: Mapping[str, Option] | None = None
    ) -> tuple[Pipeline, list[dict[str, Any]]]:
        """Tries several settings on parts of `x`, for about `seconds`.

        It returns the pipeline with the fastest `streams`, `chunk` and `threads`, and a list of all the trials.
        """
        _context.current()  # Refuses a forked process, and notes that this one has started.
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
        """Processes one file into another. Both may be larger than memory.

        `source` is a name such as "scan.tif" or "scan.h5:/traces". `target` is HDF5 unless its name ends in .mat, .tif,
        .zarr or .npy. `force=True` replaces an earlier result, and `resume=True` continues a run that was stopped.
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
