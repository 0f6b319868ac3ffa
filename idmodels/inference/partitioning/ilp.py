"""The best partition with a proof, by integer programming with cutting planes."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from idmodels.inference.partitioning.local import local_search
from idmodels.inference.partitioning.problem import Problem
from idmodels.inference.partitioning.separation import Cuts, Separation
from idmodels.inference.partitioning.signed import Edges, Labels, Weights
from idmodels.partition import renumber_labels

TOLERANCE = 1e-6
DENSE = 6  # edges a cut, on average, beyond which the interior-point method beats the simplex


class BoundedResult(NamedTuple):
    """The best partition found, and how far from the optimum it can be.

    Attributes
    ----------
    labels, score
        The partition, and the sum of the weights inside its entities.
    bound, gap
        No partition scores above `bound`, which is `score + gap`.
    proven
        Whether the gap is closed, to the solver's tolerance of about a millionth of a weight.
    """

    labels: Labels
    score: float
    bound: float
    gap: float
    proven: bool


def ilp(
    w: Weights, time_limit: float = 30.0, init: ArrayLike | None = None, hard: float = np.inf
) -> BoundedResult:
    """Prove which partition is best, or bound the best score when `time_limit` seconds are up.

    Each edge has a variable that is 1 if the partition disagrees with it: a positive edge cut, or a
    negative edge inside an entity. In a cycle with exactly one negative edge, some edge has to
    disagree; a triangle of this kind is a transitivity constraint. There are too many cycles to
    list, so we solve with some, add a few that the solution violates, and solve again with HiGHS:
    first in fractions, then in whole numbers.
    Every solution gives a bound, and the work ends when the bound meets the best known partition,
    which starts as that of `local_search`, with the same `w`, `init` and `hard`.

    >>> from scipy.sparse import csr_array
    >>> proof = ilp(csr_array([[0.0, 3, -4], [3, 0, 2], [-4, 2, 0]]))
    >>> proof.score, proof.bound, proof.proven
    (3.0, 3.0, True)
    """
    if not time_limit >= 0:
        raise ValueError(f"time_limit must be 0 or more seconds, not {time_limit}")
    _load_solver()
    deadline = time.monotonic() + time_limit
    problem = Problem(w, init, False, hard)
    labels = local_search(problem.w, init=None if init is None else problem.start).labels
    edges, gap = problem.edges, 0.0
    # No best partition needs to join two components of the positive edges: solve each alone.
    component = edges.label_components()
    within = edges.select_edges(edges.find_inner_edges(component))
    is_violated = (
        np.where(within.find_inner_edges(labels), -within.weight, within.weight).clip(0) / 2
    )
    disagreement = np.bincount(within.repeat_by_source(component), is_violated, problem.n)
    sizes = np.bincount(component, minlength=problem.n)
    order, ends = np.argsort(component, kind="stable"), sizes.cumsum()
    for c in sorted(np.flatnonzero(disagreement), key=lambda c: sizes[c]):
        if time.monotonic() >= deadline:
            gap += disagreement[c]
            continue
        nodes = order[ends[c] - sizes[c] : ends[c]]
        solved, unproven = _solve_component(
            problem.w[nodes][:, nodes], renumber_labels(labels[nodes]), deadline
        )
        labels[nodes] = nodes[solved]
        gap += unproven
    labels = labels[problem.node]
    score = Edges.from_matrix(w).score(labels)
    return BoundedResult(labels, score, float(score + gap), float(gap), bool(gap == 0))


@cache
def _load_solver() -> None:
    """Compile the kernels and load the solver, so that neither counts against a time limit."""
    ring = np.roll(np.diag([1.0, 1, 1, -1]), 1, axis=1)
    w = Weights(ring + ring.T)
    _solve_component(w, local_search(w).labels, time.monotonic() + 3600)


def _solve_component(w: Weights, labels: Labels, deadline: float) -> tuple[Labels, float]:
    """The best labels found for one component, and the gap that is left."""
    separation = Separation(w, deadline)
    size, is_violated = np.abs(separation.weight), separation.find_disagreements(labels)
    known = size[is_violated].sum()
    # No best partition gives up an edge that outweighs all the known disagreement. Capping such
    # costs, and scaling them all, keeps extreme weights from swamping the solver's tolerances.
    unit = min(max(np.median(size), 1e-6 * known), known)
    cost, tolerance = np.minimum(size, 2 * known) / unit, TOLERANCE * unit
    cuts, lower_bound = separation.find_triangles(np.zeros(len(size)), is_violated)
    integral = False
    while known - lower_bound > tolerance and time.monotonic() < deadline:
        x, bound = _solve_relaxation(cuts, cost, integral, deadline)
        progress, lower_bound = bound * unit - lower_bound, max(lower_bound, bound * unit)
        if x is None or known - lower_bound <= tolerance:
            break
        kept = Edges.from_matrix(
            separation.build_graph(x < 0.5, separation.weight)
        ).label_components()
        rounded = local_search(w, len(cuts.lower_bounds), kept).labels
        if size[separation.find_disagreements(rounded)].sum() < known:
            labels, is_violated = rounded, separation.find_disagreements(rounded)
            known = size[is_violated].sum()

        new = separation.find_triangles(x, is_violated)[0]
        if len(new.lower_bounds) < len(labels):
            new = Cuts.stack(new, separation.find_cycles(x))
        if (
            not integral
        ):  # fractions are much quicker to solve for, so use them while they raise the bound
            new = Cuts.stack(new, separation.find_stars(x))
            stalled = progress < 0.02 * (known - lower_bound)
            integral = stalled and len(new.lower_bounds) < len(labels)
            cuts = cuts if stalled else cuts.select_tight(x)
        cuts = Cuts.stack(cuts, new)
    return labels, known - lower_bound if known - lower_bound > tolerance else 0.0


def _solve_relaxation(
    cuts: Cuts, cost: NDArray, integral: bool, deadline: float
) -> tuple[NDArray | None, float]:
    """The cheapest `x` that meets the cuts, or None if time ran out, and a bound on its cost."""
    from scipy.optimize import linprog

    x, used = np.zeros(len(cost)), np.unique(cuts.matrix.indices)
    if not len(used):
        return x, 0.0
    dense = cuts.matrix.nnz > DENSE * len(cuts.lower_bounds) and not integral
    options = {"time_limit": max(deadline - time.monotonic(), 1e-3), "presolve": bool(integral)}
    result = _run_interruptibly(
        lambda: linprog(
            cost[used],
            -cuts.matrix[:, used],
            -cuts.lower_bounds,
            bounds=(0, 1),
            method="highs-ipm" if dense else "highs",
            integrality=int(integral),
            options=options | {"mip_rel_gap": 0},
        )
    )
    if not result.success:
        return None, (result.get("mip_dual_bound") or 0.0) * integral
    x[used] = result.x.round() if integral else result.x.clip(0, 1)
    return x, result.fun


def _run_interruptibly(work: Callable[[], Any]) -> Any:
    """Wait for work that ignores Ctrl-C. If interrupted, it runs out its time in the background."""
    future: Future = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([future], timeout=0.2).done:  # on Windows an endless wait ignores Ctrl-C too
        pass
    return future.result()
