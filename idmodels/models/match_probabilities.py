"""Match probabilities for a large table. Inference runs only on the uncertain components."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from idmodels.graph import FactorGraph
from idmodels.graph.attribute_templates import find_equal_pairs
from idmodels.graph.variables import Ints
from idmodels.inference import Posterior, select_estimator
from idmodels.inference.logspace import sigmoid
from idmodels.partition import Partition

CERTAIN_LOG_ODDS = 6.0  # above this magnitude, a pair that agrees with the partition is certain
MAX_INFERRED_ROWS = 300  # per component; larger ones use pair weights alone
BATCH_ROW_COUNT = 500  # rows per inference call


def compute_match_probabilities(
    graph: FactorGraph, partition: Partition, seed: int, second_source: int | None = None
) -> pd.DataFrame:
    """Return the candidate pairs, in columns ``left``, ``right``, ``probability`` and ``linked``.

    With `second_source`, return only the pairs with ``left < second_source <= right``.
    """
    candidates: Any = graph.templates["pair"]
    labels, component = np.asarray(partition), graph.nodes.pairs.component
    pairs = pd.DataFrame(dict(zip(("left", "right"), candidates.ends, strict=True)), dtype=np.int64)
    pairs = pairs.assign(weight=candidates.table)[component[pairs.left] == component[pairs.right]]
    linked = labels[pairs.left] == labels[pairs.right]
    margin = np.where(linked, pairs.weight, -pairs.weight)
    uncertain_components = np.unique(component[pairs.left][margin < CERTAIN_LOG_ODDS])
    if second_source is not None:
        i, j = find_equal_pairs(labels[:second_source], labels[second_source:])
        cross_pairs = pairs[(pairs.left < second_source) & (pairs.right >= second_source)]
        pairs = cross_pairs.merge(pd.DataFrame({"left": i, "right": j + second_source}), "outer")
    left, right = pairs.left.to_numpy(), pairs.right.to_numpy()
    probability = sigmoid(pairs.weight.fillna(np.inf).to_numpy(float))
    for rows in _batch_components(component, uncertain_components):
        in_batch = np.isin(left, rows)
        estimator = select_estimator(Posterior(graph.restrict(rows), seed))
        matrix: Any = estimator.warn_unless_converged().pair_probabilities
        i, j = rows.searchsorted(left[in_batch]), rows.searchsorted(right[in_batch])
        probability[in_batch] = matrix[i, j]
    linked = labels[left] == labels[right]
    return pd.DataFrame(
        {"left": left, "right": right, "probability": probability, "linked": linked}
    )


def _batch_components(component: Ints, selected: Ints) -> Iterator[Ints]:
    """Yield the row indices of batches of the `selected` components, of similar sizes in each."""
    sizes = np.bincount(component)
    selected = selected[np.argsort(sizes[selected], kind="stable")]
    selected = selected[sizes[selected] <= MAX_INFERRED_ROWS]
    batch = sizes[selected].cumsum() // BATCH_ROW_COUNT
    for index in np.unique(batch):
        yield np.flatnonzero(np.isin(component, selected[batch == index]))
