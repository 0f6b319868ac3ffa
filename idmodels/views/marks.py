"""How a mention is marked in its text: a number, a box, and what each answer makes of it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    FOREGROUND,
    MARKER,
    MUTED,
    NEUTRAL,
    RULE,
    WRONG,
    get_hue,
)
from idmodels.views.canvas.scene import EMPTY, Box, Group, Scene, Shape, Text, flow_scenes
from idmodels.views.canvas.text_metrics import format_list, measure_width, truncate_text
from idmodels.views.mention_styles import Entities, is_misplaced


class Marks(NamedTuple):
    """The marks of one answer, or of several on one copy of the text.

    Attributes
    ----------
    disputed
        The mentions to highlight. With several answers, these show every one; the rest, the first.
    pins
        What to write on the mentions that are pinned.
    """

    answers: Sequence[Entities] = ()
    truth: Entities | None = None
    disputed: Collection[int] = ()
    size: float = 14
    pins: Mapping[int, str] = {}

    @property
    def small(self) -> int:
        return round(0.75 * self.size)

    def measure_before(self, i: int) -> float:
        """The width that a mention needs before its words."""
        return 7 + measure_width(str(i), self.small - 1) + 2 * (i in self.disputed)

    def measure_after(self, i: int) -> float:
        """The width that a mention needs after its words."""
        tags = self._draw_tags(i).width
        return 4 + (tags + 3 if tags else 0) + 2 * (i in self.disputed)

    def draw_box(
        self,
        i: int,
        start: float,
        end: float,
        nested: int = 0,
        ends: tuple[bool, bool] = (True, True),
    ) -> Group:
        """One line's worth of a mention that has `nested` levels of mentions inside it.

        `ends` says whether it begins, and whether it stops, on this line. In a script that runs
        leftwards, `start` is to the right of `end`.
        """
        entities, half = self._get_entities(i), 0.72 * self.size + 2.5 * nested
        colour = get_hue(entities[0] if len(entities) == 1 else None)
        inset = 2 * (i in self.disputed)
        left, right = min(start, end) + inset, max(start, end) - inset
        wrong = len(entities) == 1 and self._is_wrong(i, entities[0])
        edge = WRONG if wrong else RULE if colour is NEUTRAL else BACKGROUND
        box = Box(left, -half, right - left, 2 * half, colour.tint, edge, 5, 1.5 if wrong else 1)
        shapes: list[Shape] = [box]
        if inset:
            halo = Box(left - 2, -half - 2, box.width + 4, box.height + 4, None, MARKER, 7, 3)
            shapes = [box._replace(fill=BACKGROUND) if len(entities) > 1 else box, halo]
        if ends[0]:
            x, anchor = (left + 4, "start") if start < end else (right - 4, "end")
            shapes.append(Text(x, 1.3, str(i), self.small - 1, MUTED, anchor))
        if ends[1] and (tags := self._draw_tags(i)).width:
            shapes.append(tags.move_to(right - 4 - tags.width if start < end else left + 4))
        return Group(tuple(shapes), about=(i,), role="disputed yes" * bool(inset))

    def _get_entities(self, i: int) -> list[int]:
        return [entities[i] for entities in self.answers[: None if i in self.disputed else 1]]

    def _is_wrong(self, i: int, entity: int) -> bool:
        return self.truth is not None and is_misplaced(entity, self.truth[i])

    def _draw_tags(self, i: int) -> Scene:
        """Its entity's letter under each answer, and the right one if any is wrong."""
        entities, true = self._get_entities(i), self.truth[i] if self.truth else None
        tags = []
        for entity in entities:
            # One mention alone has no letter, unless others belong with it.
            name = parts.format_entity(entity) if entity >= 0 or ~entity == true else ""
            if len(entities) > 1:
                tags.append(_draw_cell(name or "–", entity, self._is_wrong(i, entity), self.small))
            else:
                tags.append(_draw_letters(name, get_hue(entity).strong, self.small))
        if true is not None and any(self._is_wrong(i, entity) for entity in entities):
            right = parts.format_entity(true) if true >= 0 else "alone"
            tags.append(_draw_letters(f"→{right}", WRONG, self.small))
        if i in self.pins:
            tags.append(_draw_pin(self.pins[i], self.small))
        return flow_scenes(tags, gap=len(entities) > 1)


def draw_marks_legend(answers: Sequence[Marks], names: Sequence[str] = ()) -> Scene:
    """How to read the marks that these have. `names` are those of answers that share a text."""
    entities = [entities for marks in answers for entities in marks.answers]
    truth = answers[0].truth

    def key(meaning: str, *shown: Entities, **more: object) -> Scene:
        marks = Marks(shown, size=13)._replace(**more)  # type: ignore[arg-type]
        span = marks.measure_before(0) + measure_width("words") + marks.measure_after(0)
        sample = *marks.draw_box(0, 0, span).shapes, Text(marks.measure_before(0), 0, "words")
        return parts.draw_key(meaning, *sample, span=span)._replace(height=24)

    keys = [] if entities else [key("a mention, with its number")]
    if any(max(answer) >= 0 for answer in entities):
        keys.append(key("a mention’s number, and its entity’s letter", [0]))
    if any(min(answer) < 0 for answer in entities):
        keys.append(key("alone in its entity", [-1]))
    if truth and any(any(map(is_misplaced, answer, truth)) for answer in entities):
        keys.append(key("an error: put in B, belongs in A", [1], truth=[0]))
    if answers[0].disputed and names:
        meaning = f"they differ: its entity under {format_list(list(names), 6)}; – is alone"
        samples = [[-1] if k == 1 else [0] for k in range(len(names))]
        keys.append(key(truncate_text(meaning, 700, 12), *samples, disputed=[0]))
    elif answers[0].disputed:
        keys.append(key("the answers differ", disputed=[0]))
    if answers[0].pins:
        keys.append(key("pinned to mention 1, and apart from 2", pins={0: "=1 ≠2"}))
    return parts.draw_legend(*keys)


def _draw_letters(text: str, fill: str, size: float) -> Scene:
    letters = Text(0, 1, text, size, fill, bold=True)
    return Scene(measure_width(text, size, True), 1, (letters,)) if text else EMPTY


def _draw_pin(text: str, size: float) -> Scene:
    span = measure_width(text, size, True) + 7
    plate = Box(2, -size / 2 - 2, span, size + 4, FOREGROUND, radius=7)
    return Scene(
        span + 2, 1, (plate, Text(2 + span / 2, 0, text, size, BACKGROUND, "middle", True))
    )


def _draw_cell(text: str, entity: int, wrong: bool, size: float) -> Scene:
    colour, span = get_hue(entity), max(measure_width(text, size, True) + 4, size + 4)
    box = Box(0, -size / 2 - 2, span, size + 4, colour.tint, WRONG if wrong else None, 3)
    return Scene(span, 1, (box, Text(span / 2, 0, text, size, colour.strong, "middle", True)))
