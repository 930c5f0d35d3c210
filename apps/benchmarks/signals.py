"""Times signal jobs on a GPU, beside the fastest of several ways to do each with CuPy, PyTorch and cuFFT."""

from collections.abc import Callable

import cupy
import cupyx.scipy.signal
import numpy as np
import scipy.signal
import torch
from contest import Call, relative_error
from gpu_contest import CONTEST, into_one_array, noise, run_sections
from refocal import Pipeline
from resident import GpuArray

# A loop over pieces of these sizes, in samples, can keep what lies between its kernels in the cache.
PIECES = (1 << 21, 1 << 23, 1 << 30)
TOLERANCE = 1e-4
DECIBELS = cupy.ElementwiseKernel("complex64 x", "float32 y", "y = 10 * log10f(norm(x))")

# A thread keeps one position's 20 weights in registers for 32 lines. Their samples are mirrored at the ends.
INTERPOLATE = cupy.RawKernel(
    """
extern "C" __global__ void interpolate(const unsigned short* x, const int* first, const float* weights,
                                       const float2* gains, float2* y) {
  const int n = 2048, j = blockIdx.y * blockDim.x + threadIdx.x, from = first[j] + 16;
  __shared__ float line[n + 32];
  const int begin = first[j - threadIdx.x] + 16, end = first[j - threadIdx.x + blockDim.x - 1] + 36;
  const float2 gain = gains[j];
  float w[20];
  for (int k = 0; k < 20; ++k) w[k] = weights[k * n + j];
  for (long long row = blockIdx.x * 32; row < blockIdx.x * 32 + 32; ++row) {
    for (int i = begin + threadIdx.x; i < end; i += blockDim.x)
      line[i] = x[row * n + (i < 16 ? 15 - i : i - 16 < n ? i - 16 : 2 * n + 15 - i)];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 20; ++k) sum += w[k] * line[from + k];
    y[row * n + j] = {sum * gain.x, sum * gain.y};
    __syncthreads();
  }
}""",
    "interpolate",
)


def beside_fastest(job: str, ours: Call, peers: dict[str, Call]) -> None:
    """A peer counts only if it gives the same result."""
    seconds = {}
    for name, peer in peers.items():
        error = relative_error(cupy.asarray(peer()), ours())
        time = CONTEST.seconds(peer)
        print(f"  {name}: {1e3 * time:.3f} ms, differs by {error:.0e}")
        if error <= TOLERANCE:
            seconds[name] = time
        cupy.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()
    fastest = min(seconds, key=seconds.__getitem__)
    CONTEST.ratio(job, ours, fastest, peers[fastest])


def in_pieces(work: Callable[[GpuArray, GpuArray], object], rows: GpuArray, result: GpuArray, count: int) -> Call:
    def loop() -> GpuArray:
        for first in range(0, len(rows), count):
            work(rows[first : first + count], result[first : first + count])
        return result

    return loop


def tensor(array: GpuArray) -> torch.Tensor:
    return torch.as_tensor(array, device="cuda")


