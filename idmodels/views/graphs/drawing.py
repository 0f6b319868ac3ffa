"""Variables as rounded nodes, factors as squares, and the legend that names them."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from idmodels.graph import Factor, FactorGraph
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    FOREGROUND,
    HUES,
    MUTED,
    NEGATIVE,
    POSITIVE,
    get_hue,
    get_sign_colour,
)
from idmodels.views.canvas.scene import Box, Group, Line, Point, Scene, Shape, Text
from idmodels.views.canvas.text_metrics import (
    format_list,
    format_number,
    measure_width,
    truncate_text,
)
from idmodels.views.graphs.excerpt import Hit, find_hits, parse_mentions
from idmodels.views.graphs.layouts import LABEL, Node, NodeLayout
from idmodels.views.graphs.placement import SIDE, is_arc, position_factors

MAX_NAMED = 16  # templates in a legend
_KINDS = {  # the letter, colour and meaning of each kind of template
    "pair": ("w", POSITIVE, "pair weight"),
    "labels": ("w", POSITIVE, "pair of labels"),
    "transitivity": ("T", FOREGROUND, "transitivity"),
    "evidence": ("u", HUES[2].strong, "evidence"),
    "agreement": ("=", HUES[4].strong, "agreement"),
    "compatibility": ("×", HUES[3].strong, "compatibility"),
    "shared": ("s", HUES[6].strong, "shared value"),
    "entity": ("e", HUES[7].strong, "entity factor"),
    "antecedent": ("ψ", HUES[5].strong, "antecedents"),
}
_BUILTIN_NAMES = re.compile(r"pair|entity bias|no \w+|.+ (evidence|prior)")
FactorStyle = tuple[str, str, str]


def get_styles(hits: Sequence[Hit]) -> list[FactorStyle]:
    """Each hit's letter, colour and name in the legend. Equal initials are numbered."""
    own = {
        h.factor.template: _create_user_style(h.factor.template) for h in hits if not _is_builtin(h)
    }
    glyph_counts, numbers = Counter(glyph for glyph, _, _ in own.values()), Counter[str]()
    for template, (glyph, colour, name) in own.items():
        if glyph_counts[glyph] > 1:
            numbers[glyph[0]] += 1
            own[template] = f"{glyph[0]}{numbers[glyph[0]]}", colour, name
    return [_KINDS[h.kind] if _is_builtin(h) else own[h.factor.template] for h in hits]


def _is_builtin(hit: Hit) -> bool:
    if hit.kind in ("pair", "labels", "evidence", "shared", "entity"):  # a user's have these too
        return hit.is_builtin or bool(_BUILTIN_NAMES.fullmatch(hit.factor.template))
    return hit.kind in _KINDS


def _create_user_style(name: str) -> FactorStyle:
    """A user's template goes by its initials.

    >>> [_create_user_style(name)[0] for name in ("same_initial", "seating", "P(lung | smoke)")]
    ['si', 'se', 'Pl']
    """
    words = re.findall(r"[^\W_]+", name) or ["f"]
    glyph = words[0][:2] if len(words) == 1 else words[0][0] + words[1][0]
    return (
        glyph,
        get_hue(zlib.crc32(name.encode(errors="replace"))).strong,
        truncate_text(name, 220, 12),
    )


def find_clamps(graph: FactorGraph, names: Iterable[str]) -> list[Factor]:
    """The factors by which `FactorGraph.condition` holds any of these variables."""
    templates = [t for t in graph.templates if t.name in ("must-link", "cannot-link", "observed")]
    numbers = np.array([graph.nodes.get_number(name) for name in names if name in graph.nodes], int)
    return [hit.factor for hit in find_hits(graph, templates, numbers, ())]


def find_observations(factors: Iterable[Factor]) -> dict[str, str]:
    """The variables that a factor of their own holds at one state, and those states."""
    return {
        f.scope[0]: str(f.variables[0].states[f.table.argmax()])
        for f in factors
        if len(f.variables) == 1 and np.isfinite(f.table).sum() == 1 < f.table.size
    }


def draw_factor_graph(layout: NodeLayout, hits: Sequence[Hit]) -> Scene:
    """The whole picture. Each kind of template is a part that the legend can switch off."""
    labels = [
        format_weight(get_pair_weight(h.factor)) if h.kind == "pair" and _is_builtin(h) else ""
        for h in hits
    ]
    widths = [
        30 if label else measure_square(look[0])
        for label, look in zip(labels, get_styles(hits), strict=True)
    ]
    centres = position_factors(layout, [hit.ends for hit in hits], widths)
    edges: list[Shape] = []
    squares: list[Shape] = []
    for hit, (glyph, colour, name), label, centre in zip(
        hits, get_styles(hits), labels, centres, strict=True
    ):
        about = (
            tuple(sorted({i for end in hit.ends for i in parse_mentions(end)}))
            if layout.backdrop
            else ()
        )
        colour = get_sign_colour(get_pair_weight(hit.factor)) if label else colour
        lines = [
            draw_edge(centre, layout.nodes[end], colour, is_arc(layout.arcs, hit.ends))
            for end in hit.ends
            if layout.nodes[end].label
        ]
        edges.append(Group(tuple(lines), about=about, role=f"part {name}"))
        shapes = draw_square(label or glyph, colour)
        tip = format_table(hit.factor)
        if about and hit.kind in ("entity", "antecedent"):
            tip += f"\nif the entity’s mentions are {format_list(list(map(str, about)), 8)}"
        squares.append(Group(shapes, *centre, about, tip, role=f"part {name}"))
    nodes = draw_variables(layout, find_observations(hit.factor for hit in hits))
    shapes = (*layout.backdrop, *edges, *nodes, *squares)
    return Scene(layout.width, layout.height, shapes)


