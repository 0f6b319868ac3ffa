"""The best joint state of a network, by max-product."""

import numpy as np

from idmodels.graph.variables import Ints
from idmodels.inference.bp import consistency
from idmodels.inference.bp.network import Network
from idmodels.inference.bp.propagation import Propagation, Settings


def decimate_network(network: Network) -> Ints:
    """Each variable's state of highest max-marginal, which on a tree is the best joint state.

    At a tie, one variable is fixed and max-product runs again. On a loopy graph the answers may
    still break a hard table, and then a search finds the nearest state that breaks none.
    """
    allowed = consistency.find_allowed_states(network)
    settings = Settings(0.5, 100, 1e-4) if not network.is_tree else Settings.for_tree(network)
    while True:
        run = Propagation(network.restrict(allowed), settings._replace(maximize=True)).run()
        p = run.compute_probabilities()
        best = network.first[:-1] + network.find_likeliest(p)
        tied = np.bincount(network.owner, p > (1 - 1e-9) * p[best][network.owner], len(best)) > 1
        firsts = np.unique(network.label_components(tied), return_index=True)[1]
        fixed = tied & np.isin(np.arange(len(best)), firsts)  # one of each connected set of ties
        narrowed = consistency.propagate_constraints(
            network, allowed & network.mask_other_states(best[fixed]), fixed
        )
        if not tied.any() or not consistency.has_states(network, narrowed):
            return consistency.find_feasible_state(network, p)
        allowed = narrowed
