"""Where the factors go: each as near its variables as it can be without covering anything."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from idmodels.graph.variables import Floats
from idmodels.views.canvas.scene import Point, Text
from idmodels.views.canvas.text_metrics import measure_width
from idmodels.views.graphs.layouts import Node, NodeLayout

SIDE = 16  # of a factor's square
_OFFSETS = np.mgrid[-66:67:6, -54:55:6].reshape(2, -1).T.astype(float)
Extent = tuple[float, float, float, float]  # a box's centre, and half its width and height


def position_factors(
    layout: NodeLayout, scopes: Sequence[tuple[str, ...]], widths: Sequence[float], clear: float = 6
) -> list[Point]:
    """The centre of each factor. It keeps `clear` of nodes, and its edges miss them if they can."""
    nodes = tuple((name, node._replace(entity=None)) for name, node in layout.nodes.items())
    size = (layout.width, layout.height)
    captions = tuple(_compute_extent(shape) for shape in layout.backdrop if isinstance(shape, Text))
    return _position_factor(nodes, captions, size, layout.arcs, tuple(scopes), tuple(widths), clear)


def position_on_edges(
    layout: NodeLayout, factors: Sequence[Point], edges: Sequence[tuple[Point, Point]]
) -> list[Point]:
    """A free spot on each edge for its message, as near the middle as can be."""
    boxes = [(n.x, n.y, n.width / 2, 12.0) for n in layout.nodes.values() if n.label]
    boxes += [(x, y, SIDE / 2, SIDE / 2) for x, y in factors]
    shares, half = np.linspace(0.1, 0.9, 33)[:, None], np.array([10, 9])
    spots: dict[int, Point] = {}
    for k in sorted(range(len(edges)), key=lambda k: math.dist(*edges[k])):
        options = (1 - shares) * edges[k][0] + shares * edges[k][1]
        taken = np.array(boxes, dtype=float)
        overlap = np.clip(half + taken[:, 2:] - np.abs(options[:, None] - taken[:, :2]), 0, 18)
        cost = overlap.prod(axis=-1).sum(axis=1) + np.abs(shares[:, 0] - 0.55)
        x, y = spots[k] = tuple(options[cost.argmin()].round(1).tolist())
        boxes.append((x, y, *half))
    return [spots[k] for k in range(len(edges))]


def is_arc(arcs: tuple[float, ...], scope: Sequence[str]) -> bool:
    """Return True for one of Model 1's factors on two labels."""
    return bool(arcs) and len(scope) == 2 and all(name.startswith("entity[") for name in scope)


def _compute_extent(caption: Text) -> Extent:
    half = measure_width(caption.text, caption.size, caption.bold) / 2
    return caption.x + half, caption.y, half, caption.size / 4


@lru_cache(maxsize=64)  # moving a slider changes the weights, and seldom the structure
def _position_factor(
    named: tuple[tuple[str, Node], ...],
    captions: tuple[Extent, ...],
    size: Point,
    arcs: tuple[float, ...],
    scopes: tuple[tuple[str, ...], ...],
    widths: tuple[float, ...],
    clear: float,
) -> list[Point]:
    nodes = dict(named)
    index = {name: k for k, name in enumerate(nodes)}
    labels = [name for name in nodes if name.startswith("entity[")]
    boxes: list[Extent] = [
        (n.x, n.y, n.width / 2, 12) if n.label else (-999, -999, 0, 0) for n in nodes.values()
    ]
    boxes += captions
    edges: list[Floats] = []
    centres: dict[int, Point] = {}
    for k in sorted(range(len(scopes)), key=lambda k: len(scopes[k])):
        ends = np.array([nodes[name][:2] for name in scopes[k]], dtype=float)
        centre = ends.mean(axis=0)
        if is_arc(arcs, scopes[k]):
            first, second = map(labels.index, scopes[k])
            centre[1] += arcs[abs(first - second)]
            ends = ends[:0]
        elif not nodes[scopes[k][-1]].label:  # a place to stand, and not a variable
            centre, ends = ends[-1], ends[:0]
        elif len(ends) == 1:
            centre += nodes[scopes[k][0]].stub
        spots = centre + _OFFSETS
        half = np.array([widths[k], SIDE]) / 2
        obstacles = np.array(boxes, dtype=float)
        cost = np.hypot(*_OFFSETS.T) + 1000 * count_overlaps(spots, half + 2, obstacles)
        cost += 70 * count_overlaps(spots, half + clear, obstacles) if len(ends) > 1 else 0
        cost += 1000 * ((spots < half) | (spots > size - half)).any(axis=1)
        best = np.argsort(cost, kind="stable")[: 90 if len(ends) > 1 else 1]
        spots, cost = spots[best], cost[best]
        others = np.delete(obstacles, [index[name] for name in scopes[k]], axis=0)
        for end in ends:
            cost += 45 * _count_crossings(spots, end, others[:, :2], others[:, 2:] + 2).sum(axis=1)
        if edges:
            starts, stops = np.swapaxes(edges, 0, 1)
            cost += 25 * _count_crossings(starts, stops, spots, half + 1).sum(axis=0)
        x, y = centres[k] = tuple(spots[cost.argmin()].tolist())
        boxes.append((x, y, *half))
        edges += [np.array([(x, y), end]) for end in ends]
    return [centres[k] for k in range(len(scopes))]


def count_overlaps(spots: Floats, half: Floats, boxes: Floats) -> Floats:
    """Return how many `boxes` overlap a box of size twice `half`, at each of the `spots`."""
    across, down = (np.abs(spots[:, [a]] - boxes[:, a]) < half[a] + boxes[:, 2 + a] for a in (0, 1))
    return (across & down).sum(axis=1)


def _count_crossings(starts: Floats, ends: Floats, centres: Floats, halves: Floats) -> Floats:
    """For each segment and each box, whether the one passes through the other's ellipse."""
    start = (starts[:, None] - centres) / halves
    along = (ends - starts)[:, None] / halves
    t = np.clip(-(start * along).sum(axis=-1) / ((along**2).sum(axis=-1) + 1e-9), 0, 1)
    return ((start + t[..., None] * along) ** 2).sum(axis=-1) < 1.2
