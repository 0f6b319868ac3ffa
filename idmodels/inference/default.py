"""Inference with no engine named.

The model's own engine proposes the partition, and the shared local search polishes it. The
probabilities come from exact inference where that is fast, and otherwise from the sampler.
"""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from idmodels._parallel import cached_property
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.exact import EliminationPosterior, EnumerationPosterior, SubsetPosterior
from idmodels.inference.mcmc.sampler import SamplePosterior
from idmodels.inference.ordering import TooWideError
from idmodels.inference.partition_score import PartitionScore
from idmodels.inference.posterior import Posterior
from idmodels.partition import Partition

MAX_SUBSET_MENTIONS = 15  # in one independent component
MAX_CHECKED_MENTIONS = 12  # up to which a partition is replaced if the exact one is better
MAX_ENUMERATED_MENTIONS = 7  # if the score is not a sum over entities


def select_estimator(source: Posterior, budget: int | None = None) -> Posterior:
    """Return the posterior for the probabilities of `source`'s graph. A sampler gets `budget`."""
    graph, seed = source.graph, source.seed
    if graph.parameters:  # only the sampler takes them, so that is the source
        return source
    with suppress(TooWideError):
        if not graph.is_partition or not graph.n:
            return EliminationPosterior(graph, seed)
        terms = source.terms
        if not terms.is_additive and graph.n <= MAX_ENUMERATED_MENTIONS:
            return EnumerationPosterior(terms, seed)
        if terms.is_additive:
            for component in (graph.nodes.pairs.component, terms.label_independent_sets()):
                if np.bincount(component).max() <= MAX_SUBSET_MENTIONS:
                    return SubsetPosterior(terms, seed, component)
    sampler = SamplePosterior(graph, seed, budget=budget)
    if graph.is_partition:
        sampler.terms = source.terms
    return sampler


class DefaultPosterior(Posterior):
    """The partition and trace of `proposal`, with the probabilities of `estimator`.

    The estimator runs when a probability or the diagnostics are first read. If the user gave
    `options` for the sampler, its samples are used whatever the graph's size.
    """

    def __init__(self, proposal: Posterior, options: Collection[str], budget: int | None) -> None:
        super().__init__(proposal.graph, proposal.seed)
        self.proposal, self._is_checked = proposal, {*options} <= {"trace"}
        self._is_estimator = proposal.method == "mcmc" and not self._is_checked
        self.method, self.variant, self.trace = proposal.method, proposal.variant, proposal.trace
        self._budget = budget

    @cached_property
    def terms(self) -> PartitionScore:
        return self.proposal.terms

    @cached_property
    def estimator(self) -> Posterior:
        estimator = (
            self.proposal if self._is_estimator else select_estimator(self.proposal, self._budget)
        )
        if isinstance(estimator, SamplePosterior):
            estimator.source = self.proposal
        return estimator.warn_unless_converged()

    @cached_property
    def state(self) -> dict[str, Hashable]:
        return super().state if self.graph.is_partition else self.estimator.state

    @property
    def log_z(self) -> float | None:
        return self.estimator.log_z

    @property
    def samples(self) -> list[Partition] | None:
        return self.estimator.samples

    @property
    def parameter_estimates(self) -> dict[str, float]:
        return self.proposal.parameter_estimates

    @cached_property
    def parameter_samples(self) -> dict[str, Floats]:
        return self.estimator.parameter_samples

    @cached_property
    def entity_counts(self) -> Floats:
        return self.estimator.entity_counts

    def top(self, count: int = 5) -> list[tuple[Partition, float]]:
        return self.estimator.top(count)

    def probability(self, question: Callable[[Any], Any]) -> float:
        return self.estimator.probability(question)

    def to_arviz(self) -> Any:
        return self.estimator.to_arviz()

    def _compute_diagnostics(self) -> dict[str, Any]:
        names = {"variant": self.variant, "probabilities": self.estimator.variant}
        return {"converged": True} | self.estimator.diagnostics | names

    def _best_labels(self) -> Ints:
        best = self.proposal.propose_partition()
        is_small = self.graph.is_partition and self.graph.n <= MAX_CHECKED_MENTIONS
        if self._is_checked and is_small and self.terms.is_additive and not self.graph.parameters:
            is_beaten = self.estimator.log_score > self.score(best) + 1e-9
            best = self.estimator.partition if is_beaten else best
        return np.asarray(best)

    def _compute_marginal(self, number: int) -> Floats:
        return self.estimator._compute_marginal(number)

    def _compute_pair_matrix(self) -> Floats | None:
        return self.estimator.pair_probabilities

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        return self.estimator._get_weighted_labels()
