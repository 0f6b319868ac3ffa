"""Loopy belief propagation on a factor graph."""

from typing import Any

import numpy as np

from idmodels._parallel import cached_property
from idmodels.graph import EntityGraph, FactorGraph
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.consistency import find_allowed_states
from idmodels.inference.bp.decimation import decimate_network
from idmodels.inference.bp.pairs import compute_label_pairs, compute_pair_matrix, get_entry_beliefs
from idmodels.inference.bp.propagation import Propagation, Settings
from idmodels.inference.bp.trace import MessageTrace
from idmodels.inference.bp.wiring import Wiring, build_plain_network, require_fixed_structure
from idmodels.inference.decoding import decode_beliefs
from idmodels.inference.options import require_integer
from idmodels.inference.posterior import Posterior

MAX_TRIANGLES = 700_000  # all those of 160 mentions


class BeliefPosterior(Posterior):
    """Loopy belief propagation: exact on a tree, and an approximation elsewhere.

    Parameters
    ----------
    reweight
        Run tree-reweighted BP. Once that has converged, `log_z` is an upper bound.
    damping
        The share of its old logarithm that a message keeps. Default: 0.5, or 0 on a tree.
    iterations, tolerance
        Stop after this many iterations, or when no probability moves by more than `tolerance`.
    schedule
        "parallel": all factors send at once. "sequential": each receives from those before it.
    max_product
        Pass maxima instead of sums. The marginals are then normalised max-marginals.
    polish
        Improve the partition that is decoded from the beliefs by moves that raise its score.
    max_triangles
        Beyond this many, keep only the triangles on each mention's strongest links.
    trace
        Record the messages.
    """

    method = "bp"

    def __init__(
        self,
        graph: FactorGraph,
        seed: int = 0,
        *,
        reweight: bool = False,
        damping: float | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        schedule: str = "parallel",
        max_product: bool = False,
        polish: bool = True,
        max_triangles: int = MAX_TRIANGLES,
        trace: bool = False,
    ) -> None:
        super().__init__(graph, seed)
        require_fixed_structure(graph, "BP")
        _validate_options(damping, iterations, tolerance, schedule)
        self._polish, self._has_fixed_length = polish, iterations is not None
        w = self.terms.w if graph.variables.n else None
        self._wiring = wiring = Wiring(graph, w, max_triangles or MAX_TRIANGLES)
        self.numbers, network = wiring.numbers, wiring.network
        allowed = find_allowed_states(network)
        if network.is_tree:
            settings = Settings.for_tree(network)
        else:  # a capped message could be outvoted, so apply the hard constraints first
            network, count = network.restrict(allowed), 5_000 if reweight else 600
            settings = Settings(
                0.5, count if wiring.is_complete else 100, 1e-6 if reweight else 1e-5
            )
        given: dict[str, Any] = {
            "damping": damping,
            "iterations": iterations,
            "tolerance": tolerance,
        }
        settings = settings._replace(
            maximize=max_product,
            sequential=schedule == "sequential",
            reweight=reweight,
            **{name: value for name, value in given.items() if value is not None},
        )
        product = "max-product" if max_product else "sum-product"
        self.variant = f"{'tree-reweighted' if reweight else 'loopy'} BP ({product})"
        self.propagation = run = Propagation(network, settings)
        if trace:
            self.trace = MessageTrace(self, run)
        run.run(self.trace.record if trace else None)
        self._known_diagnostics = {
            "converged": run.converged,
            "settled": run.converged,
            "approximate": not network.is_tree,
            "tree": network.is_tree,
            "damping": settings.damping,
            "schedule": schedule,
            "iterations": len(run.changes),
            "change": run.changes[-1] if run.changes else 0.0,
            "changes": np.array(run.changes),
            "triangles": wiring.triangle_count,
            "triangles_skipped": wiring.skipped_count,
        }

    @property
    def warning(self) -> str | None:
        if self.propagation.converged or self._has_fixed_length:
            return None
        changes = self.propagation.changes
        return (
            f"BP found no fixed point in {len(changes)} iterations: the last changed a belief by "
            f"{changes[-1]:.2g}; raise `damping` or `iterations`"
        )

    @property
    def log_z(self) -> float | None:
        is_known = self._wiring.is_complete and not self.propagation.settings.maximize
        return self.propagation.log_z if is_known else None

    @cached_property
    def _beliefs(self) -> Floats:
        return self.propagation.compute_probabilities()

    def _compute_marginal(self, number: int) -> Floats:
        pairs = self.graph.nodes.pairs
        if self._wiring.is_complete or number >= len(pairs) or number in self._wiring.link_numbers:
            return self.propagation.marginal(int(self.numbers.searchsorted(number)))
        p = np.asarray(self.pair_probabilities)[pairs.get_mentions(number)]
        return np.array([1 - p, p])

    def _compute_pair_matrix(self) -> Floats:
        if not isinstance(self.graph, EntityGraph):
            return compute_pair_matrix(self._wiring, self._beliefs)
        n, size = self.graph.n, self.graph.size
        return compute_label_pairs(self._beliefs[: n * size].reshape(n, size), self.propagation)

    def _best_labels(self) -> Ints:
        p = None if self._wiring.w is None else get_entry_beliefs(self._wiring, self._beliefs)
        return decode_beliefs(self, p, self._polish)

    def _find_best_state_indices(self) -> Ints:
        return decimate_network(build_plain_network(self.graph))


def _validate_options(
    damping: float | None, iterations: int | None, tolerance: float | None, schedule: str
) -> None:
    if schedule not in ("parallel", "sequential"):
        raise ValueError(f'schedule must be "parallel" or "sequential", not {schedule!r}')
    if damping is not None and not 0 <= damping < 1:
        raise ValueError(f"damping must be at least 0 and below 1, not {damping}")
    if tolerance is not None and not tolerance >= 0:
        raise ValueError(f"tolerance must be 0 or more, not {tolerance}")
    require_integer(0, iterations=iterations)
