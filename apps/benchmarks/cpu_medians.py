"""Times medians, statistics and binning on the CPU beside SciPy and NumPy, in CPU time, as those use one core."""

import time
from functools import partial

import numpy as np
import scipy.ndimage
from contest import Contest
from refocal import Pipeline


def main() -> None:
    contest, start = Contest(lambda: None, time.process_time), Pipeline(device="cpu")
    frames = np.random.default_rng(0).standard_normal((64, 512, 512), np.float32)
    for samples, size in [
        (frames[:4], (1, 3, 3)),
        (frames[:2], (1, 5, 5)),
        (frames[0, :256], (15, 15)),
        (frames[0].ravel(), (101,)),
    ]:
        job, peer = f"Median, {' x '.join(map(str, size))}, CPU", partial(scipy.ndimage.median_filter, samples, size)
        contest.compare(job, partial(start.median(size).run, samples), "SciPy", peer, 0)
    for op in ("median", "std", "argmax"):
        for axis, where in [(0, "over frames"), (-1, "along traces")]:
            ours = partial(start.reduce(op, axis).run, frames)
            contest.compare(f"{op} {where}, CPU", ours, "NumPy", partial(getattr(np, op), frames, axis))
    padding, binning = start.pad(16, "symmetric"), start.bin(2)
    margins = [(0, 0), (16, 16), (16, 16)]
    contest.compare("pad, CPU", lambda: padding.run(frames), "NumPy", lambda: np.pad(frames, margins, "symmetric"))
    # scikit-image's block_reduce does just this.
    blocks = frames.reshape(64, 256, 2, 256, 2)
    contest.compare("bin, CPU", lambda: binning.run(frames), "NumPy", lambda: blocks.mean((2, 4)))


if __name__ == "__main__":
    main()
