"""Two-dimensional items as a scatter plot, coloured by entity."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    FOREGROUND,
    MARKER,
    MUTED,
    RULE,
    WRONG,
    get_hue,
)
from idmodels.views.canvas.scene import Box, Group, Scene, Shape, Text, create_disc
from idmodels.views.canvas.text_metrics import measure_width
from idmodels.views.graphs.placement import count_overlaps
from idmodels.views.mention_styles import Entities, is_misplaced

MAX_POINTS, MAX_NUMBERED, MAX_LETTERED = 1_500, 30, 26
MAX_HEIGHT, LEFT, BOTTOM, PADDING = 380, 42, 18, 20
BADGE_RADIUS = 7.5
# Where a label may go from its point, in order of preference.
NUMBER_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
BADGE_OFFSETS = 14 * np.array([(0, -1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1.7)])


def has_points(document: Any) -> bool:
    """Return True if there is a `document`, and its items are points of a plane."""
    return document is not None and document.points is not None and len(document.points) > 0


def draw_scatter(
    points: Floats,
    entities: Entities | None,
    max_width: float,
    truth: Entities | None = None,
    highlighted: Collection[int] = (),
) -> Scene:
    """Return the `points`, at one scale on both axes. Of very many, only some are drawn.

    Parameters
    ----------
    entities, truth
        Each point's entity. One that differs from its true entity gets a ring.
    highlighted
        The points that get a halo.
    """
    n, low, high = len(points), points.min(axis=0), points.max(axis=0)
    span = np.maximum(high - low, max((high - low).max() / 3, 1e-9))
    limits = np.array([max_width - LEFT, min(max_width, MAX_HEIGHT)]) - 2 * PADDING
    scale = (limits / span).min()
    width, height = span * scale + 2 * PADDING
    positions = (
        (points - (low + high) / 2) * [scale, -scale] + [LEFT + width / 2, height / 2]
    ).round(1)
    (left, top), (right, bottom) = positions.min(axis=0), positions.max(axis=0)
    shapes: list[Shape] = [
        Box(LEFT, 0, width, height, None, RULE, 4),
        Text(LEFT - 5, top, f"{high[1]:.3g}", 11, MUTED, "end"),
        Text(LEFT - 5, bottom, f"{low[1]:.3g}" * bool(bottom > top + 12), 11, MUTED, "end"),
        Text(left, height + 10, f"{low[0]:.3g}", 11, MUTED, "middle"),
        Text(right, height + 10, f"{high[0]:.3g}" * bool(right > left + 40), 11, MUTED, "middle"),
    ]
    radius, frame = 4.5 if n <= 200 else 2.5, np.array([[LEFT, 0], [LEFT + width, height]])
    obstacles = np.pad(positions, [(0, 0), (0, 2)], constant_values=radius)
    badges, obstacles = _draw_badges(positions, entities or (), obstacles, frame)
    for i in sorted({*range(0, n, -(-n // MAX_POINTS)), *[*highlighted][:MAX_POINTS]}):
        entity = entities[i] if entities else None
        colour = get_hue(entity).strong
        is_alone = entity is not None and entity < 0
        marks: list[Shape] = [create_disc(0, 0, radius + 4, MARKER)] * (i in highlighted)
        fill, stroke = (BACKGROUND, colour) if is_alone else (colour, BACKGROUND)
        marks.append(
            create_disc(0, 0, radius, fill, stroke=stroke, weight=1.2 if is_alone else 0.6)
        )
        if truth and entity is not None and is_misplaced(entity, truth[i]):
            marks.append(create_disc(0, 0, radius + 2.5, stroke=WRONG, weight=1.4))
        if n <= MAX_NUMBERED:
            half_size = np.array([measure_width(str(i), 10) / 2, 5])
            offsets = NUMBER_DIRECTIONS * (half_size + radius + 1.5)
            is_free = count_overlaps(positions[i] + offsets, half_size + 1, obstacles) == 0
            # A number that has no room is left to the tooltip.
            for dx, dy in offsets[is_free][:1].round(1).tolist():
                marks.append(Text(dx, dy, str(i), 10, FOREGROUND, "middle"))
                obstacles = np.vstack([obstacles, [*np.add(positions[i], (dx, dy)), *half_size]])
        name = "" if entity is None or is_alone else f", entity {parts.format_entity(entity)}"
        tip = f"{i}: ({points[i, 0]:.3g}, {points[i, 1]:.3g}){name}"
        x, y = positions[i].tolist()
        shapes.append(Group(tuple(marks), x, y, about=(i,), tip=tip))
    return Scene(LEFT + width, height + BOTTOM, (*shapes, *badges))


def _draw_badges(
    positions: Floats, entities: Entities, obstacles: Floats, frame: Floats
) -> tuple[list[Shape], Floats]:
    """Return the largest entities' letters, and the `obstacles` with the boxes of those added.

    A letter goes near its entity's top point, inside `frame`, and never on another letter.
    """
    badges: list[Shape] = []
    half_size = np.full(2, BADGE_RADIUS + 1)
    low, high = frame[0] + half_size, frame[1] - half_size
    for entity, _ in Counter(e for e in entities if e >= 0).most_common(MAX_LETTERED):
        own = positions[np.equal(entities, entity)]
        centres = (own[own[:, 1].argmin()] + BADGE_OFFSETS).clip(low, high)
        centres = centres[count_overlaps(centres, half_size, obstacles[len(positions) :]) == 0]
        if len(centres):
            x, y = centres[count_overlaps(centres, half_size, obstacles).argmin()].round(1).tolist()
            badges.append(parts.draw_badge(x, y, entity, BADGE_RADIUS))
            obstacles = np.vstack([obstacles, [x, y, BADGE_RADIUS, BADGE_RADIUS]])
    return badges, obstacles


def draw_scatter_keys(point_count: int, has_truth: bool, highlight: str = "") -> list[Scene]:
    """Return the legend's entries. `highlight` is what a halo means, if any point has one."""
    colour = get_hue(0).strong
    keys = [
        parts.draw_key("an item, in its entity’s colour", create_disc(6, 0, 4.5, colour), span=12),
        parts.draw_key("alone", create_disc(6, 0, 4.5, BACKGROUND, stroke=MUTED), span=12),
    ]
    if has_truth:
        ring = create_disc(7, 0, 7, stroke=WRONG, weight=1.4)
        keys.append(parts.draw_key("misplaced", create_disc(7, 0, 4.5, colour), ring, span=14))
    if highlight:
        halo = create_disc(8, 0, 8, MARKER), create_disc(8, 0, 4.5, colour)
        keys.append(parts.draw_key(highlight, *halo, span=16))
    if point_count > MAX_POINTS:
        keys.append(
            parts.draw_text(f"1 point in {-(-point_count // MAX_POINTS)} is drawn", 12, MUTED)
        )
    return keys
