"""zarr-python reads a stream's result while it grows, and after any end."""

from pathlib import Path

import h5py
import numpy as np
import zarr
from streams import ResultCases, StreamBench, numbered
from test_writing import save_with_axes


class ZarrResult(ResultCases, StreamBench):
    RESULT = "out.zarr"

    def values(self, name, output="data"):
        return zarr.open_array(Path(name, "0" if output == "data" else f"{output}/0"), mode="r")[()]

    def state(self, name):
        state = zarr.open_array(Path(name, "0"), mode="r").attrs["refocal"]["stream"]
        return state["frames_taken"], state["frames_dropped"], state["closed"]

    def test_has_the_axes_of_a_batch_result(self):
        save_with_axes("in.h5", self.random((5, 6, 7)), ("t", "s", 0.5), ("y", "m", 1e-6), ("x", "m", 2e-6))
        self.run_on_cpu("copy.toml", "in.h5:/data", "batch.zarr")
        self.finish(self.start("in.h5:/data", self.RESULT, "--follow", "--idle=0"))
        batch, found = (zarr.open_group(name, mode="r") for name in ("batch.zarr", self.RESULT))
        self.assertEqual(found.attrs["ome"], batch.attrs["ome"])
        for name in ("0", "t", "y", "x"):
            self.assert_same(found[name][()], batch[name][()])


class NewerHdf5(StreamBench):
    def test_reads_the_result_and_adds_to_it(self):
        self.stream(numbered(0, 70, (32, 32)), "out.h5", "--compress=gzip")
        with h5py.File("out.h5", "r+") as file:
            file["data"].resize(200, axis=0)
            file["data"][70:] = numbered(70, 130, (32, 32))
        self.assert_same(self.read("out.h5"), numbered(0, 200, (32, 32)))

    def test_another_programs_zarr_is_not_followed(self):
        zarr.create_array("in.zarr", data=np.ones((2, 3)))
        self.assert_refused("it is a Zarr that no stream wrote", "in.zarr", "--follow")
