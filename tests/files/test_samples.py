"""Files from other people's programs, which are not part of the repository. REFOCAL_SAMPLES names their folder."""

import json
import re
import shutil
import unittest
from pathlib import Path

import netCDF4
import numpy as np
import scipy.io
from bench import SAMPLES, Bench


@unittest.skipUnless(SAMPLES, "REFOCAL_SAMPLES is not set")
class Samples(Bench):
    def assert_sums(self, values, entry):
        flat = np.ravel(values)
        finite = np.where(np.isfinite(flat), flat, 0)
        sums = {
            "sum_real": finite.real.sum(),
            "sum_imag": finite.imag.sum(),
            "sum_abs": np.abs(finite).sum(),
            "sum_real_index_weighted": (finite.real * np.arange(1, flat.size + 1)).sum(),
            "nonfinite": np.count_nonzero(~np.isfinite(flat)),
        }
        for key in sums.keys() & entry.keys():
            np.testing.assert_allclose(sums[key], entry[key], rtol=1e-7 if "by" in entry else 1e-12, err_msg=key)

    def has_hdf5(self, series):
        """The command's own, which need not be h5py's."""
        return bool(re.search(rf"^HDF5 +{re.escape(series)}\.", self.refocal("doctor").stdout, re.MULTILINE))

    def with_invalid_values(self, address, decoded):
        """The manifest's sums count what lies outside the valid range. That must be NaN, as netCDF4 masks it."""
        values = self.read(address)
        path, name = address.rsplit(":", 1)
        with netCDF4.Dataset(path) as file:
            self.assert_same(np.isnan(values), np.ma.getmaskarray(file[name][:]))
            file.set_auto_maskandscale(False)
            stored = file[name][:]
        is_invalid = np.isnan(values) & (stored != np.array(decoded["fill_value"]).astype(stored.dtype))
        return np.where(is_invalid, stored * np.float64(decoded["scale_factor"]) + decoded["add_offset"], values)

    def check(self, address, entry):
        if "unreadable" in entry and self.has_hdf5("1"):
            self.assert_refused("needs a newer HDF5", address)
        elif "needs_newer_hdf5_than" in entry and self.has_hdf5("1.10"):
            self.assert_refused(entry["path"], address)
        elif decoded := entry.get("cf_decoded"):
            values = self.with_invalid_values(address, decoded)
            self.assert_sums(values, decoded | {"nonfinite": decoded["fill_count"]})
            stored = np.nan_to_num(np.rint(values / decoded["scale_factor"]), nan=decoded["fill_value"])
            self.assert_sums(stored.astype(np.int64).astype(np.int16).astype(float), entry)
        else:
            values = self.read(address)
            self.assertEqual(list(values.shape), entry.get("matlab_size", entry["shape_stored"][::-1])[::-1])
            self.assertIn(f" {entry['dtype']} ", self.refocal("info", address).stdout)
            self.assert_sums(values, entry)

    def test_every_dataset_of_the_manifest_gives_its_sums(self):
        folder = Path(SAMPLES, "formats")
        for file in json.loads((folder / "manifest.json").read_text())["files"]:
            for entry in file["datasets"]:
                with self.subTest(file=file["file"], dataset=entry["path"]):
                    self.check(f"{folder / file['file']}:/{entry['path']}", entry)

    def test_other_matlab_variables_are_refused_by_name(self):
        for file in ("mat73_types_struct.mat", "mat5_bigendian_zlib.mat", "mat5_v6_uncompressed.mat"):
            path = Path(SAMPLES, "formats", file)
            for name, words in {"c": "text", "sp": "a sparse", "sp/data": "a sparse"}.items():
                self.assert_refused(f"{file}:/{name.split('/')[0]}: it holds {words}", f"{path}:/{name}")
            self.assert_refused("/easy/d (10 x 5 float64)", f"{path}:/easy")
            self.assert_same(self.read(f"{path}:struct_nested.easy.i16"), self.read(f"{path}:/i16"))

    def test_the_firings_of_a_cell_are_one_array(self):
        path = Path(SAMPLES, "jobs/copper/original.mat")
        firings = scipy.io.loadmat(path, variable_names=["data"])["data"].ravel()
        self.assert_same(self.read(f"{path}:data"), np.stack([firing.T for firing in firings]))

    def test_nexus_files_lead_to_their_signal(self):
        self.assertEqual(self.read(Path(SAMPLES, "formats/nexus_chopper.nxs")).shape, (148, 750))
        master = Path(SAMPLES, "formats/external_master.hdf5")
        self.assertEqual(self.plan("copy.toml", master)["axes"][0]["name"], "two_theta")
        shutil.copy(master, "alone.h5")
        self.assert_refused("external_counts.hdf5", "alone.h5")

    def test_scans_are_read_as_matlab_saved_them(self):
        radar = Path(SAMPLES, "measured/gotcha/original.mat")
        self.assert_reads(f"{radar}:data.fp", scipy.io.loadmat(radar)["data"]["fp"][0, 0].T)
        layers = Path(SAMPLES, "measured/layers")
        self.assert_reads(f"{layers}/original.mat:ptx", scipy.io.loadmat(layers / "original.mat")["ptx"].T)
        self.run_on_cpu(layers / "pipeline.toml", f"{layers}/original.mat:ptx", "image.h5")
        self.refocal("compare", "image.h5", layers / "expected.h5", "--tolerance=1e-2")
