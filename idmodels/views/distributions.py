"""Distributions over whole partitions, and over the number of entities."""

from collections.abc import Sequence

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.partition import Partition
from idmodels.views import parts
from idmodels.views.canvas.colours import MUTED, POSITIVE, RULE, get_hue
from idmodels.views.canvas.scene import (
    Box,
    Line,
    Scene,
    Shape,
    Text,
    flow_scenes,
)
from idmodels.views.canvas.text_metrics import format_percent, measure_width
from idmodels.views.mention_styles import (
    Entities,
    match_entities,
)

MAX_LISTED = 14  # mentions up to which whole partitions are listed


def draw_small_partition(partition: Partition, reference: Entities | None) -> Scene:
    """A partition as its mentions' numbers, in one tinted run for each entity."""
    entities, runs = match_entities(partition, reference and [max(e, ~e) for e in reference]), []
    for cluster in partition.clusters:
        text = " ".join(map(str, cluster))
        span = measure_width(text, 12) + 10
        colour = get_hue(entities[cluster[0]] if len(cluster) > 1 else None)
        box = Box(0, 0, span, 20, colour.tint, RULE if len(cluster) == 1 else None, radius=5)
        runs.append(Scene(span, 20, (box, Text(5, 10, text, 12))))
    return flow_scenes(runs, gap=4)


def draw_ranking(
    top: Sequence[tuple[Partition, float]], reference: Entities | None, max_width: float
) -> Scene:
    """Partitions with their probabilities."""
    pictures = [draw_small_partition(partition, reference) for partition, _ in top]
    span = max_width - max((picture.width for picture in pictures), default=0) - 76
    rows = [
        (picture, parts.draw_bar(p, span), format_percent(p))
        for picture, (_, p) in zip(pictures, top, strict=True)
    ]
    return parts.draw_table([], rows, max_width, left=2)


def draw_histogram(p: Floats, max_width: float) -> Scene:
    """The probability of each number of entities, over the range that matters."""
    likely = np.flatnonzero(p > 0.002 * p.max())
    values = range(max(likely[0] - 1, 1), min(likely[-1] + 2, len(p)))
    slot, base = min(52, max_width / len(values)), 84
    shapes: list[Shape] = [Line(((0, base), (slot * len(values), base)), RULE)]
    for k, value in enumerate(values):
        height, middle = 66 * p[value] / p.max(), slot * (k + 0.5)
        shapes.append(
            Box(slot * (k + 0.12), base - height, slot * 0.76, height, POSITIVE, opacity=0.75)
        )
        if value % (1 if slot >= 28 else 5 if slot >= 7 else 20) == 0:
            shapes.append(Text(middle, base + 11, str(value), 12, anchor="middle"))
        if slot >= 32:
            shapes.append(
                Text(middle, base - height - 9, format_percent(p[value]), 12, MUTED, "middle")
            )
    return Scene(max_width, base + 20, tuple(shapes))
