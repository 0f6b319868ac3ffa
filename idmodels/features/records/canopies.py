"""Canopies (McCallum, Nigam and Ungar): the groups of rows that are compared pair by pair.

Theirs overlap. Ours are disjoint, so that each is a complete graph which can be solved by itself.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from idmodels._arrays import sort_unique
from idmodels.partition import Partition, renumber_labels

Ints = NDArray[np.int64]

MAX_COMPLETE_ROWS, MAX_PAIRS = (
    300,
    1_000_000,
)  # rows in a canopy, and pairs in all, up to which all are compared


@dataclass(frozen=True, eq=False, repr=False)
class Canopies:
    """Which rows of a table are compared.

    Attributes
    ----------
    labels
        Each row's canopy. Rows of different canopies are never put together.
    first, second
        The candidate pairs, in order. In all but very large canopies, these are all the pairs.
    """

    labels: Ints
    first: Ints
    second: Ints

    def recall(self, gold: Partition) -> float:
        """The share of the true pairs that lie within one canopy."""
        truth = np.asarray(gold)
        kept = np.unique(truth * len(truth) + self.labels, return_counts=True)[1]
        true = _count_pairs(np.bincount(truth)).sum()
        return float(_count_pairs(kept).sum() / true) if true else 1.0

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows in each canopy."""
        return np.bincount(self.labels)

    def __repr__(self) -> str:
        largest = f"of up to {self.sizes.max(initial=0):,} rows"
        return f"<{len(self.sizes):,} canopies {largest}: {len(self.first):,} candidate pairs>"


def merge_groups(sizes: Ints, a: Ints, b: Ints, limit: Ints) -> Ints:
    """Merge groups of these sizes along each link in turn, unless that passes the link's limit."""
    leader, size = list(range(len(sizes))), sizes.tolist()

    def find_root(i: int) -> int:
        while leader[i] != i:
            leader[i] = leader[leader[i]]
            i = leader[i]
        return i

    for i, j, most in zip(a.tolist(), b.tolist(), limit.tolist(), strict=True):
        i, j = find_root(i), find_root(j)
        if i != j and size[i] + size[j] <= most:
            leader[j], size[i] = i, size[i] + size[j]
    return renumber_labels([*map(find_root, range(len(size)))])


def list_inner_pairs(labels: Ints) -> Ints:
    """Every pair within each canopy, smallest canopies first, as far as the limits allow."""
    sizes = np.bincount(labels)
    rows, starts = np.argsort(labels, kind="stable"), sizes.cumsum() - sizes
    pairs, budget = [np.zeros((2, 0), dtype=np.int64)], max(MAX_PAIRS, 10 * len(labels))
    for size in np.unique(sizes[sizes <= MAX_COMPLETE_ROWS]):
        budget -= _count_pairs(sizes[sizes == size]).sum()
        if budget >= 0:
            cell_indices = np.array(np.triu_indices(size, 1))[:, :, None] + starts[sizes == size]
            pairs.append(rows[cell_indices.reshape(2, -1)])
    return np.hstack(pairs)


def sort_pairs(i: Ints, j: Ints) -> tuple[Ints, Ints]:
    """The pairs of two different rows, each once, sorted, and with the earlier row first."""
    keys = sort_unique((np.minimum(i, j) << 32 | np.maximum(i, j))[i != j])
    return keys >> 32, keys & 0xFFFFFFFF


def _count_pairs(sizes: Ints) -> Ints:
    return sizes * (sizes - 1) // 2
