"""Times Stolt's migration of a plane of traces on the GPU, beside two CuPy versions of the same method.

Both have Refocal's grids, its four-tap interpolation and its order of transforms, and keep only the band. They
put the frequency axis first meanwhile, as CuPy is far slower at transforming leading axes.
"""

import argparse
import functools
import math

import cupy
import cupyx.scipy.fft as fft
import numpy as np
import refocal
from figures import record
from resident import GpuArray, describe_gpu, relative_error, time_calls, time_untuned

SAMPLES = 1024
RATE = 12.5e6
LOW, HIGH = 1e6, 4e6
TAPER = (HIGH - LOW) / 8
SPACING = 0.25e-3
SPEED = 1480.0
PIPELINE = f"""
[[stage]]
type = "focus"
method = "stolt"
sample_rate = {RATE}
band = [{LOW}, {HIGH}]
spacing = [{SPACING}, {SPACING}]
speed = {SPEED}
pad = 2
demean = false
"""

PADDED = 2 * SAMPLES
PERIOD = PADDED * SPEED / (2 * RATE)
FIRST_BIN = int(LOW / RATE * PADDED) - 4
BINS = int(HIGH / RATE * PADDED) + 5 - FIRST_BIN
WAVENUMBERS = math.ceil(2 * HIGH / SPEED * PERIOD) + 1
BETA = 9.0
BESSEL = " + y * (".join(f"{math.factorial(n) ** -2:e}f" for n in range(13)) + ")" * 12

# For one wavenumber: where its taps start, their weights, and the gain of their sum.
REMAPPING = f"""
const double kz = int(i) / plane * {1 / PERIOD};
const double k = sqrt(kz * kz + across);
const double frequency = k * {SPEED / 2};
const float inside = fmin(frequency - {LOW}, {HIGH} - frequency) * {1 / TAPER};
int first = int(i) % plane;
float weight[4] = {{}};
complex<float> gain = 0;
if (inside > 0) {{
  const double position = frequency * {PADDED / RATE};
  const float fraction = position - floor(position);
  first += (int(position) - {FIRST_BIN + 1}) * plane;
  for (int tap = 0; tap < 4; ++tap) {{
    const float y = {BETA**2 / 4}f * (1 - (fraction + 1 - tap) * (fraction + 1 - tap) / 4);
    weight[tap] = {BESSEL};
  }}
  const float slope = __sinf({math.pi / 2}f * fminf(inside, 1));
  const double turns = frequency * {-SAMPLES / 2 / RATE};
  const float angle = {2 * math.pi}f * float(turns - rint(turns));
  gain = complex<float>(__cosf(angle), __sinf(angle)) * (slope * slope * float(kz) / float(k) * scale);
}}
"""


class KernelCupy:
    """With the remapping as one hand-written CUDA kernel."""

    def __init__(self, side: int) -> None:
        self._side = side
        squares = cupy.fft.fftfreq(2 * side, SPACING) ** 2
        self._across = cupy.broadcast_to(squares[:, None] + squares, (WAVENUMBERS, 2 * side, 2 * side))
        self._remapping = f"const int plane = {4 * side**2};" + REMAPPING
        self._scale = np.float32(SPEED / (RATE * PERIOD * (2 * side) ** 2))
        root = np.sqrt(BETA**2 - (4 * np.pi * (np.arange(SAMPLES) - SAMPLES // 2) / PADDED) ** 2)
        self._emphasis = cupy.asarray(root / (4 * np.sinh(root)), cupy.float32)
        self._kernel = cupy.ElementwiseKernel(
            "raw complex64 spectra, float64 across, float32 scale",
            "complex64 result",
            self._remapping + "complex<float> sum = 0;"
            "if (inside > 0) for (int tap = 0; tap < 4; ++tap) sum += spectra[first + tap * plane] * weight[tap];"
            "result = sum * gain;",
        )

    def _remap(self, spectra: GpuArray) -> GpuArray:
        return self._kernel(spectra.ravel(), self._across, self._scale)

    def __call__(self, traces: GpuArray) -> GpuArray:
        side, half = self._side, SAMPLES // 2
        work = cupy.zeros((side, side, PADDED), cupy.float32)
        cupy.multiply(traces[..., half:], self._emphasis[half:], out=work[..., :half])
        cupy.multiply(traces[..., :half], self._emphasis[:half], out=work[..., -half:])
        band = fft.rfft(work)[..., FIRST_BIN : FIRST_BIN + BINS].transpose(2, 0, 1)
        work = fft.fft2(band, (2 * side, 2 * side), overwrite_x=True)
        work = fft.ifft2(self._remap(work), norm="forward", overwrite_x=True)
        work = fft.ifft(work[:, :side, :side].transpose(1, 2, 0), PADDED, norm="forward", overwrite_x=True)
        return cupy.ascontiguousarray(work[..., :SAMPLES])


class ArrayCupy(KernelCupy):
    """With array operations alone. Its tables of indices and weights are made outside the timing."""

    def __init__(self, side: int) -> None:
        super().__init__(side)
        self._first, self._gains, *self._weights = cupy.ElementwiseKernel(
            "float64 across, float32 scale",
            "int32 index, complex64 factor, float32 a, float32 b, float32 c, float32 d",
            self._remapping
            + "index = first, factor = gain, a = weight[0], b = weight[1], c = weight[2], d = weight[3];",
        )(self._across, self._scale)
        self._join = cupy.fuse(kernel_name="join")(
            lambda g, a, b, c, d, p, q, r, s: g * (a * p + b * q + c * r + d * s)
        )

    def _remap(self, spectra: GpuArray) -> GpuArray:
        taps = [spectra[tap:].ravel().take(self._first) for tap in range(4)]
        return self._join(self._gains, *self._weights, *taps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512, help="traces along y and x: a power of two, up to 512")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    traces = cupy.random.default_rng(0).standard_normal((arguments.side, arguments.side, SAMPLES), cupy.float32)
    print(f"{describe_gpu()}, {traces.shape}")
    ours, image = time_untuned(refocal.Pipeline.parse(PIPELINE), traces, arguments.repeats)
    print(f"{1e3 * ours:8.1f} ms  Refocal")
    for name, peer in (("array operations", ArrayCupy), ("a CUDA kernel", KernelCupy)):
        cupy.get_default_memory_pool().free_all_blocks()
        seconds, result = time_calls(functools.partial(peer(arguments.side), traces), arguments.repeats)
        error = relative_error(result, image)
        print(f"{1e3 * seconds:8.1f} ms  CuPy with {name}; they differ by {error:.1e}")
        if not error < 1e-2:
            raise SystemExit("the results differ")
        record("Stolt", f"CuPy with {name}", seconds / ours)


if __name__ == "__main__":
    main()
