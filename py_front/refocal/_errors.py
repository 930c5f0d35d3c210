"""What Refocal raises and warns of."""

import sys
import warnings


class Error(Exception):
    """Any error of Refocal's own."""


class InputError(Error, ValueError):
    """An option, shape, pipeline or file is wrong. Nothing was written."""


class RunError(Error, RuntimeError):
    """The GPU or a disk failed, or memory ran out."""


class RefocalWarning(UserWarning):
    """The options look like a mistake, a stage made or spread NaNs, or a cast could not hold some values."""


class NoGpuWarning(RefocalWarning):
    """No GPU can be used, so Refocal computes on the CPU."""


def warn(message: str, category: type[RefocalWarning] = RefocalWarning) -> None:
    """Names the line that called into this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
