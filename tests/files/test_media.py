import gzip
import struct
import wave
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import scipy.io.wavfile
import scipy.sparse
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


def write_bmp(name, shape, bits, compression, table, pixels, colours=0):
    start = 54 + 4 * len(table)
    header = struct.pack("<2s8xIIiiHHI12xI4x", b"BM", start, 40, shape[1], shape[0], 1, bits, compression, colours)
    Path(name).write_bytes(header + np.array(table, "<u4").tobytes() + pixels)


def wav_chunk(name, body, stated=None):
    return name + struct.pack("<I", len(body) if stated is None else stated) + body


class Archives(Bench):
    def test_the_last_of_one_name_counts(self):
        np.savez("in.npz", x=np.ones(3))
        np.save("x.npy", np.arange(4.0))
        with self.assertWarnsRegex(UserWarning, "Duplicate"), zipfile.ZipFile("in.npz", "a") as archive:
            archive.write("x.npy")
        self.assert_same(self.read("in.npz"), np.load("in.npz")["x"])

    def test_a_sparse_matrix_is_not_taken_for_its_values(self):
        for form in ("csr", "coo", "dia"):
            scipy.sparse.save_npz("in.npz", scipy.sparse.eye(4, format=form))
            self.assert_refused("a sparse matrix", "in.npz")

    def test_members_stored_or_deflated(self):
        arrays = {"a": self.random((5, 6, 7), ">i2"), "b": np.asfortranarray(self.random((9, 30), "c8"))}
        arrays |= {"one": np.float64(3), "none": np.zeros((0, 2))}
        for write in (np.savez, np.savez_compressed):
            write("in.npz", note="abc", **arrays)
            for name, array in arrays.items():
                self.assert_reads(f"in.npz:{name}", array)
            self.assert_refused("holds several arrays", "in.npz")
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

    def test_bmp_of_16_bits_as_pillow_reads_it(self):
        for compression, masks in ((0, ()), (3, (0xF800, 0x7E0, 0x1F))):
            write_bmp("in.bmp", (9, 20), 16, compression, masks, self.rng.bytes(9 * 40))
            with Image.open("in.bmp") as saved:
                self.assert_reads("in.bmp", np.array(saved))

    def test_bmp_in_runs(self):
        greys = np.arange(16) * 0x010101
        for bits, compression, pixels, top, bottom in (
            (8, 1, "0205 0003 01020300 0000 0002 0100 0609 0001", [0, 9, 9, 9, 9], [5, 5, 1, 2, 3]),
            (4, 2, "0005 12345000 0000 0378 0001", [7, 8, 7, 0, 0], [1, 2, 3, 4, 5]),
        ):
            write_bmp("in.bmp", (2, 5), bits, compression, greys, bytes.fromhex(pixels), colours=16)
            self.assert_reads("in.bmp", [top, bottom])
            keep_start("in.bmp", 0.98)
            self.assert_refused("it is truncated", "in.bmp", status=1)

    def test_bmp_in_random_runs_as_pillow_reads_it(self):
        def row():
            count = int(self.rng.integers(3, 200))
            listed = bytes([0, count]) + self.rng.bytes(count) + bytes(count % 2)
            return listed + bytes([201 - count]) + self.rng.bytes(1) + bytes(2)

        palette = self.rng.integers(1 << 24, size=256)
        write_bmp("in.bmp", (900, 201), 8, 1, palette, b"".join(row() for _ in range(900)) + b"\0\1")
        with Image.open("in.bmp") as saved:
            self.assert_same(self.read("in.bmp"), np.array(saved.convert("RGB")))

    def test_a_png_wider_than_a_million_pixels(self):
        line = self.random((1, 1_100_000), "u1")
        write_png("in.png", line.shape, 8, 0, line)
        self.assert_same(self.read("in.png"), line)

    def test_an_animation_is_not_taken_for_its_first_frame(self):
        first, second = map(Image.fromarray, self.random((2, 4, 5), "u1"))
        first.save("in.png", save_all=True, append_images=[second])
        self.assert_refused("an animation of 2 frames", "in.png")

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
        picture.save("in.jpg", progressive=True)
        Path("in.jpg").write_bytes(Path("in.jpg").read_bytes().replace(struct.pack(">2H", 200, 300), b"\xf0" * 4, 1))
        self.assert_refused("cannot hold 61680 x 61680 pixels", "in.jpg")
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

    def test_the_stated_length_is_checked_behind_any_chunks(self):
        samples = self.random((1, 400), "<i2")
        form = wav_chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16))
        notes = wav_chunk(b"LIST", b"INFO" + wav_chunk(b"ICMT", b"a" * 999 + b"\0") * 3)

        def write(kind, stated):
            sizes = wav_chunk(b"ds64", struct.pack("<QQQI", stated + 72, stated, stated // 2, 0))
            lead, stated = (sizes + form, 0xFFFFFFFF) if kind == b"RF64" else (form + notes, stated)
            Path("in.wav").write_bytes(wav_chunk(kind, b"WAVE" + lead + wav_chunk(b"data", samples.tobytes(), stated)))

        for kind in (b"RIFF", b"RF64"):
            write(kind, 800)
            self.assert_same(self.read("in.wav"), samples)
            write(kind, 4000)
            self.assert_refused("it has 800 of the 4000 bytes", "in.wav")
        write(b"RIFF", 0xFFFFFFFF)
        self.assert_same(self.read("in.wav"), samples)
        write(b"RIFF", 0)
        self.assert_refused("--offset 3080 reads the 800 bytes", "in.wav")
        self.assert_same(self.read("in.wav", "--raw=int16:1,-1", "--offset=3080"), samples)


class Strangers(Bench):
    def test_raw_is_not_advised_where_it_cannot_help(self):
        Path("in.gz").write_bytes(gzip.compress(bytes(100)))
        Path("in.csv").write_text("1,2\n3,4\n")
        Image.new("L", (4, 4)).save("in.gif")
        with zipfile.ZipFile("in.zip", "w") as archive:
            archive.writestr("a.txt", "a")
        Path("long.csv").write_text("x in \N{MICRO SIGN}m,y\n" + "1,2\n" * 300_000, "utf-8")
        Path("in.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(100))
        Path("in.mat").write_text("# Created by Octave 7.3.0\n")
        Path("in.tif").write_bytes(bytes(1000))
        for name, words in {
            "in.gz": "gzip",
            "in.csv": "but text",
            "long.csv": "but text",
            "in.gif": "GIF",
            "in.zip": "without .npy",
            "in.mp4": "video",
            "in.mat": "-v7",
            "in.tif": "damaged at its start",
        }.items():
            message = self.run_on_cpu("copy.toml", name, "out.h5", status=2).stderr
            self.assertIn(words, message)
            self.assertNotIn("--raw", message)

    def test_raw_is_advised_behind_a_long_header_of_text(self):
        Path("in.dat").write_bytes(b"key = value\n" * 100_000 + self.rng.bytes(100))
        self.assert_refused("needs --raw", "in.dat")
