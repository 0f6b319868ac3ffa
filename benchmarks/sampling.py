"""Sampling beside pgmpy's Gibbs sampler, and against the exact answer.

Weights are from N(0, 1). pgmpy tabulates every state, so it gets the smallest graphs only. A
proposal is one move of ours or one update of pgmpy's; our time includes setting up and burn-in.
Effective samples are the least over the pairs. The error is the mean distance of a pair from its
exact probability. The time to 0.01 is that of the shortest run that gets there on average over four
seeds, doubling from 32 samples. Flipping one pair at a time, pgmpy never forms an entity of three.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import idmodels as idm
from benchmarks import inputs, peers
from benchmarks.scripts.clock import timed
from idmodels.inference.mcmc.convergence import compute_effective_samples

SEEDS = range(4)
LENGTHS = [2**k for k in range(5, 19)]
PEER_SWEEPS = 4096


def run() -> pd.DataFrame:
    sizes = [(5, 0), (4, 3), (14, 0), (14, 3), (100, 0), (100, 3), (1000, 0)]
    rows = [
        {"mentions": n, "attribute values": v, **row} for n, v in sizes for row in compare(n, v)
    ]
    return pd.DataFrame(rows)


def compare(n: int, values: int) -> Iterator[dict[str, Any]]:
    w = inputs.ambiguous(n) if n <= 14 else inputs.planted(n, 1)
    u = {"u": inputs.evidence(n, values)} if values else {}
    graph, pairs = idm.pair_graph(w, u), np.triu_indices(n, 1)
    sample = partial(idm.infer, graph, "mcmc")
    sample(samples=4)  # compiles
    posterior, seconds = timed(sample)
    row = {"sampler": "idmodels", "proposals/s": posterior.diagnostics["proposals"] / seconds}
    if n > 14:
        yield row
        return

    exact = idm.infer(graph, "exact").pair_probabilities[pairs]
    labels = np.array([p.labels for p in posterior.samples]).reshape(*posterior.scores.shape, n)
    row |= quality(labels[..., pairs[0]] == labels[..., pairs[1]], seconds, exact)
    for length in LENGTHS:
        runs = [timed(lambda: sample(s, samples=length).pair_probabilities) for s in SEEDS]  # noqa: B023
        if np.mean([np.abs(p[pairs] - exact) for p, _ in runs]) <= 0.01:
            row["s to 0.01"] = np.mean([seconds for _, seconds in runs])
            break
    yield row

    given = {"w": w, **u, "chains": len(SEEDS), "sweeps": PEER_SWEEPS}
    if n <= 5 and (peer := peers.run("pgmpy", "pgmpy_gibbs", **given)):
        draws, seconds = np.array(peer["draws"]), peer["seconds"]
        row = {"sampler": "pgmpy", "proposals/s": peer["proposals"] / seconds}
        lengths = [length for length in LENGTHS if length <= PEER_SWEEPS]
        enough = [k for k in lengths if np.abs(draws[:, :k].mean(axis=1) - exact).mean() <= 0.01]
        row["s to 0.01"] = seconds * enough[0] / draws[..., 0].size if enough else "not reached"
        yield row | quality(draws, seconds, exact)


def quality(draws: NDArray, seconds: float, exact: NDArray) -> dict[str, float]:
    """How good `draws[chain, sample, pair]` are, all chains together."""
    return {
        "effective samples/s": compute_effective_samples(draws.astype(float)).min() / seconds,
        "error": np.abs(draws.mean(axis=(0, 1)) - exact).mean(),
    }
