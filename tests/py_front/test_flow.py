"""clutter and doppler against NumPy."""

import numpy as np
import refocal
from support import Case


class Flow(Case):
    def test_clutter_subtracts_what_the_svd_gives(self):
        x = self.random((3, 12, 9, 10), "c16")
        u, s, vh = np.linalg.svd(x.reshape(3, 12, -1), full_matrices=False)
        expected = ((u[..., 2:] * s[:, None, 2:]) @ vh[:, 2:]).reshape(x.shape)
        self.assert_close(refocal.clutter(x, rank=2, axis=1, device=self.device), expected, 1e-11)
        self.assert_close(self.start.clutter("svd", rank=2).run(x[0]), expected[0], 1e-11)

    def test_clutter_subtracts_what_polyfit_gives(self):
        x = self.random((12, 30))
        times = np.arange(12)
        expected = x - np.vander(times, 3) @ np.polyfit(times, x, 2)
        self.assert_close(refocal.clutter(x, "polynomial", order=2, device=self.device), expected)

    def test_doppler_gives_velocity_and_power(self):
        x = self.random((12, 9, 10), "c8")
        velocity = refocal.doppler(x, prf=1e4, frequency=5e6, speed=1540, lag=2, device=self.device)
        self.assert_close(velocity, 1540 * 1e4 * np.angle((x[2:] * x[:-2].conj()).sum(0)) / (4 * np.pi * 5e6 * 2))
        self.assert_close(refocal.doppler(x, "power", device=self.device), (abs(x) ** 2).mean(0))


class FlowOnGpu(Flow):
    device = "cuda"
