"""One message of belief propagation, worked out so that every number can be checked by hand."""

from collections.abc import Sequence

import numpy as np

from idmodels.graph import Variable
from idmodels.graph.variables import Floats
from idmodels.inference import MessageTrace
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, MUTED, PANEL, RULE
from idmodels.views.canvas.scene import NARROW, Box, Line, Scene, Shape, Text, stack_scenes
from idmodels.views.canvas.text_metrics import (
    format_count,
    format_number,
    measure_width,
    truncate_text,
)
from idmodels.views.graphs.drawing import format_factor

MAX_STATES, MAX_TERMS = 5, 12  # that have a line of their own; the rest are added up in one
LINE, SIZE = 17, 13
STATE, TOTAL = 62, 58  # the widths of the first and last columns


class MessageArithmetic:
    """The arithmetic of the message that one factor sends to one variable."""

    def __init__(self, trace: MessageTrace, factor: int, variable: Variable) -> None:
        self.trace, self.k, self.variable = trace, factor, variable
        self.factor = trace.factors[factor]
        self.others = [v for v in self.factor.variables if v is not variable]
        table = np.moveaxis(self.factor.table, self.factor.scope.index(variable.name), 0)
        self.scale = table.max() * (abs(table.max()) > 7)  # a message is normalised anyway
        self.potentials = np.exp(table - self.scale).reshape(len(table), -1)
        self.cells = list(np.ndindex(table.shape[1:]))
        self.heading = parts.draw_section(
            f"The message to {variable.name}",
            _draw_note(f"from {format_factor(self.factor)}", FOREGROUND),
            max_width=NARROW,
        )
        rule = "Max-product keeps each state’s largest term."
        rule = rule if trace.max_product else "Sum-product adds up each state’s terms."
        less = f" less {format_number(self.scale)}" * bool(self.scale)
        zeros = "; where it is 0, the term is left out" * (not self.potentials.all())
        self.rule = _draw_note(f"{rule} The factor is exp(log-potential{less}){zeros}.")
        d = trace.damping
        damped = f"Damping {d:g}: sent = last^{d:g} × new^{1 - d:g}, normalised."
        self.damping = _draw_note(damped if d else "There is no damping.")

    def draw_step(self, step: int) -> Scene:
        """What the factor heard, its terms and total for each state, and what it sent."""
        if step == 0:
            waiting = "None has been sent yet. Step forward, then click any message."
            return stack_scenes(self.heading, _draw_note(waiting))
        arithmetic = self.trace.arithmetic(step, self.k, self.variable.name)
        heard = [
            _draw_note(
                f"{v.name} says {_draw_distribution(v, arithmetic.incoming[v.name])}", FOREGROUND
            )
            for v in self.others
        ]
        states = _select_largest(arithmetic.sent, MAX_STATES)
        incoming = [p.tolist() for p in arithmetic.incoming.values()]
        terms = np.exp(arithmetic.terms - self.scale).reshape(self.potentials.shape)
        totals = np.exp(arithmetic.totals - self.scale)
        results = {"total": totals, "normalised": arithmetic.undamped}
        if self.trace.damping:
            results = {"total": totals, "new: normalised": arithmetic.undamped}
            results |= {"last": arithmetic.previous, "sent": arithmetic.sent}
        return stack_scenes(
            self.heading,
            stack_scenes(*heard, gap=0),
            self.rule,
            self._draw_terms(states, incoming, terms, totals),
            self._draw_results(states, results),
            self.damping,
            gap=5,
        )

    def _draw_terms(
        self, states: Sequence[int], incoming: list[list[float]], terms: Floats, totals: Floats
    ) -> Scene:
        """For each state, a line for each term: the others' states, and the product."""
        right, y = NARROW - TOTAL, LINE / 2
        shapes: list[Shape] = [
            Text(0, y, "state", 12, MUTED),
            Text(STATE, y, "theirs", 12, MUTED),
            Text(right, y, "factor × what they say = term", 12, MUTED, "end"),
            Text(NARROW, y, "largest" if self.trace.max_product else "sum", 12, MUTED, "end"),
        ]
        everything = np.count_nonzero(self.potentials[states]) <= MAX_TERMS
        for s in states:
            shapes.append(Line(((0, y + LINE / 2), (NARROW, y + LINE / 2)), RULE))
            shapes.append(Text(0, y + LINE, truncate_text(str(self.variable.states[s]), STATE - 6)))
            cells = np.flatnonzero(self.potentials[s])
            shown = cells[
                _select_largest(terms[s, cells], MAX_TERMS // (1 if everything else len(states)))
            ]
            lines = [self._draw_term(s, c, incoming, terms[s, c]) for c in shown.tolist()]
            if rest := sorted({*cells} - {*shown}):
                joined = "the largest" if self.trace.max_product else "together"
                amount = terms[s, rest].max() if self.trace.max_product else terms[s, rest].sum()
                count = format_count(len(rest), "more term")
                lines.append(("", f"{count}, {joined} = {_format_short(amount)}"))
            for other_states, text in lines or [("", "no term")]:
                y += LINE
                size = SIZE * min(1, (right - STATE) / measure_width(text))
                label = (
                    truncate_text(other_states, max_width, 12)
                    if (max_width := right - STATE - measure_width(text) - 6) > 14
                    else ""
                )
                shapes += [
                    Text(STATE, y, label, 12, MUTED),
                    Text(right, y, text, size, FOREGROUND, "end"),
                ]
            shapes.append(
                Text(NARROW, y, _format_short(totals[s]), SIZE, FOREGROUND, "end", bold=True)
            )
        return Scene(NARROW, y + LINE / 2, tuple(shapes))

    def _draw_term(
        self, s: int, c: int, incoming: list[list[float]], term: float
    ) -> tuple[str, str]:
        cell = self.cells[c]
        other_states = ", ".join([str(v.states[t]) for v, t in zip(self.others, cell, strict=True)])
        numbers = [self.potentials[s, c], *(p[t] for p, t in zip(incoming, cell, strict=True))]
        return other_states, f"{' × '.join(map(_format_short, numbers))} = {_format_short(term)}"

    def _draw_results(self, states: Sequence[int], columns: dict[str, Floats]) -> Scene:
        """From the totals to the message. States without a line of their own share the last."""
        rest = sorted({*range(len(self.potentials))} - {*states})
        rows = [(truncate_text(str(self.variable.states[s]), 85), [s]) for s in states]
        rows += [(f"{len(rest):,} others", rest)] * bool(rest)
        height = LINE * (len(rows) + 1) + 4
        shapes: list[Shape] = [Box(-4, 0, NARROW + 8, height, PANEL, radius=5)]
        shapes += [Text(0, 2 + LINE * (r + 1.5), name) for r, (name, _) in enumerate(rows)]
        rights = (140, 250, 315, NARROW) if len(columns) > 2 else (250, NARROW)
        for x, (header, values) in zip(rights, columns.items(), strict=True):
            shapes.append(Text(x, 2 + LINE / 2, header, 12, MUTED, "end"))
            for r, (_, some) in enumerate(rows):
                text = _format_short(sum([values[s] for s in some]))
                shapes.append(
                    Text(x, 2 + LINE * (r + 1.5), text, SIZE, FOREGROUND, "end", x == NARROW)
                )
        return Scene(NARROW, height, tuple(shapes))


def _draw_note(text: str, fill: str = MUTED) -> Scene:
    return parts.draw_note(text, NARROW, 12 if fill == MUTED else SIZE, fill)


def _select_largest(values: Floats, lines: int) -> list[int]:
    """The positions of all that fit in some lines; or of the largest, leaving one for the rest."""
    if len(values) <= lines:
        return list(range(len(values)))
    return sorted(np.argsort(-values, kind="stable")[: lines - 1].tolist())


def _format_short(value: float) -> str:
    """Three figures.

    >>> _format_short(0.11920), _format_short(1), _format_short(0.0000213)
    ('.119', '1', '2.13e-5')
    """
    text = f"{value:.3g}" if value >= 0.001 or not value else f"{value:.2e}".replace("e-0", "e-")
    return text.removeprefix("0") or "0"


def _draw_distribution(variable: Variable, p: Floats) -> str:
    if len(p) > MAX_STATES and np.ptp(p) < 1e-9:
        return f"{_format_short(p[0])} for each of its {len(p):,} states"
    listed = _select_largest(p, MAX_STATES)
    description = [
        f"{truncate_text(str(variable.states[s]), 90)}: {_format_short(p[s])}" for s in listed
    ]
    if len(listed) < len(p):
        description.append(
            f"{len(p) - len(listed):,} others together: {_format_short(np.delete(p, listed).sum())}"
        )
    return ", ".join(description)
