"""The differences between several answers, split into single moves.

A *block* is a largest set of mentions that every answer keeps together. The blocks are taken in
turn, largest first. A block that any answer puts with an earlier block is moved: there is a `Move`
for it, or a second one if the first leaves two answers undistinguished. So the later block of each
disputed pair is moved, and k blocks that one answer joins and another parts make k - 1 moves.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph.variables import Floats, Ints
from idmodels.inference.conditional import score_partition
from idmodels.inference.partition_score import PartitionScore
from idmodels.partition import Partition

Block = tuple[int, ...]


class Move(NamedTuple):
    """Mentions that some answers put with the block `partner`, and the others do not.

    `alternative` is the block with which the first of the others puts them; it is empty for none.
    The disputed pairs of `mentions` with `counterparts` belong to this move, and to no other.
    """

    mentions: Block
    partner: Block
    alternative: Block
    counterparts: Block

    def find_destination(self, labels: Ints) -> int:
        """Return the label that the move gives its mentions under `labels`; -1 is a new entity."""
        source, partner = labels[self.mentions[0]], labels[self.partner[0]]
        if source != partner:
            return int(partner)
        alternative = labels[self.alternative[0]] if self.alternative else source
        return -1 if alternative == source else int(alternative)

    def list_versions(self, partition: Partition) -> tuple[Partition, Partition]:
        """Return `partition` before and after the move, the one with `partner` first."""
        labels = np.array(partition)
        labels[list(self.mentions)] = self.find_destination(labels)
        if partition.together(self.mentions[0], self.partner[0]):
            return partition, Partition(labels)
        return Partition(labels), partition


def find_moves(partitions: Sequence[Partition]) -> list[Move]:
    """Return the moves in which `partitions` differ.

    >>> find_moves([Partition([0, 0, 0, 1, 1]), Partition([0, 0, 1, 1, 1])])
    [Move(mentions=(2,), partner=(0, 1), alternative=(3, 4), counterparts=(0, 1, 3, 4))]
    """
    blocks = defaultdict[tuple[int, ...], list[int]](list)
    for i, labels in enumerate(zip(*(p.labels for p in partitions), strict=True)):
        blocks[labels].append(i)
    earlier = defaultdict[tuple[int, int], list[Block]](list)  # by answer and label
    moves: list[Move] = []
    for labels, mentions in sorted(blocks.items(), key=lambda item: -len(item[1])):
        partners = [earlier[key] for key in enumerate(labels)]
        moves += _list_moves(tuple(mentions), partners) if any(partners) else ()
        for blocks_of_entity in partners:
            blocks_of_entity.append(tuple(mentions))
    return moves


def _list_moves(block: Block, partners: list[list[Block]]) -> Iterator[Move]:
    """Yield the moves of one block. ``partners[a]`` are the earlier blocks with it in answer a."""
    joining = defaultdict[Block, set[int]](set)
    for answer, blocks in enumerate(partners):
        for partner in blocks:
            joining[partner].add(answer)
    disputes = [  # pairs of answers in which the block has no partner in common
        {a, b}
        for a, b in combinations(range(len(partners)), 2)
        if (partners[a] or partners[b]) and not {*partners[a]} & {*partners[b]}
    ]
    chosen: list[Block] = []
    while disputes or not chosen:
        partner = max(joining, key=lambda p: sum(len(d & joining[p]) == 1 for d in disputes))
        disputes = [d for d in disputes if len(d & joining[partner]) != 1]
        chosen.append(partner)
    owners = {  # the chosen partner on which the answers divide most alike
        other: min(chosen, key=lambda p: (len(joining[p] ^ answers), p != other))
        for other, answers in joining.items()
    }
    for partner in chosen:
        alternatives = (p[0] for a, p in enumerate(partners) if p and a not in joining[partner])
        counterparts = sorted(i for other in owners if owners[other] == partner for i in other)
        yield Move(block, partner, next(alternatives, ()), tuple(counterparts))


def compute_move_gains(terms: PartitionScore, partition: Partition, moves: list[Move]) -> Floats:
    """Return what each move adds to the score of `partition`."""
    labels, clusters = np.asarray(partition), partition.clusters
    if not terms.is_additive:
        moved = (next(p for p in m.list_versions(partition) if p != partition) for m in moves)
        scores = np.array([score_partition(terms, np.asarray(p)) for p in moved])
        return scores - score_partition(terms, labels)

    entities: list[Block] = []  # for each move: its source and destination before it, then after
    component, is_pruned = terms.graph.nodes.pairs.component, np.zeros(len(moves), dtype=bool)
    for k, move in enumerate(moves):
        label, source = move.find_destination(labels), clusters[labels[move.mentions[0]]]
        destination = clusters[label] if label >= 0 else ()
        is_pruned[k] = label >= 0 and component[destination[0]] != component[source[0]]
        remainder = tuple(sorted({*source} - {*move.mentions}))
        entities += [source, destination, remainder]
        entities.append(() if is_pruned[k] else destination + move.mentions)
    bounds = np.cumsum([0, *map(len, entities)])
    columns = np.array([i for entity in entities for i in entity], dtype=np.int64)
    members = csr_array((np.ones(len(columns)), columns, bounds), (len(entities), len(labels)))
    scores = terms.score_entities(members) + (members @ terms.w * members).sum(axis=1) / 2
    return np.where(is_pruned, -np.inf, scores.reshape(-1, 4) @ [-1, -1, 1, 1])
