"""Stages by their definitions, in double precision."""

import numpy as np

OPTICS = {"wavelength": 633e-9, "spacing": 3.45e-6}


def convolved(x, kernel, shape="same"):
    """Over the last two axes, tap by tap."""
    kernel = np.asarray(kernel)
    (rows, columns), (high, wide) = x.shape[-2:], kernel.shape
    full = np.zeros((*x.shape[:-2], rows + high - 1, columns + wide - 1), np.result_type(x, kernel, float))
    for (i, j), tap in np.ndenumerate(kernel):
        full[..., i : i + rows, j : j + columns] += tap * x.astype(full.dtype)
    return full if shape == "full" else full[..., high // 2 : high // 2 + rows, wide // 2 : wide // 2 + columns]


def propagated(x, distance):
    k = 2 * np.pi / OPTICS["wavelength"]
    ky, kx = (2 * np.pi * np.fft.fftfreq(size, OPTICS["spacing"]) for size in x.shape[-2:])
    phase = distance * (np.sqrt(k**2 - ky[:, None] ** 2 - kx**2) - k)
    return np.fft.ifft2(np.fft.fft2(x.astype(complex)) * np.exp(1j * phase))
