"""Samples in ArviZ's form."""

from typing import Any

import numpy as np

from idmodels.graph.variables import Floats, Ints
from idmodels.inference.expectation import compute_column_probabilities
from idmodels.inference.partition_score import PartitionScore

MAX_PAIRS = 500


def export_draws(
    terms: PartitionScore | None, labels: Ints, sampled: dict[str, Ints], stats: dict[str, Floats]
) -> Any:
    """From arrays by chain and sample. Attributes that were summed out are drawn here."""
    try:
        import arviz
    except ImportError:
        raise ValueError('to_arviz needs ArviZ: pip install ".[arviz]", in a clone') from None
    posterior: dict[str, Any] = dict(sampled)
    coords, dims = {}, {}
    if terms is not None and labels.shape[-1]:
        posterior = {"entities": (np.diff(np.sort(labels)) > 0).sum(axis=-1) + 1}
        i, j = _find_varying_pairs(labels)
        posterior["same"], dims["same"] = (labels[..., i] == labels[..., j]) * 1, ["pair"]
        coords["pair"] = [f"{a},{b}" for a, b in zip(i, j, strict=True)]
        posterior |= _draw_attributes(terms, labels, sampled) | sampled
    groups: Any = {"posterior": posterior} | ({"sample_stats": stats} if stats else {})
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, coords=coords, dims=dims)
    return arviz.from_dict(groups, coords=coords, dims=dims)


def _find_varying_pairs(labels: Ints) -> tuple[Ints, Ints]:
    """The pairs that vary, or of very many those that vary most."""
    rows = labels.reshape(-1, labels.shape[-1])
    some, (i, j) = rows[:: 1 + len(rows) // 100], np.triu_indices(rows.shape[1], 1)
    together = sum((row[i] == row[j]).astype(int) for row in some)
    kept = np.sort(np.argsort(np.abs(2 * together - len(some)), kind="stable")[:MAX_PAIRS])
    same = rows[:, i[kept]] == rows[:, j[kept]]
    kept = kept[(same != same[0]).any(axis=0)]
    return i[kept], j[kept]


def _draw_attributes(
    terms: PartitionScore, labels: Ints, sampled: dict[str, Ints]
) -> dict[str, Ints]:
    nodes, rng, drawn = terms.graph.nodes, np.random.default_rng(0), {}
    rows = labels.reshape(-1, labels.shape[-1])
    columns = np.zeros((len(terms.groups), *rows.shape), dtype=int)
    for i in range(rows.shape[1] if terms.groups else 0):
        members = rows == rows[:, [i]]
        entities, where = np.unique(members, axis=0, return_inverse=True)
        p, first = compute_column_probabilities(terms, entities), members.argmax(axis=1)
        for g, group in enumerate(terms.groups):
            below = p[:, group.columns].cumsum(axis=1)[where.ravel(), :-1]
            columns[g, :, i] = (below < rng.random((len(rows), 1))).sum(axis=1)
            columns[g, :, i] = columns[g, np.arange(len(rows)), first]  # an entity draws once
    for group, chosen in zip(terms.groups, columns, strict=True):
        for family, values in group.values.items():
            for i in nodes.attributes[family].carriers.tolist():
                name = f"{nodes.attributes[family].name}[{i}]"
                drawn[name] = sampled.get(name, values[chosen[:, i]].reshape(labels.shape[:-1]))
    return drawn
