"""Greedy merging."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from idmodels._kernel import jit
from idmodels.inference.partitioning.problem import Problem
from idmodels.inference.partitioning.signed import (
    Edges,
    Labels,
    Weights,
    contract_graph,
    find_root,
)
from idmodels.inference.partitioning.trace import SearchResult
from idmodels.partition import renumber_labels


def greedy(
    w: Weights,
    seed: int = 0,
    init: ArrayLike | None = None,
    record: bool = False,
    hard: float = np.inf,
) -> SearchResult:
    """Merge the two entities with the largest total weight between them, while that is positive.

    A merge is never undone. Nothing is random, so `seed` has no effect. The arguments are those of
    `local_search`.

    >>> from scipy.sparse import csr_array
    >>> w = csr_array([[0.0, 3, -4], [3, 0, 2], [-4, 2, 0]])
    >>> greedy(w, record=True).moves
    [Step(kind='merge', mentions=(1,), to=0, gain=3.0)]
    """
    problem = Problem(w, init, record, hard)
    member, entity = np.unique(problem.start, return_inverse=True)
    n = len(member)
    rows = _Rows.from_edges(
        Edges.from_matrix(problem.w if n == problem.n else contract_graph(problem.w, entity))
    )
    # Each entity queues its best merge, and queues another when it or its partner has changed.
    changes = [0] * n
    candidates = [(-np.inf, a, a, 0, -1) for a in range(n)]
    while candidates:
        _, a, b, seen_a, seen_b = heapq.heappop(candidates)
        if seen_a != changes[a]:
            continue
        if seen_b == changes[b]:
            a, b = min(a, b), max(a, b)
            problem.record("merge", [member[b]], member[a])
            _merge_rows(rows, a, b)
            changes[a] += 1
            changes[b] += 1
        gain, b = _find_best_merge(*rows, a)
        if gain > 0:
            heapq.heappush(candidates, (-gain, a, b, changes[a], changes[b]))
    labels = rows.parent
    while (labels != labels[labels]).any():
        labels = labels[labels]
    return problem.build_result(renumber_labels(labels)[entity])


class _Rows(NamedTuple):
    """Each entity's edges as a linked list, so that a merge only has to join two lists."""

    head: NDArray[np.int64]
    tail: NDArray[np.int64]
    next_edge: NDArray[np.int64]
    other: NDArray[np.uint32]
    weight: NDArray[np.float64]
    parent: NDArray[np.uint32]
    slot: NDArray[np.int64]

    @classmethod
    def from_edges(cls, edges: Edges) -> "_Rows":
        start, n = edges.start.astype(np.int64), len(edges.start) - 1
        filled = start[:-1] < start[1:]
        head, tail = np.where(filled, start[:-1], -1), start[1:] - 1
        next_edge = np.arange(1, start[-1] + 1)
        next_edge[tail[filled]] = -1
        parent, slot = np.arange(n, dtype=np.uint32), np.full(n, -1)
        return cls(head, tail, next_edge, edges.other.copy(), edges.weight.copy(), parent, slot)


def _merge_rows(rows: _Rows, a: int, b: int) -> None:
    rows.parent[b] = a
    rows.next_edge[rows.tail[a]] = rows.head[b]
    rows.tail[a] = rows.tail[b]


@jit(cache=True)
def _find_best_merge(
    head: NDArray,
    tail: NDArray,
    next_edge: NDArray,
    other: Labels,
    weight: NDArray,
    parent: Labels,
    slot: NDArray,
    a: int,
) -> tuple[float, int]:
    """The largest gain of a merge with `a`, and the partner. Sums `a`'s edges to one an entity."""
    e, last = head[a], -1
    while e >= 0:
        b = find_root(parent, other[e])
        if slot[b] >= 0:
            weight[slot[b]] += weight[e]
            next_edge[last] = next_edge[e]
        else:
            slot[b], other[e], last = e, b, e
        e = next_edge[e]
    e, tail[a], gain, partner = head[a], last, 0.0, a
    while e >= 0:
        slot[other[e]] = -1
        if other[e] != a and weight[e] > gain:
            gain, partner = weight[e], other[e]
        e = next_edge[e]
    return gain, partner
