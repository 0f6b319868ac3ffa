"""Every pair's exact probability, from one calibration of pgmpy's junction tree."""

import json
import sys

import numpy as np
from clock import timed
from networks import pair_network
from pgmpy.inference import BeliefPropagation

network, pairs = pair_network(np.load(sys.argv[2])["w"])


def marginals() -> list[float]:
    tree = BeliefPropagation(network)
    tree.calibrate()
    beliefs = sorted(tree.get_clique_beliefs().values(), key=lambda belief: belief.values.size)
    found = []
    for pair in pairs:
        belief = next(belief for belief in beliefs if pair in belief.variables)
        others = [variable for variable in belief.variables if variable != pair]
        apart, together = belief.marginalize(others, inplace=False).values
        found.append(together / (apart + together))
    return found


probabilities, seconds = timed(marginals)
print(json.dumps({"seconds": seconds, "probabilities": probabilities}))
