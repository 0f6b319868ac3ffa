"""Which triangles and pairs take part in BP.

570 mentions have 31 million triangles. One moves a belief only if two of its sides are likely
links, so a large graph keeps each mention's strongest links and the triangles that they span.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from idmodels._arrays import sort_unique
from idmodels.graph.variables import Ints

KEPT_TRIANGLES = 60_000  # about how many a larger graph keeps
MIN_LINKS = 10
MIN_LINK_WEIGHT = -7.0  # a weight below which a link spans no triangle


class Active(NamedTuple):
    """The pairs and triples of mentions that BP updates.

    Attributes
    ----------
    links, corners
        Two rows of mentions, and three.
    strongest
        For each mention, the other ends of its kept links, padded with -1; or None for all.
    """

    links: Ints
    corners: Ints
    strongest: Ints | None = None


def count_triples(component: Ints) -> int:
    """Return the number of triangles inside the components."""
    sizes = np.bincount(component).astype(float)
    return round(sizes * (sizes - 1) @ (sizes - 2) / 6)


def select_all(component: Ints) -> Active:
    """Return all pairs and all triples of mentions that share a component."""
    mentions = np.argsort(component, kind="stable")
    end = component[mentions].searchsorted(component[mentions], side="right")
    pairs = _extend_tuples(np.arange(len(mentions))[None], end)
    return Active(mentions[pairs], mentions[_extend_tuples(pairs, end)])


def _extend_tuples(rows: Ints, end: Ints) -> Ints:
    """Each column, once for each position between its last one and that one's `end`."""
    counts = end[rows[-1]] - rows[-1] - 1
    rows = rows.repeat(counts, axis=1)
    return np.vstack(
        [rows, end[rows[-1]] + np.arange(rows.shape[1]) - counts.cumsum().repeat(counts)]
    )


def select_strongest(w: csr_array, max_triangles: int) -> Active:
    """Each mention's strongest links, and the triangles that two of them span."""
    n, (rows, columns) = w.shape[0], w.tocoo().coords
    budget = min(KEPT_TRIANGLES, max_triangles / 4)
    count = max(MIN_LINKS, int(np.sqrt(2 * budget / max(len(np.unique(rows)), 1))))
    likely = (w.data > MIN_LINK_WEIGHT) & (rows != columns)
    rows, columns = rows[likely], columns[likely]
    order = np.lexsort((np.abs(rows - columns), -w.data[likely], rows))
    rank = np.arange(len(rows)) - rows.searchsorted(rows)
    strongest = np.full((n, count), -1)
    strongest[rows[rank < count], rank[rank < count]] = columns[order][rank < count]

    i, column = np.nonzero(strongest >= 0)
    links = _find_distinct_sets([i, strongest[i, column]], n)
    first, second = np.triu_indices(count, 1)
    i, column = np.nonzero(strongest[:, second] >= 0)
    corners = _find_distinct_sets([i, strongest[i, first[column]], strongest[i, second[column]]], n)
    return Active(links, corners, strongest)


def _find_distinct_sets(rows: list[Ints], n: int) -> Ints:
    """The different sets of mentions among the columns, each in order."""
    shape = (n,) * len(rows)
    keys = sort_unique(np.ravel_multi_index(tuple(np.sort(rows, axis=0)), shape))
    return np.array(np.unravel_index(keys, shape))
