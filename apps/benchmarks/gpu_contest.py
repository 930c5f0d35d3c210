"""What the benchmarks of users' jobs on a GPU share."""

import sys
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
import refocal
from contest import Call, Contest
from resident import GpuArray, describe_gpu

CONTEST = Contest(cupy.cuda.Device().synchronize)
WAVELENGTH, SPACING, DISTANCE = 633e-9, 3.45e-6, -0.004
OPTICS: dict[str, Any] = {"wavelength": WAVELENGTH, "spacing": SPACING, "distance": DISTANCE}


def noise(*shape: int) -> GpuArray:
    return cupy.random.standard_normal(shape, dtype=cupy.float32)


def complex_noise(*shape: int) -> GpuArray:
    return noise(*shape[:-1], 2 * shape[-1]).view(cupy.complex64)


def transfer_function(rows: int, columns: int, distance: float = DISTANCE) -> GpuArray:
    along_y, along_x = (cupy.fft.fftfreq(size, SPACING) ** 2 for size in (rows, columns))
    axial = cupy.sqrt(WAVELENGTH**-2 - along_y[:, None] - along_x)
    return cupy.exp(2j * np.pi * distance * (axial - 1 / WAVELENGTH)).astype(cupy.complex64)


def into_one_array(pipeline: refocal.Pipeline, samples: GpuArray) -> Call:
    """The result is made beforehand, as the peers' come from a pool."""
    result = pipeline.run(samples)
    result.fill(0)
    return lambda: pipeline.run(samples, out=result)


def run_sections(*sections: Callable[[], None]) -> None:
    """Runs those that the command line names, or all."""
    print(describe_gpu())
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
        refocal.reset()
        cupy.fft.config.get_plan_cache().clear()
        cupy.get_default_memory_pool().free_all_blocks()
