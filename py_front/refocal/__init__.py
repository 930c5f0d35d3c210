"""Convolves and focuses batches of signals and images that are larger than a GPU's memory.

Each stage is a function, and a method of Pipeline. They take arrays of NumPy, CuPy and PyTorch, and datasets of h5py.
"""

from ._context import reset
from ._errors import Error, InputError, NoGpuWarning, RefocalWarning, RunError
from ._functions import (
    bandpass,
    cast,
    complex,
    convolve,
    cuda,
    demean,
    demodulate,
    fft,
    focus,
    gaussian,
    map,
    read,
    reduce,
    rescale,
    run,
    select,
    transpose,
)
from ._library import library as _library
from ._machine import Check, Gpu, devices, doctor
from ._pipeline import Pipeline
from ._report import Axis, Report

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
    "bandpass",
    "cast",
    "complex",
    "convolve",
    "cuda",
    "demean",
    "demodulate",
    "devices",
    "doctor",
    "fft",
    "focus",
    "gaussian",
    "map",
    "read",
    "reduce",
    "rescale",
    "reset",
    "run",
    "select",
    "transpose",
]
