"""Times deconvolve and unwrap on the CPU, beside scikit-image and NumPy, in CPU time, as those use one core."""

import time

import numpy as np
import skimage.restoration
from contest import Contest
from refocal import Pipeline


def main() -> None:
    random, start = np.random.default_rng(0), Pipeline(device="cpu")
    volume, psf = 1 + random.random((64, 256, 256), np.float32), random.random((31, 31, 31), np.float32)
    psf /= psf.sum()
    line = np.linspace(-1, 1, 1024, dtype=np.float32)
    phases = np.angle(np.exp(200j * np.exp(-(line[:, None] ** 2) - line**2)))
    masked = np.ma.array(phases, mask=line[:, None] ** 2 + line**2 > 0.9)
    aperture = masked.filled(np.nan)
    traces = np.tile(phases, (8, 1))
    lucy, wiener = start.deconvolve(psf, iterations=5), start.deconvolve(psf, "wiener", balance=0.1)
    frames, lines = start.unwrap(), start.unwrap(-1)
    # scikit-image regularises by a Laplacian unless it is given this.
    identity = np.ones((1, 1, 1), np.float32)
    contest = Contest(lambda: None, time.process_time)
    # scikit-image does not divide by the adjoint of ones, so the edges differ.
    contest.ratio(
        "Richardson-Lucy, CPU",
        lambda: lucy.run(volume),
        "scikit-image",
        lambda: skimage.restoration.richardson_lucy(volume, psf, 5, clip=False),
    )
    contest.compare(
        "Wiener, CPU",
        lambda: wiener.run(volume),
        "scikit-image",
        lambda: skimage.restoration.wiener(volume, psf, 0.1, identity, clip=False),
    )
    contest.ratio(
        "Unwrap a frame, CPU",
        lambda: frames.run(phases),
        "scikit-image",
        lambda: skimage.restoration.unwrap_phase(phases),
    )
    contest.ratio(
        "Unwrap an aperture, CPU",
        lambda: frames.run(aperture),
        "scikit-image",
        lambda: skimage.restoration.unwrap_phase(masked),
    )
    contest.compare("Unwrap traces, CPU", lambda: lines.run(traces), "NumPy", lambda: np.unwrap(traces))


if __name__ == "__main__":
    main()
