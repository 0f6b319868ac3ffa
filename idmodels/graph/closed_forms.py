"""Templates that are formulas of a few numbers and of the entities' sufficient statistics."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from idmodels.graph.entity_templates import Members, OnEntities
from idmodels.graph.loglinear import LogLinear
from idmodels.graph.parameters import Number, substitute_medians, substitute_values
from idmodels.graph.partition_templates import OnPartition
from idmodels.graph.templates import Template
from idmodels.graph.variables import Floats, Ints, Variables

Formula = Callable[..., Any]


class ClosedForm(Template):
    """A template whose score for one partition can be computed at many `arguments` at once."""

    @property
    def values(self) -> list[float]:
        """Its `arguments` as numbers."""
        return substitute_medians(self.arguments)

    def create_formula(self, labels: Ints) -> Formula:
        """Return its score at consecutive `labels`, as a function of arrays of its arguments."""
        raise NotImplementedError

    def with_parameters(self, values: Mapping[str, float]) -> Self:
        template = self.replace(arguments=substitute_values(self.arguments, values))
        template._update_table()
        return template

    def _update_table(self) -> None:
        """Compute `potentials` at its `values`."""


class OnSizes(ClosedForm, OnEntities):
    """Adds ``formula(size, n, *arguments)`` for each entity. If `is_weighted`, it has a weight."""

    def __init__(
        self, name: str, n: int, formula: Formula, arguments: Sequence[Number], is_weighted: bool
    ) -> None:
        self.name, self.arguments, self.keys = name, tuple(arguments), np.arange(n)
        self._formula, self._n, self._is_weighted = formula, n, is_weighted
        self._update_table()

    def create_formula(self, labels: Ints) -> Formula:
        sizes = np.bincount(labels)[:, None]
        weight = self.get_weight(self.name) if self._is_weighted else 1.0
        return lambda *arguments: weight * self._formula(sizes, self._n, *arguments).sum(axis=0)

    def _update_table(self) -> None:
        table = np.zeros(self._n + 1)
        if self._n:
            table[1:] = self._formula(np.arange(1, self._n + 1), self._n, *self.values)
        self.potentials = LogLinear(table)
        if self._is_weighted:
            self.potentials = LogLinear(0 * table, (self.name,), table[:, None], {self.name: 1.0})


class OnEntityCount(ClosedForm, OnPartition):
    """Adds ``formula(number of entities, n, *arguments)`` once."""

    def __init__(self, name: str, n: int, formula: Formula, arguments: Sequence[Number]) -> None:
        self.name, self.arguments, self._formula, self._n = name, tuple(arguments), formula, n
        self._update_table()

    def create_formula(self, labels: Ints) -> Formula:
        return lambda *arguments: self._formula(labels.max() + 1, self._n, *arguments)

    def score_sizes(self, sizes: tuple[int, ...]) -> float:
        return self.table[len(sizes)]

    def _update_table(self) -> None:
        counts = np.arange(1, self._n + 1)
        self.potentials = LogLinear(np.append(0.0, self._formula(counts, self._n, *self.values)))


class Emission(ClosedForm, OnEntities):
    """The log-probability of an entity's `data`, with its true value integrated out."""

    def __init__(self, name: str, data: Any, arguments: Sequence[Number]) -> None:
        super().__init__(name, (), 0.0)
        self.data, self.arguments = data, tuple(arguments)

    def get_read_mentions(self, n: int) -> Ints:
        return np.arange(n)

    def score_entity(self, members: Members) -> Any:
        if not members:
            return 0.0
        formula = self.replace(data=self.data[list(members)]).create_formula
        return formula(np.zeros(len(members), dtype=np.int64))(*self.values).item()

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        return self.replace(data=self.data[mentions])


class OnPoints(Emission):
    """Points that are their entity's mean plus Gaussian noise. `data` has a row for each mention.

    In each coordinate, s points have a mean m and a sum of squared deviations Q. With the prior's
    variance t and the noise's v, their log-density is

        -(s log(2 pi v) + log(1 + s t / v) + Q / v + m^2 / (t + v / s)) / 2
    """

    def create_formula(self, labels: Ints) -> Formula:
        sizes = np.bincount(labels)[:, None]
        means = np.column_stack([np.bincount(labels, x) for x in self.data.T]) / sizes
        scatter = ((self.data - means[labels]) ** 2).sum()
        norms, dimensions = (means**2).sum(axis=1, keepdims=True), means.shape[1]

        def formula(prior_std: Any, noise_std: Any) -> Floats:
            t, v = prior_std**2, noise_std**2
            of_means = dimensions * np.log1p(sizes * t / v) + norms / (t + v / sizes)
            return -(self.data.size * np.log(2 * np.pi * v) + scatter / v + of_means.sum(0)) / 2

        return formula


class OnCells(Emission):
    """Cells that copy their entity's true value or, with probability b, are drawn again.

    `data` has each mention's index into the `frequencies` f, or -1 for a blank. If an entity has
    the value v in c[v] cells, their probability is

        (product over the cells of b f) * (1 + sum over v of f[v] (r[v]^c[v] - 1))

    where r[v] = 1 + (1 - b) / (b f[v]) is how much likelier a cell's value is if it is the truth.
    """

    MIN_DISTORTION = 1e-300  # stands for 0, where no term of that formula is finite

    def __init__(self, name: str, data: Ints, frequencies: Floats, distortion: Number) -> None:
        super().__init__(name, data, [distortion])
        self.frequencies = frequencies

    def create_formula(self, labels: Ints) -> Formula:
        is_filled, width = self.data >= 0, max(len(self.frequencies), 1)
        keys, counts = np.unique((labels * width + self.data)[is_filled], return_counts=True)
        entity, value = np.divmod(keys, width)
        filled = np.bincount(labels, is_filled)[entity]
        f = self.frequencies[value]
        constant = counts @ np.log(f)
        is_shared = filled > 1  # the probability of a single cell is its frequency
        entity, counts, f = entity[is_shared], counts[is_shared, None], f[is_shared, None]
        starts = np.flatnonzero(np.diff(entity, prepend=-1))

        def formula(distortion: Any) -> Floats:
            b = np.maximum(np.atleast_1d(distortion), self.MIN_DISTORTION)
            powers = counts * (np.log(1 - b + b * f) - np.log(b) - np.log(f))
            with np.errstate(divide="ignore"):
                terms = np.log(f) + powers + np.log(-np.expm1(-powers.clip(0)))
            sums = np.logaddexp(0, np.logaddexp.reduceat(terms, starts))
            return constant + counts.sum() * np.log(b) + sums.sum(axis=0)

        return formula
