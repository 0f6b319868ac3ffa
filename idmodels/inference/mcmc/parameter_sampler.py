"""The sampler's posterior for a graph that has parameters."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.expectation import compute_column_probabilities
from idmodels.inference.mcmc.convergence import compute_effective_samples, compute_r_hat
from idmodels.inference.mcmc.parameters import check_parameters
from idmodels.inference.mcmc.runs import Runs
from idmodels.inference.mcmc.sampler import SamplePosterior
from idmodels.inference.mcmc.settings import SamplerSettings
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.partition_score import PartitionScore, build_membership
from idmodels.inference.queries import JointTable, expand_table
from idmodels.partition import renumber_labels

PILOT_CHAINS, PILOT_SAMPLES, PILOT_BURN_IN = 2, 5, 15  # the samples and sweeps are each chain's


class ParameterPosterior(SamplePosterior):
    """The joint posterior of a partition and the graph's parameters.

    The samples and all probabilities average over the parameters. `partition`, `score` and the
    trace are at the `parameter_estimates`, which come from a short pilot run.
    """

    @cached_property
    def runs(self) -> Runs:
        return Runs(self._template_space, self.settings, self.seed)

    @cached_property
    def terms(self) -> PartitionScore:
        return self._template_space.terms.with_parameters(self.parameter_estimates)

    @cached_property
    def space(self) -> StateSpace:
        return self._template_space.with_parameters(self.parameter_estimates)

    @property
    def parameter_estimates(self) -> dict[str, float]:
        return self._pilot[0]

    @cached_property
    def parameter_samples(self) -> dict[str, Floats]:
        columns = self.draws.values[self.draws.is_feasible].T
        return dict(zip(self.graph.parameters, columns, strict=True))

    @cached_property
    def _template_space(self) -> StateSpace:
        if not self.graph.is_partition or not self.graph.n:
            raise UnsupportedGraphError(
                f"the parameters {[*self.graph.parameters]} need a graph of partitions of mentions"
            )
        space = StateSpace(PartitionScore(self.graph), self.settings.omit == "values")
        check_parameters(self.graph, space)
        return space

    @cached_property
    def _pilot(self) -> tuple[dict[str, float], Ints]:
        """The median values and the last partition of the best of a few short chains."""
        chain_count = 1 if self._template_space.is_large_mixture else PILOT_CHAINS
        settings = SamplerSettings(chain_count * PILOT_SAMPLES, chain_count, None, PILOT_BURN_IN)
        draws = Runs(self._template_space, settings, self.seed + 1).draw_until_converged()
        best = draws.scores.mean(axis=1).argmax()
        medians = np.median(draws.values[best], axis=0).tolist()
        labels = draws.rows[best, -1, : self.graph.n].astype(np.int64)
        return self._name_values(medians), labels

    def _name_values(self, values: Sequence[float]) -> dict[str, float]:
        """Return `values` by name. One from a list of integers is an integer again."""
        pairs = zip(self.graph.parameters.items(), values, strict=True)
        return {name: type(parameter.median)(x) for (name, parameter), x in pairs}

    def _get_annealing_start(self) -> Ints:
        return self._pilot[1]

    def _compute_diagnostics(self) -> dict[str, Any]:
        values, parameters = self.draws.values, {}
        is_long = values.shape[1] >= 8
        for k, (name, samples) in enumerate(self.parameter_samples.items()):
            own = values[..., k : k + 1]
            parameters[name] = {
                "mean": float(samples.mean()),
                "std": float(samples.std()),
                "r_hat": compute_r_hat(own).item() if is_long else np.inf,
                "ess": compute_effective_samples(own).item() if is_long else 1.0,
            }
        return super()._compute_diagnostics() | {"parameters": parameters}

    def _get_draws(self) -> tuple[Ints, dict[str, Any], dict[str, Floats]]:
        labels, states, statistics = super()._get_draws()
        values = dict(zip(self.graph.parameters, np.moveaxis(self.draws.values, 2, 0), strict=True))
        return labels, states | values, statistics

    # An attribute's distribution in an entity can depend on the parameters too.

    @property
    def _has_attribute_parameters(self) -> bool:
        return any(t.parameters and t.attributes for t in self.graph.templates)

    def _iterate_samples(self) -> Iterator[tuple[PartitionScore, Ints]]:
        """Yield the score at each sample's values, and its labels."""
        at_values, rows = self._template_space.terms.with_parameters, self._get_weighted_labels()[0]
        for labels, values in zip(rows, self.draws.values[self.draws.is_feasible], strict=True):
            yield at_values(self._name_values(values)), renumber_labels(labels)

    @cached_property
    def _columns(self) -> Floats:
        if not self._has_attribute_parameters:
            return super()._columns
        each = (
            compute_column_probabilities(terms, build_membership(labels))[labels]
            for terms, labels in self._iterate_samples()
        )
        return np.mean([*each], axis=0)

    def _get_joint_table(self, numbers: Sequence[int]) -> JointTable:
        if not self._has_attribute_parameters or not numbers:
            return super()._get_joint_table(numbers)
        share = np.full(1, 1 / len(self._rows))
        tables = (
            expand_table(terms, JointTable(labels[None], labels[None, :0], share), [], numbers)
            for terms, labels in self._iterate_samples()
        )
        return JointTable(*map(np.concatenate, zip(*tables, strict=True)))
