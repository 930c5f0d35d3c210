"""Times two blocks of plane-wave frames on the GPU, beside ffdas and mach where those are installed.

Refocal's time is a whole call, with its band filter. The peers get I/Q samples that need no filter, in the layout that
each prefers, and their delays and buffers are made outside the timing.
"""

import importlib.util
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import cupy
import numpy as np
import numpy.typing as npt
import refocal
from figures import record
from resident import GpuArray, describe_gpu, relative_error, time_calls, time_refocal

Reals = npt.NDArray[np.float64]

SPEED, CARRIER, PITCH = 1540.0, 5e6, 0.3e-3
# The samples are I/Q, one for each period of the carrier.
RATE = CARRIER
BAND = (0.7 * CARRIER, 1.3 * CARRIER)
REPEATS = 5
CHECKED_POINTS = 256


@dataclass
class Job:
    name: str
    frames: int
    samples: int
    receivers: Reals
    directions: Reals
    grid: dict[str, Reals]

    @cached_property
    def points(self) -> Reals:
        y, x, z = np.meshgrid(self.grid.get("y", np.zeros(1)), self.grid["x"], self.grid["z"], indexing="ij")
        return np.stack([x, y, z], -1)

    @cached_property
    def traces(self) -> GpuArray:
        """Noise within the flat part of the band."""
        shape = (self.frames, len(self.directions), len(self.receivers), self.samples)
        spectrum = cupy.random.default_rng(1).standard_normal((*shape, 2), cupy.float32).view(cupy.complex64)[..., 0]
        return cupy.fft.ifft(spectrum * (abs(cupy.fft.fftfreq(self.samples)) < 0.2))

    def pipeline(self, precision: Any = "auto", **medium: Any) -> refocal.Pipeline:
        probe = {"rx": self.receivers, "tx_direction": self.directions[:, None], "speed": SPEED}
        options: dict[str, Any] = {**probe, **self.grid, **medium}
        start = refocal.Pipeline(precision=precision)
        return start.focus("backproject", sample_rate=RATE, carrier=CARRIER, band=BAND, **options)

    def tables(self) -> dict[str, GpuArray | None]:
        points = cupy.asarray(self.points if "y" in self.grid else self.points[0], cupy.float32)
        back = cupy.stack([cupy.linalg.norm(points - place, axis=-1) for place in cupy.asarray(self.receivers, "f4")])
        out = cupy.stack([points @ way for way in cupy.asarray(self.directions, "f4")])
        return {"rx_times": back / SPEED, "tx_times": out[:, None] / SPEED, "tx_direction": None}

    @cached_property
    def definition(self) -> tuple[GpuArray, GpuArray]:
        """Some points of the last frame: their numbers, and their values by the manual's formula in double."""
        chosen = np.random.default_rng(2).choice(self.points.size // 3, CHECKED_POINTS, replace=False)
        points = self.points.reshape(-1, 3)[chosen]
        back = np.linalg.norm(points[:, None] - self.receivers, axis=-1)
        times = cupy.asarray((points @ self.directions.T)[..., None] + back[:, None]) / SPEED
        lags = times[..., None] - cupy.arange(self.samples) / RATE
        taper = (BAND[1] - BAND[0]) / 8
        flat = 7 * taper
        edges = np.pi / 4 * (cupy.sinc(taper * lags + 0.5) + cupy.sinc(taper * lags - 0.5))
        values = (flat / RATE * cupy.sinc(flat * lags) * edges * self.traces[-1]).sum(-1)
        in_record = (times >= 0) & (times <= (self.samples - 1) / RATE)
        return cupy.asarray(chosen), (values * in_record * cupy.exp(2j * np.pi * CARRIER * times)).sum((1, 2))

    def report(self, who: str, tolerance: float | None, seconds: float, images: GpuArray) -> float:
        rate = self.traces.size / self.samples * self.points.size / 3 / seconds
        line = f"{self.name}, {who}: {1e3 * seconds:.2f} ms, {rate / 1e12:.2f} T points/s"
        if tolerance is not None:
            chosen, expected = self.definition
            error = relative_error(images[-1].ravel()[chosen], expected)
            line += f", error {error:.1e}"
            if not error < tolerance:
                raise SystemExit(f"{line}, which is wrong")
        print(line, flush=True)
        return seconds


def jobs() -> Iterator[Job]:
    def row(count: int) -> Reals:
        return (np.arange(count) - (count - 1) / 2) * PITCH

    angles = np.radians(np.linspace(-10, 10, 11))
    steered = np.stack([np.sin(angles), np.zeros(11), np.cos(angles)], -1)
    plane = {"x": np.linspace(-0.019, 0.019, 256), "z": np.linspace(0.005, 0.044, 256)}
    yield Job("Doppler block", 192, 384, row(128)[:, None] * [1, 0, 0], steered, plane)
    matrix = np.array([[x, y, 0] for y in row(32) for x in row(32)])
    side = np.linspace(-0.005, 0.005, 64)
    volume = {"y": side, "x": side, "z": np.linspace(0.005, 0.025, 128)}
    yield Job("Matrix probe", 128, 256, matrix, np.array([[0, 0, 1.0]]), volume)


def ffdas_calls(job: Job) -> Iterator[tuple[str, Callable[[], GpuArray]]]:
    import ffdas
    from ffdas._core._ffdas import Algorithm

    # It measures lengths in samples.
    receivers, points = (cupy.asarray(metres * RATE / SPEED, cupy.float32) for metres in (job.receivers, job.points))
    offsets = cupy.stack([points @ way for way in cupy.asarray(job.directions, cupy.float32)])
    call = partial(ffdas.das, job.traces, receivers, points, offsets, cupy.ones_like(offsets))
    options = {"wavenum": 2 * np.pi * CARRIER / RATE, "channels_trailing": True}
    for algorithm, half in itertools.product((Algorithm.DEFAULT, Algorithm.ALG2, Algorithm.ALG4), (False, True)):
        yield f"ffdas {algorithm.name}{' in half' * half}", partial(call, algorithm=algorithm, use_fp16=half, **options)


def mach_calls(job: Job) -> Iterator[tuple[str, Callable[[], GpuArray]]]:
    import mach

    receivers, points = (cupy.asarray(places.reshape(-1, 3), cupy.float32) for places in (job.receivers, job.points))
    shots = [
        (cupy.ascontiguousarray(job.traces[:, shot].transpose(1, 2, 0)), points @ way / SPEED)
        for shot, way in enumerate(cupy.asarray(job.directions, cupy.float32))
    ]
    result = cupy.empty((len(points), job.frames), cupy.complex64)
    options = {"rx_start_s": 0.0, "sampling_freq_hz": RATE, "sound_speed_m_s": SPEED, "modulation_freq_hz": CARRIER}

    def call() -> GpuArray:
        result.fill(0)
        for channels, arrivals in shots:
            mach.kernel.nb_beamform(
                channels, receivers, points, arrivals, result, f_number=1e-3, tukey_alpha=0.0, **options
            )
        return result.T

    yield "mach", call


def time_peer(job: Job, calls: Iterator[tuple[str, Callable[[], GpuArray]]]) -> float:
    """The least time of its variants. The peers interpolate linearly, which is far from the definition."""
    times = []
    for name, call in calls:
        try:
            times.append(job.report(name, 0.5, *time_calls(call, REPEATS)))
        except RuntimeError as refusal:
            print(f"{job.name}, {name}: {refusal}")
    return min(times)


def main() -> None:
    print(describe_gpu())
    for job in jobs():
        variants = {
            "Refocal": (2e-3, job.pipeline()),
            'with precision = "single"': (2e-3, job.pipeline("single")),
            "with tables on the GPU": (2e-3, job.pipeline(**job.tables())),
            "through two layers": (None, job.pipeline(speed=[SPEED, 1580], thickness=0.01)),
        }
        ours = [job.report(name, bound, *time_refocal(p, job.traces, REPEATS)) for name, (bound, p) in variants.items()]
        del variants
        refocal.reset()
        for peer, calls in ("ffdas", ffdas_calls), ("mach", mach_calls):
            if importlib.util.find_spec(peer) is not None:
                record(job.name, peer, time_peer(job, calls(job)) / ours[0])


if __name__ == "__main__":
    main()
