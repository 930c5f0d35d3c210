"""The functions of map against NumPy, where that agrees with MATLAB."""

import numpy as np
import refocal
from support import Case


def by_parts(function):
    return lambda x: function(x.real) + 1j * function(x.imag) if np.iscomplexobj(x) else function(x)


def rounded(x):
    return np.sign(x) * np.floor(abs(x) + 0.5)


FUNCTIONS = {
    "floor(x)": by_parts(np.floor),
    "ceil(x)": by_parts(np.ceil),
    "round(x)": by_parts(rounded),
    "tan(x)": np.tan,
    "tanh(32 * x)": lambda x: np.tanh(32 * x),
    "sign(x)": lambda x: x / abs(x),
    "mod(real(x), -2)": lambda x: np.mod(x.real, -2),
    "atan2(real(x), 1 - abs(x))": lambda x: np.arctan2(x.real, 1 - abs(x)),
    "where(real(x) > 1, x, 2i)": lambda x: np.where(x.real > 1, x, 2j),
    "where(floor(x), 3, x .* (x + 1) - x .* x)": lambda x: np.where(by_parts(np.floor)(x), 3, x),
    "where(index(-1) < size(-1) / 4, index(-2) + 1, x)": lambda x: np.where(
        np.arange(x.shape[-1]) < x.shape[-1] / 4, np.arange(x.shape[-2])[:, None] + 1, x
    ),
}


class MapFunctions(Case):
    def map(self, expr, x, **options):
        return refocal.map(expr, np.asarray(x), device=self.device, **options)

    def test_each_equals_numpys(self):
        # A GPU interprets the first shape, and compiles a kernel for the second.
        for shape, dtypes in ((3, 9, 37), ("f4", "f8", "c8", "c16")), ((1100, 2048), ("f4", "c8")):
            for dtype in dtypes if self.device == "cuda" or len(shape) == 3 else ():
                x = (self.random(shape, dtype) - 50.1) / 20
                for expr, function in FUNCTIONS.items():
                    with self.subTest(expr=expr, dtype=dtype, shape=shape):
                        expected = function(x.astype(np.result_type(x, "f8")))
                        self.assert_close(self.map(expr, x), expected, 20 * np.finfo(dtype).eps)

    def test_special_values_are_matlabs(self):
        x = [-2.5, -0.5, 0, 0.5, np.inf, np.nan]
        self.assert_same(self.map("round(x)", x), np.array([-3, -1, 0, 1, np.inf, np.nan]))
        self.assert_same(self.map("sign(x)", x), np.array([-1, -1, 0, 1, 1, np.nan]))
        self.assert_same(self.map("mod(x, 2)", x), np.array([1.5, 1.5, 0, 0.5, np.nan, np.nan]))
        self.assert_same(self.map("mod(x, 0)", x), np.array(x))
        self.assert_same(self.map("mod(x, 0.1)", [0.3]), np.zeros(1))
        self.assert_same(self.map("isnan(x * 1i)", [1, np.nan]), np.array([0.0, 1]))

    def test_where_leaves_no_trace_of_the_other_choice(self):
        self.assert_same(self.map("where(x > 0, sqrt(x), 7)", [-1, 4, np.nan]), np.array([7.0, 2, 7]))
        with self.assertWarnsRegex(refocal.RefocalWarning, "1 NaN"):
            self.map("where(sqrt(x) > 1, x, 7)", [-1.0, 4])

    def test_size_and_coordinate_are_those_of_the_whole_array(self):
        distances = [1e-4, 3e-4, 7e-4]
        stack = self.start.focus("angular-spectrum", distance=distances, wavelength=5e-7, spacing=2e-6)
        found = stack.map("0 * real(x) + coordinate(-3) * size(0) + coordinate(1)").run(self.frames, chunk=4096)
        self.assert_close(found, np.broadcast_to(6 * np.array(distances)[:, None, None], (5, 3, 24, 32)))

    def test_bad_calls_are_refused(self):
        tangled = "x.*x+x.*x"
        for _ in range(5):
            tangled = f"where({tangled},{tangled},{tangled})"
        refusals = {
            "mod(x * 1i, 2)": "mod takes real arguments",
            "where(x, 1)": "takes 3 arguments",
            "size(x, 1)": "size takes the number of an axis",
            "size(3)": "the axis of size",
            "coordinate(0)": "an axis that has none",
            tangled: "too many calls of where",
        }
        for expr, words in refusals.items():
            with self.assertRaisesRegex(refocal.InputError, words):
                self.map(expr, self.frames)


class MapFunctionsOnGpu(MapFunctions):
    device = "cuda"
