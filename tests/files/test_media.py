import gzip
import struct
import wave
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import scipy.io.wavfile
from bench import Bench, flip_byte
from PIL import Image


def keep_start(name, share):
    content = Path(name).read_bytes()
    Path(name).write_bytes(content[: int(share * len(content))])


def write_png(name, shape, bits, colour_type, rows, interlaced=False):
    """For what Pillow does not write."""

    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", shape[1], shape[0], bits, colour_type, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows), 1)
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b""))


class Archives(Bench):
    def test_members_stored_or_deflated(self):
        arrays = {"a": self.random((5, 6, 7), ">i2"), "b": np.asfortranarray(self.random((9, 30), "c8"))}
        arrays |= {"one": np.float64(3), "none": np.zeros((0, 2))}
        for write in (np.savez, np.savez_compressed):
            write("in.npz", note="abc", **arrays)
            for name, array in arrays.items():
                self.assert_reads(f"in.npz:{name}", array)
            self.assert_refused("name one of the arrays", "in.npz")
            self.assert_refused("in.npz:/note: it holds NumPy's type <U3", "in.npz:note")
            write("in.npz", arrays["a"], note="abc" * 999, rate=5)
            self.assert_same(self.read("in.npz"), arrays["a"])

    def test_a_large_member_from_any_place_and_its_damage(self):
        array = self.random((40, 300, 400), "u1")
        np.savez_compressed("in.npz", array)
        self.assert_same(self.read("in.npz[30:, 7]"), array[30:, 7])
        flip_byte("in.npz", 4_000_000)
        self.assert_refused("it is damaged", "in.npz[0]")
        keep_start("in.npz", 0.5)
        self.assert_refused("truncated", "in.npz")


class Pictures(Bench):
    def test_each_mode_as_pillow_reads_it(self):
        colour = Image.fromarray(self.random((21, 35, 4), "u1") * 2)
        for name, modes, options in (
            ("in.png", ("L", "LA", "RGB", "RGBA", "P"), {}),
            ("in.bmp", ("L", "RGB", "P", "1"), {}),
            ("in.jpg", ("L", "RGB"), {}),
            ("in.jpg", ("RGB",), {"progressive": True}),
        ):
            for mode in modes:
                with self.subTest(name=name, mode=mode, options=options):
                    (colour if "A" in mode else colour.convert("RGB")).convert(mode).save(name, **options)
                    with Image.open(name) as saved:
                        self.assert_reads(name, np.array(saved.convert({"P": "RGB", "1": "L"}.get(mode, mode))))
        self.assertEqual(self.plan("copy.toml", "in.jpg")["axes"][-1]["name"], "colour")

    def test_png_of_any_depth_and_interlaced(self):
        array = self.random((19, 24, 3), ">u2") * 600
        write_png("in.png", array.shape, 16, 2, array.astype(">u2"))
        self.assert_reads("in.png", array)
        bits = (array[..., 0] > 30000).astype("u1")
        write_png("in.png", bits.shape, 1, 0, np.packbits(bits, axis=1))
        self.assert_reads("in.png", bits)
        grey = self.random((19, 24), "u1")
        passes = ((0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1))
        write_png("in.png", grey.shape, 8, 0, [row for y, x, dy, dx in passes for row in grey[y::dy, x::dx]], True)
        self.assert_reads("in.png", grey)

    def test_bmp_from_the_top_with_masks(self):
        array = self.random((3, 5, 4), "u1")
        header = struct.pack("<2s12xIiiHHI20x4I", b"BM", 56, 5, -3, 1, 32, 3, 0xFF, 0xFF00, 0xFF0000, 0xFF000000)
        Path("in.bmp").write_bytes(header[:10] + struct.pack("<I", len(header)) + header[14:] + array.tobytes())
        self.assert_reads("in.bmp", array)

    def test_a_picture_of_several_bands(self):
        array = np.add.outer(np.arange(6000) // 30, np.arange(6000) // 120).astype("u1")
        for name in ("in.png", "in.bmp", "in.jpg"):
            Image.fromarray(array).save(name, compress_level=1)
            with Image.open(name) as saved:
                self.assert_same(self.read(f"{name}[::-50, 7:9]"), np.array(saved)[::-50, 7:9])

    def test_a_folder_of_pictures(self):
        stack = self.random((3, 8, 9), "u1")
        for number, frame in enumerate(stack):
            Image.fromarray(frame).save(f"{number}.png")
        self.assert_reads("*.png", stack)

    def test_damage_is_named(self):
        picture = Image.fromarray(self.random((200, 300), "u1"))
        for name, status in {"in.png": 1, "in.jpg": 1, "in.bmp": 2}.items():
            picture.save(name)
            keep_start(name, 0.7)
            self.assert_refused(f"{name}: it is truncated", name, status=status)
        picture.save("in.png")
        flip_byte("in.png", 20_000)
        self.assert_refused("it is damaged", "in.png", status=1)
        write_png("in.png", (900_000, 900_000), 8, 0, [])
        self.assert_refused("cannot hold 900000 x 900000 pixels", "in.png")
        picture.convert("CMYK").save("in.jpg")
        self.assert_refused("CMYK", "in.jpg")


class Sound(Bench):
    def test_each_type_with_its_times(self):
        for dtype in ("u1", "i2", "i4", "f4", "f8"):
            array = self.random((3, 501), dtype)
            scipy.io.wavfile.write("in.wav", 8000, array.T)
            self.assert_reads("in.wav", array)
        with h5py.File("read.h5") as file:
            self.assert_same(file["time"][()], np.arange(501) / 8000)

    def test_a_long_recording_of_24_bits(self):
        with wave.open("in.wav", "wb") as file:
            file.setparams((1, 3, 48000, 0, "NONE", ""))
            file.writeframes(self.rng.bytes(3 * 1_100_000))
        self.assert_same(self.read("in.wav[:, ::-7]"), scipy.io.wavfile.read("in.wav")[1][None, ::-7])
        keep_start("in.wav", 0.5)
        self.assert_refused("it is truncated", "in.wav")


class Strangers(Bench):
    def test_raw_is_not_advised_where_it_cannot_help(self):
        Path("in.gz").write_bytes(gzip.compress(bytes(100)))
        Path("in.csv").write_text("1,2\n3,4\n")
        Image.new("L", (4, 4)).save("in.gif")
        with zipfile.ZipFile("in.zip", "w") as archive:
            archive.writestr("a.txt", "a")
        for name, words in {"in.gz": "gzip", "in.csv": "but text", "in.gif": "GIF", "in.zip": "without .npy"}.items():
            message = self.run_on_cpu("copy.toml", name, "out.h5", status=2).stderr
            self.assertIn(words, message)
            self.assertNotIn("--raw", message)
