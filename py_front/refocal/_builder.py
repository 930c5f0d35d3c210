"""A pipeline in the library, and the calls that take one."""

import os
from collections.abc import Iterable, Mapping
from ctypes import c_char_p
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ._arrays import View, is_in_file, refuse_locked_datasets, view_of
from ._library import ROW_MAJOR, PipelineHandle, check, encode, library
from ._options import Arguments, Body
from ._watcher import ProgressFunction, Watcher


class Part(NamedTuple):
    """A stage with its options, or else TOML and the engine's settings that follow it."""

    stage: str | None = None
    toml: str = ""
    arguments: Arguments = ()
    # Where relative paths start.
    folder: str = ""
    # The file that the TOML is from, which messages name.
    file: str = ""


def _text_of(handle: PipelineHandle, views: Iterable[View] = ()) -> str:
    toml = c_char_p()
    status = library.refocal_pipeline_text(handle, toml)
    Watcher().check(status, views)
    return (toml.value or b"").decode(errors="surrogateescape")


def _create() -> PipelineHandle:
    handle = PipelineHandle()
    check(library.refocal_pipeline_create(ROW_MAJOR, handle))
    return handle


def read_file(file: str | Path) -> Part:
    """The part has the file's text, so that later changes to the file do not touch it."""
    toml = c_char_p()
    check(library.refocal_read_pipeline(encode(file), toml))
    return Part(toml=os.fsdecode(toml.value or b""), folder=os.getcwd(), file=os.fsdecode(file))


class Builder:
    """It never changes. `inputs` are one call's, and are not among its `views`."""

    def __init__(self, parts: tuple[Part, ...], inputs: Mapping[str, View] | None = None) -> None:
        self.parts = parts
        self.inputs = inputs or {}
        # The library borrows their memory.
        self.views: list[View] = []
        self.handle = self._build(parts)
        for name, view in self.inputs.items():
            check(library.refocal_pipeline_lend_input(self.handle, encode(name), view.c))
        self.has_arrays_in_files = any(is_in_file(view.array) for view in self.views)

    @cached_property
    def text(self) -> str:
        return _text_of(self.handle, self.views)

    def checked(self) -> "Builder":
        """Refuses a wrong option now, and not only in the first call that uses the pipeline."""
        _ = self.text
        return self

    def with_inputs(self, inputs: Mapping[str, View]) -> "Builder":
        return Builder(self.parts, inputs) if inputs else self

    def _build(self, parts: tuple[Part, ...]) -> PipelineHandle:
        handle = _create()
        for part in parts:
            check(library.refocal_pipeline_set_folder(handle, encode(part.folder)))
            if part.stage is None:
                check(library.refocal_pipeline_parse_as(handle, encode(part.toml), encode(part.file)))
            else:
                check(library.refocal_pipeline_add_stage(handle, encode(part.stage)))
            for key, value in part.arguments:
                if isinstance(value, str):
                    check(library.refocal_pipeline_set_text(handle, encode(key), encode(value)))
                elif isinstance(value, Body):
                    check(library.refocal_pipeline_set_body(handle, encode(key), self._build(value.parts)))
                else:
                    self.views.append(view_of(value, key))
                    check(library.refocal_pipeline_lend_array(handle, encode(key), self.views[-1].c))
        return handle

    def save(self, file: str | Path) -> None:
        watcher = Watcher()
        watcher.check(library.refocal_pipeline_save(self.handle, encode(file), watcher.monitor), self.views)

    def plan(self, source: View) -> bytes:
        watcher, report = Watcher(), c_char_p()
        watcher.check(library.refocal_plan(self.handle, source.c, watcher.monitor, report), self.views)
        return report.value or b""

    def tune(self, source: View, seconds: float) -> bytes:
        views = (source, *self.views, *self.inputs.values())
        refuse_locked_datasets(views)
        watcher, report = Watcher(), c_char_p()
        status = library.refocal_tune(self.handle, source.c, seconds, watcher.monitor, report)
        watcher.check(status, views)
        return report.value or b""

    def run_file(
        self, source: str | Path, target: str | Path, force: bool, resume: bool, progress: ProgressFunction | None
    ) -> bytes:
        watcher, report = Watcher(progress), c_char_p()
        run = library.refocal_pipeline_resume_file if resume else library.refocal_pipeline_run_file
        status = run(self.handle, encode(source), encode(target), force, watcher.monitor, report)
        # A progress function may call the library, which would end this text's life.
        text = report.value or b""
        watcher.check(status, (*self.views, *self.inputs.values()))
        return text
