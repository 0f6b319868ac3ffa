"""What the zeros of a network's tables rule out, and a state that they allow."""

import numpy as np

from idmodels.graph.errors import InfeasibleError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.bp.network import AGREEMENT, TABLE, TRANSITIVITY, Network
from idmodels.inference.logspace import IMPOSSIBLE


def propagate_constraints(
    network: Network,
    allowed: Ints,
    changed: Ints | None = None,
    forms: tuple[str, ...] = (TABLE, AGREEMENT, TRANSITIVITY),
) -> Ints:
    """Arc consistency: remove each state that some factor cannot complete, and repeat.

    If `changed` is given, the factors on other variables have been followed already.
    """
    batches = [b for b in network.batches if b.form in forms and np.isinf(b.hits.tables).any()]
    hard, allowed = [batch.hits for batch in batches], allowed.copy()
    if changed is None:  # transitivity and agreement rule out nothing until something else does
        changed = np.bincount(network.owner, ~allowed, len(network.sizes)) > 0
        for batch in (b for b in batches if b.form == TABLE):
            changed[batch.hits.scopes] = True
    while hard and changed.any():
        before = allowed.copy()
        for hits in (each.select_rows(changed[each.scopes].any(axis=1)) for each in hard):
            axes = range(1, hits.tables.ndim)
            slots = [network.get_slots(hits, axis - 1) for axis in axes]
            others = [tuple(axis for axis in axes if axis != own) for own in axes]
            cells = np.isfinite(hits.tables[hits.which])
            for where, rest in zip(slots, others, strict=True):
                cells &= np.expand_dims(allowed[where], rest)
            for where, rest in zip(slots, others, strict=True):
                allowed[where[~cells.any(axis=rest)]] = False
        changed = np.logical_or.reduceat(before != allowed, network.first[:-1])
    return allowed


def has_states(network: Network, allowed: Ints) -> bool:
    """Return True if every variable has a state left."""
    return bool(np.bincount(network.owner, allowed, len(network.sizes)).all())


def find_allowed_states(network: Network) -> Ints:
    """The states that arc consistency leaves. Refuses a network in which it leaves none."""
    allowed = propagate_constraints(network, np.isfinite(network.local))
    if not has_states(network, allowed) or network.constant == -np.inf:
        raise InfeasibleError(IMPOSSIBLE)
    return allowed


def find_feasible_state(network: Network, beliefs: Floats) -> Ints:
    """A state of probability above zero that follows `beliefs` as far as it can.

    Backtracking search: fix a variable of a broken table to its likeliest state, follow the
    consequences, and on a contradiction rule that state out instead.
    """
    beliefs = np.maximum(beliefs, -1e300)
    choices: list[tuple[Ints, Ints | None]] = [(find_allowed_states(network), None)]
    while choices:
        allowed = propagate_constraints(network, *choices.pop())
        if not has_states(network, allowed):
            continue
        state = network.find_likeliest(np.where(allowed, beliefs, -np.inf))
        broken = np.zeros(len(state), dtype=bool)
        for hits in (batch.hits for batch in network.batches):
            broken[hits.scopes[hits.score_states(state) == -np.inf]] = True
        if not broken.any():
            return state
        left = np.bincount(network.owner, allowed)
        variable = np.where(broken & (left > 1), left, np.inf).argmin()
        chosen = np.arange(len(allowed)) == network.first[variable] + state[variable]
        changed = np.arange(len(state)) == variable
        choices.append((allowed & ~chosen, changed))
        choices.append((allowed & (chosen | (network.owner != variable)), changed))
    raise InfeasibleError(IMPOSSIBLE)
