"""TIFF files whose pages make more than a plain stack. tifffile judges them."""

import itertools
import json
import struct
import warnings
from pathlib import Path

import numpy as np
import tifffile
from bench import Bench

PAGES = np.arange(12 * 6 * 8, dtype="u2").reshape(12, 6, 8)


def as_tifffile_reads(name):
    """With samples last."""
    with tifffile.TiffFile(name) as file:
        values, page = file.asarray(), file.pages[0]
    if page.samplesperpixel == 1 or page.planarconfig == 1:
        return values
    return np.moveaxis(values, np.flatnonzero(np.array(values.shape) > 1)[-3], -1)


def write_pages(name, pages, description=None, **options):
    tifffile.imwrite(name, pages, description=description, metadata=None, photometric="minisblack", **options)


def ome(planes, root="", order="XYZCT", **sizes):
    counts = " ".join(f'Size{axis}="{sizes.get(axis, 1)}"' for axis in "ZCT")
    return (
        f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" {root}><Image ID="I">'
        f'<Pixels DimensionOrder="{order}" Type="uint16" SizeX="8" SizeY="6" {counts}>{planes}</Pixels></Image></OME>'
    )


def write_by_hand(name, planes, directories, header=b"", tags=()):
    """The header, all pixels, and a directory for each of the first planes. `tags` are (tag, type, count, bytes)."""
    body = bytearray(b"II*\0\0\0\0\0" + header + planes.tobytes())
    link, places = 4, []
    for number in range(directories):
        start = 8 + len(header) + number * planes[0].nbytes
        entries = [(tag, 4, 1, value) for tag, value in ((256, 8), (257, 6), (273, start), (278, 6), (279, 96))]
        entries += [(tag, 3, 1, value) for tag, value in ((258, 16), (259, 1), (262, 1), (277, 1))]
        for tag, kind, count, content in tags:
            entries.append((tag, kind, count, len(body)))
            body += content
        places.append(len(body))
        body[link : link + 4] = struct.pack("<I", len(body))
        body += struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *entry) for entry in sorted(entries))
        link = len(body)
        body += bytes(4)
    Path(name).write_bytes(body)
    return places


