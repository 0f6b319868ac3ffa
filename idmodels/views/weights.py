"""A model's weights, and "Why these two?": one pair's weight taken apart."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from idmodels.features.glossary import describe_feature
from idmodels.models import Explanation, System
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    FAINT,
    FOREGROUND,
    MUTED,
    NEGATIVE,
    PANEL,
    POSITIVE,
    RULE,
    get_sign_colour,
)
from idmodels.views.canvas.scene import (
    HALF,
    WIDTH,
    Box,
    Group,
    Line,
    Scene,
    Shape,
    Text,
    arrange_columns,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import (
    format_count,
    format_number,
    format_percent,
    truncate_text,
    wrap_text,
)
from idmodels.views.canvas.view import View
from idmodels.views.marks import Marks
from idmodels.views.mention_styles import quote_pair
from idmodels.views.text import draw_passage

STEP = 31
SUREST = 1e-3  # of a probability nearer 0 or 1 than this, samples give only a bound


class _Row(NamedTuple):
    name: str
    start: float
    end: float
    label: str
    total: bool = False


def create_weights_view(model: System, top: int = 12, containing: str = "") -> View:
    """The `top` largest weights of each sign, among those whose names contain a string."""
    name = f"The weights of {model.name}"
    if not hasattr(model, "weights_"):
        return View(parts.draw_title(name, "Not fitted: it has none yet."), name)
    weights = sorted((w, key) for key, w in model.weights_.items() if containing in key)
    largest = max((abs(w) for w, _ in weights), default=0)
    positive = _draw_bars([item for item in weights[::-1][:top] if item[0] > 0], largest, HALF)
    negative = _draw_bars([item for item in weights[:top] if item[0] < 0], largest, HALF)
    sides = [
        parts.draw_section("Largest positive", positive, max_width=HALF),
        parts.draw_section("Largest negative", negative, max_width=HALF),
    ]
    which = f" with “{containing}” in the name" if containing else ""
    remark = (
        f"{format_count(len(weights), 'weight')}{which}. Each adds to a score, times its feature."
    )
    return View(stack_scenes(parts.draw_title(name, remark), arrange_columns(sides), gap=14), name)


def create_explanation_view(why: Explanation, top: int = 10) -> View:
    """A waterfall: the `top` features, their sum, and what the rest of the graph adds to it."""
    effects = [(_format_term(name, value), value * w) for name, value, w in why.terms if value * w]
    if not math.isfinite(why.weight):  # a hard rule leaves nothing else to weigh
        effects = [effect for effect in effects if math.isinf(effect[1])][:1]
    if len(effects) > top + 1:
        rest = effects[top:]
        effects[top:] = [(f"{len(rest)} smaller features", sum(effect for _, effect in rest))]
    rows, total = [], 0.0
    for name, effect in effects:
        rows.append(_Row(name, total, total + effect, format_number(effect, sign=True)))
        total += effect
    rows.append(_Row("The pair alone", 0, total, _format_odds(total), total=True))
    if why.probability is not None and math.isfinite(total):
        rows += _list_remaining_rows(total, why.probability)
    names = [mention.text for mention in why.document.mentions]
    pair = quote_pair(names, why.i, why.j)
    scene = stack_scenes(
        parts.draw_title("Why these two?", f"{pair}, under {why.model}."),
        draw_passage(why.document, Marks(), sorted((why.i, why.j))),
        _draw_waterfall(rows),
        gap=12,
    )
    return View(scene, f"Why {pair}?")


def _list_remaining_rows(alone: float, probability: float) -> list[_Row]:
    p = min(max(probability, SUREST), 1 - SUREST)
    final = math.log(p / (1 - p))
    bound = "" if p == probability else "≥ " if final > 0 else "≤ "
    moved = bound + format_number(final - alone, sign=True)
    end = alone if bound and (final - alone) * final < 0 else final
    if end != final:  # the pair alone is already surer than can be measured
        moved = "not measurable"
    return [
        _Row("the rest of the graph", alone, end, moved),
        _Row("In the whole graph", 0, final, bound + _format_odds(final), total=True),
    ]


def _format_odds(log_odds: float) -> str:
    p = min(max(0.5 + math.tanh(log_odds / 2) / 2, SUREST), 1 - SUREST)
    return f"{format_number(log_odds, sign=True)}  ({format_percent(p)})"


def _format_term(name: str, value: float) -> str:
    return describe_feature(name) + ("" if value == 1 else f" ({format_number(value)})")


def _draw_label(text: str, right: float, y: float, tip: str) -> Group:
    """Return `text` on up to two lines that end at `right`."""
    first, *rest = wrap_text(text, right, 12) or [""]
    lines = [first, truncate_text(" ".join(rest), right, 12)] if rest else [first]
    top = y - 6.5 * bool(rest)
    labels = (Text(right, top + 13 * k, line, 12, anchor="end") for k, line in enumerate(lines))
    return Group((Box(0, y - STEP / 2, right, STEP), *labels), tip=tip)


def _draw_bars(items: Sequence[tuple[float, str]], largest: float, max_width: float) -> Scene:
    shapes: list[Shape] = []
    for row, (w, name) in enumerate(items):
        y, length = STEP * row + 10, (max_width - 360) * abs(w) / largest
        shapes.append(_draw_label(describe_feature(name), 305, y, tip=name))
        shapes.append(Box(313, y - 7, length, 14, get_sign_colour(w), radius=2, opacity=0.8))
        shapes.append(Text(318 + length, y, format_number(w, sign=True), 12, get_sign_colour(w)))
    return Scene(max_width, STEP * len(items), tuple(shapes))


def _draw_waterfall(rows: Sequence[_Row]) -> Scene:
    rows = [
        row._replace(end=math.copysign(10, row.end)) if math.isinf(row.end) else row for row in rows
    ]
    reached = [0.0, *(row.end for row in rows)]
    low, high = min(*reached, -1), max(*reached, 1)
    left, right, bottom = 410, WIDTH - 140, STEP * len(rows)

    def x(value: float) -> float:
        return left + (right - left) * (value - low) / (high - low)

    shapes: list[Shape] = [
        Box(0, STEP * row, WIDTH, STEP, PANEL, radius=4)
        for row, (*_, total) in enumerate(rows)
        if total
    ]
    spacing = math.ceil((high - low) / 12)
    for tick in range(math.ceil(low / spacing) * spacing, math.floor(high) + 1, spacing):
        shapes.append(
            Line(((x(tick), 0), (x(tick), bottom + 4)), RULE if tick else MUTED, 0.6 if tick else 1)
        )
        shapes.append(
            Text(x(tick), bottom + 14, format_number(tick, 0, sign=True), 12, MUTED, "middle")
        )
    for row, (name, start, end, label, total) in enumerate(rows):
        y, colour = STEP * (row + 0.5), get_sign_colour(end - start)
        length = max(abs(x(end) - x(start)), 1.5)
        if row + 1 < len(rows):
            shapes.append(Line(((x(end), y), (x(end), y + STEP)), FAINT))
        shapes.append(
            Box(x(min(start, end)), y - 7, length, 14, FOREGROUND if total else colour, radius=2)
        )
        shapes.append(
            Text(left - 20, y, name, anchor="end", bold=True)
            if total
            else _draw_label(name, left - 20, y, name)
        )
        shapes.append(Text(right + 20, y, label, 13, FOREGROUND if total else colour, bold=total))
    shapes += [
        Text(left, bottom + 34, "← apart", 12, NEGATIVE),
        Text((left + right) / 2, bottom + 34, "log-odds of being one entity", 12, MUTED, "middle"),
        Text(right, bottom + 34, "together →", 12, POSITIVE, "end"),
    ]
    return Scene(WIDTH, bottom + 44, tuple(shapes))
