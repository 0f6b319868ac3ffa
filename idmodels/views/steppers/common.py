"""What the steppers share: a still with its caption, and a curve with a cursor."""

from collections.abc import Sequence

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.views import parts
from idmodels.views.canvas.colours import BACKGROUND, FOREGROUND, MUTED, POSITIVE, RIGHT, RULE
from idmodels.views.canvas.frames import Frame
from idmodels.views.canvas.scene import (
    Group,
    Line,
    Point,
    Scene,
    Shape,
    Text,
    create_disc,
    stack_scenes,
)
from idmodels.views.canvas.text_metrics import format_number

MAX_FRAMES = 300


def draw_still(frame: Frame, name: str) -> Scene:
    """One frame with its caption, for where there is no player."""
    remark = f"{frame.label}. Run the cell to step through it."
    caption = parts.draw_note(frame.caption, size=15, fill=FOREGROUND)
    return stack_scenes(
        parts.draw_title(name, remark[0].upper() + remark[1:]), caption, frame.scene, gap=12
    )


def validate_step(step: int, steps: int) -> int:
    """A step that a user asked for; a negative one counts from the end."""
    if not isinstance(step, int | np.integer) or not -steps <= step < steps:
        raise ValueError(f"step must be a whole number below {steps}, not {step!r}")
    return int(step) % steps


def thin_steps(steps: int, at: int) -> list[int]:
    """The steps that get a frame: evenly spaced ones, the last, and the one asked for."""
    return sorted({*range(0, steps, -(-steps // MAX_FRAMES)), at, steps - 1})


def select_state(states: Sequence[object], p: Floats | None) -> int:
    """Which one state of a variable to follow: its "yes", or else its likeliest."""
    yes = [s for s, state in enumerate(states) if str(state).lower() in ("1", "true", "yes")]
    return yes[0] if yes and len(states) == 2 else 0 if p is None else int(p.argmax())


class Curve:
    """A quantity over the whole run, drawn once, with a dot that follows the step."""

    def __init__(
        self,
        values: Sequence[float],
        max_width: float,
        height: float,
        along: str,
        goal: tuple[float, str] | None = None,
    ) -> None:
        self.max_width, self.height = max_width, height
        known = [v for v in (*values, *(goal or ())[:1]) if np.isfinite(v)] or [0.0]
        self.low, self.high = min(known), max(*known, min(known) + 0.01)
        self.values = np.asarray(values, dtype=float)
        every = max(1, len(values) // 200)
        steps = [*range(0, len(values), every), len(values) - 1]
        points = tuple(self._to_point(step) for step in steps if np.isfinite(values[step]))
        floor = height - 20
        shapes: list[Shape] = [
            Line(((48, 4), (48, floor), (max_width, floor)), RULE),
            Text(42, self._to_y(self.low), format_number(self.low, self._digits), 12, MUTED, "end"),
            Text(48, floor + 12, "0", 12, MUTED),
            Text((48 + max_width) / 2, floor + 12, along, 12, MUTED, "middle"),
            Text(max_width, floor + 12, f"{len(values) - 1:,}", 12, MUTED, "end"),
        ]
        if self.high > self.low:
            shapes.append(
                Text(
                    42,
                    self._to_y(self.high),
                    format_number(self.high, self._digits),
                    12,
                    MUTED,
                    "end",
                )
            )
        if goal and goal[1]:
            y = self._to_y(goal[0])
            shapes.append(Line(((48, y), (max_width, y)), RIGHT, 1.2, dashed=True))
            shapes.append(Text(54, y - 9, goal[1], 12, RIGHT))
        self._still = Group((*shapes, *[Line(points, POSITIVE, 1.8)] * bool(points)))
        self._dot = (create_disc(0, 0, 5, FOREGROUND, stroke=BACKGROUND, weight=1.5),)

    def draw_step(self, step: int) -> Scene:
        """The curve, with the dot at a step, unless the value there is infinite."""
        if not np.isfinite(self.values[step]):
            return Scene(self.max_width, self.height, (self._still,))
        cursor = Group(self._dot, *self._to_point(step), key="cursor")
        return Scene(self.max_width, self.height, (self._still, cursor))

    @property
    def _digits(self) -> int:
        return 2 if max(self.high, -self.low) < 10 else 1 if max(self.high, -self.low) < 1000 else 0

    def _to_y(self, value: float) -> float:
        return self.height - 26 - (self.height - 44) * (value - self.low) / (self.high - self.low)

    def _to_point(self, step: int) -> Point:
        x = 54 + (self.max_width - 60) * step / max(len(self.values) - 1, 1)
        return round(x, 1), round(self._to_y(float(self.values[step])), 1)
