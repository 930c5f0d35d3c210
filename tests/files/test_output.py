import json
import os
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
from bench import Bench, save


def load(name, dataset="data"):
    with h5py.File(name) as file:
        return file[dataset][()]


def printed_numbers(text):
    return [float(word) for word in text.replace(",", " ").split()]


class Forms(Bench):
    def test_each_holds_any_shape_however_it_is_cut(self):
        for number, shape in enumerate([(), (0, 3), (1009,), (2, 3), (23, 7, 40), (1, 50, 31)]):
            array = self.random(shape, "c8")
            save("in.h5", array, f"x{number}")
            for form in (["--compress=gzip"], ["--compress=zstd"], ["--parts=4"]):
                for chunk in ("1000", "1MiB"):
                    with self.subTest(shape=shape, form=form, chunk=chunk):
                        self.run_on_cpu(
                            "copy.toml", f"in.h5:/x{number}", "100%b.h5", "--force", "--chunk", chunk, *form
                        )
                        self.assert_same(self.read("100%b.h5"), array)
                        if "--compress=zstd" not in form:
                            self.assert_same(load("100%b.h5"), array)

    def test_h5dump_reads_them(self):
        array = np.arange(60, dtype="f4").reshape(5, 12)
        save("in.h5", array)
        for name, form in (("a.h5", []), ("b.h5", ["--compress=gzip"]), ("c.h5", ["--parts=3"]), ("d.mat", [])):
            self.run_on_cpu("copy.toml", "in.h5", name, *form)
            subprocess.run(["h5dump", name], check=True, capture_output=True)
            subprocess.run(["h5dump", "-d", "/data", "-y", "-o", "dump", name], check=True, capture_output=True)
            self.assertEqual(printed_numbers(Path("dump").read_text()), list(array.ravel()))

    def test_compression_saves_space(self):
        save("in.h5", self.rng.integers(0, 16, (8, 256, 256)).astype("f4"))
        for codec in ("gzip", "zstd"):
            self.run_on_cpu("copy.toml", "in.h5", f"{codec}.h5", "--compress", codec)
            self.assertLess(os.path.getsize(f"{codec}.h5"), os.path.getsize("in.h5") / 4)

    def test_parts_move_with_their_result_and_go_when_it_is_replaced(self):
        array = self.random((9, 10))
        save("in.h5", array)
        os.mkdir("here")
        self.run_on_cpu("copy.toml", "in.h5", "here/out.h5", "--parts=3")
        os.rename("here", "there")
        self.assert_same(load("there/out.h5"), array)
        (first,) = Path("there").glob("out.h5.parts-*")
        self.run_on_cpu("copy.toml", "in.h5", "there/out.h5", "--parts=3", "--force")
        (second,) = Path("there").glob("out.h5.parts-*")
        self.assertNotEqual(first, second)
        shutil.copy("there/out.h5", "there/copy.h5")
        self.run_on_cpu("copy.toml", "in.h5", "there/copy.h5", "--force")
        self.assert_same(load("there/out.h5"), array)
        (second / "001.h5").unlink()
        self.assert_refused("001.h5 is missing", "there/out.h5")
        self.run_on_cpu("copy.toml", "in.h5", "there/out.h5", "--parts=3", "--resume", "--force")
        self.assert_same(load("there/out.h5"), array)

    def test_each_goes_on_after_a_kill(self):
        array = self.random((1500, 2048))
        save("in.h5", array)
        for name, form in (("a.h5", "--compress=zstd"), ("b.h5", "--parts=5"), ("c.mat", "--compress=gzip")):
            words = ["copy.toml", "in.h5", name, form, "--chunk=8KiB"]
            with self.halfway(*words) as child:
                child.kill()
            self.assertFalse(os.path.exists(name))
            self.assertIn("stored, has changed", self.run_on_cpu(*words[:3], "--resume", status=2).stderr)
            self.assert_resumes(*words)
            self.assert_same(self.read(name), array)
        self.assertEqual(list(Path().glob("*.unfinished")), [])

    def test_columns_are_not_written_in_crumbs(self):
        array = self.random((1 << 16, 16))
        save("in.h5", array)
        Path("p.toml").write_text("engine = { memory = '8MiB' }\nstage = [{ type = 'fft', axes = [0] }]")
        plan = self.refocal("plan", "p.toml", "in.h5", "--device=cpu").stdout
        self.assertTrue("unpack the input" in plan and "put the result in order" in plan, plan)
        for flags in ([], ["--host-memory=8MiB"], ["--compress=gzip"]):
            np.testing.assert_allclose(
                self.read("in.h5", *flags, pipeline="p.toml"), np.fft.fft(array, axis=0), atol=1e-6
            )


