"""From pair probabilities, which need not be transitive, to a partition."""

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import EntityGraph
from idmodels.graph.pair_templates import get_entry_rows
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.conditional import score_partition
from idmodels.inference.partitioning import local_search
from idmodels.inference.polishing import polish_partition
from idmodels.inference.posterior import Posterior


def decode_beliefs(posterior: Posterior, p: Floats | None = None, polish: bool = True) -> Ints:
    """Return the partition that gets the most pairs right in expectation, and `polish` it.

    That is a partition search with ``p - 1/2`` as the weights. `p` has a probability for each
    entry of the graph's pair weights; by default they are read from `posterior`.
    """
    if isinstance(posterior.graph, EntityGraph):
        return posterior._find_best_state_indices()[: posterior.graph.n]
    terms, w = posterior.terms, posterior.terms.w
    rows = get_entry_rows(w)
    if p is None:
        p = np.asarray(posterior.pair_probabilities)[rows, w.indices]
    is_hard = np.abs(w.data) > terms.hard / 2
    votes = np.where(is_hard, np.sign(w.data) * w.nnz, p - 0.5) * (rows != w.indices)
    matrix = csr_array((votes, w.indices, w.indptr), shape=w.shape)
    labels = local_search(matrix, posterior.seed, hard=w.nnz if is_hard.any() else np.inf).labels
    if polish or score_partition(terms, labels) == -np.inf:
        return polish_partition(terms, labels, posterior.seed)[-1]
    return labels
