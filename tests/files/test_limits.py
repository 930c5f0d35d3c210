"""Under a process's limits, and with pipelines beyond ours, the command works or says why not."""

import json
import os
import resource
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
from bench import REFOCAL, Bench, not_under_wine, save
from test_cluster import HAS_MPI, MPIRUN

MIB = 2**20


def limited(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


@unittest.skipIf(os.environ.get("REFOCAL_SANITIZE"), "a sanitizer maps terabytes")
@not_under_wine("Windows has no ulimit")
class AddressSpace(Bench):
    def test_default_caps_and_threads_fit(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("data", (128, 512, 512), "u1", chunks=(1, 512, 512))[0, 0, 0] = 1
        Path("p.toml").write_text(
            "stage = [{ type = 'fft', axes = [0, 1, 2] }, { type = 'reduce', op = 'sum', axes = [0] }]"
        )
        for kind, bytes_ in (resource.RLIMIT_AS, 600 * MIB), (resource.RLIMIT_DATA, 300 * MIB):
            for threads in "auto", 1024:
                self.run_on_cpu("p.toml", "in.h5", "out.h5", "--force", f"--threads={threads}", **limited(kind, bytes_))
                with h5py.File("out.h5") as file:
                    np.testing.assert_allclose(file["data"][()], 128, rtol=1e-5)


@not_under_wine("Windows has no ulimit")
class Pipelines(Bench):
    def setUp(self):
        super().setUp()
        save("in.h5", np.ones(4, "f4"))

    def refusal(self, *words):
        return self.refocal("plan", *words, "in.h5", status=2, **limited(resource.RLIMIT_STACK, 512 * 1024)).stderr

    def test_depth_and_size_are_limited(self):
        many = 200_000
        for text, words in [
            ("a." * many + "a = 1", "nest deeper"),
            ("[" + '"a" . ' * many + "a]", "nest deeper"),
            ("a = " + "[\n" * many, "nest deeper"),
            ("a = " + "{ a.a.a = " * many, "nest deeper"),
            ("a = '''x''''\nb = \"\\\"\" # '\n" + "c." * many + "c = 1", "p.toml:3: keys"),
            ("a" * many + " = [1, 2]", "a key has"),
            ("[[a]]\n" * many, "more keys"),
            ("a = [" + "0," * 3_000_000 + "]", "more items"),
        ]:
            Path("p.toml").write_text(text)
            self.assertIn(words, self.refusal("p.toml"))
        self.assertIn("larger than 16MiB", self.refusal("/dev/zero"))

    def test_so_is_what_set_gives(self):
        deep = "a." * 20_000 + "a"
        self.assertIn("more parts", self.refusal("copy.toml", f"--set={deep}=1"))
        self.assertIn("nest deeper", self.refusal("copy.toml", f"--set=engine={{{deep}=1}}"))

    def test_dots_and_brackets_in_text_are_not_levels(self):
        product = ".*".join(["x"] * 100)
        Path("p.toml").write_text(f"# {'[.' * 100}\nstage = [{{ type = 'map', expr = '{product}' }}]")
        self.assert_same(self.read("in.h5", pipeline="p.toml"), np.ones(4))
        self.assert_same(self.read("in.h5", f"--set=stage.0.expr=2*{product}", pipeline="p.toml"), np.full(4, 2))

    def test_a_result_repeats_an_automatic_precision(self):
        wide = np.array([2**60 + 1, 2])
        save("wide.h5", wide)
        self.run_on_cpu("copy.toml", "wide.h5", "first.h5")
        self.run_on_cpu("first.h5", "wide.h5", "again.h5")
        with h5py.File("again.h5") as file:
            self.assertEqual(file["data"][()].tolist(), wide.tolist())


@unittest.skipUnless(HAS_MPI, "needs mpirun")
class Ranks(Bench):
    def test_they_divide_their_cores_and_add_up_their_counts(self):
        cores = sorted(os.sched_getaffinity(0))[:2]
        save("in.h5", np.full((64, 64), 300, "f4"))
        Path("p.toml").write_text("engine.chunk = '1KiB'\nstage = [{ type = 'cast', to = 'uint8' }]")
        ending = subprocess.run(
            [*MPIRUN, "-n", "2", REFOCAL, "run", "p.toml", "in.h5", "out.h5", "--device=cpu", "--json"],
            capture_output=True,
            text=True,
            check=True,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        self.assertEqual(json.loads(ending.stdout)["device_name"], "1 thread")
        self.assertIn("saturated 4096 values", ending.stderr)


@not_under_wine("Windows has no ulimit")
class HugeChunks(Bench):
    def peak_kib(self, side):
        array = {"zarr_format": 2, "shape": [3, 4], "chunks": [side, side], "dtype": "|u1", "order": "C"}
        Path("in.zarr/.zarray").write_text(json.dumps(array | {"fill_value": 7, "compressor": {"id": "zlib"}}))
        with subprocess.Popen([REFOCAL, "info", "in.zarr", "--stats"], stdout=subprocess.PIPE, text=True) as child:
            self.assertIn("min 7, max 7", child.stdout.read())
            return os.wait4(child.pid, 0)[2].ru_maxrss

    def test_an_absent_chunk_of_a_small_zarr_takes_little_memory(self):
        Path("in.zarr").mkdir()
        self.assertLess(self.peak_kib(30000), self.peak_kib(2) + 400_000)
