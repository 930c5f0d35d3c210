"""Filters and focuses large stacks of signals and images, on an NVIDIA GPU or the CPU.

Each stage, such as `convolve` or `focus`, is a function that takes your array first and returns the result. To run
several in one trip to the GPU, chain them as methods of a `Pipeline`. The input may be an array of NumPy, CuPy or
PyTorch, or a dataset of h5py, and it may be larger than the GPU's memory.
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
