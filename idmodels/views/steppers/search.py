"""Partition search, move by move: the gain, the edges in disagreement, the gap to the optimum."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, count as numbers_from

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.inference.search import SearchStep, SearchTrace
from idmodels.views import parts
from idmodels.views.canvas.colours import MUTED, NEGATIVE, NOTICE, POSITIVE, RIGHT, get_sign_colour
from idmodels.views.canvas.frames import Frame, FrameSequence
from idmodels.views.canvas.scene import NARROW, WIDTH, Scene, create_disc, flow_scenes, stack_scenes
from idmodels.views.canvas.text_metrics import (
    capitalize_first,
    format_count,
    format_list,
    format_number,
)
from idmodels.views.canvas.view import View
from idmodels.views.graphs.drawing import format_weight
from idmodels.views.graphs.signed import (
    draw_pin_keys,
    draw_signed_graph,
    get_pins_among,
    get_weights_among,
    is_violated,
)
from idmodels.views.mention_styles import (
    Entities,
    MentionStyles,
    describe_excerpt,
    get_mention_names,
    match_entities,
    quote_mention,
    select_mentions,
)
from idmodels.views.reference import find_optimum
from idmodels.views.steppers.common import Curve, draw_still, thin_steps, validate_step

GAP = 24
MAX_EDGES, MAX_SHOWN = 6, 16
_VERBS = {
    "move": "Move {who} {where}",
    "merge": "Merge {who} {where}",
    "split": "Split {who} off {where}",
    "kick": "To escape a local optimum, kick {who} {where}",
    "pivot": "Around a pivot, gather {who} {where}",
    "clean": "Clean up one neighbourhood, gathering {who} {where}",
    "constraint": "A constraint sends {who} {where}",
    "regroup": "Towards a better partition under all the templates, move {who} {where}",
    "antecedent": "The names are settled. By its antecedents, {who} goes {where}",
}


def create_search_stepper(
    trace: SearchTrace, focus: Iterable[int] | None = None, step: int | None = None
) -> View:
    """The moves of a search on the signed graph. `step` is where the still and the player stand."""
    name = capitalize_first(trace.posterior.variant)
    at = len(trace) // 2 if step is None else validate_step(step, len(trace))
    steps = thin_steps(len(trace), at)
    stepper = _Stepper(trace, focus, steps)
    start = 0 if step is None else steps.index(at)
    scene = draw_still(stepper.create_frame(at), name)
    return View(
        scene,
        name,
        lambda: FrameSequence(
            [stepper.create_frame(k) for k in steps], start, frame_milliseconds=1400
        ),
    )


def _carry_entities(before: Entities, step: SearchStep) -> Entities:
    """The entities after a step. Each keeps the number of the mentions that stayed in it."""
    moved = set(step.mentions)
    pairs = list(zip(step.labels, before, strict=True))
    stayed = Counter(pair for i, pair in enumerate(pairs) if i not in moved)
    numbers: dict[int, int] = {}
    used = set()
    for (label, old), _ in (*stayed.most_common(), *Counter(pairs).most_common()):
        if label not in numbers and old not in used:
            numbers[label] = old
            used.add(old)
    used.update(before)
    free = (new for new in numbers_from() if new not in used)
    numbers |= {label: next(free) for label in dict.fromkeys(step.labels) if label not in numbers}
    return [numbers[label] for label in step.labels]


class _Stepper:
    def __init__(self, trace: SearchTrace, focus: Iterable[int] | None, steps: list[int]) -> None:
        graph = trace.graph
        self.trace, self.names, self.best = trace, get_mention_names(graph), find_optimum(graph)
        self.previous = dict(zip(steps, [0, *steps], strict=False))  # the step of the frame before
        self.scope = " for the names" if trace[-1].kind == "antecedent" else ""
        self.final_labels = trace[-1].labels  # who ends together sits together
        whole = focus is not None or graph.n <= MAX_SHOWN
        self.fixed = select_mentions(focus, graph.n, graph.n, 30) if whole else None
        label = "proven optimum" if self.best and self.best[1] else "upper bound"
        goal = self.best and (self.best[0], label + self.scope)
        self.scores = trace.to_frame()["score"].tolist()
        self.curve = Curve(self.scores, NARROW, 140, "move", goal)
        self.entities: dict[int, Entities] = {}
        now: Entities = match_entities(trace[0].partition)
        for k in steps:
            now = self.entities[k] = _carry_entities(now, trace[k])

    def create_frame(self, k: int) -> Frame:
        step, entities, graph = self.trace[k], self.entities[k], self.trace.graph
        before = self.trace[max(k - 1, 0)].labels
        shown = self._select_nearby(step, entities) if self.fixed is None else self.fixed
        styles = MentionStyles(
            sorted(shown, key=self.final_labels.__getitem__), self.names, entities
        )
        w, pins = get_weights_among(graph, styles.shown), get_pins_among(graph, shown)
        keys = [
            parts.draw_key("positive, yet cut", parts.draw_line_sample(POSITIVE, 3)),
            parts.draw_key(
                "negative, yet inside", parts.draw_line_sample(NEGATIVE, 3, dashed=True)
            ),
            parts.draw_key("satisfied", parts.draw_line_sample(POSITIVE, 3, opacity=0.22)),
            parts.draw_key("just moved", create_disc(9, 0, 9, NOTICE, stroke=MUTED), span=18),
            *draw_pin_keys(pins),
        ]

        def draw_ring(max_width: float) -> Scene:
            picture = draw_signed_graph(
                w, styles, max_width, stress=True, moved=step.mentions, pins=pins
            )
            remark = parts.draw_note(describe_excerpt(shown, len(entities)), max_width)
            return stack_scenes(
                picture, parts.draw_legend(*keys, max_width=max_width), remark
            )._replace(width=max_width)

        numbers = stack_scenes(
            parts.draw_section(
                f"Score{self.scope} {format_number(step.score)}",
                self.curve.draw_step(k),
                max_width=NARROW,
            ),
            self._draw_violations(w, styles.shown, entities),
            gap=14,
        )
        return Frame(
            flow_scenes([draw_ring(WIDTH - NARROW - GAP), numbers], gap=GAP),
            self._write_caption(k, step, entities, self._compute_edge_gain(before, step)),
            f"move {k:,} of {len(self.trace) - 1:,}",
            (stack_scenes(draw_ring(NARROW), numbers, gap=14),),
        )

    def _compute_edge_gain(self, before: Sequence[int], step: SearchStep) -> float:
        """What a step gains on the finite pair weights alone."""
        old, new, moved = np.array(before), np.array(step.labels), list(step.mentions)
        near = np.flatnonzero(np.isin(old, old[moved]) | np.isin(new, new[moved]))
        w = np.nan_to_num(get_weights_among(self.trace.graph, near.tolist()), posinf=0, neginf=0)
        inside = [w[labels[near, None] == labels[near]].sum() / 2 for labels in (old, new)]
        return float(inside[1] - inside[0])

    def _select_nearby(self, step: SearchStep, entities: Entities) -> list[int]:
        """In a long document: some of the mentions moved, of their entity, and of those nearby."""
        moved = step.mentions[:4] or (0,)
        nearest = sorted(range(len(entities)), key=lambda i: abs(i - moved[0]))
        joined = [i for i in nearest if entities[i] == entities[moved[0]]][:5]
        return list(dict.fromkeys([*moved, *joined, *nearest[:12]]))[:12]

    def _draw_violations(self, weights: Floats, shown: Sequence[int], entities: Entities) -> Scene:
        edges = [
            (float(weights[a, b]), i, j)
            for (a, i), (b, j) in combinations(enumerate(shown), 2)
            if is_violated(weights[a, b], entities[i] == entities[j])
        ]
        edges.sort(key=lambda edge: -abs(edge[0]))
        rows = [
            [
                *(parts.draw_chip(m, self.names[m], entities[m], 155) for m in sorted((i, j))),
                parts.draw_text(format_weight(w), 13, get_sign_colour(w), bold=True),
            ]
            for w, i, j in edges[:MAX_EDGES]
        ]
        here = " here" if len(shown) < len(entities) else ""
        cost = format_number(sum(abs(w) for w, _, _ in edges))
        heading = f"{format_count(len(edges), 'edge')}{here} in disagreement, weighing {cost}"
        body = (
            parts.draw_table([], rows, NARROW, 2) if rows else parts.draw_text("None.", fill=RIGHT)
        )
        more = parts.draw_note(f"and {len(edges) - MAX_EDGES} more" * (len(edges) > MAX_EDGES))
        return parts.draw_section(heading, body, more, max_width=NARROW)

    def _write_caption(self, k: int, step: SearchStep, entities: Entities, on_edges: float) -> str:
        if k == 0:
            description = f"Start from {format_count(len(set(entities)), 'entity')}, with"
        else:
            entity = entities[step.mentions[0]] if step.mentions else 0
            others = [i for i, e in enumerate(entities) if e == entity and i not in step.mentions]
            where = f"in with {format_list([quote_mention(self.names, i) for i in others], 2)}"
            action = _VERBS[step.kind].format(
                who=format_list([quote_mention(self.names, i) for i in step.mentions]),
                where=where if others else f"into entity {parts.format_entity(entity)}",
            )
            if step.kind == "antecedent":
                return f"{action}."
            description = f"{action}: {self._describe_gain(k, step, on_edges)},"
            if (skipped := k - self.previous[k] - 1) > 0:
                gain = self.scores[k - 1] - self.scores[self.previous[k]]
                total = (
                    f", which gain {format_number(gain, sign=True)} in all"
                    if np.isfinite(gain)
                    else ""
                )
                description = (
                    f"First {format_count(skipped, 'move')} not shown{total}. {description}"
                )
        description += f" score {format_number(step.score)}{self._describe_shortfall(step.score)}."
        if k and step.kind != "regroup" and on_edges >= 0 and step.gain < -0.005:
            description += " It goes downhill because this first stage looks at the edges alone."
        return description

    def _describe_gain(self, k: int, step: SearchStep, on_edges: float) -> str:
        edges = f"{format_number(on_edges, sign=True)} on the edges"
        if not np.isfinite(self.scores[k - 1 : k + 1]).all():
            return f"gain {edges}" + " to meet a hard rule" * (step.score > -np.inf)
        gain, rest = f"gain {format_number(step.gain, sign=True)}", step.gain - on_edges
        if abs(rest) < 0.005:
            return gain
        return f"{gain} ({edges}, {format_number(rest, sign=True)} on the other templates)"

    def _describe_shortfall(self, score: float) -> str:
        if score == -np.inf:
            return " while a hard rule is broken"
        if self.best is None:
            return ""
        gap, proven = self.best[0] - score, self.best[1]
        if gap < 1e-6:
            return f", the proven optimum{self.scope}"
        if proven:
            return f", {format_number(gap)} short of the proven optimum{self.scope}"
        return f", at most {format_number(gap)} short of the optimum{self.scope}"
