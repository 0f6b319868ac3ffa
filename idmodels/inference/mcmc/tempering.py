"""Parallel tempering: replicas at neighboring temperatures exchange their states.

If the score is a sum over entities, they exchange one region at a time. A region is a smallest set
of mentions that holds whole entities of both partitions. The exchange leaves the regions as they
were, so it is its own reverse, and a long document needs no more temperatures than its parts do.
"""

from typing import NamedTuple

import numpy as np

from idmodels._kernel import jit
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.partitioning.signed import find_root, unite_sets

MAX_REJECTION_RATE = 0.6


class Replicas(NamedTuple):
    """One state for each temperature, coldest first."""

    betas: Floats
    rows: Ints  # the labels; if the target is joint, each mention's values; the free variables
    energies: Floats  # each mention's share of the tempered score; last, the residual factors
    rejections: Floats  # by replica and mention, the sum of rejection probabilities


@jit
def exchange_replicas(
    replicas: Replicas, cold: int, is_regional: bool, regions: Ints, gains: Floats
) -> None:
    """Propose exchanges between the replicas `cold` and ``cold + 1``."""
    rows, energies, hot = replicas.rows, replicas.energies, cold + 1
    n = energies.shape[1] - 1
    for replica in (cold, hot):  # label each entity by its first mention
        for i in range(n - 1, -1, -1):
            regions[rows[replica, i]] = i
        for i in range(n):
            rows[replica, i] = regions[rows[replica, i]]
    for i in range(n + 1):
        regions[i], gains[i] = i * is_regional, 0.0
    for i in range(n):
        unite_sets(regions, i, rows[cold, i])
        unite_sets(regions, i, rows[hot, i])
    for i in range(n + 1):
        gains[find_root(regions, i)] += energies[hot, i] - energies[cold, i]

    for i in range(n + 1):  # a region's first mention decides for it
        if regions[i] == i:
            log_ratio = (replicas.betas[cold] - replicas.betas[hot]) * gains[i]
            gains[i] = np.random.random() < np.exp(log_ratio)
        replicas.rejections[cold, i] += 1 - gains[regions[i]]
    for column in range(rows.shape[1]):
        if gains[regions[min(column, n)]]:
            rows[cold, column], rows[hot, column] = rows[hot, column], rows[cold, column]


def equalize_swap_rates(betas: Floats, rejection_rates: Floats, max_count: int) -> Floats:
    """Return at most `max_count` betas whose neighbors have equal rates (Syed and others 2022)."""
    barrier = np.append(0, (rejection_rates + 1e-3).cumsum())
    count = min(max_count, int(2 * barrier[-1]) + 3)
    marks = np.linspace(0, min(barrier[-1], MAX_REJECTION_RATE * (count - 1)), count)
    return np.exp(np.interp(marks, barrier, np.log(betas)))
