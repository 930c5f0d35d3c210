"""Arrays of CuPy and PyTorch."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import refocal
from reference import convolved
from support import Case, need_module

# Keeps a stream busy for a tenth of a second or more, so that a run which does not wait reads stale values.
BUSY_CYCLES = 300_000_000


class OnGpu:
    """For both libraries. A subclass moves arrays each way, and has a stream that is busy."""

    device = "cuda"

    def test_a_thread_without_a_context_is_left_without(self):
        def context_after_runs():
            for _ in range(2):
                self.assert_close(self.job.run(self.frames), self.focused(self.frames))
            context = ctypes.c_void_p(1)
            self.assertEqual(ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)), 0)
            return context.value

        with ThreadPoolExecutor(1) as pool:
            self.assertIsNone(pool.submit(context_after_runs).result())

    def test_a_plan_takes_the_gpu_that_a_run_would(self):
        x, twice = self.up(self.frames), self.job.with_settings(device="cuda:0,0")
        self.assertEqual([twice.plan(x).device, twice.run(x, report=True)[1].device], ["cuda:0", "cuda:0"])

    def test_the_result_stays_on_the_gpu(self):
        x = self.up(self.frames)
        found = self.job.run(x)
        self.assertIs(type(found), type(x))
        self.assertEqual(found.device, x.device)
        self.assert_close(self.down(found), self.focused(self.frames))
        _, report = refocal.map("2 * x", x, report=True)
        self.assertEqual((report.busy_seconds["H2D"], report.busy_seconds["D2H"]), (0, 0))

    def test_out_is_filled_again_and_again(self):
        out = self.up(np.zeros(self.frames.shape, "c8"))
        for _ in range(3):
            x = self.random(self.frames.shape)
            self.assertIs(self.job.run(self.up(x), out=out), out)
            self.assert_close(self.down(out), self.focused(x))

    def test_each_type_comes_and_goes(self):
        for code in ("?", "i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"):
            x = self.random((3, 7), code)
            wanted = code if code == "i8" else np.promote_types(code, "f4")
            self.assert_same(self.down(self.start.run(self.up(x))), x.astype(wanted))
        self.assert_same(self.down(refocal.cast(self.up(np.float32([2.5, 255])), "uint8")), np.uint8([3, 255]))
        self.assertRaisesRegex(refocal.InputError, "complex int16", refocal.cast, self.up(np.complex64([1j])), "int16")

    def test_strided_and_offset_views(self):
        wide = self.up(np.zeros((5, 24, 32), "c8"))
        self.job.run(self.up(self.frames)[..., 1::2], out=wide[..., ::2])
        self.assert_close(self.down(wide)[..., ::2], self.focused(self.frames[..., 1::2]))
        self.assertFalse(self.down(wide)[..., 1::2].any())
        # Neither begins at a multiple of 16 bytes.
        x, out = (self.up(np.zeros(self.frames.size + 1, code))[1:].reshape(5, 24, 32) for code in ("f4", "c8"))
        x[...] = self.up(self.frames)
        self.assert_close(self.down(self.job.run(x, out=out)), self.focused(self.frames))

    def test_the_host_and_the_gpu_mix(self):
        expected = self.focused(self.frames)
        self.assert_close(self.job.run(self.up(self.frames), out=np.zeros(expected.shape, "c8")), expected)
        self.assert_close(self.down(self.job.run(self.frames, out=self.up(np.zeros(expected.shape, "c8")))), expected)

    def test_options_may_be_on_the_gpu(self):
        x, large = self.up(self.frames), self.random((24, 32))
        for kernel in (self.kernel, large):
            self.assert_close(self.down(refocal.convolve(x, self.up(kernel), "same")), convolved(self.frames, kernel))
        self.assert_close(self.down(refocal.map("x - b", x, b=self.up(large))), self.frames - large)

    def test_a_run_waits_for_the_current_stream_and_is_done_on_return(self):
        x, later = self.up(np.zeros_like(self.frames)), self.up(self.frames)
        # Setting up would wait by itself, and so might the first copy of each kind.
        out = self.job.run(x)
        kept = out + 0
        for _ in range(2):
            x[...] = 0
            with self.busy_stream():
                x[...] = later
                out[...] = 0
                self.job.run(x, out=out)
                kept[...] = out
                self.assert_close(self.down(kept), self.focused(self.frames))

    def test_a_stream_waits_for_the_callers_stream_and_no_other(self):
        later = self.up(self.frames)
        x = self.up(np.zeros_like(self.frames))
        x[...] = later  # The first use of a kernel may wait for the whole GPU.
        x[...] = 0
        with self.job.open(x[0]) as stream:
            with self.busy_stream():
                x[...] = later
                stream.push(x)
                x[...] = 0
            found = list(stream)
            self.assertIs(type(found[0]), type(x))
            self.assert_close(np.concatenate([self.down(block) for block in found]), self.focused(self.frames))
            del found
            self.busy_stream()
            start = time.monotonic()
            stream.push(self.frames)
            stream.push(later)
            self.assertEqual(sum(map(len, stream)), 2 * len(later))
            self.assertLess(time.monotonic() - start, 0.05)

    def test_a_camera_works_on_the_callers_stream(self):
        def camera():
            for frame in self.up(self.frames):
                yield 2 * frame[None]

        with self.busy_stream():
            found = [self.down(block) for block in self.job.stream(camera())]
        self.assert_close(np.concatenate(found), self.focused(2 * self.frames))

    def test_wrong_calls_are_refused(self):
        x = self.up(self.frames)
        self.assertRaisesRegex(refocal.InputError, "overlaps", self.start.run, x, out=x)
        self.assertRaisesRegex(refocal.InputError, "cannot be processed on cpu", self.start.run, x, device="cpu")

    def test_an_empty_array(self):
        self.assert_same(self.down(self.start.run(self.up(np.zeros((0, 4), "f4")))), np.zeros((0, 4), "f4"))

    def test_a_plan_names_the_gpu(self):
        self.assertEqual(refocal.Pipeline().fft().plan(self.up(self.frames)).device, "cuda:0")

    def test_pinned_memory_is_not_staged(self):
        x, out = self.pinned(self.frames), self.pinned(np.zeros_like(self.frames))
        _, report = refocal.map("2 * x", x[1:], out=out[1:], report=True)
        self.assert_same(np.asarray(out)[1:], 2 * self.frames[1:])
        self.assertEqual((report.busy_seconds["read"], report.busy_seconds["write"]), (0, 0))


class Cupy(OnGpu, Case):
    def setUp(self):
        super().setUp()
        self.cupy = need_module("cupy")
        self.up, self.down = self.cupy.asarray, self.cupy.asnumpy

    def pinned(self, values):
        array = need_module("cupyx").empty_pinned(values.shape, values.dtype)
        array[...] = values
        return array

    def busy_stream(self):
        code = 'extern "C" __global__ void spin(long long n) { for (long long t = clock64(); clock64() - t < n;) {} }'
        self.spin, stream = self.cupy.RawKernel(code, "spin"), self.cupy.cuda.Stream(non_blocking=True)
        self.cupy.cuda.Device().synchronize()
        with stream:
            self.spin((1,), (1,), (np.int64(BUSY_CYCLES),))
        return stream


class Torch(OnGpu, Case):
    def setUp(self):
        super().setUp()
        self.torch = need_module("torch")

    def up(self, values):
        return self.torch.from_numpy(values).cuda()

    def down(self, tensor):
        return tensor.cpu().numpy()

    def pinned(self, values):
        return self.torch.from_numpy(values).pin_memory()

    def busy_stream(self):
        stream = self.torch.cuda.Stream()
        self.torch.cuda.synchronize()
        with self.torch.cuda.stream(stream):
            self.torch.cuda._sleep(BUSY_CYCLES)
        return self.torch.cuda.stream(stream)

    def test_a_conjugate_view(self):
        x = self.random((3, 7), "c8")
        out = self.up(np.zeros_like(x))
        self.assert_same(self.down(self.start.run(self.up(x).conj())), x.conj())
        self.start.run(x, out=out.conj())
        self.assert_same(self.down(out), x.conj())


class TorchOnTheHost(Case):
    def setUp(self):
        super().setUp()
        self.torch = need_module("torch")

    def test_a_tensor_gives_a_tensor(self):
        x = self.torch.from_numpy(self.frames)
        self.assert_close(self.job.run(x.transpose(1, 2)).numpy(), self.focused(self.frames.swapaxes(1, 2)))
        out = self.torch.zeros(x.shape, dtype=self.torch.complex64)
        self.assertIs(self.job.run(x, out=out), out)
        self.assert_close(self.start.run(out.conj()).numpy(), self.focused(self.frames).conj())
        self.assertEqual(self.start.cast(self.torch.float16).run(x).dtype, self.torch.float16)

    def test_what_would_be_lost_is_refused(self):
        x = self.torch.ones(3, dtype=self.torch.complex64)
        self.assertRaisesRegex(refocal.InputError, "detach", self.start.run, x.clone().requires_grad_())
        self.assertRaisesRegex(refocal.InputError, "conjugate", self.start.run, x, out=x.clone().conj())
        self.assertRaisesRegex(TypeError, "bfloat16", self.start.run, x.real.bfloat16())
        self.assertRaisesRegex(TypeError, "meta", self.start.run, x, out=x.to("meta"))
