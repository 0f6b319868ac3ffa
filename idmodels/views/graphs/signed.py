"""Model 3's graph: mentions on a ring, joined by positive and negative weights."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph import FactorGraph, OnPairs
from idmodels.graph.variables import Floats
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    MUTED,
    NEGATIVE,
    NOTICE,
    POSITIVE,
    RIGHT,
    RULE,
    WRONG,
    get_hue,
    get_sign_colour,
)
from idmodels.views.canvas.scene import Box, Group, Line, Point, Scene, Shape, Text, create_disc
from idmodels.views.canvas.text_metrics import measure_width, truncate_text
from idmodels.views.graphs.drawing import draw_backing, find_clamps, format_weight
from idmodels.views.graphs.excerpt import parse_mentions
from idmodels.views.graphs.placement import count_overlaps
from idmodels.views.mention_styles import MentionStyles, quote_mention, quote_pair

CRAMPED = 400  # below this width, names go above and below the ring
MAX_LABELLED = 6  # mentions up to which each edge carries its number
_PINS = {True: "must be together", False: "must be apart"}


def get_weights_among(graph: FactorGraph, shown: Sequence[int]) -> Floats:
    """The pair weights among some mentions, in their order."""
    w = csr_array((len(shown), len(shown)))
    for template in graph.templates:
        if isinstance(template, OnPairs) and len(shown):
            w = w + template.build_matrix(graph.nodes.pairs)[list(shown)][:, list(shown)]
    return w.toarray()


def get_pins_among(graph: FactorGraph, shown: Sequence[int]) -> dict[tuple[int, ...], bool]:
    """The pinned pairs among some mentions, and whether each is pinned together."""
    pairs = [f"same[{i},{j}]" for i, j in combinations(sorted(shown), 2)]
    return {parse_mentions(f.scope[0]): bool(f.table.argmax()) for f in find_clamps(graph, pairs)}


def is_violated(w: float, together: bool) -> bool:
    """Return True if the partition violates the edge's sign."""
    return w < 0 if together else w > 0


def draw_signed_graph(
    w: Floats,
    styles: MentionStyles,
    max_width: float,
    stress: bool = False,
    moved: Sequence[int] = (),
    pins: Mapping[tuple[int, ...], bool] | None = None,
) -> Scene:
    """The ring. With `stress`, edges that the entities go against stand out, and the rest fade."""
    n = len(styles.shown)
    angles, spots, size = _lay_out_ring(n, max_width)
    nodes = [
        _draw_node(i, styles, spot, angle, size[0], max_width < CRAMPED)
        for i, spot, angle in zip(styles.shown, spots, angles, strict=True)
    ]
    names = np.array([*map(_measure_name, nodes)] if 1 < n <= MAX_LABELLED else [])
    heaviest = np.abs(w).clip(max=6).max(initial=0)
    lines: list[Shape] = []
    labels: list[Group] = []
    for a, b in combinations(range(n), 2):
        i, j, weight = styles.shown[a], styles.shown[b], float(w[a, b])
        if not weight:
            continue
        against = (
            is_violated(weight, styles.get_entity(i) == styles.get_entity(j)) if stress else None
        )
        thickness, opacity = _get_line_style(weight, min(abs(weight) / heaviest, 1), n, against)
        line = Line((spots[a], spots[b]), get_sign_colour(weight), thickness, weight < 0, opacity)
        tip = f"{quote_pair(styles.names, i, j)}: {format_weight(weight)}"
        lines.append(Group((line,), about=(i, j), tip=tip))
        if n <= MAX_LABELLED:
            spot = _find_free_position(spots[a], spots[b], labels, names, 1 < b - a < n - 1)
            labels.append(Group(_draw_weight(weight, faded=against is False), *spot, (i, j), tip))
    for (i, j), together in (pins or {}).items():
        ends = spots[styles.shown.index(i)], spots[styles.shown.index(j)]
        tip = f"{quote_pair(styles.names, i, j)}: {_PINS[together]}"
        lines.insert(
            0, Group((_draw_pin(together, *ends),), about=(i, j), tip=tip, role="pin edge")
        )
    under = [draw_backing(group.shapes[0], group.x, group.y) for group in (*labels, *nodes)]
    halos = [create_disc(g.x, g.y, 19, NOTICE, stroke=MUTED) for g in nodes if g.about[0] in moved]
    return Scene(*size, (*halos, *lines, *under, *labels, *nodes))


def draw_signed_keys() -> list[Scene]:
    """What the two kinds of edge mean."""
    return [
        parts.draw_key("pulls together", parts.draw_line_sample(POSITIVE, 3)),
        parts.draw_key("pushes apart", parts.draw_line_sample(NEGATIVE, 3, dashed=True)),
    ]


def draw_pin_keys(pins: Mapping[tuple[int, ...], bool]) -> list[Scene]:
    """What the bands of these pins mean."""
    return [
        parts.draw_key(_PINS[kind], _draw_pin(kind, (0, 0), (22, 0))) for kind in {*pins.values()}
    ]


