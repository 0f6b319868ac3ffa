"""Inferring a graph's parameters: a chain alternates between them and the partition.

Each parameter is its prior's quantile at a standard normal score, so the prior on the scores is
N(0, 1) whatever the user chose. Slice sampling (Neal 2003) then updates a score given the
partition. One bracket width suits every prior, and no update is rejected.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from idmodels.graph import FactorGraph, OnEntities, OnPairs, Template
from idmodels.graph.closed_forms import ClosedForm
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.parameters import substitute_values
from idmodels.graph.partition_templates import OnPartition, list_sizes
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.conditional import compute_raw_score
from idmodels.inference.mcmc.chain import SWEEP_COUNT, Chain
from idmodels.inference.mcmc.metropolis import Output, Powers, Schedule
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.partition_score import PartitionScore
from idmodels.partition import Partition, renumber_labels

Scorer = Callable[[Mapping[str, Any]], Any]  # from the parameters' values to a score

BRACKET_WIDTH = 8.0
BATCH_SIZE = 14  # points that a closed form scores in one call
UPDATE_INTERVAL = 500  # steps, which cost about as much as an update of the parameters
FIXED_SWEEPS = 3  # at the initial values, as an extreme partition would make the values extreme


def draw_slice(
    score: float, log_likelihood: Callable[[Floats], Floats], batch_size: int, rng: Any
) -> float:
    """Return the next normal score after `score`, by slice sampling.

    Each rejected point shrinks the bracket toward `score`, whatever its density was. So the points
    are known in advance, and `batch_size` of them can be scored at once.
    """
    low = score - BRACKET_WIDTH * rng.random()
    high, threshold = low + BRACKET_WIDTH, None
    while high - low > 1e-12:
        points = [score] * (threshold is None)
        for uniform in rng.random(batch_size).tolist():
            points.append(low + (high - low) * uniform)
            low, high = (points[-1], high) if points[-1] < score else (low, points[-1])
        with np.errstate(all="ignore"):  # a value that underflows has the density NaN
            heights = (log_likelihood(np.array(points)) - np.square(points) / 2).tolist()
        if threshold is None:
            threshold, points = heights.pop(0) - rng.exponential(), points[1:]
        for point, height in zip(points, heights, strict=True):
            if height > threshold:
                return point
    return score


def check_parameters(graph: FactorGraph, space: StateSpace) -> None:
    """Raise UnsupportedGraphError if a parameter depends on more of the state than the labels."""
    for template in graph.templates if len(space.free) or space.target.is_joint else ():
        if template.parameters and (template.attributes or template.kind == "table"):
            raise UnsupportedGraphError(
                f"template {template.name!r} has parameters and reads attributes, which must then "
                "be summed out inside each entity; use hard agreement, and no on_variables on them"
            )


class ParameterChain(Chain):
    """A chain that updates each parameter after each sample, and between distant samples.

    Attributes
    ----------
    scores, values
        Each parameter's normal score, and its value.
    history
        For each sample of the last run, the values at which its partition was drawn.
    """

    def __init__(
        self, space: StateSpace, row: Ints, rng: np.random.Generator, powers: Powers
    ) -> None:
        super().__init__(space, row, rng, powers)
        self._template_space, self._parameters = space, space.terms.graph.parameters
        self._templates = [t for t in space.terms.graph.templates if t.parameters]
        self.scores, self.values = dict[str, float](), dict[str, Any]()
        for name, parameter in self._parameters.items():
            self.scores[name] = rng.uniform(-1, 1)
            self.values[name] = parameter.transform_scores(np.array([self.scores[name]])).item()
        self.space, self.history = space.with_parameters(self.values), np.zeros((0, 0))

    def run(
        self,
        schedule: Schedule,
        count: int,
        thin: int,
        betas: Sequence[float] | Floats = (1.0,),
        python_moves: Sequence[Any] = (),
        is_trace: bool = False,
    ) -> Output:
        sweep_length = max(len(schedule.sequence) // SWEEP_COUNT, 1)
        update_count, outputs, history = max(thin // max(sweep_length, UPDATE_INTERVAL), 1), [], []
        for _ in range(count):
            for _ in range(update_count):
                if self.position >= FIXED_SWEEPS * sweep_length:
                    self.update_parameters()
                output = super().run(schedule, 1, thin // update_count, betas, python_moves)
            outputs.append(output)
            history.append([*self.values.values()])
        self.history = np.array(history, dtype=float)
        rows, outcomes, kind_counts, update_counts, _ = zip(*outputs, strict=True)
        counts = np.sum(kind_counts, axis=0), np.sum(update_counts, axis=0)
        return Output(np.vstack(rows), np.concatenate(outcomes), *counts, is_trace)  # type: ignore[arg-type]

    def update_parameters(self) -> None:
        """Draw each parameter given the partition and the other parameters."""
        labels = renumber_labels(self.rows[0, : self.space.n])
        scorers = {template: _create_scorer(template, labels) for template in self._templates}
        for name in self._parameters:
            own = [template for template in self._templates if name in template.parameters]
            functions = [scorers[template] for template in own]
            if any(template.attributes or template.kind == "table" for template in own):
                functions = [partial(_score_graph, self._template_space.terms, labels)]
            is_closed = all(isinstance(template, ClosedForm) for template in own)
            self._update_parameter(name, functions, BATCH_SIZE if is_closed else None)
        self.space = self._template_space.with_parameters(self.values)

    def _update_parameter(self, name: str, scorers: list[Scorer], batch_size: int | None) -> None:
        """Update one parameter. With no `batch_size`, the `scorers` take one number at a time."""
        values: dict[float, Any] = {}

        def log_likelihood(scores: Floats) -> Floats:
            candidates = self._parameters[name].transform_scores(scores)
            values.update(zip(scores.tolist(), candidates.tolist(), strict=True))
            batches = [candidates] if batch_size else candidates.tolist()
            return np.hstack([sum(f(self.values | {name: x}) for f in scorers) for x in batches])

        self.scores[name] = draw_slice(self.scores[name], log_likelihood, batch_size or 1, self.rng)
        self.values[name] = values[self.scores[name]]


def _create_scorer(template: Template, labels: Ints) -> Scorer:
    """Return the `Scorer` of a template that reads no attribute, at `labels`."""
    if isinstance(template, ClosedForm):
        formula = template.create_formula(labels)
        return lambda values: formula(*substitute_values(template.arguments, values))

    def score_template(values: Mapping[str, Any]) -> float:
        fixed = template.with_parameters(values)
        if isinstance(fixed, OnPartition):
            return fixed.score_sizes(list_sizes(labels))
        if isinstance(fixed, OnEntities):
            return sum(map(float, map(fixed.score_entity, Partition(labels).clusters)))
        assert isinstance(fixed, OnPairs)
        return fixed.table[labels[fixed.ends[0]] == labels[fixed.ends[1]]].sum()

    return score_template


def _score_graph(terms: PartitionScore, labels: Ints, values: Mapping[str, Any]) -> float:
    return compute_raw_score(terms.with_parameters(values), labels)
