"""The loop of belief propagation, and Bethe's estimate of log Z.

    belief(x) = local(x) * product of the messages from x's factors

Beliefs are logarithms, with all the variables' states end to end in one array.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from idmodels._kernel import jit
from idmodels.graph import Hits
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.agreement import Agreements
from idmodels.inference.bp.binary import MAX_LOG_ODDS, BinaryTables
from idmodels.inference.bp.consistency import find_allowed_states
from idmodels.inference.bp.messages import Rule, Tables, multiply_messages
from idmodels.inference.bp.network import AGREEMENT, TRANSITIVITY, Batch, Network
from idmodels.inference.bp.products import ProductTables
from idmodels.inference.bp.reweighting import ReweightedTables, compute_appearance_probabilities
from idmodels.inference.bp.transitivity import Triangles
from idmodels.inference.elementary import exp
from idmodels.inference.logspace import compute_hard_weight, log_sum_exp, normalize

BATCH_NUMBERS = 12_000  # that factors work on side by side, to stay in the processor's cache
MAX_DOUBLE_SIZE = 10_000  # of a network whose odds stay in double precision
MAX_TABLE_SIZE = 400_000  # of a network in which large weights get plain tables


class Settings(NamedTuple):
    """How to run BP: see `BeliefPosterior`."""

    damping: float = 0.5
    iterations: int = 200
    tolerance: float = 1e-6
    maximize: bool = False
    sequential: bool = False
    reweight: bool = False

    @classmethod
    def for_tree(cls, network: Network) -> "Settings":
        """Return enough undamped iterations for a message to cross any tree."""
        return cls(0.0, 2 * len(network.sizes) + 2, 1e-13)


class Propagation:
    """Beliefs over a network's variables, and the factors that update them."""

    def __init__(self, network: Network, settings: Settings) -> None:
        self.network, self.settings = network, settings
        is_light = 2 * network.max_weight < MAX_LOG_ODDS[np.float32]
        dtype = np.float32 if is_light and network.size > MAX_DOUBLE_SIZE else np.float64
        self.rule = Rule(settings.maximize, -compute_hard_weight(network.mass), dtype)
        split = _split_in_sequence if settings.sequential else _split_for_cache
        self.batches = [part for batch in network.batches for part in split(batch)]
        self.factors = [*self._create_factors()]
        self.beliefs, self.converged = network.local.copy(), not self.factors
        self.changes: list[float] = []

    @classmethod
    def on_tables(cls, sizes: Ints, hits: Sequence[Hits]) -> "Propagation":
        """Return damped sum-product on plain tables, run to convergence."""
        network = Network.from_batches(sizes, map(Batch.from_hits, hits))
        return cls(network.restrict(find_allowed_states(network)), Settings()).run()

    def iterate(self) -> None:
        """Send every message once."""
        before = self.beliefs if self.settings.sequential else self.beliefs.copy()
        for factors in self.factors:
            factors.send_messages(before, self.beliefs, self.settings.damping)

    def run(self, callback: Callable[[], None] | None = None) -> "Propagation":
        """Iterate until no probability changes by more than the tolerance."""
        damping, iterations, tolerance, *_ = self.settings
        p = self.compute_probabilities()
        threshold = (tolerance or 1e-6) * min(1, 2 * (1 - damping))  # damping shortens every step
        for _ in range(iterations):
            before, previous = self.beliefs.copy(), p
            self.iterate()
            p = self.compute_probabilities()
            self.changes.append(float(np.abs(p - previous).max(initial=0)))
            if callback:
                callback()
            can_stop = tolerance or len(self.changes) == iterations
            if can_stop and self.changes[-1] <= threshold and not self._is_drifting(before, p):
                self.converged = True
                break
        return self

    def compute_probabilities(self) -> Floats:
        """Return the beliefs, normalised for each variable."""
        return _normalize_beliefs(self.beliefs, self.network.first)

    def marginal(self, variable: int) -> Floats:
        """Return one variable's belief."""
        return normalize(self.beliefs[slice(*self.network.first[variable : variable + 2])])

    def iter_factor_beliefs(self) -> Iterator[tuple[Tables, Floats]]:
        """Yield batches of factors, with the logarithm of each table times its messages."""
        for factors in (each.as_tables() for each in self.factors):
            incoming = np.hsplit(factors.variable_to_factor(self.beliefs).T, factors.bounds[1:-1])
            terms = multiply_messages(factors.hits.tables[factors.hits.which], incoming)
            terms = terms.reshape(len(terms), -1)
            yield factors, terms - log_sum_exp(terms, axis=1)[:, None]

    @cached_property
    def log_z(self) -> float:
        """Bethe's estimate: the expected score plus the entropy, as they would be on a tree.

        That entropy is the variables' own, less rho times each factor's mutual information.
        """
        network, p = self.network, self.compute_probabilities()
        entropies = -p * np.log(np.where(p > 0, p, 1))
        total = network.constant + p[p > 0] @ network.local[p > 0] + entropies.sum()
        for factors, log_p in self.iter_factor_beliefs():
            tables, belief = factors.hits.tables[factors.hits.which], np.exp(log_p)
            gains = np.subtract(
                tables.reshape(log_p.shape), log_p, out=0 * belief, where=belief > 0
            )
            shares = (belief * gains).sum(axis=1) - entropies[factors.slots].sum(axis=0)
            total += (factors.rho * shares).sum()
        return float(total)

    def _create_factors(self) -> Iterator[Tables | BinaryTables]:
        """Give each batch the fastest form of its messages that is precise enough."""
        network, settings = self.network, self.settings
        is_heavy = (
            2 * network.max_weight > MAX_LOG_ODDS[np.float64] and network.size < MAX_TABLE_SIZE
        )
        if settings.reweight:
            rho = compute_appearance_probabilities(network, [batch.hits for batch in self.batches])
        for k, (hits, form, _) in enumerate(self.batches):
            arguments = hits, network.first, self.rule
            if settings.reweight:
                yield ReweightedTables(*arguments, rho[k])
            elif settings.maximize or is_heavy or network.is_tree:
                yield Tables(*arguments)
            elif form in (TRANSITIVITY, AGREEMENT):
                yield (Triangles if form == TRANSITIVITY else Agreements)(*arguments)
            else:
                yield (BinaryTables if {*hits.tables.shape[1:]} == {2} else ProductTables)(
                    *arguments
                )

    def _is_drifting(self, before: Floats, p: Floats) -> bool:
        """Return True if a state that is too improbable to show would matter 20 steps on."""
        step = np.subtract(self.beliefs, before, out=np.zeros(len(p)), where=np.isfinite(before))
        ahead = _normalize_beliefs(self.beliefs + 20 * step, self.network.first)
        return bool(np.abs(ahead - p).max(initial=0) > 0.1)


