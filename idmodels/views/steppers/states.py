"""A state of the chain as cards, one for each entity, and a proposal as a change to them."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from idmodels.graph import FactorGraph
from idmodels.inference.mcmc.trace import Snapshot
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    FAINT,
    FOREGROUND,
    MUTED,
    NOTICE,
    PANEL,
    get_hue,
)
from idmodels.views.canvas.scene import Box, Group, Scene, Shape, Text, flow_scenes
from idmodels.views.canvas.text_metrics import measure_width, truncate_text
from idmodels.views.mention_styles import Entities, get_mention_names, match_entities
from idmodels.views.scatter import draw_scatter

GAP, LINE, SEAT = 10, 17, 25
MAX_ATTRIBUTES = 6


class DisplayState(NamedTuple):
    """Each mention's entity; each entity's attribute values; any other variable's state."""

    entities: tuple[int, ...]
    values: tuple[tuple[int, tuple[tuple[str, str], ...]], ...]
    others: tuple[tuple[str, str], ...]


def create_display_state(
    snapshot: Snapshot, graph: FactorGraph, reference: Entities | None
) -> DisplayState:
    """A snapshot in words. An entity keeps the number that it has in `reference`."""
    partition = snapshot.partition
    entities = match_entities(partition, reference)
    attributes = graph.nodes.attributes if graph.is_partition else ()
    carriers = {attribute.name: set(attribute.carriers.tolist()) for attribute in attributes}
    values = []
    for cluster in partition.clusters:
        own = []
        for attribute in attributes[:MAX_ATTRIBUTES]:
            column: Sequence[object] = snapshot.values[attribute.name]  # type: ignore[assignment]
            found = [column[i] for i in cluster if i in carriers[attribute.name]]
            if attribute.local_values:
                local = attribute.local_values[cluster[0]]
                found = [local[min(attribute.values.index(v), len(local) - 1)] for v in found]
            if found:
                text = "/".join(dict.fromkeys(str(value) or "none" for value in found))
                own.append((attribute.name.replace("_", " "), text))
        values.append((entities[cluster[0]], tuple(own)))
    others = [(name, str(v)) for name, v in snapshot.values.items() if name not in carriers]
    return DisplayState(entities, tuple(values), tuple(others))


def select_changed(before: DisplayState, after: DisplayState) -> tuple[int, ...]:
    """In a long document, a few mentions of each of the entities that a proposal changes."""
    pairs = list(zip(before.entities, after.entities, strict=True))
    moved = [i for i, (old, new) in enumerate(pairs) if old != new][:6]
    changed = [e for i in moved for e in pairs[i]]
    changed += [e for e, _ in set(after.values) - set(before.values)]
    entities = list(dict.fromkeys(changed or [0, 1, 2]))[:4]
    staying = [[i for i, pair in enumerate(pairs) if pair == (e, e)][:5] for e in entities]
    return tuple(sorted({*moved, *(i for members in staying for i in members)}))


class Points:
    """Draws states of two-dimensional items, as `Cards` does of any mentions."""

    def __init__(self, graph: FactorGraph, max_width: float) -> None:
        self.names, self.points, self.width = (
            get_mention_names(graph),
            graph.document.points,
            max_width,
        )

    def draw(self, before: DisplayState, after: DisplayState, shown: Sequence[int]) -> Scene:
        """Return all of the state `after`, with a halo on what has moved since `before`."""
        sizes = Counter(after.entities)
        entities = [entity if sizes[entity] > 1 else ~entity for entity in after.entities]
        moved = {i for i, entity in enumerate(after.entities) if entity != before.entities[i]}
        return draw_scatter(self.points, entities, self.width, highlighted=moved)


