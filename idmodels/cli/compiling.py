"""Compiling the engines before they are needed. numba uses one core, so two processes share it."""

import gc
from collections.abc import Callable
from typing import Any

import idmodels as idm
from idmodels._parallel import parallel_map
from idmodels.cli.console import print_note


def compile_all_kernels() -> None:
    """Run each engine once on a small problem, so that numba compiles it and keeps the result."""
    print_note("Compiling the engines. The first time, this can take a minute.")
    _run_jobs([_compile_sampler, _compile_comparison, _compile_search, _compile_inference])


def compile_comparison_kernels() -> None:
    """Compile what a comparison runs, unless that has been done."""
    from idmodels._kernel import needs_compiling
    from idmodels.inference.mcmc.metropolis import run_chain

    if needs_compiling(run_chain):
        print_note("Compiling the engines. This is needed once after each install.")
        _run_jobs([_compile_sampler, _compile_comparison])


def _run_jobs(jobs: list[Callable[[], None]]) -> None:
    parallel_map(_run_job, jobs, n_jobs=2, batch_size=1)


def _run_job(job: Callable[[], None]) -> None:
    gc.set_threshold(100_000)  # the compiler allocates many objects, and frees few
    job()


def _compile_sampler() -> None:
    idm.infer(idm.entity_graph([[0, 1], [1, 0]]), "mcmc", moves="gibbs", samples=8)


def _compile_comparison() -> None:
    repr(idm.compare(idm.story(), ["model2", "model3"]))


def _compile_search() -> None:
    import pandas as pd

    graph = idm.Model3.pretrained().graph(idm.story())
    for algorithm in ("greedy", "pivot", "bansal", "local"):
        _solve_graph(graph, "search", algorithm=algorithm, trace=True)
    _solve_graph(graph, "ilp")
    table = idm.Document.from_table(pd.DataFrame({"name": ["Ann Lee", "Anne Lee", "Bo Ek", "Bo"]}))
    repr(idm.compare(table, ["model3"]))


def _compile_inference() -> None:
    import numpy as np

    second, third = map(idm.puzzle("three-ways").graph, (2, 3))
    for graph in (second, third):
        _solve_graph(graph, "exact")
        _solve_graph(graph, "bp", trace=True)
        _solve_graph(graph, "bp", max_product=True)
    for method in ("bp", "exact"):
        _solve_graph(second.without("transitivity"), method)
    _solve_graph(idm.pair_graph(np.ones((30, 30))), "bp")  # in single precision


def _solve_graph(graph: Any, method: str, **options: Any) -> Any:
    posterior = idm.infer(graph, method, **options)
    counts = posterior.entity_counts if method == "exact" and graph.is_partition else None
    return posterior.partition, posterior.pair_probabilities, posterior.diagnostics, counts
