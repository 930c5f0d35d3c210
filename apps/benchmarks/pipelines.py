"""Times five whole pipelines on a GPU, beside CuPy with kernels written for each, and transforms that work in place."""

import cupy
import numpy as np
from cupyx.scipy import fft
from gpu_contest import (
    CONTEST,
    SPACING,
    WAVELENGTH,
    complex_noise,
    into_one_array,
    noise,
    run_sections,
    transfer_function,
)
from refocal import Pipeline
from resident import GpuArray

PEER = "CuPy"


def tomography() -> None:
    """Optical coherence tomography: background, window and dispersion, transform, and the near half in decibels."""
    samples = 2048
    spectra = cupy.random.randint(0, 4096, (131072, samples), dtype=cupy.uint16)
    background = 2048 + noise(samples)
    window = (cupy.hanning(samples) * cupy.exp(20j * cupy.linspace(-1, 1, samples) ** 2)).astype("c8")
    pipeline = Pipeline().map("(x - b) .* w", b=background.get(), w=window.get()).fft().select(np.s_[:, :1024])
    before = cupy.ElementwiseKernel("uint16 x, float32 b, complex64 w", "complex64 y", "y = w * (x - b)")
    after = cupy.ElementwiseKernel("complex64 x", "float32 y", "y = 10 * log10f(norm(x))")
    CONTEST.compare(
        "OCT",
        into_one_array(pipeline.map("20 * log10(abs(x))"), spectra),
        PEER,
        lambda: after(fft.fft(before(spectra, background, window), overwrite_x=True)[:, :1024]),
    )


def range_doppler() -> None:
    """Radar: a matched filter along each pulse, a window and a centred transform across the pulses, and decibels."""
    pulses, samples, taps, size = 512, 3840, 257, 4096
    echoes, chirp = complex_noise(64, pulses, samples), cupy.exp(0.01j * (cupy.arange(taps) - 128) ** 2).astype("c8")
    window = cupy.hamming(pulses).astype("f4")[:, None]
    pipeline = Pipeline().convolve(chirp.get()).map("x .* w", w=window.get()).fft(1, shift=True)
    gains = (cupy.fft.fft(chirp, size) / size).astype("c8")
    # Signs that alternate centre the spectrum for nothing.
    centring = window * (-1) ** cupy.arange(pulses, dtype="f4")[:, None]
    after = cupy.ElementwiseKernel("complex64 x", "float32 y", "y = 10 * log10f(norm(x))")

    def by_hand() -> GpuArray:
        spectra = fft.fft(echoes, size)
        spectra *= gains
        compressed = fft.ifft(spectra, norm="forward", overwrite_x=True)[..., 128 : 128 + samples]
        return after(fft.fftn(compressed * centring, axes=(1,), overwrite_x=True))

    CONTEST.compare("Range-Doppler map", into_one_array(pipeline.map("20 * log10(abs(x))"), echoes), PEER, by_hand)


def envelope() -> None:
    """Ultrasound: the analytic signal of each line, and its magnitude over 60 dB in bytes."""
    samples, peak = 2048, 8192
    lines = (1000 * noise(131072, samples)).astype(cupy.int16)
    pipeline = Pipeline().bandpass(analytic=True).rescale(np.uint8, db=60, range=[0, peak])
    gains = cupy.zeros(samples, "f4")
    gains[: samples // 2 + 1] = 2 / samples
    gains[[0, samples // 2]] = 1 / samples
    show = cupy.ElementwiseKernel(
        "complex64 x", "uint8 y", f"y = roundf(255 * __saturatef(1 + log10f(norm(x) / {peak**2}) / 6))"
    )

    def by_hand() -> GpuArray:
        spectra = fft.fft(lines.astype("c8"), overwrite_x=True)
        spectra *= gains
        return show(fft.ifft(spectra, norm="forward", overwrite_x=True))

    CONTEST.compare("B-mode envelope", into_one_array(pipeline, lines), PEER, by_hand, 1e-3)


def depth_projection() -> None:
    """Particle holography: each hologram at 32 depths, and each pixel's least amplitude."""
    side, depths = 1024, np.linspace(-0.004, -0.008, 32)
    holograms = 4 + noise(8, side, side)
    pipeline = Pipeline().focus("angular-spectrum", pad="none", wavelength=WAVELENGTH, spacing=SPACING, distance=depths)
    gains = cupy.stack([transfer_function(side, side, depth) for depth in depths]) / side**2
    darkest = cupy.RawKernel(
        f"""extern "C" __global__ void darkest(const float2* x, float* y) {{
          const size_t i = blockIdx.x * 256 + threadIdx.x;
          float least = 1e30f;
          for (int plane = 0; plane < {len(depths)}; ++plane) {{
            const float2 z = x[(blockIdx.y * {len(depths)} + plane) * {side**2}ull + i];
            least = fminf(least, z.x * z.x + z.y * z.y);
          }}
          y[blockIdx.y * {side**2} + i] = sqrtf(least);
        }}""",
        "darkest",
    )

    def by_hand() -> GpuArray:
        planes = fft.ifft2(fft.fft2(holograms.astype("c8"))[:, None] * gains, norm="forward", overwrite_x=True)
        result = cupy.empty_like(holograms)
        darkest((side**2 // 256, len(holograms)), (256,), (planes, result))
        return result

    ours = into_one_array(pipeline.map("abs(x)").reduce("min", 1), holograms)
    CONTEST.compare("Depth projection", ours, PEER, by_hand)


def deconvolution() -> None:
    """Microscopy: ten rounds of Richardson and Lucy's method, with a measured PSF of 15 x 15."""
    side, rounds = 1024, 10
    frames = 100 + 10 * noise(64, side, side)
    psf = np.random.default_rng(0).random((15, 15), np.float32)
    psf /= psf.sum()
    body = (
        Pipeline()
        .convolve(psf, boundary="circular")
        .map("input ./ x")
        .convolve(psf, boundary="circular", correlate=True)
        .map("estimate .* x")
    )
    centred = cupy.roll(cupy.pad(cupy.asarray(psf), (0, side - 15)), (-7, -7), (0, 1))
    gains = fft.rfft2(centred) / side**2

    def blur(images: GpuArray, by: GpuArray) -> GpuArray:
        spectra = fft.rfft2(images)
        spectra *= by
        return fft.irfft2(spectra, norm="forward", overwrite_x=True)

    def by_hand() -> GpuArray:
        estimate, mirrored = frames, gains.conj()
        for _ in range(rounds):
            estimate = estimate * blur(frames / blur(estimate, gains), mirrored)
        return estimate

    ours = into_one_array(Pipeline().repeat(rounds, body, name="estimate"), frames)
    CONTEST.compare("Richardson-Lucy", ours, PEER, by_hand)


if __name__ == "__main__":
    run_sections(tomography, range_doppler, envelope, depth_projection, deconvolution)
