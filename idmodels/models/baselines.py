"""The paper's two baselines (section 3). Each decides links one at a time, with no transitivity.

    P(i and j corefer | x) = 1 / (1 + exp(-w[i, j]))

is a maximum-entropy classifier. Single link joins every pair above a threshold. Best previous
match joins each mention to its likeliest predecessor, unless "no antecedent" scores higher.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from idmodels.corpus import Document
from idmodels.features import Features, PairFeatures
from idmodels.features.selection import split_features
from idmodels.graph import FactorGraph, OnPairs, Pairs
from idmodels.graph.constraints import label_components
from idmodels.graph.variables import Floats, Ints
from idmodels.inference import Posterior
from idmodels.inference.logspace import sigmoid
from idmodels.learning import Example, learn
from idmodels.metrics import METRICS
from idmodels.models import pruning
from idmodels.models.explanation import Explanation
from idmodels.models.inputs import Source
from idmodels.models.system import System
from idmodels.models.tuning import select_threshold
from idmodels.models.unrolling import attach_document
from idmodels.models.weight_names import get_sample_text
from idmodels.partition import Partition

GRID = [k / 4 for k in range(-20, 25)]  # thresholds, in log-odds: a rule is quick enough for all


class Baseline(System):
    """A pair classifier, and a rule that turns its scores into entities.

    Parameters
    ----------
    features
        "rich", "paper", a function of two mentions, or a list of these.
    metric
        The F1 that `fit` tunes the threshold for, by cross-validation on the training documents.
        With None the threshold is 0.
    l2
        The precision of a Gaussian prior on each weight.
    """

    partitioner: str

    def __init__(
        self, features: Features = "rich", metric: str | None = "conll", l2: float = 1.0
    ) -> None:
        self.features, self.metric, self.l2 = features, metric, l2

    def decode_pairs(
        self, pairs: PairFeatures, weights: Mapping[str, float], threshold: float
    ) -> Partition:
        """Return the partition that its rule gives for the `pairs` at these `weights`."""
        raise NotImplementedError

    def predict(self, doc: Document) -> Partition:
        x = self.inputs(doc)
        weights = self.get_weights(x)
        return self.decode_pairs(x.pair_features, weights, weights.get(x.threshold_name, 0.0))

    def graph(self, doc: Source) -> FactorGraph:
        """Return the classifier's graph: Model 3's, without transitivity."""
        x = self.inputs(doc)
        template = OnPairs("pair", x.pair_features).with_weights(self.get_weights(x))
        graph = Pairs(x.mentions).with_components(pruning.find_connected([template], x.size))
        return attach_document(graph.with_template(template), x.document)

    def explain(
        self, doc: Document, i: int, j: int, posterior: Posterior | None = None
    ) -> Explanation:
        values, template = self.pairs(doc).explain(i, j), self.graph(doc).templates["pair"]
        terms = [(name, value, template.get_weight(name)) for name, value in values.items()]
        p = sigmoid(np.array(sum(value * weight for _, value, weight in terms)))
        return Explanation(self.name, doc, i, j, terms, float(p) if terms else 0.0)

    def infer(
        self, doc: Document, method: str | None = None, seed: int = 0, **options: Any
    ) -> Posterior:
        """The rule's partition, with the classifier's probabilities."""
        if method or options:
            raise ValueError(f"{self.name} is a fixed rule, and takes no method or options")
        return BaselineResult(self, doc)

    def describe_learner(self, docs: Sequence[Document]) -> str:
        return "pairwise"

    def describe_partitioner(self) -> str:
        return self.partitioner

    def _learn_weights(self, docs: list[Document], start: Any) -> dict[str, float]:
        if self.metric not in (None, *METRICS):
            raise ValueError(f"unknown metric {self.metric!r}; choose from {list(METRICS)}")
        weights = learn([*map(self._create_example, docs)], "pairwise", self.l2, start=start)
        untuned, names = (
            copy.copy(self).set_params(metric=None),
            [self.inputs(d).threshold_name for d in docs],
        )
        for name in {*names} if self.metric else ():
            same_kind = [doc for doc, own in zip(docs, names, strict=True) if own == name]
            weights[name] = select_threshold(untuned, same_kind, str(self.metric), grid=GRID)
        return weights

    def _create_example(self, doc: Document) -> Example:
        assert doc.gold is not None
        template = OnPairs("pair", self._get_training_pairs(doc))
        return Example(Pairs(doc.mentions).with_template(template), doc.gold)

    def _list_weight_names(self, candidates: Sequence[str]) -> set[str]:
        x = replace(self.inputs(get_sample_text()), features=split_features(self.features)[0])
        return {"threshold", "threshold for tables", *x.pair_features.names}

    def _get_training_pairs(self, doc: Document) -> PairFeatures:
        return self.pairs(doc)


class SingleLink(Baseline):
    """Join every pair whose score is above a threshold. One wrong link merges two entities.

    Parameters
    ----------
    features
        "rich", "paper", "encoder", a function of two mentions, or a list of these.
    metric
        The F1 that `fit` tunes the threshold for. With None the threshold is 0.
    l2
        The precision of the Gaussian prior on each weight.

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Mr. Powell] spoke. [Powell] thanked [Ms. Rice].")
    >>> idm.SingleLink.pretrained().predict(doc)
    Partition({0, 1}, {2})
    """

    name, key, weights_file = "Single link", "single-link", "single-link"
    partitioner = "transitive closure"

    def decode_pairs(
        self, pairs: PairFeatures, weights: Mapping[str, float], threshold: float
    ) -> Partition:
        return _connect_pairs(pairs, pairs.weights(weights) > threshold)


class BestPreviousMatch(Baseline):
    """Join each mention to its best predecessor, if that beats the null antecedent's threshold.

    Parameters
    ----------
    features
        "rich", "paper", "encoder", a function of two mentions, or a list of these.
    metric
        The F1 that `fit` tunes the threshold for. With None the threshold is 0.
    l2
        The precision of the Gaussian prior on each weight.
    merge
        Morton's feature merging: match a mention with each entity so far, which has a feature
        if any of its mentions does. The classifier is then trained on such merged features.

    Examples
    --------
    >>> import idmodels as idm
    >>> doc = idm.Document.from_markup("[Mr. Powell] spoke. [Powell] thanked [Ms. Rice].")
    >>> idm.BestPreviousMatch.pretrained().predict(doc)
    Partition({0, 1}, {2})
    """

    name, key, weights_file = "Best previous match", "best-previous-match", "best-previous-match"
    partitioner = "best predecessor"

    def __init__(
        self,
        features: Features = "rich",
        metric: str | None = "conll",
        l2: float = 1.0,
        merge: bool = False,
    ) -> None:
        super().__init__(features, metric, l2)
        self.merge = merge

    def decode_pairs(
        self, pairs: PairFeatures, weights: Mapping[str, float], threshold: float
    ) -> Partition:
        if self.merge:
            return _match_entities(pairs, weights, threshold)
        w, best = pairs.weights(weights), np.full(pairs.n, -np.inf)
        np.maximum.at(best, pairs.second, w)
        tied = np.flatnonzero(w == best[pairs.second])[::-1]
        nearest = tied[np.unique(pairs.second[tied], return_index=True)[1]]
        return _connect_pairs(pairs, nearest[w[nearest] > threshold])

    def _get_training_pairs(self, doc: Document) -> PairFeatures:
        pairs = self.pairs(doc)
        if not self.merge:
            return pairs
        _, first_mention, entity = np.unique(
            np.asarray(doc.gold), return_index=True, return_inverse=True
        )
        codes, group = np.unique(
            first_mention[entity[pairs.first]] * pairs.n + pairs.second, return_inverse=True
        )
        first, second = np.array(np.divmod(codes, pairs.n), dtype=np.int32)
        return replace(
            pairs, first=first, second=second, matrix=_merge_rows(pairs.matrix, group, len(codes))
        )


def _connect_pairs(pairs: PairFeatures, rows: Ints) -> Partition:
    """Return the transitive closure of the `pairs` that `rows` selects."""
    return Partition(label_components(pairs.n, (pairs.first[rows], pairs.second[rows])))


def _merge_rows(matrix: csr_array, group: Ints, count: int) -> csr_array:
    """For each group of rows, the largest value that each feature takes in it."""
    entries, width = matrix.tocoo(), matrix.shape[1]
    cells, where = np.unique(
        group[entries.row].astype(np.int64) * width + entries.col, return_inverse=True
    )
    values = np.full(len(cells), -np.inf)
    np.maximum.at(values, where, entries.data)
    return csr_array((values, np.divmod(cells, width)), shape=(count, width))


def _match_entities(
    pairs: PairFeatures, weights: Mapping[str, float], threshold: float
) -> Partition:
    theta = pairs.vector(weights)
    labels, order = np.arange(pairs.n), np.argsort(pairs.second, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(pairs.second[order])) + 1):
        entities, group = np.unique(labels[pairs.first[rows]], return_inverse=True)
        w = _merge_rows(pairs.matrix[rows], group, len(entities)) @ theta
        if w.max(initial=-np.inf) > threshold:
            labels[pairs.second[rows[0]]] = entities[w.argmax()]
    return Partition(labels)


class BaselineResult(Posterior):
    """What a baseline found. Each pair's probability is its own, and ignores all the others."""

    method = "rule"

    def __init__(self, model: Baseline, doc: Document) -> None:
        super().__init__(model.graph(doc))
        self.partition, self.variant = model.predict(doc), model.name.lower()

    @cached_property
    def state(self) -> dict[str, Any]:
        return self.graph.state(self.partition)

    def _compute_pair_matrix(self) -> Floats:
        template, matrix = self.graph.templates["pair"], np.zeros((self.graph.n, self.graph.n))
        matrix[template.ends] = sigmoid(template.table)
        return matrix + matrix.T

    def _compute_marginal(self, number: int) -> Floats:
        p = self._compute_pair_matrix()[self.graph.nodes.pairs.get_mentions(number)]
        return np.array([1 - p, p])
