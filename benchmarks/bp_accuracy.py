"""How close loopy BP comes, beside the probabilities with no engine named.

The truth is exact up to 18 mentions, and beyond that 16,000 samples from another seed. A
graph's error is that of its worst pair.
Text is under the pretrained Model 2, with mentions of all kinds.
"""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks import inputs

FAMILIES = [(0, 0.5), (0, 1), (0, 2), (0.3, 1), (-0.5, 1.5), (-1, 1)]
SEEDS = range(5000, 5009)  # none of the engine's constants was chosen on these


def run() -> pd.DataFrame:
    rows = []
    for name, graphs in sets():
        measures = pd.DataFrame(map(measure, graphs))
        rows.append({"inputs": name, "graphs": len(measures), **measures.mean()})
    return pd.DataFrame(rows)


def sets() -> Iterator[tuple[str, list[idm.FactorGraph]]]:
    for mean, scale in FAMILIES:
        weights = (mean + scale * inputs.ambiguous(6 + s % 9, s) for s in SEEDS)
        yield f"N({mean}, {scale}²), 6 to 14", list(map(idm.pair_graph, weights))
    graph, rng = idm.Model2.pretrained().graph, np.random.default_rng(SEEDS[0])
    yield "stories, to 18", [graph(d) for d in idm.stories() if len(d.mentions) <= 18]
    for name, docs in (("GUM", idm.fetch_gum()), ("LitBank", idm.fetch_litbank())):
        for sizes in ([*range(12, 19)] * 3, [100] * 2):
            stretches = []
            for size in sizes:
                doc = docs[rng.choice([k for k, d in enumerate(docs) if len(d.mentions) > size])]
                start = rng.integers(len(doc.mentions) - size)
                stretches.append(graph(doc.select(range(start, start + size))))
            yield f"{name}, to {max(sizes)}", stretches


def measure(graph: idm.FactorGraph) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        sampling = {"method": "mcmc", "samples": 16_000, "seed": 1}
        truth = idm.infer(graph, **({"method": "exact"} if graph.n <= 18 else sampling))
        start = time.perf_counter()
        default, seconds = idm.infer(graph).pair_probabilities, time.perf_counter() - start
        beliefs = idm.infer(graph, "bp").pair_probabilities
    error, bp_error = (np.abs(p - truth.pair_probabilities).max() for p in (default, beliefs))
    return {
        "BP's error": bp_error,
        "default's error": error,
        "% within 0.1": 100.0 * (error <= 0.1),
        "seconds": seconds,
    }