def _draw_pin(together: bool, a: Point, b: Point) -> Line:
    return Line((a, b), RIGHT if together else WRONG, 11, dashed=not together, opacity=0.4)


def _lay_out_ring(n: int, max_width: float) -> tuple[list[float], list[Point], Point]:
    """Each mention's angle and place, and the size of the picture."""
    beside, above = 125, 38  # margins for the names
    if max_width < CRAMPED:
        beside, above = (34, 38) if n <= 4 else (50, 38) if n <= MAX_LABELLED else (16, 16)
    across = min(max_width / 2 - beside, 95 + 13 * n)
    down = min(across, 70 + 10 * n) if n > 2 else 0
    angles = [2 * math.pi * (k - 0.5) / n - math.pi / 2 for k in range(n)]
    xs = [beside + across * (1 + math.cos(angle)) for angle in angles]
    ys = [down * math.sin(angle) for angle in angles] or [0.0]
    spots = [(x, above + y - min(ys)) for x, y in zip(xs, ys, strict=False)]
    return angles, spots, (2 * (across + beside), 2 * above + max(ys) - min(ys))


def _get_line_style(
    weight: float, strength: float, n: int, against: bool | None
) -> tuple[float, float]:
    """An edge's thickness and opacity. Among many mentions most edges repel, so those recede."""
    if n <= MAX_LABELLED:
        thickness, opacity = 1 + 4 * strength, 0.85
    elif weight > 0 or against:
        thickness, opacity = 1 + 2.5 * strength, 0.3 + 0.6 * strength
    else:
        thickness, opacity = 1, (0.08 + 0.2 * strength) * min(12 / n, 1)
    return thickness, {None: opacity, True: 1, False: 0.3 * opacity}[against]


def _draw_weight(weight: float, faded: bool) -> tuple[Shape, ...]:
    text = format_weight(weight)
    span = measure_width(text, 12, True) + 8
    plate = Box(-span / 2, -9, span, 18, BACKGROUND, RULE if faded else get_sign_colour(weight), 4)
    return plate, Text(
        0, 0, text, 12, MUTED if faded else get_sign_colour(weight), "middle", not faded
    )


def _measure_name(node: Group) -> tuple[float, ...]:
    """Return the centre, half width and half height of the words beside `node`."""
    words, tag = cast(tuple[Text, Text], node.shapes[-2:])
    return node.x + (words.x + tag.x) / 2, node.y + words.y, (tag.x - words.x) / 2, 6


def _find_free_position(
    a: Point, b: Point, taken: list[Group], names: Floats, crossing: bool
) -> Point:
    """A point on an edge, off the boxes of `names`, and away from labels and crossings."""
    shares = (
        (0.3, 0.7, 0.22, 0.78, 0.4, 0.6, 0.5, 0.16, 0.84) if crossing else (0.5, 0.6, 0.4, 0.7, 0.3)
    )
    spots = [(a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])) for t in shares]

    def measure_clearance(spot: Point) -> float:
        if count_overlaps(np.array([spot]), np.array([17, 8]), names).any():
            return 0
        return min([1.2, *(max(abs(spot[0] - g.x) / 36, abs(spot[1] - g.y) / 20) for g in taken)])

    return max(spots, key=measure_clearance)


def _draw_node(
    i: int, styles: MentionStyles, spot: Point, angle: float, max_width: float, narrow: bool
) -> Group:
    """A disc with the mention's number, and outside the ring its words and entity."""
    entity, n = styles.get_entity(i), len(styles.shown)
    colour, radius = get_hue(entity), 13 if n <= 16 else 10
    shapes: list[Shape] = [
        create_disc(0, 0, radius, colour.tint, stroke=colour.strong, weight=1.5),
        Text(0, 0, str(i), radius - (3 if i > 99 else 1), anchor="middle", bold=True),
    ]
    tag = "" if entity is None else parts.format_entity(entity)
    if not narrow or n <= MAX_LABELLED:
        sideways = math.cos(angle)
        text = truncate_text(
            styles.names[i], (max_width / 2 - 24 if n <= 4 else 72) if narrow else 88
        )
        full = measure_width(text) + measure_width(tag, 11, True) + 4 * bool(tag)
        if narrow or abs(sideways) < 0.1:
            x, y = -full / 2, 27.0 if math.sin(angle) > 0.01 else -27.0
            x += 0.4 * full * sideways * (n > 4)
            x = min(max(x, -spot[0]), max_width - spot[0] - full)
        else:
            x = (radius + 9) * (1 if sideways > 0 else -1) - full * (sideways < 0)
            y = 12 * math.sin(angle) ** 3 * (n > MAX_LABELLED)
        shapes.append(Text(x, y, text))
        shapes.append(Text(x + full, y + 0.7, tag, 11, colour.strong, "end", bold=True))
    return Group(
        tuple(shapes), *spot, about=(i,), tip=quote_mention(styles.names, i), key=f"mention {i}"
    )
