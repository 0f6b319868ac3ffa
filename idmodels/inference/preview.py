"""A rough posterior in a few milliseconds, from the answer to a graph that differs little."""

import numpy as np

from idmodels.graph import FactorGraph
from idmodels.inference.mcmc.sampler import SamplePosterior
from idmodels.inference.polishing import LocalSearch
from idmodels.partition import Partition

SAMPLE_COUNT = 60


def create_preview(graph: FactorGraph, start: Partition, seed: int = 0) -> SamplePosterior | None:
    """Return the local optimum nearest to `start`, with one short chain from it.

    Returns None if that optimum breaks a hard constraint.
    """
    if graph.nodes.pairs.is_crossed_by(np.asarray(start)):
        return None
    preview = SamplePosterior(graph, seed, samples=SAMPLE_COUNT, chains=1, burn_in=0)
    search = LocalSearch(preview.space, np.asarray(start), seed)
    search.submit_candidate(search.find_local_optimum(search.path[-1]))
    preview.partition, preview.settings.init = Partition(search.path[-1]), search.path[-1]
    return preview if search.score > -np.inf else None
