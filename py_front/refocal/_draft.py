"""A pipeline in the library, and the calls that take one."""

from collections.abc import Iterable
from ctypes import c_char_p
from pathlib import Path
from typing import NamedTuple

from ._arrays import View, is_in_file, refuse_locked_datasets, view_of
from ._library import ROW_MAJOR, PipelineHandle, check, encode, library
from ._options import Arguments
from ._watcher import ProgressFunction, Watcher


class Part(NamedTuple):
    """A stage with its options, or else TOML and the engine's settings that follow it."""

    stage: str | None = None
    toml: str = ""
    arguments: Arguments = ()
    # Where relative paths start.
    folder: str = ""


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
    """With every path absolute, so that it no longer depends on the file."""
    handle = _create()
    check(library.refocal_pipeline_load(handle, encode(file)))
    return Part(toml=_text_of(handle))


class Draft:
    """It never changes, and refuses a wrong option at once."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.parts = parts
        self.handle = _create()
        # The library borrows their memory.
        self.views: list[View] = []
        for part in parts:
            self._add(part)
        self.text = _text_of(self.handle, self.views)
        self.has_arrays_in_files = any(is_in_file(view.array) for view in self.views)

    def _add(self, part: Part) -> None:
        check(library.refocal_pipeline_set_folder(self.handle, encode(part.folder)))
        if part.stage is None:
            check(library.refocal_pipeline_parse(self.handle, encode(part.toml)))
        else:
            check(library.refocal_pipeline_add_stage(self.handle, encode(part.stage)))
        for key, value in part.arguments:
            if isinstance(value, str):
                check(library.refocal_pipeline_set_text(self.handle, encode(key), encode(value)))
            else:
                self.views.append(view_of(value, key))
                check(library.refocal_pipeline_lend_array(self.handle, encode(key), self.views[-1].c))

    def save(self, file: str | Path) -> None:
        watcher = Watcher()
        watcher.check(library.refocal_pipeline_save(self.handle, encode(file), watcher.monitor), self.views)

    def plan(self, source: View) -> bytes:
        watcher, report = Watcher(), c_char_p()
        watcher.check(library.refocal_plan(self.handle, source.c, watcher.monitor, report), self.views)
        return report.value or b""

    def tune(self, source: View, seconds: float) -> bytes:
        refuse_locked_datasets((source, *self.views))
        watcher, report = Watcher(), c_char_p()
        status = library.refocal_tune(self.handle, source.c, seconds, watcher.monitor, report)
        watcher.check(status, (source, *self.views))
        return report.value or b""

    def run_file(
        self, source: str | Path, target: str | Path, force: bool, resume: bool, progress: ProgressFunction | None
    ) -> bytes:
        watcher, report = Watcher(progress), c_char_p()
        run = library.refocal_pipeline_resume_file if resume else library.refocal_pipeline_run_file
        status = run(self.handle, encode(source), encode(target), force, watcher.monitor, report)
        # A progress function may call the library, which would end this text's life.
        text = report.value or b""
        watcher.check(status, self.views)
        return text
