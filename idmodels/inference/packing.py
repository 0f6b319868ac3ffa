"""A graph read as plain tables, with no use made of partitions."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np

from idmodels.graph import FactorGraph, Hits
from idmodels.graph.errors import InfeasibleError, UnsupportedGraphError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.logspace import IMPOSSIBLE

MAX_HITS = 2_000_000


def unroll_plain_hits(graph: FactorGraph) -> tuple[Ints, list[Hits]]:
    """The number of states of each variable, and every hit of every template."""
    if max(sum(graph.counts().values()), len(graph.variables)) > MAX_HITS:
        raise UnsupportedGraphError(f"past the limit of {MAX_HITS:,} plain tables: {graph!r}")
    hits = [h for template in graph.templates for h in graph.unroll_hits(template) if len(h.scopes)]
    if any(not h.scopes.shape[1] and np.isinf(h.tables).any() for h in hits):
        raise InfeasibleError(IMPOSSIBLE)
    return graph.variables.get_sizes(np.arange(len(graph.variables))), hits


class PackedHits(NamedTuple):
    """Hits of many shapes, laid end to end for compiled code.

    Hit h has the edges ``start[h]:start[h + 1]``. Its log-potential at a state is
    ``values[offset[h] + sum of state[variable[e]] * stride[e] over its edges e]``.
    """

    start: Ints
    variable: Ints
    stride: Ints
    offset: Ints
    values: Floats


def pack_hits(factors: Sequence[Hits]) -> PackedHits:
    """Lay hits end to end."""
    arities, strides, offsets, filled = [0], list[int](), [np.zeros(0, dtype=np.int64)], 0
    for scopes, tables, which in factors:
        steps = [*accumulate(tables.shape[:0:-1], mul, initial=1)]
        arities += [scopes.shape[1]] * len(scopes)
        strides += steps[-2::-1] * len(scopes)
        offsets.append(filled + which * steps[-1])
        filled += tables.size
    return PackedHits(
        np.cumsum(arities),
        np.concatenate([offsets[0], *(hits.scopes.ravel() for hits in factors)]),
        np.array(strides, dtype=np.int64),
        np.concatenate(offsets),
        np.concatenate([np.zeros(0), *(hits.tables.ravel() for hits in factors)]),
    )
