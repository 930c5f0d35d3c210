import struct
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse
from bench import Bench


def cell(*elements, shape=None):
    array = np.empty(len(elements), "O")
    for index, element in enumerate(elements):
        array[index] = element
    return array.reshape(shape or (1, -1), order="F")


def structs(**fields):
    array = np.empty((1, len(next(iter(fields.values())))), [(name, "O") for name in fields])
    for name, values in fields.items():
        array[name] = cell(*values)
    return array


def store(group, name, value):
    """Stores a value of savemat's as MATLAB does in version 7.3."""

    def references(parent, name, values):
        hidden = group.file.require_group("#refs#")
        targets = []
        for each in values.ravel("F"):
            targets.append(store(hidden.create_group(str(len(hidden))), "value", each).ref)
        return parent.create_dataset(name, data=np.reshape(targets, values.shape[::-1]), dtype=h5py.ref_dtype)

    if isinstance(value, str):
        made, kind = group.create_dataset(name, data=np.array([[ord(letter)] for letter in value], "u2")), "char"
    elif isinstance(value, dict):
        made, kind = group.create_group(name), "struct"
        for field, each in value.items():
            store(made, field, each)
    elif value.dtype.names:
        made, kind = group.create_group(name), "struct"
        for field in value.dtype.names:
            references(made, field, value[field])
    elif value.dtype == "O":
        made, kind = references(group, name, value), "cell"
    else:
        made = group.create_dataset(name, data=value.T, compression="gzip" if value.size > 50 else None)
        kind = {"float32": "single", "float64": "double"}.get(value.dtype.name, value.dtype.name)
    made.attrs["MATLAB_class"] = np.bytes_(kind)
    return made


class Elements(Bench):
    def in_each_version(self, variables):
        for name, compressed in (("6.mat", False), ("7.mat", True)):
            scipy.io.savemat(name, variables, do_compression=compressed)
        with h5py.File("73.mat", "w", userblock_size=512) as file:
            for name, value in variables.items():
                store(file, name, value)
        with open("73.mat", "r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
        return "6.mat", "7.mat", "73.mat"

    def test_elements_alone_and_together(self):
        stack = self.random((6, 9, 20), "i2")
        frames = [frame.T for frame in stack]
        variables = {
            "c": cell(*frames, shape=(2, 3)),
            "s": structs(rf=frames, note=["a"] * 6),
            "t": {"nested": cell(cell(*frames[:3]), cell(*frames[3:])), "each": cell(*({"x": f} for f in frames))},
        }
        for file in self.in_each_version(variables):
            self.assert_reads(f"{file}:c", stack)
            for name, expected in {
                "c{3}": stack[2],
                "c{6}[1:4]": stack[5, 1:4],
                "s(2).rf": stack[1],
                "s.rf": stack,
                "t.nested": stack.reshape(2, 3, 9, 20),
                "t(1).nested{2}{1}": stack[3],
                "t.each{4}.x": stack[3],
                "t.each.x": stack,
            }.items():
                with self.subTest(file=file, name=name):
                    self.assert_same(self.read(f"{file}:{name}"), expected)
            self.assertIn("6 x 9 x 20", self.refocal("info", f"{file}:c", "--stats").stdout)
            self.assertIn("9 x 20", self.refocal("info", f"{file}:s(2).rf").stdout)

    def test_what_is_no_array_is_refused_by_name(self):
        one, other = np.ones((2, 3)), np.ones((2, 4))
        for file in self.in_each_version({"c": cell(one, other, "a"), "s": structs(rf=[one, one])}):
            for name, words in {
                "c": "c{2} is 4 x 2 float64, so they are not one array",
                "c{3}": "c{3}: it holds text",
                "c{0}": "it has 3 elements",
                "c{4}": "there is no {4}",
                "c(1)": "is named as c{1}",
                "c{1}.x": "it holds an array of numbers",
                "s(1)": "with the fields rf",
                "s(2).x": "has no x",
            }.items():
                with self.subTest(file=file, name=name):
                    self.assert_refused(words, f"{file}:{name}")

    def test_a_lone_cell_is_the_obvious_array(self):
        stack = self.random((2, 3, 4))
        variables = {"firings": cell(*(frame.T for frame in stack)), "rate": np.ones((1, 1))}
        for file in self.in_each_version(variables):
            self.assert_same(self.read(file), stack)

    def test_many_complex_elements_in_one_stream(self):
        stack = self.random((3000, 1, 200), "c8")
        scipy.io.savemat("in.mat", {"c": cell(*(frame.T for frame in stack))}, do_compression=True)
        self.assert_same(self.read("in.mat:c"), stack)

    def test_a_cell_that_holds_itself_is_refused(self):
        with h5py.File("in.mat", "w") as file:
            made = store(file, "c", cell(np.ones((1, 1))))
            made[0, 0] = made.ref
        self.assert_refused("nests more than 8 deep", "in.mat:c")

    def test_an_empty_variable_is_no_candidate(self):
        scipy.io.savemat("in.mat", {"unused": np.zeros((0, 0)), "x": np.ones((2, 3))})
        self.assert_reads("in.mat", np.ones((3, 2)))


class Variables(Bench):
    def test_the_last_of_one_name_counts(self):
        for version, header_bytes in (("4", 0), ("5", 128)):
            scipy.io.savemat("new.mat", {"x": np.full((2, 3), 2.0)}, format=version)
            scipy.io.savemat("in.mat", {"x": np.ones((4, 4))}, format=version)
            with open("in.mat", "ab") as file:
                file.write(Path("new.mat").read_bytes()[header_bytes:])
            self.assert_same(self.read("in.mat"), np.full((3, 2), 2.0))

    def test_a_file_of_structs_says_how_to_name_them(self):
        scipy.io.savemat("in.mat", {"s": structs(rf=[np.ones((2, 3))] * 2)})
        self.assert_refused("as in in.mat:s.FIELD", "in.mat")


class Version4(Bench):
    def test_each_type_and_byte_order(self):
        arrays = {dtype: self.random((15, 16), dtype) for dtype in ("f8", "f4", "i4", "i2", "u2", "u1", "c16")}
        scipy.io.savemat("in.mat", {"t": "abc", "p": scipy.sparse.eye(3)} | arrays, format="4")
        for name, array in arrays.items():
            self.assert_reads(f"in.mat:{name}", array.T)
        self.assert_refused("it holds text", "in.mat:t")
        self.assert_refused("it holds a sparse", "in.mat:p")
        content = struct.pack(">5i2s6h", 1030, 2, 3, 0, 2, b"x", *range(6))
        Path("big.mat").write_bytes(content)
        self.assert_reads("big.mat", np.arange(6).reshape(3, 2))
        Path("big.mat").write_bytes(content[:-1])
        self.assert_refused("truncated within /x", "big.mat")
