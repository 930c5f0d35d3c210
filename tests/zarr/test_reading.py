"""Stores that zarr-python wrote, in formats 2 and 3, have the shape and values that it reads from them."""

import json
import os
import shutil
import warnings
from pathlib import Path
from unittest import mock

import h5py
import numcodecs
import numpy as np
import zarr
from bench import SLASH, UNDER_WINE, Bench, flip_byte
from zarr import codecs

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
COMPRESSORS_2 = [None, numcodecs.Zstd(), numcodecs.GZip(), numcodecs.Zlib(), numcodecs.LZ4()]
COMPRESSORS_2 += [numcodecs.Blosc(name, shuffle=n % 3) for n, name in enumerate(["lz4", "zstd", "zlib", "blosclz"])]


def edit(name, **changes):
    Path(name).write_text(json.dumps(json.loads(Path(name).read_text()) | changes))


class Stores(Bench):
    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore")  # Of codecs that are not in the specification.

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def save(self, values, name="in.zarr", **options):
        return zarr.create_array(name, data=values, overwrite=True, **options)

    def axes_of(self, address):
        """Each known axis's name, unit and coordinates."""
        self.read(address)
        with h5py.File("read.h5") as file:
            scales = [(axis.label, axis[0]) for axis in file["data"].dims if axis.label]
            return {name: (np.asarray(at.attrs.get("units", "")).astype(str).item(), at[:]) for name, at in scales}

    def assert_axes(self, address, **expected):
        found = self.axes_of(address)
        self.assertEqual(list(found), list(expected))
        for name, (unit, coordinates) in expected.items():
            self.assertEqual(found[name][0], unit)
            np.testing.assert_allclose(found[name][1], coordinates, rtol=1e-14)


