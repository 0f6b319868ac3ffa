"""Sum-product with probabilities in place of logarithms, for weights that cannot overflow.

That takes one `exp` for each state of a factor's variables, and not one for each cell of its table.
"""

from functools import cached_property

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import Hits
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.messages import Tables, list_cells, rescale_messages
from idmodels.inference.elementary import exp, log


@jit(cache=True, allocates=True)
def compute_distributions(logs: Floats, bounds: Ints) -> Floats:
    """Return log-messages as probabilities."""
    p = rescale_messages(logs.copy(), bounds, -np.inf)
    for v in range(len(bounds) - 1):
        total = np.zeros(p.shape[1])
        for row in range(bounds[v], bounds[v + 1]):
            for f in range(len(total)):
                p[row, f] = exp(p[row, f])
                total[f] += p[row, f]
        share = 1 / total
        for row in range(bounds[v], bounds[v + 1]):
            for f in range(len(total)):
                p[row, f] *= share[f]
    return p


@jit(cache=True, allocates=True)
def sum_products(potentials: Floats, rows: Ints, p: Floats) -> Floats:
    """For each row of the messages `p`, return the sum of its cells times the other messages."""
    (cell_count, arity), count = rows.shape, p.shape[1]
    totals, term = np.zeros_like(p), np.empty_like(p[0])
    for receiver in range(arity):
        for cell in range(cell_count):
            for f in range(count):  # the table is tied, or there is one for each factor
                term[f] = potentials[cell, 0 if potentials.shape[1] == 1 else f]
            for sender in range(arity):
                row = rows[cell, sender]
                for f in range(0 if sender == receiver else count):
                    term[f] *= p[row, f]
            row = rows[cell, receiver]
            for f in range(count):
                totals[row, f] += term[f]
    return totals


@jit(cache=True)
def _take_logs(values: Floats) -> None:
    for k in range(len(values)):
        values[k] = log(values[k])


def list_potentials(hits: Hits, dtype: type) -> tuple[Floats, Ints]:
    """Return `list_cells` with each table's potentials in place of their logarithms."""
    logs, rows = list_cells(hits)
    return np.exp(logs - logs.max(axis=0)).astype(dtype), rows


class ProductTables(Tables):
    """Factors of one shape, whose messages are computed from probabilities."""

    def factor_to_variable(self, incoming: Floats) -> Floats:
        totals = sum_products(*self._cells, compute_distributions(incoming, self.bounds))
        _take_logs(totals.ravel())
        return totals

    @cached_property
    def _cells(self) -> tuple[Floats, Ints]:
        return list_potentials(self.hits, float)
