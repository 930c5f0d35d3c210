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

    def test_flow_80_decibels_under_tissue_survives_a_focus_with_no_option_set(self):
        def echoes(*shape):
            spectrum = self.rng.normal(size=(*shape, 500, 2)) @ [1, 1j]
            return np.fft.ifft(spectrum * np.exp(-(((np.fft.fftfreq(500) - 0.25) / 0.06) ** 2)))

        tissue = (echoes(16) * np.exp(0.15j * np.arange(32))[:, None, None]).real
        flow = 1e-4 * echoes(32, 16).real
        grid = {"x": np.linspace(-3e-3, 3e-3, 20), "z": np.linspace(3e-3, 15e-3, 60)}
        probe = {"rx": {"x": np.linspace(-5e-3, 5e-3, 16)}, "tx_direction": [0, 0, 1]}
        focus = self.start.focus("backproject", sample_rate=20e6, speed=1540, **probe, **grid)
        job = focus.clutter(rank=2)
        samples = tissue + flow
        self.assertLess(np.linalg.norm(job.run(tissue.astype("f4"))), 0.02 * np.linalg.norm(job.run(samples)))
        self.assert_close(job.run(samples.astype("f4")), job.run(samples), 0.02)
        in_two_calls = self.start.clutter(rank=2).run(focus.run(tissue))
        self.assertLess(np.linalg.norm(in_two_calls), 0.02 * np.linalg.norm(job.run(samples)))

    def test_a_train_of_pulses_is_no_offset(self):
        x = self.rng.normal(size=(1, 1024)) + 1000 * (np.arange(1024) % 128 < 7)
        options = {"sample_rate": 1, "speed": 1, "rx": [0, 0, 0], "z": np.arange(1024) / 2}
        found, kept = (self.start.focus("backproject", demean=demean, **options).run(x) for demean in (True, False))
        self.assertLess(abs(found - kept).mean(), 0.5)

    def test_doppler_gives_velocity_and_power(self):
        x = self.random((12, 9, 10), "c8")
        velocity = refocal.doppler(x, prf=1e4, frequency=5e6, speed=1540, lag=2, device=self.device)
        self.assert_close(velocity, 1540 * 1e4 * np.angle((x[2:] * x[:-2].conj()).sum(0)) / (4 * np.pi * 5e6 * 2))
        self.assert_close(refocal.doppler(x, "power", device=self.device), (abs(x) ** 2).mean(0))


class FlowOnGpu(Flow):
    device = "cuda"
