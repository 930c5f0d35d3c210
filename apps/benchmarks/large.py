"""Runs jobs that are larger than their caps on memory, checks them, and reports their time and peak memory."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from job import PROGRAMS
from peaks import Watched, watch

HELPER = PROGRAMS / "refocal_large"


def ask(**order: Any) -> Any:
    return json.loads(subprocess.check_output(HELPER, input=json.dumps(order), text=True))


def add_row(name: str, watched: Watched, **known: str) -> None:
    report = json.loads(watched.output) | known
    cells = [name, report["passes"], f"{report['seconds']:.2f}", watched.device_mib, watched.host_mib]
    print("|", *(f"{cell} |" for cell in [*cells, report["scratch_bytes"] >> 20, report["verdict"]]), flush=True)


def generated(job: str, shape: tuple[int, ...], **caps: str) -> None:
    engine = "\n".join(f"{key} = '{value}'" for key, value in ({"device": "cuda"} | caps).items())
    add_row(f"{job} {shape} {caps}", watch([HELPER], json.dumps({"job": job, "shape": shape, "engine": engine})))


def between_files(folder: Path, shape: tuple[int, ...], flags: list[str]) -> None:
    scan, image, pipeline = folder / "scan.h5", folder / "image.h5", folder / "job.toml"
    pipeline.write_text(ask(job="plant", shape=shape, file=str(scan))["pipeline"])
    watched = watch([PROGRAMS / "refocal", "run", pipeline, scan, image, "--json", "--device=cuda", *flags])
    add_row(f"stolt {shape} between files {flags}", watched, **ask(job="inspect", file=str(image)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="for 30 GiB of files; default: the temporary folder")
    parser.add_argument("--host-memory", default="80GiB", help="for the 16 GiB volume; the rest goes to the disk")
    arguments = parser.parse_args()
    print("| Job | Passes | Seconds | GPU, MiB | Host, MiB | Scratch, MiB | Check |\n|---|---|---|---|---|---|---|")
    generated("convolve", (1, 8, 8, 8))  # Nearly all of this is what CUDA itself takes.
    generated("convolve", (1, 1700, 1600, 1601), memory="2GiB", host_memory="2GiB")
    for volumes in (50, 500):
        generated("convolve", (volumes, 256, 256, 256), memory="2GiB", host_memory="2GiB")
    generated("stolt", (2048, 2048, 1024), memory="2GiB", host_memory=arguments.host_memory)
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        between_files(Path(folder), (1024, 1024, 1024), ["--memory=1GiB", "--host-memory=1GiB", "--no-sync"])


if __name__ == "__main__":
    main()
