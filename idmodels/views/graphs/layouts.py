"""Where the variables go: in a lattice of pair nodes, or in groups of entities."""

from collections.abc import Sequence
from typing import NamedTuple

from idmodels.views import parts
from idmodels.views.canvas.colours import MUTED, PANEL, get_hue
from idmodels.views.canvas.scene import Box, Group, Line, Point, Shape, Text
from idmodels.views.canvas.text_metrics import measure_width, truncate_text
from idmodels.views.graphs.excerpt import parse_mentions
from idmodels.views.mention_styles import MentionStyles

LABEL = 12  # the font size of a node's label


class Node(NamedTuple):
    """A variable's place. Its own factors go near `stub`, which is relative to it."""

    x: float
    y: float
    label: str
    stub: Point = (0, -28)
    entity: int | None = None

    @property
    def width(self) -> float:
        return max(24, measure_width(self.label, LABEL) + 14) if self.label else 0


class NodeLayout(NamedTuple):
    """Each variable's node, and what is drawn behind them.

    In Model 1 the factor of two labels that stand d places apart hangs ``arcs[d]`` below them.
    """

    width: float
    height: float
    nodes: dict[str, Node]
    backdrop: tuple[Shape, ...] = ()
    arcs: tuple[float, ...] = ()


def lay_out_lattice(
    variables: Sequence[str], styles: MentionStyles, max_width: float, tall: bool = False
) -> NodeLayout:
    """Model 2: a pair node where two mentions' diagonals cross, and attributes below.

    A `tall` one leaves space for messages on its edges, and none for factors on one variable.
    """
    x, slot, max_width = _compute_columns(styles, max_width)
    place = {i: k for k, i in enumerate(styles.shown)}
    own = [name for name in variables if len(parse_mentions(name)) == 1]
    rows = list(dict.fromkeys(name.rpartition("[")[0] for name in own))
    loose = [name for name in variables if not parse_mentions(name)]
    step = (122 if len(place) > 3 else 140) if tall else min(84, max(66, 0.56 * slot))
    levels = max(len(place) - 1, 0)
    foot = 40 * bool(loose) + (14 if tall else 40) + step * levels
    first_row = foot + (0.45 * step + 60 * max(len(rows) - 1, 0)) * bool(levels)

    nodes = {}
    for name in variables:
        about = parse_mentions(name)
        if len(about) == 2:
            i, j = about
            label = name if slot > 100 else f"{i},{j}"
            linked = (
                styles.get_entity(i) == styles.get_entity(j)
                if styles.links is None
                else styles.links[i, j]
            )
            together = styles.get_entity(i) if linked else None
            level = foot - step * (place[j] - place[i])
            nodes[name] = Node((x[i] + x[j]) / 2, level, label, entity=together)
        elif about:
            family = name.rpartition("[")[0]
            row, label = rows.index(family), name if slot > 100 else family
            shift = (row - (len(rows) - 1) / 2) * min(70, 0.8 * slot / len(rows))
            label = truncate_text(label, min(slot - 18, 120), LABEL)
            nodes[name] = Node(x[about[0]] + shift, first_row + 44 * row, label, (0, 26))
        else:
            across = max_width * (loose.index(name) + 0.5) / len(loose)
            nodes[name] = Node(across, 14, truncate_text(name, 90, LABEL), (40, 0))

    bands: list[Shape] = []
    for i in styles.shown if levels else ():
        left = (x[i] + x[styles.shown[0]]) / 2, foot - step * place[i]
        right = (x[i] + x[styles.shown[-1]]) / 2, foot - step * (levels - place[i])
        bands.append(Group((Line((left, (x[i], foot), right), PANEL, 13),), about=(i,)))
    chips_at = first_row + 44 * len(rows) - 20 * tall if rows else foot - 11
    chips, height = _draw_chips(styles, x, slot, max_width, min(foot, chips_at), chips_at)
    return NodeLayout(max_width, height, nodes, (*bands, *chips))


