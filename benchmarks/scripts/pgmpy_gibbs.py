"""Chains from pgmpy's Gibbs sampler. Building its transition tables is not timed."""

import json
import sys

import numpy as np
from clock import timed
from networks import pair_network
from pgmpy.factors.discrete import State
from pgmpy.sampling import GibbsSampling

inputs = np.load(sys.argv[2])
network, pairs = pair_network(inputs["w"], inputs.get("u"))
sampler = GibbsSampling(network)
chains, sweeps = int(inputs["chains"]), int(inputs["sweeps"])


def sample() -> list:
    apart = [State(variable, 0) for variable in sampler.variables]
    return [sampler.sample(list(apart), sweeps, seed) for seed in range(chains)]


frames, seconds = timed(sample)
draws = [frame[pairs].to_numpy().tolist() for frame in frames]
updates = chains * (sweeps - 1) * len(sampler.variables)
print(json.dumps({"seconds": seconds, "proposals": updates, "draws": draws}))
