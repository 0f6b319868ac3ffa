"""Choosing the jumps: where the chains disagree, and which mentions have to move there."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph.variables import Ints
from idmodels.inference.layout import MAX_DENSE_MENTIONS
from idmodels.inference.mcmc.blocks import compute_pair_frequencies, gather_submatrix
from idmodels.inference.mcmc.jump import Jump
from idmodels.inference.partitioning.signed import Edges

MAX_SAMPLES = 100  # of each chain
MAX_COMPARISONS = 4
# Differences in a pair's frequency. The first takes in the uncertain mentions, and the second not.
MIN_GAPS = (0.3, 0.7)


def collect_jumps(labels: Ints) -> list[Jump]:
    """Return jumps for the pairs on which the chains of ``labels[chain, sample]`` disagree."""
    labels = labels[:, :: -(-labels.shape[1] // MAX_SAMPLES)]
    pairs, jumps = _list_disputed_pairs(labels), list[Jump]()
    for _ in range(MAX_COMPARISONS):
        if not pairs.size:
            break
        is_together = np.equal(*(labels[..., mention] for mention in pairs[:, 0]))
        shares = is_together.mean(axis=1)
        high, low = shares.argmax(), shares.argmin()
        first = compute_pair_frequencies(labels[high, is_together[high] == is_together[high].max()])
        second = compute_pair_frequencies(labels[low, is_together[low] == is_together[low].min()])
        is_differing = abs(first - second)[*pairs] > MIN_GAPS[-1]
        for min_gap in MIN_GAPS:
            jumps += find_jumps(first, second, pairs[0, is_differing], min_gap)
        is_moved = np.isin(pairs, [entry[0] for jump in jumps for entry in jump]).any(axis=0)
        pairs = pairs[:, ~(is_differing | is_moved)]
    return jumps


def find_jumps(
    first: csr_array, second: csr_array, mentions: Ints, min_gap: float
) -> Iterator[Jump]:
    """Yield a jump for each region with one of `mentions` where two modes' pair frequencies differ.

    A region is connected by the pairs that differ by over `min_gap`. Its jump moves one of each.
    """
    gaps = abs(first - second)
    edges = Edges.from_matrix(gaps)
    regions = edges._replace(weight=edges.weight - min_gap).label_components()
    for region in np.unique(regions[mentions]):
        members = np.flatnonzero(regions == region)
        if not 2 < len(members) <= MAX_DENSE_MENTIONS:
            continue
        order = _find_vertex_cover(gather_submatrix(gaps, members) > min_gap)
        ranks = np.full(len(members), -1)
        ranks[order] = np.arange(len(order))
        columns = [members[order]]
        for frequencies in (first, second):
            earlier = gather_submatrix(frequencies, members)[order] * (ranks < ranks[order, None])
            columns.append(np.where(earlier.max(axis=1) > 0.5, members[earlier.argmax(axis=1)], -1))
        if len(order) > 1:
            yield tuple(zip(*(column.tolist() for column in columns), strict=True))


def _list_disputed_pairs(labels: Ints) -> Ints:
    """Return, worst first, the pairs whose variance between chains is over 1 / sample count."""
    frequencies = [*map(compute_pair_frequencies, labels)]
    mean = sum(frequencies[1:], frequencies[0]) / len(labels)
    squares = [(p - mean).power(2) for p in frequencies]
    variances = (sum(squares[1:], squares[0]) / len(labels)).tocoo()
    is_disputed = (variances.data * labels.shape[1] > 1) & (variances.row < variances.col)
    return np.array(variances.coords)[:, is_disputed][:, np.argsort(-variances.data[is_disputed])]


def _find_vertex_cover(adjacency: Ints) -> list[int]:
    """Return vertices that touch every edge, chosen greedily by degree."""
    degrees, cover = adjacency.sum(axis=1), []
    while degrees[vertex := degrees.argmax()] > 0:
        cover.append(vertex)
        degrees -= adjacency[vertex]
        degrees[vertex] = 0
    return cover
