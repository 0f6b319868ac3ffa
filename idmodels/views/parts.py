"""The visual language: headings, mention chips, legends, bars and tables."""

from collections.abc import Sequence
from typing import Any

from idmodels.views.canvas.colours import FOREGROUND, MUTED, NEUTRAL, PANEL, POSITIVE, RULE, get_hue
from idmodels.views.canvas.scene import (
    EMPTY,
    WIDTH,
    Box,
    Group,
    Line,
    Scene,
    Shape,
    Text,
    create_disc,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import measure_width, truncate_text, wrap_text

ROW = 22


def draw_text(text: str, size: float = 13, fill: str = FOREGROUND, bold: bool = False) -> Scene:
    """One line of text."""
    line = Text(0, 0.7 * size, text, size, fill, bold=bold)
    return Scene(measure_width(text, size, bold), 1.4 * size, (line,))


def draw_note(text: str, max_width: float = WIDTH, size: float = 13, fill: str = MUTED) -> Scene:
    """A paragraph."""
    return stack_scenes(
        *(draw_text(line, size, fill) for line in wrap_text(text, max_width, size)), gap=0
    )


def draw_title(text: str, remark: str = "", max_width: float = WIDTH, size: float = 17) -> Scene:
    """A name in bold, with a remark below it."""
    return stack_scenes(
        draw_text(truncate_text(text, max_width, size, True), size, bold=True),
        draw_note(remark, max_width),
        gap=1,
    )


def draw_section(name: str, *scenes: Scene, max_width: float = WIDTH) -> Scene:
    """Scenes under a ruled heading; nothing, if they are all empty."""
    if not any(scene.height for scene in scenes):
        return EMPTY
    label = Text(0, 9, truncate_text(name, max_width, 14, True), 14, bold=True)
    return stack_scenes(
        Scene(max_width, 21, (label, Line(((0, 21), (max_width, 21)), RULE))), *scenes, gap=9
    )


def format_entity(entity: int) -> str:
    """Entities are lettered, and mentions numbered.

    >>> format_entity(0), format_entity(25), format_entity(26), format_entity(~1)
    ('A', 'Z', 'AA', 'B')
    """
    entity = max(entity, ~entity)
    return (format_entity(entity // 26 - 1) if entity >= 26 else "") + chr(65 + entity % 26)


def draw_chip(
    i: int | None, text: str, entity: int | None, max_width: float = 150, lettered: bool = True
) -> Scene:
    """A mention as it looks everywhere: its number, its words, and its entity's letter.

    With no number it is a sample for a legend.
    """
    about, i = ((), 0) if i is None else ((i,), i)
    colour, tag = get_hue(entity), format_entity(entity) if lettered and entity is not None else ""
    left, right = (
        8 + measure_width(str(i), 10),
        5 + (measure_width(tag, 11, True) + 4 if tag else 0),
    )
    shown = truncate_text(text, max_width - left - right)
    full = left + measure_width(shown) + right
    shapes: list[Shape] = [
        Box(0, 0, full, ROW, colour.tint, RULE if colour is NEUTRAL else None, radius=5),
        Text(5, 12, str(i), 10, MUTED),
        Text(left, 11, shown),
    ]
    if tag:
        shapes.append(Text(full - 5, 11.7, tag, 11, colour.strong, "end", bold=True))
    return Scene(full, ROW, tuple(shapes)).with_behaviour(
        about=about, tip=text if shown != text else ""
    )


def draw_badge(x: float, y: float, entity: int, radius: float = 9) -> Group:
    """An entity's letter in a disc."""
    colour, name = get_hue(entity), format_entity(entity)
    size = radius * (1.25 if len(name) == 1 else 0.95)
    label = Text(0, 0, name, size, colour.strong, "middle", bold=True)
    return Group((create_disc(0, 0, radius, colour.tint, stroke=colour.strong), label), x, y)


def draw_button(label: str) -> Scene:
    """Return a label in a rounded box."""
    span = measure_width(label, 12) + 20
    shapes = Box(0, 0, span, 20, PANEL, RULE, 6), Text(span / 2, 10, label, 12, POSITIVE, "middle")
    return Scene(span, 20, shapes)


def draw_key(meaning: str, *sample: Shape, span: float = 22) -> Scene:
    """One entry of a legend. The sample is drawn around y = 0, from x = 0 to `span`."""
    label = Text(span + 6, 9, meaning, 12, MUTED)
    return Scene(span + 6 + measure_width(meaning, 12), 18, (Group(sample, 0, 9), label))


def draw_line_sample(colour: str, weight: float = 2, **style: Any) -> Line:
    """A sample of a line, for a `key`."""
    return Line(((0, 0), (22, 0)), colour, weight, **style)


def draw_legend(*keys: Scene, max_width: float = WIDTH) -> Scene:
    """Entries made by `key`, in rows."""
    return flow_scenes(keys, max_width, gap=15, lead=2)


def draw_bar(p: float, max_width: float, exact: float | None = None, fill: str = POSITIVE) -> Scene:
    """A probability as a bar, with a tick at the exact value."""
    shapes: list[Shape] = [
        Box(0, 5, max_width, 12, PANEL, radius=2),
        Box(0, 5, round(max_width * p), 12, fill, radius=2, opacity=0.75),
    ]
    if exact is not None:
        shapes.append(Box(max_width * exact - 1, 2, 2, 18, FOREGROUND))
    return Scene(max_width, ROW, tuple(shapes))


def draw_bar_keys(estimate: str, exact: bool, truth: str = "exact") -> list[Scene]:
    """What a `bar` and its tick stand for."""
    filled = draw_key(estimate, Box(0, -6, 22, 12, POSITIVE, radius=2, opacity=0.75))
    return [filled, draw_key(truth, Box(0, -9, 2, 18, FOREGROUND), span=2)] if exact else [filled]


def draw_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str | Scene]],
    max_width: float = WIDTH,
    left: int = 1,
) -> Scene:
    """A table whose first `left` columns are flush left, and the rest flush right."""
    if not rows:
        return EMPTY
    lines = [header, *rows] if header else list(rows)
    natural = [
        max(cell.width if isinstance(cell, Scene) else measure_width(cell) for cell in column)
        for column in zip(*lines, strict=True)
    ]
    fixed = [any(isinstance(cell, Scene) for cell in column) for column in zip(*rows, strict=True)]
    gap, limit = 18, max(natural)
    while True:
        spans = [span if f else min(span, limit) for span, f in zip(natural, fixed, strict=True)]
        if sum(spans) + gap * (len(spans) - 1) <= max_width or limit < 30:
            break
        gap, limit = 12, limit * 0.95
    shapes: list[Shape] = []
    for r, line in enumerate(lines):
        x, y = 0.0, r * (ROW + 3)
        for c, (cell, span) in enumerate(zip(line, spans, strict=True)):
            fill = MUTED if line is header else FOREGROUND
            if isinstance(cell, Scene):
                shapes.append(
                    cell.move_to(
                        x if c < left else x + span - cell.width, y + (ROW - cell.height) / 2
                    )
                )
            elif cell:
                at, anchor = (x, "start") if c < left else (x + span, "end")
                shapes.append(
                    Text(at, y + ROW / 2, truncate_text(cell, span + 0.1), 13, fill, anchor)
                )
            x += span + gap
    return Scene(x - gap, len(lines) * (ROW + 3) - 3, tuple(shapes))