class MatOutput(Bench):
    def test_matio_reads_variables_of_matlabs_size_and_class(self):
        save("in.h5", np.array([[1 + 2j, 3, 5], [7, 9, 11 - 1j]], "c8"), "complex")
        save("in.h5", np.array([1, 2, 3.5]), "vector")
        save("in.h5", np.zeros((0, 3)), "empty")
        Path("bytes.toml").write_text("stage = [{ type = 'cast', to = 'uint8' }]")
        for pipeline, name, form, listed, first_row in (
            ("copy.toml", "complex", [], "3x2 48 mxSINGLE_CLASS", "1 + 2i 7 + 0i"),
            ("copy.toml", "complex", ["--compress=gzip"], "3x2 48 mxSINGLE_CLASS", "1 + 2i 7 + 0i"),
            ("bytes.toml", "vector", ["--compress=gzip"], "3x1 3 mxUINT8_CLASS", "1"),
            ("copy.toml", "empty", [], "3x0 0 mxDOUBLE_CLASS", None),
        ):
            self.run_on_cpu(pipeline, f"in.h5:/{name}", "out.mat:/image", "--force", *form)
            listing = subprocess.check_output(["matdump", "-f", "whos", "out.mat"], text=True)
            self.assertIn(f"image {listed}", " ".join(listing.split()))
            if first_row:
                rows = subprocess.check_output(["matdump", "-d", "out.mat", "image"], text=True).splitlines()
                self.assertEqual(rows[0].strip(), first_row)
            header = Path("out.mat").read_bytes()[:521]
            self.assertEqual((header[:19], header[124:128], header[520]), (b"MATLAB 7.3 MAT-file", b"\0\2IM", 0))

    def test_axes_are_variables_and_a_recorded_kernel_is_none(self):
        save("in.h5", self.random((4, 6)))
        save("k.h5", self.random((3,)))
        Path("p.toml").write_text(
            "stage = [{ type = 'convolve', kernel = 'k.h5' },\n"
            "{ type = 'focus', method = 'angular-spectrum', wavelength = 5e-7, spacing = 1e-6, distance = 1e-5 }]"
        )
        self.run_on_cpu("p.toml", "in.h5", "out.mat")
        listing = subprocess.check_output(["matdump", "-f", "whos", "out.mat"], text=True)
        self.assertEqual(
            [line.split()[:2] for line in listing.splitlines()[2:]], [["data", "6x4"], ["x", "6x1"], ["y", "4x1"]]
        )
        self.run_on_cpu("out.mat", "in.h5", "again.h5")
        self.refocal("compare", "again.h5", "out.mat", "--tolerance=0")
        self.run_on_cpu("p.toml", "in.h5", "out.mat", "--force")

    def test_what_matlab_cannot_load_is_refused(self):
        save("in.h5", self.random((4, 6)))
        Path("half.toml").write_text("stage = [{ type = 'cast', to = 'float16' }]")
        for words, cause in (
            (["copy.toml", "in.h5", "o.mat", "--parts=2"], "parts"),
            (["copy.toml", "in.h5", "o.mat", "--compress=zstd"], "zstd"),
            (["copy.toml", "in.h5", "o.mat:/a b"], "a variable's name"),
            (["half.toml", "in.h5", "o.mat"], "float16"),
        ):
            self.assertIn(cause, self.run_on_cpu(*words, status=2).stderr)


