"""pyAgrum's junction tree, on Bayesian networks in BIF files."""

import json
import sys
from functools import partial

import numpy as np
import pyagrum
from clock import timed


def compute_marginals(network: pyagrum.BayesNet) -> tuple:
    """Return the marginals, and the engine that owns their memory."""
    engine = pyagrum.LazyPropagation(network)
    engine.makeInference()
    return {name: engine.posterior(name) for name in network.names()}, engine


results = []
for path in np.load(sys.argv[2])["paths"].tolist():
    network = pyagrum.loadBN(path)
    (marginals, _), seconds = timed(partial(compute_marginals, network))
    results.append({"seconds": seconds, "marginals": {v: p.tolist() for v, p in marginals.items()}})
print(json.dumps(results))
