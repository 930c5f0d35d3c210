"""pad, bin and reshape against NumPy."""

import itertools

import numpy as np
import refocal
from support import PAD_MODES, Case


def binned(x, factors):
    factors = (1,) * (x.ndim - len(factors)) + tuple(factors)
    blocks = [(length // factor, factor) for length, factor in zip(x.shape, factors, strict=True)]
    whole = x[tuple(slice(count * factor) for count, factor in blocks)]
    return whole.reshape(sum(blocks, ())).mean(tuple(range(1, 2 * x.ndim, 2)), np.result_type(x, "f8"))


class Reshaping(Case):
    def test_pad_equals_numpy(self):
        types = itertools.cycle(["f4", "f8", "c8", "c16"])
        for (boundary, mode), rank in itertools.product(PAD_MODES.items(), (1, 2, 4)):
            x = self.random(self.rng.integers(3, 9, rank), next(types))
            width = self.rng.integers(0, x.shape, (2, rank)).T[self.rng.integers(2) if rank > 1 else 0 :]
            expected = np.pad(x, [(0, 0)] * (rank - len(width)) + width.tolist(), mode)
            for found in self.at_each_cap(self.start.pad(width, boundary), x):
                self.assert_same(found, expected)

    def test_pad_goes_round_a_short_axis_many_times(self):
        x = self.random((2, 3, 2))
        for boundary, mode in PAD_MODES.items():
            expected = np.pad(x, [(0, 0), (11, 11), (11, 11)], mode)
            self.assert_same(refocal.pad(x, 11, boundary, device=self.device), expected)

    def test_pad_and_reshape_round_no_integer(self):
        x = self.rng.integers(-(2**63), 2**63, (4, 6))
        self.assert_same(self.start.pad(1).reshape([-1]).run(x), np.pad(x, 1).ravel())
        self.assert_same(self.start.reshape([3, 8]).run(x.astype("i4")), x.astype("i4").reshape(3, 8).astype("f8"))

    def test_bin_gives_the_mean_of_each_whole_block(self):
        for shape, factors, dtype in [
            ((3, 21, 34), (2, 2), "f4"),
            ((9, 10, 11), (2, 3, 4), "c16"),
            ((100,), (7,), "f8"),
            ((13, 5, 20), (4, 1, 1), "c8"),
            ((2, 70, 90), (30, 40), "f4"),
            ((900, 20), (300, 1), "f8"),
            ((5, 4, 6, 7), (2, 2, 3, 2), "u2"),
        ]:
            x = self.random(shape, dtype)
            for found in self.at_each_cap(self.start.bin(factors), x):
                self.assert_close(found, binned(x, factors), 1e-14 if dtype in ("f8", "c16") else 2e-7)

    def test_bin_keeps_nan_in_its_block_and_takes_a_number_for_a_vector(self):
        self.frames[1, 5, 8] = np.nan
        found = refocal.bin(self.frames, 4, device=self.device)
        self.assertEqual(np.argwhere(np.isnan(found)).tolist(), [[1, 1, 2]])
        self.assert_close(refocal.bin(self.frames[0, :1], 4, device=self.device), binned(self.frames[0, :1], (4,)))

    def test_reshape_equals_numpy(self):
        def some_shape(primes):
            return [
                int(part.prod())
                for part in np.split(
                    self.rng.permutation(primes), np.sort(self.rng.integers(0, 7, self.rng.integers(4)))
                )
            ]

        for dtype in ["f4", "f8", "c8", "c16"] * 5:
            x, shape = self.random(some_shape([2, 2, 3, 3, 5, 7]), dtype), some_shape([2, 2, 3, 3, 5, 7])
            shape[self.rng.integers(len(shape))] = -1
            for found in self.at_each_cap(self.start.reshape(shape), x):
                self.assert_same(found, x.reshape(shape))
        self.assert_same(self.start.reshape([3, -1]).run(np.zeros((0, 6), "f4")), np.zeros((3, 0), "f4"))

    def test_reshape_streams_axes_that_are_each_larger_than_the_cap(self):
        capped = self.start.with_settings(memory="64KiB", host_memory="256KiB")
        for source, target in [((3, 100_000), (-1,)), ((300_000,), (2, -1)), ((60, 50, 100), (4, 15, -1))]:
            x = self.random(source)
            self.assert_same(capped.reshape(target).run(x), x.reshape(target))

    def test_ensembles_are_cut_filtered_and_joined_again(self):
        x = self.random((60, 16, 20))
        ensembles = x.reshape(-1, 12, 16, 20)
        expected = (ensembles - ensembles.mean(1, keepdims=True)).reshape(x.shape)
        for found in self.at_each_cap(self.start.reshape([-1, 12, 16, 20]).demean(1).reshape([-1, 16, 20]), x):
            self.assert_close(found, expected)

    def test_bad_options_name_their_cause(self):
        for pipeline, cause in [
            (lambda: self.start.pad([1, 2]), r"a list of \[before, after\]"),
            (lambda: self.start.pad([[1, -2]]), "whole number from 0"),
            (lambda: self.start.pad([[1, 1]] * 4), "needs at least 4 axes"),
            (lambda: self.start.bin(25), "larger than the input"),
            (lambda: refocal.Pipeline.parse("[[stage]]\ntype = 'bin'\nfactor = []"), "empty list"),
            (lambda: self.start.bin(1.5), "whole number of samples"),
            (lambda: self.start.reshape([-1, -1]), "only once"),
            (lambda: self.start.reshape([-1, 7]), "cannot hold exactly the 3,?840 elements"),
            (lambda: self.start.reshape([-1, 0]), "any length"),
        ]:
            with self.assertRaisesRegex(refocal.InputError, cause):
                pipeline().run(self.frames)


class ReshapingOnGpu(Reshaping):
    device = "cuda"