class Cards:
    """Draws states. Cards stand in a row by entity number, so that they come and go in place."""

    def __init__(self, graph: FactorGraph, max_width: float) -> None:
        self.names, self.width = get_mention_names(graph), max_width
        self.across = min(max(graph.n + 1, 4), 6, int(max_width // 125))
        self.max_width = (max_width - GAP * (self.across - 1)) / self.across
        self.card, self.chip = (
            cache(self._draw_card),
            cache(self._draw_chip),
        )  # most states differ little

    def draw(self, before: DisplayState, after: DisplayState, shown: Sequence[int]) -> Scene:
        """The state `after`, with what is new since `before` marked and what is gone as a ghost."""
        final_labels: dict[int, list[int]] = {}
        for i in shown:
            for entity in {before.entities[i], after.entities[i]}:
                final_labels.setdefault(entity, []).append(i)
        old, new = dict(before.values), dict(after.values)
        in_place = max(final_labels, default=0) < self.across
        floors = [0.0] * self.across
        cards: list[Shape] = []
        chips: list[Shape] = []
        for entity in sorted(final_labels):
            column = entity if in_place else floors.index(min(floors))
            x, y = column * (self.max_width + GAP), floors[column]
            card, top = self.card(
                entity, old.get(entity), new.get(entity), len(final_labels[entity])
            )
            cards.append(card.move_to(x, y, key=f"entity {entity}"))
            for row, i in enumerate(final_labels[entity]):
                moved = before.entities[i] != after.entities[i]
                here = after.entities[i] == entity
                chip = self.chip(i, entity, moved) if here else self._draw_placeholder(i)
                chips.append(
                    chip.move_to(
                        x + 7, y + top + SEAT * row, key=f"{'mention' if here else 'ghost'} {i}"
                    )
                )
            floors[column] += card.height + GAP
        others = flow_scenes(
            map(_draw_variable, before.others[:48], after.others[:48]), self.width, gap=6, lead=6
        )
        return Scene(
            self.width,
            max(floors) + others.height,
            (*cards, *chips, others.move_to(0, max(floors))),
        )

    def _draw_card(
        self,
        entity: int,
        old: Sequence[tuple[str, str]] | None,
        new: Sequence[tuple[str, str]] | None,
        final_labels: int,
    ) -> tuple[Scene, float]:
        """The card, and how far down it the mentions start."""
        status = "new" if old is None else "would go" if new is None else ""
        values, was = dict((old if new is None else new) or ()), dict(old or ())
        top = 32 + LINE * len(values) + 3 * bool(values)
        height, colour = top + SEAT * final_labels + 4, get_hue(entity).strong
        fill, stroke = (BACKGROUND, FAINT) if new is None else (PANEL, colour)
        shapes: list[Shape] = [
            Box(0, 0, self.max_width, height, fill, stroke, 9, 1.6 if status else 1, bool(status)),
            parts.draw_badge(17, 16, entity),
            Text(32, 16, status or "entity", 12, colour if status else MUTED, bold=bool(status)),
        ]
        for row, (name, value) in enumerate(values.items()):
            y, label = 32 + LINE * (row + 0.5), truncate_text(name, self.max_width / 2 - 8, 12)
            if new is not None and was.get(name) != value:
                shapes.append(Box(4, y - LINE / 2, self.max_width - 8, LINE, NOTICE, radius=3))
            text = truncate_text(value, self.max_width - 24 - measure_width(label, 12), 12)
            shapes.append(Text(9, y, label, 12, MUTED))
            shapes.append(
                Text(self.max_width - 9, y, text, 12, FAINT if new is None else FOREGROUND, "end")
            )
        return Scene(self.max_width, height, tuple(shapes)), top

    def _draw_chip(self, i: int, entity: int, moved: bool) -> Scene:
        chip = parts.draw_chip(i, self.names[i], entity, self.max_width - 14, lettered=False)
        outline = (Box(0, 0, chip.width, chip.height, None, FOREGROUND, 5, 1.8),) * moved
        return chip._replace(shapes=(*chip.shapes, *outline))

    def _draw_placeholder(self, i: int) -> Scene:
        chip = parts.draw_chip(i, self.names[i], None, self.max_width - 14)
        return chip._replace(
            shapes=(
                Box(0, 0, chip.width, chip.height, None, FAINT, 5, dashed=True),
                Text(5, 12, str(i), 10, MUTED),
            )
        )


def draw_card_keys() -> list[Scene]:
    """How a proposal is marked."""
    return [
        parts.draw_key("would move here", Box(0, -7, 22, 14, None, FOREGROUND, 4, 1.8)),
        parts.draw_key("from here", Box(0, -7, 22, 14, None, FAINT, 4, dashed=True)),
        parts.draw_key("newly drawn value", Box(0, -7, 22, 14, NOTICE, radius=3)),
    ]


def _draw_variable(old: tuple[str, str], new: tuple[str, str]) -> Scene:
    text = f"{truncate_text(new[0], 110)} = {truncate_text(new[1], 80)}"
    span = (
        measure_width(f"{truncate_text(new[0], 110)} = ")
        + max(measure_width(truncate_text(new[1], 80)), 30)
        + 16
    )
    pill = Box(
        0, 0, span, 24, PANEL if old == new else NOTICE, FAINT if old == new else FOREGROUND, 12
    )
    return Scene(span, 24, (Group((pill, Text(8, 12, text))),))
