"""NumPy's arrays and h5py's datasets, as input and as output."""

import tracemalloc

import h5py
import numpy as np
import refocal
from support import Case


class Arrays(Case):
    def most_allocated(self, call):
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        call()
        return tracemalloc.get_traced_memory()[1]

    def test_every_type_is_read(self):
        for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16", ">i2", ">c8"):
            x = self.random((3, 7), code)
            wanted = code if code in ("i8", "u8") else np.promote_types(x.dtype, "f4")
            self.assert_same(self.start.run(x), x.astype(wanted))

    def test_complex_integers_are_records(self):
        with self.assertWarnsRegex(refocal.RefocalWarning, "saturated 1 value "):
            pairs = self.start.cast(np.int16).run([1.2 - 3j, 40000j])
        self.assert_same(pairs, np.array([(1, -3), (0, 32767)], [("r", "i2"), ("i", "i2")]))
        self.assert_same(self.start.run(pairs), np.complex64([1 - 3j, 32767j]))
        self.assertEqual(self.start.cast(np.int16).plan([1j]).dtype, pairs.dtype)

    def test_empty_and_scalar_arrays(self):
        self.assert_same(self.start.demean().run(np.zeros((0, 4))), np.zeros((0, 4)))
        self.assert_same(self.start.map("2 * x").run(1.5), np.array(3.0))

    def test_strided_arrays(self):
        unaligned = np.frombuffer(b"\0" + self.frames.tobytes(), "f4", offset=1).reshape(self.frames.shape)
        repeated = np.broadcast_to(self.frames[0], (3, 24, 32))
        for x in (self.frames[::-1, 1:, ::2], np.asfortranarray(self.frames), unaligned, repeated):
            self.assert_close(self.job.run(x, chunk=1000), self.focused(x))

    def test_a_halo_wraps_round_a_strided_array(self):
        x = self.random(4000)[::2]
        self.assert_same(self.start.convolve([1, 0, 0], boundary="circular").run(x, chunk=500), np.roll(x, -1))

    def test_out_is_filled_and_returned(self):
        wide = np.zeros((5, 24, 64), "c8")
        mapped = np.memmap("out.raw", "c8", "w+", shape=self.frames.shape)
        for out in (np.zeros(self.frames.shape, "c8"), wide[..., ::2], np.zeros(self.frames.shape, ">c8"), mapped):
            self.assertIs(self.job.run(self.frames, out=out, chunk=4000), out)
            self.assert_close(out, self.focused(self.frames))
        self.assertFalse(wide[..., 1::2].any())

    def test_no_array_is_copied_whole(self):
        wide, out = np.ones((64, 1 << 15), "f4"), np.zeros((64, 1 << 15), "f4")
        doubling = self.start.map("2 * x", chunk="128KiB")

        def run():
            doubling.run(wide, out=out)
            doubling.run(out[:, ::2], out=wide[:, 1::2])

        self.assertLess(self.most_allocated(run), out.nbytes / 16)
        self.assertTrue((wide.reshape(-1, 2) == [1, 4]).all())

    def test_a_wrong_out_is_refused_and_left_alone(self):
        x, negating = self.frames, self.start.map("-x")
        before = x.copy()
        for out, words in (
            (np.zeros((5, 32, 24), "f4"), "must be 5 x 24 x 32 float32, not 5 x 32 x 24"),
            (np.zeros(x.shape), "not 5 x 24 x 32 float64"),
            (np.broadcast_to(np.float32(0), x.shape), "out is read-only"),
            (x, "overlaps"),
            (x[::-1], "overlaps"),
        ):
            self.assertRaisesRegex(refocal.InputError, words, negating.run, x, out=out)
        self.assertRaisesRegex(refocal.InputError, "overlaps", refocal.map, "x + b", before, b=x[::-1], out=x)
        self.assertRaisesRegex(TypeError, "not list", negating.run, x, out=x.tolist())
        self.assert_same(x, before)

    def test_other_kinds_are_refused(self):
        for x in ("scan.h5", [None], np.zeros(3, np.longdouble), np.zeros(3, "i2,i2")):
            self.assertRaisesRegex(TypeError, "the input must hold", self.start.run, x)

    def open(self, name="scan.h5", mode="a"):
        file = h5py.File(name, mode)
        self.addCleanup(file.close)
        return file

    def test_datasets_are_streamed_in_and_out(self):
        file = self.open()
        x = file.create_dataset("x", data=self.frames.astype(">u2"), chunks=(2, 7, 9), compression="gzip")
        plan = self.job.plan(x)
        out = file.create_dataset("y", plan.shape, plan.dtype)
        result, report = self.job.run(x, out=out, chunk=2000, report=True)
        self.assertIs(result, out)
        self.assertGreater(report.chunks, 1)
        self.assert_close(out[()], self.focused(x[()]))
        self.assert_close(self.start.map("x - y", y=out).run(x), x[()] - out[()])
        self.assertRaisesRegex(refocal.InputError, "overlaps", self.start.run, file["y"], out=out)

    def test_no_dataset_is_held_whole(self):
        file = self.open()
        x = file.create_dataset("x", (64, 1 << 15), "f4", fillvalue=3)
        out = file.create_dataset("y", x.shape, "f4")
        self.assertLess(self.most_allocated(lambda: self.start.run(x, out=out, chunk="128KiB")), 4 * x.size / 16)
        self.assertTrue((out[()] == 3).all())

    def test_datasets_of_other_shapes_and_types(self):
        file = self.open()
        file.update(matlab=np.array([(1, 2)], [("real", "f8"), ("imag", "f8")]), one=2.0, none=h5py.Empty("f4"))
        file.update(flags=[True, False], kernel=[1, 1])
        self.assert_same(self.start.run(file["matlab"]), np.array([1 + 2j]))
        self.assert_same(self.start.run(file["one"]), np.array(2.0))
        self.assert_same(self.start.convolve(file["kernel"], "full").run(file["flags"]), np.float32([1, 1, 0]))
        self.assertRaisesRegex(refocal.InputError, "no shape", self.start.run, file["none"])

    def test_what_h5py_raises_comes_through_and_the_job_can_run_again(self):
        with h5py.File("scan.h5", "w") as file:
            file.create_dataset("y", self.frames.shape, "c8")
        with self.assertRaisesRegex(OSError, "write"):
            self.job.run(self.frames, out=self.open(mode="r")["y"])
        self.assert_close(self.job.run(self.frames), self.focused(self.frames))


class ArraysOnGpu(Arrays):
    device = "cuda"
