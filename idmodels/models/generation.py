"""Drawing a labelled document from a model: its parameters, then a partition, then the data."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from idmodels.corpus import Document
from idmodels.graph import Entities, FactorGraph, GaussianEmission, HitMissEmission
from idmodels.graph.errors import InfeasibleError, UnsupportedGraphError
from idmodels.graph.parameters import list_parameters
from idmodels.graph.variables import Floats, Ints
from idmodels.inference import infer
from idmodels.inference.logspace import IMPOSSIBLE, log_sum_exp, normalize
from idmodels.inference.options import require_integer
from idmodels.inference.partition_score import PartitionScore

MAX_MENTIONS = 50_000


def sample_document(
    templates: Sequence[Any],
    weights: Any,
    mention_count: int,
    seed: int,
    dimensions: int,
    like: Document | None,
) -> Document:
    """Return a document from the model with these declared `templates`: see `Model`."""
    require_integer(1, mention_count=mention_count, dimensions=dimensions)
    if mention_count > MAX_MENTIONS:
        raise ValueError(f"mention_count must be at most {MAX_MENTIONS:,}, not {mention_count:,}")
    priors = [t for t in templates if getattr(t, "reads_sizes_only", False)]
    emissions = [t for t in templates if isinstance(t, GaussianEmission | HitMissEmission)]
    for template in (t for t in templates if t not in priors + emissions):
        raise UnsupportedGraphError(
            f"template {template.name!r} scores data that it cannot draw, so this model has no "
            "sample_document; only size priors, on_partition and emissions can draw"
        )
    rng = np.random.default_rng(seed)
    parameters = list_parameters(x for template in templates for x in template.arguments)
    values = {k: p.transform_scores(rng.normal(size=1)).item() for k, p in parameters.items()}
    graph: FactorGraph = Entities(range(mention_count))
    for prior in priors:
        graph = graph.with_template(prior.with_parameters(values))
    labels = draw_partition(graph.map_templates(lambda t: t.with_weights(weights)), rng)
    doc = _draw_data([t.with_parameters(values) for t in emissions], labels, dimensions, like, rng)
    doc.name, doc.true_parameters = f"sample-{mention_count}-{seed}", values
    return doc


def draw_partition(graph: FactorGraph, rng: np.random.Generator) -> Ints:
    """Return labels from a `graph` whose templates read only the entities' sizes."""
    terms, n = PartitionScore(graph), graph.n
    if not terms.on_partition:
        sizes = _draw_sizes(terms.size_scores, rng)
        if terms.restore_infinity(terms.size_scores[sizes].sum()) == -np.inf:
            raise InfeasibleError(IMPOSSIBLE)
    elif {t.name for t in graph.templates} == {"pitman-yor"} and len(graph.templates) == 2:
        sizes = _seat_mentions(n, graph.templates[0].arguments, rng)
    else:  # there is no exact method, so take the last state of a chain
        options: Any = {
            "moves": ["gibbs", "split-merge"],
            "samples": 1,
            "chains": 1,
            "burn_in": 100,
        }
        return np.asarray(
            (infer(graph, "mcmc", int(rng.integers(2**31)), **options).samples or [])[0]
        )
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


def _draw_sizes(log_weights: Floats, rng: np.random.Generator) -> list[int]:
    """Draw entity sizes exactly, if an entity of s mentions weighs ``w[s] = exp(log_weights[s])``.

    The first of m mentions is with s - 1 others, so Z[m] = sum of C(m - 1, s - 1) w[s] Z[m - s].
    """
    from scipy.special import gammaln

    n = len(log_weights) - 1
    of_size, log_z = log_weights[1:] - gammaln(np.arange(1, n + 1)), np.zeros(n + 1)
    for m in range(1, n + 1):  # log_z[m] is that of Z[m] / m!
        log_z[m] = log_sum_exp(of_size[:m] + log_z[m - 1 :: -1][:m]) - np.log(m)
    sizes: list[int] = []
    while m := n - sum(sizes):
        sizes.append(1 + rng.choice(m, p=normalize(of_size[:m] + log_z[m - 1 :: -1][:m])))
    return sizes


def _seat_mentions(n: int, arguments: Sequence[float], rng: np.random.Generator) -> Any:
    """Draw entity sizes from the Pitman-Yor process, one mention at a time."""
    (concentration, discount), sizes = arguments, np.zeros(0, dtype=np.int64)
    for _ in range(n):
        weights = np.append(sizes - discount, concentration + discount * len(sizes))
        entity = weights.cumsum().searchsorted(rng.random() * weights.sum())
        sizes = np.append(sizes, 0) if entity == len(sizes) else sizes
        sizes[entity] += 1
    return sizes


def _draw_data(
    emissions: Sequence[Any], labels: Ints, dimensions: int, like: Document | None, rng: Any
) -> Document:
    columns: dict[Any, Any] = {}
    distributions = {}
    for emission in emissions:
        if isinstance(emission, HitMissEmission):
            distribution = distributions[emission.column] = emission.select_distribution(like)
            drawn = {emission.column: emission.draw_cells(labels, distribution, rng)}
        elif emission.columns:
            points = emission.draw_points(labels, len(emission.columns), rng)
            drawn = dict(zip(emission.columns, points.T.tolist(), strict=True))
        elif len(emissions) == 1:
            return Document.from_items(
                emission.draw_points(labels, dimensions, rng), labels.tolist()
            )
        else:
            raise ValueError(f"beside other emissions, {emission.name!r} needs its `columns`")
        for column in drawn.keys() & columns.keys():
            raise ValueError(f"two emissions would both draw the column {column!r}")
        columns |= drawn
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    doc = Document.from_items(rows or range(len(labels)), labels.tolist())
    doc.true_distributions = distributions
    return doc
