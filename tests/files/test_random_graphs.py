"""Seeded random graphs equal their definitions in NumPy and SciPy, however they are run.

They run on a GPU if there is one. REFOCAL_GRAPHS=N tries N times as many.
"""

import contextlib
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
from bench import REFOCAL, Bench, save
from scipy import signal
from test_cluster import HAS_MPI, MPIRUN, NEEDS_GPU

ROUNDS = int(os.environ.get("REFOCAL_GRAPHS", "1"))
PADDING = {"zero": "constant", "replicate": "edge", "symmetric": "symmetric", "reflect": "reflect", "circular": "wrap"}


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


class RandomGraph:
    """Each method that makes a stage returns its options, and its definition as a function of its input."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.shape = tuple(int(self.rng.integers(*ends)) for ends in ((3, 9), (14, 40), (14, 48)))
        shapes = {"input": self.shape, "frame": self.shape[1:], "stack": self.shape}
        self.values = {name: self.rng.normal(size=shape) for name, shape in shapes.items()}
        self.stages = []
        self.used = set()
        for number in range(self.rng.integers(3, 8)):
            source = self.pick(self.names_of_stacks()) if number else "input"
            kind = self.pick([self.convolve, self.convolve, self.join, self.join, self.other, self.repeat])
            self.add(f"s{number}", source, *kind())
        for stage in self.stages:
            stage["output"] = stage["name"] not in self.used or bool(self.rng.random() < 0.3)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def names_of_stacks(self):
        return [name for name, values in self.values.items() if values.shape == self.shape and np.isrealobj(values)]

    def add(self, name, source, options, definition):
        self.used.add(source)
        self.values[name] = definition(self.values[source])
        self.stages.append({**options, "name": name, "input": source})

    def convolve(self):
        kernel = self.rng.normal(size=self.rng.integers(1, [4, 7, 7][-self.rng.integers(1, 4) :]))
        kernel /= np.linalg.norm(kernel)
        boundary = self.pick(list(PADDING))
        taps = kernel.reshape((1,) * (3 - kernel.ndim) + kernel.shape)
        margins = [((length - 1) // 2, length // 2) for length in taps.shape]
        options = {"type": "convolve", "kernel": kernel.tolist(), "boundary": boundary}
        options["method"] = self.pick(["auto", "direct", "fft"])
        return options, lambda x: signal.convolve(np.pad(x, margins, PADDING[boundary]), taps, "valid")

    def join(self):
        frames = [name for name, values in self.values.items() if values.shape == self.shape[1:]]
        name = self.pick(frames + self.names_of_stacks())
        self.used.add(name)
        other = self.values[name]
        return {"type": "map", "expr": f"x - 0.5 * sin({name})"}, lambda x: x - 0.5 * np.sin(other)

    def other(self):
        axis = int(self.rng.integers(3))
        return self.pick(
            [
                ({"type": "demean", "axes": [axis]}, lambda x: x - x.mean(axis, keepdims=True)),
                ({"type": "reduce", "op": "mean", "axes": [0]}, lambda x: x.mean(0)),
                ({"type": "reduce", "op": "max", "axes": [2]}, lambda x: x.max(2)),
                ({"type": "select", "index": "[:, ::-1]"}, lambda x: x[:, ::-1]),
                ({"type": "select", "index": "[1:, 3::2]"}, lambda x: x[1:, 3::2]),
                ({"type": "transpose", "order": [2, 0, 1]}, lambda x: x.transpose(2, 0, 1)),
                ({"type": "fft", "axes": [axis]}, lambda x: np.fft.fft(x, axis=axis)),
            ]
        )

    def repeat(self):
        body, definitions = zip(self.convolve(), self.join(), strict=True)
        count = int(self.rng.integers(2, 5))

        def definition(x):
            for step in definitions * count:
                x = step(x)
            return x

        return {"type": "repeat", "count": count, "body": list(body)}, definition


class RandomGraphs(Bench):
    def graphs(self, first_seed, count):
        """Yields the command for each graph, whose files are in a folder of its own."""
        for seed in range(first_seed, first_seed + count * ROUNDS):
            self.graph = graph = RandomGraph(seed)
            folder = Path(str(seed))
            folder.mkdir()
            further = [name for name in ("frame", "stack") if name in graph.used]
            for name in ("input", *further):
                save(folder / f"{name}.h5", graph.values[name])
            self.pipeline = f"inputs = {toml({name: f'{name}.h5' for name in further})}\nstage = {toml(graph.stages)}"
            (folder / "p.toml").write_text(self.pipeline)
            self.result = folder / "out.h5"
            yield (
                seed,
                [REFOCAL, "run", folder / "p.toml", folder / "input.h5", self.result, "--threads=2", "--no-sync"],
            )

    def caps(self):
        pick = self.graph.pick
        return [
            f"--memory={pick(['192KiB', '512KiB', '64MiB'])}",
            f"--host-memory={pick(['256KiB', '1MiB', '64MiB'])}",
            f"--chunk={pick(['2KiB', '8KiB', '1MiB'])}",
            f"--streams={pick([1, 2, 5])}",
        ]

    def finish(self, command):
        ending = subprocess.run([*command, "--json"], capture_output=True, text=True, timeout=120, check=False)
        if smallest := re.search(r" memory = \S+ is too small; (\S+) would work", ending.stderr):
            # A block of a 3-D transform may need more than the cap, and then the one that is named must do.
            command = [word for word in command if not str(word).startswith("--memory=")]
            command.append(f"--memory={smallest[1]}")
            ending = subprocess.run([*command, "--json"], capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(ending.returncode, 0, f"{ending.stderr}\n{command}\n{self.pipeline}")
        report = json.loads(ending.stdout)
        if NEEDS_GPU:
            self.assertIn("cuda", report["device"])
        with h5py.File(self.result) as file:
            for name in (stage["name"] for stage in self.graph.stages if stage["output"]):
                expected = self.graph.values[name]
                self.assertEqual(file[name].shape, expected.shape)
                error = np.linalg.norm(file[name][()] - expected) / max(np.linalg.norm(expected), 1)
                self.assertLess(error, 1e-11, f"{name}\n{command}\n{self.pipeline}")
        return report

    def form(self):
        return self.graph.pick([[], [], ["--parts=3"], ["--compress=gzip"]])

    def test_under_caps(self):
        for seed, command in self.graphs(0, 40):
            with self.subTest(seed=seed):
                self.finish([*command, *self.caps(), *self.form()])

    def test_after_kills(self):
        resumed = 0
        for seed, words in self.graphs(100_000, 12):
            with self.subTest(seed=seed):
                command = [*words, *self.form(), "--resume", "--chunk=2KiB", "--host-memory=256KiB"]
                for _ in range(2):
                    self.kill(command, self.graph.rng.uniform(0.1, 0.7))
                was_unfinished = not self.result.exists()
                resumed += self.finish(command)["resumed_chunks"] * was_unfinished
        self.assertGreater(resumed, 0)

    def kill(self, command, share):
        """Kills the run once it has done this share of the chunks that were left to it."""
        command = [*command, "--checkpoint=0.001", "--progress-lines", "--quiet"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as run:
            for line in run.stdout:
                with contextlib.suppress(ValueError):
                    done, chunks = map(int, line.split())
                    if done >= share * chunks:
                        break
            run.kill()

    @unittest.skipUnless(HAS_MPI, "needs mpirun, and a build with Open MPI")
    def test_in_ranks(self):
        for seed, command in self.graphs(200_000, 8):
            with self.subTest(seed=seed):
                self.finish([*MPIRUN, "-n", str(self.graph.pick([2, 3])), *command, *self.caps()])
