"""The running histogram of a chain's states, against the exact posterior."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from idmodels.inference import Posterior
from idmodels.inference.mcmc.trace import Snapshot
from idmodels.partition import Partition
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, MUTED
from idmodels.views.canvas.scene import Area, Box, Group, Scene, Shape, Text, stack_scenes
from idmodels.views.canvas.text_metrics import format_assignment, format_count, format_percent
from idmodels.views.distributions import MAX_LISTED, draw_small_partition
from idmodels.views.mention_styles import Entities
from idmodels.views.reference import find_exact_posterior, get_exact_marginal
from idmodels.views.steppers.common import select_state

ROWS, STEP = 6, 24
_NOW = Area((((0, 6), (8, 11), (0, 16)),))
Rows = tuple[
    Sequence[Partition | str], list[list[bool]], list[float] | None
]  # names, visits, truth


class Visits:
    """How often the chain has stood in each of its likeliest states, step by step."""

    def __init__(self, posterior: Posterior, path: Sequence[Snapshot], max_width: float) -> None:
        graph, exact = posterior.graph, find_exact_posterior(posterior.graph)
        if not graph.is_partition:
            self.rows, self.here, truth = _count_by_variable(posterior, exact, path)
        elif graph.n <= MAX_LISTED:
            self.rows, self.here, truth = _count_by_partition(posterior, exact, path)
        else:
            self.rows, self.here, truth = _count_by_size(path)
        counts = np.array(self.here, dtype=float).reshape(len(path), -1).cumsum(axis=0)
        self.shares = counts / np.arange(1, len(path) + 1)[:, None]
        self.errors = np.abs(self.shares - truth).max(axis=1) if truth else None
        self.labels = cache(self._draw_labels)
        self.max_width, self.left = max_width, self.labels(None).width + 26
        self.span = max_width - self.left - 40
        ticks = (self.left + self.span * p - 1 for p in truth or ())
        self.ticks = Group(
            tuple(Box(x, STEP * row + 2, 2, 18, FOREGROUND) for row, x in enumerate(ticks))
        )
        now = parts.draw_key("now", Group((_NOW,), 0, -11), span=8)
        self.keys = parts.draw_legend(
            *parts.draw_bar_keys("share of steps so far", bool(truth)), now, max_width=max_width
        )
        self._bars: dict[tuple[int, int, str, bool], Group] = {}

    def draw_step(self, step: int, reference: Entities) -> Scene:
        """The histogram after some proposals, in the colours of the state that the chain is in."""
        shares = self.shares[step].tolist()
        bars = [self._draw_bar(row, p, self.here[step][row]) for row, p in enumerate(shares)]
        table = Scene(
            self.max_width,
            STEP * len(bars),
            (self.labels(reference).move_to(14), *bars, self.ticks),
        )
        return stack_scenes(table, self.keys, gap=6)

    def _draw_labels(self, reference: Entities | None) -> Scene:
        labels = [
            parts.draw_text(row) if isinstance(row, str) else draw_small_partition(row, reference)
            for row in self.rows
        ]
        shapes = tuple(label.move_to(0, STEP * row + 1) for row, label in enumerate(labels))
        return Scene(max((label.width for label in labels), default=0), STEP * len(labels), shapes)

    def _draw_bar(self, row: int, p: float, here: bool) -> Group:
        key = (row, round(p * self.span), format_percent(p), here)
        if key not in self._bars:
            shapes: tuple[Shape, ...] = (
                parts.draw_bar(p, self.span).move_to(self.left),
                Text(
                    self.max_width, 11, format_percent(p), 13, FOREGROUND if here else MUTED, "end"
                ),
                *[_NOW] * here,
            )
            self._bars[key] = Group(shapes, 0, STEP * row)
        return self._bars[key]


def _count_by_partition(
    posterior: Posterior, exact: Posterior | None, path: Sequence[Snapshot]
) -> Rows:
    ranked = exact if exact and posterior.graph.n <= 9 else posterior
    listed = [partition for partition, _ in ranked.top(ROWS)]
    labels: list[Partition | str] = [*listed]
    visits = [[here == partition for partition in listed] for here in (s.partition for s in path)]
    truth = None
    if exact and exact.log_z is not None:
        truth = [float(np.exp(exact.score(partition) - exact.log_z)) for partition in listed]
    if len(listed) == ROWS or not all(map(any, visits)):
        labels.append("all the others")
        visits = [[*row, not any(row)] for row in visits]
        truth = truth and [*truth, max(1 - sum(truth), 0)]
    return labels, visits, truth


def _count_by_size(path: Sequence[Snapshot]) -> Rows:
    sizes = np.array([len(set(snapshot.labels)) for snapshot in path])
    stride = -(-(np.ptp(sizes) + 1) // ROWS)
    starts = np.arange(sizes.min(), sizes.max() + 1, stride)
    names = [
        f"{low} to " * int(stride > 1) + format_count(low + stride - 1, "entity") for low in starts
    ]
    visits = (sizes[:, None] >= starts) & (sizes[:, None] < starts + stride)
    return names, visits.tolist(), None


def _count_by_variable(
    posterior: Posterior, exact: Posterior | None, path: Sequence[Snapshot]
) -> Rows:
    variables = posterior.graph.variables[: ROWS + 1]
    marginals = [get_exact_marginal(exact, v.name) for v in variables]
    watched = [(v, select_state(v.states, p)) for v, p in zip(variables, marginals, strict=True)]
    labels = [format_assignment(v.name, v.states[s], 190) for v, s in watched]
    visits = [[state.values[v.name] == v.states[s] for v, s in watched] for state in path]
    truth = [float(p[s]) for p, (_, s) in zip(marginals, watched, strict=True) if p is not None]
    return labels, visits, truth or None
