"""Reruns the benchmarks of docs/performance.md, keeps what each printed, and draws the chart."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import figures
from job import PROGRAMS
from matplotlib.figure import Figure

HERE = Path(__file__).resolve().parent
SCRIPTS = [
    "streaming.py",
    "convolution.py",
    "jobs.py",
    "live.py",
    "signals.py",
    "deconvolution.py",
    "medians.py",
    "pipelines.py",
    "first_call.py",
    "stolt.py",
    "sar.py",
    "plane_waves.py",
    "beamformers.py",
    "files.py",
    "folders.py",
    "parts.py",
    "memory.py",
    "large.py",
    "front.m",
    "ring.m",
    "cpu.py",
    "cpu_microscopy.py",
    "cpu_jobs.py",
    "cpu_signals.py",
    "cpu_medians.py",
]


def run(script: str, folder: Path) -> bool:
    ratios = folder / f"{script}.jsonl"
    ratios.unlink(missing_ok=True)
    program = ["octave-cli", "--norc", "--no-history"] if script.endswith(".m") else [sys.executable]
    start = time.monotonic()
    with (folder / f"{script}.txt").open("w") as log:
        environment = os.environ | {
            figures.VARIABLE: str(ratios),
            "PYTHONPATH": os.pathsep.join([str(PROGRAMS.parent / "python"), *sys.path]),
        }
        status = subprocess.call(
            [*program, HERE / script], stdout=log, stderr=subprocess.STDOUT, env=environment, cwd=HERE.parents[1]
        )
    print(
        f"{script}: {'failed' if status else 'done'} after {time.monotonic() - start:.0f} s; see {log.name}", flush=True
    )
    return status == 0


def draw_chart(folder: Path) -> None:
    files = [folder / f"{script}.jsonl" for script in SCRIPTS]
    rows = [json.loads(line) for file in files if file.exists() for line in file.read_text().splitlines()]
    figure = Figure((9, 0.9 + 0.27 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([f"{row['job']} / {row['peer']}" for row in rows], [row["ratio"] - 1 for row in rows], left=1)
    axes.bar_label(
        bars, [f"{row['ratio']:.2f}" if row["ratio"] < 10 else f"{row['ratio']:.0f}" for row in rows], padding=3
    )
    axes.set(xscale="log", xlabel="Times as fast as the peer")
    axes.set_xticks(ticks := [0.25, 0.5, 1, 2, 4, 8, 16, 32], map(str, ticks))
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.margins(y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(folder / "performance.png", dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the results; those of scripts that are not run stay")
    parser.add_argument("--only", nargs="*", choices=SCRIPTS, default=SCRIPTS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    passed = [run(script, arguments.folder.resolve()) for script in arguments.only]
    draw_chart(arguments.folder)
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
