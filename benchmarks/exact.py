"""Exact pair marginals beside pgmpy's junction tree, which runs out of memory at 9 mentions.

Weights are from N(0, 1). Our time includes building the graph; pgmpy's does not.
"""

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks import inputs, peers
from benchmarks.scripts.clock import timed


def run() -> pd.DataFrame:
    sizes = [(6, 0), (8, 0), (14, 0), (20, 0), (14, 3)]
    return pd.DataFrame([compare(n, values) for n, values in sizes])


def compare(n: int, values: int) -> dict[str, float]:
    w, attributes = inputs.ambiguous(n), {"a": inputs.evidence(n, values)} if values else None
    ours, seconds = timed(
        lambda: idm.infer(idm.pair_graph(w, attributes), "exact").pair_probabilities
    )
    row = {"mentions": n, "attribute values": values, "idmodels, s": seconds}
    if n <= 8 and (peer := peers.run("pgmpy", "pgmpy_exact", w=w)):
        row["pgmpy, s"], row["ratio"] = peer["seconds"], peer["seconds"] / seconds
        row["marginals differ by"] = np.abs(
            ours[np.triu_indices(n, 1)] - peer["probabilities"]
        ).max()
    return row
