"""Writes small valid files for reader_fuzzer to start from, into one folder for each parser."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import scipy.io
import scipy.io.wavfile
import scipy.sparse
import tifffile
from PIL import Image

sys.path.append(str(Path(__file__).resolve().parents[1] / "files"))
from bench import REFOCAL
from test_matlab import cell, structs
from test_media import write_bmp
from test_tiff_series import PAGES, ome, write_by_hand, write_pages
from test_tiff_values import write_gdal

STACK = np.arange(24, dtype="u1").reshape(2, 3, 4)


def npy():
    for number, dtype in enumerate(("?", ">i2", "f2", "c8", "U2", [("a", "f4")])):
        np.save(f"{number}.npy", STACK.astype(dtype))
    np.save("fortran.npy", np.asfortranarray(STACK))
    np.save("single.npy", 1.0)
    with open("version_2.npy", "wb") as file:
        np.lib.format.write_array(file, STACK[:0], (2, 0))


def npz():
    for write in (np.savez, np.savez_compressed):
        write(f"one_{write.__name__}", STACK)
        write(f"several_{write.__name__}", a=np.asfortranarray(STACK), empty=STACK[:0], note="abc")


def record():
    """The record that ends a result."""
    np.save("k.npy", np.ones((1, 2)))
    np.save("in.npy", STACK)
    Path("p.toml").write_text("""stage = [{ type = 'convolve', kernel = 'k.npy' },
        { type = 'demodulate', carrier = [0.25, 0.25], radius = 0.2 }, { type = 'fft', sample_rate = 10 }]""")
    subprocess.run([REFOCAL, "run", "p.toml", "in.npy", "out.npy", "--device=cpu", "--quiet"], check=True)
    for name in ("k.npy", "in.npy", "p.toml"):
        os.remove(name)


def mat4():
    for dtype in ("f8", "i2", "u1", "c8"):
        scipy.io.savemat(f"{dtype}.mat", {"x": STACK[0].astype(dtype)}, format="4")
    scipy.io.savemat("others.mat", {"t": "abc", "p": scipy.sparse.eye(2), "x": STACK[0]}, format="4")
    Path("big_endian.mat").write_bytes(struct.pack(">5i2s6h", 1030, 2, 3, 0, 2, b"x", *range(6)))


def mat5():
    variables = {
        "numbers": {"x": STACK, "z": STACK[0] * 1j, "b": STACK[0] > 3, "empty": np.zeros((0, 0))},
        "cell": {"c": cell(*STACK)},
        "nested": {"c": cell(cell(*STACK), cell(*STACK))},
        "structs": {"s": structs(x=list(STACK), note=["a", "b"])},
        "struct": {"s": {"x": STACK, "t": {"c": cell({"x": 1.0}, {"x": 2.0})}}},
        "others": {"t": "abc", "p": scipy.sparse.eye(2)},
    }
    for name, content in variables.items():
        for compressed in (False, True):
            scipy.io.savemat(f"{name}_{compressed}.mat", content, do_compression=compressed)


def picture(mode):
    return Image.fromarray(np.arange(180, dtype="u1").reshape(5, 9, 4)).convert("RGB").convert(mode)


def bmp():
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        picture(mode).save(f"{mode}.bmp")
    for name, bits, compression, table, pixels in (
        ("masks", 32, 3, (0xFF, 0xFF00, 0xFF0000, 0), bytes(32)),
        ("masks_16", 16, 3, (0xF800, 0x7E0, 0x1F), bytes(16)),
        ("runs_8", 8, 1, (0, 0xFF), b"\4\1\0\0\0\3\1\0\1\0\0\2\1\0\0\1"),
        ("runs_4", 4, 2, (0, 0xFF), b"\4\1\0\0\0\4\1\0\0\1"),
    ):
        write_bmp(f"{name}.bmp", (2, 4), bits, compression, table, pixels, colours=2)


def media():
    """Libraries parse these. Ours are the checks and the buffers round them."""
    for mode in ("1", "L", "P", "RGBA", "I"):
        picture(mode).save(f"{mode}.png")
    picture("L").save("animated.png", save_all=True, append_images=[picture("1").convert("L")])
    for mode in ("L", "RGB"):
        for progressive in (False, True):
            picture(mode).save(f"{mode}_{progressive}.jpg", progressive=progressive)
    for dtype in ("u1", "i2", "i4", "f4"):
        scipy.io.wavfile.write(f"{dtype}.wav", 8000, STACK[0].astype(dtype))


def tiff():
    grey = {"photometric": "minisblack"}
    sizes = {"axes": "ZYX", "unit": "um", "spacing": 2, "PhysicalSizeX": 0.5}
    for name, options in {
        "plain": {"metadata": None},
        "shaped": {"metadata": {"axes": "TYX"}},
        "imagej": {"imagej": True, "resolution": (2, 2), "metadata": sizes},
        "ome": {"ome": True, "metadata": sizes},
        "tiles": {"tile": (16, 16), "compression": "zlib", "bigtiff": True, "byteorder": ">"},
        "truncated": {"truncate": True},
    }.items():
        tifffile.imwrite(f"{name}.tif", STACK, **grey, **options)
    tifffile.imwrite("planes.tif", STACK.reshape(3, 2, 4), photometric="rgb", planarconfig="separate")
    with tifffile.TiffWriter("series.tif", ome=True) as file:
        file.write(STACK, **grey)
        file.write(STACK[0, :2])
    write_gdal(STACK[0], "3", [("scale", 0, 2)])
    write_pages("scanimage.tif", STACK, "SI.hChannels.channelSave = [1;2]\nSI.hStackManager.framesPerSlice = 1")
    run = '<TiffData FirstZ="1" IFD="0" PlaneCount="1"><UUID FileName="b.tif">id</UUID></TiffData>'
    write_pages("a.tif", PAGES[:2], ome("<TiffData/>" + run, Z=2))
    write_folder("set", {"a.tif": Path("a.tif").read_bytes(), "b.tif": Path("a.tif").read_bytes()})
    microscopes()


def microscopes():
    planes = (33629, 5, 2, struct.pack("<6I", 1, 1, 2451545, 0, 2451545, 0) * 2)
    settings = (33628, 4, 4, struct.pack("<8I", 3, 1, 4, 8, 5, 16, 6, 24))
    write_by_hand("metamorph.tif", PAGES[:2], 1, struct.pack("<5I4s", 1, 4, 1, 2, 3, b"um"), [settings, planes])
    lsm = struct.pack("<7I", 0x400494C, 120, 8, 6, 2, 1, 1).ljust(120, b"\0")
    fluoview = bytes(284) + b"".join(struct.pack("<16sI80x", b"Z", n) for n in (8, 6, 2, *[0] * 7))
    write_by_hand("lsm.tif", PAGES[:2], 2, tags=[(34412, 1, len(lsm), lsm)])
    write_by_hand("fluoview.tif", PAGES[:2], 2, tags=[(34361, 1, len(fluoview), fluoview)])
    summary = b'{"Frames": 2}   '
    header = struct.pack("<8I", 54773648, 56, 0, 0, 0, 0, 2355492, len(summary)) + summary
    places = write_by_hand("micro_manager.tif", PAGES[:2], 2, header + bytes(48))
    index = struct.pack("<12I", 3453623, 2, 0, 0, 0, 0, places[0], 0, 0, 1, 0, places[1])
    write_by_hand("micro_manager.tif", PAGES[:2], 2, header + index)


def write_folder(name, files):
    """Makes one input of several files, in the way that reader_fuzzer takes apart. A dict stands for its JSON."""
    with open(name, "wb") as joined:
        for path, content in files.items():
            stored = json.dumps(content, separators=(",", ":")).encode() if isinstance(content, dict) else content
            joined.write(b"\n--file %b\n%b" % (path.encode(), stored))


def frames():
    frame = io.BytesIO()
    np.save(frame, STACK[0, 0])
    write_folder("folder", dict.fromkeys(("f1.npy", "f02.npy", "F10.npy"), frame.getvalue()) | {"notes.txt": b"a\n"})


def named(name, **configuration):
    return {"name": name, "configuration": configuration}


def zarr_array(codecs, **more):
    array = {"zarr_format": 3, "node_type": "array", "shape": [3, 4], "data_type": "uint8", "fill_value": 0}
    grid = named("regular", chunk_shape=[2, 4])
    return array | {"chunk_grid": grid, "chunk_key_encoding": "default", "codecs": codecs} | more


def zarr():
    chunk = STACK[0, :2].tobytes()
    codecs = [named("transpose", order=[1, 0]), named("bytes", endian="big"), "gzip"]
    write_folder("version_3", {"zarr.json": zarr_array(codecs), "c/0/0": gzip.compress(chunk)})
    filters = [{"id": "delta", "dtype": "|u1"}, {"id": "shuffle", "elementsize": 2}]
    scaling = [{"id": "fixedscaleoffset", "scale": 2, "offset": 1, "dtype": "<f4", "astype": "|u1"}]
    for name, dtype, steps, stored in (
        ("delta", "|u1", filters, chunk),
        ("scaled", "<f4", scaling, chunk),
        ("bits", "|b1", [{"id": "packbits"}], b"\0\1"),
    ):
        array = {"zarr_format": 2, "shape": [3, 4], "chunks": [2, 4], "dtype": dtype, "order": "F", "filters": steps}
        files = {".zarray": array | {"compressor": {"id": "zlib"}}, "0.0": zlib.compress(stored)}
        write_folder(name, files | {".zattrs": {"scale_factor": 2, "_FillValue": 1, "_ARRAY_DIMENSIONS": ["y", "x"]}})
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 2]}]}
    image = {"axes": [{"name": "y", "unit": "micrometer"}, "x"], "datasets": [level]}
    group = {"zarr_format": 3, "node_type": "group", "attributes": {"multiscales": [image]}}
    x = zarr_array(["bytes"], shape=[4], chunk_grid=named("regular", chunk_shape=[4]), data_type="int64")
    values = zarr_array(["bytes"], dimension_names=["y", "x"])
    write_folder("image", {"zarr.json": group, "0/zarr.json": values, "0/c/0/0": chunk, "x/zarr.json": x})


def shards():
    chunks = STACK[0, :2].tobytes()
    for location, shard in (
        ("end", chunks + struct.pack("<4q", 0, 4, 4, 4)),
        ("start", struct.pack("<4q", 32, 4, -1, -1) + chunks),
    ):
        inner = {"chunk_shape": [1, 4], "codecs": ["bytes"], "index_codecs": ["bytes"], "index_location": location}
        sharding = named("sharding_indexed", **inner)
        write_folder(location, {"zarr.json": zarr_array([sharding]), "c/0/0": shard})
        wrapped = zarr_array([sharding, named("shuffle", elementsize=1)])
        write_folder(f"whole_{location}", {"zarr.json": wrapped, "c/0/0": shard})


def bitshuffle():
    # In LZ4, this is a 7, a match that repeats it 10 times, and five bytes as they are.
    block = b"\x16\x07\x01\x00\x50abcde"
    blocks = struct.pack(">QI", 34, 16) + (struct.pack(">I", len(block)) + block) * 2
    for number, stored in enumerate((bytes(34), blocks + b"ab", blocks + b"ab", blocks + b"\0\0\0\2ab")):
        Path(str(number)).write_bytes(b"\n--chunk " + bytes([number, 2, 8, 17]) + stored)


PARSERS = (npy, npz, record, mat4, mat5, bmp, media, tiff, frames, zarr, shards, bitshuffle)

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} FOLDER")
    root = Path(sys.argv[1]).resolve()
    for write_seeds in PARSERS:
        (root / write_seeds.__name__).mkdir(parents=True)
        os.chdir(root / write_seeds.__name__)
        write_seeds()
