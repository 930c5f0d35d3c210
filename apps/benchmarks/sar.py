"""Times backprojection of a spaceborne SAR phase history on the GPU, beside a CuPy kernel with double geometry."""

import argparse
import functools
import math

import cupy
import cupyx.scipy.fft as fft
import numpy as np
import refocal
from figures import record
from resident import GpuArray, describe_gpu, relative_error, time_calls, time_refocal, time_untuned

LIGHT = 299792458.0
FREQUENCIES = 8192
FIRST, LAST = 9.3e9, 9.9e9
STEP = (LAST - FIRST) / (FREQUENCIES - 1)
RESOLUTION = LIGHT / (2 * STEP * FREQUENCIES)
RANGE = 700e3
TABLE = 16 * FREQUENCIES
PULSES_AT_ONCE = 128
LEAST_DECIBELS = 80


class Scene:
    """A straight pass at 45 degrees of incidence, long enough to resolve as much along the track as in range."""

    def __init__(self, side: int, pulses: int, heading: float) -> None:
        track = np.linspace(-0.5, 0.5, pulses) * RANGE * LIGHT / (FIRST + LAST) / RESOLUTION
        ground = (-RANGE / math.sqrt(2) + 1j * track) * np.exp(1j * math.radians(heading))
        self.antenna = np.stack([ground.real, ground.imag, np.full(pulses, RANGE / math.sqrt(2))], -1)
        self.ranges = np.linalg.norm(self.antenna, axis=1)
        self.edge = RESOLUTION * (side - 1) / 2
        self.side = side

    def pipeline(self) -> refocal.Pipeline:
        grid = {"from": -self.edge, "to": self.edge, "count": self.side}
        return refocal.Pipeline().focus(
            "backproject",
            frequency=[FIRST, LAST],
            speed=LIGHT,
            rx=self.antenna,
            reference_range=self.ranges,
            x=grid,
            y=grid,
        )


class DoubleCupy:
    """Refocal's tables and linear interpolation, with every range and phase found in double precision."""

    def __init__(self, scene: Scene) -> None:
        self._geometry = cupy.asarray(np.column_stack([scene.antenna, scene.ranges]))
        self._axis = cupy.linspace(-scene.edge, scene.edge, scene.side)
        droop = np.sinc((np.arange(FREQUENCIES) - FREQUENCIES // 2) / TABLE) ** 2
        self._emphasis = cupy.asarray(1 / (FREQUENCIES * droop), cupy.float32)
        self._add = cupy.ElementwiseKernel(
            "float64 x, float64 y, raw float64 geometry, raw complex64 tables, int32 pulses",
            "complex64 image",
            f"""
            complex<float> sum = 0;
            for (int pulse = 0; pulse < pulses; ++pulse) {{
              const double dx = x - geometry[4 * pulse], dy = y - geometry[4 * pulse + 1], dz = geometry[4 * pulse + 2];
              const double range = sqrt(dx * dx + dy * dy + dz * dz) - geometry[4 * pulse + 3];
              const double position = range * {2 * STEP * TABLE / LIGHT};
              const double turns = range * {2 * (FIRST + STEP * (FREQUENCIES // 2)) / LIGHT};
              const int below = floor(position);
              const complex<float> before = tables[pulse * {TABLE} + (below & {TABLE - 1})];
              const complex<float> after = tables[pulse * {TABLE} + ((below + 1) & {TABLE - 1})];
              const float angle = {2 * math.pi}f * float(turns - rint(turns));
              const complex<float> rotation(__cosf(angle), __sinf(angle));
              sum += (before + (after - before) * float(position - below)) * rotation;
            }}
            image += sum;""",
        )

    def __call__(self, history: GpuArray) -> GpuArray:
        half = FREQUENCIES // 2
        image = cupy.zeros((len(self._axis),) * 2, cupy.complex64)
        for first in range(0, len(history), PULSES_AT_ONCE):
            block = history[first : first + PULSES_AT_ONCE] * self._emphasis
            tables = cupy.zeros((len(block), TABLE), cupy.complex64)
            tables[:, :half], tables[:, -half:] = block[:, half:], block[:, :half]
            tables = fft.ifft(tables, norm="forward", overwrite_x=True)
            self._add(
                self._axis, self._axis[:, None], self._geometry[first:].ravel(), tables.ravel(), len(block), image
            )
        return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=8192, help="pixels along y and x")
    parser.add_argument("--pulses", type=int, default=4096)
    parser.add_argument("--heading", type=float, nargs="+", default=[0, 30], help="of the track against y, in degrees")
    arguments = parser.parse_args()
    parts = cupy.random.default_rng(0).standard_normal((arguments.pulses, 2 * FREQUENCIES), cupy.float32)
    history = parts.view(cupy.complex64)
    work = arguments.side**2 * arguments.pulses / 1e9
    print(describe_gpu())
    for heading in arguments.heading:
        scene = Scene(arguments.side, arguments.pulses, heading)
        timer = time_untuned if heading == arguments.heading[0] else time_refocal
        ours, image = timer(scene.pipeline(), history, 2)
        seconds, expected = time_calls(functools.partial(DoubleCupy(scene), history), 1)
        decibels = -20 * math.log10(relative_error(image, expected))
        print(f"Heading {heading}, in G pixel-pulses/s: Refocal {work / ours:.0f} ({ours:.3f} s), ", end="")
        print(f"CuPy {work / seconds:.0f} ({seconds:.3f} s); they are {decibels:.1f} dB apart")
        if not decibels >= LEAST_DECIBELS:
            raise SystemExit("the results differ")
    record("SAR backprojection", "a CuPy kernel in double", seconds / ours)


if __name__ == "__main__":
    main()
