"""Exact inference: by subsets where scores add up over clusters, else by enumeration."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import EntityGraph, FactorGraph, Hits
from idmodels.graph.errors import InfeasibleError
from idmodels.graph.variables import PAIR, Floats, Ints, PairNodes
from idmodels.inference.conditional import find_best_state
from idmodels.inference.decoding import decode_beliefs
from idmodels.inference.elimination import Elimination
from idmodels.inference.enumeration import build_enumeration_graph, list_subsets
from idmodels.inference.logspace import IMPOSSIBLE
from idmodels.inference.ordering import TooWideError
from idmodels.inference.packing import unroll_plain_hits
from idmodels.inference.partition_score import PartitionScore
from idmodels.inference.posterior import Posterior
from idmodels.inference.queries import JointTable, expand_table
from idmodels.inference.subsets import MAX_MENTIONS, Subsets, sum_subsets
from idmodels.partition import Partition, enumerate_labels

MAX_ENUMERATED = 10
MAX_SUBSET_CELLS = 2**28
SAMPLES = 2_000
SAMPLES_FOR_QUESTIONS = 100_000


def infer_exactly(graph: FactorGraph, seed: int = 0, enumerate: bool = False) -> Posterior:
    """The true posterior. With `enumerate`, by listing every partition even if subsets would do."""
    if not graph.is_partition or not graph.n:
        return EliminationPosterior(graph, seed)
    return infer_from_terms(PartitionScore(graph), seed, enumerate)


def infer_from_terms(terms: PartitionScore, seed: int = 0, enumerate: bool = False) -> Posterior:
    """`infer_exactly`, for a graph of partitions whose terms are known."""
    graph = terms.graph
    largest = int(np.diff(graph.nodes.pairs.bounds).max())
    if largest > MAX_MENTIONS:
        raise TooWideError(
            f"exact inference reaches {MAX_MENTIONS} connected mentions and this graph has "
            f'{largest}; use method "mcmc" for probabilities or "search" for the best partition'
        )
    if enumerate or not terms.is_additive:
        return EnumerationPosterior(terms, seed)
    return SubsetPosterior(terms, seed)


class SubsetPosterior(Posterior):
    """The subset programme, run on each `component`: by default, those of the graph."""

    method, variant = "exact", "exact inference (subsets)"

    def __init__(self, terms: PartitionScore, seed: int, component: Ints | None = None) -> None:
        super().__init__(terms.graph, seed)
        self.terms = terms
        self._pairs = terms.graph.nodes.pairs if component is None else PairNodes(component)
        self.components = self._pairs.list_components()
        if 2 ** max(map(len, self.components)) * terms.layout.width > MAX_SUBSET_CELLS:
            raise TooWideError(
                f"{terms.layout.width - 1} attribute values are too many for exact inference on "
                'this many mentions; use method "mcmc"'
            )
        self.programs = [Subsets(self._score_subsets(mentions)) for mentions in self.components]
        if terms.restore_infinity(self.log_z) == -np.inf:
            raise InfeasibleError(IMPOSSIBLE)

    @property
    def log_z(self) -> float:
        return sum(program.log_z for program in self.programs) + self.terms.constant

    @cached_property
    def entity_counts(self) -> Floats:
        return reduce(np.convolve, [program.entity_counts() for program in self.programs])

    @cached_property
    def samples(self) -> list[Partition]:
        return [Partition(labels) for labels in self._draw_labels(SAMPLES)]

    @cached_property
    def state(self) -> dict[str, Hashable]:
        joint = [
            Subsets(self._score_subsets(c, at_best=True)).find_best_labels()
            for c in self.components
        ]
        return find_best_state(self.terms, self._join_labels(joint))

    def top(self, count: int = 5) -> list[tuple[Partition, float]]:
        found = {self.partition} | {partition for partition, _ in super().top(2 * count + 10)}
        ranked = [(p, float(np.exp(self.score(p) - self.log_z))) for p in found]
        return sorted(ranked, key=lambda item: (-item[1], item[0].labels))[:count]

    def _best_labels(self) -> Ints:
        return self._join_labels([program.find_best_labels() for program in self.programs])

    def _compute_pair_matrix(self) -> Floats:
        matrix = np.zeros((self.graph.n, self.graph.n))
        for members, program in zip(self.components, self.programs, strict=True):
            matrix[members[:, None], members] = program.pair_probabilities
        return matrix

    def _compute_marginal(self, number: int) -> Floats:
        pairs = self._pairs
        family, i, j = self.graph.nodes.locate_node(number)
        if family != PAIR:
            return super()._compute_marginal(number)
        c = pairs.component[i]
        if c != pairs.component[j]:
            return np.array([1.0, 0.0])
        p = self.programs[c].pair_probabilities[tuple(pairs.sorted_index[[i, j]] - pairs.bounds[c])]
        return np.array([1 - p, p])

    def _list_entities(self) -> Iterator[tuple[Any, Floats]]:
        for mentions, program in zip(self.components, self.programs, strict=True):
            for rows, members in self._iter_subsets(mentions):
                p = program.clusters[rows]
                yield members[np.flatnonzero(p > 1e-15)], p[p > 1e-15]

    def _iter_subsets(self, mentions: Ints) -> Iterator[tuple[slice, csr_array]]:
        """All subsets of some mentions, a batch at a time: their numbers, and their members."""
        for start in range(0, 2 ** len(mentions), 2**14):
            inside = list_subsets(len(mentions), start, min(start + 2**14, 2 ** len(mentions)))
            starts, bit = np.append(0, inside.sum(axis=1).cumsum()), np.nonzero(inside)[1]
            members = csr_array(
                (np.ones(len(bit)), mentions[bit], starts), (len(inside), self.graph.n)
            )
            yield slice(start, start + len(inside)), members

    def _score_subsets(self, mentions: Ints, at_best: bool = False) -> Floats:
        """The log-weight of each subset as one entity, its attributes summed out or at best."""
        terms, f = self.terms, np.zeros(2 ** len(mentions))
        w = (terms.w if len(mentions) == self.graph.n else terms.w[mentions][:, mentions]).toarray()
        for i in range(len(w)):
            f[2**i : 2 ** (i + 1)] = f[: 2**i] + sum_subsets(w[i, :i])
        for rows, members in self._iter_subsets(mentions) if terms.has_entity_terms else ():
            if at_best:
                starts = terms.entity.group_bounds[:-1]
                f[rows] += np.maximum.reduceat(terms.build_entity_tables(members), starts, 1).sum(
                    axis=1
                )
            else:
                f[rows] += terms.score_entities(members)
        return f

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        if self.graph.n <= MAX_ENUMERATED:
            return EnumerationPosterior(self.terms, self.seed)._get_weighted_labels()
        labels, counts = np.unique(
            self._draw_labels(SAMPLES_FOR_QUESTIONS), axis=0, return_counts=True
        )
        return labels, counts / counts.sum()

    def _draw_labels(self, count: int) -> Ints:
        rng = np.random.default_rng(self.seed)
        return self._join_labels([program.sample(count, rng) for program in self.programs])

    def _join_labels(self, parts: list[Ints]) -> Ints:
        labels = np.zeros((*parts[0].shape[:-1], self.graph.n), dtype=np.int64)
        for members, part in zip(self.components, parts, strict=True):
            labels[..., members] = members[part]
        return labels


class EnumerationPosterior(Posterior):
    """Every partition, scored one by one."""

    method, variant = "exact", "exact inference (enumeration)"

    def __init__(self, terms: PartitionScore, seed: int) -> None:
        super().__init__(terms.graph, seed)
        self.terms = terms
        if self.graph.n > MAX_ENUMERATED:
            names = [
                *dict.fromkeys(
                    [*terms.layout.residual_names, *(t.name for t in terms.on_partition)]
                )
            ]
            raise TooWideError(
                f"enumeration reaches {MAX_ENUMERATED} mentions and this graph has {self.graph.n}"
                + f", with the templates {names} that do not add up over entities" * bool(names)
                + '; use method "mcmc"'
            )
        labels, component = enumerate_labels(self.graph.n), self.graph.nodes.pairs.component
        for i, j in np.argwhere(component[:, None] < component):
            labels = labels[labels[:, i] != labels[:, j]]
        self.labels = labels
        self._solved = Elimination(*build_enumeration_graph(terms, labels)[:2])
        if terms.restore_infinity(self.log_z) == -np.inf:
            raise InfeasibleError(IMPOSSIBLE)

    @property
    def log_z(self) -> float:
        return self._solved.log_z

    @cached_property
    def samples(self) -> list[Partition]:
        labels, p = self._get_weighted_labels()
        rows = np.random.default_rng(self.seed).choice(len(p), SAMPLES, p=p)
        return [Partition(labels[row]) for row in rows]

    @cached_property
    def state(self) -> dict[str, Hashable]:
        joint = Elimination(
            *build_enumeration_graph(self.terms, self.labels, np.max)[:2], maximize=True
        )
        return find_best_state(self.terms, self.labels[joint.find_best_state()[0]])

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        return self.labels, self._solved.marginal(0)

    def _best_labels(self) -> Ints:
        return self.labels[self._solved.marginal(0).argmax()]

    def _compute_pair_matrix(self) -> Floats:
        return self._average_pairs(*self._get_weighted_labels())

    def _compute_marginal(self, number: int) -> Floats:
        if number not in self.terms.latent:
            return super()._compute_marginal(number)
        graph = build_enumeration_graph(self.terms, self.labels, also=[number])
        solved = self._solved if number in self.terms.free else Elimination(*graph[:2])
        return solved.marginal(int(graph.nodes.searchsorted(number)) + 1)

    def _get_joint_table(self, numbers: Sequence[int]) -> JointTable:
        latent = [number for number in numbers if number in self.terms.latent]
        if self.terms.is_additive or not latent:
            return super()._get_joint_table(numbers)
        graph = build_enumeration_graph(self.terms, self.labels, also=latent)
        positions, p = _compute_joint(*graph[:2], [0, *(graph.nodes.searchsorted(latent) + 1)])
        table = JointTable(self.labels[positions[:, 0]], positions[:, 1:], p)
        return expand_table(self.terms, table, latent, numbers)


def _compute_joint(sizes: Ints, factors: list[Hits], scope: Sequence[int]) -> tuple[Ints, Floats]:
    """The possible states of some variables, and the probability of each."""
    if not len(scope):
        return np.zeros((1, 0), dtype=np.int64), np.ones(1)
    clique = Hits.from_shared_table(np.array([scope]), np.broadcast_to(0.0, sizes[list(scope)]))
    p = Elimination(sizes, [*factors, clique]).marginal(*scope)
    return np.argwhere(p > 0), p[p > 0]


class EliminationPosterior(Posterior):
    """Variable elimination, for graphs whose states are not partitions."""

    method, variant = "exact", "exact inference (variable elimination)"

    def __init__(self, graph: FactorGraph, seed: int) -> None:
        super().__init__(graph, seed)
        self._sizes, self._factors = unroll_plain_hits(graph)
        if isinstance(graph, EntityGraph) and graph.n > 1:  # so that any two labels meet in a table
            every_pair = np.array(list(combinations(range(graph.n), 2)))
            self._factors.append(
                Hits.from_shared_table(every_pair, np.zeros((graph.size, graph.size)))
            )
        self._solved = Elimination(self._sizes, self._factors)
        if self.log_z == -np.inf:
            raise InfeasibleError(IMPOSSIBLE)

    @property
    def log_z(self) -> float:
        return self._solved.log_z

    @cached_property
    def samples(self) -> list[Partition]:
        return [Partition(labels) for labels in self._get_weighted_labels()[0][:SAMPLES]]

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        if not len(self._sizes):
            return np.zeros((1, 0), dtype=np.int64), np.ones(1)
        return self._labels_in(self._states), np.full(len(self._states), 1 / len(self._states))

    @cached_property
    def _states(self) -> Ints:
        return self._solved.sample(SAMPLES_FOR_QUESTIONS, np.random.default_rng(self.seed))

    def _get_joint_table(self, numbers: Sequence[int]) -> JointTable:
        if self.graph.n or self._sizes[list(numbers)].prod(dtype=float) > SAMPLES_FOR_QUESTIONS:
            states = self._states
            labels = self._labels_in(states) if self.graph.n else states[:, :0]
            return JointTable(
                labels, states[:, list(numbers)], np.full(len(states), 1 / len(states))
            )
        positions, p = _compute_joint(self._sizes, self._factors, numbers)
        return JointTable(positions[:, :0], positions, p)

    def _get_draws(self) -> tuple[Ints, dict[str, Ints], dict[str, Floats]]:
        states = self._states[None, :SAMPLES]
        named = {variable.name: states[..., k] for k, variable in enumerate(self.graph.variables)}
        return states[..., :0], named, {}

    def _find_best_state_indices(self) -> Ints:
        return Elimination(self._sizes, self._factors, maximize=True).find_best_state()

    def _best_labels(self) -> Ints:
        return decode_beliefs(self)

    def _compute_marginal(self, number: int) -> Floats:
        return self._solved.marginal(number)

    def _compute_pair_matrix(self) -> Floats:
        pairs = self.graph.nodes.pairs
        if isinstance(self.graph, EntityGraph):
            ends = np.transpose(pairs.get_mentions(np.arange(len(pairs))))
            return pairs.to_matrix([self._solved.marginal(*scope).trace() for scope in ends])
        return pairs.to_matrix([self._solved.marginal(number)[1] for number in range(len(pairs))])
