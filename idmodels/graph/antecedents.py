"""Rennie's equation 3 as a factor on entities: each mention needs an antecedent in its own.

    P(i joins entity e) = sum of psi(i, j) over i's options j in e / sum of psi(i, j) over all

The first mention of an entity takes the option "no antecedent". The product of these over an
entity's mentions depends on that entity alone.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from idmodels._arrays import are_members
from idmodels.graph.entity_templates import Members, OnEntities
from idmodels.graph.loglinear import LogLinear
from idmodels.graph.pair_templates import OnPairs
from idmodels.graph.templates import Template
from idmodels.graph.variables import Floats, Ints, Variable, Variables
from idmodels.partition import renumber_labels

NEW = -1  # the option "no antecedent"


@dataclass(frozen=True, eq=False, repr=False)
class Choices:
    """One row for each antecedent option of each mention, in the order of resolution.

    Attributes
    ----------
    mention, antecedent
        The two ends of each option; `NEW` is no antecedent. A mention's rows are contiguous.
    names, matrix
        The feature names, and a sparse matrix of options by features.
    is_pruned
        True if some pairs of mentions are not options.
    """

    mention: Ints
    antecedent: Ints
    names: tuple[str, ...]
    matrix: Any
    is_pruned: bool = False

    @cached_property
    def starts(self) -> Ints:
        """The first row of each mention that has options."""
        return np.flatnonzero(np.diff(self.mention, prepend=-1))

    def reduce_options(self, combine: np.ufunc, values: Floats) -> Floats:
        """Return, for each row, the reduction by `combine` of `values` over its mention's rows."""
        sizes = np.diff(self.starts, append=len(values))
        return np.repeat(combine.reduceat(values, self.starts), sizes)


