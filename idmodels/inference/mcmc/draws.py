"""Several chains' samples, and how far they can be trusted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from idmodels._arrays import sort_unique
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.mcmc.convergence import compute_effective_samples, compute_r_hat
from idmodels.inference.mcmc.space import StateSpace

MAX_R_HAT, MIN_EFFECTIVE_SAMPLES, MAX_ERROR = 1.05, 100, 0.035
SCANNED_SAMPLES = 64  # in which to look for the pairs that vary
MAX_PAIRS = 20_000


@dataclass
class Draws:
    """For each chain and sample, its row, its score and the `values` of any parameters.

    `r_hat` is the largest, and `ess` the smallest, over the score, the number of entities, the
    parameters and the six probabilities with the largest errors.
    """

    space: StateSpace
    rows: Ints
    scores: Floats
    values: Floats

    def extend(self, later: "Draws") -> "Draws":
        """Return every second sample, followed by `later`, whose samples are twice as far apart."""
        pairs = (self.rows, later.rows), (self.scores, later.scores), (self.values, later.values)
        return Draws(self.space, *(np.concatenate([a[:, ::2], b], axis=1) for a, b in pairs))

    @property
    def is_feasible(self) -> Ints:
        """For each chain and sample, whether it breaks no hard constraint."""
        return self.scores > -self.space.hard / 2

    @cached_property
    def has_mixed(self) -> bool:
        """True if all the diagnostics pass."""
        is_precise = self.is_feasible.all() and self.error <= MAX_ERROR
        return bool(is_precise and self.r_hat < MAX_R_HAT and self.ess >= MIN_EFFECTIVE_SAMPLES)

    @cached_property
    def r_hat(self) -> float:
        return float(compute_r_hat(self._quantities).max()) if self._is_long else np.inf

    @cached_property
    def ess(self) -> float:
        return float(compute_effective_samples(self._quantities).min()) if self._is_long else 1.0

    @property
    def error(self) -> float:
        """The largest standard error of a probability."""
        return float(self._errors.max(initial=0))

    @cached_property
    def entity_numbers(self) -> Ints:
        """The number of entities in each sample."""
        labels = np.sort(self.rows[..., : self.space.n])
        return (np.diff(labels) > 0).sum(axis=-1) + bool(self.space.n)

    @property
    def _is_long(self) -> bool:
        return self.scores.shape[1] >= 8

    @cached_property
    def _errors(self) -> Floats:
        """For each event, the larger of the errors between chains and between their quarters."""
        events, (chain_count, length) = np.arange(len(self._events[0])), self.scores.shape
        if not self._is_long or not len(events):
            return np.ones(len(events))
        parts = np.array_split(events, 1 + len(events) * self.scores.size // 10**6)
        starts = np.arange(4) * length // 4
        sums = [np.add.reduceat(self._evaluate_events(part), starts, 2, np.int32) for part in parts]
        means = np.concatenate(sums) / np.diff(starts, append=length)
        errors = means.std(axis=(1, 2), ddof=1) / np.sqrt(4 * chain_count)
        return np.maximum(errors, means.mean(axis=2).std(axis=1) / np.sqrt(max(chain_count - 1, 1)))

    @cached_property
    def _quantities(self) -> Floats:
        worst = np.argsort(-self._errors)[: min(6, (self._errors > 0.002).sum())]
        scores = ((self.scores - self.scores.max()) * 997 + 0.3).round()  # hides rounding errors
        return np.dstack(
            [
                scores,
                self.entity_numbers,
                self.values,
                self._evaluate_events(worst).transpose(1, 2, 0),
            ]
        )

    @cached_property
    def _events(self) -> tuple[Ints, Ints]:
        """The events whose probabilities are checked. In each, two of `_columns` are equal."""
        n, width = self.space.n, self.rows.shape[-1]
        rows = self.rows.reshape(self.scores.size, width)
        rows = rows[np.linspace(0, len(rows) - 1, SCANNED_SAMPLES).astype(int)].astype(np.int64)
        order = np.argsort(rows[:, :n], axis=1, kind="stable")
        labels = np.take_along_axis(rows, order, axis=1)
        is_together = labels[:, 1:] == labels[:, :-1]  # each mention with the next of its entity
        keys = [(order[:, :-1] * n + order[:, 1:])[is_together]]
        first = np.maximum.accumulate(np.where(is_together, 0, np.arange(1, n)), axis=1)
        keys.append((np.take_along_axis(order, first, 1) * n + order[:, 1:])[is_together])
        pairs = sort_unique(np.concatenate(keys))
        i, j = np.divmod(pairs[:: 1 + len(pairs) // MAX_PAIRS], max(n, 1))
        column, value = np.divmod(sort_unique(rows[:, n:] + 2**32 * np.arange(n, width)), 2**32)
        return np.append(i, column), np.append(j, width + value)

    @cached_property
    def _columns(self) -> Ints:
        """The rows transposed, and then a constant column for each value."""
        rows = self.rows.astype(np.min_scalar_type(self.rows.max(initial=0))).transpose(2, 0, 1)
        values = np.arange(int(rows[self.space.n :].max(initial=0)) + 1).astype(rows.dtype)
        constants = np.broadcast_to(values[:, None, None], (len(values), *rows.shape[1:]))
        return np.ascontiguousarray(np.concatenate([rows, constants]))

    def _evaluate_events(self, events: Ints) -> Ints:
        """Return, for some of `_events`, the chains and samples in which they occur."""
        first, second = self._events
        return self._columns[first[events]] == self._columns[second[events]]
