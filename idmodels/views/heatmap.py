"""The probability that each two mentions corefer, as the lower triangle of a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    FOREGROUND,
    MARKER,
    MUTED,
    PANEL,
    POSITIVE,
    get_hue,
)
from idmodels.views.canvas.scene import EMPTY, Area, Box, Group, Point, Scene, Shape, Text
from idmodels.views.canvas.text_metrics import truncate_text
from idmodels.views.mention_styles import (
    Entities,
    MentionStyles,
    find_usual_name,
    quote_mention,
    quote_pair,
)

MAX_CELLS = 20  # mentions up to which each pair has a cell of its own
MAX_BINS = 72  # beyond this many, neighbouring mentions share a row
SHADES = 6


def draw_heatmap(
    p: Floats, styles: MentionStyles, max_width: float, marked: Collection[tuple[int, int]] = ()
) -> Scene:
    """The pairs among `styles.shown`. Those `marked` are outlined."""
    if len(styles.shown) < 2:
        return EMPTY
    if len(styles.shown) > MAX_CELLS:
        return _draw_overview(p, styles, max_width)
    n = len(styles.shown)
    side = min(42, int((max_width - 66) / n))
    cells: list[Shape] = []
    outlines: list[Shape] = []
    for row, j in enumerate(styles.shown):
        for column, i in enumerate(styles.shown[:row]):
            value, at = float(p[i, j]), (column * side, row * side)
            tip = f"{quote_pair(styles.names, i, j)}: {value:.3f}"
            cells.append(Group(_draw_cell(round(value, 2), side), *at, (i, j), tip))
            if (i, j) in marked:
                outlines.append(Box(at[0], at[1], side - 1, side - 1, None, MARKER, 2, 2))
        cells.append(_draw_diagonal(j, styles, row * side, side, max_width))
    corners = [(column * side, row * side) for row in range(n) for column in range(row)]
    grid = Area(
        tuple(_create_rectangle(x, y, x + side - 1, y + side - 1) for x, y in corners), PANEL
    )
    return Scene(max_width, n * side, (grid, *cells, *outlines))


def select_linked(answers: Sequence[Entities], excerpt: Sequence[int]) -> Sequence[int]:
    """A few mentions, all; of many, those that an answer joins to another.

    If every entity is too small to be seen among so many, the `excerpt`.
    """
    columns = list(zip(*answers, strict=True))
    joined = [i for i, entities in enumerate(columns) if max(entities) >= 0]
    if len(columns) <= MAX_CELLS or len(joined) < 2:
        return range(len(columns)) if len(excerpt) == len(columns) else excerpt
    largest = max(Counter(answers[0]).values())
    return (
        joined if largest * MAX_BINS >= 3 * len(joined) or len(excerpt) > len(joined) else excerpt
    )


def draw_heatmap_keys(n: int, total: int, marked: bool = False) -> list[Scene]:
    """The scale, and how a table of `n` mentions among a `total` is arranged."""
    ramp = [Box(10 + 11 * k, -6, 11, 12, POSITIVE, opacity=k / 8) for k in range(9)]
    ends = Text(0, 0, "0", 11, MUTED), Text(113, 0, "1", 11, MUTED)
    keys = [parts.draw_key("P(same entity)", Box(10, -6, 99, 12, PANEL), *ramp, *ends, span=122)]
    if marked:
        keys.append(
            parts.draw_key("answers differ", Box(0, -6, 12, 12, None, MARKER, 2, 2), span=12)
        )
    if n > MAX_CELLS:
        pooled = "; a cell is the mean of several pairs" * (n > MAX_BINS)
        keys.append(parts.draw_text(f"Mentions are sorted by entity{pooled}.", 12, MUTED))
    if n < total:
        keys.append(parts.draw_text(f"{n:,} of the {total:,} mentions are drawn.", 12, MUTED))
    return keys


def _create_rectangle(left: float, top: float, right: float, bottom: float) -> tuple[Point, ...]:
    return (left, top), (right, top), (right, bottom), (left, bottom)


def _draw_cell(p: float, side: float) -> tuple[Shape, ...]:
    shapes: list[Shape] = [Box(0, 0, side - 1, side - 1, POSITIVE if p else None, opacity=p or 1)]
    if side >= 26:
        digits, middle = f"{p:.2f}".removeprefix("0")[: 1 if p == 1 else 3], (side - 1) / 2
        shapes.append(
            Text(
                middle,
                middle,
                digits,
                13,
                BACKGROUND if p > 0.66 else FOREGROUND if p else MUTED,
                "middle",
            )
        )
    return tuple(shapes)


def _draw_diagonal(
    i: int, styles: MentionStyles, at: float, side: float, max_width: float
) -> Group:
    """A mention heads both its row and its column."""
    colour, middle, size = get_hue(styles.get_entity(i)), (side - 1) / 2, min(13, side - 2)
    shapes = (
        Box(0, 0, side - 1, side - 1, colour.tint, radius=min(side / 2, 6)),
        Text(
            middle,
            middle,
            str(i),
            min(12, 1.45 * side / max(len(str(i)), 2) - 0.5),
            colour.strong,
            "middle",
            True,
        ),
        Text(
            side + 3, middle, truncate_text(styles.names[i], max_width - at - side - 3, size), size
        ),
    )
    return Group(shapes, at, at, about=(i,), tip=quote_mention(styles.names, i))


def _draw_overview(p: Floats, styles: MentionStyles, max_width: float) -> Scene:
    """A large table in a few shades, sorted so that each entity is a block on the diagonal."""
    order = sorted(styles.shown, key=lambda i: max(e := styles.get_entity(i) or 0, ~e))
    bins = min(len(order), MAX_BINS)
    starts = np.linspace(0, len(order), bins + 1).astype(int)
    sums = np.add.reduceat(np.add.reduceat(p[np.ix_(order, order)], starts[:-1]), starts[:-1], 1)
    shade = np.rint(SHADES * sums / np.outer(np.diff(starts), np.diff(starts))).astype(int).tolist()
    side = max(int(min(max_width - 50, 420) / bins), 1)  # the names need the rest
    runs: dict[int, list[tuple[Point, ...]]] = {}
    for row in range(bins):
        left, top, bottom = 0.0, row * side, (row + 1) * side
        for level, cells in groupby(shade[row][:row]):
            right = left + side * len(list(cells))
            runs.setdefault(level, []).append(_create_rectangle(left, top, right, bottom))
            left = right
    full = bins * side
    shapes: list[Shape] = [Area((((0, 0), (full, full), (0, full)),), PANEL)]
    shapes += [
        Area(tuple(runs[level]), POSITIVE, level / SHADES) for level in sorted(runs) if level
    ]
    for row, i in enumerate(order[start] for start in starts[:-1]):
        mark = Box(0, 0, side, side, get_hue(styles.get_entity(i)).strong)
        about, tip = ((i,), quote_mention(styles.names, i)) if bins == len(order) else ((), "")
        shapes.append(Group((mark,), row * side, row * side, about, tip))
    return Scene(
        max_width, full, (*shapes, *_draw_block_labels(order, styles, full / len(order), max_width))
    )


def _draw_block_labels(
    order: Sequence[int], styles: MentionStyles, scale: float, max_width: float
) -> list[Shape]:
    shapes: list[Shape] = []
    start, free = 0, 0.0
    for entity, block in groupby(order, styles.get_entity):
        members = list(block)
        middle, start = (start + len(members) / 2) * scale, start + len(members)
        if entity is not None and len(members) > 1 and middle >= free and middle < max_width - 40:
            name = truncate_text(
                find_usual_name(styles.names[i] for i in members), max_width - middle - 44, 12
            )
            shapes += [
                parts.draw_badge(middle + 22, middle, entity, 8),
                Text(middle + 34, middle, name, 12),
            ]
            free = middle + 19
    return shapes
