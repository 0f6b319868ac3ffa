"""From a factor graph to a posterior. Each file has one algorithm, and none reads text."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from idmodels.graph import EntityGraph, FactorGraph, constraints
from idmodels.inference.ancestral import AncestralPosterior, factorize_antecedents
from idmodels.inference.bp.engine import BeliefPosterior
from idmodels.inference.bp.trace import MessageTrace
from idmodels.inference.default import DefaultPosterior, select_estimator
from idmodels.inference.exact import infer_exactly
from idmodels.inference.mcmc.check import check_move
from idmodels.inference.mcmc.parameter_sampler import ParameterPosterior
from idmodels.inference.mcmc.sampler import SamplePosterior
from idmodels.inference.mcmc.trace import ProposalTrace
from idmodels.inference.meanfield import MeanFieldPosterior
from idmodels.inference.posterior import ConvergenceWarning, Posterior
from idmodels.inference.search import (
    VARIANTS,
    IntegerProgramPosterior,
    SearchPosterior,
    SearchTrace,
)
from idmodels.inference.smc import ParticlePosterior, SeatingTrace
from idmodels.inference.trace import Trace

__all__ = [
    "ENGINES", "ConvergenceWarning", "DefaultPosterior", "MessageTrace", "Posterior",
    "ProposalTrace", "SearchTrace", "SeatingTrace", "Trace", "check_move", "infer",
    "infer_by_default", "select_engine", "select_estimator",
]  # fmt: skip

ENGINES: dict[str, Callable[..., Posterior]] = {
    "exact": infer_exactly,
    "bp": BeliefPosterior,
    "meanfield": MeanFieldPosterior,
    "mcmc": SamplePosterior,
    "smc": ParticlePosterior,
    "search": SearchPosterior,
    "ilp": IntegerProgramPosterior,
}
PROPOSAL_OPTIONS = {"bp": {"iterations": 30, "tolerance": 1e-3, "max_triangles": 20_000}}


def infer(
    graph: FactorGraph, method: str | None = None, seed: int = 0, **options: Any
) -> Posterior:
    """Run one engine on a graph.

    Parameters
    ----------
    graph
        A model's ``graph(doc)``, or one that you built.
    method
        "exact", "mcmc", "smc", "bp", "meanfield", "search" or "ilp". By default the paper's engine
        finds the partition, and the probabilities are exact or sampled.
    seed
        The same seed gives the same result.
    options
        Those of the engine: see the manual's page on inference, or
        ``help(idmodels.inference.ENGINES[method])``. With no `method`, `budget` is that of the
        sampler, if one runs.

    Returns
    -------
    Posterior
        Each of its quantities is computed when it is first read.

    Examples
    --------
    >>> import idmodels as idm
    >>> graph = idm.pair_graph([[0, 2, -4], [2, 0, 1], [-4, 1, 0]])
    >>> idm.infer(graph, "search").partition
    Partition({0, 1}, {2})
    >>> idm.infer(graph).marginals["same[0,1]"].round(2)
    array([0.33, 0.67])
    """
    if not isinstance(graph, FactorGraph):
        raise ValueError(
            f"infer takes a FactorGraph, not {type(graph).__name__}; "
            "build one with pair_graph, entity_graph or model.graph(doc)"
        )
    if method is None:
        return infer_by_default(graph, None, seed, **options)
    if terms := factorize_antecedents(graph):
        return AncestralPosterior(terms, seed, partial(infer, method=method, seed=seed, **options))
    return _create_posterior(graph, method, seed, options).warn_unless_converged()


def infer_by_default(
    graph: FactorGraph, method: str | None, seed: int, budget: int | None = None, **options: Any
) -> Posterior:
    """Return a `DefaultPosterior` whose partition is from `method`, or from the paper's engine."""
    if terms := factorize_antecedents(graph):
        return AncestralPosterior(terms, seed, partial(infer, seed=seed, budget=budget, **options))
    if not graph.is_partition and not options and not graph.parameters:
        constraints.check_evidence(graph)
        return select_estimator(Posterior(graph, seed), budget).warn_unless_converged()
    method = "mcmc" if graph.parameters else method or select_engine(graph)
    defaults = {"budget": budget} if method == "mcmc" else PROPOSAL_OPTIONS.get(method, {})
    return DefaultPosterior(
        _create_posterior(graph, method, seed, defaults | options), options, budget
    )


def select_engine(graph: FactorGraph) -> str:
    """Return the paper's engine: sampling for Model 1, search for Model 3, and else BP."""
    if isinstance(graph, EntityGraph) or graph.parameters:
        return "mcmc"
    return "search" if graph.is_partition and not graph.nodes.attributes else "bp"


def _create_posterior(graph: FactorGraph, method: str, seed: int, options: Any) -> Posterior:
    if method not in ENGINES:
        raise ValueError(
            f"unknown method {method!r}; choose from {list(ENGINES)}. The search's variants "
            f'{list(VARIANTS)} are chosen as in infer(graph, "search", algorithm="greedy")'
        )
    known = list(inspect.signature(ENGINES[method]).parameters)[2:] if options else []
    if unknown := sorted(options.keys() - known):
        raise ValueError(f'method "{method}" has no option {unknown[0]!r}; it has {known}')
    constraints.check_evidence(graph)
    if graph.parameters and method == "mcmc":
        return ParameterPosterior(graph, seed, **options)
    graph.check_fixed(f'method "{method}"')
    return ENGINES[method](graph, seed, **options)
