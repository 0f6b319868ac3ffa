"""The two halves of belief propagation, for factors that are given as tables.

    variable to factor:   m(x) = belief(x) / (this factor's last message to x)
    factor to variable:   m(x) = sum over the other variables of table * their messages

Max-product takes the largest term in place of the sum. Everything here is a logarithm, so a
product is written as a sum. Factors of one shape work side by side: in an array of messages a
column is a factor, and the rows are the states of its first variable, then of the next, and so on.
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import Hits
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.elementary import exp, log


@jit(cache=True, allocates=True)
def variable_to_factor(beliefs: Floats, slots: Ints, messages: Floats) -> Floats:
    """Return the messages to the factors. `slots` has each row's index in `beliefs`."""
    incoming = np.empty(messages.shape)
    for row in range(len(slots)):
        for f in range(slots.shape[1]):
            incoming[row, f] = beliefs[slots[row, f]] - messages[row, f]
    return incoming


@jit(cache=True, allocates=True)
def factor_to_variable(tables: Floats, rows: Ints, incoming: Floats, maximize: bool) -> Floats:
    """Return the messages to the variables. Cell c of a table has variable v in ``rows[c, v]``."""
    (cells, arity), factors = rows.shape, incoming.shape[1]
    terms = np.empty((cells, factors))
    largest, total = np.full(incoming.shape, -np.inf), np.zeros(incoming.shape)
    for receiver in range(arity):
        for cell in range(cells):
            row = rows[cell, receiver]
            _fill_term(tables[cell], rows[cell], receiver, incoming, terms[cell])
            for f in range(factors):
                largest[row, f] = max(largest[row, f], terms[cell, f])
        for cell in range(0 if maximize else cells):  # each term as a share of the largest
            row = rows[cell, receiver]
            for f in range(factors):
                total[row, f] += exp(terms[cell, f] - largest[row, f])
    for row in range(0 if maximize else len(incoming)):
        for f in range(factors):
            largest[row, f] += log(total[row, f])
    return largest


@jit(forceinline=True)
def _fill_term(
    potentials: Floats, rows: Ints, receiver: int, incoming: Floats, term: Floats
) -> None:
    """One cell of each table, times the messages of all its variables but the receiver."""
    for f in range(len(term)):
        term[f] = potentials[0] if len(potentials) == 1 else potentials[f]  # tied, or one each
    for sender in range(len(rows)):
        row = rows[sender]
        for f in range(0 if sender == receiver else len(term)):
            term[f] += incoming[row, f]


@jit(cache=True, allocates=True)
def rescale_messages(messages: Floats, bounds: Ints, floor: float) -> Floats:
    """Make each message's largest entry 1. `floor` stands in for 0, which cannot be divided by."""
    largest = np.empty(messages.shape[1])
    for v in range(len(bounds) - 1):
        largest[:] = -1e300
        for row in range(bounds[v], bounds[v + 1]):
            for f in range(len(largest)):
                largest[f] = max(largest[f], messages[row, f])
        for row in range(bounds[v], bounds[v + 1]):
            for f in range(len(largest)):
                messages[row, f] = max(messages[row, f] - largest[f], floor)
    return messages


@jit(cache=True, allocates=True)
def deliver_messages(
    undamped: Floats, step: float, messages: Floats, slots: Ints, beliefs: Floats
) -> None:
    """Move each message a `step` toward the undamped one, and its variable's belief along with it.

    It overwrites `undamped`, which must be contiguous.
    """
    changes, old = undamped.ravel(), messages.ravel()
    for k in range(len(old)):
        changes[k] = old.dtype.type(step) * (changes[k] - old[k])
        old[k] += changes[k]
    for f in range(slots.shape[1]):
        for row in range(len(slots)):
            beliefs[slots[row, f]] += undamped[row, f]


class Rule(NamedTuple):
    """How messages are computed: by sums or by maxima, never below `floor`, and in what type."""

    maximize: bool
    floor: float
    dtype: type = np.float64


class Tables:
    """Factors of one shape, and the messages that they last sent.

    Variable v's states start at ``first[v]`` in an array of beliefs. A subclass replaces a half of
    the update by a quicker formula for the same numbers.
    """

    rho: float | Floats = 1.0  # each factor's weight in the entropy

    def __init__(self, hits: Hits, first: Ints, rule: Rule) -> None:
        self.hits, self.first, self.rule = hits, first, rule
        self.bounds, position, state = index_rows(hits.tables.shape[1:])
        self.slots = np.ascontiguousarray(first[hits.scopes.T[position]] + state, dtype=np.uint32)
        self.messages = np.zeros(self.slots.shape)

    def send_messages(self, before: Floats, after: Floats, damping: float) -> None:
        """Compute every message from the beliefs `before`, and deliver it to those `after`."""
        undamped = self.factor_to_variable(self.variable_to_factor(before))
        undamped = rescale_messages(undamped, self.bounds, self.rule.floor)
        deliver_messages(undamped, 1 - damping, self.messages, self.slots, after)

    def variable_to_factor(self, beliefs: Floats) -> Floats:
        """Return the messages that the factors receive."""
        return variable_to_factor(beliefs, self.slots, self.messages)

    def factor_to_variable(self, incoming: Floats) -> Floats:
        """Return the messages that the factors send."""
        return factor_to_variable(*self._cells, incoming, self.rule.maximize)

    def as_tables(self) -> "Tables":
        """The factors with a row for each state, which these already have."""
        return self

    @cached_property
    def _cells(self) -> tuple[Floats, Ints]:
        return list_cells(self.hits)


def list_cells(hits: Hits) -> tuple[Floats, Ints]:
    """Return the cells that some table allows: their log-potentials, and their variables' rows."""
    tables = hits.tables[hits.which] if len(hits.tables) > 1 else hits.tables
    is_allowed = np.isfinite(tables).any(axis=0)
    rows = np.argwhere(is_allowed) + index_rows(tables.shape[1:])[0][:-1]
    return np.ascontiguousarray(tables[:, is_allowed].T), np.ascontiguousarray(rows)


@cache
def index_rows(shape: tuple[int, ...]) -> tuple[Ints, Ints, Ints]:
    """Where each variable's rows start, and for each row its variable and its state."""
    bounds, position = np.cumsum([0, *shape]), np.repeat(np.arange(len(shape)), shape)
    return bounds, position, (np.arange(bounds[-1]) - bounds[position])[:, None]


def multiply_messages(table: Floats, incoming: Sequence[Floats | None]) -> Floats:
    """A table times the messages of some of its variables: the terms that a message adds up.

    Tables of several factors may be stacked along a first axis, with their messages as rows.
    """
    for axis, message in enumerate(incoming, -len(incoming)):
        if message is not None:
            table = table + np.expand_dims(
                message, [a for a in range(-len(incoming), 0) if a != axis]
            )
    return table
