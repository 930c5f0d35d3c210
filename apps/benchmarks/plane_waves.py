"""Times the focusing of the `disk` scan's 32 frames on the GPU, beside mach if that is installed.

mach starts from I/Q samples, which are made here outside its timing, and interpolates them linearly.
"""

import importlib.util
import os
from pathlib import Path

import cupy
import h5py
import numpy as np
import refocal
import scipy.signal
from figures import record
from resident import GpuArray, describe_gpu, relative_error, time_calls, time_untuned

FOLDER = Path(os.environ.get("REFOCAL_SAMPLES", ""), "measured", "disk")
RATE, START, CARRIER, SPEED = 20e6 / 3, 9.95e-6, 5e6, 1480.0
SIDE = 251
REPEATS = 101


def time_mach(samples: GpuArray, receivers: GpuArray) -> tuple[float, GpuArray]:
    import mach

    mixed = samples.get() * np.exp(-2j * np.pi * CARRIER * (START + np.arange(samples.shape[-1]) / RATE))
    baseband = 2 * scipy.signal.filtfilt(*scipy.signal.butter(5, 2e6 / RATE), mixed)
    channels = cupy.asarray(baseband.transpose(1, 2, 0), cupy.complex64, order="C")
    x, z = np.meshgrid(np.linspace(-12.5e-3, 12.5e-3, SIDE), np.linspace(10e-3, 35e-3, SIDE), indexing="ij")
    points = cupy.asarray(np.stack([x, 0 * x, z], -1).reshape(-1, 3), cupy.float32)
    result = cupy.zeros((len(points), len(samples)), cupy.complex64)
    arguments = (channels, receivers.astype(cupy.float32), points, points[:, 2] / SPEED, result)
    options = {"rx_start_s": START, "sampling_freq_hz": RATE, "f_number": 1.0, "sound_speed_m_s": SPEED}
    options |= {"modulation_freq_hz": CARRIER, "tukey_alpha": 0.0}

    def call() -> GpuArray:
        # The bare binding spares mach the checks in Python. It adds to its result.
        result.fill(0)
        mach.kernel.nb_beamform(*arguments, **options)
        return result.T.reshape(-1, SIDE, SIDE)

    return time_calls(call, REPEATS)


def main() -> None:
    if not FOLDER.is_dir():
        raise SystemExit("REFOCAL_SAMPLES must name the folder that holds measured/disk")
    with h5py.File(FOLDER / "scan.h5") as scan, h5py.File(FOLDER / "expected.h5") as reference:
        samples, receivers, expected = (
            cupy.asarray(data[()]) for data in (scan["data"], scan["rx"], reference["data"])
        )
    points = samples.shape[0] * samples.shape[1] * SIDE**2
    print(describe_gpu())

    def report(name: str, tolerance: float, seconds: float, images: GpuArray) -> float:
        error = relative_error(images[: len(expected)], expected)
        print(f"{name}: {1e3 * seconds:.3f} ms, {points / seconds / 1e12:.2f} T points/s, error {error:.1e}")
        if not error < tolerance:
            raise SystemExit(f"{name} is wrong")
        return seconds

    ours = report("Refocal", 1e-3, *time_untuned(refocal.Pipeline.load(FOLDER / "pipeline.toml"), samples, REPEATS))
    if importlib.util.find_spec("mach") is not None:
        # Its filter and its interpolation differ from the definition.
        record("Plane-wave frames", "mach", report("mach", 0.5, *time_mach(samples, receivers)) / ours)


if __name__ == "__main__":
    main()
