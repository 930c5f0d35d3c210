"""Ranks, shards and several GPUs give what one process gives on one device.

Jobs run on a GPU if there is one. To call these without CMake, in this folder:

    REFOCAL=/path/to/refocal REFOCAL_REQUIRE_GPU=1 python3 -B -m unittest -v test_cluster
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import h5py
from bench import REFOCAL, Bench, save

NEEDS_GPU = os.environ.get("REFOCAL_REQUIRE_GPU") == "1"
HAS_MPI = shutil.which("mpirun") and os.environ.get("REFOCAL_WITH_MPI") != "OFF"
# Ranks talk through this machine's memory and loopback alone.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--quiet"]
MPIRUN += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
# After a failure it would wait for ranks that have ended.
MPIRUN += ["--mca", "odls_base_sigkill_timeout", "0"]

FOCUS = "type = 'focus', method = 'angular-spectrum', wavelength = 5e-7, spacing = 1e-6"
BATCH = f"engine.chunk = '32KiB'\nstage = [{{ {FOCUS}, distance = 1e-5 }}]"
AUTOFOCUS = f"engine.chunk = '16KiB'\nstage = [{{ {FOCUS}, distance = 'auto', search = [1e-6, 4e-5] }}]"
HALO = """engine.chunk = '4KiB'
stage = [{ type = 'convolve', kernel = { gaussian = [0.5, 0.5, 1] }, boundary = 'circular' }]"""
STOLT = """engine = { memory = '160KiB', threads = 2 }
stage = [{ type = 'focus', method = 'stolt', sample_rate = 12.5e6, spacing = [1e-3, 1e-3], speed = 1480 }]"""


class Cluster(Bench):
    def prepare(self, pipeline, shape):
        Path("p.toml").write_text(pipeline)
        Path("in.h5").unlink(missing_ok=True)
        save("in.h5", self.random(shape))

    def run_job(self, *flags, output="out.h5", status=0):
        return self.refocal("run", "p.toml", "in.h5", output, "--json", *flags, status=status)

    def report_of(self, ending):
        report = json.loads(ending.stdout)
        if NEEDS_GPU:
            self.assertIn("cuda", report["device"])
        return report

    def assert_as_alone(self, *flags, output="out.h5"):
        """Bit for bit: the same chunks round alike."""
        self.run_job("--force", "--no-sync", *flags, output="alone.h5")
        with h5py.File(output) as found, h5py.File("alone.h5") as expected:
            self.assertEqual(set(found), set(expected))
            for name in (name for name in expected if isinstance(expected[name], h5py.Dataset)):
                self.assertEqual((found[name].shape, found[name].dtype), (expected[name].shape, expected[name].dtype))
                self.assert_same(found[name][()], expected[name][()])
        self.assertEqual([*Path().glob("*.shares*"), *Path().glob("*.unfinished"), *Path().rglob("*scratch-*")], [])

    def assert_joins(self, parts, output="out.h5"):
        with h5py.File(output) as file:
            self.assertTrue(file["data"].is_virtual)
            self.assertEqual(len(os.listdir(file.attrs["refocal_parts"])), parts)


@unittest.skipUnless(HAS_MPI, "needs mpirun, and a build with Open MPI")
class Ranks(Cluster):
    def command(self, *flags, each=([], [], []), files=("in.h5", "out.h5")):
        """`each` has every rank's own flags."""
        words = [REFOCAL, "run", "p.toml", *files, "--json", "--quiet", *flags]
        return MPIRUN + [word for own in each for word in (":", "-n", "1", *words, *own)][1:]

    def mpirun(self, *flags, status=0, **options):
        ending = subprocess.run(self.command(*flags, **options), capture_output=True, text=True, timeout=120)
        self.assertEqual(ending.returncode, status, ending.stderr)
        return ending

    def assert_one_message(self, words, *flags, status=2, **options):
        lines = self.mpirun(*flags, status=status, **options).stderr.splitlines()
        messages = [line for line in lines if line.startswith("refocal:")]
        self.assertEqual(len(messages), 1, lines)
        self.assertIn(words, messages[0])

    def start_until(self, is_due, *flags):
        """Returns mpirun and the process of rank 2, which is stopped once its bookmark is due."""
        mpirun = subprocess.Popen(self.command("--checkpoint=0.002", *flags), stderr=subprocess.PIPE, text=True)
        self.addCleanup(mpirun.communicate)
        self.addCleanup(mpirun.terminate)

        def wait_for(is_reached):
            while not any(map(is_reached, bookmarks(2))):
                self.assertIsNone(mpirun.poll(), "the run has ended")
                time.sleep(0.0005)

        wait_for(bool)
        rank = process_of_rank(mpirun, 2)
        wait_for(is_due)
        os.kill(rank, signal.SIGSTOP)
        return mpirun, rank

    def kill_a_rank(self, is_due, *flags):
        mpirun, rank = self.start_until(is_due, *flags)
        os.kill(rank, signal.SIGKILL)
        self.assertNotEqual(mpirun.wait(60), 0)
        self.assertFalse(Path("out.h5").exists())

    def test_a_batch_with_its_readings(self):
        self.prepare(AUTOFOCUS, (11, 32, 48))
        report = self.report_of(self.mpirun("--preview=out.png"))
        self.assertEqual((report["ranks"], report["passes"], len(report["distance"])), (3, 1, 11))
        self.assertGreater(report["chunks"], 3)
        self.assertTrue(Path("out.png").exists())
        self.assert_as_alone()
        self.assert_joins(3)
        self.assertEqual(self.report_of(self.mpirun("--resume"))["resumed_chunks"], report["chunks"])

    def test_a_halo_job_over_an_earlier_result(self):
        self.prepare(HALO, (40, 37, 150))
        self.run_job("--parts=2")
        self.assert_one_message("--force replaces")
        self.assertGreater(self.report_of(self.mpirun("--force"))["chunks"], 6)
        self.assertEqual(len(list(Path().glob("out.h5.parts-*"))), 1)
        self.assert_as_alone()
        self.refocal("compare", "out.h5", "alone.h5", "--tolerance=0")

    def test_stolt_in_passes_by_the_plan_of_the_rank_with_least_memory(self):
        self.prepare(STOLT, (24, 20, 64))
        Path("scratch").mkdir()
        ending = self.mpirun("--scratch=scratch", each=(["--memory=1GiB"], [], ["--memory=1MiB"]))
        self.assertGreater(self.report_of(ending)["passes"], 1)
        self.assert_as_alone()

    def test_several_inputs_with_a_bad_one_and_fewer_tiles_than_ranks(self):
        self.prepare(
            "engine.chunk = '4KiB'\nstage = [{ type = 'demean' }, { type = 'reduce', op = 'max', axes = [0] }]",
            (9, 999),
        )
        ending = self.mpirun(files=("absent.h5", "in.h5", "images/"), status=1)
        self.assertEqual(json.loads(ending.stdout)["failed"], 1)
        self.assertEqual(ending.stderr.count("skipping absent.h5"), 1)
        self.assert_as_alone(output="images/in.h5")

    def test_after_a_lost_rank_only_the_rest_is_done(self):
        self.prepare(STOLT, (64, 48, 128))
        self.kill_a_rank(lambda bookmark: bookmark["pass"] >= 1)
        self.assert_one_message("in 3 shares, not 2", "--resume", each=([], []))
        report = self.report_of(self.mpirun("--resume"))
        self.assertGreater(report["resumed_chunks"], 0)
        self.assertLess(report["resumed_chunks"], report["chunks"])
        self.assert_as_alone()

    def test_a_lost_scratch_file_is_made_again(self):
        self.prepare(STOLT, (64, 48, 128))
        self.kill_a_rank(lambda bookmark: bookmark["pass"] >= 2)
        for file in Path("out.h5.shares/001.unfinished").glob("refocal-scratch-*"):
            file.unlink()
        self.assertIn("going back to pass 1", self.mpirun("--resume").stderr)
        self.assert_as_alone()

    def test_a_rank_that_is_stopped_ends_the_others_with_one_message(self):
        self.prepare(STOLT, (64, 48, 128))
        mpirun, rank = self.start_until(lambda bookmark: bookmark["chunk"] > 0)
        os.kill(rank, signal.SIGTERM)
        os.kill(rank, signal.SIGCONT)
        errors = mpirun.communicate(timeout=60)[1]
        self.assertEqual((mpirun.returncode, errors.count("refocal:")), (130, 1), errors)
        self.assertIn("rank 2: interrupted", errors)
        self.assertGreater(self.report_of(self.mpirun("--resume"))["resumed_chunks"], 0)
        self.assert_as_alone()

    def test_a_refusal_by_any_rank_is_told_once(self):
        self.prepare(BATCH, (6, 32, 48))
        self.assert_one_message("rank 1: cannot use cuda:99", each=([], ["--device=cuda:99"], []))
        self.assert_one_message("do not all have the same", each=([], [], ["--set=stage.0.distance=2e-5"]))
        self.assert_one_message("refocal: cannot write out.h5:/data from ranks", "--compress=gzip")
        self.assertEqual(set(os.listdir()), {"copy.toml", "in.h5", "p.toml"})

    def test_with_no_mpi_each_runs_by_itself(self):
        self.prepare(BATCH, (6, 32, 48))
        self.mpirun(files=("in.h5",), each=(["a.h5", "--no-mpi"], ["b.h5", "--no-mpi"]))
        self.assert_as_alone(output="a.h5")
        self.assert_as_alone(output="b.h5")


