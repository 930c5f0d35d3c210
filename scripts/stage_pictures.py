"""A small example of each stage, before and after. Every result in it comes from the command."""

import io
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Panel:
    """A vector is drawn as a curve, and a matrix as an image."""

    title: str
    values: Array
    # Of a curve's samples. By default they are counted.
    along: Array | None = None
    label: str = "sample"


Example = Callable[[], list[Panel]]


@dataclass
class Workshop:
    refocal: Path
    folder: Path

    def call(self, *words: str) -> None:
        subprocess.run([self.refocal, *words, "--device=cpu"], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def scene(self, name: str) -> Path:
        """The folder with that scene's files."""
        if not (self.folder / name).exists():
            self.call("demo", name, "--scene", name)
        return self.folder / name

    def run(self, source: Array | str, *stages: str, output: str = "result.npy") -> None:
        if not isinstance(source, str):
            np.save(self.folder / "input.npy", source)
            source = "input.npy"
        (self.folder / "stages.toml").write_text("stage = [" + ", ".join(f"{{ {stage} }}" for stage in stages) + "]")
        self.call("run", "stages.toml", source, output, "--force", "--no-sync", "--quiet")

    def result(self, source: Array | str, *stages: str) -> Array:
        self.run(source, *stages)
        return np.asarray(np.load(self.folder / "result.npy"))

    def scan(self, scene: str, file: str, selection: str = "") -> Array:
        return self.result(f"{self.scene(scene) / file}:/data{selection}")


def noise(*shape: int) -> Array:
    return np.random.default_rng(1).normal(size=shape)


def shapes() -> Array:
    """A disc, a square and four bars, which show a blur, a turn and a mirroring alike."""
    y, x = np.indices((64, 96))
    bars = (abs(y - 48) < 8) & (abs(x - 28) < 16) & (x % 8 < 4)
    return np.asarray((np.hypot(y - 20, x - 24) < 12) + 0.6 * ((abs(y - 30) < 16) & (abs(x - 68) < 16)) + 0.8 * bars)


def blurred_shapes(workshop: Workshop) -> Array:
    return workshop.result(shapes(), "type = 'convolve', kernel = { gaussian = 2 }")


def burst(cycles: float) -> Array:
    """A pulse in the middle of 400 samples, with so many cycles a sample."""
    samples = np.arange(400) - 200
    return np.asarray(np.exp(-((samples / 45) ** 2)) * np.cos(2 * np.pi * cycles * samples))


def flow() -> Array:
    """32 complex frames of still speckle, across which runs a vessel that is 30 dB fainter."""
    tissue, blood = noise(2, 2, 64, 96).transpose(1, 2, 3, 0) @ np.array([1, 1j])
    y, x = np.indices(tissue.shape)
    profile = np.maximum(1 - ((y - 20 - x / 4) / 10) ** 2, 0)
    return np.asarray(
        30 * tissue * (profile == 0) + blood * (profile > 0) * np.exp(2j * profile * np.c_[:32][..., None])
    )


def pair(workshop: Workshop, name: str, options: str, title: str, source: Array) -> list[Panel]:
    """The result's title is the stage's options, as they were run."""
    result = workshop.result(source, f"type = '{name}', {options}")
    return [Panel(title, source), Panel(options.replace("'", '"'), result)]


def plain_examples(workshop: Workshop) -> dict[str, Example]:
    """Stages whose input and result can be drawn as they are."""
    samples = np.arange(400)
    specks = shapes() + 3 * (noise(64, 96) > 2.2)
    hill = 20 * np.exp(-(np.hypot(*(np.indices((64, 96)) - np.array([[[32]], [[48]]]))) ** 2) / 600)
    table = {
        "convolve": ("kernel = { gaussian = 1.5 }", "A noisy image", shapes() + 0.25 * noise(64, 96)),
        "median": ("size = 3, threshold = 1.5", "An image with hot pixels", specks),
        "bandpass": (
            "sample_rate = 1000, band = [30, 70]",
            "A pulse at 50 Hz, with drift and noise",
            burst(0.05) + np.sin(samples / 90) + 0.15 * noise(400),
        ),
        "demean": ("axes = [-1]", "Each trace has its own offset", burst(0.04) + 2 * noise(40, 1)),
        "unwrap": ("axes = [-2, -1]", "A wrapped phase", np.angle(np.exp(1j * hill))),
        "reduce": ("op = 'mean', axes = [0]", "100 noisy traces", burst(0.03) + 1.5 * noise(100, 400)),
        "transpose": ("order = [-1, -2]", "64 x 96 samples", shapes()),
        "select": ("index = '[4:60, 4:48]'", "64 x 96 samples", shapes()),
        "reshape": (
            "shape = [-1, 100]",
            "Eight pulses in a row",
            np.concatenate([burst(0.02)[::4] * n for n in range(1, 9)]),
        ),
        "pad": ("width = 24, boundary = 'symmetric'", "64 x 96 samples", shapes()),
        "bin": ("factor = 4", "A noisy image", shapes() + 0.4 * noise(64, 96)),
        "rescale": (
            "db = 60, to = 'uint8'",
            "Echoes over 50 dB",
            np.concatenate([abs(burst(0))[::4] / 7**n for n in range(4)]),
        ),
        "map": ("expr = 'where(x > 0.3, x, 0)'", "A noisy image", shapes() + 0.08 * noise(64, 96)),
        "cast": ("to = 'int8'", "Real numbers", 4 * burst(0.008)),
        "frame": ("length = 64, step = 16", "A rising tone", np.sin(samples**2 / 1200)),
        "resample": ("factor = [8, 1]", "Four samples a cycle", burst(0.029)[::8]),
    }
    return {name: partial(pair, workshop, name, *entry) for name, entry in table.items()}


def focus_examples(workshop: Workshop) -> dict[str, Example]:
    """These are scenes of the gallery."""

    def hologram() -> list[Panel]:
        before, after = (
            abs(workshop.scan("hologram", file, "[0, ::2, ::2]")) for file in ("holograms.h5", "focused.h5")
        )
        return [Panel("The amplitude at the camera", before), Panel("12 mm further back", after)]

    def echoes(scene: str, title: str, selection: str = "") -> list[Panel]:
        traces = workshop.scan(scene, f"{scene}-scan.h5", selection).T
        strength = abs(traces - np.median(traces))
        image = workshop.scan(scene, f"{scene}-focused.h5").T
        return [Panel(title, strength.clip(0, np.percentile(strength, 99))), Panel("The focused image", image)]

    return {
        "angular-spectrum": hologram,
        "stolt": partial(echoes, "ultrasound", "The traces of a line scan"),
        "backproject": partial(echoes, "ring", "The echoes of one source in a ring", "[0]"),
    }


def other_examples(workshop: Workshop) -> dict[str, Example]:
    """Stages of whose input or result only a part can be drawn."""
    times = np.arange(400) / 1000

    def fft() -> list[Panel]:
        tones = np.cos(2 * np.pi * 50 * times) + 0.5 * np.cos(2 * np.pi * 180 * times) + 0.5 * noise(400)
        spectrum = workshop.result(tones, "type = 'fft', window = 'hann', onesided = true")
        return [
            Panel("Two tones in noise", tones, times, "time (s)"),
            Panel("The magnitude of the spectrum", abs(spectrum), np.fft.rfftfreq(400, 1e-3), "frequency (Hz)"),
        ]

    def demodulate() -> list[Panel]:
        y, x = np.indices((64, 96))
        fringes = 1 + np.cos(2 * np.pi * (0.2 * y + 0.22 * x) + 2.5 * blurred_shapes(workshop))
        field = workshop.result(fringes, "type = 'demodulate', carrier = [0.2, 0.22], radius = 0.17")
        return [Panel("Fringes that an object bends", fringes), Panel("The phase of the result", np.angle(field))]

    def deconvolve() -> list[Panel]:
        np.save(workshop.folder / "psf.npy", np.exp(-(np.hypot(*(np.indices((9, 9)) - 4)) ** 2) / 8))
        return pair(
            workshop, "deconvolve", "psf = 'psf.npy', iterations = 50", "A blurred image", blurred_shapes(workshop)
        )

    def repeat() -> list[Panel]:
        noisy = shapes() + 0.3 * noise(64, 96)
        calm = workshop.result(noisy, "type = 'repeat', count = 10, body = [{ type = 'median', size = 3 }]")
        return [Panel("A noisy image", noisy), Panel("After ten rounds of a median", calm)]

    def complex_parts() -> list[Panel]:
        parts = abs(burst(0))[:, None] * np.c_[np.cos(200 * times), np.sin(200 * times)]
        joined = workshop.result(parts, "type = 'complex'")
        return [Panel("I and Q in turn", parts.ravel()), Panel("The magnitude of the result", abs(joined))]

    def coordinates() -> list[Panel]:
        workshop.run(burst(0.05), "type = 'coordinates', label = 'depth', unit = 'm', scale = 1e-4", output="result.h5")
        trace, depths = (workshop.result(f"result.h5:/{name}") for name in ("data", "depth"))
        return [
            Panel("A bare trace", trace),
            Panel('label = "depth", unit = "m", scale = 1e-4', trace, depths, "depth (m)"),
        ]

    def clutter() -> list[Panel]:
        blood = workshop.result(flow(), "type = 'clutter', rank = 1")
        return [Panel("One of 32 frames", abs(flow()[0])), Panel("The same frame after rank = 1", abs(blood[0]))]

    def doppler() -> list[Panel]:
        velocity = workshop.result(flow(), "type = 'doppler', prf = 4e3, frequency = 5e6, speed = 1540")
        return [Panel("One of 32 frames", abs(flow()[0])), Panel("The velocity (m/s)", velocity)]

    named = (fft, demodulate, deconvolve, repeat, coordinates, clutter, doppler)
    return {example.__name__: example for example in named} | {"complex": complex_parts}


def examples(workshop: Workshop) -> dict[str, Example]:
    """`cuda` has none, because it needs a GPU."""
    return plain_examples(workshop) | focus_examples(workshop) | other_examples(workshop)


def draw(panels: list[Panel]) -> io.BytesIO:
    figure = Figure((7.6, 2.6), dpi=100, layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(panels)), panels, strict=True):
        axes.set_title(panel.title, fontsize=10)
        axes.tick_params(labelsize=8)
        if panel.values.ndim == 1:
            along = np.arange(len(panel.values)) if panel.along is None else panel.along
            axes.plot(along, panel.values, ".-" if len(along) < 100 else "-", linewidth=1)
            axes.set_xlabel(panel.label, fontsize=9)
        else:
            is_compact = max(panel.values.shape) < 1.7 * min(panel.values.shape)
            image = axes.imshow(panel.values, cmap="gray", aspect="equal" if is_compact else "auto")
            figure.colorbar(image).ax.tick_params(labelsize=8)
    packed = io.BytesIO()
    figure.savefig(packed, format="png")
    return packed
