"""Mean field: the best distribution q in which the variables are independent.

    log Z  >=  E_q[score] + entropy of q                    for any q
    q(x_v)  ∝  exp( E_q[score | x_v] )                      raises that bound as far as v can

A state that could break a hard table has an expected score of -inf, so it gets no probability.
One q covers one mode. We ascend from several starts and mix the results, which has a bound too.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import EntityGraph, FactorGraph, Variable
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp import consistency, wiring
from idmodels.inference.bp.network import Network
from idmodels.inference.decoding import decode_beliefs
from idmodels.inference.logspace import normalize
from idmodels.inference.options import require_integer
from idmodels.inference.packing import PackedHits, pack_hits
from idmodels.inference.polishing import find_best_joint_state, polish_partition
from idmodels.inference.posterior import Posterior
from idmodels.inference.trace import MAX_NUMBERS, Trace

if TYPE_CHECKING:
    import pandas as pd

PENALTIES = 2.0 ** np.arange(-1, 12)  # what breaking a hard table costs, while a start is sought


class Edges(NamedTuple):
    """Variable v's edges are ``edge[start[v]:start[v + 1]]``; edge e is of factor ``hit[e]``."""

    start: Ints
    edge: Ints
    hit: Ints


@jit(cache=True, allocates=True)
def update_variables(
    q: Floats, local: Floats, first: Ints, hits: PackedHits, edges: Edges, lowest: float
) -> None:
    """Update each variable in turn. Its states start at ``first[v]``; -inf counts as `lowest`."""
    for v in range(len(first) - 1):
        expected = local[first[v] : first[v + 1]].copy()
        for e in edges.edge[edges.start[v] : edges.start[v + 1]]:
            _add_expected(expected, q, first, hits, edges.hit[e], e, lowest)
        weights = np.exp(expected - expected.max())
        q[first[v] : first[v + 1]] = weights / weights.sum()


@jit(forceinline=True)
def _add_expected(
    expected: Floats, q: Floats, first: Ints, hits: PackedHits, h: int, own: int, lowest: float
) -> None:
    """Add factor h's expected log-potential, for each state of the variable on edge `own`."""
    low = hits.start[h]
    for cell in range(
        hits.stride[low] * (first[hits.variable[low] + 1] - first[hits.variable[low]])
    ):
        potential = hits.values[hits.offset[h] + cell]
        if potential == 0:
            continue
        p, state = 1.0, 0
        for e in range(low, hits.start[h + 1]):
            v = hits.variable[e]
            s = cell // hits.stride[e] % (first[v + 1] - first[v])
            p, state = (p, s) if e == own else (p * q[first[v] + s], state)
        if p > 0:
            expected[state] += p * (lowest if potential == -np.inf else potential)


def compute_lower_bound(network: Network, q: Floats) -> float:
    """E_q[score] + entropy of q."""
    held = q > 0
    total = network.constant + q[held] @ (network.local[held] - np.log(q[held]))
    for hits in (batch.hits for batch in network.batches):
        expected = np.nan_to_num(hits.tables, neginf=0)[hits.which]  # q gives -inf no probability
        for position in reversed(range(hits.scopes.shape[1])):
            expected = np.einsum("h...s,hs->h...", expected, q[network.get_slots(hits, position)])
        total += expected.sum()
    return float(total)


