"""Choosing the blocks of block Gibbs: mentions that are likely to move together."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph.variables import Floats, Ints
from idmodels.inference.layout import MAX_DENSE_MENTIONS
from idmodels.inference.mcmc.space import Block
from idmodels.inference.partition_score import build_membership
from idmodels.inference.partitioning.signed import Edges
from idmodels.partition import Partition


def find_linkage_blocks(
    mentions: Ints, similarity: Floats, min_similarity: float = -np.inf, method: str = "average"
) -> Iterator[Block]:
    """Yield the clusters of `mentions` that agglomeration forms above `min_similarity`."""
    from scipy.cluster.hierarchy import linkage

    condensed = similarity[~np.tri(len(mentions), dtype=bool)]
    clusters, maximum = [(i,) for i in mentions.tolist()], condensed.max()
    for left, right, height, _ in linkage(maximum - condensed, method).tolist():
        if maximum - height <= min_similarity:
            return
        clusters.append(tuple(sorted(clusters[int(left)] + clusters[int(right)])))
        yield clusters[-1]


def find_similar_blocks(similarity: csr_array, min_similarity: float) -> set[Block]:
    """Return the linkage blocks in each set of mentions that positive `similarity` connects."""
    blocks: set[Block] = set()
    for cluster in list_clusters(Edges.from_matrix(similarity).label_components()):
        blocks.add(cluster)
        if 2 < len(cluster) <= MAX_DENSE_MENTIONS:
            mentions = np.array(cluster)
            dense = gather_submatrix(similarity, mentions)
            blocks.update(find_linkage_blocks(mentions, dense, min_similarity))
    return blocks


def find_mode_blocks(labels: Ints) -> set[Block]:
    """Return the entities of each chain's consensus, and the intersections of two chains'."""
    consensuses = {find_consensus(compute_pair_frequencies(rows)) for rows in labels}
    modes = [*map(np.array, consensuses)]
    modes += [first * len(first) + second for first, second in combinations(modes, 2)]
    return {block for mode in modes for block in list_clusters(mode)}


def compute_pair_frequencies(rows: Ints) -> csr_array:
    """Return the share of the `rows` of labels in which each two mentions are together."""
    count, n = rows.shape
    labels = np.arange(count)[:, None] * (rows.max() + 1) + rows
    members = build_membership(labels.ravel())
    members = csr_array((members.data, members.indices % n, members.indptr), (members.shape[0], n))
    members = members[np.flatnonzero(np.diff(members.indptr) <= MAX_DENSE_MENTIONS)]
    return (members.T @ members).tocsr() / count


def find_consensus(frequencies: csr_array) -> Partition:
    """Return the partition that joins the pairs whose `frequencies` are well above one half."""
    edges = Edges.from_matrix(frequencies)
    return Partition(edges._replace(weight=edges.weight - 0.65).label_components())


def list_clusters(labels: Ints) -> list[Block]:
    """Return the entities that have several mentions."""
    return [cluster for cluster in Partition(labels).clusters if len(cluster) > 1]


def gather_submatrix(matrix: csr_array, mentions: Ints) -> Floats:
    """Return ``matrix[mentions][:, mentions]`` as an array."""
    return matrix[mentions].toarray()[:, mentions]
