"""What --force and the demo may replace, under which names and for whose eyes."""

import os
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
from bench import REFOCAL, Bench, not_under_wine, save
from test_records import cpu_seconds


def mode_of(path):
    return os.stat(path).st_mode & 0o777


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


class Replacing(Bench):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        save("in.h5", self.random((6, 8)))

    def assert_spares_all(self, cause, *words):
        before = contents()
        self.assertIn(cause, self.refocal(*words, status=2).stderr)
        self.assertEqual(contents(), before)


class Force(Replacing):
    def test_it_spares_a_result_under_another_name(self):
        for file, first, others in (
            ("a.h5", ":/g/amplitude", [":/data", ":/phase", ":/g"]),
            ("b.mat", ":/amplitude", [":/data", ":/phase"]),
        ):
            self.run_on_cpu("copy.toml", "in.h5", file + first)
            for other in others:
                self.assert_spares_all("amplitude", "run", "copy.toml", "in.h5", file + other, "--force")
        self.run_on_cpu("copy.toml", "in.h5", "a.h5://g/./amplitude", "--force")
        self.run_on_cpu("copy.toml", "in.h5", "a.h5", "--force")  # That names the file's one result.

    def test_it_spares_the_further_outputs_of_a_dataset_that_is_named(self):
        Path("two.toml").write_text(
            "stage = [{ type = 'map', expr = '-x', name = 'minus', output = true }, { type = 'demean' }]"
        )
        self.run_on_cpu("two.toml", "in.h5", "a.h5")
        self.assert_spares_all("the output /minus", "run", "copy.toml", "in.h5", "a.h5:/data", "--force")
        self.run_on_cpu("two.toml", "in.h5", "a.h5:/data", "--force")
        self.run_on_cpu("copy.toml", "in.h5", "a.h5", "--force")

    def test_merge_spares_a_result_that_came_meanwhile(self):
        self.run_on_cpu("copy.toml", "in.h5", "a.h5:/phase", "--shard=0/1")
        self.run_on_cpu("copy.toml", "in.h5", "a.h5:/amplitude")
        self.assert_spares_all("/amplitude", "merge", "a.h5", "--force")

    def test_it_spares_what_the_user_has_added(self):
        for cause, add in (
            ("/notes", lambda file: file.create_group("notes").attrs.update(seen=1)),
            ("attribute seen", lambda file: file.attrs.update(seen=1)),
            ("/data has the attribute units", lambda file: file["data"].attrs.update(units="V")),
            ("/backup", lambda file: file.copy("data", "backup")),
            ("/link", lambda file: file.update(link=h5py.ExternalLink("gone.h5", "/x"))),
            ("did not write it", lambda file: (file.clear(), file.attrs.pop("refocal_version"))),
        ):
            self.run_on_cpu("copy.toml", "in.h5", "a.h5")
            with h5py.File("a.h5", "a") as file:
                add(file)
            self.assert_spares_all(cause, "run", "copy.toml", "in.h5", "a.h5", "--force")
            os.remove("a.h5")

    def test_it_tells_the_users_attributes_from_those_that_it_copied(self):
        with h5py.File("in.h5", "a") as file:
            for item in (file, file["data"]):
                item.attrs.update({"author": "A", " two\nlines": 1, "n" * 300: 2})
            file["t"] = np.arange(6.0)
            file["t"].attrs["calendar"] = "noleap"
            file["data"].dims[0].attach_scale(file["t"])
        words = ("copy.toml", "in.h5", "a.h5:/scan/image", "--force")
        for holder in ("/", "scan", "scan/image", "scan/t"):
            for _ in range(2):
                self.run_on_cpu(*words)
            with h5py.File("a.h5", "a") as file:
                file[holder].attrs["note"] = "good"
            self.assert_spares_all("the attribute note", "run", *words)
            os.remove("a.h5")

    @not_under_wine("Windows has no modes")
    def test_it_keeps_the_mode_and_the_group(self):
        group = 1 if os.getuid() == 0 else max([os.getgid(), *os.getgroups()])
        extras = ["--preview=a.png", "--trace=a.json"]
        self.run_on_cpu("copy.toml", "in.h5", "a.h5", *extras)
        for mode, folder_mode in ((0o600, 0o700), (0o640, 0o750), (0o666, 0o777)):
            for form in (extras, ["--compress=gzip"], ["--parts=2"], ["--shard=0/1"]):
                for name in ("a.h5", "a.png", "a.json"):
                    os.chmod(name, mode)
                    os.chown(name, -1, group)
                self.run_on_cpu("copy.toml", "in.h5", "a.h5", "--force", *form)
                if "--shard=0/1" in form:
                    self.refocal("merge", "a.h5", "--force", "--no-sync")
                for path in (*Path().glob("a.*"), *Path().glob("a.*/*")):
                    wanted = (folder_mode if path.is_dir() else mode, group)
                    self.assertEqual((mode_of(path), path.stat().st_gid), wanted, (path, form))

    @not_under_wine("Windows has no modes")
    def test_unfinished_work_on_a_private_result_is_private(self):
        save("large.h5", self.random((1024, 1024)))
        os.mkdir("scratch")
        Path("p.toml").write_text(
            "engine = { memory = '96KiB', host_memory = '256KiB', threads = 2, scratch = 'scratch' }\n"
            "stage = [{ type = 'fft', axes = [0, 1] }]"
        )
        self.run_on_cpu("copy.toml", "in.h5", "a.h5")
        os.chmod("a.h5", 0o600)
        self.run_on_cpu("copy.toml", "in.h5", "a.h5", "--force", "--shard=0/2")
        command = [REFOCAL, "run", "p.toml", "large.h5", "a.h5", "--force", "--parts=2", "--device=cpu"]
        with subprocess.Popen([*command, "--progress-lines"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGKILL)
        for pattern in ("a.h5.unfinished/**/*", "a.h5.shares/**/*", "a.h5.*", "scratch/*"):
            self.assertEqual({mode_of(path) & 0o077 for path in Path().glob(pattern)}, {0}, pattern)

    def test_over_many_files_it_costs_little_more_than_writing_them(self):
        names = [f"{number}.npy" for number in range(1000)]
        for name in names:
            np.save(name, np.ones(4, "f4"))
        new, again = (
            cpu_seconds(lambda flags=flags: self.run_on_cpu("copy.toml", *names, "out", *flags))
            for flags in ([], ["--force"])
        )
        self.assertLess(again, 2 * new)


class Names(Replacing):
    def test_no_file_gets_another_formats_extension(self):
        run = ["run", "copy.toml", "in.h5"]
        for name in ("a.bmp", "a.JPEG:/image", "a.npz", "a.png", "a.csv", "a.nii.gz", "a.raw"):
            self.assert_spares_all("end the name in .h5", *run, name)
        for ending in ("stk", "su", "seg", "dzt", "ser", "cine", "stl", "ply"):
            self.assert_spares_all("end the name in .h5", *run, f"a.{ending}")
        self.assert_spares_all("end the name in .h5", *run, "a.bmp", "--shard=0/2")
        self.assert_spares_all("end the name in .png", *run, "a.h5", "--preview=a.jpg")
        self.assert_spares_all("end the name in .json", *run, "a.h5", "--trace=b.h5")
        self.assert_spares_all("end the name in .png", "preview", "in.h5", "a.tif")
        for name in ("a", "a.001", "a.v2", "a.dat", "a_1.5mm", "a.cxi", "a.HDF5", "a.nxs", "a.tif.h5"):
            self.run_on_cpu(*run[1:], name)
            self.assertTrue(h5py.is_hdf5(name))

    def test_shards_of_such_a_name_merge_under_another(self):
        self.run_on_cpu("copy.toml", "in.h5", "a.h5", "--shard=0/1")
        os.rename("a.h5.shares", "a.bmp.shares")
        self.assert_spares_all("end the name in .h5", "merge", "a.bmp")
        os.rename("a.bmp.shares", "b.h5.shares")
        self.refocal("merge", "b.h5")
        self.refocal("compare", "b.h5", "in.h5", "--tolerance=0")


class Demo(Replacing):
    WORDS = ("demo", ".", "--scene=ultrasound", "--device=cpu")

    def test_it_spares_files_that_have_its_names(self):
        for name, words in (
            ("ultrasound-scan.h5", ["run", "copy.toml", "in.h5"]),
            ("ultrasound-focused.h5", ["run", "copy.toml", "in.h5"]),
            ("ultrasound-before-after.png", ["preview", "in.h5"]),
        ):
            self.refocal(*words, name)
            self.assert_spares_all(name, *self.WORDS)
            os.remove(name)
        os.mkdir("ultrasound-focused.h5.unfinished")
        self.assert_spares_all("unfinished", *self.WORDS)

    def test_it_replaces_its_own_until_the_user_changes_them(self):
        for _ in range(2):
            self.refocal(*self.WORDS)
        with h5py.File("ultrasound-focused.h5", "a") as file:
            file["data"][0, 0] ^= 1
        self.assert_spares_all("ultrasound-focused.h5", *self.WORDS)
