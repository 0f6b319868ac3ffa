"""Who is in a picture: which mentions are shown, what they are called, and their colours."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from numbers import Integral
from typing import Any, NamedTuple

from idmodels.graph import FactorGraph
from idmodels.partition import Partition
from idmodels.views.canvas.colours import HUES
from idmodels.views.canvas.text_metrics import is_right_to_left, mark_right_to_left, truncate_text

# For each mention, the number that gives its entity's letter and colour. Its complement, ~number,
# gives the same letter and no colour.
Entities = Sequence[int]
MAX_WHOLE_MENTIONS = 200  # mentions up to which a text is shown whole


class MentionStyles(NamedTuple):
    """The mentions that a picture shows; and the name and entity of every mention."""

    shown: Sequence[int]
    names: Sequence[str]
    entities: Entities | None
    links: Any = None  # of a state that is not a partition: which pairs are together

    def get_entity(self, i: int) -> int | None:
        """A mention's entity, if entities are given."""
        return None if self.entities is None else self.entities[i]


def match_entities(partition: Partition, *references: Entities | None) -> tuple[int, ...]:
    """Number a partition's entities so that each keeps the colour that it has in `references`.

    The largest overlaps are matched first, one to one, and the rest take unused numbers. A later
    one of `references` lends only the numbers that the earlier ones lack.

    >>> match_entities(Partition([0, 1, 1, 2]), (0, 0, 0, 1))
    (2, 0, 0, 1)
    """
    numbers: dict[int, int] = {}
    used: set[int] = set()
    for reference in filter(None, references):
        for (label, number), _ in Counter(
            zip(partition.labels, reference, strict=True)
        ).most_common():
            if label not in numbers and number not in used:
                numbers[label] = number
                used.add(number)
        used.update(reference)
    order, clusters = list(range(len(partition.clusters))), partition.clusters
    if len(order) > len(HUES):  # colours must repeat, so keep the largest entities distinct
        order.sort(key=lambda label: -len(clusters[label]))
    free = (number for number in count() if number not in used)
    numbers |= {label: next(free) for label in order if label not in numbers}
    return tuple(numbers[label] for label in partition.labels)


def assign_colours(
    answers: Sequence[Entities], truth: Entities | None = None
) -> tuple[list[Entities], Entities | None]:
    """Renumber matched entities for the eye: the answers, and the truth.

    An entity of one mention loses its colour. The others differ in colour from those that they
    trade mentions with, then from the rest of that disagreement, and then from as many as can be.

    >>> assign_colours([(0, 0, 8, 8, 1), (0, 0, 0, 0, 1)])
    ([(0, 0, 1, 1, -3), (0, 0, 0, 0, -3)], None)
    """
    every = [*answers, *([truth] if truth else [])]
    sizes = [Counter(entities) for entities in every]
    several = {e for size in sizes for e in size if size[e] > 1}
    neighbors: dict[int, set[int]] = defaultdict(set)
    for entities in set(zip(*answers, strict=True)):
        for e in entities:
            neighbors[e].update(entities)
    numbers: dict[int, int] = {}
    taken = set(several)
    for e in sorted(several):
        near = {far for r in neighbors[e] for far in neighbors[r]}
        region, edge = set(near), near
        while edge := {far for r in edge for far in neighbors[r]} - region:
            region |= edge
        worn = [
            Counter(numbers[r] % len(HUES) for r in circle if r in numbers)
            for circle in (near, region, several)
        ]
        best = min(range(len(HUES)), key=lambda h: [*(c[h] for c in worn), h != e % len(HUES)])
        free = (number for number in count(best, len(HUES)) if number not in taken)
        numbers[e] = e if e % len(HUES) == best else next(free)
        taken.add(numbers[e])
    lone = sorted({e for size in sizes for e in size} - several)
    spare = (number for number in count() if number not in taken and number not in lone)
    numbers |= {e: next(spare) if e in taken else e for e in lone}
    shown: list[Entities] = [
        tuple(numbers[e] if size[e] > 1 else ~numbers[e] for e in entities)
        for entities, size in zip(every, sizes, strict=True)
    ]
    return shown[: len(answers)], shown[-1] if truth else truth


