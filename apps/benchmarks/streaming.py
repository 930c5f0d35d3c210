"""Times the job from host memory to host memory: Refocal, copies-only ceilings, PyTorch and CuPy."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import refocal
import torch
from figures import record
from job import PIPELINE, PROGRAMS, Frames, Judge, random_frames
from peers import StreamedTorch, WholeArrayCupy

Run = dict[str, Any]
MIB = 1 << 20


class Table:
    def __init__(self, frames: Frames, repeats: int, folder: Path) -> None:
        self._frames, self._folder = frames, folder
        frames.tofile(folder / "input")
        # The first run of each sets up, and is not counted.
        self._runs = repeats + 1
        self._checked = [0, len(frames) // 2 + 1, len(frames) - 1]
        self._judge = Judge(frames[self._checked])
        print("| Path | GB/s | Range | Error | Busy: read, H2D, compute, D2H, write | 2 or 3 at once | All 3 |")
        print("|---|---|---|---|---|---|---|")

    def _add_row(self, name: str, runs: list[Run], results: Frames | None) -> float:
        ordered = sorted(runs[1:], key=lambda run: run["seconds"])
        median = ordered[len(ordered) // 2]
        low, rate, high = (self._frames.nbytes / run["seconds"] / 1e9 for run in (ordered[-1], median, ordered[0]))
        error = "exact" if results is None else f"{self._judge.check(name, results):.1e}"
        cells = [name, f"{rate:.1f}", f"{low:.1f}-{high:.1f}", error, "", "", ""]
        if "busy" in median:
            together = np.array(median["together"]) / median["seconds"]
            busy = ", ".join(f"{seconds / median['seconds']:.0%}" for seconds in median["busy"])
            cells[-3:] = [busy, f"{together[2:].sum():.0%}", f"{together[3]:.0%}"]
        print(f"| {' | '.join(cells)} |", flush=True)
        return float(rate)

    def add_refocal(self, memory: str, settings: list[dict[str, Any]]) -> tuple[list[float], float]:
        """The rate with each of the settings, and that of the best copies."""
        pieces = [16 * MIB, 64 * MIB, 256 * MIB] if memory == "pinned" else [MIB // 2, MIB, 2 * MIB, 4 * MIB]
        order = {
            "input": str(self._folder / "input"),
            "shape": self._frames.shape,
            "memory": memory,
            "pipeline": PIPELINE,
            "repeats": self._runs,
            "checked_frames": self._checked,
            "variants": [{"engine": keys, "frames_file": f"{self._folder}/{i}"} for i, keys in enumerate(settings)],
            "ceiling_pieces": pieces,
        }
        output = subprocess.check_output(PROGRAMS / "refocal_benchmark", input=json.dumps(order), text=True)
        rates = [self._add_reported(memory, json.loads(line)) for line in output.splitlines()]
        return rates[: len(settings)], max(rates[len(settings) :])

    def _add_reported(self, memory: str, report: dict[str, Any]) -> float:
        if "variant" not in report:
            name = f"Copies only, {memory}, {report['piece_bytes'] // 1024} KiB, {report['by']}"
            return self._add_row(name, report["runs"], None)
        results = np.fromfile(report["variant"]["frames_file"], np.complex64).reshape(-1, *self._frames.shape[1:])
        keys = ", ".join(f"{key} = {value}" for key, value in report["variant"]["engine"].items())
        return self._add_row(f"Refocal, {memory}, {keys or 'untuned'}", report["runs"], results)

    def add_peer(self, name: str, peer: Callable[[Frames], Frames]) -> float:
        runs = []
        for _ in range(self._runs):
            start = time.perf_counter()
            result = peer(self._frames)
            runs.append({"seconds": time.perf_counter() - start})
            checked = result[self._checked]
            del result
        return self._add_row(name, runs, checked)


def compare(table: Table, more_settings: list[dict[str, Any]]) -> None:
    streams = [{"streams": count} for count in (1, 2, 4, 8)]
    others: list[dict[str, Any]] = [{"streams": 16}, {"chunk": "64MiB"}, *more_settings]
    cupy = table.add_peer("CuPy, whole array", WholeArrayCupy())
    pytorch = max(
        table.add_peer(f"PyTorch, {style}, 4 streams, {8 * chunk} MiB chunks", StreamedTorch(chunk, 4, threaded))
        for threaded, style in ((True, "a thread a stream"), (False, "one loop"))
        for chunk in (1, 4, 16, 32, 64)
    )
    python = table.add_peer("Refocal from Python, new, untuned", refocal.Pipeline.parse(PIPELINE).run)
    refocal.reset()
    rates = {"new": table.add_refocal("new", [{}, *streams, *others])}
    rates |= {memory: table.add_refocal(memory, [{}, streams[2], *others]) for memory in ("reused", "pinned")}
    print()
    for memory, (ours, copies) in rates.items():
        print(f"With {memory} memory, untuned reaches {ours[0] / max(ours):.2f} of the best setting")
        record(f"Host to host, {memory} memory", "copies alone", ours[0] / copies)
    print(f"From Python it reaches {python / rates['new'][0][0]:.2f} of its speed from C++")
    record("Host to host, new memory", "PyTorch", rates["new"][0][0] / pytorch)
    record("Host to host, new memory", "CuPy", rates["new"][0][0] / cupy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=512, help="a multiple of 64")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--engine", type=json.loads, action="append", default=[], help="more [engine] keys, as JSON")
    arguments = parser.parse_args()
    if arguments.frames < 64 or arguments.frames % 64 != 0 or arguments.repeats < 1:
        parser.error("--frames must be a positive multiple of 64, and --repeats positive")

    print(f"{torch.cuda.get_device_name()}, {len(os.sched_getaffinity(0))} cores, PyTorch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as folder:
        compare(Table(random_frames(arguments.frames), arguments.repeats, Path(folder)), arguments.engine)


if __name__ == "__main__":
    main()
