"""The scale and the limits that a preview chooses, and how its colours look."""

import struct
import zlib
from pathlib import Path

import numpy as np
from bench import Bench, save

ROWS, COLUMNS = np.indices((64, 64))
SCENE = 100 + 20 * np.sin(ROWS / 7) + COLUMNS
POINTS = ([10, 30, 50], [12, 45, 20])
# Linear sRGB as it looks with all three kinds of cone, and without the long or the middle (Vienot et al., 1999).
EYES = {
    "normal": np.eye(3),
    "protanopia": np.array([[0.1124, 0.8876, 0], [0.1124, 0.8876, 0], [0.0040, -0.0040, 1]]),
    "deuteranopia": np.array([[0.2928, 0.7072, 0], [0.2928, 0.7072, 0], [-0.0223, 0.0223, 1]]),
}


def read_png(name):
    """Gives (row, column) if it is grey, and else (row, column, colour)."""
    content = Path(name).read_bytes()
    width, height, _, kind = struct.unpack(">IIBB", content[16:26])
    step = {0: 1, 2: 3}[kind]
    packed, at = b"", 8
    while at < len(content):
        size, tag = struct.unpack_from(">I4s", content, at)
        packed += content[at + 8 : at + 8 + size] if tag == b"IDAT" else b""
        at += size + 12
    rows = [[0] * (width + 1) * step]
    for method, *line in np.frombuffer(zlib.decompress(packed), "u1").reshape(height, -1).tolist():
        row = [0] * step
        for i, byte in enumerate(line):
            near = left, up, corner = row[i], rows[-1][i + step], rows[-1][i]
            misses = [abs(left + up - corner - each) for each in near]
            row.append((byte + (0, left, up, (left + up) // 2, near[misses.index(min(misses))])[method]) % 256)
        rows.append(row)
    return np.array(rows)[1:, step:].reshape((height, width, 3) if step == 3 else (height, width))


def cielab(colours, eye):
    light = np.where(colours <= 10, colours / 255 / 12.92, ((colours / 255 + 0.055) / 1.055) ** 2.4)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt(light @ (to_xyz @ eye).T / to_xyz.sum(1)).T
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], 1)


class Preview(Bench):
    def draw(self, array, *flags, **attributes):
        Path("in.h5").unlink(missing_ok=True)
        save("in.h5", array, attributes=attributes)
        self.refocal("preview", "in.h5", "a.png", "--force", *flags)
        return Path("a.png").read_bytes()

    def picture(self, array, *flags, **attributes):
        self.draw(array, *flags, **attributes)
        return read_png("a.png")

    def assert_spans(self, picture, array, low, high):
        np.testing.assert_allclose(picture, 255 * np.clip((array - low) / (high - low), 0, 1), atol=0.501)

    def test_a_clean_image_spans_its_extremes(self):
        self.assert_spans(self.picture(SCENE), SCENE, SCENE.min(), SCENE.max())

    def test_hot_and_dead_pixels_change_little_else(self):
        noise = self.rng.uniform(100, 200, SCENE.shape)
        for clean, where in [(SCENE, POINTS), (SCENE, np.s_[5:7, 8:10]), (SCENE[:9, :9], (0, 4)), (noise, (3, 3))]:
            for fault in (1e6, -1e6):
                with self.subTest(where=where, fault=fault):
                    spoilt = clean.copy()
                    spoilt[where] = fault
                    self.assertLess(abs(self.picture(spoilt) - self.picture(clean))[spoilt == clean].max(), 4)

    def test_resolved_points_keep_their_brightness(self):
        image = self.rng.uniform(0, 1, (200, 200))
        rows, columns = np.indices(image.shape)
        for row, column, height in zip(*POINTS, (1000, 600, 200), strict=True):
            image += height * np.exp(-((rows - row) ** 2) - (columns - column) ** 2)
        peak = image.max()
        image[100, 100] = 1e9
        np.testing.assert_allclose(self.picture(image), 255 * np.minimum(image / peak, 1), atol=1)

    def test_lone_points_stand_out(self):
        image = np.zeros(SCENE.shape)
        image[POINTS] = 1000, 600, 200
        self.assert_spans(self.picture(image), image, 0, 1000)
        picture = self.picture(image + self.rng.normal(0, 1, image.shape))
        self.assert_same(picture[POINTS], [255] * 3)
        self.assertTrue(40 < picture[image == 0].max() < 80)

    def test_limits_can_be_chosen(self):
        self.assert_spans(self.picture(SCENE, "--limits=-50,120"), SCENE, -50, 120)
        ramp = np.arange(101.0)[None] ** 2
        for percent in (0, 10):
            self.assert_spans(
                self.picture(ramp, "--plain", "--percentile", percent),
                ramp,
                *np.percentile(ramp, [percent, 100 - percent]),
            )

    def test_the_scale_suits_the_values(self):
        wave = np.sin(ROWS / 3 + COLUMNS / 11)
        phase = np.angle(np.exp(0.37j * ROWS + 0.01j * COLUMNS**2))
        for array, unit, scale in [
            (wave + 0.2, "", "signed"),
            (3.1 * wave, "", "signed"),
            (wave + 0.9, "", "grey"),
            (wave + 0.9, "m/s", "signed"),
            (wave, "dB", "grey"),
            (np.where(ROWS < 60, -1, 1) + wave / 9, "", "grey"),
            (wave + 1j, "m/s", "grey"),
            (phase.astype("f4"), "", "cyclic"),
            (phase, "V", "signed"),
            (phase + np.pi, "", "grey"),
            (phase + np.pi, "rad", "cyclic"),
            (np.degrees(phase), "degrees", "cyclic"),
            (SCENE, "rad", "grey"),
        ]:
            with self.subTest(unit=unit, scale=scale, high=array.max()):
                self.assertEqual(self.draw(array, units=unit), self.draw(array, "--scale", scale, "--unit", unit))
        self.assertEqual(self.draw(np.exp(1j * phase), "--phase"), self.draw(phase))

    def test_zero_is_white_whatever_the_limits(self):
        for flags in ([], ["--limits=-1,3"]):
            below, zero, above, blank = self.picture([[-1, 0, 3, np.nan]], "--scale=signed", *flags)[0]
            self.assertEqual((below.argmax(), above.argmax()), (2, 0))
            self.assertGreater(below.sum(), above.sum())
            self.assert_same([zero, blank], [[245] * 3, [0] * 3])

    def test_a_cyclic_scale_wraps_and_bins_angles_by_direction(self):
        picture = self.picture([[0, 8, 3, -5, 11]], "--scale=cyclic", "--limits=0,8")[0]
        self.assert_same(picture, picture[[0, 0, 2, 2, 2]])
        self.assertEqual(
            self.draw([[179, -179, 80, 100]], "--size=2", "--plain", units="deg"),
            self.draw([[180, 90]], "--scale=cyclic", units="deg"),
        )

    def test_colours_are_even_and_distinct_to_the_colour_blind(self):
        for scale in ("signed", "cyclic"):
            colours = self.picture(np.linspace(-1, 1, 17)[None], "--scale", scale, "--limits=-1,1")[0]
            for name, eye in EYES.items():
                with self.subTest(scale=scale, eye=name):
                    lab = cielab(colours, eye)
                    rises = np.diff(lab[:, 0]) * np.repeat([1, -1], 8)
                    np.testing.assert_allclose(rises, rises.mean(), rtol=0.25)
                    self.assertGreater(np.linalg.norm(lab - lab[::-1], axis=1)[1:8].min(), 10)

    def test_the_bar_shows_the_scale_and_the_unit(self):
        flags = [[-1, 1], [0, 0]], "--labels", "--size=40", "--scale=signed"
        ends = self.picture(flags[0], "--scale=signed")[0]
        sheet = self.picture(*flags, units="V")
        bar = max(sheet.swapaxes(0, 1), key=lambda column: len(np.unique(column, axis=0)))
        top, bottom = np.flatnonzero(bar.sum(1) == 0)
        np.testing.assert_allclose(bar[[bottom - 1, top + 1]], ends, atol=3)
        self.assertEqual(self.draw(*flags, units="V"), self.draw(*flags, "--unit=V", units="K"))
        self.assertNotEqual(self.draw(*flags, units="V"), self.draw(*flags, units="K"))

    def line(self, array, *flags):
        """Where a plot's line is, from its highest row to its lowest, and between its first column and its last."""
        picture = self.picture(array, "--size=200", *flags)
        rows, columns = np.nonzero(picture[..., 2] > picture[..., 0])
        line = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1), bool)
        line[rows - rows.min(), columns - columns.min()] = True
        return line

    def assert_peaks(self, line, peaks):
        """`peaks` maps each one's place to its height, both as shares of the plot."""
        heights = 1 - line.argmax(0) / (len(line) - 2)
        for place, height in peaks.items():
            column = round(place * line.shape[1])
            self.assertAlmostEqual(heights[column - 2 : column + 3].max(), height, delta=0.02)

    def test_a_spectrum_is_plotted_with_each_of_its_lines(self):
        spectrum = self.rng.uniform(0, 1, 100_000)
        spectrum[[25_000, 50_000, 75_000]] = 1000, 500, 100
        self.assert_peaks(self.line(spectrum), {0.25: 1, 0.4: 0, 0.5: 0.5, 0.75: 0.1})
        self.assert_peaks(self.line(1j * spectrum, "--db=40"), {0.25: 1, 0.4: 0, 0.5: 0.85, 0.75: 0.5})
        self.assert_peaks(self.line(spectrum, "--limits=0,200"), {0.25: 1, 0.5: 1, 0.75: 0.5})
        self.assert_peaks(self.line([[spectrum], [0 * spectrum]], "--project=max"), {0.25: 1, 0.5: 0.5})
        for stored in (spectrum[None], spectrum[:, None]):
            self.assertEqual(self.draw(stored), self.draw(spectrum))

    def test_a_plot_joins_its_samples_except_across_nan(self):
        self.assert_peaks(self.line([0, 4, 2.0]), {0.25: 0.53, 0.5: 1, 0.75: 0.77})
        drawn = self.line([0, 1, np.nan, 1, 0]).any(0)
        self.assert_same(drawn[len(drawn) * np.array([1, 3, 4, 5, 7]) // 8], [True, False, False, False, True])

    def test_a_run_pictures_its_result_as_preview_does(self):
        expected = self.draw(SCENE, units="m/s")
        self.run_on_cpu("copy.toml", "in.h5", "out.h5", "--preview=out.png")
        self.assertEqual(Path("out.png").read_bytes(), expected)

    def test_any_values_can_be_pictured(self):
        for values in ([0], [7], [np.nan], [np.inf, 1], [-1.7e308, 1.7e308], [0, 5e-324], [1, 1 + 1e-15]):
            for flags in ([], ["--scale=signed"], ["--scale=cyclic"], ["--db=30"], ["--phase"]):
                with self.subTest(values=values, flags=flags):
                    drawn = self.draw(np.resize(values, (9, 9)), "--labels", "--size=9", *flags, units=3)
                    self.assertLess(max(struct.unpack(">II", drawn[16:24])), 600)
            for flags in ([], ["--db=30"]):
                with self.subTest(signal=values, flags=flags):
                    self.draw(np.resize(values, 9), "--size=1", *flags)

    def test_wrong_flags_are_refused(self):
        save("in.h5", SCENE)
        for words, *flags in [
            *(
                ("--limits takes two numbers", f"--limits={typed}")
                for typed in ("1", "2,1", "1,1", "0,inf", ",1", "a,b")
            ),
            *(("--percentile", f"--percentile={typed}") for typed in ("-1", "nan", "99")),
            ("--scale", "--scale=jet"),
            ("excludes", "--db=30", "--limits=0,1"),
            ("no percentile", "--scale=cyclic", "--percentile=1"),
        ]:
            with self.subTest(flags=flags):
                self.assertIn(words, self.refocal("preview", "in.h5", "a.png", *flags, status=2).stderr)
                self.assertFalse(Path("a.png").exists())
