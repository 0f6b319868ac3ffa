"""One system's part in a comparison."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np

from idmodels.corpus import Document
from idmodels.evaluation.comparison.scorecard import Ablations
from idmodels.evaluation.comparison.settings import Settings
from idmodels.graph import FactorGraph, UnsupportedGraphError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference import (
    PROPOSAL_OPTIONS,
    ConvergenceWarning,
    Posterior,
    Trace,
    infer,
    select_engine,
)
from idmodels.inference.ancestral import factorize_antecedents
from idmodels.inference.preview import create_preview
from idmodels.metrics import Scores, score
from idmodels.models import Model, System
from idmodels.partition import Partition

EXACT_UP_TO, QUICK_EXACT_UP_TO = 14, 9  # mentions at which an answer is checked against the truth
BUDGET = 1_500_000  # proposals for each model's probabilities: a picture should not take long
SHORT_RUN = 24_000  # proposals of the sampler that is measured against those probabilities
MAX_MATRIX = 2_000  # mentions up to which every pair's probability is computed


@dataclass(eq=False)
class Answer:
    """What one system returned. Each quantity is computed when it is first read.

    Parameters
    ----------
    name
        What files and reports call the document.

    Attributes
    ----------
    given
        The graph to solve. A baseline has none.
    seconds
        From the document to `partition`. The first system to need the features pays for them.
    start
        Its partition at nearby settings. If given, it computes only a preview from there.
    remarks
        Why the system did not follow a setting, and whether its sampler ran out of budget.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.compare(idm.puzzle("bonus"))["Model 2"].partition
    Partition({0}, {1})
    """

    name: str
    model: System
    document: Document
    given: FactorGraph | None
    settings: Settings
    seconds: float = 0.0
    remarks: list[str] = field(default_factory=list)
    start: Partition | None = None

    @property
    def conditional(self) -> bool:
        """True for a model, which scores whole partitions, and False for a baseline."""
        return self.given is not None

    @property
    def graph(self) -> FactorGraph:
        """The graph that it solved."""
        return self.given or self.posterior.graph

    @property
    def note(self) -> str:
        """All its `remarks`, or ""."""
        return "; ".join(self.remarks)

    @property
    def transitive(self) -> bool:
        """True if every state of its graph is a partition."""
        return self.given is None or self.given.is_partition

    @property
    def has_partition_scores(self) -> bool:
        """True if it scores every partition, and no other state."""
        return self.conditional and self.transitive

    @cached_property
    def ablations(self) -> Ablations:
        """Its score, with and without each template."""
        return Ablations(self.posterior.terms)

    @cached_property
    def posterior(self) -> Posterior:
        """By the requested engine; if that refuses the graph, by its own, with a remark."""
        start, graph, requested = time.perf_counter(), self.given, self.settings.method
        if graph is None:
            posterior = self.model.infer(self.document, seed=self.settings.seed)
        elif self._preview:
            posterior = self._preview
        else:
            own = None if graph.is_partition else "bp"
            try:
                posterior = self._run_engine(requested or own)
            except UnsupportedGraphError as refusal:
                if requested in (None, own):
                    raise
                posterior = self._run_engine(own)
                self.remarks.append(str(refusal))
        _ = posterior.partition if self.transitive else posterior.state
        self.seconds += time.perf_counter() - start
        return posterior

    @cached_property
    def partition(self) -> Partition:
        """The best partition. Without transitivity, the components of the best state."""
        if self.transitive:
            return self.posterior.partition
        from scipy.sparse.csgraph import connected_components

        return Partition(connected_components(self._links, directed=False)[1])

    def links(self, mentions: Any) -> Ints:
        """The table of which of these mentions it puts together."""
        mentions = np.array(mentions, dtype=np.int64)
        if not self.transitive:
            return self._links[np.ix_(mentions, mentions)]
        labels = np.asarray(self.partition)[mentions]
        return labels[:, None] == labels

    def is_linked(self, i: int, j: int) -> bool:
        """Return True if it puts mentions `i` and `j` together."""
        return self.partition.together(i, j) if self.transitive else bool(self._links[i, j])

    @cached_property
    def contradictions(self) -> list[tuple[int, int, int]]:
        """For each pair i, k that it parts but links through another mention j: ``(i, j, k)``."""
        if self.transitive:
            return []
        links = self._links
        broken = np.argwhere(np.triu((1.0 * links @ links > 0) & ~links)).tolist()
        return [(i, int((links[i] & links[k]).argmax()), k) for i, k in broken]

    @cached_property
    def probabilistic(self) -> Posterior:
        """The posterior behind `pair_probabilities`. A named search has none of its own."""
        if (
            self._preview
            or not self.conditional
            or self.settings.method not in (None, "search", "ilp")
        ):
            return self.posterior
        if not self.transitive:
            return self._run_engine("bp")
        if self.settings.options.get("mcmc") or (
            self.settings.quick and self.graph.n > QUICK_EXACT_UP_TO
        ):
            return self._run_engine("mcmc")
        with self._record_warnings():
            return (
                infer(self.graph, seed=self.settings.seed, budget=BUDGET).estimator
                if self.settings.method
                else self.posterior.estimator
            )

    @cached_property
    def pair_probabilities(self) -> Floats | None:
        """The n by n probabilities, or None for a very large document."""
        with self._record_warnings():
            return self.probabilistic.pair_probabilities if self.graph.n <= MAX_MATRIX else None

    @cached_property
    def converged(self) -> bool:
        """False if its engine says that its probabilities cannot be trusted."""
        with self._record_warnings():
            return self.probabilistic.diagnostics.get("converged") is not False

    @cached_property
    def exact(self) -> Posterior | None:
        """The true posterior of the same graph, if it is small enough to compute quickly."""
        limit = QUICK_EXACT_UP_TO if self.settings.quick else EXACT_UP_TO
        if self.conditional and self.graph.n > limit:
            return self.posterior if self.engine == "exact" else None
        if self.probabilistic.method == "exact":
            return self.probabilistic
        if not self.conditional:
            return None
        if self.graph.n > 5 and not (self.transitive and self.posterior.terms.is_additive):
            return None
        try:
            return infer(self.graph, "exact")
        except UnsupportedGraphError:
            return None

    @cached_property
    def error(self) -> float | None:
        """The furthest that a pair's probability is from the exact one, where that is known."""
        if self.exact is None or self.pair_probabilities is None:
            return None
        truth = np.asarray(self.exact.pair_probabilities)
        return float(np.abs(self.pair_probabilities - truth).max(initial=0))

    @property
    def engine(self) -> str:
        """The requested engine if it ran, and else the paper's for this model."""
        return self.posterior.method

    @cached_property
    def engine_error(self) -> float | None:
        """The furthest that `engine` alone is from `pair_probabilities`, on any pair.

        The sampler makes `SHORT_RUN` proposals, and a search gives each pair 0 or 1. None if the
        probabilities are that engine's own.
        """
        is_own = self.settings.method == self.engine == self.probabilistic.method
        if is_own or not self.has_partition_scores or self.pair_probabilities is None:
            return None
        if self.engine == "mcmc":
            options = {"samples": 400, "chains": 2, "thin": SHORT_RUN // 400, "burn_in": 10}
            estimate = self._run_engine("mcmc", tempering=False, **options).pair_probabilities
        else:
            estimate = getattr(self.posterior, "proposal", self.posterior).pair_probabilities
        if estimate is None or self.engine == "search":
            estimate = 1.0 * self.partition.matrix()
        return float(np.abs(estimate - self.pair_probabilities).max(initial=0))

    @property
    def has_stepper(self) -> bool:
        """Return True if `engine` can record its steps."""
        return self.conditional and self.engine not in ("exact", "ilp")

    def describe_engine(self) -> str:
        """Return what `engine_error` measures."""
        variant = self.posterior.variant
        name = variant[0].upper() + variant[1:]
        if self.engine == "mcmc":
            return f"{name}, after {SHORT_RUN:,} proposals,"
        return f"{name}, with its one partition," if self.engine in ("search", "ilp") else name

    def record_trace(self, is_brief: bool = False) -> Trace:
        """Run `engine` again on the same graph, and return its steps, or only the first few."""
        options: dict[str, dict[str, Any]] = {
            "mcmc": {
                "trace": 60 if is_brief else True,
                "samples": 16,
                "chains": 2,
                "tempering": False,
            },
            "bp": PROPOSAL_OPTIONS["bp"]
            | {"trace": True}
            | ({"iterations": 6} if is_brief else {}),
        }
        return self._run_engine(self.engine, **options.get(self.engine, {"trace": True})).trace

    @cached_property
    def scores(self) -> Scores | None:
        """Against the document's labels, if it has them."""
        return None if self.document.gold is None else score(self.document.gold, self.partition)

    def summary(self) -> dict[str, Any]:
        """Its row in the comparison's table."""
        row = {"inference": self.posterior.variant, "entities": len(self.partition.clusters)}
        if self.scores is not None:
            row |= {"MUC": self.scores["muc"].f1, "B3": self.scores["bcub"].f1}
            row |= {"CEAF-e": self.scores["ceafe"].f1, "CoNLL": self.scores["conll"].f1}
        if self.error is not None:
            row["error"] = self.error
        return row | {"seconds": self.seconds}

    @cached_property
    def _preview(self) -> Posterior | None:
        if not self.start or not self.has_partition_scores or self.graph.n <= QUICK_EXACT_UP_TO:
            return None
        return create_preview(self.graph, self.start, self.settings.seed)

    @cached_property
    def _links(self) -> Ints:
        """The pair nodes of the best joint state."""
        pairs, state = self.graph.nodes.pairs, self.posterior.state
        links = np.eye(self.graph.n, dtype=bool)
        for i, j in np.transpose(pairs.get_mentions(np.arange(len(pairs)))).tolist():
            links[i, j] = links[j, i] = state[f"same[{i},{j}]"]
        return links

    def _run_engine(self, method: str | None, **overrides: Any) -> Posterior:
        own = getattr(self.model, "method", None) or select_engine(self.graph)
        own = "search" if factorize_antecedents(self.graph) else own
        options = _get_engine_options(self.settings, method or own, self.graph.n) | overrides
        options = options if method else {"budget": BUDGET} | options
        with self._record_warnings():
            return cast(Model, self.model).infer_graph(
                self.graph, method, self.settings.seed, **options
            )

    @contextmanager
    def _record_warnings(self) -> Iterator[None]:
        """Turn a sampler's warning into a remark, and pass any other on."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            yield
        for w in caught:
            if w.category is ConvergenceWarning:
                self.remarks.append(f"{self.name} did not converge, so its probabilities are rough")
            else:
                warnings.warn_explicit(w.message, w.category, w.filename, w.lineno)


def _get_engine_options(settings: Settings, method: str, n: int) -> dict[str, Any]:
    samples = max(100, min(1000, 8_000 // max(n, 1)))
    quick: dict[str, dict[str, Any]] = {
        "mcmc": {"samples": samples, "chains": 2, "thin": max(n, 1), "tempering": False},
        "bp": {"iterations": 40},
        "ilp": {"time_limit": 0.3},
    }
    return (quick.get(method, {}) if settings.quick else {}) | dict(
        settings.options.get(method, {})
    )
