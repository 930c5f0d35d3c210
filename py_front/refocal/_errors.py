"""What Refocal raises and warns of."""

import sys
import warnings


class Error(Exception):
    """Any error of Refocal's own."""


class InputError(Error, ValueError):
    """A wrong option, shape, pipeline or file. Nothing was written."""


class RunError(Error, RuntimeError):
    """The GPU, a disk or an allocation failed."""


class RefocalWarning(UserWarning):
    """A likely slip in the options, or NaNs that a stage made or spread."""


class NoGpuWarning(RefocalWarning):
    """No GPU can be used, so the CPU is."""


def warn(message: str, category: type[RefocalWarning] = RefocalWarning) -> None:
    """Names the line that called into this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
