"""Default probabilities on whole documents, against a run of the sampler that is 8 times as long.

The documents are five of GUM and five of LitBank, on which the sampler was not tuned. A document
passes if the run converges and no pair is off by over 0.1. Times, which include finding the
partition, and errors are medians. To time
another sampler under Model 3, set IDMODELS_PEER_SAMPLER to a Python file with a function
`estimate_pair_probabilities(pair_weights)`, whose result starts with the matrix.
"""

import os
import runpy
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import idmodels as idm
from idmodels.inference.mcmc.sampler import SamplePosterior
from idmodels.models import MODELS

KEYS = ("model3", "antecedent", "model1", "model2")


def run(keys: tuple[str, ...] = KEYS) -> pd.DataFrame:
    documents = idm.fetch_gum()[17::19] + idm.fetch_litbank()[17::20]
    samplers: dict[str, Callable[..., Any]] = {"default": sample_by_default}
    if path := os.environ.get("IDMODELS_PEER_SAMPLER"):
        estimate = runpy.run_path(path)["estimate_pair_probabilities"]
        samplers["peer"] = lambda graph: (estimate(graph.w)[0], None)
    for sample in samplers.values():
        sample(idm.pair_graph(np.zeros((20, 20))))  # compiles
    rows = []
    with warnings.catch_warnings(action="ignore", category=idm.ConvergenceWarning):
        for key in keys:
            model = MODELS[key].pretrained()
            for graph in map(model.graph, documents):
                rows += measure_graph(graph, model.name, samplers if key == "model3" else None)
    groups = pd.DataFrame(rows).groupby(["model", "sampler"], sort=False)
    return groups.agg(
        converged=("converged", "sum"),
        passed=("passed", "sum"),
        worst_pair=("error", "median"),
        worst_if_converged=("converged_error", "max"),
        wall_seconds=("wall", "median"),
        most_wall_seconds=("wall", "max"),
        cpu_seconds=("cpu", "median"),
    ).reset_index()


def sample_by_default(graph: idm.FactorGraph) -> tuple[Any, dict[str, Any]]:
    estimator = idm.infer(graph).estimator
    return estimator.pair_probabilities, estimator.diagnostics


def sample_longer(graph: idm.FactorGraph, thin: int | None) -> Any:
    """Return the pair probabilities of 16 chains, two of which start at the best partition."""
    longer = SamplePosterior(graph, 1, samples=3_200, chains=16, burn_in=150, thin=thin)
    longer.runs.start_at_mode(np.asarray(longer.propose_partition()))
    return longer.pair_probabilities


def measure_graph(graph: idm.FactorGraph, model: str, samplers: Any) -> list[dict[str, Any]]:
    rows, expected = [], None
    for name, sample in (samplers or {"default": sample_by_default}).items():
        wall, cpu = time.perf_counter(), time.process_time()
        p, diagnostics = sample(graph)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        converged = bool(diagnostics and diagnostics["converged"])
        if expected is None:  # a run that did not converge fails whatever its error is
            thin = diagnostics["thin"] * 4 if converged else None
            expected = sample_longer(graph, thin)
        error = np.triu(np.abs(p - expected), 1).max()
        row = {"model": model, "sampler": name, "wall": wall, "cpu": cpu, "error": error}
        row |= {"converged": converged, "converged_error": error * converged}
        rows.append(row | {"passed": converged and error <= 0.1})
    return rows
