"""Belief propagation, iteration by iteration: messages on the edges, beliefs against the truth."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.inference import MessageTrace
from idmodels.views import parts
from idmodels.views.canvas.colours import BACKGROUND, FAINT, FOREGROUND, NOTICE, POSITIVE
from idmodels.views.canvas.frames import Frame, FrameSequence
from idmodels.views.canvas.scene import (
    NARROW,
    WIDTH,
    Box,
    Group,
    Line,
    Scene,
    Shape,
    flow_scenes,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import capitalize_first
from idmodels.views.canvas.view import View
from idmodels.views.graphs import drawing
from idmodels.views.steppers.arithmetic import MessageArithmetic
from idmodels.views.steppers.beliefs import Beliefs
from idmodels.views.steppers.common import draw_still, validate_step
from idmodels.views.steppers.wiring import GraphExcerpt, MessageLayout

GAP = 20
GRAPH, BELIEFS = WIDTH - NARROW - GAP, 300  # the widths of two panels
MAX_MESSAGES = 1_500  # worked out in all; beyond this, later iterations are thinned
MAX_FACTORS = 50_000


def create_message_stepper(
    trace: MessageTrace,
    focus: Iterable[Any] | None = None,
    attributes: Iterable[str] | None = None,
    step: int | None = None,
) -> View:
    """The messages of BP. `focus` and `attributes` choose a part, as for a graph.

    `step` is the iteration at which the still and the player stand.
    """
    name = capitalize_first(trace.posterior.variant)
    if max(trace.posterior.diagnostics["triangles"], len(trace.posterior.numbers)) > MAX_FACTORS:
        advice = "The graph is too large to follow message by message: trace a few mentions, with "
        advice += "doc.select([…]), or draw views.convergence(posterior)."
        return View(parts.draw_title(name, advice), name)
    stepper = _Stepper(trace, GraphExcerpt(trace, focus, attributes))
    at = len(trace) - 1 if step is None else validate_step(step, len(trace))
    max_width = max(MAX_MESSAGES // max(len(stepper.arithmetic), 1), 12)
    later = np.linspace(0, len(trace) - 1, max_width // 2).round().astype(int).tolist()
    steps = sorted({*range(len(trace) if len(trace) <= max_width else max_width // 2), *later, at})
    start = 0 if step is None else steps.index(at)
    scene = draw_still(stepper.create_frame(at), name)
    return View(
        scene,
        name,
        lambda: FrameSequence(
            [stepper.create_frame(t) for t in steps], start, frame_milliseconds=1100
        ),
    )


class _Stepper:
    def __init__(self, trace: MessageTrace, part: GraphExcerpt) -> None:
        self.trace, self.part = trace, part
        self.wirings = [part.lay_out(max_width) for max_width in (GRAPH, NARROW)]
        self.keys = [_draw_keys(part, max_width) for max_width in (GRAPH, NARROW)]
        self.arithmetic = [MessageArithmetic(trace, k, v) for k, v in part.edges]
        self.tallest = max(
            (w.draw_step(min(len(trace) - 1, 1)).height for w in self.arithmetic), default=0
        )
        self.beliefs = Beliefs(trace, part.variables, BELIEFS, "iteration")

    def create_frame(self, t: int) -> Frame:
        """However the panels are arranged, the arithmetic comes next to the graph."""
        sent = [self.trace.message(t, k, v.name) for k, v in self.part.edges]
        wide, narrow = (self._draw_graph(wiring, t, sent) for wiring in self.wirings)
        arithmetic = [w.draw_step(t) for w in self.arithmetic]
        details = tuple(
            w.move_to(role=f"detail {e}", hidden=e > 0) for e, w in enumerate(arithmetic)
        )
        sums = Scene(NARROW, max([self.tallest, *(w.height for w in arithmetic)]), details)
        beliefs, errors = self.beliefs.draw_bars(t), self.beliefs.compute_error(t)
        panels = sums, beliefs, errors
        rearranged = (
            _arrange_two_columns(stack_scenes(narrow, self.keys[1]), *panels),
            flow_scenes(
                [wide, stack_scenes(sums, self.keys[1]), stack_scenes(beliefs, errors)], np.inf, GAP
            ),
            stack_scenes(narrow, *panels, self.keys[1]),
        )
        scene = _arrange_two_columns(stack_scenes(wide, self.keys[0]), *panels)
        return Frame(
            scene, self._write_caption(t), f"iteration {t} of {len(self.trace) - 1}", rearranged
        )

    def _draw_graph(self, wiring: MessageLayout, t: int, sent: Sequence[Floats]) -> Scene:
        messages: list[Shape] = []
        rings: list[Shape] = []
        for e, ((k, v), p) in enumerate(zip(self.part.edges, sent, strict=True)):
            (x, y), line = wiring.spots[e], wiring.lines[e]
            values = ", ".join(f"{s}: {q:.2f}" for s, q in zip(v.states[:8], p, strict=False))
            name = f"From {drawing.format_factor(self.trace.factors[k])} to {v.name}"
            origin = (round(line[0][0] - x), round(line[0][1] - y))
            bars = _draw_histogram(tuple(round(12 * q) for q in p[:8].tolist()))
            tip, role = f"{name}\n{values}{', …' * (len(p) > 8)}", f"choice {e}"
            messages += [Group(bars, x, y, tip=tip, role=role, origin=origin, name=name)] * (t > 0)
            halo = (
                Line(line, FOREGROUND, 2.2),
                Box(x - 14, y - 13, 28, 26, NOTICE, FOREGROUND, 6, 1.5),
            )
            rings.append(Group(halo if t else halo[:1], role=f"detail {e}", hidden=e > 0))
        shapes = (wiring.below, Group(tuple(rings)), wiring.above, *messages)
        return Scene(wiring.width, wiring.height, shapes)

    def _write_caption(self, t: int) -> str:
        if t == 0:
            variant = capitalize_first(self.trace.posterior.variant)
            description = [
                f"{variant}. Before any message, each variable believes only its own factors"
            ]
        else:
            description = [f"The messages of iteration {t} move {self.beliefs.compute_change(t)}"]
        description += self.beliefs.describe_distance(t)
        if t == len(self.trace) - 1 and not self.trace.dropped:
            converged = self.trace.posterior.diagnostics["converged"]
            description.append("BP has converged" if converged else "BP stops without converging")
        return "; ".join(description) + "."


def _arrange_two_columns(left: Scene, right: Scene, *more: Scene) -> Scene:
    """Each further panel goes under the shorter column."""
    both = [left, right]
    for panel in more:
        k = int(both[1].height <= both[0].height)
        both[k] = stack_scenes(both[k], panel, gap=14)
    return flow_scenes(both, gap=GAP)


def _draw_keys(part: GraphExcerpt, max_width: float) -> Scene:
    sample = Group(_draw_histogram((3, 9)), 9)
    message = parts.draw_key("message: a bar for each state; click one", sample, span=18)
    templates = drawing.draw_template_keys(part.hits, counted=False, switches=False)
    shown, variables = len(part.variables), len(part.trace.variables)
    schedule = "one after another" if part.trace.sequential else "all at once"
    remark = f"Factors send {schedule}. Those on one variable are folded into it."
    if shown < variables:
        remark += f" Showing {shown} of {variables:,} variables: see focus= and attributes=."
    legend = parts.draw_legend(
        message, *[drawing.OBSERVED] * bool(part.observed), *templates, max_width=max_width
    )
    return stack_scenes(legend, parts.draw_note(remark, max_width, 12), gap=4)


@lru_cache(maxsize=4096)
def _draw_histogram(heights: tuple[int, ...]) -> tuple[Shape, ...]:
    """A message as a small bar chart, centred on the origin."""
    span = 14 / len(heights)
    bars = (
        Box(span * k - 6.6, 6 - max(h, 0.6), span - 0.8, max(h, 0.6), POSITIVE if k % 2 else FAINT)
        for k, h in enumerate(heights)
    )
    return (Box(-9.5, -8.5, 19, 17, BACKGROUND, FAINT, 3), *bars)
