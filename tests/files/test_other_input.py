from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import tifffile
from bench import Bench, cut_short, flip_byte, save


class MatInput(Bench):
    def test_each_class_in_a_struct_or_not(self):
        arrays = {dtype: self.random((5, 6, 7), dtype) for dtype in ("i1", "u2", "f4", "f8", "c8", "c16")}
        arrays |= {"wide": np.array([[2**40 + 1, -5]]), "flags": np.array([[True, False]]), "none": np.zeros((0, 3))}
        for compressed in (False, True):
            scipy.io.savemat("in.dat", arrays | {"s": {"t": arrays}}, appendmat=False, do_compression=compressed)
            for name, array in arrays.items():
                self.assert_reads(f"in.dat:{name}", array.T)
                self.assert_same(self.read(f"in.dat:s.t.{name}"), array.T)

    def test_a_large_compressed_variable_from_any_place(self):
        array = np.rint(self.random((300, 400, 25), "c8"))
        scipy.io.savemat("in.mat", {"rate": 5.0, "scan": array}, do_compression=True)
        self.assert_same(self.read("in.mat", "--chunk=1MiB"), array.T)
        self.assert_same(self.read("in.mat[20:, 7]"), array.T[20:, 7])
        flip_byte("in.mat", -100_000)
        self.assert_refused("in.mat:/scan: it is damaged", "in.mat[0]")
        cut_short("in.mat", 10)
        self.assert_refused("truncated", "in.mat")

    def test_other_variables_are_refused_by_name(self):
        structs = np.zeros((1, 2), [("a", "O")])
        scipy.io.savemat("in.mat", {"c": np.array([1, "a"], "O"), "t": "abc", "p": scipy.sparse.eye(3), "s": structs})
        for name, words in {"c{2}": "text", "t": "text", "p": "a sparse", "s": "an array of structs"}.items():
            self.assert_refused(f"in.mat:/{name}: it holds {words}", f"in.mat:{name}")
        self.assert_refused("in.mat:/c{2}: it holds text", "in.mat")


class NpyInput(Bench):
    def test_any_type_order_and_version(self):
        for dtype in ("?", "u1", ">i4", "f2", ">f8", "c8"):
            for order, version in (("C", (1, 0)), ("F", (3, 0))):
                array = np.asarray(self.random((5, 6, 17), dtype), order=order)
                with open("in.h5", "wb") as file:
                    np.lib.format.write_array(file, array, version)
                self.assert_reads("in.h5", array)
        for shape in ((), (4,), (0, 2)):
            np.save("in.npy", np.ones(shape))
            self.assert_reads("in.npy", np.ones(shape))

    def test_what_is_no_whole_array_of_numbers_is_refused(self):
        for array, words in ((np.array(["a"]), "<U1"), (np.zeros(2, "i4,f4"), "records"), (np.array([{}]), "|O")):
            np.save("in.npy", array)
            self.assert_refused(words, "in.npy")
        np.save("in.npy", np.ones(9))
        cut_short("in.npy", 1)
        self.assert_refused("truncated", "in.npy")


class TiffInput(Bench):
    def test_stacks_however_they_are_stored(self):
        for dtype, storage in (
            ("u1", {}),
            ("u2", {"byteorder": ">", "rowsperstrip": 7}),
            ("i2", {"compression": "zlib", "predictor": True, "rowsperstrip": 16}),
            ("f4", {"tile": (16, 32), "bigtiff": True}),
            ("c8", {"byteorder": ">"}),
            ("u2", {"truncate": True}),
            ("f4", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ):
            with self.subTest(dtype=dtype, storage=storage):
                array = self.random((5, 37, 50), dtype)
                tifffile.imwrite("in.tif", array, photometric="minisblack", **storage)
                self.assert_reads("in.tif", array)

    def test_one_page_in_colour_and_without_its_thumbnail(self):
        array = self.random((20, 30, 3), "u1")
        with tifffile.TiffWriter("in.tif") as file:
            file.write(array, photometric="rgb")
            file.write(array[::4, ::4], photometric="rgb", subfiletype=1)
        self.assert_reads("in.tif", array)
        tifffile.imwrite("in.tif", array.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
        self.assert_reads("in.tif", array)

    def test_a_stack_that_is_cut_short_is_refused(self):
        tifffile.imwrite("in.tif", self.random((6, 40, 50), "u2"))
        cut_short("in.tif", 5000)
        self.assert_refused("cannot use in.tif: it is truncated", "in.tif")


class RawInput(Bench):
    def test_any_type_behind_any_header(self):
        array = self.random((6, 20), "u2")
        Path("in.bin").write_bytes(b"II*\0!" + array.tobytes())
        self.assert_reads("in.bin", array, "--raw", "uint16:-1,20", "--offset=5")
        self.assert_reads("in.bin[1:3]", array.byteswap()[1:3], "--raw", "uint16be:6, 20", "--offset=5")
        self.assert_reads("in.bin:raw:complex-int16:-1:5", array.ravel()[::2] + 1j * array.ravel()[1::2])

    def test_a_layout_that_does_not_fit_is_refused(self):
        Path("in.bin").write_bytes(bytes(100))
        self.assert_refused("raw binary needs --raw", "in.bin")
        for layout, words in {
            "uint16:-1,7": "2 are left over",
            "uint16:9,7": "truncated",
            "short:9": "short is no type",
            "uint8:10x10": '"10x10"',
            "uint8:-1,-1": "one -1",
            "uint8": "TYPE:SHAPE",
        }.items():
            self.assert_refused(words, "in.bin", "--raw", layout)
        self.assertIn("last 91 bytes", self.run_on_cpu("copy.toml", "in.bin", "o.h5", "--raw=uint8:3,3").stderr)


class ArraysInOptions(Bench):
    def test_a_kernel_may_be_in_any_format(self):
        kernel = self.random((3, 4))
        save("in.h5", self.random((10, 12)))
        save("k.h5", np.stack([kernel + 1, kernel]))
        np.save("k.npy", kernel)
        scipy.io.savemat("k.mat", {"k": kernel.T})
        tifffile.imwrite("k.tif", kernel)
        kernel.tofile("k.bin")
        results = []
        for address in (kernel.tolist(), "'k.h5[1]'", "'k.npy'", "'k.mat:k'", "'k.tif'", "'k.bin:raw:float32:3,4'"):
            Path("p.toml").write_text(f"stage = [{{ type = 'convolve', kernel = {address} }}]")
            results.append(self.read("in.h5", pipeline="p.toml"))
            self.assert_same(results[-1], results[0])
