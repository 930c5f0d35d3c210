"""Each benchmark's ratios, kept for the chart that everything.py draws."""

import json
import os

VARIABLE = "REFOCAL_FIGURES"


def record(job: str, peer: str, ratio: float) -> None:
    """`ratio` is how many times as fast as `peer` Refocal was."""
    print(f"{job}: {ratio:.2f} times as fast as {peer}", flush=True)
    if VARIABLE in os.environ:
        with open(os.environ[VARIABLE], "a", encoding="utf-8") as file:
            print(json.dumps({"job": job, "peer": peer, "ratio": ratio}), file=file)
