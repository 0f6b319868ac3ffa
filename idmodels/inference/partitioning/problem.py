"""What all the algorithms share: the starting point, hard constraints and the record."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from idmodels.inference.partitioning.signed import (
    Edges,
    Labels,
    Weights,
    contract_graph,
)
from idmodels.inference.partitioning.trace import MAX_STEPS, Recorder, SearchResult
from idmodels.partition import renumber_labels


class Problem:
    """A signed graph to partition, with each chain of must-links contracted to one node.

    The parameters are those of `local_search`.

    Attributes
    ----------
    w, edges, n
        The contracted graph, which is the one that the algorithms see.
    node
        The node of each mention.
    start
        The starting labels of the nodes, which break no constraint.
    """

    def __init__(self, w: Weights, init: ArrayLike | None, record: bool, hard: float) -> None:
        self.w, self.edges, self.n = w, Edges.from_matrix(w), w.shape[0]
        self.node = np.arange(self.n)
        labels = self.node if init is None else np.asarray(init)
        if labels.shape != (self.n,):
            raise ValueError(f"init needs one label for each of the {self.n} mentions")
        self.recorder = Recorder(w, labels) if record else None
        self.steps = 0
        self.forbidden = np.zeros((2, 0), dtype=int)
        self._contract_constraints(hard)
        self.start = np.arange(self.n, dtype=np.uint32)
        if init is not None:
            self.start[self.node] = renumber_labels(labels)
            self.start = self.edges.label_components(self._enforce_constraints(self.start))
        if self.recorder:
            self._members = np.split(np.argsort(self.node), np.bincount(self.node).cumsum())
            self.recorder.move_to(self.start[self.node], "constraint" if init is None else None)

    def reset_start(self) -> None:
        """Begin from singletons, as an algorithm that builds each entity afresh must."""
        if self.recorder:
            self.recorder.move_to(self.node, "split")

    def record(self, kind: str | None, nodes: Iterable[int], host: int | None) -> None:
        """Record that nodes join `host`, or a new entity. In a merge their entities come along."""
        if self.recorder is None:
            return
        self.steps += 1
        if self.steps <= MAX_STEPS:
            mentions = [int(i) for node in nodes for i in self._members[node]]
            if kind == "merge":
                mentions = list(self.recorder.get_entity(mentions[0]))
            self.recorder.move(mentions, None if host is None else self._members[host][0], kind)

    def build_result(self, labels: Labels) -> SearchResult:
        """The result for these labels of the nodes, with the record brought up to it."""
        feasible = self._enforce_constraints(labels)
        if self.recorder is None:
            return SearchResult(feasible[self.node].astype(np.int64), None, 0)
        self.recorder.move_to(labels[self.node])
        self.recorder.move_to(feasible[self.node], "constraint")
        dropped = max(self.steps - MAX_STEPS, 0)
        return SearchResult(feasible[self.node].astype(np.int64), self.recorder.moves, dropped)

    def _contract_constraints(self, hard: float) -> None:
        edges = self.edges
        if hard == np.inf:
            return
        node = renumber_labels(edges.select_edges(edges.weight >= hard).label_components())
        cannot_links = edges.select_edges(edges.weight <= -hard)
        if cannot_links.find_inner_edges(node).any():
            return
        if node.max(initial=-1) + 1 < self.n:
            self.node, self.w = node, contract_graph(self.w, node)
            self.edges, self.n = Edges.from_matrix(self.w), self.w.shape[0]
        self.forbidden = np.array(
            [cannot_links.repeat_by_source(self.node), self.node[cannot_links.other]]
        )

    def _enforce_constraints(self, labels: Labels) -> Labels:
        """Where a cannot-link is broken, its later node leaves to be an entity of its own."""
        first, second = self.forbidden
        broken = (labels[first] == labels[second]) & (first < second)
        if not broken.any():
            return labels
        labels = renumber_labels(labels)
        labels[second[broken]] = self.n + second[broken]
        return self.edges.label_components(labels)
