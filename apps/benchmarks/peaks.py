"""Runs a program, and samples its memory on the host and on the first GPU."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pynvml


@dataclass
class Watched:
    output: str
    host_mib: int
    device_mib: int


def watch(command: list[str | Path], text: str = "") -> Watched:
    """`text` is for its standard input. Both that and its output must be short."""
    pynvml.nvmlInit()
    gpu = pynvml.nvmlDeviceGetHandleByIndex(0)
    idle = pynvml.nvmlDeviceGetMemoryInfo(gpu).used
    host = device = 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdin and child.stdout
        child.stdin.write(text)
        child.stdin.close()
        while child.poll() is None:
            host = max(host, psutil.Process(child.pid).memory_info().rss)
            device = max(device, pynvml.nvmlDeviceGetMemoryInfo(gpu).used - idle)
            time.sleep(0.005)
        if child.returncode != 0:
            raise SystemExit(child.returncode)
        return Watched(child.stdout.read(), host >> 20, device >> 20)
