"""Each stage as a function.

Beside a stage's options, each takes the engine's settings, and `out`, `report` and `progress` as Pipeline.run does.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, view_of
from ._job import Job
from ._library import ROW_MAJOR, JobHandle, encode, library
from ._options import Option
from ._pipeline import Axes, ConvolutionShape, FocusMethod, Pipeline, Reduction, map_in_place
from ._watcher import ProgressFunction, Watcher


def _once(x: Array, options: dict[str, Option], add: Callable[..., Pipeline], *leading: Option) -> Array:
    for_run = {name: options.pop(name) for name in ("out", "report", "progress") if name in options}
    return add(Pipeline(), *leading, **options).run(x, **for_run)


def convolve(x: Array, kernel: Option, shape: ConvolutionShape = "full", **options: Option) -> Array:
    """Convolves the last axes with a kernel of one to three axes. The others are a batch.

    `kernel` may also be "file.h5:/dataset", or a table such as {"gaussian": 1.5, "size": 7}.
    Options: boundary, correlate, axes, method.
    """
    return _once(x, options, Pipeline.convolve, kernel, shape)


def gaussian(
    x: Array,
    sigma: float | Sequence[float] = 0.5,
    *,
    filter_size: int | Sequence[int] | None = None,
    padding: str | Literal[0] = "replicate",
    **options: Option,
) -> Array:
    """Smooths each image, or with three sigmas each volume, as MATLAB's imgaussfilt does.

    `padding` is a boundary of convolve, whose options it also takes, or 0. Integers keep their type, and those wider
    than 16 bits are smoothed in double.
    """
    dtype = view_of(x, "the input").dtype
    options.setdefault("boundary", "zero" if padding == 0 else padding)

    def add(empty: Pipeline, /, **given: Option) -> Pipeline:
        is_integer = dtype.kind in "iu"
        start = Pipeline(precision="double") if is_integer and dtype.itemsize > 2 else empty
        smoothing = start.convolve({"gaussian": sigma, "size": filter_size}, **given)
        return smoothing.cast(dtype) if is_integer else smoothing

    return _once(x, options, add)


def focus(x: Array, /, method: FocusMethod, **options: Option) -> Array:
    """Focuses holograms, or ultrasound or radar traces. Units are SI, and the report has the result's coordinates.

    "angular-spectrum" propagates fields (..., y, x):
        wavelength, spacing, distance, index, pad, band_limit; for distance="auto": search, metric, goal, roi,
        and the report has distance, scores and score_distances.
    "stolt" migrates pulse-echo traces on a regular line (..., x, t) or plane (..., y, x, t):
        sample_rate, start_time, band, taper, carrier, demean, spacing, speed, thickness, z, pad.
    "backproject" sums traces (..., t) of any geometry:
        sample_rate, start_time, band, taper, carrier, demean, frequency, speed, rx, tx, tx_direction, tx_delay,
        reference_range, weights, x, y, z, points, f_number, tx_f_number.
    """
    return _once(x, options, Pipeline.focus, method)


def bandpass(
    x: Array, band: Sequence[float] | None = None, sample_rate: float | None = None, **options: Option
) -> Array:
    """Keeps the band (low, high) along the last axis, in hertz. Options: taper, analytic, boundary."""
    return _once(x, options, Pipeline.bandpass, band, sample_rate)


def fft(x: Array, axes: Axes | None = None, **options: Option) -> Array:
    """The discrete Fourier transform along `axes`, by default the last. Options: inverse, shift."""
    return _once(x, options, Pipeline.fft, axes)


def demodulate(x: Array, radius: float, **options: Option) -> Array:
    """Shifts a carrier to 0, and keeps what lies within `radius` cycles a sample.

    Options: axes, carrier, taper, boundary.
    """
    return _once(x, options, Pipeline.demodulate, radius)


def demean(x: Array, axes: Axes | None = None, **options: Option) -> Array:
    """Subtracts the mean over `axes`, by default the last."""
    return _once(x, options, Pipeline.demean, axes)


def reduce(x: Array, op: Reduction, axes: Axes, **options: Option) -> Array:
    """Takes the sum, mean, maximum or minimum over `axes`, and drops them."""
    return _once(x, options, Pipeline.reduce, op, axes)


def transpose(x: Array, order: Axes | None = None, **options: Option) -> Array:
    """Makes the axes in `order` the last ones. By default it swaps the last two."""
    return _once(x, options, Pipeline.transpose, order)


def select(x: Array, index: Option, **options: Option) -> Array:
    """Indexes by integers, slices and ..., given as numpy.s_[..., ::2] or as the text "[..., ::2]"."""
    return _once(x, options, Pipeline.select, index)


def complex(x: Array, axis: int | None = None, **options: Option) -> Array:
    """Joins real and imaginary parts that lie along `axis`, by default the last. Option: conjugate."""
    return _once(x, options, Pipeline.complex, axis)


def rescale(x: Array, to: Option = None, **options: Option) -> Array:
    """Maps each frame to 0 to 1, or to the whole of the integer type `to`. Options: range, db, per, axes."""
    return _once(x, options, Pipeline.rescale, to)


def map(expr: str, x: Array, /, **options: Option) -> Array:
    """Evaluates an element-wise expression in MATLAB's syntax, in one pass.

    Its further inputs are keywords, or where a name is taken, in `inputs={"out": array}`.
    """
    return _once(x, options, lambda _, /, **given: map_in_place(expr, given))


def cast(x: Array, to: Option, **options: Option) -> Array:
    """Changes the type. Integers are rounded, with halves away from zero, and saturate."""
    return _once(x, options, Pipeline.cast, to)


def cuda(x: Array, source: str | Path, entry: str, **options: Option) -> Array:
    """Streams x through the kernel `entry` of your own .cu file. Options: halo, boundary, parameters."""
    return _once(x, options, Pipeline.cuda, source, entry)


def run(file: str | Path, x: Array, **options: Option) -> Array:
    """Runs a pipeline file on an array. The engine's settings win over the file's."""
    return Pipeline.load(file).run(x, **options)


def read(address: str | Path, *, progress: ProgressFunction | None = None) -> NDArray[Any]:
    """Reads "file[:/dataset]" in its own type, from any file that the command takes."""
    watcher, handle = Watcher(), JobHandle()
    watcher.check(library.refocal_prepare_read(encode(address), ROW_MAJOR, watcher.monitor, handle))
    job = Job(handle, [])
    array = np.empty(job.shape, job.dtype)
    job.run(None, array, progress)
    return array
