"""What lasts between calls must make them faster, and never change a result."""

import numpy as np
import refocal
from reference import convolved
from refocal._arrays import _is_pinned
from support import Case


class RepeatedCalls(Case):
    def test_a_function_sees_an_option_that_was_changed_in_place(self):
        for _ in range(3):
            found = refocal.convolve(self.frames, self.kernel, "same", device=self.device)
            self.assert_close(found, convolved(self.frames, self.kernel))
            offsets = self.kernel[0, :1]
            self.assert_close(refocal.map("x + b", self.frames, b=offsets, device=self.device), self.frames + offsets)
            self.kernel[0, 0] += 50

    def test_a_function_tells_equal_numbers_of_other_kinds_apart(self):
        ones = np.ones(3, "f4")
        found = [refocal.map("x ./ b", ones, b=zero, device=self.device)[0] for zero in (0.0, -0.0, 0.0)]
        self.assertEqual(found, [np.inf, -np.inf, np.inf])

    def test_a_pipeline_keeps_its_options_but_reads_further_inputs_anew(self):
        flat, dark = self.random((24, 32)) + 1, self.random((24, 32))
        pipeline = self.start.map("(x - dark) ./ flat", flat=flat)
        for _ in range(4):
            self.assert_close(pipeline.run(self.frames, inputs={"dark": dark}), (self.frames - dark) / flat)
            dark += 7

    def test_no_result_is_overwritten_while_any_part_of_it_is_held(self):
        pipeline, frame = self.start.map("x + 1"), np.zeros((256, 256), "f4")
        rows = {}
        for number in range(12):
            result = pipeline.run(frame + number)
            if number % 3 == 2:
                rows[number] = result[5]
        self.assertEqual(_is_pinned(result), self.device == "cuda")
        refocal.reset()
        pipeline.run(frame)
        self.assertEqual({number: set(row) for number, row in rows.items()}, {number: {number + 1} for number in rows})

    def test_results_that_are_all_kept_or_beyond_the_cap_are_not_pinned(self):
        pipeline, frame = self.start.map("x + 1"), np.zeros((1024, 1024), "f4")
        self.assertFalse(any(map(_is_pinned, [pipeline.run(frame) for _ in range(4)])))
        capped = pipeline.with_settings(host_memory="3MiB")
        self.assertFalse(any(_is_pinned(capped.run(frame)) for _ in range(4)))

    def test_a_pinned_array_serves_as_input_and_as_out(self):
        x, out = refocal.empty_pinned(self.frames.shape), refocal.empty_pinned(self.frames.shape, "c8")
        x[...] = self.frames
        refocal.reset()
        self.assertIs(self.job.run(x, out=out), out)
        self.assert_close(out, self.focused(self.frames))
        self.assertEqual([refocal.empty_pinned(shape).shape for shape in (3, (), (0, 2))], [(3,), (), (0, 2)])

    def test_an_impossible_pinned_array_is_refused(self):
        for shape, words in ((-1, 2), "no array has"), ((2**40, 2**40), "no array has"), (2**50, "cannot pin"):
            with self.assertRaisesRegex(refocal.InputError, words):
                refocal.empty_pinned(shape)
        with self.assertRaises(TypeError):
            refocal.empty_pinned(3, object)


class RepeatedCallsOnGpu(RepeatedCalls):
    device = "cuda"
