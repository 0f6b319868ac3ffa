"""Likelihoods of one family of templates alone, as if there were no other."""

import numpy as np

from idmodels._arrays import sort_unique
from idmodels.graph import Antecedents, OnPairs
from idmodels.graph.variables import Floats
from idmodels.learning.examples import Example, Vocabulary
from idmodels.learning.optimizers import Objective


def create_pair_objective(example: Example, vocabulary: Vocabulary) -> Objective:
    """Logistic regression on each pair alone: the maximum-entropy classifier of the baselines."""
    n, labels = example.graph.n, np.asarray(example.gold)
    templates = [t for t in example.graph.templates if isinstance(t, OnPairs)]
    keys = [t.ends[0].astype(np.int64) * n + t.ends[1] for t in templates]
    pairs = sort_unique(np.concatenate([np.zeros(0, dtype=int), *keys]))
    fixed, trainable = np.zeros(len(pairs)), []
    for template, rows in zip(templates, map(pairs.searchsorted, keys), strict=True):
        table = template.potentials
        np.add.at(fixed, rows, table.fixed if template.learn else template.table)
        if template.learn and table.names:
            trainable.append((table.features, vocabulary.get_indices(table.names), rows))
    ends = np.array(np.divmod(pairs, n))
    together = labels[ends[0]] == labels[ends[1]]
    is_counted = np.isfinite(fixed) & np.isin(ends, example.scored).any(axis=0)
    is_counted &= ~np.isin(ends, example.gold.unknown).any(axis=0)  # such a pair sums to 1
    fixed[~is_counted] = 0

    def compute_objective(theta: Floats) -> tuple[float, Floats]:
        w, padded, gradient = fixed.copy(), np.append(theta, 0.0), np.zeros(len(theta) + 1)
        for features, indices, rows in trainable:
            w[rows] += features @ padded[indices]
        log_total = np.maximum(w, 0) + np.log1p(np.exp(-np.abs(w)))
        residual = is_counted * (together - np.exp(w - log_total))
        for features, indices, rows in trainable:
            np.add.at(gradient, indices, features.T @ residual[rows])
        return is_counted @ (w * together - log_total), gradient[:-1]

    return compute_objective


def create_antecedent_objective(example: Example, vocabulary: Vocabulary) -> Objective:
    """The log of the product of Rennie's equation 3 over a document.

    Which mention of the true entity was the antecedent is latent. The gradient is the expected
    features among the correct options, less those among all. A mention with no correct option, such
    as an entity's first under the written form, is left out.
    """
    (template,) = (t for t in example.graph.templates if isinstance(t, Antecedents))
    choices, indices = template.choices, vocabulary.get_indices(template.potentials.names)
    is_correct = template.find_allowed_options(np.asarray(example.gold)) & np.isin(
        choices.mention, example.scored
    )

    def compute_objective(theta: Floats) -> tuple[float, Floats]:
        current = template.with_weight_vector(np.append(theta, 0.0)[indices])
        p = np.exp(current.table) * is_correct
        total = choices.reduce_options(np.add, p)
        total[total == 0] = 1
        total_gradient = np.bincount(indices, current.count_features(p / total), len(theta) + 1)
        return float(np.log(total[choices.starts]).sum()), total_gradient[:-1]

    return compute_objective
