"""Times median filters and statistics on a GPU, beside CuPy and PyTorch."""

from functools import partial

import cupy
import cupyx.scipy.ndimage
import torch
from contest import Call
from gpu_contest import CONTEST, into_one_array, noise, run_sections
from refocal import Pipeline
from resident import GpuArray


def unfolded_median(frames: GpuArray, side: int) -> GpuArray:
    """PyTorch has no median filter. Its windows are copies, so it takes a few frames at a time."""
    tensor = torch.as_tensor(frames, device="cuda")
    result = torch.empty_like(tensor)
    for part, target in zip(tensor.split(16), result.split(16), strict=True):
        windows = torch.nn.functional.pad(part, (side // 2,) * 4, "replicate").unfold(1, side, 1).unfold(2, side, 1)
        target[:] = windows.flatten(-2).median(-1).values
    return cupy.asarray(result)


def filters() -> None:
    frames = noise(256, 1024, 1024)
    for count, size in [(256, (1, 3, 3)), (256, (1, 5, 5)), (32, (1, 7, 7)), (32, (3, 3, 3)), (4, (1, 15, 15))]:
        job, part = f"Median, {' x '.join(map(str, size))} on {count} frames", frames[:count]
        ours = into_one_array(Pipeline().median(size, boundary="replicate"), part)
        CONTEST.compare(job, ours, "CuPy", partial(cupyx.scipy.ndimage.median_filter, part, size, mode="nearest"), 0)
        if count == len(frames):
            CONTEST.compare(job, ours, "PyTorch", partial(unfolded_median, part, size[-1]), 0)


def statistics() -> None:
    # With an odd count, PyTorch's median is NumPy's.
    frames = noise(255, 1024, 1024)
    tensor = torch.as_tensor(frames, device="cuda")
    rows: list[tuple[str, Pipeline, Call]] = [
        ("Median over frames", Pipeline().reduce("median", 0), lambda: cupy.asarray(tensor.median(0).values)),
        ("std over frames", Pipeline().reduce("std", 0, ddof=1), lambda: cupy.asarray(tensor.std(0))),
        ("argmax along traces", Pipeline().reduce("argmax", -1), lambda: cupy.asarray(tensor.argmax(-1))),
    ]
    for job, pipeline, peer in rows:
        CONTEST.compare(job, into_one_array(pipeline, frames), "PyTorch", peer)


if __name__ == "__main__":
    run_sections(filters, statistics)
