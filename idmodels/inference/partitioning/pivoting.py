"""The pivot algorithm of Ailon, Charikar and Newman."""

import numpy as np
from numpy.typing import ArrayLike

from idmodels.inference.partitioning.problem import Problem
from idmodels.inference.partitioning.signed import Weights
from idmodels.inference.partitioning.trace import SearchResult


def pivot(
    w: Weights,
    seed: int = 0,
    init: ArrayLike | None = None,
    record: bool = False,
    hard: float = np.inf,
) -> SearchResult:
    """Pick a mention at random, make an entity of it and its positive neighbours, and repeat.

    Only the signs of the weights count. If every pair weighs +1 or -1, the expected number of
    disagreements is at most three times the least possible. It builds each entity afresh, whatever
    `init` is. The arguments are those of `local_search`.

    >>> from scipy.sparse import csr_array
    >>> w = csr_array([[0.0, 2, -1], [2, 0, -3], [-1, -3, 0]])
    >>> labels = pivot(w).labels
    >>> bool(labels[0] == labels[1] != labels[2])
    True
    """
    problem = Problem(w, init, record, hard)
    problem.reset_start()
    start, other, _ = problem.edges.select_edges(problem.edges.weight > 0)
    labels = np.full(problem.n, -1)
    for centre in np.random.default_rng(seed).permutation(problem.n).tolist():
        if labels[centre] < 0:
            neighbours = other[start[centre] : start[centre + 1]]
            free = neighbours[labels[neighbours] < 0]
            labels[centre] = labels[free] = centre
            if len(free):
                problem.record("pivot", free, centre)
    return problem.build_result(labels)
