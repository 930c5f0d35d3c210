"""Times everyday jobs on a GPU, beside the few lines of CuPy or PyTorch that a user would write instead."""

import re
import subprocess
import tempfile
from pathlib import Path

import cupy
import cupyx.scipy.ndimage
import numpy as np
import refocal
import torch
from contest import Call
from defaults import Settings, grid, judge_defaults
from gpu_contest import CONTEST, OPTICS, complex_noise, into_one_array, noise, run_sections, transfer_function
from job import KERNEL, PROGRAMS
from refocal import Pipeline
from resident import GpuArray

# Rows, columns and frames.
SIZES = [(1000, 1000, 128), (1080, 1920, 64), (1944, 2592, 32), (3000, 4096, 16), (256, 256, 2048)]


def propagate(fields: GpuArray, gains: GpuArray) -> GpuArray:
    return cupy.fft.ifft2(cupy.fft.fft2(fields) * gains)


def camera() -> None:
    side = 2048
    frames = cupy.random.randint(500, 4000, (128, side, side), dtype=cupy.uint16)
    dark, flat, gains = 100 + noise(side, side), 3000 + noise(side, side), transfer_function(side, side)
    pipeline = (
        Pipeline()
        .map("(x - dark) ./ (flat - dark)", dark=dark.get(), flat=flat.get())
        .focus("angular-spectrum", pad="none", **OPTICS)
        .map("abs(x)")
        .rescale(np.uint8, range=[0, 2])
    )
    correct = cupy.ElementwiseKernel("uint16 x, float32 d, float32 f", "complex64 y", "y = (x - d) / (f - d)")
    show = cupy.ElementwiseKernel("complex64 x", "uint8 y", "y = fminf(255, roundf(127.5f * abs(x)))")

    def by_hand(raw: GpuArray) -> GpuArray:
        return show(propagate(correct(raw, dark, flat), gains))

    # A value that lies half way between two levels may round either way.
    tolerance = 1e-3
    CONTEST.compare("Camera frames", into_one_array(pipeline, frames), "CuPy", lambda: by_hand(frames), tolerance)

    def seconds_with(settings: Settings) -> float:
        call = into_one_array(pipeline.with_settings(**settings), frames)
        call()
        return CONTEST.seconds(call)

    judge_defaults(seconds_with, grid((1, 2, 4), ("32MiB", "256MiB", "4GiB")))
    one = frames[:1].get()
    CONTEST.compare(
        "One camera frame, host to host",
        lambda: pipeline.run(one),
        "CuPy",
        lambda: by_hand(cupy.asarray(one)).get(),
        tolerance,
    )


def maps() -> None:
    reals, offsets, fields = noise(256, 1024, 1024), noise(1024, 1024), complex_noise(128, 1024, 1024)
    short = cupy.ElementwiseKernel("float32 x, float32 b", "float32 y", "y = x * (b + 1) * (b + 1)")
    ours = into_one_array(Pipeline().map("x .* (b + 1).^2", b=offsets.get()), reals)
    CONTEST.compare("A short map", ours, "a CuPy kernel", lambda: short(reals, offsets))
    long = cupy.ElementwiseKernel(
        "complex64 x", "float32 y", "y = fmaxf(20 * log10f(abs(x) + 1e-6f), -60) / 2 + arg(x)"
    )
    ours = into_one_array(Pipeline().map("max(20 * log10(abs(x) + 1e-6), -60) / 2 + angle(x)"), fields)
    CONTEST.compare("A long map", ours, "a CuPy kernel", lambda: long(fields))


def padded_size(pipeline: Pipeline, rows: int, columns: int) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder:
        pipeline.save(Path(folder, "focus.toml"))
        np.save(Path(folder, "frame.npy"), np.zeros((rows, columns), np.complex64))
        command = [str(PROGRAMS / "refocal"), "plan", "focus.toml", "frame.npy", "--device", "cpu"]
        plan = subprocess.check_output(command, cwd=folder, text=True)
    along_x, along_y = map(int, re.findall(r"FFT (\d+), from", plan)[:2])
    return along_y, along_x


