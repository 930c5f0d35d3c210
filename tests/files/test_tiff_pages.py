"""The ways in which a TIFF page stores its pixels, and pages that are damaged."""

import struct
from pathlib import Path

import numpy as np
import PIL.Image
import tifffile
from bench import Bench, cut_short


def set_tags(name, **values):
    """In the first page."""
    with tifffile.TiffFile(name, mode="r+b") as file:
        for tag, value in values.items():
            file.pages[0].tags[tag].overwrite(value)


def set_next_page(name, offset):
    """Of the last page."""
    with tifffile.TiffFile(name) as file:
        link = file.pages.next_page_offset
    content = bytearray(Path(name).read_bytes())
    content[link : link + 4] = struct.pack("<I", offset)
    Path(name).write_bytes(content)


def packed(values, bits):
    """Each row starts at a whole byte."""
    digits = values[..., None] >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(values), -1).astype("u1"), axis=1)


class Pages(Bench):
    def test_tifffiles_options_at_random(self):
        def pick(*choices):
            return choices[self.rng.integers(len(choices))]

        for _ in range(50):
            dtype = pick("?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16")
            samples = 1 if dtype == "?" else pick(1, 1, 3, 5)
            is_volume = pick(False, False, True)
            options = {
                "byteorder": pick("<", ">"),
                "bigtiff": pick(False, True),
                "compression": pick(None, None, "zlib", "lzma"),
                "photometric": "rgb" if samples == 3 else "minisblack",
                "planarconfig": pick("contig", "separate") if samples > 1 else None,
                "volumetric": is_volume,
                "metadata": pick(None, {}),
                **pick({}, {"rowsperstrip": 7}, {"tile": (2, 16, 32) if is_volume else (16, 32)}),
            }
            options["predictor"] = bool(options["compression"]) and dtype in "u1 i1 u2 i2 u4 i4" and pick(False, True)
            shape = pick((), (2,)) + (5,) * is_volume + tuple(self.rng.integers(17, 50, 2)) + (samples,) * (samples > 1)
            array = self.random(shape) > 50 if dtype == "?" else self.random(shape, dtype)
            stored = np.moveaxis(array, -1, -3 - is_volume) if options["planarconfig"] == "separate" else array
            with self.subTest(dtype=dtype, shape=shape, **options):
                tifffile.imwrite("in.tif", stored, **options)
                self.assert_same(self.read("in.tif", pick("--chunk=2000", "--chunk=1MiB")), array)

    def test_codecs_that_tifffile_needs_a_plugin_for(self):
        colours, floats = self.random((70, 90, 3), "u1"), self.random((70, 90))
        for image, compression, tags in (
            (PIL.Image.fromarray(colours), "tiff_lzw", {317: 2}),
            (PIL.Image.fromarray(floats), "tiff_lzw", {317: 3}),
            (PIL.Image.fromarray(floats), "tiff_adobe_deflate", {317: 3}),
            (PIL.Image.fromarray(floats), "packbits", {}),
            (PIL.Image.fromarray(floats > 50), "group4", {}),
            (PIL.Image.fromarray(colours).convert("YCbCr"), "jpeg", {}),
        ):
            with self.subTest(compression):
                image.save("in.tif", compression=compression, tiffinfo=tags, strip_size=5000)
                with PIL.Image.open("in.tif") as saved:
                    self.assert_same(self.read("in.tif"), np.asarray(saved))

    def test_a_predictor_that_libtiff_passes_over(self):
        array = self.random((1, 9), "u2")
        # To PackBits, a first byte of 17 says that 18 follow as they are.
        stored = bytes([17]) + np.diff(array, prepend=0).astype(">u2").tobytes()
        tifffile.imwrite("in.tif", iter([stored]), shape=(1, 9), dtype="u2", byteorder=">", compression=8, predictor=2)
        set_tags("in.tif", Compression=32773)
        self.assert_same(tifffile.imread("in.tif"), array)
        self.assert_reads("in.tif", array)

    def test_packed_bits(self):
        for bits in (1, 2, 4, 7, 10, 12, 14, 24, 31):
            values = self.rng.integers(0, 2**bits, (9, 13))
            order = ">" if bits == 24 else "<>"[bits // 2 % 2]
            for storage in ({"rowsperstrip": 4}, {"compression": "zlib"}):
                tifffile.imwrite("in.tif", packed(values, bits), metadata=None, byteorder=order, **storage)
                set_tags("in.tif", ImageWidth=13, BitsPerSample=bits)
                self.assert_same(self.read("in.tif[2:]"), values[2:])

    def test_signed_integers_and_floats_of_24_bits(self):
        stored = np.array([[0x3F0000, 0xC04000, 0x000001, 0x7F0000]])
        for kind, expected in ((2, np.where(stored >> 23, stored - 2**24, stored)), (3, [[1, -2.5, 2.0**-78, np.inf]])):
            for storage in ({}, {"compression": "zlib"}):
                rows = stored.astype("<u4").view("i1").reshape(1, 4, 4)[..., :3].reshape(1, 12)
                tifffile.imwrite("in.tif", rows, metadata=None, byteorder="<", **storage)
                set_tags("in.tif", ImageWidth=4, BitsPerSample=24, SampleFormat=kind)
                self.assert_same(self.read("in.tif"), expected)

    def test_empty_tiles(self):
        tile = self.random((16, 16), "i2")
        for storage, blank in (({}, 0), ({"compression": "zlib", "extratags": [(42113, "s", 0, "-9", True)]}, np.nan)):
            tiles = iter([tile, None, None, tile])
            tifffile.imwrite("in.tif", tiles, shape=(30, 32), dtype="i2", tile=(16, 16), **storage)
            gap = np.full((16, 16), blank)
            self.assert_reads("in.tif", np.block([[tile, gap], [gap, tile]])[:30])

    def test_ycbcr_is_read_as_stored_unless_it_is_subsampled(self):
        array = self.random((6, 8, 3), "u1")
        tifffile.imwrite("in.tif", array, photometric="ycbcr", subsampling=(1, 1))
        self.assert_reads("in.tif", array)
        set_tags("in.tif", YCbCrSubSampling=(2, 2))
        self.assert_refused("subsampled YCbCr", "in.tif")


class Damage(Bench):
    def test_a_file_that_is_replaced_during_a_run_is_not_read_by_the_old_places(self):
        for name in ("in.tif", "new.tif"):
            tifffile.imwrite(name, self.random((5, 32, 32)), photometric="minisblack", tile=(16, 16))
        error = self.fail_after_opening("in.tif", lambda: Path("new.tif").replace("in.tif"))
        self.assertIn("another file has taken its name", error)

    def write(self, pages=1, **storage):
        self.array = self.random((pages, 40, 50), "u2")
        tifffile.imwrite("in.tif", self.array, metadata=None, photometric="minisblack", **storage)

    def test_tags_that_cannot_be_true(self):
        huge = {"ImageWidth": 30000, "ImageLength": 30000}
        for storage, tags, words in (
            ({}, huge, "its pixels go past its end"),
            ({}, {"ImageWidth": 2**32 - 1, "ImageLength": 2**32 - 1}, "beyond the limit"),
            ({}, {"ImageWidth": 0}, "a page's width is 0"),
            ({}, {"BitsPerSample": 40}, "integers of 40 bits"),
            ({}, {"Compression": 34712}, "compressed by method 34712"),
            ({"rowsperstrip": 8}, huge, "lists 5 of its 3750 strips"),
            ({"rowsperstrip": 8}, {"ImageWidth": 51}, "has 800 bytes for 816 of pixels"),
            ({"compression": "zlib"}, huge, "bytes for 1800000000 of pixels"),
            ({"tile": (48, 64)}, {"TileWidth": 2**20, "TileLength": 2**20}, "save it in smaller tiles"),
        ):
            with self.subTest(tags):
                self.write(**storage)
                set_tags("in.tif", **tags)
                self.assert_refused(words, "in.tif", timeout=10)

    def test_a_list_of_pages_that_does_not_end(self):
        self.write(3)
        set_next_page("in.tif", 8)
        self.assert_refused("runs in a circle, after 3 pages", "in.tif")
        self.write(3)
        cut_short("in.tif", 3000)
        self.assert_refused("it is truncated or damaged: its metadata goes past its end, after 1 page", "in.tif")

    def test_a_recording_that_was_stopped_between_pages_is_read(self):
        self.write(3)
        set_next_page("in.tif", Path("in.tif").stat().st_size)
        self.assertIn("it ends where page 3 was to begin", self.run_on_cpu("copy.toml", "in.tif", "out.npy").stderr)
        self.assert_same(np.load("out.npy"), self.array)

    def test_compressed_pixels(self):
        self.write(3, compression="zlib")
        content = Path("in.tif").read_bytes()
        Path("in.tif").write_bytes(content[:-900] + bytes(100) + content[-800:])
        self.assert_refused("cannot read plane 2 in in.tif: it is damaged", "in.tif", status=1)
        cut_short("in.tif", 100)
        self.assert_refused("its pixels go past its end, at plane 2", "in.tif")
