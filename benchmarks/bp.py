"""Textbook loopy BP beside PGMax, with damping 0.5.

The time of an iteration is the difference between a run of 60 and one of 10, over 50, so neither
side pays for building or compiling. Our set-up is a run of no iterations on a finished graph. The
last column is the largest difference between the two sides' beliefs. PGMax works in float32.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks import inputs, peers
from benchmarks.scripts.clock import timed
from idmodels.graph import Transitivity

FEW, MANY = 10, 60


class Job(NamedTuple):
    """A graph, and the same as arrays: one-variable tables, and scopes that share a table."""

    name: str
    graph: idm.FactorGraph
    local: Any
    scopes: Any
    table: Any


def run() -> pd.DataFrame:
    jobs = [grid(2), grid(8), *triangles(40), next(triangles(100))]
    arrays = {
        f"{part}{k}": getattr(job, part) for k, job in enumerate(jobs) for part in Job._fields[2:]
    }
    theirs = peers.run("pgmax", "pgmax_bp", jobs=len(jobs), iterations=[FEW, MANY], **arrays)
    return pd.DataFrame(map(compare, jobs, theirs or [None] * len(jobs)))


def grid(states: int, side: int = 50) -> Job:
    cells = np.arange(side * side).reshape(side, side)
    scopes = np.vstack([np.column_stack([c[:-1].ravel(), c[1:].ravel()]) for c in (cells, cells.T)])
    local, table = inputs.evidence(side * side, states), 0.5 * np.eye(states)
    return Job(f"50 by 50 grid, {states} states", plain(local, scopes, table), local, scopes, table)


def triangles(n: int) -> Iterator[Job]:
    w = inputs.ambiguous(n)
    number = {pair: k for k, pair in enumerate(combinations(range(n), 2))}
    scopes = np.array([[number[p] for p in combinations(t, 2)] for t in combinations(range(n), 3)])
    arrays = np.outer(w[np.triu_indices(n, 1)], [0, 1]), scopes, Transitivity.table
    yield Job(f"transitivity, {n} mentions", idm.pair_graph(w), *arrays)
    yield Job("the same as a user's table", plain(*arrays), *arrays)


def plain(local: Any, scopes: Any, table: Any) -> idm.FactorGraph:
    names = [str(v) for v in range(len(local))]
    templates = [idm.Template("own", names, local), idm.Template("shared", scopes.tolist(), table)]
    return idm.FactorGraph(dict.fromkeys(names, local.shape[1]), templates)


def compare(job: Job, peer: Any) -> dict[str, Any]:
    infer = partial(idm.infer, job.graph, "bp", damping=0.5, tolerance=0)
    infer(iterations=1)  # compiles
    (_, setup), (_, short), (posterior, long) = (
        timed(partial(infer, iterations=k)) for k in (0, FEW, MANY)
    )
    ours = 1000 * (long - short) / (MANY - FEW)
    row = {"graph": job.name, "set-up, s": setup, "ours, ms": ours}
    if peer:
        short, long = peer["seconds"]
        row["PGMax, ms"] = 1000 * (long - short) / (MANY - FEW)
        row["PGMax / ours"] = row["PGMax, ms"] / ours
        beliefs = np.array(list(posterior.marginals.values()))
        row["beliefs differ by"] = np.abs(beliefs - peer["beliefs"]).max()
    return row
