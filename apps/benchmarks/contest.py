"""Times Refocal and a peer in turn, and checks that they agree."""

import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from figures import record

Call = Callable[[], Any]
ROUNDS = 5
# A round repeats a short call for this long.
ROUND_SECONDS = 0.02


class Contest(NamedTuple):
    """`wait` ends the work that a call has only started."""

    wait: Callable[[], None]
    clock: Callable[[], float] = time.perf_counter

    def seconds(self, call: Call) -> float:
        times: list[float] = []
        while sum(times) < ROUND_SECONDS:
            self.wait()
            start = self.clock()
            call()
            self.wait()
            times.append(self.clock() - start)
        return statistics.median(times)

    def ratio(self, job: str, ours: Call, peer_name: str, peer: Call) -> None:
        """Prints the medians of the rounds. The first calls set up, and are left out."""
        for _ in range(3):
            ours(), peer()
        rounds = [(self.seconds(ours), self.seconds(peer)) for _ in range(ROUNDS)]
        own, other = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"{1e3 * own:9.3f} ms beside {1e3 * other:9.3f} ms. ", end="")
        record(job, peer_name, other / own)

    def compare(self, job: str, ours: Call, peer_name: str, peer: Call, tolerance: float = 1e-4) -> None:
        """As `ratio`, for calls that give the same array. That is checked last, when all caches are in use."""
        self.ratio(job, ours, peer_name, peer)
        if not (error := relative_error(ours(), peer())) <= tolerance:
            raise SystemExit(f"{job}: Refocal and {peer_name} differ by {error:.1e}")


def relative_error(result: Any, expected: Any) -> float:
    """Both are arrays of NumPy, or both of CuPy."""
    if result.shape != expected.shape:
        return float("inf")
    wide = expected.astype("f4") if expected.dtype.kind in "iu" else expected
    return float(((abs(result - wide) ** 2).sum(dtype="f8") / (abs(wide) ** 2).sum(dtype="f8")) ** 0.5)
