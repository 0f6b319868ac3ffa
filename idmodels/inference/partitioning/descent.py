"""One level of local search: move nodes between entities, then group them into larger nodes.

At the first level a node is a mention. Higher up it is a group of mentions of one entity, so that
the same move shifts a group, splits it off, or merges two entities.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from idmodels._kernel import jit
from idmodels.inference.partitioning.signed import Edges, Labels, unite_sets

MAX_SWEEPS = 100  # rounding could otherwise make a cycle of moves that each seem to gain
WINDOW = 256  # nodes are shuffled this many at a time, so that memory is still read in order


class SearchWorkspace(NamedTuple):
    """The arrays that the kernels work in."""

    node: NDArray[np.uint32]  # the node that holds each mention
    order: NDArray[np.uint32]  # the order in which a sweep visits the nodes
    groups: NDArray[np.uint32]  # for each node, its node at the next level
    first: NDArray[np.uint32]  # for each label, the first node that has it
    in_use: NDArray[np.uint32]  # the labels that the nodes of a sweep may have
    is_active: NDArray[np.bool_]  # whether a node may gain by moving
    weight_sums: NDArray[np.float64]  # for each label, the weight between it and the current node
    random: NDArray[np.int64]  # the state of the random numbers
    move_log: NDArray[
        np.int64
    ]  # the first moves made: the node, and a node of its new entity or -1
    moves: NDArray[np.int64]  # how many moves have been made

    @classmethod
    def allocate(cls, n: int, seed: int, steps: int) -> "SearchWorkspace":
        return cls(
            node=np.empty(n, np.uint32),
            order=np.empty(n, np.uint32),
            groups=np.empty(n, np.uint32),
            first=np.empty(2 * n, np.uint32),
            in_use=np.empty(2 * n + 1, np.uint32),
            is_active=np.empty(n, np.bool_),
            weight_sums=np.zeros(2 * n),
            random=np.random.SeedSequence(seed).generate_state(1).astype(np.int64) // 4 + 1,
            move_log=np.empty((steps, 2), np.int64),
            moves=np.zeros(1, np.int64),
        )


@jit(forceinline=True)
def draw_uniform(state: NDArray[np.int64]) -> float:
    """A random number between 0 and 1, from Lehmer's generator."""
    state[0] = state[0] * 48271 % 2147483647
    return state[0] * (1 / 2147483647)


@jit
def relabel_by_first(labels: Labels, first: Labels) -> None:
    """Label each entity by its first node, which frees the label n + i for node i to be alone."""
    for i in range(len(labels) - 1, -1, -1):
        first[labels[i]] = i
    for i in range(len(labels)):
        labels[i] = first[labels[i]]


@jit(forceinline=True)
def _log_move(work: SearchWorkspace, moved_node: int, destination: int) -> None:
    if work.moves[0] < len(work.move_log):
        work.move_log[work.moves[0], 0], work.move_log[work.moves[0], 1] = moved_node, destination
    work.moves[0] += 1


@jit
def _perturb_nodes(edges: Edges, labels: Labels, work: SearchWorkspace, share: float) -> None:
    """Shuffle the nodes, and move the last `share` to a neighbor's entity or to a new one."""
    n, order = len(labels), work.order
    for i in range(n):
        j = i - int(draw_uniform(work.random) * (i % WINDOW + 1))
        order[i] = order[j]
        order[j], work.is_active[i] = i, True
    for i in order[int(n * (1 - share)) : n]:
        source, labels[i], choices = labels[i], n + i, 1
        for e in range(edges.start[i], edges.start[i + 1]):
            if edges.weight[e] > 0 and labels[edges.other[e]] != source:
                choices += 1
                if draw_uniform(work.random) * choices < 1:
                    labels[i] = labels[edges.other[e]]


@jit
def _sweep(edges: Edges, labels: Labels, work: SearchWorkspace, noise: float) -> bool:
    """Move each active node to the entity with the most weight. Return True if any stays active.

    Each sum shrinks at random by up to the share `noise`. A node is inactive once no draw could
    change its choice, until a neighbor moves.
    """
    n, weight_sums, has_active, entities = len(labels), work.weight_sums, False, 0
    for i in range(n):
        work.in_use[entities] = i
        entities += labels[i] == i
    for i in work.order[:n]:
        if not work.is_active[i]:
            continue
        row, source = range(edges.start[i], edges.start[i + 1]), labels[i]
        for e in row:
            weight_sums[labels[edges.other[e]]] += edges.weight[e]
        choice, second, strongest = (
            n + i if weight_sums[source] < 0 else source,
            0.0,
            max(weight_sums[source], 0.0),
        )
        best, weight_sums[source] = strongest * (1 + 1e-12 - noise * draw_uniform(work.random)), 0.0
        dense = entities < len(row)  # then going through the entities is the shorter way
        for k in range(np.uint32(0), np.uint32(entities)) if dense else row:
            label = work.in_use[k] if dense else labels[edges.other[k]]
            gain, weight_sums[label] = weight_sums[label], 0.0
            if gain > (1 - noise) * strongest:
                strongest, second = max(strongest, gain), max(second, min(strongest, gain))
                gain *= 1 - noise * draw_uniform(work.random)
                if gain > best:
                    best, choice = gain, label
        if choice != source:
            work.in_use[entities] = choice
            entities += choice == n + i
            _move_node(edges, labels, work, i, choice)
        work.is_active[i] = second > (1 - noise) * strongest
        has_active |= work.is_active[i] or choice != source
    return has_active


