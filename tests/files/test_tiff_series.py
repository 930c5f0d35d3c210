"""TIFF files whose pages make more than a plain stack. tifffile judges them."""

import functools
import itertools
import json
import os
import resource
import struct
import warnings
from pathlib import Path

import h5py
import numpy as np
import tifffile
from bench import Bench, cut_short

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

    def assert_warns(self, words, address, expected):
        self.assertIn(words, self.run_on_cpu("copy.toml", address, "read.h5", "--force").stderr)
        with h5py.File("read.h5") as file:
            self.assert_same(file["data"][()], expected)

    def assert_axes(self, address, *expected):
        """Each is None for an unknown axis, or its name, unit, first coordinate and step."""
        self.read(address)
        with h5py.File("read.h5") as file:
            self.assertEqual([axis.label for axis in file["data"].dims], [axis[0] if axis else "" for axis in expected])
            for _, unit, first, step, scale in ((*axis, file[axis[0]]) for axis in expected if axis):
                self.assertEqual(np.asarray(scale.attrs.get("units", ""), str), unit)
                np.testing.assert_allclose(scale[()], first + step * np.arange(len(scale)), rtol=1e-9, atol=1e-20)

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

    def test_imagej_files_with_other_pages_than_they_describe(self):
        write_pages("in.tif", PAGES, "ImageJ=1.54\nimages=12\nchannels=2\nframes=5\n")
        self.assert_warns("describes 10 pages, but it has 12", "in.tif", PAGES[:10].reshape(5, 2, 6, 8))
        for counts in ("frames=40", "frames=20\nchannels=2"):
            write_pages("in.tif", PAGES, f"ImageJ=1.51\nimages=40\n{counts}\n")
            self.assert_warns("describes 40 pages, but it has 12", "in.tif", PAGES)
        write_pages("in.tif", PAGES[0], "ImageJ=1.51\nimages=40\nslices=40\n")
        self.assert_warns("describes 40 pages, but it has 1", "in.tif", PAGES[0])
        tifffile.imwrite("in.tif", PAGES, imagej=True, truncate=True)
        cut_short("in.tif", 200)
        self.assert_refused("it is truncated: it has 9 of 12 pages", "in.tif")

    def test_imagejs_one_directory_past_4_gib(self):
        shape = (700, 2, 1024, 2048)
        tifffile.imwrite("in.tif", shape=shape, dtype="u2", imagej=True, truncate=True, byteorder=">")
        with tifffile.TiffFile("in.tif") as file:
            self.assertEqual(len(file.pages), 1)
            offset = file.pages[0].dataoffsets[0]
        planes = np.memmap("in.tif", ">u2", "r+", offset, shape)
        planes[-1, 1, -6:, -8:] = PAGES[3]
        planes.flush()
        self.assert_reads("in.tif[-1, 1, -6:, -8:]", PAGES[3])

    def test_pixel_sizes_become_coordinates(self):
        array = PAGES.reshape(2, 3, 2, 6, 8)
        t, channel = ("t", "s", 0, 0.25), ("channel", "", 0, 1)
        space = ("z", "m", 0, 2e-6), ("y", "m", 0, 0.5e-6), ("x", "m", 0, 0.125e-6)
        for unit in ("um", "micron", r"\u00B5m"):
            notes = {"axes": "TZCYX", "unit": unit, "spacing": 2, "finterval": 250, "tunit": "ms"}
            tifffile.imwrite("in.tif", array, imagej=True, resolution=(8, 2), metadata=notes)
            self.assert_axes("in.tif", t, space[0], channel, *space[1:])
        tifffile.imwrite("in.tif", PAGES[0], imagej=True, resolution=(8, 2), metadata={"unit": "px", "xorigin": 4})
        self.assert_axes("in.tif", ("y", "px", 0, 0.5), ("x", "px", -0.5, 0.125))
        notes = {"PhysicalSizeX": 125, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
        tifffile.imwrite("in.tif", array, ome=True, metadata={"axes": "CZTYX", "TimeIncrement": 0.25, **notes})
        self.assert_axes("in.tif", channel, space[0], t, *space[1:])
        for metadata, first in ((None, None), ({"axes": "AYX"}, ("angle", "", 0, 1))):
            tifffile.imwrite("in.tif", PAGES, resolution=(8e4, 2e4), resolutionunit="CENTIMETER", metadata=metadata)
            self.assert_axes("in.tif", first, *space[1:])
        write_pages("in.tif", PAGES, resolution=(72, 72), resolutionunit="INCH")
        self.assert_axes("in.tif", None, None, None)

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
        write_pages("in.tif", PAGES, ome('<TiffData FirstT="1" PlaneCount="16"/>', Z=4, T=5))
        expected = np.pad(PAGES.reshape(3, 4, 6, 8), [(1, 1), (0, 0), (0, 0), (0, 0)])
        self.assert_warns("it has 12 of the 20 planes", "in.tif", expected)
        write_pages("in.tif", PAGES, ome("<TiffData/>", Z=4, T=10**9))
        self.assert_refused("it has 12 of the 4000000000 planes", "in.tif")
        write_pages("in.tif", PAGES, ome("<TiffData>"))
        self.assert_warns("its OME metadata is damaged", "in.tif", PAGES)

    def write_ome_set(self, names, planes, has_ids=True):
        """Each file has its own planes along z, and describes all."""
        runs = "".join(
            f'<TiffData FirstT="{t}" PlaneCount="{planes.shape[1]}"><UUID FileName="{name}">id{t}</UUID></TiffData>'
            for t, name in enumerate(names)
        )
        for t, name in enumerate(names):
            xml = ome(runs, f'UUID="id{t}"' * has_ids, Z=planes.shape[1], T=len(names))
            write_pages(
                Path("set", name), planes[t], xml, compression="zlib" if t % 2 else None, byteorder="<><"[t % 3]
            )

    def test_an_ome_set_is_read_from_any_of_its_files(self):
        Path("set").mkdir()
        array = PAGES.reshape(3, 4, 6, 8)
        for has_ids in (False, True):
            self.write_ome_set(["t0.tif", "t1.tif", "t2.tif"], array, has_ids)
            self.assert_same(tifffile.imread("set/t1.tif"), array)
            for address in ("set/t0.tif", "set/t1.tif", "set"):
                self.assert_same(self.read(address), array)
        refusal = self.run_on_cpu("copy.toml", "set/t0.tif", "set/t2.tif", "--force", status=2).stderr
        self.assertIn("input", refusal)
        Path("set/t2.tif").rename("set/renamed.tif")
        self.assert_reads("set/renamed.tif", array)
        self.assert_refused("with more planes in t2.tif", "set/t0.tif")
        write_pages("in.tif", PAGES, '<OME><BinaryOnly MetadataFile="set.companion.ome" UUID="id"/></OME>')
        self.assert_warns("set.companion.ome", "in.tif", PAGES)

    def test_a_set_of_more_files_than_may_be_open(self):
        Path("set").mkdir()
        array = self.random((150, 1, 6, 8), "u2")
        self.write_ome_set([f"{t}.tif" for t in range(len(array))], array)
        few = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (100, 100))
        self.run_on_cpu("copy.toml", "set/0.tif", "out.npy", "--threads=2", preexec_fn=few)
        self.assert_same(np.load("out.npy"), array[:, 0])

    def test_names_in_an_ome_set_stay_in_its_folder(self):
        Path("set").mkdir()
        for name in ("../other.tif", Path("other.tif").resolve()):
            self.write_ome_set(["t0.tif", name], PAGES.reshape(2, 6, 6, 8))
            self.assert_refused("other.tif lies outside the folder of t0.tif", "set/t0.tif")
        self.run_on_cpu("copy.toml", "set/t0.tif", "out.npy", env={**os.environ, "REFOCAL_TRUSTED_FOLDERS": "."})
        self.assert_same(np.load("out.npy"), PAGES.reshape(2, 6, 6, 8))

    def test_a_renamed_file_without_an_identifier_holds_its_planes(self):
        write_pages("renamed.tif", PAGES[0], ome('<TiffData IFD="0"><UUID FileName="old.tif">id</UUID></TiffData>'))
        self.assert_reads("renamed.tif", PAGES[0])

    def test_several_arrays_are_named_by_their_numbers(self):
        arrays = [PAGES[:2], self.random((5, 9, 7), "f4"), PAGES[2:7]]
        for options, storage in (({}, {}), ({}, {"truncate": True}), ({"ome": True}, {}), ({}, {"metadata": None})):
            with tifffile.TiffWriter("in.tif", **options) as file:
                for array in arrays:
                    file.write(array, **storage)
            self.assert_refused("/1 (5 x 9 x 7 float32)", "in.tif")
            # Without metadata, all pages of one shape and type are one array.
            expected = [PAGES[:7], arrays[1]] if "metadata" in storage else arrays
            for number, array in enumerate(expected):
                self.assert_same(self.read(f"in.tif:/{number}"), array)
            self.assert_refused("it has no /3; it holds /0", "in.tif:/3")
            self.assertRegex(self.refocal("info", "in.tif").stdout, "/1 +5 x 9 x 7 +float32")

    def test_single_frames_are_a_stack(self):
        with tifffile.TiffWriter("in.tif") as file:
            for page in PAGES:
                file.write(page)
        self.assert_reads("in.tif", PAGES)
        self.assert_reads("in.tif:/3", PAGES[3])

    def test_a_description_of_other_pages_is_passed_over(self):
        for description in ('{"shape": [12, 60, 80]}', ome("<TiffData/>", Z=12).replace('SizeX="8"', 'SizeX="80"')):
            write_pages("in.tif", PAGES, description)
            self.assert_reads("in.tif", PAGES)

    def test_thumbnails_masks_and_pyramids_are_not_the_image(self):
        for below in (0, 1):
            with tifffile.TiffWriter("in.tif") as file:
                file.write(PAGES[0, :5, :5], subfiletype=1, subifds=below, metadata=None)
                file.write(PAGES[0], metadata=None)
            self.assert_reads("in.tif", PAGES[0])
            self.assert_reads("in.tif:/1", tifffile.imread("in.tif", series=1))
        for other, options, words in (
            (PAGES[1] > 60, {"subfiletype": 4, "photometric": "mask"}, "a transparency mask, in.tif:/1"),
            (PAGES[1, ::2, ::2], {}, "other pages, in.tif:/1"),
        ):
            write_pages("in.tif", PAGES[1])
            tifffile.imwrite("in.tif", other, append=True, metadata=None, **options)
            self.assert_warns(words, "in.tif", PAGES[1])
            self.assert_reads("in.tif:/1", other)
        write_pages("in.tif", PAGES, subfiletype=1)
        self.assert_reads("in.tif", PAGES)

    def test_metamorphs_planes_behind_one_directory(self):
        tags = [(33628, 4, 2, bytes(16)), (33629, 5, 12, struct.pack("<6I", 1, 1, 2451545, 0, 2451545, 0) * 12)]
        write_by_hand("in.stk", PAGES, 1, tags=tags)
        self.assert_reads("in.stk", PAGES)
        self.assert_axes("in.stk", ("z", "m", 0, 1e-6), ("y", "", 0, 1), ("x", "", 0, 1))
        # The header holds the sizes and their unit, and the settings point to those.
        header = struct.pack("<5I4s", 1, 4, 1, 2, 3, b"um")
        settings = (33628, 4, 4, struct.pack("<8I", 3, 1, 4, 8, 5, 16, 6, 24))
        write_by_hand("in.stk", PAGES, 1, header, [settings, tags[1]])
        self.assert_axes("in.stk", ("z", "m", 0, 1e-6), ("y", "m", 0, 0.5e-6), ("x", "m", 0, 0.25e-6))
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
        self.assert_warns("its Micro-Manager index lists 12 of 20 planes", "in.tif", PAGES)

    def test_the_axes_of_other_microscopes(self):
        lsm = struct.pack("<7I", 0x400494C, 28, 8, 6, 4, 1, 3)
        fluoview = bytes(284) + b"".join(struct.pack("<16sI80x", b"", n) for n in (8, 6, 4, 3, 0, 0, 0, 0, 0, 0))
        scanimage = b"SI.hChannels.channelSave = [1;2;3;4]\nSI.hStackManager.framesPerSlice = Inf\n\0"
        for tag, kind, content in ((34412, 1, lsm), (34361, 1, fluoview), (305, 2, scanimage)):
            write_by_hand("in.tif", PAGES, 12, tags=[(tag, kind, len(content), content)])
            self.assert_reads("in.tif", PAGES.reshape(3, 4, 6, 8))