def draw_edge(factor: Point, node: Node, colour: str, arc: bool = False) -> Line:
    """The line from a factor to one of its variables."""
    bend = [(node.x, factor[1])] if arc else []
    return Line((factor, *bend, (node.x, node.y)), colour, 1.3, opacity=0.55, curved=arc)


def measure_square(glyph: str) -> float:
    """The width of a factor's square."""
    return max(SIDE, measure_width(glyph, 11, True) + 6)


def draw_square(glyph: str, colour: str) -> tuple[Shape, ...]:
    """A factor, centred on the origin."""
    box = Box(-measure_square(glyph) / 2, -SIDE / 2, measure_square(glyph), SIDE, colour, radius=2)
    return box, Text(0, -0.4 * glyph.islower(), glyph, 11, BACKGROUND, "middle", bold=True)


def draw_variables(layout: NodeLayout, observed: Mapping[str, str]) -> list[Shape]:
    """Every variable's node. One whose state is known is filled in."""
    shapes: list[Shape] = []
    for name, node in layout.nodes.items():
        if node.label:
            fill, stroke = (
                (BACKGROUND, MUTED) if node.entity is None else get_hue(node.entity)[::-1]
            )
            ink, tip = FOREGROUND, name
            if name in observed:
                fill, ink, tip = MUTED, BACKGROUND, f"{name} is observed to be {observed[name]}"
            pill = Box(-node.width / 2, -12, node.width, 24, fill, stroke, 12, 1.4)
            label = Text(0, 0, node.label, LABEL, ink, "middle")
            about = parse_mentions(name) if layout.backdrop else ()
            shapes.append(draw_backing(pill, node.x, node.y))
            shapes.append(Group((pill, label), node.x, node.y, about, tip))
    return shapes


def draw_backing(box: Box, x: float, y: float) -> Group:
    """Paper under a node, so that edges do not show through when hovering fades it."""
    return Group((box._replace(fill=BACKGROUND, stroke=None),), x, y, hidden=True)


OBSERVED = parts.draw_key("observed", Box(0, -7, 22, 14, MUTED, MUTED, 7, 1.4))


def draw_template_keys(
    hits: Sequence[Hit], counted: bool = True, switches: bool = True
) -> list[Scene]:
    """A legend entry for the variables, and a switch for each kind of template."""
    keys = [parts.draw_key("variable", Box(0, -7, 22, 14, BACKGROUND, MUTED, 7, 1.4))]
    keys += [OBSERVED] * bool(find_observations(hit.factor for hit in hits))
    kinds = list(Counter(get_styles(hits)).items())
    for (glyph, colour, name), size in kinds[:MAX_NAMED]:
        sample, max_width = (
            [Group(draw_square(glyph, colour), measure_square(glyph) / 2)],
            measure_square(glyph),
        )
        if name == "pair weight":
            sample = [
                Group(draw_square("+", POSITIVE), SIDE / 2),
                Group(draw_square("−", NEGATIVE), 1.5 * SIDE + 2),
            ]
            max_width = 2 * SIDE + 2
        entry = parts.draw_key(name + f" ×{size}" * counted, *sample, span=max_width)
        target = Box(0, 0, entry.width, entry.height)
        switch = Group((target, *entry.shapes), tip="Click to hide or show", role=f"switch {name}")
        keys.append(entry._replace(shapes=(switch,)) if switches else entry)
    if len(kinds) > MAX_NAMED:
        keys.append(parts.draw_text(f"and {len(kinds) - MAX_NAMED} more templates", 12, MUTED))
    return keys


def get_pair_weight(factor: Factor) -> float:
    """The log-odds in a pair factor's table."""
    return float(factor.table[1] - factor.table[0])


def format_weight(w: float) -> str:
    """A weight in as few characters as will do."""
    return format_number(w, 0 if abs(w) >= 9.95 or w % 1 == 0 else 1, sign=True)


def format_factor(factor: Factor) -> str:
    """A factor with its variables, unless its template's name lists them, as pgmpy's do."""
    return repr(factor) if factor.variables and factor.template[-1:] != ")" else factor.template


def format_table(factor: Factor, rows: int = 9) -> str:
    """A factor's log-potentials, in words."""
    lines = [format_factor(factor), "log-potential (and its exponential)"]
    for index in islice(np.ndindex(factor.table.shape), rows):
        states = ", ".join(str(v.states[s]) for v, s in zip(factor.variables, index, strict=True))
        log = float(factor.table[index])
        potential = f"  ({np.exp(log):.3g})" if log < 700 else ""
        lines.append(f"{states or 'the entity'}:  {format_number(log)}{potential}")
    if factor.table.size > rows:
        lines.append(f"and {factor.table.size - rows:,} more")
    return "\n".join(lines)