def tomograms() -> None:
    lines, pixels = 262144, 2048
    spectra = cupy.random.randint(0, 4096, (lines, pixels), dtype=cupy.uint16)
    even = np.linspace(0, 1, pixels)
    positions, phase = (pixels - 1) * (even - 0.17 * even * (1 - even)), np.exp(-20j * (even - 0.5) ** 2)
    pipeline = Pipeline().resample(positions=positions).map("x .* p", p=phase.astype("c8"))
    ours = into_one_array(pipeline.fft(window="hann", onesided=True).map("20 * log10(abs(x))"), spectra)

    first = np.floor(positions).astype("i4") - 9
    distances = first + np.arange(20)[:, None] - positions
    weights = np.sinc(distances) * np.i0(6.25 * np.sqrt(1 - (distances / 10) ** 2))
    gains = (phase * scipy.signal.get_window("hann", pixels)).astype("c8")
    tables = [cupy.asarray(table) for table in (first, (weights / weights.sum(0)).astype("f4"), gains)]
    result = cupy.empty((lines, pixels // 2 + 1), cupy.float32)

    def by_kernel(rows: GpuArray, out: GpuArray) -> None:
        fields = cupy.empty(rows.shape, cupy.complex64)
        INTERPOLATE((len(rows) // 32, pixels // 256), (256,), (rows, *tables, fields))
        DECIBELS(cupy.fft.fft(fields)[:, : out.shape[1]], out)

    # All but the decibels is one matrix. Tensor cores multiply by it in TF32, if that is accurate enough.
    matrix = pipeline.fft(window="hann", length=pixels, onesided=True).run(cupy.eye(pixels, dtype=cupy.float32))
    parts = tensor(cupy.pad(matrix, ((0, 0), (0, 7))).view(cupy.float32))

    def by_matrix() -> GpuArray:
        torch.backends.cuda.matmul.allow_tf32 = True
        product = cupy.asarray(tensor(spectra.astype(cupy.float32)) @ parts)
        torch.backends.cuda.matmul.allow_tf32 = False
        return DECIBELS(product.view(cupy.complex64)[:, : result.shape[1]], result)

    peers = {
        f"a kernel and cuFFT, {lines} lines at a time": in_pieces(by_kernel, spectra, result, lines)
        for lines in (min(size // pixels, len(spectra)) for size in PIECES)
    }
    beside_fastest("OCT", ours, peers | {"one matrix in PyTorch": by_matrix})


def spectrogram() -> None:
    length, step, signals = 1024, 256, noise(256, 1 << 20)
    pipeline = Pipeline().frame(length, step).fft(window="hann", onesided=True).map("20 * log10(abs(x))")
    ours = into_one_array(pipeline, signals)
    window, result = cupy.asarray(scipy.signal.get_window("hann", length), cupy.float32), cupy.empty_like(ours())

    def by_hand(rows: GpuArray, out: GpuArray) -> None:
        frames = cupy.asarray(tensor(rows).unfold(1, length, step) * tensor(window))
        DECIBELS(cupy.fft.rfft(frames), out)

    def by_stft() -> GpuArray:
        spectra = torch.stft(tensor(signals), length, step, window=tensor(window), center=False, return_complex=True)
        return DECIBELS(cupy.asarray(spectra.transpose(1, 2)), result)

    peers = {
        f"a loop over cuFFT, {count} signals at a time": in_pieces(by_hand, signals, result, count)
        for count in (min(size >> 20, len(signals)) for size in PIECES)
    }
    beside_fastest("Spectrogram", ours, peers | {"PyTorch's stft": by_stft})


def decimation() -> None:
    down, signals = 64, noise(64, 1 << 22)
    taps = scipy.signal.firwin(20 * down + 1, 1 / down, window=("kaiser", 5)).astype("f4")
    on_gpu, phases = cupy.asarray(taps), cupy.asarray(np.pad(taps, (0, down - 1)).reshape(21, down))
    count = signals.shape[1] // down
    add_diagonals = cupy.ElementwiseKernel(
        "raw float32 p, int32 n",
        "float32 y",
        """float sum = 0;
        for (int q = 0, m = i % n - 10; q < 21; ++q, ++m)
          if (m >= 0 && m < n) sum += p[q * _ind.size() + i + q - 10];
        y = sum""",
    )
    result = cupy.empty((len(signals), count), cupy.float32)
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    peers: dict[str, Call] = {
        "CuPy's resample_poly": lambda: cupyx.scipy.signal.resample_poly(signals, 1, down, axis=1, window=on_gpu),
        "PyTorch's conv1d": lambda: torch.conv1d(
            tensor(signals)[:, None], tensor(on_gpu)[None, None], None, down, 10 * down
        )[:, 0],
        "a polyphase matrix in cuBLAS": lambda: add_diagonals(phases @ signals.reshape(-1, down).T, count, result),
    }
    beside_fastest("Decimation by 64", into_one_array(Pipeline().resample((1, down)), signals), peers)


def bank() -> None:
    taps, signals = 257, noise(32, 1 << 20)
    kernels = np.random.default_rng(0).standard_normal((32, taps), np.float32)
    ours = into_one_array(Pipeline().convolve(kernels, bank=True), signals)
    on_gpu, samples = cupy.asarray(kernels), signals.shape[1]

    def overlap_save(size: int, count: int) -> Call:
        step, gains = size - taps + 1, tensor(cupy.fft.rfft(on_gpu, size) / size)[:, None]
        blocks = -(-samples // step)

        def by_hand(rows: GpuArray, out: GpuArray) -> None:
            padded = torch.nn.functional.pad(tensor(rows), (taps // 2, blocks * step - samples + taps // 2))
            spectra = cupy.asarray(torch.fft.rfft(padded.unfold(1, size, step))[:, None] * gains)
            # The plan is called directly, as irfft would copy its input and scale its result.
            filtered = cupy.empty((*spectra.shape[:-1], size), cupy.float32)
            plan.fft(spectra, filtered, cupy.cuda.cufft.CUFFT_INVERSE)
            tensor(out).copy_(tensor(filtered)[..., taps - 1 :])

        plan = cupy.cuda.cufft.Plan1d(size, cupy.cuda.cufft.CUFFT_C2R, count * len(kernels) * blocks)
        loop = in_pieces(by_hand, signals, cupy.empty((len(signals), len(kernels), blocks, step), cupy.float32), count)
        return lambda: loop().reshape(len(signals), len(kernels), -1)[..., :samples]

    flipped = tensor(on_gpu[:, None, ::-1].copy())
    torch.backends.cudnn.benchmark, torch.backends.cudnn.allow_tf32 = True, False
    peers: dict[str, Call] = {
        f"overlap-save over cuFFT, in blocks of {size}": overlap_save(size, len(signals)) for size in (2048, 4096)
    }
    peers["PyTorch's conv1d"] = lambda: torch.conv1d(tensor(signals)[:, None], flipped, padding=taps // 2)
    beside_fastest("A bank of 32 filters", ours, peers)


if __name__ == "__main__":
    run_sections(tomograms, spectrogram, decimation, bank)
