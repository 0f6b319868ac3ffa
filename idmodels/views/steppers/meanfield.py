"""Mean field, sweep by sweep: the beliefs, and the bound on log Z that they give."""

from collections.abc import Iterable

from idmodels.inference.meanfield import MeanFieldTrace
from idmodels.views import parts
from idmodels.views.canvas.frames import Frame, FrameSequence
from idmodels.views.canvas.scene import NARROW, arrange_columns, stack_scenes
from idmodels.views.canvas.text_metrics import capitalize_first, format_number
from idmodels.views.canvas.view import View
from idmodels.views.graphs.excerpt import parse_mentions
from idmodels.views.reference import find_exact_posterior
from idmodels.views.steppers.beliefs import Beliefs
from idmodels.views.steppers.common import Curve, draw_still, thin_steps, validate_step

SHOWN = 14  # variables


def create_mean_field_stepper(
    trace: MeanFieldTrace, focus: Iterable[str] | None = None, step: int | None = None
) -> View:
    """The best climb. `focus` names variables, and `step` is where the still and player stand."""
    name, every = capitalize_first(trace.posterior.variant), trace.graph.variables
    at = len(trace) - 1 if step is None else validate_step(step, len(trace))
    if focus is None:
        shown = sorted(trace.variables, key=lambda v: parse_mentions(v.name)[-1:])[:SHOWN]
    else:
        shown = [every[str(v)] for v in ([focus] if isinstance(focus, str) else focus)]
    more = f"Showing {len(shown)} of {len(every):,} variables; name others with focus=[…]."
    remark = parts.draw_note(more * (len(shown) < len(every)), NARROW, 12)
    beliefs, exact = Beliefs(trace, shown, NARROW, "sweep"), find_exact_posterior(trace.graph)
    log_z = exact.log_z if exact else None
    goal = None if log_z is None else (log_z, "exact log Z")
    curve = Curve(trace.bounds.tolist(), NARROW, 150, "sweep", goal)

    def create_frame(t: int) -> Frame:
        bound = format_number(trace.bounds[t])
        gap = "" if log_z is None else f", {format_number(log_z - trace.bounds[t])} below log Z"
        description = (
            f"Sweep {t} moves {beliefs.compute_change(t)}"
            if t
            else "The climb starts from one state"
        )
        caption = (
            "; ".join([description, f"the bound is {bound}{gap}", *beliefs.describe_distance(t)])
            + "."
        )
        climb = parts.draw_section(
            f"Lower bound on log Z: {bound}", curve.draw_step(t), max_width=NARROW
        )
        panels = (
            stack_scenes(beliefs.draw_bars(t), remark),
            stack_scenes(climb, beliefs.compute_error(t), gap=14),
        )
        label = f"sweep {t} of {len(trace) - 1}"
        return Frame(
            arrange_columns(panels, NARROW), caption, label, (stack_scenes(*panels, gap=14),)
        )

    steps = thin_steps(len(trace), at)
    start = 0 if step is None else steps.index(at)
    return View(
        draw_still(create_frame(at), name),
        name,
        lambda: FrameSequence([*map(create_frame, steps)], start, frame_milliseconds=1100),
    )
