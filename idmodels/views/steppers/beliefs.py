"""Some variables' beliefs, step by step, against the exact ones."""

from collections.abc import Sequence

import numpy as np

from idmodels.graph import Variable
from idmodels.graph.variables import Floats
from idmodels.views import parts
from idmodels.views.canvas.scene import EMPTY, Scene
from idmodels.views.canvas.text_metrics import format_assignment
from idmodels.views.graphs.excerpt import parse_mentions
from idmodels.views.reference import BeliefTrace, compute_exact_beliefs
from idmodels.views.steppers.common import Curve, select_state


class Beliefs:
    """Two panels, `max_width` wide: the beliefs as bars, and their mean error as a curve."""

    def __init__(
        self, trace: BeliefTrace, variables: Sequence[Variable], max_width: float, step: str
    ) -> None:
        self.variables, self.max_width, self.linked = variables, max_width, bool(trace.graph.n)
        self.steps = [[trace.belief(t, v.name) for v in variables] for t in range(len(trace))]
        self.truth = "exact max-marginals" if getattr(trace, "max_product", False) else "exact"
        self.exact, self.errors = compute_exact_beliefs(trace, [v.name for v in variables]), None
        if self.exact:
            self.errors = [
                float(np.mean(_compute_gaps(beliefs, self.exact))) for beliefs in self.steps
            ]
            self.curve = Curve(self.errors, max_width, 84, step, (0, ""))

    def draw_bars(self, t: int) -> Scene:
        """One state of each variable."""
        rows = []
        for k, v in enumerate(self.variables):
            p, exact = self.steps[t][k], self.exact[k] if self.exact else None
            s = select_state(v.states, self.steps[-1][k] if exact is None else exact)
            label = parts.draw_text(format_assignment(v.name, v.states[s], self.max_width - 130))
            about = parse_mentions(v.name) if self.linked else ()
            bar = parts.draw_bar(float(p[s]), 75, None if exact is None else float(exact[s]))
            row = label.with_behaviour(about=about, tip=f"{v.name} = {v.states[s]}")
            rows.append((row, bar.with_behaviour(about=about), f"{p[s]:.2f}"))
        keys = parts.draw_bar_keys("belief", bool(self.exact), self.truth)
        table, legend = (
            parts.draw_table([], rows, self.max_width, 2),
            parts.draw_legend(*keys, max_width=self.max_width),
        )
        return parts.draw_section("Beliefs", table, legend, max_width=self.max_width)

    def compute_error(self, t: int) -> Scene:
        """The curve, if the truth is known."""
        if self.errors is None:
            return EMPTY
        return parts.draw_section(
            f"Mean error {self.errors[t]:.3f}", self.curve.draw_step(t), max_width=self.max_width
        )

    def compute_change(self, t: int) -> str:
        """What step `t` moves, to end a sentence."""
        moves = _compute_gaps(self.steps[t], self.steps[t - 1])
        if max(moves, default=0) < 5e-4:
            return "no belief by as much as 0.001"
        return f"{self.variables[moves.index(max(moves))].name} the most, by {max(moves):.3f}"

    def describe_distance(self, t: int) -> list[str]:
        """A clause on the error, if it is known."""
        errors = self.errors
        return [f"beliefs are {errors[t]:.3f} from {self.truth} on average"] if errors else []


def _compute_gaps(beliefs: Sequence[Floats], references: Sequence[Floats]) -> list[float]:
    return [float(np.abs(p - q).max()) for p, q in zip(beliefs, references, strict=True)]
