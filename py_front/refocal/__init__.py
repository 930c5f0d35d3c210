"""Convolves and focuses batches of signals and images that are larger than a GPU's memory.

Each stage is a function, and a method of Pipeline. They take arrays of NumPy, CuPy and PyTorch, and datasets of h5py.
"""

from . import _stages
from ._context import reset
from ._errors import Error, InputError, NoGpuWarning, RefocalWarning, RunError
from ._functions import empty_pinned, gaussian, read, run
from ._library import library as _library
from ._machine import Check, Gpu, devices, doctor
from ._pipeline import Pipeline
from ._report import Axis, Report
from ._stages import *  # noqa: F403
from ._stream import Stream

__version__: str = _library.refocal_version().decode()

__all__ = [
    "Axis",
    "Check",
    "Error",
    "Gpu",
    "InputError",
    "NoGpuWarning",
    "Pipeline",
    "RefocalWarning",
    "Report",
    "RunError",
    "Stream",
    "devices",
    "doctor",
    "empty_pinned",
    "gaussian",
    "read",
    "reset",
    "run",
]
__all__ += _stages.__all__
