"""The samplers past the reach of exact inference, and Model 1 at scale. Processor seconds."""

import math
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks import inputs

Row = tuple[str, str, float]
FIT = """
import resource, idmodels as idm
idm.AntecedentModel().fit(idm.simulate(4000))
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_maxrss / 1e6, usage.ru_utime)
"""


def run() -> pd.DataFrame:
    idm.infer(idm.entity_graph(np.zeros((3, 3)), bias=1), "smc")  # compiles
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", idm.ConvergenceWarning)
        rows = [*ablation(), *python_template(), *particles(), *scale()]
    return pd.DataFrame(rows, columns=["inputs", "measure", "value"])


def _timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return job(), time.process_time() - start


def ablation() -> Iterator[Row]:
    """Each move beyond the standard ones, with and without it, in runs of the same length."""
    is_adjacent = np.roll(np.eye(4, dtype=bool), 1, axis=0)
    w = np.full((60, 60), -30.0)
    w[:4, :4] = np.where(is_adjacent | is_adjacent.T, 14.0, -30.0)
    documents = idm.fetch_litbank()[7::20]
    standard = ["block-gibbs", "birth-death", "split-merge"]
    for move, name, graphs in (
        ("jump", "two modes that differ by a swap", [idm.pair_graph(w)]),
        (
            "antecedent",
            "LitBank, antecedent model",
            map(idm.AntecedentModel.pretrained().graph, documents[:2]),
        ),
    ):
        for graph in graphs:
            for moves in (standard, [*standard, move] if move == "jump" else [move]):
                posterior, seconds = _timed(
                    partial(idm.infer, graph, "mcmc", moves=moves, samples=400)
                )
                yield name, f"largest standard error by {moves}", posterior.diagnostics["error"]
                yield name, "seconds", seconds


def python_template() -> Iterator[Row]:
    @idm.on_entities(weight=-1)
    def kinds(entity: Any) -> int:
        return len({mention.index % 3 for mention in entity.mentions})

    graph = idm.entity_graph(inputs.planted(100, 1)).with_template(kinds)
    posterior, seconds = _timed(lambda: idm.infer(graph, "mcmc"))
    name = "100 planted mentions, a Python function of entities"
    yield name, "converged", float(posterior.diagnostics["converged"])
    yield name, "seconds", seconds


def particles() -> Iterator[Row]:
    graphs = [idm.pair_graph((1 + s % 3) * inputs.ambiguous(14, s)) for s in range(5000, 5030)]
    both = [(idm.infer(graph, "smc"), idm.infer(graph, "exact")) for graph in graphs]
    name = "smc, 30 graphs of 14 mentions"
    yield name, "worst error in log Z", max(abs(a.log_z - b.log_z) for a, b in both)
    gaps = (np.abs(a.pair_probabilities - b.pair_probabilities).max() for a, b in both)
    yield name, "worst error in a pair", max(gaps)
    posterior, seconds = _timed(lambda: idm.infer(idm.pair_graph(np.zeros((60, 60))), "smc"))
    name = "smc, 60 mentions with zero weights"
    yield name, "error in log Z", abs(posterior.log_z - math.log(idm.bell(60)))
    yield name, "seconds", seconds


def scale() -> Iterator[Row]:
    model = idm.Model1.pretrained()
    for rows in (100, 2_000, 8_000, 32_000):
        table = pd.DataFrame({"name": ["Ann Lee"] * rows, "town": ["Leeds"] * rows})
        seconds = _timed(lambda t=table: model.predict(idm.Document.from_table(t)))[1]
        if rows > 100:
            yield f"Model 1, {rows:,} identical rows", "seconds", seconds
    memory, seconds = map(float, subprocess.check_output([sys.executable, "-c", FIT]).split())
    yield "AntecedentModel().fit(simulate(4000))", "peak GB", memory
    yield "AntecedentModel().fit(simulate(4000))", "seconds", seconds