class MeanFieldPosterior(Posterior):
    """Naive mean field from several starts. `log_z` is a lower bound.

    Parameters
    ----------
    starts
        The number of ascents. In a graph of partitions the first begins at a local optimum.
    iterations, tolerance
        End an ascent after this many sweeps, or when no probability moves by more than `tolerance`.
    trace
        Record the ascent that ends highest.
    """

    method, variant = "meanfield", "mean field"

    def __init__(
        self,
        graph: FactorGraph,
        seed: int = 0,
        *,
        starts: int = 16,
        iterations: int = 200,
        tolerance: float = 1e-6,
        trace: bool = False,
    ) -> None:
        super().__init__(graph, seed)
        wiring.require_fixed_structure(graph, "mean field")
        require_integer(1, starts=starts, iterations=iterations)
        network = wiring.build_plain_network(graph)
        self.network = network = network.restrict(consistency.find_allowed_states(network))
        self._hits = hits = pack_hits([batch.hits for batch in network.batches])
        order = np.argsort(hits.variable, kind="stable")
        start = hits.variable[order].searchsorted(np.arange(len(network.first)))
        self._edges = Edges(start, order, np.arange(len(hits.offset)).repeat(np.diff(hits.start)))

        rng, max_steps = (
            np.random.default_rng(seed),
            MAX_NUMBERS // max(len(network.local), 1) * trace,
        )
        origins = [
            self._create_search_start() if graph.is_partition else self._create_random_start(rng)
        ]
        origins += [self._create_random_start(rng) for _ in range(starts - 1)]
        ascents = [self._ascend(q, iterations, tolerance, max_steps) for q in origins]
        self._q, bounds = (
            np.array(origins),
            np.array([compute_lower_bound(network, q) for q in origins]),
        )
        self._weights, self._bound = _mix_solutions(network, self._q, bounds)
        steps, changes = ascents[bounds.argmax()]
        settled = all(changes[-1] <= tolerance for _, changes in ascents)
        self._known_diagnostics = {
            "converged": settled,
            "settled": settled,
            "approximate": True,
            "iterations": len(changes),
            "changes": np.array(changes),
            "bounds": bounds,
        }
        if trace:
            self.trace = MeanFieldTrace(self, steps, dropped=len(changes) + 1 - len(steps))

    def _update_all(self, q: Floats, lowest: float = -np.inf) -> None:
        update_variables(q, self.network.local, self.network.first, self._hits, self._edges, lowest)

    def _ascend(
        self, q: Floats, iterations: int, tolerance: float, max_steps: int
    ) -> tuple[list[Floats], list[float]]:
        """Improve q in place. Returns its first steps, and how far each sweep moved it."""
        steps, changes = [q.copy()], list[float]()
        while len(changes) < iterations and not (changes and changes[-1] <= tolerance):
            before = q.copy()
            self._update_all(q)
            changes.append(float(np.abs(q - before).max(initial=0)))
            steps += [q.copy()] * (len(steps) < max_steps)
        return steps, changes

    def _create_random_start(self, rng: np.random.Generator) -> Floats:
        """A random state. With hard tables: a possible one, found under increasing penalties."""
        network = self.network
        q = self._create_point_mass(
            network.find_likeliest(rng.random(len(network.local)) + (network.local > -np.inf))
        )
        for penalty in PENALTIES if np.isinf(self._hits.values).any() else ():
            self._update_all(q, -penalty)
        return self._create_point_mass(consistency.find_feasible_state(network, q))

    def _create_search_start(self) -> Floats:
        labels = polish_partition(self.terms, np.arange(self.graph.n), self.seed)[-1]
        state = find_best_joint_state(self.terms, labels, self.seed)
        return self._create_point_mass(
            np.array([v.get_state_index(state[v.name]) for v in self.graph.variables], int)
        )

    def _create_point_mass(self, state: Ints) -> Floats:
        return np.bincount(self.network.first[:-1] + state, minlength=len(self.network.local)) * 1.0

    @property
    def warning(self) -> str | None:
        if self.diagnostics["converged"]:
            return None
        return "mean field found no fixed point from some start; raise `iterations`"

    @property
    def log_z(self) -> float:
        return self._bound

    @cached_property
    def _p(self) -> Floats:
        return self._weights @ self._q

    def _compute_marginal(self, number: int) -> Floats:
        return self._p[slice(*self.network.first[number : number + 2])].copy()

    def _compute_pair_matrix(self) -> Floats:
        n, pairs = self.graph.n, self.graph.nodes.pairs
        if isinstance(self.graph, EntityGraph):
            labels = self._q[:, : self.network.first[n]].reshape(len(self._q), n, -1 if n else 0)
            return np.einsum("k,kie,kje->ij", self._weights, labels, labels)
        return pairs.to_matrix(self._p[1 : 2 * len(pairs) : 2])

    def _best_labels(self) -> Ints:
        return decode_beliefs(self)

    def _find_best_state_indices(self) -> Ints:
        return max(map(self.network.find_likeliest, self._q), key=self.network.score)


def _mix_solutions(network: Network, q: Floats, bounds: Floats) -> tuple[Floats, float]:
    """Weights for the ascents, and a bound from their mixture that is no lower than any one's.

    Mixing adds entropy as far as the ascents do not overlap, by Kolchinsky and Tracey's bound.
    """
    root = np.sqrt(q)
    overlap = np.array([[np.bincount(network.owner, a * b).prod() for a in root] for b in root])
    weights = normalize(bounds - np.log(overlap.sum(axis=1)))
    mixed = weights @ (bounds - np.log((overlap @ weights).clip(1e-300)))
    return weights, float(max(mixed, bounds.max()))


class MeanFieldTrace(Trace):
    """The best ascent, sweep by sweep. Step 0 is its start.

    >>> import idmodels as idm
    >>> trace = idm.infer(idm.pair_graph(np.zeros((2, 2))), "meanfield", trace=True).trace
    >>> trace.bounds.round(2), trace.belief(1, "same[0,1]")
    (array([0.  , 0.69, 0.69]), array([0.5, 0.5]))
    """

    def __init__(self, posterior: Any, steps: list[Floats], dropped: int) -> None:
        super().__init__(posterior)
        self._steps, self.dropped = steps, dropped

    def __len__(self) -> int:
        return len(self._steps)

    @property
    def variables(self) -> list[Variable]:
        """All the graph's variables."""
        return list(self.graph.variables)

    @cached_property
    def bounds(self) -> Floats:
        """The lower bound on log Z at each step. It never falls."""
        return np.array([compute_lower_bound(self.posterior.network, q) for q in self._steps])

    def belief(self, step: int, variable: str) -> Floats:
        """A variable's q after `step` sweeps."""
        number = self.graph.variables.get_number(variable)
        return self._steps[step][slice(*self.posterior.network.first[number : number + 2])]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each step, variable and state."""
        import pandas as pd

        states = [(v.name, state) for v in self.variables for state in v.states]
        rows = [
            (step, self.bounds[step], *names, belief)
            for step, q in enumerate(self._steps)
            for names, belief in zip(states, q.tolist(), strict=True)
        ]
        return pd.DataFrame(rows, columns=["step", "bound", "variable", "state", "belief"])