class TiffSeries(Bench):
    def assert_as_tifffile(self, shape, **options):
        with self.subTest(shape=shape, **options), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tifffile.imwrite("in.tif", self.random(shape, "u2"), **options)
            self.assert_same(self.read("in.tif", "--chunk=300"), as_tifffile_reads("in.tif"))

    def test_tifffiles_shapes(self):
        shapes = [(7,), (1, 6, 8), (5, 6, 8, 1), (2, 1, 5, 6, 8), (2, 5, 6, 8, 3), (2, 5, 3, 6, 8), (3, 6, 8)]
        storages = [{}, {"truncate": True, "byteorder": ">"}, {"compression": "zlib", "bigtiff": True}]
        for shape, storage in itertools.product(shapes, storages):
            self.assert_as_tifffile(shape, **storage)
        self.assert_as_tifffile((2, 5, 6, 8), description="a note comes before the shape", truncate=True)
        self.assert_as_tifffile((2, 5, 6, 8), metadata={"gain": float("nan"), "crop": {"shape": [1, 2]}})
        self.assert_as_tifffile((2, 5, 6, 8), planarconfig="separate", truncate=True, rowsperstrip=4)
        self.assert_as_tifffile((2, 5, 3, 20, 40), photometric="rgb", tile=(16, 16))

    def test_imagejs_hyperstacks(self):
        shapes = {"TZCYX": (5, 1, 2, 6, 8), "ZCYX": (4, 3, 6, 8), "TZYXS": (2, 5, 6, 8, 3), "CYX": (2, 6, 8)}
        for (axes, shape), truncate in itertools.product(shapes.items(), (False, True)):
            dtype = "u1" if "S" in axes else "f4"
            array = self.random(shape, dtype)
            tifffile.imwrite("in.tif", array, imagej=True, metadata={"axes": axes}, truncate=truncate)
            self.assert_reads("in.tif", array.squeeze())
        write_pages("in.tif", PAGES, "ImageJ=1.54\nimages=12\nchannels=2\nframes=6\norder=tzc\n")
        self.assert_reads("in.tif", PAGES.reshape(2, 6, 6, 8))
        write_pages("in.tif", PAGES, "ImageJ=1.54\nimages=12\nchannels=2\nframes=5\n")
        self.assert_refused("its ImageJ metadata describes 5 x 1 x 2 pages, but it has 12", "in.tif")
        write_pages("in.tif", PAGES, "ImageJ=1.54\nimages=40\nframes=40\n")
        self.assert_refused("it has 12 of 40 pages", "in.tif")

    def test_omes_axes(self):
        for axes in ("TCZYX", "CZTYX", "ZTCYX", "TZHYX", "CEZYX"):
            self.assert_as_tifffile((2, 5, 7, 6, 8), ome=True, metadata={"axes": axes})
        self.assert_as_tifffile((5, 2, 6, 8, 3), ome=True, metadata={"axes": "TCYXS"})
        self.assert_as_tifffile((5, 3, 6, 8), ome=True, metadata={"axes": "ZSYX"}, photometric="rgb")

    def test_omes_plane_map(self):
        places = self.rng.permutation(12)
        planes = "".join(f'<TiffData IFD="{ifd}" FirstZ="{i % 4}" FirstT="{i // 4}"/>' for i, ifd in enumerate(places))
        write_pages("in.tif", PAGES, ome(planes, Z=4, T=3))
        self.assert_reads("in.tif", PAGES[places].reshape(3, 4, 6, 8))
        self.assert_same(self.read("in.tif"), tifffile.imread("in.tif"))
        write_pages("in.tif", PAGES, ome('<TiffData PlaneCount="12"/>', Z=4, T=4))
        self.assert_refused("it has 12 of the 16 planes", "in.tif")
        write_pages("in.tif", PAGES, ome("<TiffData>"))
        self.assert_refused("its OME metadata is damaged", "in.tif")

    def test_one_file_of_an_ome_set_is_refused_but_a_renamed_file_is_not(self):
        planes = [f'<TiffData IFD="0" FirstZ="{z}"><UUID FileName="z{z}.tif">id{z}</UUID></TiffData>' for z in (0, 1)]
        for root in ('UUID="id0"', ""):
            write_pages("z0.tif", PAGES[0], ome("".join(planes), root, Z=2))
            self.assert_refused("a set of OME-TIFF files, with more planes in z1.tif", "z0.tif")
            write_pages("renamed.tif", PAGES[0], ome(planes[0], root))
            self.assert_reads("renamed.tif", PAGES[0])
        write_pages("in.tif", PAGES, '<OME><BinaryOnly MetadataFile="set.companion.ome" UUID="id"/></OME>')
        self.assert_refused("set.companion.ome", "in.tif")

    def test_several_arrays_are_refused_but_single_frames_are_a_stack(self):
        for options, storage in (({}, {}), ({}, {"truncate": True}), ({"ome": True}, {})):
            with tifffile.TiffWriter("in.tif", **options) as file:
                for half in (PAGES[:2], PAGES[2:4]):
                    file.write(half, **storage)
            self.assert_refused("it holds several arrays", "in.tif")
        with tifffile.TiffWriter("in.tif") as file:
            for page in PAGES:
                file.write(page)
        self.assert_reads("in.tif", PAGES)

    def test_a_description_of_other_pages_is_passed_over(self):
        for description in ('{"shape": [12, 60, 80]}', ome("<TiffData/>", Z=12).replace('SizeX="8"', 'SizeX="80"')):
            write_pages("in.tif", PAGES, description)
            self.assert_reads("in.tif", PAGES)

    def test_a_thumbnail_is_not_the_image(self):
        with tifffile.TiffWriter("in.tif") as file:
            file.write(PAGES[0, ::2, ::2], subfiletype=1, subifds=1, metadata=None)
            file.write(PAGES[0], metadata=None)
        self.assert_refused("its image is in a sub-directory", "in.tif")
        write_pages("in.tif", PAGES, subfiletype=1)
        self.assert_reads("in.tif", PAGES)

    def test_metamorphs_planes_behind_one_directory(self):
        tags = [(33628, 4, 2, bytes(16)), (33629, 5, 12, struct.pack("<6I", 1, 1, 2451545, 0, 2451545, 0) * 12)]
        write_by_hand("in.stk", PAGES, 1, tags=tags)
        self.assert_reads("in.stk", PAGES)
        write_by_hand("in.stk", PAGES[:5], 1, tags=tags)
        self.assert_refused("truncated", "in.stk")

    def test_micro_managers_index(self):
        def write(frames):
            summary = json.dumps({"Frames": frames, "Slices": 1, "Channels": 2}).encode().ljust(60)
            header = struct.pack("<8I", 54773648, 0, 0, 0, 0, 0, 2355492, len(summary)) + summary
            places = write_by_hand("in.tif", PAGES, 12, header)
            content = bytearray(Path("in.tif").read_bytes())
            content[12:16] = struct.pack("<I", len(content))
            entries = b"".join(struct.pack("<5I", i // 6, 0, i % 6, 0, place) for i, place in enumerate(places))
            Path("in.tif").write_bytes(content + struct.pack("<2I", 3453623, 12) + entries)

        write(frames=6)
        self.assert_reads("in.tif", PAGES.reshape(2, 6, 6, 8).swapaxes(0, 1))
        write(frames=10)
        self.assert_refused("12 of 20 planes: it is one of a set of Micro-Manager files", "in.tif")

    def test_the_axes_of_other_microscopes(self):
        lsm = struct.pack("<7I", 0x400494C, 28, 8, 6, 4, 1, 3)
        fluoview = bytes(284) + b"".join(struct.pack("<16sI80x", b"", n) for n in (8, 6, 4, 3, 0, 0, 0, 0, 0, 0))
        scanimage = b"SI.hChannels.channelSave = [1;2;3;4]\nSI.hStackManager.framesPerSlice = Inf\n\0"
        for tag, kind, content in ((34412, 1, lsm), (34361, 1, fluoview), (305, 2, scanimage)):
            write_by_hand("in.tif", PAGES, 12, tags=[(tag, kind, len(content), content)])
            self.assert_reads("in.tif", PAGES.reshape(3, 4, 6, 8))
