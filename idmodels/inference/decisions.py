"""The partition that minimises a posterior expected loss.

Up to a constant, both losses are a sum over the entities C of the estimate:

    f(|C|) - 2 * sum over sets of mentions E of P(E is an entity) * f(|C and E|)

with f(x) = x^2 for Binder's loss, and f(x) = x log x for the variation of information. Mentions
that are never together are solved separately: a few exactly, and more by local search.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from idmodels._names import create_name_error
from idmodels.graph.constraints import label_components
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.enumeration import list_subsets
from idmodels.inference.subsets import Subsets
from idmodels.partition import Partition

LOSSES: dict[str, Any] = {"binder": np.square, "vi": lambda x: x * np.log(np.maximum(x, 1))}
MAX_EXACT_CELLS = 2**23  # subsets of the mentions, times entities that have a probability
MAX_EXACT_MENTIONS = 12


def minimize_loss(loss: str, batches: Iterable[tuple[Any, Floats]], start: Partition) -> Ints:
    """Return the labels with the least expected `loss`.

    Parameters
    ----------
    batches
        Entities as rows of ones and zeros, and their probabilities.
    start
        One of the partitions from which local search descends.
    """
    if loss not in LOSSES:
        raise create_name_error("loss", loss, LOSSES)
    n, labels = len(start), np.arange(len(start))
    if not n:
        return labels
    matrices, probabilities = zip(*batches, strict=True)
    members, p = csr_array(vstack([*map(csr_array, matrices)])), np.concatenate(probabilities)
    first = members.indices[members.indptr[:-1].clip(max=members.nnz - 1)]
    component = label_components(n, (first.repeat(np.diff(members.indptr)), members.indices))
    f = LOSSES[loss](np.arange(2 * n + 1.0))
    for cluster in (c for c in Partition(component).clusters if len(c) > 1):
        mentions, rows = (
            np.array(cluster),
            np.flatnonzero(component[first] == component[cluster[0]]),
        )
        own = csc_array(members[rows][:, mentions], dtype=np.int32)
        if len(cluster) <= MAX_EXACT_MENTIONS and 2 ** len(cluster) * len(rows) <= MAX_EXACT_CELLS:
            subsets = list_subsets(len(cluster)) * 1
            gains = 2 * p[rows] @ f[own @ subsets.T] - f[subsets.sum(axis=1)]
            best = Subsets(gains).find_best_labels()
        else:
            starts = np.asarray(start.restrict(cluster)), _choose_entities(own, p[rows])
            descents = [_descend(own, p[rows], f, labels) for labels in starts]
            best = min(descents, key=lambda descent: descent[0])[1]
        labels[mentions] = mentions[np.asarray(Partition(best))]
    return labels


def _choose_entities(members: csc_array, p: Floats) -> Ints:
    """Return labels that join the mentions whose most probable entity is the same."""
    likeliest = csc_array(members * p[:, None]).argmax(axis=0)
    return np.asarray(Partition(likeliest))


def _descend(members: csc_array, p: Floats, f: Floats, labels: Ints) -> tuple[float, Ints]:
    """Move mentions and merge entities while that lowers the loss. Return the loss and labels."""
    is_improved = True
    while is_improved:
        partition, is_improved = Partition(labels), False
        labels = np.array(partition)
        indicator = np.eye(labels.max() + 2, dtype=np.int32)[labels]  # the last entity is empty
        overlaps, sizes = members @ indicator, indicator.sum(axis=0)
        for block in [*zip(range(len(labels))), *(c for c in partition.clusters if len(c) > 1)]:
            source, size = labels[block[0]], len(block)
            if (labels[list(block)] != source).any():
                continue
            entries = [members.indices[members.indptr[i] : members.indptr[i + 1]] for i in block]
            rows, shared = np.unique(np.concatenate(entries), return_counts=True)
            overlaps[rows, source] -= shared
            sizes[source] -= size
            others = overlaps[rows]
            costs = (
                f[sizes + size] - f[sizes] - 2 * p[rows] @ (f[others + shared[:, None]] - f[others])
            )
            target = costs.argmin() if costs.min() < costs[source] - 1e-9 else source
            overlaps[rows, target] += shared
            sizes[target] += size
            labels[list(block)], is_improved = target, is_improved or target != source
    return f[sizes].sum() - 2 * p @ f[overlaps].sum(axis=1), labels
