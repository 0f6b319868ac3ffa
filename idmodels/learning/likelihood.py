"""The gradient of the log-likelihood, with the expectation from any engine.

    dL/dtheta = E[features | the true partition] - E[features]

The first is an expectation too: attribute values, antecedents and unknown labels are latent.
"""

from typing import Any

import numpy as np

from idmodels.graph import FactorGraph, Hits
from idmodels.graph.variables import Floats
from idmodels.inference import Posterior, infer
from idmodels.inference.exact import EnumerationPosterior, SubsetPosterior, infer_from_terms
from idmodels.inference.expectation import CellCounts
from idmodels.inference.logspace import normalize
from idmodels.inference.partition_score import PartitionScore
from idmodels.learning.examples import Example, Vocabulary
from idmodels.learning.optimizers import Objective

OPTIONS: dict[str, dict[str, Any]] = {
    "search": {},  # all the mass on the best partition: the perceptron
    "mcmc": {"samples": 60, "chains": 2, "burn_in": 10, "tempering": False},
    "bp": {"iterations": 50, "tolerance": 1e-3},
}


def compute_gradient(
    example: Example,
    vocabulary: Vocabulary,
    theta: Floats,
    method: str,
    seed: int = 0,
    **options: Any,
) -> tuple[Floats, Posterior]:
    """Feature counts with the true partition clamped, minus their free expectation."""
    weights = vocabulary.named(theta, example)
    terms = example.build_terms(weights)
    expected, posterior = _count_expected(terms, method, seed, options)
    if example.gold.unknown:
        observed = _count_expected(example.clamped.build_terms(weights), method, seed, options)[0]
    else:
        observed = CellCounts(terms)
        observed.add_partitions(example.labels[None], np.ones(1))
    return vocabulary.gather_counts(observed) - vocabulary.gather_counts(expected), posterior


def log_likelihood(example: Example, vocabulary: Vocabulary) -> Objective:
    """Return the exact log-probability of the true partition, as a function of the weights.

    Parameters
    ----------
    example
        A graph of up to 20 mentions, and its true partition.
    vocabulary
        The order of the weights in a vector.

    Returns
    -------
    callable
        From a weight vector to the log-likelihood and its gradient.

    Examples
    --------
    >>> from idmodels.learning import Example, Vocabulary, log_likelihood
    >>> import idmodels as idm
    >>> import numpy as np
    >>> linked = idm.Template("linked", [["same[0,1]"]], [0, 1], weight=0)
    >>> graph = idm.pair_graph(np.zeros((2, 2))).with_template(linked)
    >>> example = Example(graph, idm.Partition([0, 0]))
    >>> log_likelihood(example, Vocabulary([example]))(np.zeros(1))
    (-0.69..., array([0.5]))
    """

    def compute_objective(theta: Floats) -> tuple[float, Floats]:
        total_gradient, posterior = compute_gradient(example, vocabulary, theta, "exact")
        numerator: Any = posterior.score(example.labels)
        if example.gold.unknown:
            weights = vocabulary.named(theta, example)
            numerator = infer_from_terms(example.clamped.build_terms(weights)).log_z
        return numerator - posterior.log_z, total_gradient

    return compute_objective


def _count_expected(
    terms: PartitionScore, method: str, seed: int, options: dict[str, Any]
) -> tuple[CellCounts, Posterior]:
    if method == "exact":
        posterior = infer_from_terms(terms, seed)
    else:
        posterior = infer(terms.graph, method, seed, **OPTIONS[method], **options)
    counts = CellCounts(terms)
    if isinstance(posterior, SubsetPosterior):
        counts.add_pairs(lambda i, j: posterior.pair_probabilities[i, j])  # type: ignore[index]
        for members, p in posterior._list_entities() if terms.has_entity_terms else ():
            counts.add_entities(members, p)
    elif isinstance(posterior, EnumerationPosterior):
        counts.add_enumeration(posterior.labels, 1.0)
    elif method == "bp":
        _add_beliefs(counts, terms.graph, posterior)
    else:
        found = [posterior.partition] if method == "search" else posterior.samples or []
        labels = np.array([partition.labels for partition in found])
        counts.add_partitions(labels, np.full(len(found), 1 / len(found)))
    return counts, posterior


def _add_beliefs(counts: CellCounts, graph: FactorGraph, beliefs: Posterior) -> None:
    together = beliefs.pair_probabilities
    assert together is not None
    for k, template in enumerate(graph.templates):
        if template.kind == "pair":
            counts.add_table(k, together[template.ends])
        elif template.potentials.names:
            mass = np.zeros(template.table.size + 1)
            batches = zip(
                template.unroll_hits(graph.nodes),
                template.unroll_cell_indices(graph.nodes),
                strict=True,
            )
            for hits, cells in (batch for batch in batches if len(batch[0].scopes)):
                np.add.at(mass, cells.tables[cells.which], _fit_factor_beliefs(hits, beliefs))
            counts.add_table(k, mass[1:].reshape(template.table.shape))


def _fit_factor_beliefs(hits: Hits, beliefs: Posterior, rounds: int = 30) -> Floats:
    """A factor's belief is its table times a message from each variable, and agrees with theirs.

    So scaling the table to each variable's belief in turn finds it: iterative proportional fitting.
    """
    axes = range(1, hits.tables.ndim)
    joint = normalize(hits.tables[hits.which], axis=tuple(axes))
    targets = []
    for numbers in hits.scopes.T:
        distinct, where = np.unique(numbers, return_inverse=True)
        targets.append(np.array([beliefs._compute_marginal(number) for number in distinct])[where])
    for _ in range(rounds if len(axes) > 1 else 1):
        for axis, belief in zip(axes, targets, strict=True):
            margin = joint.sum(axis=tuple(a for a in axes if a != axis), keepdims=True)
            joint = joint / np.maximum(margin, 1e-300) * belief.reshape(margin.shape)
    return joint
