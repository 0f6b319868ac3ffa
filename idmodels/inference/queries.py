"""The probability of any question about the partition and the other variables.

The function is first called on each partition. When it reads a variable, that variable is added to
the joint table, and the function is called again.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from idmodels.graph import Variable, Variables
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference.conditional import score_antecedent_options
from idmodels.inference.expectation import compute_column_probabilities
from idmodels.inference.logspace import normalize
from idmodels.inference.partition_score import PartitionScore
from idmodels.partition import Partition

MAX_WORLDS = 200_000  # beyond this many, they are thinned by resampling


class JointTable(NamedTuple):
    """Rows of labels, with the states of some variables, and each row's probability."""

    labels: Ints
    positions: Ints
    p: Floats


class _UnknownVariable(BaseException):
    """A question asked for a variable that the table lacks. No question should catch it."""


class QueryState(Partition):
    """A partition that also gives any variable's state by name, as in ``y["gender[2]"]``."""

    def __init__(self, labels: Any, known: dict[str, tuple[Variable, int]], row: list[int]) -> None:
        super().__init__(labels)
        self._known, self._row = known, row

    def __getitem__(self, name: str) -> Hashable:
        if name not in self._known:
            raise _UnknownVariable(name)
        variable, column = self._known[name]
        return variable.states[self._row[column]]


def compute_expectation(
    question: Callable[[QueryState], Any],
    variables: Variables,
    get_table: Callable[[list[int]], JointTable],
) -> float:
    """The mean of a question, given the joint distribution of the partition and any variables."""
    numbers: list[int] = []
    known: dict[str, tuple[Variable, int]] = {}
    while True:
        labels, positions, p = get_table(numbers)
        rows, n = np.hstack([labels, positions])[p > 0], labels.shape[1]
        totals: dict[tuple[int, ...], float] = {}
        for row, share in zip(map(tuple, rows.tolist()), p[p > 0].tolist(), strict=True):
            totals[row] = totals.get(row, 0.0) + share
        try:
            answers = (question(QueryState(row[:n], known, [*row[n:]])) for row in totals)
            return float(sum(a * share for a, share in zip(answers, totals.values(), strict=True)))
        except _UnknownVariable as unknown:
            (name,) = unknown.args
        number = variables.get_number(str(name))
        numbers += [number] * (number not in numbers)
        known[name] = variables[number], numbers.index(number)


def expand_table(
    terms: PartitionScore, table: JointTable, known_numbers: Sequence[int], numbers: Sequence[int]
) -> JointTable:
    """Return `table`, which has `known_numbers`, with all of `numbers` in that order.

    The others are read off the partition, or were summed out inside an entity.
    """
    known_numbers = list(known_numbers)
    for number in (number for number in numbers if number not in known_numbers):
        p = table.p[:, None] * _compute_conditional(terms, table, known_numbers, number)
        row, state = np.nonzero(p > 1e-14)
        p = p[row, state]
        if len(p) > MAX_WORLDS:
            marks = np.floor(p.cumsum() / p.sum() * MAX_WORLDS + 0.5)
            p = np.diff(marks, prepend=0) / MAX_WORLDS
            row, state, p = row[p > 0], state[p > 0], p[p > 0]
        table = JointTable(table.labels[row], np.column_stack([table.positions[row], state]), p)
        known_numbers.append(number)
    return table._replace(positions=table.positions[:, [known_numbers.index(k) for k in numbers]])


def _compute_conditional(
    terms: PartitionScore, table: JointTable, known_numbers: list[int], number: int
) -> Floats:
    """For each row, the probability of each state of one more variable."""
    nodes, labels = terms.graph.nodes, table.labels
    family, i, j = nodes.locate_node(number)
    if family == PAIR:
        return np.eye(2)[(labels[:, i] == labels[:, j]) * 1]
    group = terms.get_group(family)
    if group is None:
        turn = terms.layout.choice_nodes.searchsorted(number)
        return normalize(np.array([score_antecedent_options(terms, row)[turn] for row in labels]))
    entities, where = np.unique(labels == labels[:, [i]], axis=0, return_inverse=True)
    p = compute_column_probabilities(terms, entities)[:, group.columns][where.ravel()]
    for earlier, states in zip(known_numbers, table.positions.T, strict=True):
        other, k, _ = nodes.locate_node(earlier)
        if other in group.values:
            elsewhere = labels[:, k] != labels[:, i]
            p *= elsewhere[:, None] | (group.values[other] == states[:, None])
    p = p @ np.eye(len(nodes.attributes[family].values))[group.values[family]]
    return p / p.sum(axis=1, keepdims=True)
