"""What the tests of `backproject` share."""

import math
import re

import numpy as np
import refocal
from delay_and_sum import images_of_traces
from scans import MM, millimetres, points_of, positions
from support import Case
from travel_times import Uniform

SAMPLING = {"sample_rate": 10e6, "band": (1e6, 4e6), "start_time": -3e-6}
SAMPLES = 320
TOLERANCE = 2e-3
WATER = Uniform(1480)

# No element, point or boundary lines up with another, so that rounding does not decide who sees what.
LINE = positions(millimetres(-3.83, 4.11, 7))
SOURCES = positions(MM * np.array([-2.9, 0.37, 3.3]), 0, MM * np.array([-0.4, 0.2, 0.9]))[:, None]
GRID = {"x": millimetres(-4.57, 5.03, 29), "z": millimetres(1.13, 11.71, 37)}
POINTS = points_of(GRID)

MATRIX = positions(millimetres(-2.83, 3.11, 3), millimetres(-1.77, 2.09, 2)[:, None]).reshape(-1, 3)
VOLUME = {"x": millimetres(-3.57, 4.03, 6), "y": millimetres(-2.61, 2.93, 5), "z": millimetres(1.13, 10.71, 7)}
VOXELS = points_of(VOLUME)


class Backprojection(Case):
    def focus(self, traces, **options):
        return refocal.focus(traces, "backproject", device=self.device, **options)

    def least_memory(self, traces, **options):
        with self.assertRaises(refocal.InputError) as refusal:
            self.focus(traces, memory=1, **options)
        number, prefix = re.search(r"([\d.]+)([KM])iB would work", str(refusal.exception)).groups()
        return math.ceil(float(number) * {"K": 2**10, "M": 2**20}[prefix])

    def assert_is_sum(self, times, options, trace_axes, gains=1, kept=(), spare=0.2):
        """The stage sums noise at these times (traces..., points...), with these gains.

        It does so for one frame, for a batch that is large enough for a GPU's other kernel, and under a cap.
        That is the least that works, and the share `spare` of what more it would like. `kept` are the axes of `times`
        that are not summed.
        """
        times, gains = np.broadcast_arrays(times, gains)
        traces = self.rng.normal(size=(9, *times.shape[:trace_axes], SAMPLES)).astype("f4")
        summed = tuple(1 + axis for axis in range(trace_axes) if axis not in kept)
        expected = (gains * images_of_traces(traces, times, **SAMPLING)).sum(summed)
        options = SAMPLING | {"demean": False} | options

        with self.subTest("one frame"):
            self.assert_close(self.focus(traces[0], **options), expected[0], TOLERANCE)
        with self.subTest("a batch"):
            images, roomy = self.focus(traces, report=True, **options)
            self.assert_close(images, expected, TOLERANCE)
        with self.subTest("a small cap"):
            least = self.least_memory(traces, **options)
            cap = least + int(spare * (roomy.device_bytes - least))
            images, capped = self.focus(traces, report=True, memory=cap, **options)
            self.assert_close(images, expected, TOLERANCE)
            self.assertLess(capped.device_bytes, roomy.device_bytes)