def match_with_truth(partition: Partition, document: Any) -> tuple[Entities, Entities | None]:
    """One answer's entities as they are shown, and the true ones if the document has them."""
    truth = get_true_entities(document)
    (entities,), shown_truth = assign_colours([match_entities(partition, truth)], truth)
    return entities, shown_truth


def is_misplaced(entity: int, true_entity: int) -> bool:
    """Return True if the two have different letters."""
    return entity not in (true_entity, ~true_entity)


def find_disputed(answers: Sequence[Entities]) -> set[int]:
    """The mentions whose entity has another letter and other members in some answer."""
    columns = list(zip(*answers, strict=True))
    alike, sizes = Counter(columns), [Counter(entities) for entities in answers]
    return {
        i
        for i, entities in enumerate(columns)
        if len(set(entities)) > 1
        and any(size[e] != alike[entities] for size, e in zip(sizes, entities, strict=True))
    }


def get_true_entities(document: Any) -> tuple[int, ...] | None:
    """The true entities, if there is a document and all of it is labelled."""
    gold = document and document.gold
    return None if gold is None or gold.unknown else match_entities(gold)


def validate_partition(partition: Any, n: int) -> Partition:
    """A user's partition, checked to be of `n` mentions."""
    if not isinstance(partition, Partition):
        partition = Partition(partition)
    if len(partition) != n:
        raise ValueError(f"the partition has {len(partition)} mentions, but there are {n}")
    return partition


def select_mentions(
    focus: Iterable[int] | None, n: int, most: int = 0, limit: int | None = None
) -> list[int]:
    """The mentions to show: those in `focus`, up to `limit` of them, or else the first `most`."""
    if focus is None:
        return list(range(min(n, most)))
    if isinstance(focus, str) or not isinstance(focus, Iterable):
        raise ValueError(f"focus takes a list of mention numbers, not {focus!r}")
    numbers = [getattr(i, "index", i) if not isinstance(i, str) else i for i in focus]
    for i in numbers:
        if not isinstance(i, Integral) or not 0 <= int(i) < n:
            raise ValueError(f"focus names mention {i!r}, but there are {n}, numbered from 0")
    if limit is not None and len(set(numbers)) > limit:
        raise ValueError(
            f"this picture holds at most {limit} mentions, and focus has {len(numbers)}"
        )
    return sorted(set(map(int, numbers)))


def select_default_mentions(
    document: Any, entities: Entities | None, n: int, most: int
) -> list[int]:
    """What to show: all of a text, `most` mentions of a long one, or a table's duplicated rows."""
    if document is not None and document.table is None and n <= MAX_WHOLE_MENTIONS:
        return list(range(n))
    if n <= most or document is None or document.table is None or entities is None:
        return list(range(min(n, most)))
    rows: dict[int, list[int]] = {}
    for i, entity in enumerate(entities):
        rows.setdefault(entity, []).append(i)
    duplicated_first = sorted(rows.values(), key=lambda members: len(members) == 1)
    return sorted([i for members in duplicated_first for i in members[:4]][:most])


def find_usual_name(names: Iterable[str]) -> str:
    """What an entity is most often called. Short words, such as pronouns, count for little."""
    times = Counter(names)

    def score_name(name: str) -> float:
        return times[name] * (
            1 if len(name) > 5 else 0.3 if name.istitle() and len(name) > 3 else 0.04
        )

    return max(times, key=score_name)


def describe_excerpt(shown: Sequence[int], n: int) -> str:
    """A remark for a picture that leaves mentions out."""
    return f"Showing {len(shown)} of {n:,} mentions; choose with focus=[…]." * (len(shown) < n)


def get_mention_names(graph: FactorGraph) -> Sequence[str]:
    """What each of a graph's mentions is called; nothing, if it has only its number."""
    return graph.mentions or [""] * graph.n


def quote_pair(names: Sequence[str], i: int, j: int) -> str:
    """Two mentions in a sentence."""
    return f"{quote_mention(names, i)} and {quote_mention(names, j)}"


def quote_mention(names: Sequence[str], i: int) -> str:
    """A mention in a sentence."""
    name = truncate_text(names[i], 170)
    return (
        f"“{mark_right_to_left(name) if is_right_to_left(name) else name}” ({i})"
        if name
        else f"mention {i}"
    )
