"""Times a new process's first call of the camera job, with and without its kernels in the cache."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from refocal import Pipeline


def time_calls(count: int) -> None:
    frames, flat = np.full((count, 2048, 2048), 1000, np.uint16), np.full((2048, 2048), 3000, np.float32)
    Pipeline().map("x + 1").run(flat[0])  # This starts CUDA, which every program pays for.
    pipeline = (
        Pipeline()
        .map("x ./ flat", flat=flat)
        .focus("angular-spectrum", wavelength=633e-9, spacing=3.45e-6, distance=-0.004, pad="none")
        .rescale(np.uint8, range=[0, 1])
    )
    start = time.perf_counter()
    result = pipeline.run(frames)
    print(f"{time.perf_counter() - start:.2f} s")
    np.testing.assert_array_equal(result, 85)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for case, count in (
            ("One frame, which compiles nothing", 1),
            ("Four, compiling", 4),
            ("Four, from the cache", 4),
        ):
            print(f"{case}: ", end="", flush=True)
            subprocess.check_call([sys.executable, __file__, str(count)], env=os.environ | {"XDG_CACHE_HOME": cache})


if __name__ == "__main__":
    time_calls(int(sys.argv[1])) if len(sys.argv) > 1 else main()
