"""Ancestral inference, for a graph that factorises as Rennie's equation 2 does:

    P(y) = P(the entities of those that choose no antecedent) * P(each other's choice, in turn)

Any engine solves the first factor. The choices are independent of it and of each other, so the
rest is exact.
"""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from idmodels._parallel import cached_property
from idmodels.graph import Antecedents, FactorGraph, Transitivity, Variables
from idmodels.graph.antecedents import NEW
from idmodels.graph.pair_templates import get_entry_rows
from idmodels.graph.variables import PAIR, Floats, Ints, PairNodes
from idmodels.inference.conditional import find_best_state
from idmodels.inference.exact import infer_from_terms
from idmodels.inference.partition_score import PartitionScore
from idmodels.inference.posterior import Posterior
from idmodels.inference.search import SearchTrace
from idmodels.inference.subsets import MAX_MENTIONS
from idmodels.partition import Partition, renumber_labels


def factorize_antecedents(graph: FactorGraph) -> PartitionScore | None:
    """The graph's terms, if nothing but its antecedents bears on the mentions that choose."""
    kinds = {template.kind for template in graph.templates}
    if (
        not graph.is_partition
        or graph.parameters
        or not {"antecedent"} <= kinds <= {"antecedent", "pair", "table"}
    ):
        return None
    terms = PartitionScore(graph)
    layout, antecedents = terms.layout, terms.antecedents
    assert antecedents is not None
    is_coupled = terms.w.data[antecedents.turn[get_entry_rows(terms.w)] >= 0].any()
    for hits in layout.pair_node_hits:  # even at weight 0, it needs its nodes
        is_coupled |= (
            antecedents.turn[np.array(graph.nodes.pairs.get_mentions(hits.scopes))] >= 0
        ).any()
    is_cut = np.isfinite(antecedents.table[layout.slot == len(layout.option) + graph.n]).any()
    return (
        None
        if is_coupled or is_cut or layout.choice_node_hits or layout.residual_hits or layout.groups
        else terms
    )


class AncestralPosterior(Posterior):
    """An engine on the mentions that choose no antecedent, then the others one at a time.

    `infer_names` solves the first part. Each other mention then takes its likeliest entity.
    """

    def __init__(
        self,
        terms: PartitionScore,
        seed: int,
        infer_names: Callable[[FactorGraph], Posterior],
    ) -> None:
        super().__init__(terms.graph, seed)
        assert terms.antecedents is not None
        self.terms = terms
        self.choices: Antecedents = terms.antecedents
        n, component = self.graph.n, self.graph.nodes.pairs.component
        alone = np.where(self.choices.turn < 0, component, n + np.arange(n))
        nodes = Variables(PairNodes(renumber_labels(alone)))
        others = [template for template in self.graph.templates if template is not self.choices]
        names = FactorGraph(nodes, [*others, Transitivity()])
        self.names = infer_names(
            names.attach_document(self.graph.document, self.graph.mentions or ())
        )
        self.method, self.trace = self.names.method, self.names.trace
        self.variant = f"{self.names.variant}, then antecedents"
        if isinstance(self.trace, SearchTrace):
            self._record_choices(self.trace)

    def _record_choices(self, trace: SearchTrace) -> None:
        """Append to `trace` a move for each mention that takes an entity."""
        labels, is_settled = np.asarray(self.partition), self.choices.turn < 0
        for i, *_ in self.choices:
            for host in np.flatnonzero(is_settled & (labels == labels[i]))[:1].tolist():
                trace.recorder.move([i], host, "antecedent")
            is_settled[i] = True

    @property
    def log_z(self) -> float | None:
        """That of the first factor, because the choices are normalised."""
        return self.names.log_z

    @cached_property
    def state(self) -> dict[str, Hashable]:
        labels = np.array(self.names.partition)
        for i, options, log_p in self.choices:
            best = options[log_p.argmax()]
            labels[i] = labels[i if best == NEW else best]
        return find_best_state(self.terms, labels)

    @cached_property
    def samples(self) -> list[Partition] | None:
        return (
            None
            if self._sampled_labels is None
            else [Partition(row) for row in self._sampled_labels]
        )

    def _compute_diagnostics(self) -> dict[str, Any]:
        return self.names.diagnostics | {"variant": self.variant}

    def _best_labels(self) -> Ints:
        return self.choices.follow_antecedents(np.array(self.names.partition))

    def _compute_pair_matrix(self) -> Floats | None:
        """P(i is with k) is the sum over antecedents j of P(j) * P(j is with k)."""
        known = self.names.pair_probabilities
        if known is None:
            return None
        together = known.copy()
        for i, options, log_p in self.choices:
            real = options != NEW
            together[i] = together[:, i] = np.exp(log_p[real]) @ together[options[real]]
            together[i, i] = 1
        return np.minimum(together, 1)

    def _compute_marginal(self, number: int) -> Floats:
        family, i, j = self.graph.nodes.locate_node(number)
        if family != PAIR:
            return np.exp([*self.choices][i][2])
        if self.pair_probabilities is None:
            raise self._create_unsupported_error("gives no probabilities")
        return np.array([1 - self.pair_probabilities[i, j], self.pair_probabilities[i, j]])

    @cached_property
    def _sampled_labels(self) -> Ints | None:
        drawn, rng = self.names.samples, np.random.default_rng(self.seed)
        if drawn is None:
            return None
        labels, rows = np.array([partition.labels for partition in drawn]), np.arange(len(drawn))
        for i, options, log_p in self.choices:
            picked = rng.choice(np.where(options == NEW, i, options), len(rows), p=np.exp(log_p))
            labels[:, i] = labels[rows, picked]
        return labels

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        if self.names.estimator.method == "exact" and 0 < self.graph.n <= MAX_MENTIONS:
            return infer_from_terms(self.terms, self.seed)._get_weighted_labels()
        if self._sampled_labels is None:
            return super()._get_weighted_labels()
        return self._sampled_labels, np.full(
            len(self._sampled_labels), 1 / len(self._sampled_labels)
        )
