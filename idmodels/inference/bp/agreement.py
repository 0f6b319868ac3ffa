"""Messages from the agreement factors, in O(values) where the table has O(values^2) cells.

The factor joins a pair node and two attribute nodes. It is 1 unless the pair corefers and the
values differ; then it is `slack`, which is 0 for hard agreement. If the pair node sends y and the
attribute nodes send p and q, all normalised, its messages are

    to the pair node:   1 for apart;  slack + (1 - slack) * sum of p(v) q(v) for together
    to p's node:        y(apart) + y(together) * (slack + (1 - slack) * q(v))
"""

import math

import numpy as np

from idmodels._kernel import jit
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.messages import Tables
from idmodels.inference.bp.products import compute_distributions
from idmodels.inference.elementary import log


@jit(cache=True, allocates=True)
def factor_to_variable(incoming: Floats, bounds: Ints, slack: float) -> Floats:
    """Return the messages from each factor to its three nodes."""
    size, factors = len(incoming) // 2 - 1, incoming.shape[1]
    received, outgoing = compute_distributions(incoming, bounds), np.empty(incoming.shape)
    apart, together, alike = received[0], received[1], np.zeros(factors)
    for v in range(size):
        p, q, to_p, to_q = (
            received[2 + v],
            received[2 + size + v],
            outgoing[2 + v],
            outgoing[2 + size + v],
        )
        for f in range(factors):
            alike[f] += p[f] * q[f]
        for f in range(factors):
            to_p[f] = log(apart[f] + together[f] * (slack + (1 - slack) * q[f]))
        for f in range(factors):
            to_q[f] = log(apart[f] + together[f] * (slack + (1 - slack) * p[f]))
    for f in range(factors):
        outgoing[0, f], outgoing[1, f] = 0.0, log(slack + (1 - slack) * alike[f])
    return outgoing


class Agreements(Tables):
    """The agreement factors of one attribute, and the messages that they last sent."""

    def factor_to_variable(self, incoming: Floats) -> Floats:
        slack = math.exp(self.hits.tables[0, 1, 0, -1])
        return factor_to_variable(incoming, self.bounds, slack)
