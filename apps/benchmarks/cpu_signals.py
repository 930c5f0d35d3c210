"""Times the signal stages on the CPU beside SciPy. It counts CPU time, as that uses only one core."""

import time

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from contest import Contest
from refocal import Pipeline


def main() -> None:
    contest, random, start = Contest(lambda: None, time.process_time), np.random.default_rng(0), Pipeline(device="cpu")
    signals = random.standard_normal((16, 1 << 18), np.float32)
    spectra = start.frame(1024, 256).fft(window="hann", onesided=True)
    window = scipy.signal.get_window("hann", 1024).astype("f4")
    frames = np.lib.stride_tricks.sliding_window_view(signals, 1024, 1)[:, ::256]
    contest.compare(
        "Short-time transform, CPU", lambda: spectra.run(signals), "SciPy", lambda: scipy.fft.rfft(frames * window)
    )

    def resample(up: int, down: int) -> None:
        ours = start.resample((up, down))
        contest.compare(
            f"Resampling by {up}/{down}, CPU",
            lambda: ours.run(signals),
            "SciPy",
            lambda: scipy.signal.resample_poly(signals, up, down, 1),
        )

    for up, down in [(1, 64), (1, 2), (160, 147)]:
        resample(up, down)

    # SciPy has no band-limited interpolation at any positions, so the peer is a less accurate cubic spline.
    positions = np.linspace(0, 1, signals.shape[1]) ** 1.1 * (signals.shape[1] - 1)
    interpolation = start.resample(positions=positions)
    contest.ratio(
        "Interpolation, CPU",
        lambda: interpolation.run(signals),
        "SciPy's splines",
        lambda: [scipy.ndimage.map_coordinates(line, [positions]) for line in signals],
    )

    kernels, few = random.standard_normal((32, 257), np.float32), signals[:2]
    bank = start.convolve(kernels, "full", bank=True)
    contest.compare(
        "A bank of 32 filters, CPU",
        lambda: bank.run(few),
        "SciPy",
        lambda: scipy.signal.oaconvolve(few[:, None], kernels[None], axes=2),
    )


if __name__ == "__main__":
    main()
