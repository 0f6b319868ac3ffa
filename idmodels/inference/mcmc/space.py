"""The states of a chain on one graph, seen from Python."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import FactorGraph
from idmodels.graph.variables import PAIR, Ints
from idmodels.inference.layout import MAX_DENSE_MENTIONS
from idmodels.inference.logspace import compute_hard_weight, get_max_finite
from idmodels.inference.mcmc.block_gibbs import Blocks
from idmodels.inference.mcmc.target import (
    SparseRows,
    build_neighbors,
    build_residual_factors,
    build_target,
)
from idmodels.inference.packing import unroll_plain_hits
from idmodels.inference.partition_score import PartitionScore, build_membership
from idmodels.partition import renumber_labels

Block = tuple[int, ...]
MAX_JOINED_MENTIONS = 200  # in a component that a chain may start with as one entity
MIXTURE_START_COUNT = 4


class StateSpace:
    """The `Target` of a score over partitions, or of any other graph's plain variables.

    Attributes
    ----------
    free
        The graph's numbers of the variables that belong to no entity.
    size
        The number of mentions and free variables.
    hard
        The finite weight that stands for infinity.
    """

    def __init__(self, source: PartitionScore | FactorGraph, is_joint: bool = False) -> None:
        if isinstance(source, PartitionScore):
            terms, self.free, self.hard = source, source.free, source.hard
            state_counts, hits = terms.graph.nodes.get_sizes(terms.free), terms.residual_hits
        else:
            terms, (state_counts, hits) = PartitionScore(FactorGraph({})), unroll_plain_hits(source)
            mass = sum(get_max_finite(each.tables) * len(each.scopes) for each in hits)
            self.free, self.hard = np.arange(len(state_counts)), compute_hard_weight(mass)
        self.terms, self.n, self.neighbors = terms, terms.graph.n, build_neighbors(terms)
        factors = build_residual_factors(terms, hits, state_counts, self.hard)
        self.target = build_target(terms, self.neighbors, factors, is_joint)
        self.size = self.n + len(self.free)
        self.group_count = len(terms.groups) * self.target.is_joint
        self.idle_buffers: list[Any] = []  # of chains: see `borrow_buffers`

    def with_parameters(self, values: Mapping[str, float]) -> "StateSpace":
        """Return the space with the graph's parameters fixed at `values`."""
        terms, other = self.terms.with_parameters(values), copy(self)
        if self.terms.has_pair_parameters:
            other = StateSpace(terms, self.target.is_joint)
        other.terms, other.idle_buffers = terms, self.idle_buffers
        other.target = other.target._replace(entity=terms.entity)
        return other

    @property
    def is_large_mixture(self) -> bool:
        """True if a sweep from singletons would score too many entities for each mention."""
        return self.target.is_mixture and self.n > MAX_DENSE_MENTIONS

    @property
    def max_potential(self) -> float:
        """The largest magnitude of a log-potential that tempering has to flatten."""
        target = self.target
        entries = target.entity.entries["value"].clip(-np.inf if target.is_joint else -30)
        has_formulas = self.terms.functions or self.terms.emissions or self.terms.on_partition
        arrays = target.pair_weights.values, target.factors.cells, entries
        return max(*map(get_max_finite, arrays), self.hard * bool(has_formulas))

    def list_extremes(self) -> list[Ints]:
        """Return two partitions: all singletons, and each small component as one entity.

        A large mixture starts from one entity or a few, which its moves then split.
        """
        if self.is_large_mixture:
            return [np.zeros(self.n, dtype=np.int64), np.arange(self.n) % MIXTURE_START_COUNT]
        sites, singletons = self.target.sites, np.arange(self.n)
        is_small = sites["component_size"] <= MAX_JOINED_MENTIONS
        first = self.target.order[sites["component_start"]]
        return [singletons, np.where(is_small, first, singletons)]

    def create_row(self, labels: Ints, rng: np.random.Generator) -> Ints:
        """Return a partition as a row, with its entities' best values and random variables."""
        labels, values = renumber_labels(labels), []
        if self.group_count:
            tables = self.terms.build_entity_tables(build_membership(labels))
            values = [tables[:, g.columns].argmax(axis=1)[labels] for g in self.terms.groups]
        variables = rng.integers(self.target.factors.state_counts)
        return np.concatenate([labels, *values, variables]).astype(np.int32)

    def read_variable(self, rows: Ints, number: int) -> Ints:
        """Return the state index of the graph's variable `number` in each of `rows`."""
        n = self.n
        if n:
            family, i, j = self.terms.graph.nodes.locate_node(number)
            if family == PAIR:
                return (rows[..., i] == rows[..., j]).astype(int)
            for g, group in enumerate(self.terms.groups):
                if family in group.values:
                    return group.values[family][rows[..., n + g * n + i]]
        return rows[..., n + self.group_count * n + self.free.searchsorted(number)]

    def build_blocks(self, blocks: Iterable[Block]) -> Blocks:
        """Return each single mention, and then `blocks`, as block Gibbs reads them."""
        blocks = [*blocks]
        bounds = np.append(np.arange(self.n), np.cumsum([self.n, *map(len, blocks)]))
        mentions = np.append(np.arange(self.n), [i for block in blocks for i in block])
        members = csr_array((np.ones(len(mentions)), mentions, bounds), (len(bounds) - 1, self.n))
        weights = SparseRows.from_matrix(members @ self.neighbors)
        return Blocks(SparseRows.from_matrix(members), weights)
