"""A signed graph: a positive weight favors a link between two mentions, and a negative one not."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from idmodels._kernel import jit

Weights: TypeAlias = sparse.csr_array
Labels: TypeAlias = NDArray[np.integer]


class Edges(NamedTuple):
    """The graph as kernels read it: mention `i` has the edges `start[i]` to `start[i + 1]`.

    Indices are unsigned, which spares compiled code the check for a negative one.
    """

    start: NDArray[np.uint32]
    other: NDArray[np.uint32]
    weight: NDArray[np.float64]

    @classmethod
    def from_matrix(cls, w: Weights) -> "Edges":
        start, other = (np.require(a, np.int32, ["C", "W"]) for a in (w.indptr, w.indices))
        return cls(
            start.view(np.uint32), other.view(np.uint32), np.require(w.data, float, ["C", "W"])
        )

    def repeat_by_source(self, values: NDArray) -> NDArray:
        """For each edge, the value of the mention whose row holds it."""
        return np.repeat(values, np.diff(self.start))

    def find_inner_edges(self, labels: Labels) -> NDArray[np.bool_]:
        """For each edge, whether it lies inside an entity."""
        return self.repeat_by_source(labels) == labels[self.other]

    def score(self, labels: Labels) -> float:
        """The sum of the weights of the pairs that are together."""
        return float(self.weight[self.find_inner_edges(labels)].sum() / 2)

    def select_edges(self, keep: NDArray[np.bool_]) -> "Edges":
        """The same mentions with some of the edges."""
        kept = np.flatnonzero(keep)
        start = np.searchsorted(kept, self.start).astype(np.uint32)
        return Edges(start, self.other[kept], self.weight[kept])

    def label_components(self, labels: Labels | None = None) -> NDArray[np.uint32]:
        """Split each entity, or the whole graph, into the parts that positive edges connect.

        No positive edge is cut, so the score cannot fall. A part's label is its first mention.
        """
        parent = np.arange(len(self.start) - 1, dtype=np.uint32)
        _connect_components(
            self, np.zeros_like(parent) if labels is None else labels.astype(np.uint32), parent
        )
        return parent


def contract_graph(w: Weights, group: Labels) -> Weights:
    """The graph with one node for each of the groups 0, 1, ..., and their weights summed."""
    pairs, size = w.tocoo(), int(group.max()) + 1
    first, second = group[pairs.row], group[pairs.col]
    between = first != second
    return sparse.csr_array((pairs.data[between], (first[between], second[between])), (size, size))


@jit(forceinline=True)
def find_root(parent: Labels, i: int) -> int:
    """The representative of `i` in a union-find forest."""
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@jit(forceinline=True)
def unite_sets(parent: Labels, i: int, j: int) -> None:
    """Join two trees of a union-find forest. The earlier root stays a root."""
    i, j = find_root(parent, i), find_root(parent, j)
    parent[max(i, j)] = min(i, j)


@jit(cache=True)
def _connect_components(edges: Edges, labels: Labels, parent: Labels) -> None:
    for i in range(len(labels)):
        for e in range(edges.start[i], edges.start[i + 1]):
            j = edges.other[e]
            if (parent[j] != parent[i]) & (labels[j] == labels[i]) & (edges.weight[e] > 0):
                unite_sets(parent, parent[i], j)
    for i in range(len(labels)):
        parent[i] = parent[parent[i]]
