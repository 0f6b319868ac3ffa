"""Tree-reweighted BP (Wainwright, Jaakkola and Willsky 2005), for factors of any arity.

Take a set of spanning forests of the factor graph, and let rho be the share of them that hold a
factor. Dropping factors can only raise the entropy, so the forests' mean entropy is a concave upper
bound on the true one. Its maximum, and so log Z's bound, is a fixed point of

    belief(x) = local(x) * product of message(x) ** rho
    message   = that of BP, with the table raised to the power 1 / rho
"""

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import Hits
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.messages import Rule, Tables, variable_to_factor
from idmodels.inference.bp.network import Network
from idmodels.inference.packing import pack_hits
from idmodels.inference.partitioning.signed import find_root, unite_sets

MIN_FORESTS = 24


def compute_appearance_probabilities(network: Network, hits: list[Hits]) -> list[Floats]:
    """Return the rho of each of `hits`. A forest prefers the factors that others lack."""
    packed, rng = pack_hits(hits), np.random.default_rng(0)
    counts, forest_count = np.zeros(len(packed.offset)), 0
    while forest_count < MIN_FORESTS or not counts.all():
        order = np.argsort(counts + rng.random(len(counts)))
        _grow_forest(packed.start, packed.variable, order, np.arange(len(network.sizes)), counts)
        forest_count += 1
    return np.split(counts / forest_count, np.cumsum([len(each.scopes) for each in hits]))


@jit(cache=True)
def _grow_forest(bounds: Ints, variables: Ints, order: Ints, parents: Ints, counts: Floats) -> None:
    """Kruskal's algorithm: count each factor, in `order`, that closes no loop."""
    for factor in order:
        start, stop, closes_loop = bounds[factor], bounds[factor + 1], False
        for a in range(start, stop):
            for b in range(start, a):
                closes_loop |= find_root(parents, variables[a]) == find_root(parents, variables[b])
        if not closes_loop:
            counts[factor] += 1
            for a in range(start + 1, stop):
                unite_sets(parents, variables[start], variables[a])


class ReweightedTables(Tables):
    """Factors with appearance probabilities. `messages` holds them raised to the power `rho`."""

    def __init__(self, hits: Hits, first: Ints, rule: Rule, rho: Floats) -> None:
        tables = (hits.tables[hits.which].T / rho).T
        super().__init__(Hits.from_tables(hits.scopes, tables), first, rule)
        self.rho = rho

    def variable_to_factor(self, beliefs: Floats) -> Floats:
        return variable_to_factor(beliefs, self.slots, self.messages / self.rho)

    def factor_to_variable(self, incoming: Floats) -> Floats:
        return self.rho * super().factor_to_variable(incoming)