def lay_out_groups(
    entities: Sequence[int],
    attributes: Sequence[str],
    styles: MentionStyles,
    max_width: float,
    tall: bool = False,
) -> NodeLayout:
    """Model 1: a group of attribute nodes for each entity, over a label node for each mention."""
    x, slot, max_width = _compute_columns(styles, max_width, least=170 * len(entities))
    share = max_width / max(len(entities), 1)
    needed = sum(Node(0, 0, truncate_text(a, 90, LABEL)).width + 14 for a in attributes) + 12
    stacked = needed > share - 8
    span = min(share - 8, max(needed, 110))
    depth = 44 + max(46 * (len(attributes) if stacked else bool(attributes)), 8)
    nodes: dict[str, Node] = {}
    boxes: list[Shape] = []
    for k, e in enumerate(entities):
        left, colour = share * (k + 0.5) - span / 2, get_hue(e)
        name = f"entity {e}" if styles.entities is None else parts.format_entity(e)
        boxes.append(Box(left, 2, span, depth - 6, colour.tint, colour.strong, 10, opacity=0.55))
        boxes.append(Text(left + 9, 17, name, LABEL, colour.strong, bold=True))
        nodes[f"entity{e}"] = Node(left + span - 15, 17, "", (0, 0))
        nodes[f"entity{e} foot"] = Node(left + span / 2, depth + 2, "", (0, 0))
        if not attributes:
            boxes.append(Text(left + 9, 34, "no attributes", 11, MUTED))
        for a, attribute in enumerate(attributes):
            across = span / 2 if stacked else span * (a + 0.5) / len(attributes)
            label = truncate_text(attribute, min(90, span - 20), LABEL)
            nodes[f"entity{e}.{attribute}"] = Node(left + across, 66 + 46 * a * stacked, label)

    row = depth + ((190 if tall else min(130, 40 + 0.5 * slot)) if attributes else 64)
    ties: list[Shape] = []
    for i in styles.shown:
        label = f"entity[{i}]" if Node(0, 0, f"entity[{max(x)}]").width < slot - 2 else f"[{i}]"
        nodes[f"entity[{i}]"] = Node(x[i], row, label, entity=styles.get_entity(i))
        if styles.entities and not attributes:  # no edge leads to its entity, so a band does
            home = share * (entities.index(styles.entities[i]) + 0.5), depth - 10
            tie = Line(((x[i], row), home), get_hue(styles.entities[i]).tint, 9, opacity=0.6)
            ties.append(Group((tie,), about=(i,)))
    arcs = tuple(
        20 + 18 * d**2 if tall and len(x) <= 4 else 12 + 22 * d for d in range(len(x) or 1)
    )
    lowest = row + arcs[-1] + 18
    chips, height = _draw_chips(styles, x, slot, max_width, row, lowest)
    return NodeLayout(max_width, height, nodes, (*chips, *ties, *boxes), arcs)


def _compute_columns(
    styles: MentionStyles, max_width: float, least: float = 0
) -> tuple[dict[int, float], float, float]:
    """Each mention's x, the width of its column, and the width of them all."""
    n = max(len(styles.shown), 1)
    max_width = min(max_width, max(200 * n, least))
    return (
        {i: max_width * (k + 0.5) / n for k, i in enumerate(styles.shown)},
        max_width / n,
        max_width,
    )


def _draw_chips(
    styles: MentionStyles, x: dict[int, float], slot: float, max_width: float, top: float, y: float
) -> tuple[list[Shape], float]:
    """The mentions in one row, or in two if they are too long for one, each under its band."""
    chips = [
        parts.draw_chip(i, styles.names[i], styles.get_entity(i), 190, False) for i in styles.shown
    ]
    rows = 1 + any(chip.width > slot - 4 for chip in chips)
    bands: list[Shape] = []
    placed: list[Shape] = []
    for k, i in enumerate(styles.shown):
        edge = 0.25 * slot * (rows - 1) * (k in (0, len(chips) - 1))
        chip = parts.draw_chip(
            i, styles.names[i], styles.get_entity(i), rows * slot - 4 - 2 * edge, False
        )
        level = y + 26 * (k % rows)
        bands.append(Group((Line(((x[i], top), (x[i], level + 8)), PANEL, 13),), about=(i,)))
        placed.append(
            chip.move_to(min(max(x[i] - chip.width / 2, 0), max_width - chip.width), level)
        )
    return bands + placed, y + 26 * rows
