"""Geometry that cannot be right is refused, with a message that names the option and says what would fit."""

import numpy as np
import refocal
from backprojection import GRID, LINE, POINTS, SAMPLES, SAMPLING, SOURCES, WATER, Backprojection
from scans import MM, millimetres, steered

SCAN = SAMPLING | GRID | WATER.options | {"rx": LINE}
INDEXED = {"rx": None, "elements": LINE, "rx_index": np.arange(7)}
TABLE = WATER.time(LINE, POINTS)
TWO_SPEEDS = {"speed": [1480, 3200]}
PROFILE = {"x": millimetres(-5, 5, 4), "z": millimetres(3, 4, 4)}
MAP = {"x": millimetres(-6, 6, 13), "z": millimetres(0, 12, 25), "map": np.full((13, 25), 1480.0)}


class GeometryErrors(Backprojection):
    def assert_refused(self, options, *words, traces=(3, 7)):
        with self.subTest(words):
            with self.assertRaises(refocal.InputError) as refusal:
                self.focus(np.ones((*traces, SAMPLES), "f4"), **SCAN | options)
            for word in words:
                self.assertIn(word, str(refusal.exception))

    def test_an_axis_that_is_missing_is_named(self):
        directions = steered(np.linspace(-9, 9, 7))
        self.assert_refused({"rx": LINE[:5], "tx_direction": directions}, "tx_direction", "7 x 1 x 3", traces=(7, 5))
        self.assert_refused({"tx": SOURCES[:, 0]}, "tx", "3 x 1 x 3")
        self.assert_refused({"tx": SOURCES, "tx_delay": np.zeros(3)}, "tx_delay", "3 x 1")
        self.assert_refused(INDEXED | {"tx_index": [0, 3, 6]}, "tx_index", "3 x 1")
        self.assert_refused({"tx_times": TABLE[:3]}, "tx_times", "3 x 1 x 29 x 37")

    def test_shapes_that_do_not_fit(self):
        self.assert_refused({"rx_times": TABLE.swapaxes(1, 2)}, "rx_times", "29 x 37")
        self.assert_refused({"rx_normal": steered(np.zeros(6)), "f_number": 1}, "rx_normal", "6", "7")
        self.assert_refused(INDEXED | {"rx_normal": steered(np.zeros(6)), "f_number": 1}, "rx_normal", "6", "7")
        self.assert_refused({"rx": {"x": np.zeros(7), "z": np.zeros(6)}}, "rx", "6", "7")
        self.assert_refused({"speed": MAP | {"map": MAP["map"].T}}, "map", "13 x 25")
        self.assert_refused(TWO_SPEEDS | {"surface": PROFILE | {"z": np.full(5, MM)}}, "surface", "4", "5")
        heights = {"y": millimetres(-1, 1, 3), "z": np.full((4, 3), MM)}
        self.assert_refused(TWO_SPEEDS | {"surface": PROFILE | heights}, "surface", "3 x 4")

    def test_tables_in_metres(self):
        self.assert_refused({"rx_times": 1480 * TABLE}, "rx_times", "seconds")

    def test_a_plane_wave_adds_nothing_past_its_critical_angle(self):
        options = SCAN | {"speed": [1480, 5900], "tx_direction": steered(20), "z": millimetres(5, 9, 5)}
        for boundary in {"thickness": 3 * MM}, {"surface": {"x": [-MM, MM], "z": [3 * MM, 3 * MM]}}:
            self.assertFalse(self.focus(self.random((7, SAMPLES)), **options | boundary).any())

    def test_normals_need_no_positions_beside_a_table(self):
        options = SCAN | {"rx": None, "rx_times": TABLE, "tx": [0, 0, 0], "tx_f_number": 1}
        traces = self.random((7, SAMPLES))
        self.assert_same(self.focus(traces, rx_normal=[0, 0, 1], **options), self.focus(traces, **options))

    def test_indices_count_through_all_of_a_tables_elements(self):
        options = SCAN | {"rx": None, "rx_index": [5, 0, 2]}
        traces = self.random((3, SAMPLES))
        expected = self.focus(traces, rx_times=TABLE[:6], **options)
        self.assert_same(self.focus(traces, rx_times=TABLE[:6].reshape(2, 3, 29, 37), **options), expected)

    def test_indices_that_name_no_element(self):
        self.assert_refused(INDEXED | {"rx_index": np.arange(1, 8)}, "rx_index", "7", "0 to 6", "index_base")
        self.assert_refused(INDEXED | {"index_base": 1}, "rx_index", "1 to 7")
        self.assert_refused(INDEXED | {"tx_index": [[0], [-1], [2]]}, "tx_index", "-1", "0 to 6")
        self.assert_refused(INDEXED | {"rx_index": np.arange(7) / 2}, "rx_index", "0.5")
        self.assert_refused({"rx": None, "rx_times": TABLE[:5], "rx_index": np.arange(7)}, "rx_index", "0 to 4")

    def test_options_that_exclude_each_other(self):
        down = {"tx_direction": [0, 0, 1]}
        self.assert_refused(INDEXED | {"rx": LINE}, "rx or rx_index")
        self.assert_refused(INDEXED | {"tx": SOURCES, "tx_index": [[0], [1], [2]]}, "tx", "tx_index")
        self.assert_refused({"one_way": True, "tx": SOURCES}, "one_way", "tx")
        self.assert_refused({"one_way": True} | down, "one_way", "tx_direction")
        self.assert_refused({"one_way": True, "tx_times": TABLE}, "one_way", "tx_times")
        self.assert_refused({"tx_focus": [0, 0, 5 * MM]} | down, "tx_focus needs tx")
        self.assert_refused({"tx_times": TABLE} | down, "tx_times", "tx_direction")
        self.assert_refused(TWO_SPEEDS | {"surface": PROFILE, "thickness": MM}, "surface", "thickness")
        self.assert_refused({"speed": MAP, "thickness": MM}, "thickness", "list of speeds")

    def test_options_that_need_another(self):
        self.assert_refused({"apodization": "hann"}, "apodization", "f_number")
        self.assert_refused(INDEXED | {"elements": None}, "rx_index", "elements")
        self.assert_refused(TWO_SPEEDS, "speed", "thickness")
        self.assert_refused({"surface": PROFILE}, "surface", "speed")
        self.assert_refused({"speed": None}, "speed")

    def test_values_that_mean_nothing(self):
        self.assert_refused({"rx_normal": [0, 0, 0], "f_number": 1}, "rx_normal")
        self.assert_refused({"tx": SOURCES, "tx_focus": SOURCES}, "tx_focus")
        self.assert_refused({"apodization": {"tukey": 1.5}, "f_number": 1}, "tukey", "1.5")
        self.assert_refused({"apodization": "hamming", "f_number": 1}, "hamming", "hann")
        self.assert_refused(TWO_SPEEDS | {"thickness": -MM}, "thickness", "-0.001")
        self.assert_refused(TWO_SPEEDS | {"surface": PROFILE | {"x": PROFILE["x"][[0, 1, 1, 3]]}}, "surface.x", "twice")
        self.assert_refused({"speed": MAP | {"map": 0 * MAP["map"]}}, "map", "0")
        self.assert_refused({"speed": MAP | {"z": MAP["z"] ** 2}}, "z", "even")

    def test_keep_names_axes_of_traces(self):
        self.assert_refused({"keep": -1}, "keep", "axes of traces")
        self.assert_refused({"keep": 5}, "keep", "-3 to 2")

    def test_real_frequency_samples_cannot_tell_a_range_from_its_mirror_image(self):
        stepped = dict.fromkeys(SAMPLING) | {"frequency": (1e6, 4e6)}
        self.assert_refused(stepped | {"reference_range": 6 * MM}, "real", "mirror")
        # These steps repeat every 17 microseconds, and the grid reaches past half of that.
        self.assert_refused(stepped | {"frequency": (1e6, 20e6)}, "real", "mirror")

    def test_millimetres_for_metres(self):
        in_millimetres = {name: values / MM for name, values in GRID.items()}
        for medium in TWO_SPEEDS | {"thickness": 3 * MM}, TWO_SPEEDS | {"surface": PROFILE}, {"speed": MAP}:
            self.assert_refused(medium | in_millimetres, "metres")

    def test_a_medium_in_millimetres_gets_a_warning(self):
        traces = np.ones((7, SAMPLES), "f4")
        for name, value in {"thickness": 3, "surface": {name: values / MM for name, values in PROFILE.items()}}.items():
            with self.subTest(name), self.assertWarnsRegex(refocal.RefocalWarning, "metres"):
                self.focus(traces, **SCAN | TWO_SPEEDS | {name: value})

    def test_microseconds_for_seconds(self):
        self.assert_refused({"rx_times": 1e6 * TABLE}, "seconds")


class GeometryErrorsOnGpu(GeometryErrors):
    device = "cuda"
