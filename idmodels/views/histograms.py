"""Histograms of a posterior's parameters, and of the ranks of a calibration check."""

import numpy as np

from idmodels.evaluation import CalibrationCheck
from idmodels.graph.variables import Floats
from idmodels.inference import Posterior
from idmodels.views import parts
from idmodels.views.canvas.colours import FOREGROUND, MUTED, POSITIVE, RULE, WRONG
from idmodels.views.canvas.scene import Box, Line, Scene, Shape, Text, flow_scenes, stack_scenes
from idmodels.views.canvas.view import View

PANEL_WIDTH, HEIGHT, BIN_COUNT = 204, 70, 20


def draw_parameters(posterior: Posterior) -> Scene:
    """Return each parameter's samples, with its true value if the document was simulated."""
    truths, panels = getattr(posterior.graph.document, "true_parameters", {}), []
    for name, samples in posterior.parameter_samples.items():
        facts = posterior.diagnostics["parameters"][name]
        limits = [
            *np.quantile(samples, [0.002, 0.998]),
            *([truths[name]] if name in truths else []),
        ]
        counts, edges = np.histogram(samples, BIN_COUNT, (min(limits), max(limits)))
        shapes = _draw_bars(counts / counts.max(), POSITIVE, f"{edges[0]:.3g}", f"{edges[-1]:.3g}")
        if name in truths:
            x = PANEL_WIDTH * (truths[name] - edges[0]) / (edges[-1] - edges[0])
            shapes.append(Line(((x, 0), (x, HEIGHT + 4)), FOREGROUND, 2))
        low, high = np.quantile(samples, [0.025, 0.975])
        remark = f"{facts['mean']:.3g} (95%: {low:.3g} to {high:.3g}). "
        remark += f"R-hat {facts['r_hat']:.2f}; worth {facts['ess']:,.0f} samples."
        panels.append(_draw_panel(name, remark, shapes))
    key = parts.draw_key("true value", Box(0, -9, 2, 18, FOREGROUND), span=2)
    keys = [key] * bool(truths.keys() & posterior.parameter_samples.keys())
    return parts.draw_section("The parameters", flow_scenes(panels, gap=28, lead=14), *keys)


def create_calibration_view(check: CalibrationCheck) -> View:
    """The histogram of each quantity's ranks. Inside the band, a bar is as a uniform one may be."""
    from scipy.stats import binom

    panels = []
    for name, counts in check.histograms.items():
        low, high = binom.interval(0.99, counts.sum(), 1 / len(counts))
        unit, has_failed = max(counts.max(), 1.2 * high), name in check.failures
        band = Box(0, HEIGHT * (1 - high / unit), PANEL_WIDTH, HEIGHT * (high - low) / unit, RULE)
        colour = WRONG if has_failed else POSITIVE
        bars = _draw_bars(counts / unit, colour, "truth lowest", "truth highest")
        remark = f"{'not uniform' if has_failed else 'uniform'}: p = {check.p_values[name]:.2g}"
        panels.append(_draw_panel(name, remark, [band, *bars]))
    key = parts.draw_key("where 99% of uniform bars end", Box(0, -6, 22, 12, RULE))
    title = parts.draw_title("The rank of the truth among the posterior’s draws", repr(check))
    scene = stack_scenes(title, flow_scenes(panels, gap=28, lead=14), key, gap=14)
    return View(scene, "Simulation-based calibration")


def _draw_bars(heights: Floats, colour: str, first: str, last: str) -> list[Shape]:
    slot = PANEL_WIDTH / len(heights)
    bars = (
        Box(slot * k + 0.5, HEIGHT * (1 - height), slot - 1, HEIGHT * height, colour, opacity=0.75)
        for k, height in enumerate(heights.tolist())
    )
    return [
        *bars,
        Line(((0, HEIGHT), (PANEL_WIDTH, HEIGHT)), MUTED),
        Text(0, HEIGHT + 12, first, 12, MUTED),
        Text(PANEL_WIDTH, HEIGHT + 12, last, 12, MUTED, "end"),
    ]


def _draw_panel(name: str, remark: str, shapes: list[Shape]) -> Scene:
    bars = Scene(PANEL_WIDTH, HEIGHT + 20, tuple(shapes))
    title = parts.draw_title(name, max_width=PANEL_WIDTH, size=13)
    return stack_scenes(title, bars, parts.draw_note(remark, PANEL_WIDTH, 12), gap=4)
