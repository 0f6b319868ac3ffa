"""A recording of a chain's proposals, rejected ones too."""

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from idmodels.graph.variables import Floats, Ints
from idmodels.inference.mcmc.metropolis import Output, Powers
from idmodels.inference.mcmc.proposal import ANTECEDENT, KINDS
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.trace import Trace
from idmodels.partition import Partition

if TYPE_CHECKING:
    import pandas as pd


class Snapshot(NamedTuple):
    """A state of the chain.

    `labels` gives each mention an entity number that lasts for as long as its entity does.
    `values` gives each attribute's value for each mention (None where it has no node), and for
    any other variable its state.
    """

    labels: tuple[int, ...]
    values: dict[str, object]

    @property
    def partition(self) -> Partition:
        """The partition that `labels` defines."""
        return Partition(self.labels)


class ProposalStep(NamedTuple):
    """One step. ``log_ratio = score_change + log_proposal_ratio + log_values_ratio``.

    `forward` and `backward` are the log-probabilities of proposing the new partition and the way
    back (for a move of your own, `backward` holds their difference); `values_forward` and
    `values_backward` are those of drawing the changed entities' new and old attribute values.
    `is_feasible` is False if the state `before` breaks a hard rule.
    """

    kind: str
    before: Snapshot
    proposed: Snapshot
    score_change: float
    forward: float
    backward: float
    values_forward: float
    values_backward: float
    log_proposal_ratio: float
    log_values_ratio: float
    log_ratio: float
    acceptance: float
    accepted: bool
    is_feasible: bool

    @property
    def after(self) -> Snapshot:
        """The state after this step."""
        return self.proposed if self.accepted else self.before


class ProposalTrace(Trace):
    """The first proposals of one chain, burn-in included. Index it for a `ProposalStep`.

    >>> import idmodels as idm
    >>> trace = idm.infer(idm.entity_graph(np.zeros((3, 3))), "mcmc", trace=50).trace
    >>> len(trace), trace[0].before.partition
    (50, Partition({0}, {1}, {2}))
    """

    def __init__(
        self, posterior: Any, space: StateSpace, start: Output, steps: Output, powers: Powers
    ) -> None:
        super().__init__(posterior)
        self._space, self._outcomes, self._powers = space, steps.outcomes, powers
        self._states = np.vstack([start.rows, steps.rows])
        self._scores = np.append(start.outcomes["score"], steps.outcomes["score"])
        is_accepted = np.append(1, steps.outcomes["is_accepted"])
        self._current = np.maximum.accumulate(is_accepted * np.arange(len(is_accepted)))
        self.scores = self._restore_infinity(self._scores[self._current[1:]])

    def __len__(self) -> int:
        return len(self._outcomes)

    def __getitem__(self, step: int) -> ProposalStep:
        step = range(len(self))[step]
        outcome, before = self._outcomes[step], self._current[step]
        change, forward, backward = outcome.score_change, outcome.forward, outcome.backward
        if outcome.kind == ANTECEDENT:  # the step skips the antecedents' share, which cancels
            change = self._scores[step + 1] - self._scores[before]
            forward = change - outcome.score_change
        proposal_ratio = self._powers.proposal * (backward - forward)
        values_ratio = self._powers.values * (outcome.values_backward - outcome.values_forward)
        log_ratio = change + proposal_ratio + values_ratio
        numbers = (
            change, forward, backward, outcome.values_forward, outcome.values_backward,
            proposal_ratio, values_ratio, log_ratio, np.exp(min(log_ratio, 0)),
        )  # fmt: skip
        snapshots = self._get_snapshot(before), self._get_snapshot(step + 1)
        values = self._restore_infinity(np.array(numbers)).tolist()
        is_feasible = bool(self._scores[before] > -self._space.hard / 2)
        return ProposalStep._make(
            [KINDS[outcome.kind], *snapshots, *values, bool(outcome.is_accepted), is_feasible]
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row for each proposal."""
        import pandas as pd

        rows = [
            {
                "kind": p.kind,
                "before": p.before.partition,
                "proposed": p.proposed.partition,
                "score_change": p.score_change,
                "log_proposal_ratio": p.log_proposal_ratio,
                "log_values_ratio": p.log_values_ratio,
                "acceptance": p.acceptance,
                "accepted": p.accepted,
            }
            for p in map(self.__getitem__, range(len(self)))
        ]
        return pd.DataFrame(rows).rename_axis("step")

    def _restore_infinity(self, values: Floats) -> Floats:
        is_hard = np.abs(values) > self._space.hard / 2
        return np.where(is_hard, np.copysign(np.inf, values), values)

    def _get_snapshot(self, row: int) -> Snapshot:
        labels = self._states[row, : self._space.n].tolist()
        return Snapshot(tuple(labels), {name: column[row] for name, column in self._values.items()})

    @cached_property
    def _values(self) -> dict[str, list[object]]:
        graph, space = self.graph, self._space
        variables = graph.nodes if graph.is_partition else graph.variables
        first = variables.first_other if graph.is_partition else 0
        values: dict[str, list[object]] = {}
        for family, attribute in enumerate(variables.attributes if graph.is_partition else ()):
            names: list[Hashable] = [*attribute.values, None]
            table = self._read_attribute(family)
            values[attribute.name] = [tuple(names[v] for v in row) for row in table.tolist()]
        for number in space.free[space.free >= first].tolist():
            name, states = variables[number]
            values[name] = [states[s] for s in space.read_variable(self._states, number)]
        return values

    def _read_attribute(self, family: int) -> Ints:
        nodes, n, terms = self.graph.nodes, self.graph.n, self._space.terms
        for g, group in enumerate(terms.groups):
            if family in group.values:
                return group.values[family][self._states[:, n + g * n : n + g * n + n]]
        attribute, table = nodes.attributes[family], np.full((len(self._states), n), -1)
        for i in attribute.carriers:
            table[:, i] = self._space.read_variable(
                self._states, nodes.get_attribute_nodes(attribute.name, i)
            )
        return table
