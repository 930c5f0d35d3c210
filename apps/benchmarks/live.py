"""Times a camera's frames that come one at a time: how fast they can go, and how soon each is back."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator

import cupy
import numpy as np
from figures import record
from gpu_contest import OPTICS, transfer_function
from numpy.typing import NDArray
from refocal import Pipeline
from resident import describe_gpu

Frames = NDArray[np.generic]
Loop = Callable[[Iterable[Frames]], Iterator[Frames]]

SIDE = 2048
# Far more than the host's cache holds.
STORED_FRAMES = 256
ROUNDS = 5
PACE = 200
PACED_FRAMES = 1500
# The first frames of a stream wait for its set-up.
WARM_FRAMES = 64

rng = np.random.default_rng(0)
frames = cupy.random.randint(500, 4000, (STORED_FRAMES, SIDE, SIDE), dtype=cupy.uint16).get()
dark, flat = (level + rng.standard_normal((SIDE, SIDE), np.float32) for level in (100, 3000))
pipeline = (
    Pipeline(device="cuda")
    .map("(x - dark) ./ (flat - dark)", dark=dark, flat=flat)
    .focus("angular-spectrum", pad="none", **OPTICS)
    .map("abs(x)")
    .rescale(np.uint8, range=[0, 2])
)


def loop_in_cupy(blocks: Iterable[Frames]) -> Iterator[Frames]:
    low, high, gains = cupy.asarray(dark), cupy.asarray(flat), transfer_function(SIDE, SIDE)
    correct = cupy.ElementwiseKernel("uint16 x, float32 d, float32 f", "complex64 y", "y = (x - d) / (f - d)")
    show = cupy.ElementwiseKernel("complex64 x", "uint8 y", "y = fminf(255, roundf(127.5f * abs(x)))")
    for block in blocks:
        yield show(cupy.fft.ifft2(cupy.fft.fft2(correct(cupy.asarray(block), low, high)) * gains)).get()


def camera(count: int) -> Iterator[Frames]:
    return (frames[index % STORED_FRAMES][np.newaxis] for index in range(count))


def check(loop: Loop) -> None:
    found, expected = np.concatenate(list(loop(camera(8)))), pipeline.run(frames[:8])
    # A value that lies half way between two levels may round either way.
    if np.abs(found.astype(int) - expected).max() > 1:
        raise SystemExit(f"{loop.__name__} differs from a run on all the frames")


def rate_of_batch() -> float:
    start = time.perf_counter()
    pipeline.run(frames)
    return STORED_FRAMES / (time.perf_counter() - start)


def rate_of(loop: Loop) -> float:
    done, start, skipped = 0, 0.0, 0
    for block in loop(camera(WARM_FRAMES + 2 * STORED_FRAMES)):
        done += len(block)
        if done <= WARM_FRAMES:
            start, skipped = time.perf_counter(), done
        end = time.perf_counter()
    return (done - skipped) / (end - start)


def delays_of(loop: Loop) -> NDArray[np.float64]:
    """From when the camera hands a frame over until its result is in a new array, in milliseconds."""
    sent: list[float] = []

    def paced() -> Iterator[Frames]:
        start = 0.0
        for index, block in enumerate(camera(WARM_FRAMES + PACED_FRAMES)):
            if index == 1:
                start = time.perf_counter()
            time.sleep(max(start + index / PACE - time.perf_counter(), 0))
            sent.append(time.perf_counter())
            yield block

    back = [time.perf_counter() for block in loop(paced()) for _ in block]
    return 1e3 * np.subtract(back, sent)[WARM_FRAMES:]


def main() -> None:
    print(describe_gpu())
    for loop in (pipeline.stream, loop_in_cupy):
        check(loop)
    for _ in range(3):
        rate_of_batch()
    rounds = [(rate_of_batch(), rate_of(pipeline.stream), rate_of(loop_in_cupy)) for _ in range(ROUNDS)]
    batch, stream, peer = (statistics.median(rates) for rates in zip(*rounds, strict=True))
    print(
        f"Frames a second: {batch:.0f} in a batch, {stream:.0f} in a stream ({stream / batch:.2f}), {peer:.0f} in CuPy"
    )
    record("Camera frames, one at a time", "CuPy", stream / peer)
    for name, loop in (("Refocal", pipeline.stream), ("CuPy", loop_in_cupy)):
        median, most, longest = np.percentile(delays_of(loop), [50, 99, 100])
        print(f"{name} at {PACE} a second: back after {median:.2f} ms, 99% within {most:.2f}, all within {longest:.2f}")


if __name__ == "__main__":
    main()