class Values(Stores):
    def assert_reads_random(self, dtype, shape, **options):
        """Only a box is written, so that some chunks are missing."""
        fills = {"b": [True, False], "f": [np.nan, -np.inf, 0.1], "c": [1 - 2j, complex(np.nan, 1)]}
        fill = self.pick(fills.get(np.dtype(dtype).kind, [0, 77]))
        with self.subTest(dtype=dtype, shape=shape, fill=fill, **options):
            array = zarr.create_array("in.zarr", shape=shape, dtype=dtype, fill_value=fill, overwrite=True, **options)
            box = tuple(slice(self.rng.integers(n // 2 + 1), None) for n in shape)
            values = self.random(array[box].shape, dtype)
            array[box] = self.rng.random(values.shape) < 0.5 if values.dtype == bool else values
            self.assert_same(self.read("in.zarr", self.pick(["--chunk=700", "--streams=2"])), array[...])

    def shapes(self):
        rank = self.rng.integers(1, 5)
        return tuple(map(int, self.rng.integers(3, 10, rank))), tuple(map(int, self.rng.integers(2, 7, rank)))

    def test_format_2_over_its_options(self):
        for number in range(28):
            shape, chunks = self.shapes()
            self.assert_reads_random(
                self.pick("<>") + TYPES[number % len(TYPES)],
                shape,
                zarr_format=2,
                chunks=chunks,
                order=self.pick("CF"),
                compressors=COMPRESSORS_2[number % len(COMPRESSORS_2)],
                chunk_key_encoding={"name": "v2", "separator": self.pick("./")},
            )

    def test_format_3_over_its_options(self):
        compressors = [[], [codecs.ZstdCodec(checksum=True)], [codecs.GzipCodec(), codecs.Crc32cCodec()]]
        compressors += [[codecs.BloscCodec(shuffle="bitshuffle")], [codecs.Crc32cCodec(), codecs.numcodecs.LZ4()]]
        compressors += [[codecs.numcodecs.Zlib(), codecs.ZstdCodec()], [codecs.Crc32cCodec()]]
        for number in range(30):
            shape, chunks = self.shapes()
            shards = {"shape": tuple(n * self.pick([1, 2, 3]) for n in chunks)}
            self.assert_reads_random(
                TYPES[number % len(TYPES)],
                shape,
                chunks=chunks,
                shards=self.pick([None, shards | {"index_location": self.pick(["start", "end"])}]),
                filters=[codecs.TransposeCodec(order=self.rng.permutation(len(shape)).tolist())][: number % 2],
                serializer=codecs.BytesCodec(endian=self.pick(["little", "big"])),
                compressors=self.pick(compressors),
                chunk_key_encoding={"name": self.pick(["default", "v2"]), "separator": self.pick("./")},
            )

    def test_shards_within_other_codecs_and_within_shards(self):
        inner = codecs.ShardingCodec(chunk_shape=(2, 2), index_codecs=[codecs.BytesCodec(endian="big")])
        for serializer in (inner, codecs.ShardingCodec(chunk_shape=(4, 4), codecs=[inner])):
            for filters in ([], [codecs.TransposeCodec(order=(1, 0))]):
                self.assert_reads_random("i2", (21, 19), chunks=(8, 12), serializer=serializer, filters=filters)

    def test_filters(self):
        n = numcodecs
        for dtype, filters in (
            (">i4", [n.Delta(">i4", "<i1"), n.Shuffle(1), n.CRC32()]),
            ("u8", [n.Delta("u8"), n.Shuffle(8), n.Adler32()]),
            ("f4", [n.Delta("f4"), n.Fletcher32()]),
            ("f8", [n.FixedScaleOffset(3, 10, "f8", "i2"), n.Delta("i2"), n.CRC32C()]),
            ("f4", [n.FixedScaleOffset(0.1, 7.3, "f4")]),
            ("f4", [n.Quantize(1, "f4", "f2")]),
            ("f4", [n.BitRound(5)]),
            ("i8", [n.AsType("i1", "i8")]),
            ("?", [n.PackBits()]),
        ):
            with self.subTest(filters=filters):
                values = self.rng.random((9, 11)) < 0.5 if dtype == "?" else self.random((9, 11), dtype)
                array = self.save(values, zarr_format=2, chunks=(4, 5), filters=filters, order=self.pick("CF"))
                self.assert_same(self.read("in.zarr"), array[...])
        filters = [codecs.numcodecs.FixedScaleOffset(offset=3, scale=10, dtype="f8", astype="i2")]
        array = self.save(
            self.random((9, 11), "f8"), filters=filters, compressors=codecs.numcodecs.Shuffle(elementsize=2)
        )
        self.assert_same(self.read("in.zarr"), array[...])

    def test_single_values_empty_arrays_and_odd_fill_values(self):
        for version in (2, 3):
            for values in (np.array(2.5), np.zeros((3, 0))):
                self.save(values, zarr_format=version, chunks=(1,) * values.ndim)
                self.assert_same(self.read("in.zarr"), values)
        zarr.create_array("in.zarr", shape=(3,), dtype="u8", fill_value=2**64 - 2, overwrite=True)
        self.assert_same(self.read("in.zarr"), [2.0**64] * 3)
        edit("in.zarr/zarr.json", data_type="float32", fill_value="0xbfc00000")
        self.assert_same(self.read("in.zarr"), [-1.5] * 3)

    def test_parts_of_large_plain_chunks(self):
        array = zarr.create_array(
            "in.zarr", shape=(5000, 4500), chunks=(4096, 4096), dtype="u1", compressors=None, fill_value=7
        )
        array[4000:4090, 4000:] = self.random((90, 500), "u1")
        self.assert_reads("in.zarr[4080:4100, 4050:4150]", array[4080:4100, 4050:4150])
        os.truncate("in.zarr/c/0/1", 99)
        self.assert_refused("c/0/1: this chunk is damaged (it gives 99 bytes", "in.zarr[0]", status=1)


class Groups(Stores):
    def test_names_and_the_obvious_array(self):
        a, b = self.random((4, 5)), self.random((3, 2), "i2")
        for version in (2, 3):
            root = zarr.create_group("in.zarr", zarr_format=version, overwrite=True, attributes={"gain": np.nan})
            root.create_array("deep/a", data=a)
            root.create_array("note", shape=(2,), dtype=str)
            for address in ("in.zarr", "in.zarr/", "in.zarr:/deep", "in.zarr:/deep/a", "in.zarr/deep/a"):
                self.assert_same(self.read(address), a)
            root.create_array("0", data=b)
            self.assert_same(self.read("in.zarr:/0[1:]"), b[1:])
            self.assert_refused("holds several arrays", "in.zarr")
            self.assert_refused("has no dataset /1; it holds /0 (3 x 2 int16)", "in.zarr:/1")
            self.assert_refused("it holds text", "in.zarr:/note")
            self.assertRegex(self.refocal("info", "in.zarr").stdout, "/deep/a.*4 x 5.*(zstd|blosc)")

    def test_several_stores_as_one_array_and_as_a_batch(self):
        frames = self.random((3, 4, 5))
        for number, frame in enumerate(frames):
            self.save(frame, f"f{number}.zarr")
        self.assert_same(self.read("f*.zarr"), frames)
        self.run_on_cpu("copy.toml", "f1.zarr", "out/")
        self.assertEqual(os.listdir("out"), ["f1.h5"])

    def test_ome_zarr_has_its_axes_at_each_level(self):
        axes = [{"name": "t", "unit": "millisecond"}, {"name": "c"}, {"name": "x", "unit": "micrometer"}]
        steps = [{"type": "scale", "scale": [1, 1, 4]}, {"type": "translation", "translation": [0, 0, 1.5]}]
        levels = [{"path": "s0"}, {"path": "s1", "coordinateTransformations": steps}]
        image = {"axes": axes, "datasets": levels, "coordinateTransformations": [{"type": "scale", "scale": [5, 1, 1]}]}
        for version, attributes in ((2, {"multiscales": [image]}), (3, {"ome": {"multiscales": [image]}})):
            root = zarr.create_group("in.zarr", zarr_format=version, overwrite=True)
            group = root.create_group("0", attributes=attributes)
            finest = group.create_array("s0", data=self.random((2, 2, 6)))
            group.create_array("s1", data=self.random((2, 2, 3)))
            self.assert_same(self.read("in.zarr"), finest[...])
            for address in ("in.zarr:/0/s1", "in.zarr/0/s1"):
                self.assert_axes(address, t=("s", [0, 5e-3]), c=("", [0, 1]), x=("m", [1.5e-6, 5.5e-6, 9.5e-6]))

    def test_xarray_has_its_coordinates_and_packing(self):
        for version in (2, 3):
            root = zarr.create_group("in.zarr", zarr_format=version, overwrite=True)

            def add(name, values, dimensions, fill=0, root=root, version=version, **attributes):
                named = {"dimension_names": dimensions} if version == 3 else {}
                attributes |= {"_FillValue": fill} if version == 3 and fill else {}
                attributes |= {"_ARRAY_DIMENSIONS": dimensions} if version == 2 else {}
                root.create_array(name, data=np.array(values), fill_value=fill, attributes=attributes, **named)

            add("depth", [0.0, 0.5, 2], ["depth"], units="m")
            add("speed", [[0, 2, -99]], ["shot", "depth"], fill=-99, scale_factor=0.5, add_offset=1)
            self.assert_same(self.read("in.zarr"), [[1, 2, np.nan]])
            self.assert_axes("in.zarr", shot=("", [0]), depth=("m", [0, 0.5, 2]))
        self.save(np.array([1, -9999.0]), attributes={"_FillValue": "AAAAAICHw8A="})
        self.assert_same(self.read("in.zarr"), [1, np.nan])

    def test_names_in_metadata_lead_outside_only_if_asked(self):
        self.save(np.array([5.0, 6]), "other.zarr")
        for path in ("../other.zarr", str(Path("other.zarr").resolve())):
            level = {"path": path, "coordinateTransformations": [{"type": "scale", "scale": [3]}]}
            image = {"multiscales": [{"axes": [{"name": "x"}], "datasets": [level]}]}
            root = zarr.create_group("in.zarr", overwrite=True, attributes=image)
            self.assert_refused("if it is meant to be read, set REFOCAL_TRUSTED_FOLDERS=", "in.zarr")
            with mock.patch.dict(os.environ, REFOCAL_TRUSTED_FOLDERS=str(Path.cwd())):
                self.assert_reads("in.zarr", [5, 6])
                self.assert_axes("in.zarr", x=("", [0, 3]))
                self.assertIn("float64", self.refocal("info", "in.zarr", "--stats").stdout)
            root.create_array("a", data=np.ones(2), dimension_names=[path])
            self.assert_same(self.axes_of("in.zarr:/a")[path][1], [0, 1])
        if not UNDER_WINE:  # Windows takes the dots out of any path first, and so finds the other store.
            self.assert_refused("no name inside it", "in.zarr:/../other.zarr")


class Damage(Stores):
    def test_metadata_is_refused_with_its_cause(self):
        def grid(*chunk):
            return {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}}}

        for cause, changes in (
            ("wrong shape: [-1,4]", {"shape": [-1, 4]}),
            ("beyond the limit of 2^48", {"shape": [2**40, 2**40]}),
            ("wrong chunk_shape: [0,4]", grid(0, 4)),
            ("does not fit in memory", grid(2**22, 2**22)),
            ('the codec "lzma"', {"codecs": ["bytes", {"name": "numcodecs.lzma"}]}),
            ("transposition [0, 0]", {"codecs": [{"name": "transpose", "configuration": {"order": [0, 0]}}]}),
            ('wrong fill_value: "x"', {"fill_value": "x"}),
            ("wrong zarr_format: 4", {"zarr_format": 4}),
            ("it holds dates", {"data_type": {"name": "numpy.datetime64"}}),
        ):
            self.save(self.random((4, 4)))
            edit("in.zarr/zarr.json", **changes)
            self.assert_refused(cause, "in.zarr")
        for cause, content in (("truncated or damaged", '{"shape": ['), ("nested more than", "[" * 99999)):
            Path("in.zarr/zarr.json").write_text(content)
            self.assert_refused(cause, "in.zarr")
        os.truncate("in.zarr/zarr.json", 2**33)
        self.assert_refused("its zarr.json has 8GiB", "in.zarr")
        os.remove("in.zarr/zarr.json")
        self.assert_refused("it has no zarr.json", "in.zarr")

    def test_a_damaged_chunk_is_named_and_the_others_can_be_read(self):
        values = self.random((8, 50))
        for cause, offset, options in (
            ("it does not decompress", 40, {"compressors": codecs.GzipCodec()}),
            ("its checksum is wrong", 40, {"compressors": codecs.Crc32cCodec()}),
            ("its checksum is wrong", -9, {"shards": (4, 100)}),
        ):
            self.save(values, chunks=(4, 50), **options)
            flip_byte("in.zarr/c/1/0", offset)
            self.assert_refused(f"in.zarr{SLASH}c/1/0: this chunk is damaged ({cause})", "in.zarr", status=1)
            self.assert_same(self.read("in.zarr[:4]"), values[:4])
        if UNDER_WINE:
            return  # wine hides a link that leads nowhere.
        shutil.rmtree("in.zarr/c/1")
        os.symlink("nowhere", "in.zarr/c/0/gone")
        os.replace("in.zarr/c/0/gone", "in.zarr/c/0/0")
        self.assert_refused("in.zarr/c/0/0: No such file", "in.zarr", status=1)

    def test_what_is_removed_during_a_run_is_not_read_as_the_fill_value(self):
        for cause, remove in (
            ("was changed during the run", lambda: os.remove("in.zarr/c/1/0")),
            ("was moved or removed", lambda: os.rename("in.zarr", "moved.zarr")),
        ):
            self.save(self.random((8, 5)), chunks=(4, 5))
            self.assertIn(cause, self.fail_after_opening("in.zarr", remove))

    def test_a_result_that_has_lost_chunks_gets_a_warning(self):
        self.save(self.random((8, 5)))
        self.run_on_cpu("copy.toml", "in.zarr", "out.zarr")
        self.assertEqual(self.run_on_cpu("copy.toml", "out.zarr", "whole.h5", "--quiet").stderr, "")
        os.remove("out.zarr/0/c/0/0")
        self.assertIn("lacks 1 of the 1 chunk", self.run_on_cpu("copy.toml", "out.zarr", "lost.h5").stderr)

    def test_a_folder_of_stores_is_refused_with_their_pattern(self):
        self.save(np.ones(2), "scans/a.zarr")
        self.assert_refused(f'"scans{SLASH}*.zarr" stacks its Zarrs', "scans")

    def test_another_array_may_be_added_to_the_store_meanwhile(self):
        values = self.random((8, 5))
        zarr.create_group("in.zarr").create_array("a", data=values)
        self.run_on_cpu("copy.toml", "in.zarr:/a", "in.zarr/result.zarr")
        self.assert_same(zarr.open_group("in.zarr/result.zarr")["0"][...], values)

    def test_resume_knows_a_changed_chunk_as_another_input(self):
        self.save(self.random((8, 5)), chunks=(4, 5), compressors=None)
        self.run_on_cpu("copy.toml", "in.zarr", "out.h5")
        self.assertIn("complete already", self.run_on_cpu("copy.toml", "in.zarr", "out.h5", "--resume").stdout)
        flip_byte("in.zarr/c/1/0", 0)
        self.assertIn("it exists", self.run_on_cpu("copy.toml", "in.zarr", "out.h5", "--resume", status=2).stderr)
