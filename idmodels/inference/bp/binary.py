"""Messages between binary variables, as one number each: the log-odds of the second state.

That takes one `exp` and one `log` for a message, where a row for each state takes two.
Odds are capped at what their type can multiply.
"""

from functools import cached_property

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import Hits
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.messages import Rule, Tables, deliver_messages
from idmodels.inference.bp.products import list_potentials, sum_products
from idmodels.inference.elementary import exp, log

MAX_LOG_ODDS: dict[object, float] = {np.float64: 300.0, np.float32: 40.0}


@jit(cache=True, allocates=True)
def variable_to_factor(beliefs: Floats, slots: Ints, messages: Floats, cap: float) -> Floats:
    """Return the odds that each factor receives. A variable's first state precedes its slot."""
    second, previous = slots.ravel(), messages.ravel()
    odds, limit = np.empty(slots.size, messages.dtype), messages.dtype.type(cap)
    for k in range(len(odds)):
        odds[k] = beliefs[second[k]] - beliefs[second[k] - np.uint64(1)]
    for k in range(len(odds)):
        odds[k] = exp(min(odds[k] - previous[k], limit))
    return odds.reshape(slots.shape)


@jit(cache=True, allocates=True)
def factor_to_variable(potentials: Floats, rows: Ints, odds: Floats) -> Floats:
    """Return the log-odds that each factor sends, in the array `odds` that it received."""
    (arity, count), one = odds.shape, odds.dtype.type(1)
    p = np.empty((2 * arity, count), odds.dtype)
    for v in range(arity):
        for f in range(count):
            p[2 * v, f] = one / (one + odds[v, f])
        for f in range(count):
            p[2 * v + 1, f] = odds[v, f] * p[2 * v, f]
    totals, tiny = sum_products(potentials, rows, p), np.finfo(odds.dtype).tiny
    for v in range(arity):
        for f in range(count):
            odds[v, f] = log(totals[2 * v + 1, f] / max(totals[2 * v, f], tiny))
    return odds


class BinaryTables:
    """Factors on binary variables, and the log-odds that they last sent."""

    def __init__(self, hits: Hits, first: Ints, rule: Rule) -> None:
        self.hits, self.first, self.rule = hits, first, rule
        self.slots = np.ascontiguousarray(first[hits.scopes.T] + 1, dtype=np.uint32)
        self.messages: Floats = np.zeros(self.slots.shape, rule.dtype)

    def send_messages(self, before: Floats, after: Floats, damping: float) -> None:
        """Compute every message from the beliefs `before`, and deliver it to those `after`."""
        odds = variable_to_factor(before, self.slots, self.messages, MAX_LOG_ODDS[self.rule.dtype])
        deliver_messages(
            self.factor_to_variable(odds), 1 - damping, self.messages, self.slots, after
        )

    def factor_to_variable(self, odds: Floats) -> Floats:
        """Return the log-odds that the factors send."""
        return factor_to_variable(*self._cells, odds)

    def as_tables(self) -> Tables:
        """Return the same factors and messages, with a row for each state."""
        tables = Tables(self.hits, self.first, self.rule)
        tables.messages[1::2] = self.messages
        return tables

    @cached_property
    def _cells(self) -> tuple[Floats, Ints]:
        return list_potentials(self.hits, self.rule.dtype)
