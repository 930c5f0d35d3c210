"""librefocal's C interface, as refocal.h declares it. ctypes releases the GIL for each call but one."""

import ctypes
import os
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

from ._errors import InputError, RunError

NATIVE = Path(__file__).parent / "native"
COMMAND = NATIVE / ("refocal.exe" if sys.platform == "win32" else "refocal")
_LIBRARY = NATIVE / ("refocal.dll" if sys.platform == "win32" else "librefocal.so.1")

MOST_AXES = 32
ROW_MAJOR = 0
OK, FAILED, BAD_INPUT, CANCELLED = range(4)
HOST, PINNED, DEVICE, CALLBACK, HEAP = range(5)

Transfer = ctypes.CFUNCTYPE(c_int, c_void_p, POINTER(c_int64), POINTER(c_int64), c_void_p)
Progress = ctypes.CFUNCTYPE(None, c_void_p, c_int64, c_int64)
Cancel = ctypes.CFUNCTYPE(c_int, c_void_p)


class CArray(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("is_complex", c_int),
        ("rank", c_int),
        ("shape", c_int64 * MOST_AXES),
        ("memory", c_int),
        ("data", c_void_p),
        ("imaginary", c_void_p),
        ("transfer", Transfer),
    )


class CBinding(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("array", POINTER(CArray)))


class CLink(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("user", c_void_p))


Lookup = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, c_char_p, POINTER(c_char_p), POINTER(CArray))


class CMonitor(ctypes.Structure):
    _fields_ = (("user", c_void_p), ("progress", Progress), ("cancel", Cancel), ("warn", c_void_p))


class CPace(ctypes.Structure):
    _fields_ = (("user", c_void_p), ("cancel", Cancel), ("seconds", c_double), ("due", c_double))


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(_LIBRARY))
    except OSError as error:
        raise ImportError(f"refocal cannot load its library: {error}") from None
    handle, text, array, monitor = c_void_p, c_char_p, POINTER(CArray), POINTER(CMonitor)
    new_handle, new_text = POINTER(handle), POINTER(text)
    with_status: dict[str, tuple[type, ...]] = {
        "devices": (new_text,),
        "doctor": (new_text,),
        "context_create": (new_handle,),
        "pipeline_create": (c_int, new_handle),
        "read_pipeline": (text, new_text),
        "pipeline_parse_as": (handle, text, text),
        "pipeline_set_folder": (handle, text),
        "pipeline_add_stage": (handle, text),
        "pipeline_set_text": (handle, text, text),
        "pipeline_lend_array": (handle, text, array),
        "pipeline_set_body": (handle, text, handle),
        "pipeline_lend_input": (handle, text, array),
        "pipeline_text": (handle, new_text),
        "pipeline_save": (handle, text, monitor),
        "pipeline_run_file": (handle, text, text, c_int, monitor, new_text),
        "pipeline_resume_file": (handle, text, text, c_int, monitor, new_text),
        "prepare": (handle, handle, array, monitor, new_handle),
        "plan": (handle, array, monitor, new_text),
        "tune": (handle, array, c_double, monitor, new_text),
        "prepare_read": (text, c_int, monitor, new_handle),
        "job_outputs": (handle, POINTER(c_int), POINTER(c_int)),
        "job_output": (handle, c_int, new_text, array),
        "job_check_output": (handle, POINTER(CArray)),
        "job_is_current": (handle, POINTER(c_int)),
        "job_run": (handle, array, array, monitor, new_text),
        "job_run_graph": (handle, POINTER(CBinding), c_int, POINTER(CBinding), c_int, monitor, new_text),
        "stream_open": (handle, handle, array, monitor, new_handle),
        "stream_push": (handle, array, c_void_p, c_double, POINTER(c_int64)),
        "stream_close": (handle,),
        "stream_wait": (handle, c_double, POINTER(c_int)),
        "stream_pull": (handle, c_int, array, c_void_p),
        "stream_report": (handle, new_text),
        "job_take_pinned": (handle, c_int64, new_handle),
        "pinned_create": (handle, c_int64, new_handle),
        "arrays_overlap": (array, array, POINTER(c_int)),
        "decoder_create": (array, POINTER(CLink), c_int, Lookup, new_handle),
        "decoder_values": (handle, array, POINTER(c_int)),
    }
    for name, arguments in with_status.items():
        getattr(loaded, f"refocal_{name}").argtypes = arguments
    for kind in ("context", "pipeline", "job", "stream", "decoder", "pinned"):
        destroy = getattr(loaded, f"refocal_{kind}_destroy")
        destroy.argtypes, destroy.restype = (handle,), None
    loaded.refocal_pinned_data.argtypes, loaded.refocal_pinned_data.restype = (handle,), c_void_p
    loaded.refocal_version.restype = loaded.refocal_error_message.restype = text
    return loaded


library = _load()
# It never waits, and winning the GIL back from a thread that pushes would take far longer than the call.
stream_output = ctypes.PYFUNCTYPE(
    c_int, c_void_p, c_int, POINTER(c_char_p), POINTER(CArray), POINTER(c_int), POINTER(c_int64)
)(("refocal_stream_output", library))


class Handle(c_void_p):
    """Owns what a function of the library has put into it."""

    # Held by the class, since a module's names may be gone when Python exits.
    destroy: "ctypes._NamedFuncPointer"
    # Neither the engine's threads nor CUDA's state survive a fork, and destroying what they served would hang.
    is_forked_after_start = False

    def __del__(self) -> None:
        if not self.is_forked_after_start:
            self.destroy(self)


class ContextHandle(Handle):
    destroy = library.refocal_context_destroy


class PipelineHandle(Handle):
    destroy = library.refocal_pipeline_destroy


class JobHandle(Handle):
    destroy = library.refocal_job_destroy


class StreamHandle(Handle):
    destroy = library.refocal_stream_destroy


class DecoderHandle(Handle):
    destroy = library.refocal_decoder_destroy


class PinnedHandle(Handle):
    destroy = library.refocal_pinned_destroy


def check(status: int) -> None:
    if status == CANCELLED:
        raise KeyboardInterrupt
    if status != OK:
        message = library.refocal_error_message().decode(errors="replace")
        raise (InputError if status == BAD_INPUT else RunError)(message)


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InputError(f"{text!r} has a null character")
    return encoded
