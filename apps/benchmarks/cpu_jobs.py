"""Times everyday jobs on the CPU beside NumPy and SciPy. It counts CPU time, as those use only one core."""

import time

import numpy as np
import scipy.signal
from contest import Contest
from refocal import Pipeline


def main() -> None:
    contest, random, start = Contest(lambda: None, time.process_time), np.random.default_rng(0), Pipeline(device="cpu")
    frames, offsets = random.standard_normal((64, 1024, 1024), np.float32), random.random((1024, 1024), np.float32)
    mapping, maximum = start.map("x .* (b + 1).^2", b=offsets), start.reduce("max", -1)
    contest.compare("map, CPU", lambda: mapping.run(frames), "NumPy", lambda: frames * (offsets + 1) ** 2)
    contest.compare("Maximum along traces, CPU", lambda: maximum.run(frames), "NumPy", lambda: frames.max(-1))
    volume, psf = random.standard_normal((200, 200, 200), np.float32), random.random((63, 63, 63), np.float32)
    blur = start.convolve(psf)
    contest.compare(
        "A 63³ PSF on 200³, CPU",
        lambda: blur.run(volume),
        "SciPy",
        lambda: scipy.signal.fftconvolve(volume, psf, "same"),
    )


if __name__ == "__main__":
    main()
