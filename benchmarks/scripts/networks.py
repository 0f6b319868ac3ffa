"""Models 2 and 3 written directly in pgmpy."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from pgmpy.factors.discrete import DiscreteFactor
from pgmpy.models import DiscreteMarkovNetwork


def pair_network(w: NDArray, u: NDArray | None = None) -> tuple[DiscreteMarkovNetwork, list[str]]:
    """The network for weights `w` and one attribute's evidence `u`, and its pair nodes' names."""
    name = {(i, j): f"same_{i}_{j}" for i, j in combinations(range(len(w)), 2)}
    tables = {(name[pair],): np.exp([0, w[pair]]) for pair in name}
    transitive = (np.indices((2, 2, 2)).sum(axis=0) != 2).astype(float)
    for triple in combinations(range(len(w)), 3):
        tables[tuple(name[pair] for pair in combinations(triple, 2))] = transitive
    if u is not None:
        agree = np.array([np.ones((u.shape[1],) * 2), np.eye(u.shape[1])])
        tables |= {(f"value_{i}",): np.exp(evidence) for i, evidence in enumerate(u)}
        tables |= {(name[i, j], f"value_{i}", f"value_{j}"): agree for i, j in name}
    network = DiscreteMarkovNetwork([edge for scope in tables for edge in combinations(scope, 2)])
    network.add_factors(*(DiscreteFactor(list(s), t.shape, t) for s, t in tables.items()))
    return network, list(name.values())
