"""A layout for any factor graph: distances on the page follow distances along its edges."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from idmodels.graph.variables import Floats
from idmodels.views.canvas.scene import NARROW
from idmodels.views.canvas.text_metrics import format_assignment, truncate_text
from idmodels.views.graphs.layouts import LABEL, Node, NodeLayout


def lay_out_network(
    variables: Sequence[str],
    scopes: Sequence[Sequence[str]],
    observed: Mapping[str, str],
    max_width: float,
    edge: float = 50,
) -> NodeLayout:
    """Place the variables, leaving about `edge` between two that share a factor."""
    if not variables:
        return NodeLayout(max_width, 0, {})
    labels = {name: truncate_text(name, min(100, max_width / 5), LABEL) for name in variables}
    for name in labels.keys() & observed.keys():
        labels[name] = format_assignment(name, observed[name], min(130, max_width / 4), LABEL)
    nodes = {name: Node(0, 0, label, (-22, -26)) for name, label in labels.items()}
    widest = max(node.width for node in nodes.values())
    side, distance = (
        widest / 2 + 24 * (max_width > 2 * NARROW),
        _compute_distances(variables, scopes),
    )
    points = _align_to_axes(_embed_distances(distance), distance == 1)
    if not points[:, 1].any():
        points = _fold_chain(points[:, 0], int((max_width - 2 * side) / (widest + edge)) + 1)
    elif max_width <= NARROW:  # on a phone it stands upright
        points = points[:, ::-1]
    wide, high = points.max(axis=0).tolist()
    across = min(widest + 130, (max_width - 2 * side) / max(wide, 1e-9))
    down = min(max(across, 40 + edge), 130, 640 / max(high, 1e-9))
    for name, (x, y) in zip(variables, points.tolist(), strict=True):
        nodes[name] = nodes[name]._replace(x=side + across * x, y=46 + down * y)
    return NodeLayout(2 * side + across * wide, 76 + down * high, nodes)


def _compute_distances(variables: Sequence[str], scopes: Sequence[Sequence[str]]) -> Floats:
    """The number of factors on the shortest path between each two variables."""
    index = {name: k for k, name in enumerate(variables)}
    distance = np.where(np.eye(len(index)), 0, np.inf)
    for scope in scopes:
        for a, b in combinations(scope, 2):
            distance[index[a], index[b]] = distance[index[b], index[a]] = 1
    for k in range(len(index)):
        distance = np.minimum(distance, distance[:, [k]] + distance[k])
    return np.minimum(distance, distance[np.isfinite(distance)].max() + 1)


def _embed_distances(distance: Floats) -> Floats:
    """Points with about these distances (stress majorisation)."""
    n = len(distance)
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-centring @ distance**2 @ centring / 2)
    points = np.random.default_rng(0).normal(0, 0.01, (n, 2))
    points[:, :n] += (vectors * np.sqrt(np.abs(values)))[:, ::-1][:, :2]
    weight = np.divide(1, distance**2, out=np.zeros((n, n)), where=distance > 0)
    inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight)
    for _ in range(300):
        apart = np.linalg.norm(points[:, None] - points, axis=-1) + np.eye(n)
        pull = weight * distance / apart
        points = inverse @ (np.diag(pull.sum(axis=1)) - pull) @ points
    return points


def _align_to_axes(points: Floats, linked: NDArray[np.bool_]) -> Floats:
    """The points turned to lie wide, with edges along the axes, and on a grid if near one."""
    z: Any = points @ [1, 1j]
    edges = (z[:, None] - z)[linked]
    squareness = ((edges / np.abs(edges)) ** 4).sum()
    if abs(squareness) > 0.2 * len(edges):
        z *= np.exp(-1j * np.angle(squareness) / 4)
    if np.ptp(z.imag) > 1.05 * np.ptp(z.real):
        z *= 1j
    points = np.column_stack([a * (1 if a[0] <= a.mean() else -1) for a in (z.real, z.imag)])
    points = (points - points.min(axis=0)) / (np.median(np.abs(edges)) if len(edges) else 1)
    grid = points.round()
    fits = np.abs(points - grid).max() < 0.3 and len(np.unique(grid, axis=0)) == len(grid)
    return grid if fits else points.round(2)


def _fold_chain(indices: Floats, across: int) -> Floats:
    """A long chain, snaking down the page."""
    row, column = np.divmod(indices, across)
    return np.column_stack([np.where(row % 2, across - 1 - column, column), row])
