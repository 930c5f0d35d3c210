"""`backproject` equals its definition with the user's own tables of times."""

import h5py
import numpy as np
from backprojection import GRID, LINE, POINTS, SOURCES, WATER, Backprojection
from delay_and_sum import aperture
from travel_times import Gradient

MEDIUM = Gradient(1500, [25e3, 0, 60e3])
OUT, BACK = MEDIUM.time(SOURCES, POINTS), MEDIUM.time(LINE, POINTS)


class TimeTables(Backprojection):
    def test_both_tables_need_no_positions_and_no_speed(self):
        self.assert_is_sum(OUT + BACK, GRID | {"tx_times": OUT, "rx_times": BACK}, 2)

    def test_tables_need_no_grid(self):
        self.assert_is_sum(OUT + BACK, {"tx_times": OUT, "rx_times": BACK}, 2)

    def test_neighbouring_points_may_have_any_times(self):
        out, back = (self.rng.uniform(0, 12e-6, table.shape).astype("f4") for table in (OUT, BACK))
        self.assert_is_sum(out.astype(float) + back, GRID | {"tx_times": out, "rx_times": back}, 2)

    def test_rx_times_alone_serves_both_legs(self):
        self.assert_is_sum(2 * BACK, GRID | {"rx_times": BACK}, 1)

    def test_rx_times_one_way(self):
        self.assert_is_sum(BACK, GRID | {"rx_times": BACK, "one_way": True}, 1)

    def test_one_leg_from_a_table_and_one_from_positions(self):
        options = WATER.options | GRID
        self.assert_is_sum(OUT + WATER.time(LINE, POINTS), options | {"tx_times": OUT, "rx": LINE}, 2)
        self.assert_is_sum(WATER.time(SOURCES, POINTS) + BACK, options | {"tx": SOURCES, "rx_times": BACK}, 2)

    def test_delays_weights_and_apertures_still_count(self):
        delays, weights = self.rng.uniform(0, 1e-6, (3, 1)), self.random((3, 7), "c16")
        options = GRID | {"tx_times": OUT, "rx_times": BACK, "tx_delay": delays, "weights": weights}
        gains = weights[..., None, None] * aperture(LINE, POINTS, 0.8)
        self.assert_is_sum(delays[..., None, None] + OUT + BACK, options | {"rx": LINE, "f_number": 0.8}, 2, gains)

    def test_nan_hides_a_point_from_an_element(self):
        out, back = (np.where(self.rng.random(table.shape) < 0.3, np.nan, table) for table in (OUT, BACK))
        self.assert_is_sum(OUT + BACK, GRID | {"tx_times": out, "rx_times": back}, 2, np.isfinite(out + back))

    def test_indices_pick_rows(self):
        tx, rx = self.rng.integers(0, 3, 17), self.rng.integers(0, 7, 17)
        options = GRID | {"tx_times": OUT[:, 0], "rx_times": BACK, "tx_index": tx, "rx_index": rx}
        self.assert_is_sum(OUT[tx, 0] + BACK[rx], options, 1)

    def test_tables_in_a_file_for_a_list_of_points(self):
        out, back = OUT[..., 0, :], BACK[..., 0, :]
        with h5py.File("times.h5", "w") as file:
            file["out"], file["back"] = out, back
        options = {"points": POINTS[0], "tx_times": "times.h5:/out", "rx_times": "times.h5:/back"}
        self.assert_is_sum(out + back, options, 2)


class TimeTablesOnGpu(TimeTables):
    device = "cuda"
