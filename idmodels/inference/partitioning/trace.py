"""What a search returns, and the record of its moves."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idmodels.inference.partitioning.signed import Labels, Weights

MAX_STEPS = 5_000


class Step(NamedTuple):
    """One step of a search: `labels[mentions] = to`, which adds `gain` to the score.

    The `kind` is "move", "merge" or "split"; "kick" for a step downhill on the way to something
    better; "pivot" or "clean" for an entity formed at once by those algorithms; "constraint"
    for a step that a must-link or cannot-link forces; "regroup" for a step towards a partition that
    is better under the whole score; and "antecedent" for a mention's choice in the hybrid.
    """

    kind: str
    mentions: tuple[int, ...]
    to: int
    gain: float


class SearchResult(NamedTuple):
    """The partition that a search found.

    Attributes
    ----------
    labels
        The entity of each mention.
    moves
        If a record was asked for, the steps from `init` (or from singletons) to that partition.
    dropped
        How many steps past the first 5,000 were left out. Their net effect is still among the
        moves, as at most one move an entity.
    """

    labels: Labels
    moves: list[Step] | None
    dropped: int


class Recorder:
    """Follows a search on the caller's own weights and labels, and records each move."""

    def __init__(self, w: Weights, labels: Labels) -> None:
        self.w = w
        self.labels = np.array(labels, dtype=np.int64)
        self.members: defaultdict[int, set[int]] = defaultdict(set)
        for i, label in enumerate(self.labels.tolist()):
            self.members[label].add(i)
        self.unused = [label for label in reversed(range(len(labels))) if not self.members[label]]
        self.moves: list[Step] = []

    def get_entity(self, mention: int) -> set[int]:
        """The mentions that are now together with this one."""
        return self.members[self.labels[mention]]

    def move(self, mentions: Sequence[int], host: int | None, kind: str | None = None) -> None:
        """Move mentions to the entity of the mention `host`, or to a new one."""
        to = self.unused.pop() if host is None else int(self.labels[host])
        mentions = sorted(i for i in mentions if self.labels[i] != to)
        if not mentions:
            return
        sources = {int(self.labels[i]) for i in mentions}
        gain = sum(self._move_mention(i, to) for i in mentions)
        emptied = [label for label in sources if not self.members[label]]
        self.unused += emptied
        if gain < 0:
            kind = kind or "kick"
        elif host is None and len(sources) == 1:
            kind = kind or "split"
        elif len(mentions) > 1 and len(emptied) == len(sources):
            kind = kind or "merge"
        self.moves.append(Step(kind or "move", tuple(mentions), to, gain))

    def move_to(self, target: Labels, kind: str | None = None, is_stepwise: bool = False) -> None:
        """Go to another partition by a move for each entity; if `is_stepwise`, for each mention."""
        entities: defaultdict[int, list[int]] = defaultdict(list)
        for i, entity in enumerate(target.tolist()):
            entities[entity].append(i)
        overlaps = list(zip(target.tolist(), self.labels.tolist(), strict=True))
        mention_in = {overlap: i for i, overlap in enumerate(overlaps)}
        hosts, taken = {}, set()
        for (entity, label), _ in Counter(
            overlaps
        ).most_common():  # the largest overlaps do not move
            if entity not in hosts and label not in taken:
                hosts[entity] = mention_in[entity, label]
                taken.add(label)
        for entity, mentions in entities.items():
            for group in ([i] for i in mentions) if is_stepwise else [mentions]:
                self.move(group, hosts.get(entity), kind)
                hosts.setdefault(entity, group[0])

    def _move_mention(self, i: int, to: int) -> float:
        row = slice(self.w.indptr[i], self.w.indptr[i + 1])
        weights, labels = self.w.data[row], self.labels[self.w.indices[row]]
        gain = weights[labels == to].sum() - weights[labels == self.labels[i]].sum()
        self.get_entity(i).remove(i)
        self.labels[i] = to
        self.get_entity(i).add(i)
        return float(gain)