def focus_one_size(rows: int, columns: int, count: int) -> None:
    fields, gains = complex_noise(count, rows, columns), transfer_function(rows, columns)
    ours = into_one_array(Pipeline().focus("angular-spectrum", pad="none", **OPTICS), fields)
    CONTEST.compare(f"Focus, {rows} x {columns}", ours, "CuPy", lambda: propagate(fields, gains))

    # With a dark border there is no background to take off, which spares the peer that work.
    fields[:, [0, -1]] = fields[:, :, [0, -1]] = 0
    pipeline = Pipeline().focus("angular-spectrum", **OPTICS)
    size = padded_size(pipeline, rows, columns)
    wide_gains = transfer_function(*size)
    CONTEST.compare(
        f"The same, padded to {size[0]} x {size[1]}",
        into_one_array(pipeline, fields),
        "CuPy",
        lambda: cupy.fft.ifft2(cupy.fft.fft2(fields, size) * wide_gains)[:, :rows, :columns].copy(),
    )


def focus() -> None:
    for size in SIZES:
        focus_one_size(*size)


def point_spread() -> None:
    volume, psf, size = noise(512, 512, 512), np.random.default_rng(0).random((63, 63, 63), np.float32), (576,) * 3
    gains = cupy.fft.rfftn(cupy.asarray(psf), size, (0, 1, 2))
    inside = (slice(31, 543),) * 3
    CONTEST.compare(
        "A 63³ PSF on 512³",
        into_one_array(Pipeline().convolve(psf), volume),
        "CuPy's real FFTs",
        lambda: cupy.fft.irfftn(cupy.fft.rfftn(volume, size, (0, 1, 2)) * gains, size, (0, 1, 2))[inside].copy(),
    )


def reductions() -> None:
    frames = noise(256, 1024, 1024)
    tensor = torch.as_tensor(frames, device="cuda")
    rows: list[tuple[str, Pipeline, Call]] = [
        ("Maximum along traces", Pipeline().reduce("max", -1), lambda: tensor.amax(-1)),
        ("Sum over frames", Pipeline().reduce("sum", 0), lambda: tensor.sum(0)),
        ("demean over frames", Pipeline().demean(0), lambda: tensor - tensor.mean(0)),
    ]
    for job, pipeline, peer in rows:
        ours = into_one_array(pipeline, frames)
        CONTEST.ratio(job, ours, "PyTorch", peer)
        cupy.testing.assert_allclose(ours(), cupy.asarray(peer()), atol=1e-4)
    ours, copy = into_one_array(Pipeline().transpose(), frames), cupy.empty_like(frames)
    CONTEST.ratio("Transpose", ours, "a plain copy", lambda: cupy.copyto(copy, frames))
    cupy.testing.assert_array_equal(ours()[-1], frames[-1].T)


def small_frame() -> None:
    frame, kernel = noise(256, 256), np.random.default_rng(0).random((5, 5), np.float32)
    taps, on_host = cupy.asarray(kernel), frame.get()

    def by_hand(samples: GpuArray = frame) -> GpuArray:
        return cupyx.scipy.ndimage.convolve(samples, taps, mode="constant")

    CONTEST.compare("One 256² frame, Pipeline", into_one_array(Pipeline().convolve(kernel), frame), "CuPy", by_hand)
    CONTEST.compare("One 256² frame, function", lambda: refocal.convolve(frame, kernel, "same"), "CuPy", by_hand)
    CONTEST.compare(
        "One 256² frame, function, host to host",
        lambda: refocal.convolve(on_host, kernel, "same"),
        "CuPy",
        lambda: by_hand(cupy.asarray(on_host)).get(),
    )


def repeated_streaming() -> None:
    frames = complex_noise(512, 1024, 1024).get()
    pipeline = Pipeline().convolve(KERNEL).focus("angular-spectrum", pad="none", **OPTICS)
    pinned = refocal.empty_pinned(frames.shape, frames.dtype)
    CONTEST.ratio(
        "The streaming job, each result new",
        lambda: pipeline.run(frames),
        "the same into a pinned array",
        lambda: pipeline.run(frames, out=pinned),
    )
    np.testing.assert_array_equal(pipeline.run(frames)[::37], pinned[::37])


if __name__ == "__main__":
    run_sections(camera, maps, focus, point_spread, reductions, small_frame, repeated_streaming)
