import json
import os
import resource
import shutil
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import tifffile
from bench import SLASH, Bench, save


class Frames(Bench):
    def write(self, stack, name="frames/f{}.tif", write=tifffile.imwrite, numbers=None):
        for number, frame in zip(numbers or range(len(stack)), stack, strict=True):
            Path(name.format(number)).parent.mkdir(exist_ok=True)
            write(name.format(number), frame)
        return stack

    def warnings(self, address):
        return self.run_on_cpu("copy.toml", address, "out.h5", "--force", "--quiet").stderr

    def test_natural_order_without_hidden_and_side_files(self):
        stack = self.write(self.random((12, 16, 18), "u2"))
        for name in ["._f0.tif", "Thumbs.db", "f3.tif~", "README", *(f"f{i}.meta" for i in range(20))]:
            Path("frames", name).write_bytes(bytes(100))
        os.mkdir("frames/more.tif")
        for address in ("frames", "frames/", "frames/*.tif", "frames/*", "fr*/f*f"):
            self.assert_reads(address, stack)
            self.assertEqual(self.warnings(address), "")
        self.assert_reads("frames/f?.tif", stack[:10])
        self.assert_reads("frames/*.tif[::-5, 3:9]", stack[::-5, 3:9])
        self.assert_reads("frames[7]", stack[7])
        self.assertIn("12 files, f0.tif to f11.tif", self.refocal("info", "frames", "--stats").stdout)

    def test_frames_of_each_format(self):
        stack = self.random((3, 2, 20, 30))
        self.write(
            stack, "h5/{}.h5", lambda name, frame: save(name, frame, "a/b", compression="gzip", chunks=(1, 7, 9))
        )
        self.write(stack, "m/{}.mat", lambda name, frame: scipy.io.savemat(name, {"s": {"x": frame.T}, "y": [1, 2]}))
        self.write(stack, "run{}/scan.npy", np.save)
        self.write(stack, "raws/scan.00{}", lambda name, frame: frame.tofile(name))
        Path("raws/notes.txt").write_text("dry")
        for address in ("h5", "h5:/a/b", "h5/*.h5:/a/b", "m/*.mat:s.x", "run*/scan.npy", "raws:raw:float32:2,20,30"):
            self.assert_reads(address, stack)
        self.assert_reads("raws", stack, "--raw=float32:2,-1,30")

    def test_frames_of_several_storage_chunks(self):
        stack = self.random((3, 1100, 1000))
        self.write(stack[:2], write=lambda name, frame: tifffile.imwrite(name, frame, tile=(256, 256)))
        tifffile.imwrite("frames/f2.tif", stack[2], rowsperstrip=77)
        self.assert_same(self.read("frames", "--chunk=1MiB"), stack)
        self.assert_same(self.read("frames[:, 1000:, 5]"), stack[:, 1000:, 5])

    def test_a_frame_that_differs_is_named(self):
        self.write(self.random((70, 6, 8), "u2"))
        for number in (69, 31):
            tifffile.imwrite(f"frames/f{number}.tif", np.ones((8, 6), "u2"))
        self.assert_refused(f"f0.tif is 6 x 8 uint16, but frames{SLASH}f31.tif is 8 x 6 uint16", "frames")
        Path("frames/f0.tif").write_bytes(b"")
        self.assert_refused(f"frames{SLASH}f0.tif: it is empty", "frames")
        self.assert_refused("no file matches", "frames/*.png")
        os.mkdir("none")
        self.assert_refused("a folder without files", "none")

    def test_gaps_and_strangers_are_named(self):
        stack = self.random((5, 6, 8), "u2")
        for folder, numbers in {"even": (0, 10, 20, 30, 40), "times": (1003, 1010, 1021, 1033, 1042)}.items():
            self.write(stack, folder + "/cam2_{}.tif", numbers=numbers)
            self.assertEqual(self.warnings(folder), "")
        self.write(stack, "frames/cam2_{:03}.tif", numbers=(7, 8, 9, 11, 12))
        self.assertIn("a gap between cam2_009.tif and cam2_011.tif", self.warnings("frames"))
        tifffile.imwrite("even/dark.tif", stack[0])
        self.assertIn("dark.tif is not named like cam2_0.tif, but is read as frame 5", self.warnings("even"))
        np.save("times/flat.npy", stack[0])
        self.assertIn("times is read without flat.npy", self.warnings("times"))
        self.write(stack, "times/{}.npy", np.save)
        self.assert_refused(f'choose with a pattern, as in "times{SLASH}*.npy"', "times")

    def test_a_counter_that_lost_most_frames_has_gaps(self):
        self.write(self.random((4, 6, 8), "u2"), numbers=(0, 1, 3, 6))
        self.assertIn("a gap between f1.tif and f3.tif, and 1 more", self.warnings("frames"))

    def test_a_preview_is_not_taken_for_frames_of_an_unknown_format(self):
        stack = self.write(self.random((3, 6, 8), "u2"), "frames/{}.raw", lambda name, frame: frame.tofile(name))
        tifffile.imwrite("frames/preview.tif", stack[0, ::2, ::2])
        self.assert_refused("raw binary needs --raw", "frames")
        self.assert_same(self.read("frames", "--raw=uint16:6,8"), stack)

    def test_sets_in_a_pattern_and_brackets_in_a_name(self):
        stack = self.write(self.random((12, 2, 3)), "frames/f{}.npy", np.save)
        for pattern, numbers in {"f[2-46].npy": [2, 3, 4, 6], "f[!0-7].npy": [8, 9], "[f]1[0-9]*[1:]": [11]}.items():
            self.assert_same(self.read(f"frames/{pattern}"), stack[numbers])
        self.write(stack, "frames/run[1]_{}.npz", np.savez)
        self.assert_same(self.read("frames/run[1]_*"), stack)
        self.assert_same(self.read("frames/run[1]_[35].npz:arr_0"), stack[[3, 5]])

    def test_many_files_need_few_handles(self):
        stack = self.write(self.random((1000, 2, 3)), "frames/{}.npy", np.save)
        self.run_on_cpu(
            "copy.toml",
            "frames",
            "out.h5",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40 + 2 * os.cpu_count(),) * 2),
        )
        with h5py.File("out.h5") as file:
            self.assert_same(file["data"][()], stack)

    def test_resume_notices_frames_but_not_other_files(self):
        stack = self.write(self.random((4, 6, 8), "u2"))
        words = ("copy.toml", "frames/", "frames/out.h5", "--resume")
        changes = (
            lambda: shutil.copy("frames/f0.tif", "frames/f4.tif"),
            lambda: os.rename("frames/f4.tif", "frames/f5.tif"),
            lambda: tifffile.imwrite("frames/f1.tif", stack[2]),
            lambda: os.remove("frames/f5.tif"),
        )
        for number, change in enumerate(changes):
            self.run_on_cpu(*words)
            Path(f"frames/{number}.txt").write_text("note")
            self.assertIn("complete already", self.run_on_cpu(*words).stdout)
            with h5py.File("frames/out.h5") as file:
                self.assertEqual(file.attrs["refocal_input"], "frames")
            change()
            self.run_on_cpu(*words, status=2)
            os.remove("frames/out.h5")

    def test_a_folder_as_the_output_makes_a_batch_and_no_frame_is_replaced(self):
        stack = self.write(self.random((3, 6, 8)))
        report = json.loads(self.run_on_cpu("copy.toml", "frames/*.tif[1:]", "out/", "--json").stdout)
        self.assertEqual([run["input"] for run in report["runs"]], [f"frames{SLASH}f{i}.tif[1:]" for i in range(3)])
        self.assert_reads("out", stack[:, 1:])
        self.assertIn("also an input", self.run_on_cpu("copy.toml", "out", "out/f1.h5", "--force", status=2).stderr)

    def test_a_result_beside_its_frames_is_none_of_them(self):
        stack = self.write(self.random((3, 6, 8)))
        for address in ("frames", "frames/*.tif[:, 1:]"):
            run = ("copy.toml", address, "frames/out.tif")
            self.run_on_cpu(*run)
            self.assertIn("complete already", self.run_on_cpu(*run, "--resume").stdout)
            self.assertIn("is read without out.tif", self.run_on_cpu(*run, "--force").stderr)
            self.assert_same(tifffile.imread("frames/out.tif")[:, -5:], stack[:, 1:])
            os.remove("frames/out.tif")
        # These all came from another folder, by the same pattern.
        os.mkdir("all")
        for name in ("dark", "scan1", "scan2"):
            self.run_on_cpu("copy.toml", "frames/*.tif", f"all/{name}.tif")
        self.assert_reads("all/*.tif", [stack] * 3)

    def test_options_and_further_inputs(self):
        stack = self.write(self.random((3, 6, 8)))
        Path("p.toml").write_text("[inputs]\nother = 'frames/*.tif'\n[[stage]]\ntype = 'map'\nexpr = 'x - other'")
        self.assert_same(self.read("frames", pipeline="p.toml"), np.zeros(stack.shape))
        results = []
        for kernel in (stack.tolist(), "'frames'"):
            Path("p.toml").write_text(f"stage = [{{ type = 'convolve', kernel = {kernel} }}]")
            results.append(self.read("frames", pipeline="p.toml"))
        self.assert_same(*results)