class Records(Bench):
    def test_a_recorded_pipeline_runs_again_without_its_files(self):
        save("in.h5", self.random((3, 10, 12)))
        os.mkdir("job")
        np.save("job/k.npy", self.random((3, 3)))
        Path("job/p.toml").write_text("engine.device = 'cuda:7'\nstage = [{ type = 'convolve', kernel = 'k.npy' }]")
        self.run_on_cpu("job/p.toml", "in.h5[1:]", "out.h5", "--set=stage.0.boundary=reflect", "--precision=double")
        shutil.rmtree("job")
        with h5py.File("out.h5") as file:
            self.assertEqual(file.attrs["refocal_input"], "in.h5:/data[1:]")
            self.assertEqual(file.attrs["refocal_format"], 2)
            self.assertIn(file.attrs["refocal_version"].decode(), self.refocal("--version").stdout)
        Path("again.toml").write_text(self.refocal("info", "out.h5", "--pipeline").stdout)
        for pipeline in ("out.h5", "again.toml"):
            self.refocal("run", pipeline, "in.h5[1:]", "again.h5", "--force")
            self.refocal("compare", "again.h5", "out.h5", "--tolerance=1e-12")
        self.assertIn("records no pipeline", self.run_on_cpu("in.h5", "copy.toml", "o.h5", status=2).stderr)


class Batch(Bench):
    def test_a_bad_file_is_reported_and_the_rest_go_on(self):
        arrays = {"a": self.random((3, 4)), "c": self.random((5,))}
        save("a.h5", arrays["a"])
        Path("b.h5").write_text("no scan")
        np.save("c.npy", arrays["c"])
        ending = self.run_on_cpu("copy.toml", "a.h5", "b.h5", "c.npy", "out", "--json", status=1)
        self.assertIn("skipping b.h5", ending.stderr)
        self.assertEqual(["error" in run for run in json.loads(ending.stdout)["runs"]], [False, True, False])
        self.assertEqual(sorted(os.listdir("out")), ["a.h5", "c.h5"])
        for name, array in arrays.items():
            self.assert_same(load(f"out/{name}.h5"), array)
        self.assertEqual(self.run_on_cpu("copy.toml", "a.h5", "c.npy", "out", "--resume").stdout.count("already"), 2)
        self.run_on_cpu("copy.toml", "a.h5", "new/")
        self.assertEqual(os.listdir("new"), ["a.h5"])

    def test_nothing_is_replaced_that_a_later_input_links_to(self):
        arrays = self.random((2, 3, 4))
        np.save("first.npy", arrays[0])
        self.run_on_cpu("copy.toml", "first.npy", "out/")
        np.save("first.npy", arrays[1])
        with h5py.File("scan.001", "w") as file:
            file["data"] = h5py.ExternalLink("out/first.h5", "/data")
        self.run_on_cpu("copy.toml", "first.npy", "scan.001", "out", "--force", status=1)
        for name in ("out/first.h5", "out/scan.001.h5"):
            self.assert_same(load(name), arrays[0])

    def test_no_slip_replaces_an_input(self):
        for name in ("a.h5", "b.h5", "c.h5"):
            save(name, self.random((3, 4)))
        np.save("a.npy", self.random((3, 4)))
        before = {path: path.read_bytes() for path in Path().iterdir()}
        for words, cause in (
            (["a.h5", "b.h5", "c.h5"], "name a folder"),
            (["a.h5", "b.h5", "."], "also an input"),
            (["a.h5", "a.npy", "out"], "would both be written"),
        ):
            self.assertIn(cause, self.run_on_cpu("copy.toml", *words, "--force", status=2).stderr)
        self.assertEqual({path: path.read_bytes() for path in Path().iterdir()}, before)


class PipelineFiles(Bench):
    def test_a_windows_editors_spellings_give_the_same_result_or_the_cause(self):
        save("in.h5", self.random((6, 8)))
        save("noyau é.h5", self.random((3, 3)))
        text = '# Filtre passe-bas, 3 µm\n[[stage]]\ntype = "convolve"\nkernel = "noyau é.h5"\n'
        Path("p.toml").write_text(text, "utf-8")
        expected = self.read("in.h5", pipeline="p.toml")
        for spelling in (text.replace("\n", "\r\n"), "\ufeff" + text, text.replace(" = ", "\t=  ").rstrip()):
            Path("p.toml").write_bytes(spelling.encode())
            self.assert_same(self.read("in.h5", pipeline="p.toml"), expected)
        for encoding in ("utf-16", "cp1252"):
            Path("p.toml").write_bytes(text.encode(encoding))
            self.assertIn("save it as UTF-8", self.run_on_cpu("p.toml", "in.h5", "o.h5", status=2).stderr)