@jit(forceinline=True)
def _move_node(edges: Edges, labels: Labels, work: SearchWorkspace, i: int, label: int) -> None:
    """Relabel a node, activate its neighbors, and log the move."""
    row, destination = range(edges.start[i], edges.start[i + 1]), -1
    for e in row:
        work.is_active[edges.other[e]] = True
    if work.moves[0] < len(work.move_log):
        for e in row:
            destination = edges.other[e] if labels[edges.other[e]] == label else destination
    labels[i] = label
    _log_move(work, i, destination)


@jit
def descend_level(
    edges: Edges,
    labels: Labels,
    work: SearchWorkspace,
    perturbation: float,
    noise: float,
    cooling: int,
) -> None:
    """Perturb a share of the nodes, then move nodes until none gains, as the noise falls to 0."""
    relabel_by_first(labels, work.first)
    _perturb_nodes(edges, labels, work, perturbation)
    for step in range(cooling + MAX_SWEEPS):
        relabel_by_first(labels, work.first)
        if not _sweep(edges, labels, work, noise * max(1 - step / cooling, 0.0)):
            break


@jit(forceinline=True)
def _find_heaviest_neighbor(
    edges: Edges, labels: Labels, work: SearchWorkspace, i: int, is_inside: bool, noise: float
) -> int:
    """The end of i's heaviest positive edge, in its own entity or outside it; or else i itself."""
    neighbor, strongest = i, 0.0
    for e in range(edges.start[i], edges.start[i + 1]):
        weight = edges.weight[e] * ((labels[edges.other[e]] == labels[i]) == is_inside)
        if noise and weight > strongest:
            weight *= 1 - noise * draw_uniform(work.random)
        neighbor = edges.other[e] if weight > strongest else neighbor
        strongest = max(strongest, weight)
    return neighbor


@jit
def merge_mutual_neighbors(edges: Edges, labels: Labels, work: SearchWorkspace) -> None:
    """Join singletons that are each other's heaviest neighbor: many greedy merges at once."""
    neighbor = work.groups
    for i in range(len(labels)):
        neighbor[i] = _find_heaviest_neighbor(edges, labels, work, i, False, 0.0)
    for i in range(len(labels)):
        if neighbor[i] < i and neighbor[neighbor[i]] == i:
            labels[i] = labels[neighbor[i]]
            _log_move(work, i, neighbor[i])


@jit
def _group_nodes(edges: Edges, labels: Labels, work: SearchWorkspace, noise: float) -> int:
    """Join each node to its heaviest neighbor in its entity. Number the groups, and count them."""
    n, groups, group_count = len(labels), work.groups, 0
    for i in range(n):
        groups[i] = i
    for i in range(n):
        unite_sets(groups, i, _find_heaviest_neighbor(edges, labels, work, i, True, noise))
    for i in range(n):
        groups[i], group_count = (
            (group_count, group_count + 1) if groups[i] == i else (groups[groups[i]], group_count)
        )
    return group_count


@jit
def coarsen_graph(
    edges: Edges, labels: Labels, work: SearchWorkspace, noise: float, coarse: Edges
) -> int:
    """Write the next level's graph to `coarse` and its labels over `labels`; return its size."""
    n, size = len(labels), _group_nodes(edges, labels, work, noise)
    if size == n:
        return n
    groups, first_node, next_node, total = work.groups, work.first, work.order, work.weight_sums
    for i in range(len(work.node)):
        work.node[i] = groups[work.node[i]]
    for group in range(size):
        first_node[group] = n
    for i in range(n - 1, -1, -1):
        next_node[i], first_node[groups[i]] = first_node[groups[i]], i
    end = 0
    for group in range(size):
        i, begin = first_node[group], end
        labels[group], coarse.start[group] = labels[i], begin
        while i < n:
            for e in range(edges.start[i], edges.start[i + 1]):
                other = coarse.other[end] = groups[edges.other[e]]
                end += (total[other] == 0) & (other != group)
                total[other] += edges.weight[e]
            i = next_node[i]
        for e in range(begin, end):
            coarse.weight[e], total[coarse.other[e]] = total[coarse.other[e]], 0.0
        total[group] = 0.0
    coarse.start[size] = end
    return size
