"""The list of moves on which systems disagree, and one of them taken apart."""

from collections.abc import Sequence

from idmodels.evaluation.comparison.answers import Answer
from idmodels.evaluation.comparison.causes import OPEN
from idmodels.evaluation.comparison.disagreements import Disagreement, summarize_disagreements
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, NOTICE, PANEL, RULE, WRONG
from idmodels.views.canvas.scene import (
    EMPTY,
    WIDTH,
    Box,
    Group,
    Scene,
    Shape,
    Text,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import capitalize_first, format_list
from idmodels.views.mention_styles import quote_mention, quote_pair
from idmodels.views.scorecards import draw_scorecards

PAGE_SIZE = 5
MAX_EMBEDDED = 40  # disagreements that a picture holds, if no kernel is there to draw the others
TAG_WIDTH, PADDING = 84, 12


def draw_disagreements(
    found: Sequence[Disagreement], opened: int, names: Sequence[str], embedded_count: int
) -> Scene:
    """Return the page of `found` that holds the one `opened`, which is taken apart.

    The scene hides about `embedded_count` others, which a click shows. With none, a click is left
    to the lab's script.
    """
    start = opened - opened % max(embedded_count, PAGE_SIZE)
    indices = range(start, min(start + max(embedded_count, PAGE_SIZE), len(found)))
    reachable = indices if embedded_count else range(len(found))
    shapes: list[Shape] = []
    height = 0.0
    for page in (indices[k : k + PAGE_SIZE] for k in range(0, len(indices), PAGE_SIZE)):
        header = _draw_header(found, page, reachable)
        rows = [_draw_row(found[k], names) for k in page]
        y, choices = header.height + 8, [header.move_to()]
        top = y + sum(row.height for row in rows) + 6
        for k, row in zip(page, rows, strict=True):
            detail = _draw_detail(found[k], names) if embedded_count or k == opened else EMPTY
            highlight = Box(0, y, WIDTH, row.height, PANEL, radius=6)
            shapes.append(
                Group((highlight, detail.move_to(0, top)), role=f"detail {k}", hidden=k != opened)
            )
            choices.append(row.move_to(0, y, about=(found[k].i, found[k].j), role=f"choice {k}"))
            y, height = y + row.height, max(height, top + detail.height)
        role = f"detail {' '.join(map(str, page))} page"
        shapes.append(Group(tuple(choices), role=role, hidden=opened not in page))
    return parts.draw_section("Where they disagree, and why", Scene(WIDTH, height, tuple(shapes)))


def draw_contradictions(answers: Sequence[Answer], names: Sequence[str]) -> Scene:
    """Return the triangles that the best states break, when transitivity is dropped."""
    broken: dict[tuple[int, int, int], list[str]] = {}
    for answer in answers:
        for triple in answer.contradictions:
            broken.setdefault(triple, []).append(answer.name)
    lines = []
    for (i, j, k), systems in list(broken.items())[:PAGE_SIZE]:
        a, b, c = (quote_mention(names, mention) for mention in (i, j, k))
        text = f"Under {format_list(systems, 5)}, {a} is {b}, and {b} is {c}, but {a} is not {c}."
        lines.append(parts.draw_note(text, fill=WRONG).with_behaviour(about=(i, k)))
    note = "Without transitivity, the best state need not be a partition. "
    note += "A letter in the text stands for mentions that a chain of links connects."
    note += f" There are {len(broken):,} such triangles." if len(broken) > PAGE_SIZE else ""
    return parts.draw_section("Contradictions", *lines, parts.draw_note(note)) if broken else EMPTY


def find_nearest(found: Sequence[Disagreement], mentions: Sequence[int], clicked: int) -> int:
    """Return the index of the one most about `mentions`; of equals, `clicked` or the first."""

    def measure_overlap(k: int) -> tuple[bool, int, int, bool]:
        d, chosen = found[k], set(mentions)
        is_owner = len(chosen) == 2 and all(
            chosen & {*side} for side in (d.moved_mentions, d.move.counterparts)
        )
        return is_owner, len(chosen & {d.i, d.j}), len(chosen & {*d.moved_mentions}), k == clicked

    return max(range(len(found)), key=measure_overlap)


def _draw_header(found: Sequence[Disagreement], page: range, reachable: range) -> Scene:
    text = f"{summarize_disagreements(found)}."
    text += f" These are {page.start + 1} to {page.stop}." if len(page) < len(found) else ""
    if page.stop == reachable.stop < len(found):
        text += " The rest are in comparison.disagreements."
    elif len(page) > 1:
        text += " Click one to take it apart."
    buttons = [
        parts.draw_button(label).move_to(x, 0, role=f"choice {k}", about=(found[k].i, found[k].j))
        for label, x, k in (
            ("Previous", WIDTH - 126, page.start - PAGE_SIZE),
            ("Next", WIDTH - 48, page.stop),
        )
        if k in reachable
    ]
    note = parts.draw_note(text, WIDTH - 140)
    return Scene(WIDTH, max(note.height, 20), (note.move_to(), *buttons))


def _draw_row(d: Disagreement, names: Sequence[str]) -> Scene:
    causes = list(dict.fromkeys(finding.cause for finding in d.findings))
    tags: list[Shape] = []
    for k, cause in enumerate(causes):
        tags.append(Box(6, 6 + 21 * k, TAG_WIDTH, 19, NOTICE, radius=5))
        tags.append(Text(6 + TAG_WIDTH / 2, 15.5 + 21 * k, cause, 12, anchor="middle", bold=True))
    joining, parting = (format_list(d.list_systems(together), 5) for together in (True, False))
    heading = f"{quote_pair(names, d.i, d.j)}: "
    heading += f"together under {joining}, apart under {parting}."
    tipped: dict[str, list[str]] = {}
    for system in d.answers if d.cause != OPEN else ():
        if (card := d.scores(system)) and card.is_decided:
            tipped.setdefault(card.tipping, []).append(system)
    reason = "; ".join(
        f"“{name}” tips {format_list(systems, 5)}" for name, systems in tipped.items()
    )
    max_width, reason = WIDTH - TAG_WIDTH - 2 * PADDING, f"{reason or capitalize_first(d.finding)}."
    body = stack_scenes(
        parts.draw_note(heading, max_width, fill=FOREGROUND),
        parts.draw_note(reason, max_width),
        gap=0,
    )
    height = max(body.height, 21 * len(causes)) + 11
    shapes = Box(0, 0, WIDTH, height), *tags, body.move_to(TAG_WIDTH + 1.5 * PADDING, 6)
    return Scene(WIDTH, height, shapes)


def _draw_detail(d: Disagreement, names: Sequence[str]) -> Scene:
    """Return the move, what each model scores with and without it, and the experiments."""
    max_width, moved = WIDTH - 2 * PADDING, _format_mentions(d.moved_mentions, d, names)
    text = f"{moved}, to or from the entity of {_format_mentions(d.move.partner, d, names)}. "
    text += "Each model scores its own answer, and that answer with just this move made."
    cards = [
        (card, system, _describe_move(d, system, names))
        for system in d.answers
        if (card := d.scores(system))
    ]
    systems: dict[tuple[str, str], list[str]] = {}
    for joins, apart, cause, experiment in d.findings:
        systems.setdefault((cause, experiment), []).append(f"{joins} against {apart}")
    findings = [
        _draw_labelled(cause, f"{format_list(pairs, 4)}: {experiment}.")
        for (cause, experiment), pairs in systems.items()
    ]
    scores = flow_scenes(draw_scorecards(cards), max_width, gap=24, lead=14)
    body = stack_scenes(
        _draw_labelled("the move", text), scores, stack_scenes(*findings, gap=1), gap=12
    )
    frame = Box(0, 0, WIDTH, body.height + 2 * PADDING, None, RULE, 6)
    return Scene(WIDTH, frame.height, (frame, body.move_to(PADDING, PADDING)))


def _describe_move(d: Disagreement, system: str, names: Sequence[str]) -> str:
    """Return which version is a model's own answer, and where the apart one has the mentions."""
    card, first = d.scores(system), d.moved_mentions[0]
    assert card is not None
    apart = card.partitions[1]
    others = [i for i in apart.clusters[apart.labels[first]] if i not in d.moved_mentions]
    company = f"with {_format_mentions(others, d, names, 2)}" if others else "a new entity"
    own = "together" if d.answers[system].is_linked(d.i, d.j) else "apart"
    return f"Its answer is {own}. Apart means {company}."


def _format_mentions(
    mentions: Sequence[int], d: Disagreement, names: Sequence[str], most: int = 3
) -> str:
    ordered = sorted(mentions, key=lambda i: i not in (d.i, d.j))
    return format_list(
        [quote_mention(names, i) if k < most else "" for k, i in enumerate(ordered)], most
    )


def _draw_labelled(label: str, text: str) -> Scene:
    body = parts.draw_note(text, WIDTH - TAG_WIDTH - 3 * PADDING, fill=FOREGROUND)
    return Scene(WIDTH, body.height, (Text(0, 9, label, bold=True), body.move_to(TAG_WIDTH + 6)))
