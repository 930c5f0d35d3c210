"""Reruns the benchmarks of docs/performance.md, keeps what each printed, and draws the chart."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import figures
from job import PROGRAMS
from matplotlib.axes import Axes
from matplotlib.figure import Figure

HERE = Path(__file__).resolve().parent
# The scripts under each of the chart's headings.
SECTIONS = {
    "From main memory and back": ["streaming.py", "live.py", "first_call.py"],
    "Convolution": ["convolution.py"],
    "Focusing": ["stolt.py", "sar.py", "plane_waves.py", "beamformers.py"],
    "Everyday jobs": ["jobs.py", "pipelines.py"],
    "Deconvolution, medians and signals": ["deconvolution.py", "medians.py", "signals.py"],
    "Files": ["files.py", "folders.py", "parts.py", "memory.py", "large.py"],
    "From Octave": ["front.m", "ring.m"],
    "Without a GPU, by the clock": ["cpu.py"],
    "Without a GPU, in CPU time": ["cpu_jobs.py", "cpu_signals.py", "cpu_medians.py", "cpu_microscopy.py"],
}
SCRIPTS = [script for scripts in SECTIONS.values() for script in scripts]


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


def read_rows(folder: Path, scripts: list[str]) -> list[dict[str, Any]]:
    files = [folder / f"{script}.jsonl" for script in scripts]
    return [json.loads(line) for file in files if file.exists() for line in file.read_text().splitlines()]


def draw_section(axes: Axes, title: str, rows: list[dict[str, Any]]) -> None:
    ratios = [row["ratio"] for row in rows]
    colours = ["tab:blue" if ratio >= 1 else "tab:orange" for ratio in ratios]
    bars = axes.barh(range(len(rows)), [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}" for ratio in ratios], padding=3)
    axes.set(xscale="log", ylim=(len(rows) - 0.4, -0.6))
    axes.set_yticks(range(len(rows)), [f"{row['job']} / {row['peer']}" for row in rows])
    axes.set_xticks(ticks := [0.25, 1, 4, 16, 64, 256], map(str, ticks))
    axes.set_title(title, loc="left", fontweight="bold")
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)


def draw_chart(folder: Path) -> None:
    sections = {title: rows for title, scripts in SECTIONS.items() if (rows := read_rows(folder, scripts))}
    if not sections:
        return
    counts = [len(rows) for rows in sections.values()]
    figure = Figure((10, 0.5 + 0.45 * len(counts) + 0.21 * sum(counts)), layout="constrained")
    panels = figure.subplots(len(counts), sharex=True, squeeze=False, height_ratios=counts)[:, 0]
    for axes, (title, rows) in zip(panels, sections.items(), strict=True):
        draw_section(axes, title, rows)
    panels[-1].set(xlabel="Times as fast as the peer", xlim=(0.125, 512))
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