class Antecedents(OnEntities):
    """For each entity, the log-probability that its mentions choose antecedents just so.

    Its table has a cell for each option: the log of that option's share of its mention's psi.

    Attributes
    ----------
    turn
        When each mention chooses. Those that do not, with -1, are settled before the rest.
    """

    kind = "antecedent"

    def __init__(self, name: str, choices: Choices, n: int) -> None:
        super().__init__(name, [], 0.0)
        fixed = np.broadcast_to(0.0, len(choices.mention))
        self.potentials = LogLinear(fixed, choices.names, choices.matrix)
        self.is_pruned = choices.is_pruned
        self.choices, self.turn = choices, np.full(n, -1)
        self.turn[choices.mention[choices.starts]] = np.arange(len(choices.starts))

    @cached_property
    def table(self) -> Floats:
        return self._normalize_options(self.potentials.compute_table(self.weights))

    def with_weight_vector(self, theta: Floats) -> Self:
        """The template with the weights of its features given in order."""
        return self.replace(
            table=self._normalize_options(self.potentials.fixed + self.choices.matrix @ theta)
        )

    def _normalize_options(self, log_psi: Floats) -> Floats:
        reduce_options = self.choices.reduce_options
        shifted = log_psi - reduce_options(np.maximum, log_psi)
        return shifted - np.log(reduce_options(np.add, np.exp(shifted)))

    def count_features(self, mass: Floats) -> Floats:
        expected = np.exp(self.table) * self.choices.reduce_options(np.add, mass)
        return self.potentials.count_features(mass - expected)

    def __iter__(self) -> Iterator[tuple[int, Ints, Floats]]:
        """Each mention that chooses, in turn, with its options and their log-probabilities."""
        starts = self.choices.starts
        options, tables = (np.split(a, starts)[1:] for a in (self.choices.antecedent, self.table))
        return zip(self.choices.mention[starts].tolist(), options, tables, strict=True)

    @property
    def ends(self) -> tuple[Ints, Ints]:
        """The antecedent and the mention of each option but "no antecedent"."""
        real = self.choices.antecedent != NEW
        return self.choices.antecedent[real], self.choices.mention[real]

    def create_variables(self) -> list[Variable]:
        """Nodes for the choices, for a model that would ask about them or observe them."""
        starts = self.choices.starts
        options = np.where(
            self.choices.antecedent == NEW, np.array("none", object), self.choices.antecedent
        )
        runs = zip(self.choices.mention[starts], np.split(options, starts)[1:], strict=True)
        return [Variable(f"{self.name}[{i}]", tuple(states)) for i, states in runs]

    def find_pair_cells(self, i: int, j: int) -> Ints:
        """Where in its table one of two mentions is the antecedent of the other."""
        ends = self.choices.mention, self.choices.antecedent
        return np.flatnonzero((np.minimum(*ends) == min(i, j)) & (np.maximum(*ends) == max(i, j)))

    def find_allowed_options(self, labels: Ints) -> Ints:
        """Return True for each option that agrees with the partition."""
        mention, antecedent = self.choices.mention, self.choices.antecedent
        earliest = np.full(labels.max(initial=0) + 1, len(labels))
        np.minimum.at(earliest, labels, self.turn)
        first = earliest[labels[mention]] == self.turn[mention]
        return np.where(antecedent == NEW, first, labels[antecedent] == labels[mention])

    def get_read_mentions(self, n: int) -> Ints:
        return np.arange(n)

    def score_entity(self, members: Members, state: Mapping[str, Hashable] | None = None) -> Floats:
        """An antecedent that the `state` does not give is summed out."""
        inside = np.isin(np.arange(len(self.turn)), members)
        log_p = np.where(self.find_allowed_options(inside * 1), self.table, -np.inf)
        stops, total = [*self.choices.starts[1:], len(log_p)], 0.0
        for i in (i for i in members if self.turn[i] >= 0):
            rows = slice(self.choices.starts[self.turn[i]], stops[self.turn[i]])
            chosen = (state or {}).get(f"{self.name}[{i}]")
            named = self.choices.antecedent[rows] == (NEW if chosen == "none" else chosen)
            total += np.logaddexp.reduce(np.where(named | (chosen is None), log_p[rows], -np.inf))
        return np.array(total)

    def follow_antecedents(self, labels: Ints) -> Ints:
        """Given the entities of those that do not choose, let each other take its likeliest.

        That entity need not hold its likeliest antecedent.
        """
        labels = np.where(self.turn < 0, labels + len(labels), np.arange(len(labels)))
        mention, antecedent = self.choices.mention, self.choices.antecedent
        targets, p = np.where(antecedent == NEW, mention, antecedent), np.exp(self.table)
        totals = np.zeros(labels.max(initial=0) + 1)  # of one mention's options, by entity
        for start, end in pairwise([*self.choices.starts.tolist(), len(p)]):
            entities = labels[targets[start:end]]
            np.add.at(totals, entities, p[start:end])
            masses = totals[entities]
            labels[mention[start]] = entities[masses == masses.max()].min()
            totals[entities] = 0
        return renumber_labels(labels)

    def restrict_to_components(self, component: Ints) -> Self:
        """The template without the options that lie in another component than their mention."""
        mention, antecedent = self.choices.mention, self.choices.antecedent
        kept = (antecedent == NEW) | (component[mention] == component[antecedent])
        fixed = self.potentials.fixed
        fixed = np.where(np.isinf(fixed), 0, fixed) if self.potentials.names else fixed
        return self.replace(
            potentials=replace(self.potentials, fixed=np.where(kept, fixed, -np.inf))
        )

    def with_options(self, first: Ints, second: Ints, log_odds: float) -> Self:
        """The template with these pairs as options too, at some odds against "no antecedent"."""
        choices, table, n = self.choices, self.potentials, len(self.turn)
        j, i = np.where(self.turn[first] < self.turn[second], [first, second], [second, first])
        alone = np.full(n, -1)
        alone[choices.mention[choices.antecedent == NEW]] = np.flatnonzero(
            choices.antecedent == NEW
        )
        known = are_members(j * n + i, self.ends[0].astype(np.int64) * n + self.ends[1])
        new = (i != j) & (alone[i] >= 0) & ~known
        if not new.any():
            return self
        j, i = np.divmod(np.unique(j[new] * n + i[new]), n)
        order = np.argsort(self.turn[np.append(choices.mention, i)], kind="stable")
        rows = np.append(np.arange(len(choices.mention)), alone[i])[order]
        fixed = table.fixed[rows] + log_odds * (order >= len(choices.mention))
        matrix = choices.matrix[rows] if table.names else None
        antecedent = np.append(choices.antecedent, j)[order]
        return self.replace(
            choices=Choices(choices.mention[rows], antecedent, choices.names, matrix),
            potentials=replace(table, fixed=fixed, features=matrix),
        )

    def check_variables(self, variables: Variables) -> None:
        if len(self.turn) != variables.n:
            raise ValueError(f"template {self.name!r} is for {len(self.turn)} mentions")

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        mention, antecedent = self.choices.mention, self.choices.antecedent
        is_kept = np.zeros(variables.n + 1, dtype=bool)
        is_kept[mentions] = is_kept[NEW] = True
        rows = np.flatnonzero(is_kept[mention])
        rows = rows[is_kept[antecedent[rows]]]
        index = np.append(mentions.searchsorted(np.arange(variables.n)), NEW)
        choices = Choices(index[mention[rows]], index[antecedent[rows]], (), None)
        numbers = LogLinear(self.table[rows])
        return Antecedents(self.name, choices, len(mentions)).replace(potentials=numbers)


def get_candidate_pairs(templates: Iterable[Template]) -> Ints:
    """The two rows of mentions that some template weighs as a pair, or as an antecedent."""
    ends = (t.ends for t in templates if isinstance(t, OnPairs | Antecedents))
    return np.hstack([np.zeros((2, 0), dtype=np.int32), *ends])
