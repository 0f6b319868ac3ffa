"""Metropolis-Hastings, proposal by proposal: first the change and its ratio, then the decision."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cache

from idmodels.inference.mcmc.trace import ProposalStep, ProposalTrace, Snapshot
from idmodels.views import parts
from idmodels.views.canvas.colours import (
    BACKGROUND,
    FOREGROUND,
    MUTED,
    PANEL,
    RIGHT,
    RULE,
    WRONG,
    get_sign_colour,
)
from idmodels.views.canvas.frames import Frame, FrameSequence
from idmodels.views.canvas.scene import (
    NARROW,
    WIDTH,
    Box,
    Group,
    Line,
    Scene,
    Shape,
    Text,
    arrange_columns,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import (
    format_count,
    format_list,
    format_number,
    format_percent,
)
from idmodels.views.canvas.view import View
from idmodels.views.mention_styles import describe_excerpt, quote_mention, select_mentions
from idmodels.views.scatter import draw_scatter_keys, has_points
from idmodels.views.steppers.common import draw_still, validate_step
from idmodels.views.steppers.states import (
    Cards,
    DisplayState,
    Points,
    create_display_state,
    draw_card_keys,
    select_changed,
)
from idmodels.views.steppers.visits import Visits

MAX_PROPOSALS, MAX_SHOWN = 2_000, 16
_FOLLOWING = "Showing part of the entities that each proposal changes; choose with focus=[…]."
_TERMS = (
    ("score", "log p(new) − log p(old)"),
    ("proposal", "log q(back) − log q(forth)"),
    ("attribute values", "log q(old values) − log q(new)"),
)
_KINDS = {
    "gibbs": "a Gibbs move",
    "antecedent": "a new antecedent",
    "attributes": "new values",
    "variable": "a new value",
    "custom": "your move",
}


def create_proposal_stepper(
    trace: ProposalTrace, focus: Iterable[int] | None = None, step: int | None = None
) -> View:
    """A chain's first proposals. `step` is the one at which the still and the player stand.

    If that proposal changes nothing, they stand at the next that does.
    """
    name = trace.posterior.variant
    if not len(trace):
        return View(parts.draw_title(name, "The trace holds no proposals."), name)
    stepper = _Stepper(trace, focus)
    shown, total = stepper.changing, len(stepper.proposals)
    at = (
        stepper.select_still_step()
        if step is None
        else bisect_left(shown, validate_step(step, total))
    )

    def create_frames() -> FrameSequence:
        halves = [stepper.create_frame(k, decided) for k in shown for decided in (False, True)]
        frames = [stepper.create_rest_frame(0), *halves, stepper.create_rest_frame(total)]
        return FrameSequence(frames, 0 if step is None else 1 + 2 * at, frame_milliseconds=1300)

    frame = (
        stepper.create_frame(shown[at], decided=False)
        if at < len(shown)
        else stepper.create_rest_frame(total)
    )
    return View(draw_still(frame, name), name, create_frames)


class _Stepper:
    def __init__(self, trace: ProposalTrace, focus: Iterable[int] | None) -> None:
        graph = trace.graph
        n = graph.n * graph.is_partition
        self.proposals = [
            trace[k] for k in range(min(len(trace), MAX_PROPOSALS if n <= 20 else 300))
        ]
        is_plane = has_points(graph.document) and graph.is_partition
        cards, few_across = ((Points if is_plane else Cards)(graph, w) for w in (WIDTH, NARROW))
        self.shown = (
            tuple(select_mentions(focus, n, n, 24)) if n <= MAX_SHOWN or focus is not None else None
        )
        self.names = cards.names
        self.cards = cache(lambda *states: (cards.draw(*states), few_across.draw(*states)))
        state = cache(
            lambda labels, values, reference: create_display_state(
                Snapshot(labels, dict(values)), graph, reference
            )
        )
        first = self.proposals[0].before
        self.states, self.proposed = [create_display_state(first, graph, None)], []
        for p in self.proposals:
            now = self.states[-1]
            self.proposed.append(
                state(p.proposed.labels, tuple(p.proposed.values.items()), now.entities)
            )
            self.states.append(self.proposed[-1] if p.accepted else now)
        self.changing = [
            k for k, proposed in enumerate(self.proposed) if proposed != self.states[k]
        ]
        self.visits = Visits(trace.posterior, [first, *(p.after for p in self.proposals)], NARROW)
        skipped = parts.draw_text(
            "Proposals that change nothing here are counted, but skipped.", 12, MUTED
        )
        remark = _FOLLOWING if self.shown is None else describe_excerpt(self.shown, n)
        keys = draw_scatter_keys(n, False, "would move") if is_plane else draw_card_keys()
        remark = "" if is_plane else remark
        if values := trace.posterior.parameter_estimates:
            remark += " Held fixed: " + ", ".join(f"{k} = {x:.3g}" for k, x in values.items()) + "."
        self.keys = [
            stack_scenes(
                parts.draw_legend(*keys, skipped, max_width=max_width),
                parts.draw_note(remark, max_width),
            )
            for max_width in (WIDTH, NARROW)
        ]
        self.ratio, self.progress = cache(_draw_ratio), cache(self._draw_progress)

    def select_still_step(self) -> int:
        """Which of the changing proposals makes a good still: a late one that may go either way."""

        def rank_step(position: int) -> tuple[bool, bool]:
            p = self.proposals[self.changing[position]]
            return p.kind in ("split", "birth", "merge"), 0.05 < p.acceptance < 1

        return max(reversed(range(len(self.changing))), key=rank_step, default=0)

    def create_rest_frame(self, counted: int) -> Frame:
        """The chain before its first proposal, or after its last."""
        state = self.states[counted]
        size = len(set(state.entities))
        caption = f"The chain {'ends' if counted else 'starts'}"
        caption += f" with {format_count(size, 'entity')}." if size else "."
        if not counted and not self.proposals[0].is_feasible:
            caption += " That state breaks a hard rule."
        if counted:
            proposals = format_count(counted, "proposal")
            caption += f" Of its {proposals}, {len(self.changing):,} offered a change."
        cards = self.cards(state, state, self._select_mentions(state, state))
        label = f"proposal {counted:,} of {counted:,}" if counted else "start"
        return self._arrange_frame(cards, self.ratio(), counted, caption, label)

    def create_frame(self, k: int, decided: bool) -> Frame:
        p, before, proposed = self.proposals[k], self.states[k], self.proposed[k]
        label = f"proposal {k + 1:,} of {len(self.proposals):,}"
        terms = (p.score_change, p.log_proposal_ratio, p.log_values_ratio, p.log_ratio)
        numbers = tuple(round(term, 2) for term in terms), format_percent(p.acceptance)
        if decided:
            ratio = self.ratio(*numbers, p.accepted)
            caption = _describe_verdict(p, len(set(self.states[k + 1].entities)))
        else:
            ratio, caption = self.ratio(*numbers), self._describe_proposal(p, before, proposed)
        ends = (self.states[k + 1],) * 2 if decided else (before, proposed)
        cards = self.cards(*ends, self._select_mentions(before, proposed))
        return self._arrange_frame(cards, ratio, k + decided, caption, label)

    def _select_mentions(self, before: DisplayState, proposed: DisplayState) -> tuple[int, ...]:
        return select_changed(before, proposed) if self.shown is None else self.shown

    def _arrange_frame(
        self, cards: Sequence[Scene], ratio: Scene, counted: int, caption: str, label: str
    ) -> Frame:
        """The numbers come first, so that they hold still while the cards grow and shrink."""
        progress = self.progress(counted)
        wide = stack_scenes(
            arrange_columns([ratio, progress], NARROW, WIDTH - 2 * NARROW), self.keys[0], cards[0]
        )
        narrow = stack_scenes(ratio, self.keys[1], cards[1], progress)
        wider = flow_scenes(
            [stack_scenes(ratio, progress), stack_scenes(self.keys[0], cards[0])], math.inf, gap=24
        )
        return Frame(wide, caption, label, (wider, narrow))

    def _draw_progress(self, counted: int) -> Scene:
        heading = "Where the chain has been"
        if self.visits.errors is not None:
            heading += f": up to {self.visits.errors[counted]:.2f} from exact"
        return parts.draw_section(
            heading, self.visits.draw_step(counted, self.states[counted].entities), max_width=NARROW
        )

    def _describe_proposal(self, p: ProposalStep, before: DisplayState, after: DisplayState) -> str:
        moves: dict[int, list[str]] = {}
        for i, (old, new) in enumerate(zip(before.entities, after.entities, strict=True)):
            if old != new:
                moves.setdefault(new, []).append(quote_mention(self.names, i))
        changes = [
            f"{format_list(who, 2)} to {'a new entity ' * (e not in before.entities)}"
            + parts.format_entity(e)
            for e, who in moves.items()
        ]
        was = dict(before.values)
        changes = changes or [
            f"{parts.format_entity(e)}’s {name} to {value}"
            for e, values in after.values
            for name, value in values
            if (name, value) not in was.get(e, ())
        ]
        changes += [
            f"{name} to {value}"
            for name, value in after.others
            if (name, value) not in before.others
        ]
        kind, what = _KINDS.get(p.kind, f"a {p.kind}"), format_list(changes, 2)
        if not p.is_feasible:
            effect = "breaks fewer" if p.score_change == math.inf else "breaks no fewer"
            return (
                f"This state breaks a hard rule. Propose {kind}, {what}, which {effect}: "
                f"the chance of acceptance is {format_percent(p.acceptance)}."
            )
        if p.score_change == -math.inf:
            return (
                f"Propose {kind}, {what}: that would break a hard rule, so it cannot be accepted."
            )
        hastings = format_number(p.log_proposal_ratio + p.log_values_ratio, sign=True)
        change = format_number(p.score_change, sign=True)
        return (
            f"Propose {kind}, {what}: the score changes by {change}, "
            f"the Hastings terms add {hastings}, and the chance of acceptance is "
            f"{format_percent(p.acceptance)}."
        )


def _describe_verdict(p: ProposalStep, entities: int) -> str:
    chance = f"on a chance of {format_percent(p.acceptance)}"
    if not p.accepted:
        return f"Rejected, {chance}: the chain stays where it was, and that state is counted again."
    size = f", and has {format_count(entities, 'entity')}" * bool(entities)
    return f"Accepted, {chance}: the chain moves{size}."


def _draw_ratio(
    terms: tuple[float, ...] = (), chance: str = "", accepted: bool | None = None
) -> Scene:
    """The three terms of the log acceptance ratio, their sum, and the decision."""
    shapes: list[Shape] = [_RATIO_LABELS]
    if terms:
        reach = max([3, *(abs(term) for term in terms if math.isfinite(term))])
        for row, term in enumerate(terms):
            y, length = 18 + 36 * row, 55 * min(abs(term) / reach, 1)
            colour = FOREGROUND if row == 3 else get_sign_colour(term)
            shapes.append(Box(256 - length * (term < 0), y - 7, length, 14, colour, radius=2))
            shapes.append(
                Text(NARROW - 8, y, format_number(term, sign=True), 14, colour, "end", row == 3)
            )
        shapes.append(Text(180, 168, chance, 17, bold=True))
        word, fill = {
            None: ("to be decided", PANEL),
            True: ("accepted", RIGHT),
            False: ("rejected", WRONG),
        }[accepted]
        shapes.append(Box(NARROW - 124, 154, 124, 28, fill, radius=14))
        shapes.append(
            Text(
                NARROW - 62,
                168,
                word,
                14,
                MUTED if accepted is None else BACKGROUND,
                "middle",
                True,
            )
        )
    return parts.draw_section(
        "The acceptance ratio, in logs", Scene(NARROW, 186, tuple(shapes)), max_width=NARROW
    )


_RATIO_LABELS = Group(
    (
        *(Text(0, 10 + 36 * row, name) for row, (name, _) in enumerate(_TERMS)),
        *(Text(0, 26 + 36 * row, formula, 12, MUTED) for row, (_, formula) in enumerate(_TERMS)),
        Line(((0, 111), (NARROW, 111)), RULE),
        Line(((256, 4), (256, 140)), RULE),
        Text(0, 126, "sum", bold=True),
        Text(0, 160, "chance of acceptance", bold=True),
        Text(0, 176, "min(1, exp(sum))", 12, MUTED),
    )
)