@jit(cache=True, allocates=True)
def _normalize_beliefs(beliefs: Floats, first: Ints) -> Floats:
    p = np.empty(len(beliefs))
    for v in range(len(first) - 1):
        largest, states = -1e300, range(np.uint64(first[v]), np.uint64(first[v + 1]))
        for s in states:
            largest = max(largest, beliefs[s])
        for s in states:
            p[s] = beliefs[s] - largest
    for s in range(len(p)):
        p[s] = exp(p[s])
    for v in range(len(first) - 1):
        total, states = 0.0, range(np.uint64(first[v]), np.uint64(first[v + 1]))
        for s in states:
            total += p[s]
        for s in states:
            p[s] /= total
    return p


def _split_for_cache(batch: Batch) -> Iterator[Batch]:
    """Yield as many factors at a time as fit in the processor's cache."""
    shape = batch.hits.tables.shape[1:]
    numbers = 3 if batch.form == TRANSITIVITY else max(sum(shape), batch.hits.tables[0].size // 16)
    step = 32 * (BATCH_NUMBERS // (32 * numbers) + 1)
    return (
        batch.select_factors(slice(start, start + step))
        for start in range(0, len(batch.names), step)
    )


def _split_in_sequence(batch: Batch) -> Iterator[Batch]:
    """Yield each factor after the earlier ones on its variables. One batch shares no variable."""
    next_turn: dict[int, int] = {}
    turns = []
    for scope in batch.hits.scopes.tolist():
        turns.append(max(next_turn.get(v, 0) for v in scope))
        next_turn |= dict.fromkeys(scope, turns[-1] + 1)
    order = np.argsort(turns, kind="stable")
    return map(batch.select_factors, np.split(order, np.bincount(turns).cumsum()[:-1]))
