"""Scaled and missing values in TIFF files, as GDAL and ImageJ mark them."""

import numpy as np
import tifffile
from bench import Bench

STORED = np.array([[0, 1, 32768], [65535, 7, 0]], "u2")


def write_gdal(values, no_data=None, items=(), **options):
    tags = [] if no_data is None else [(42113, "s", 0, no_data, True)]
    if items:
        xml = "".join(f'<Item sample="{sample}" role="{role}">{value}</Item>' for role, sample, value in items)
        tags.append((42112, "s", 0, f"<GDALMetadata>{xml}</GDALMetadata>", True))
    tifffile.imwrite("in.tif", values, extratags=tags, metadata=None, **options)


class Gdal(Bench):
    def test_no_data_is_nan(self):
        lowest = np.finfo("f4").min
        for dtype, mark, words in (
            ("u1", 0, "0"),
            ("i2", -9999, " -9999 "),
            ("i8", -1, "-1"),
            ("f4", 0.1, "0.1"),
            ("f4", lowest, "-3.4028234663852886e+38"),
            ("f4", lowest, "-3.40282e+38"),
            ("f8", np.nan, "nan"),
        ):
            with self.subTest(dtype=dtype, words=words):
                write_gdal(np.array([[1, mark], [mark, 2]], dtype), words)
                self.assert_reads("in.tif", [[1, np.nan], [np.nan, 2]])
        write_gdal(STORED, "none")
        self.assert_refused("GDAL_NODATA", "in.tif")

    def test_scale_and_offset(self):
        write_gdal(STORED, "0", [("scale", 0, 0.5), ("offset", 0, -3), ("description", 0, "height")])
        self.assert_reads("in.tif", np.where(STORED == 0, np.nan, STORED * 0.5 - 3))
        colours = self.random((4, 5, 3), "u1")
        write_gdal(colours, items=[("scale", sample, 2) for sample in range(3)], photometric="rgb")
        self.assert_reads("in.tif", colours * 2.0)
        write_gdal(colours, items=[("scale", 1, 2)], photometric="rgb")
        self.assert_refused("bands differ in their GDAL scale", "in.tif")


class ImageJ(Bench):
    def write(self, **calibration):
        tifffile.imwrite("in.tif", np.stack([STORED] * 2), imagej=True, metadata=calibration)

    def test_signed_data_is_stored_shifted(self):
        self.write(cf=0, c0=-32768.0, c1=1.0, vunit="Gray Value")
        self.assert_reads("in.tif", [STORED - 32768.0] * 2)
        self.assertIn(" int16", self.refocal("info", "in.tif").stdout)

    def test_a_line_is_applied_and_a_curve_refused(self):
        self.write(cf=0, c0=2, c1="2.5E-1")
        self.assert_reads("in.tif", [2 + STORED / 4] * 2)
        self.write(cf=1, c0=0, c1=1, c2=2)
        self.assert_refused("by a curve", "in.tif")


class Gel(Bench):
    def test_roots_are_squared_and_scaled(self):
        for encoding in (2, 128):
            tags = [(33445, "I", 1, encoding, True), (33446, "2I", 1, (1, 21025), True)]
            with tifffile.TiffWriter("in.gel") as file:
                file.write(STORED, extratags=tags if encoding == 2 else [], metadata=None)
                file.write(STORED[:1, :1], extratags=tags, metadata=None)
            with tifffile.TiffFile("in.gel") as file:
                self.assert_reads("in.gel", file.series[0].asarray())