def process_of_rank(mpirun, rank):
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_child = f"\nPPid:\t{mpirun.pid}\n".encode() in (process / "status").read_bytes()
            if is_child and f"OMPI_COMM_WORLD_RANK={rank}\0".encode() in (process / "environ").read_bytes():
                return int(process.name)
    raise AssertionError(f"rank {rank} has ended")


def bookmarks(share):
    for copy in Path(f"out.h5.shares/{share:03}.unfinished").glob("refocal-journal-*"):
        try:
            yield json.loads(copy.read_text().split("\n")[1])["bookmark"]
        except (IndexError, ValueError):  # It is being written.
            continue


class Shards(Cluster):
    def assert_merge_refuses(self, words, *flags):
        self.assertIn(words, self.refocal("merge", "out.h5", *flags, status=2).stderr)

    def test_shards_that_start_at_once_agree(self):
        self.prepare(AUTOFOCUS, (11, 32, 48))
        command = [REFOCAL, "run", "p.toml", "in.h5", "out.h5", "--quiet"]
        shards = [subprocess.Popen([*command, f"--shard={number}/4"], stderr=subprocess.DEVNULL) for number in range(4)]
        self.assertEqual([shard.wait(120) for shard in shards], [0] * 4)
        self.assertFalse(Path("out.h5").exists())
        self.refocal("merge", "out.h5")
        self.assert_as_alone()
        self.assert_joins(4)
        self.assertIn("complete", self.refocal("run", *command[2:5], "--shard=1/4", "--resume").stdout)

    def test_the_first_shard_sets_the_plan_and_merge_waits_for_the_last(self):
        self.prepare(HALO, (40, 37, 150))
        self.assert_merge_refuses("nothing to merge")
        first = self.report_of(self.run_job("--shard=1/3"))
        self.assert_merge_refuses("the parts of 0,2 are missing")
        self.assertIn("would work", self.run_job("--shard=0/3", "--memory=1KiB", status=2).stderr)
        other = self.report_of(self.run_job("--shard=0/3", "--chunk=1MiB", "--memory=1MiB"))
        self.assertEqual((other["chunks"], other["shard"]), (first["chunks"], [0, 3]))
        self.assert_merge_refuses("the part of 2 is missing")
        self.run_job("--shard=2/3")
        self.assertGreater(self.report_of(self.run_job("--shard=2/3", "--resume"))["resumed_chunks"], 0)
        self.assertIn("left as it is", self.run_job().stderr)
        self.assert_merge_refuses("--force replaces")
        self.refocal("merge", "out.h5", "--force")
        self.assert_as_alone()

    def test_parts_of_another_input_or_pipeline_are_refused(self):
        self.prepare(BATCH, (6, 32, 48))
        self.run_job("--shard=0/2")
        other = "--set=stage.0.distance=2e-5"
        self.assertIn("pipeline", self.run_job("--shard=1/2", other, status=2).stderr)
        self.assertIn("in 2 shares, not 3", self.run_job("--shard=1/3", status=2).stderr)
        shutil.copy("in.h5", "copy.h5")
        self.assertIn("input", self.refocal("run", "p.toml", "copy.h5", "out.h5", "--shard=1/2", status=2).stderr)
        self.run_job("--shard=1/2", other, output="other.h5")
        shutil.copy("other.h5.shares/parts/001.h5", "out.h5.shares/parts")
        shutil.rmtree("other.h5.shares")
        self.assert_merge_refuses("the part of 1 is damaged, or from another input")
        self.run_job("--shard=1/2", "--resume")
        os.truncate("out.h5.shares/parts/000.h5", 8192)
        self.assert_merge_refuses("the part of 0 is damaged")
        self.assertIn("starting 1 share again", self.run_job("--shard=0/2", "--resume").stderr)
        self.refocal("merge", "out.h5")
        self.assert_as_alone()

    def test_a_number_and_an_empty_array(self):
        for pipeline, shape in (("stage = [{ type = 'reduce', op = 'max', axes = [0] }]", 99), ("", (0, 4))):
            self.prepare(pipeline, shape)
            for number in range(2):
                self.run_job(f"--shard={number}/2", "--force")
            self.refocal("merge", "out.h5", "--force")
            self.assert_as_alone()

    def test_what_shards_cannot_do_is_refused(self):
        self.prepare(STOLT, (24, 20, 64))
        for words, flag in (("use mpirun", "0/2"), ("I from 0 to N - 1", "2/2"), ("I/N", "1"), ("up to 256", "0/257")):
            self.assertIn(words, self.run_job("--shard", flag, status=2).stderr)
        self.assertIn("MAT file", self.run_job("--shard=0/2", output="out.mat", status=2).stderr)
        self.assertEqual(set(os.listdir()), {"copy.toml", "in.h5", "p.toml"})


class SeveralGpus(Cluster):
    def test_one_gpu_twice_and_all_gpus(self):
        self.prepare("", 1)
        if not NEEDS_GPU and self.report_of(self.run_job())["device"] == "cpu":
            self.skipTest("there is no GPU")
        summing = "engine.chunk = '4KiB'\nstage = [{ type = 'demean', axes = [0, 1] }]"
        for pipeline, shape in (
            (AUTOFOCUS, (11, 32, 48)),
            (HALO, (40, 37, 150)),
            (STOLT, (24, 20, 64)),
            (summing, (50, 999)),
        ):
            self.prepare(pipeline, shape)
            self.assertEqual(self.report_of(self.run_job("--device=cuda:0,0", "--force"))["device"], "cuda:0,0")
            self.assert_as_alone()
        self.run_job("--device=cuda:all", "--force")
        self.assert_as_alone()
