"""Separation: finding the constraints that a solution of the relaxed programme violates."""

import time
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from idmodels._kernel import jit
from idmodels.inference.partitioning.signed import Edges, Labels, Weights

SLACK = 1e-6
CYCLES_PER_MENTION, STARS_PER_MENTION = 5, 3  # in one round


class Cuts(NamedTuple):
    """Constraints as inequalities, `matrix @ x >= least`; `x` is 1 on the edges disagreed with."""

    matrix: sparse.csr_array
    lower_bounds: NDArray[np.float64]

    @classmethod
    def stack(cls, *parts: "Cuts") -> "Cuts":
        matrices, leasts = zip(*parts, strict=True)
        return cls(sparse.vstack(matrices, format="csr"), np.concatenate(leasts))

    def select_tight(self, x: NDArray) -> "Cuts":
        """The cuts that `x` meets with almost nothing to spare."""
        keep = self.matrix @ x < self.lower_bounds + 0.01
        return Cuts(self.matrix[keep], self.lower_bounds[keep])


class Separation:
    """Finds cuts that a solution `x` violates. Every search stops at the deadline."""

    def __init__(self, w: Weights, deadline: float) -> None:
        pairs = sparse.triu(w, 1, format="coo")
        pairs.eliminate_zeros()
        self.first, self.second, self.weight = pairs.row, pairs.col, pairs.data
        self.n, self.deadline, self.rng = w.shape[0], deadline, np.random.default_rng(0)
        self.number = self._number_edges(self.weight != 0)

    def build_graph(self, keep: NDArray[np.bool_], values: NDArray) -> Weights:
        """Some of the edges, in both directions, with new values."""
        ends = self.first[keep], self.second[keep]
        upper = sparse.csr_array((values[keep], ends), (self.n, self.n))
        return upper + upper.T

    def find_disagreements(self, labels: Labels) -> NDArray[np.bool_]:
        """For each edge, whether this partition disagrees with it."""
        return (labels[self.first] == labels[self.second]) != (self.weight > 0)

    def find_triangles(self, x: NDArray, is_violated: NDArray[np.bool_]) -> tuple[Cuts, float]:
        """Triangles with one negative edge, and a lower bound on any partition's disagreement.

        To prove the best known partition best, each holds exactly one edge that `is_violated`.
        Each takes from its three edges as much weight as they all have left, which keeps the
        triangles few; and no partition loses less than was taken.
        """
        start, other, _ = Edges.from_matrix(self.number)
        number, left = self.number.data - 1, np.abs(self.weight)
        graph = start, other, number, self.weight < 0, is_violated, x, left
        found, count, side = np.empty((len(x), 3), np.int64), 0, np.full(self.n, -1)
        for i in self._until_deadline(
            self.rng.permutation(np.unique(self.first[is_violated])).tolist()
        ):
            count = _pack_triangles(*graph, side, found, count, i, self.rng.integers(self.n))
        cuts = self._build_cuts(
            [np.repeat(np.arange(count), 3)], [found[:count].ravel()], np.ones(count)
        )
        return cuts, (np.abs(self.weight) - left)[is_violated].sum()

    def find_cycles(self, x: NDArray) -> Cuts:
        """Cycles of a negative edge and a positive path. If `x` violates any, some are found."""
        from scipy.sparse.csgraph import dijkstra

        size, negative, most = np.abs(self.weight), self.weight < 0, CYCLES_PER_MENTION * self.n
        ties = 1e-9 * (1 + self.rng.random(len(x)) / (0.1 + size / np.median(size)))
        lengths = self.build_graph(
            ~negative, x + ties
        )  # of equal paths, prefer short and heavy ones
        rows, edges, count = [], [], 0
        sources = self.rng.permutation(np.unique(self.first[negative]))
        for some in self._until_deadline(
            np.array_split(sources, len(sources) * len(x) // 4_000_000 + 1)
        ):
            distance, previous = dijkstra(lengths, indices=some, return_predecessors=True, limit=1)
            tree_of = np.full(self.n, -1)
            tree_of[some] = np.arange(len(some))
            edge = np.flatnonzero(negative & (tree_of[self.first] >= 0))
            total = x[edge] + distance[tree_of[self.first[edge]], self.second[edge]]
            worst = np.argsort(total + 0.3 * self.rng.random(len(edge)))
            edge = edge[worst[total[worst] < 1 - SLACK][: most - count]]
            row, count = count + np.arange(len(edge)), count + len(edge)
            tree, node = tree_of[self.first[edge]], self.second[edge]
            rows.append(row)
            edges.append(edge)
            while (going := previous[tree, node] >= 0).any():  # walk all the paths back at once
                row, tree, node = row[going], tree[going], node[going]
                rows.append(row)
                edges.append(self.number[node, previous[tree, node]] - 1)
                node = previous[tree, node]
            if count == most:
                break
        return self._build_cuts(rows, edges, np.ones(count))

    def find_stars(self, x: NDArray) -> Cuts:
        """Stars: a mention and k positive neighbors that repel each other cost k - 1 edges."""
        positive = self._number_edges((self.weight > 0) & (x < 1 - SLACK))
        negative, rows, edges = self._number_edges(self.weight < 0), [], []
        lower_bounds: list[float] = []
        for centre in self._until_deadline(np.flatnonzero(np.diff(positive.indptr) > 2)):
            row = slice(*positive.indptr[centre : centre + 2])
            neighbors, spokes = positive.indices[row][:500], positive.data[row][:500] - 1
            rims = negative[neighbors][:, neighbors].toarray() - 1
            cost = np.where(rims < 0, np.inf, x[rims])
            for noise in self.rng.uniform(0.5, 1, (STARS_PER_MENTION, len(spokes))):
                gain, chosen = 1 - x[spokes], []
                while gain[best := (gain * noise).argmax()] > SLACK:
                    chosen.append(best)
                    gain = gain - cost[best]
                rim = rims[np.ix_(chosen, chosen)][np.triu_indices(len(chosen), 1)]
                star = np.concatenate([spokes[chosen], rim])
                if x[star].sum() < len(chosen) - 1.01:
                    rows.append(np.full(len(star), len(lower_bounds)))
                    edges.append(star)
                    lower_bounds.append(len(chosen) - 1.0)
        return self._build_cuts(rows, edges, np.array(lower_bounds))

    def _number_edges(self, keep: NDArray[np.bool_]) -> Weights:
        """A graph that holds each kept edge's number plus 1."""
        return self.build_graph(keep, np.arange(len(keep)) + 1)

    def _until_deadline(self, items: Iterable[Any]) -> Iterator[Any]:
        return takewhile(lambda _: time.monotonic() < self.deadline, items)

    def _build_cuts(self, rows: list[NDArray], edges: list[NDArray], lower_bounds: NDArray) -> Cuts:
        row, edge = (np.concatenate([np.zeros(0, int), *parts]) for parts in (rows, edges))
        shape = len(lower_bounds), len(self.weight)
        return Cuts(sparse.csr_array((np.ones(len(row)), (row, edge)), shape), lower_bounds)


@jit(cache=True)
def _pack_triangles(
    start: NDArray,
    other: NDArray,
    number: NDArray,
    negative: NDArray,
    is_violated: NDArray,
    x: NDArray,
    left: NDArray,
    side: NDArray,
    found: NDArray,
    count: int,
    i: int,
    offset: int,
) -> int:
    """Add the triangles (i, j, k) on wrong edges (i, j) to `found`, and return the new count."""
    for e in range(start[i], start[i + 1]):
        side[other[e]] = number[e]
    for e in range(start[i], start[i + 1]):
        j, ij = other[e], number[e]
        degree = np.int64(start[j + 1] - start[j]) if j > i and is_violated[ij] else 0
        for step in range(degree):
            f = start[j] + (offset + 97 * int(j) + step) % degree
            ik, jk = side[other[f]], number[f]
            if (
                ik < 0
                or is_violated[ik]
                or is_violated[jk]
                or int(negative[ij]) + negative[ik] + negative[jk] != 1
            ):
                continue
            taken = min(left[ij], left[ik], left[jk])
            if taken > 0 and x[ij] + x[ik] + x[jk] < 1 - SLACK:
                for corner, edge in enumerate((ij, ik, jk)):
                    found[count, corner] = edge
                    left[edge] -= taken
                count += 1
            if left[ij] == 0:
                break
    for e in range(start[i], start[i + 1]):
        side[other[e]] = -1
    return count
