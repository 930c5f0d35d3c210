"""The job as users write it without Refocal. Set-up is done once, outside the timing."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import cupyx.scipy.ndimage
import numpy as np
import torch
from job import KERNEL, SIDE, Frames, transfer_function


class WholeArrayCupy:
    def __init__(self) -> None:
        self._kernel = cupy.asarray(KERNEL[None])
        self._gains = cupy.asarray(transfer_function().astype(np.complex64))

    def on_gpu(self, frames: Any) -> Any:
        spectra = cupy.fft.fft2(cupyx.scipy.ndimage.convolve(frames, self._kernel, mode="constant"))
        spectra *= self._gains
        return cupy.fft.ifft2(spectra)

    def __call__(self, frames: Frames) -> Frames:
        result: Frames = cupy.asnumpy(self.on_gpu(cupy.asarray(frames)))
        return result


class TorchLane:
    """A stream and its pinned buffers, with at most one chunk under way."""

    def __init__(self, chunk: int) -> None:
        torch.backends.cudnn.allow_tf32 = False
        self._weights = torch.from_numpy(KERNEL[::-1, ::-1].copy()).expand(2, 1, 7, 7).contiguous().cuda()
        self._gains = torch.from_numpy(transfer_function().astype(np.complex64)).cuda()
        self._stream = torch.cuda.Stream()
        self._inbox = torch.empty((chunk, SIDE, SIDE), dtype=torch.complex64, pin_memory=True)
        self._outbox = torch.empty((chunk, SIDE, SIDE), dtype=torch.complex64, pin_memory=True)
        self._target: torch.Tensor | None = None
        torch.cuda.synchronize()

    def start(self, source: torch.Tensor, target: torch.Tensor) -> None:
        self.finish()
        self._inbox.copy_(source)
        with torch.cuda.stream(self._stream):
            parts = torch.view_as_real(self._inbox.cuda(non_blocking=True)).permute(0, 3, 1, 2)
            convolved = torch.nn.functional.conv2d(parts, self._weights, padding=3, groups=2)
            spectra = torch.fft.fft2(torch.view_as_complex(convolved.permute(0, 2, 3, 1).contiguous()))
            self._outbox.copy_(torch.fft.ifft2(spectra.mul_(self._gains)), non_blocking=True)
        self._target = target

    def finish(self) -> None:
        if self._target is not None:
            self._stream.synchronize()
            self._target.copy_(self._outbox)
            self._target = None


class StreamedTorch:
    """Chunks of `chunk` frames over a ring of lanes, driven by one loop or by a Python thread for each lane.

    PyTorch's copies use all cores in both cases. The output comes from NumPy, which asks for huge pages.
    """

    def __init__(self, chunk: int, streams: int, threaded: bool) -> None:
        self._chunk = chunk
        self._lanes = [TorchLane(chunk) for _ in range(streams)]
        self._cores = torch.get_num_threads()
        share = max(self._cores // streams, 1)
        self._pool = ThreadPoolExecutor(streams, initializer=torch.set_num_threads, initargs=(share,))
        self._threaded = threaded

    def __call__(self, frames: Frames) -> Frames:
        result = np.empty_like(frames)
        chunks = list(zip(*(torch.from_numpy(whole).split(self._chunk) for whole in (frames, result)), strict=True))
        count = len(self._lanes)

        def drive(lanes: list[TorchLane], work: list[tuple[torch.Tensor, torch.Tensor]]) -> None:
            for index, (source, target) in enumerate(work):
                lanes[index % len(lanes)].start(source, target)
            for lane in lanes:
                lane.finish()

        if self._threaded:
            list(self._pool.map(lambda lane: drive([self._lanes[lane]], chunks[lane::count]), range(count)))
            torch.set_num_threads(self._cores)
        else:
            drive(self._lanes, chunks)
        return result
