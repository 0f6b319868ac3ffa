"""A model's scores for the two versions of a move, template by template."""

import math
from collections.abc import Iterator, Sequence

from idmodels.evaluation.comparison.disagreements import format_margin
from idmodels.evaluation.comparison.scorecard import (
    INTERACTION,
    MIN_EFFECT,
    SUM_PREFIX,
    TIE,
    Scorecard,
    subtract_scores,
)
from idmodels.features.glossary import describe_feature
from idmodels.views import parts
from idmodels.views.canvas.colours import BACKGROUND, FOREGROUND, NOTICE, RULE, get_sign_colour
from idmodels.views.canvas.scene import Box, Line, Scene, Text, flow_scenes, stack_scenes
from idmodels.views.canvas.text_metrics import (
    capitalize_first,
    format_count,
    format_number,
    truncate_text,
)

MAX_ROWS = 7
MIN_NET_EFFECT = 0.05  # of an attribute's rows together, for them to be listed
CARD_WIDTH, BAR = 276, 16  # `BAR` is the width of half of a bar
TOGETHER_X, APART_X = CARD_WIDTH - 2 * BAR - 48, CARD_WIDTH - 2 * BAR - 5
SUM_NOTE = (
    "A score sums over every value that an entity could take, so more open values score more."
)


def draw_scorecards(cards: Sequence[tuple[Scorecard, str, str]]) -> Iterator[Scene]:
    """Yield each card under its model's name and above a note, with bars on one scale."""
    gaps = [
        abs(subtract_scores(*row))
        for card, *_ in cards
        for row in (*card.rows.values(), card.totals)
    ]
    scale = max([1e-3, *filter(math.isfinite, gaps)])
    for card, system, note in cards:
        sections = _draw_table(card, system, scale), _draw_verdict(card)
        yield stack_scenes(*sections, parts.draw_note(note, CARD_WIDTH, 12), gap=5)._replace(
            width=CARD_WIDTH
        )


def _draw_table(card: Scorecard, system: str, scale: float) -> Scene:
    """Return a row for each template that tells the versions apart, and one for the others."""
    tipping = card.tipping if card.is_decided else ""
    gaps = {name: abs(subtract_scores(*row)) for name, row in card.rows.items()}
    families = {
        tuple(names): abs(sum(subtract_scores(*card.rows[name]) for name in names))
        for names in card.list_families()
    }
    kept: list[str] = []
    for names in sorted(families, key=lambda names: (tipping not in names, -families[names])):
        visible = [name for name in names if gaps[name] >= MIN_EFFECT]
        if tipping in names or (
            families[names] >= MIN_NET_EFFECT and len(kept + visible) <= MAX_ROWS
        ):
            kept += visible
    kept = [name for names in families for name in names if name in kept]
    rows = [
        _draw_row(name, card.rows[name], scale, name == tipping).with_behaviour(
            tip=_format_tip(card, name)
        )
        for name in kept
    ]
    if others := [row for name, row in card.rows.items() if name not in kept and any(row)]:
        rest = sum(row[0] for row in others), sum(row[1] for row in others)
        rows.append(_draw_row(format_count(len(others), "other"), rest, scale))
    heading = (
        Text(0, 9, truncate_text(system, TOGETHER_X - 56, 13, True), bold=True),
        Text(TOGETHER_X, 9, "together", 12, get_sign_colour(1), "end"),
        Text(APART_X, 9, "apart", 12, get_sign_colour(-1), "end"),
    )
    rule = Scene(CARD_WIDTH, 3, (Line(((0, 1), (CARD_WIDTH, 1)), RULE),))
    total = _draw_row("log score", card.totals, scale)
    return stack_scenes(
        Scene(CARD_WIDTH, 19, heading).with_behaviour(tip=system), rule, *rows, rule, total, gap=0
    )


def _draw_row(
    name: str, scores: tuple[float, float], scale: float, is_tipping: bool = False
) -> Scene:
    difference, middle = subtract_scores(*scores), CARD_WIDTH - BAR
    length = BAR * min(abs(difference) / scale, 1)
    label = truncate_text(name, TOGETHER_X - 36, 12, is_tipping)
    together, apart = (format_number(x, 2 if abs(x) < 100 else 1) for x in scores)
    shapes = (
        Box(-3, 0, CARD_WIDTH + 6, 18, NOTICE if is_tipping else BACKGROUND, radius=3),
        Text(0, 9, label, 12, bold=is_tipping),
        Text(TOGETHER_X, 9, together, 12, FOREGROUND, "end"),
        Text(APART_X, 9, apart, 12, FOREGROUND, "end"),
        Box(
            middle - length * (difference > 0),
            4,
            length,
            10,
            get_sign_colour(difference),
            opacity=0.8,
        ),
        Line(((middle, 0), (middle, 18)), RULE),
    )
    return Scene(CARD_WIDTH, 18, shapes)


def _format_tip(card: Scorecard, name: str) -> str:
    margin = format_number(subtract_scores(*card.rows[name]), sign=True)
    lines = [f"{name}: together less apart is {margin}"]
    if name.startswith(INTERACTION):
        lines.append("What the templates on one attribute do jointly, beyond their own rows.")
    elif name.startswith(SUM_PREFIX):
        lines.append(SUM_NOTE)
    lines += [
        f"{format_number(x, sign=True)}  {describe_feature(f)}" for f, x in card.features(name)[:8]
    ]
    return "\n".join(lines)


def _draw_verdict(card: Scorecard) -> Scene:
    if not card.is_decided:
        return parts.draw_note("It scores the two the same.", CARD_WIDTH, 12)
    conclusion = parts.draw_text(
        capitalize_first(format_margin(card.margin)), 12, get_sign_colour(card.margin), True
    )
    removed, margin = card.describe_experiment()
    text = f"Without {removed}: {format_margin(margin) if abs(margin) > TIE else 'a tie'}."
    if card.tipping.startswith(SUM_PREFIX):
        text = f"{SUM_NOTE} {text}"
    features = [
        flow_scenes(
            [
                parts.draw_text(format_number(abs(x)), 12),
                parts.draw_note(name, CARD_WIDTH - 40, 12),
            ],
            CARD_WIDTH,
            6,
        )
        for name, x in card.describe_features()
    ]
    text += " Its strongest features:" if features else ""
    return stack_scenes(
        conclusion, parts.draw_note(text, CARD_WIDTH, 12, FOREGROUND), *features, gap=0
    )
