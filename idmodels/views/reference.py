"""The truth that an approximation is drawn against. The engines find it; views only ask."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from idmodels.graph import FactorGraph, Template
from idmodels.graph.variables import Floats
from idmodels.inference import MessageTrace, Posterior, infer
from idmodels.inference.meanfield import MeanFieldTrace
from idmodels.partition import Partition

BeliefTrace = MessageTrace | MeanFieldTrace
T = TypeVar("T")
MAX_PROVEN = 150  # mentions up to which the integer programme is given a few seconds
MAX_SOLVED = 700  # mentions up to which a picture of a graph may find its partition
MAX_CLAMPED = 30  # variables up to which each state is clamped in turn, and the rest solved exactly


def try_inference(ask: Callable[[], T]) -> T | None:
    """What an engine gives, or None where it refuses."""
    try:
        return ask()
    except ValueError:
        return None


def find_exact_posterior(graph: FactorGraph) -> Posterior | None:
    """The true posterior, if it can be had in passing."""
    if graph.n > 14 or len(graph.variables) > 400:
        return None
    return try_inference(lambda: infer(graph, "exact"))


def find_best_partition(graph: FactorGraph) -> Partition | None:
    """Return the default partition, if it can be had in passing."""
    return try_inference(lambda: infer(graph).partition) if graph.n <= MAX_SOLVED else None


def find_optimum(graph: FactorGraph) -> tuple[float, bool] | None:
    """The best score that a partition can have, and whether that is proven or only a bound."""
    if exact := find_exact_posterior(graph):
        return exact.log_score, True
    proof = (
        try_inference(lambda: infer(graph, "ilp", time_limit=3)) if graph.n <= MAX_PROVEN else None
    )
    if proof is None:
        return None
    proven = proof.diagnostics["proven"]
    return proof.log_score if proven else proof.diagnostics["bound"], proven


def is_max_product(posterior: Posterior) -> bool:
    """Return True if the beliefs are max-marginals, which differ from the marginals."""
    return "max-product" in posterior.variant


def compute_exact_beliefs(trace: BeliefTrace, names: Sequence[str]) -> list[Floats] | None:
    """What these variables' beliefs would be if the engine were exact."""
    if isinstance(trace, MessageTrace) and trace.max_product:
        return _compute_max_marginals(trace, names)
    exact = find_exact_posterior(trace.graph)
    known = [p for name in names if (p := get_exact_marginal(exact, name)) is not None]
    return known if len(known) == len(names) else None


def _compute_max_marginals(trace: MessageTrace, variables: Sequence[str]) -> list[Floats] | None:
    """For each state, the potential of the best joint state that has it; normalised."""
    if len(trace.variables) > MAX_CLAMPED:
        return None
    own = {variable.name: trace.local(variable.name) for variable in trace.variables}
    plain = {name: f"x{k}" for k, name in enumerate(own)}
    with np.errstate(divide="ignore"):
        tables = [([name], np.log(p)) for name, p in own.items()]
    templates = [
        Template(f"f{k}", [tuple(plain[name] for name in scope)], table)
        for k, (scope, table) in enumerate([*tables, *((f.scope, f.table) for f in trace.factors)])
    ]
    graph = FactorGraph({plain[name]: len(p) for name, p in own.items()}, templates)

    def find_best_score(**observed: int) -> float:
        score = try_inference(lambda: infer(graph.condition(observed=observed), "exact").log_score)
        return -np.inf if score is None else score

    if (top := find_best_score()) == -np.inf:
        return None
    ratios = [
        np.exp([find_best_score(**{plain[name]: s}) - top for s in range(len(own[name]))])
        for name in variables
    ]
    return [ratio / ratio.sum() for ratio in ratios]


def get_exact_marginal(exact: Posterior | None, variable: str) -> Floats | None:
    """A variable's true distribution, if it is known."""
    return try_inference(lambda: exact.marginals.get(variable)) if exact else None
