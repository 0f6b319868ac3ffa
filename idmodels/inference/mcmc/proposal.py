"""Applying a proposal and undoing it. It is scored by the factors that it touches."""

from typing import NamedTuple

from idmodels._kernel import FALSE, TRUE, ZERO, jit
from idmodels.inference.emission_score import score_points
from idmodels.inference.entity_score import EntityTerms, Scratch, fill_table
from idmodels.inference.mcmc.random import accumulate_softmax, draw_categorical
from idmodels.inference.mcmc.state import (
    EMPTY,
    State,
    Workspace,
    append_members,
    clear_lists,
    list_hits,
    move_mention,
    score_hits,
    score_sizes,
    score_union,
    sum_pair_weights,
)
from idmodels.inference.mcmc.target import Target

KINDS = (
    "stay", "birth", "death", "transfer", "gibbs", "split", "merge", "jump", "antecedent",
    "attributes", "variable", "custom",
)  # fmt: skip
STAY, BIRTH, DEATH, TRANSFER, GIBBS, SPLIT, MERGE, JUMP = range(8)
ANTECEDENT, ATTRIBUTES, VARIABLE, CUSTOM = range(8, len(KINDS))


class Proposal(NamedTuple):
    """What a move returns. The rest is in the `Workspace`.

    A choice with the same probability in both directions is left out of `forward` and `backward`.
    """

    kind: int
    operand: int  # the number of moved mentions; for the kind VARIABLE, the variable
    forward: float  # log q(new | old)
    backward: float  # log q(old | new)


class Effect(NamedTuple):
    """What applying a proposal did."""

    score_change: float  # at the chain's temperature
    values_forward: float  # the log-probability of drawing the changed entities' new values
    values_backward: float  # and that of their old ones


@jit(forceinline=True)
def propose_nothing() -> Proposal:
    """Return the proposal that changes nothing."""
    return Proposal(STAY, ZERO, 0.0, 0.0)


@jit
def apply_proposal(
    target: Target, state: State, work: Workspace, scratch: Scratch, proposal: Proposal, beta: float
) -> Effect:
    """Change the state. If the target is joint, each entity that changes draws new values.

    A `beta` under 1 does not flatten the antecedents' probabilities. The move ANTECEDENT draws
    from them, which cancels one power of them.
    """
    antecedent_power = max(beta, 1.0) - (proposal.kind == ANTECEDENT)
    _list_changes(target, state, work, proposal)
    change, values_backward, values_forward = 0.0, 0.0, 0.0
    for sign in (-1, 1):  # before the change, and after it
        if sign > 0:
            change += beta * swap_proposal(target, state, work, proposal, TRUE)
        score, values_backward, values_forward = 0.0, values_forward, 0.0
        for k in range(work.registers[0].touched_count):
            label = work.touched[k]
            table_score, log_q = score_entity(target, state, work, scratch, label, beta, sign > 0)
            score, values_forward = score + table_score, values_forward + log_q
            if antecedent_power and len(target.entity.choosers):
                antecedents = score_union(target.entity, state, scratch, label, EMPTY, TRUE)
                change += sign * antecedent_power * antecedents
        score += score_hits(target.factors, state, work.hits, work.registers[0].hit_count)
        if target.has_partition_terms:
            score += score_sizes(target.entity, state, scratch, EMPTY, EMPTY)
        change += sign * beta * score
    return Effect(change, values_forward, values_backward)


@jit
def swap_proposal(
    target: Target, state: State, work: Workspace, proposal: Proposal, is_scored: bool
) -> float:
    """Exchange the state with the proposal, so a second call undoes the first.

    Returns the change in the pair weights, if `is_scored`.
    """
    registers, sites, change = work.registers[0], target.sites, 0.0
    if proposal.kind == VARIABLE:
        previous = state.variables[proposal.operand]
        state.variables[proposal.operand] = registers.variable_state
        registers.variable_state = previous
        return change
    for k in range(proposal.operand):
        i, label = work.moved[k], work.destinations[k]
        work.destinations[k] = state.labels[i]
        if is_scored:
            change += sum_pair_weights(sites, target.pair_weights, state, i, label)
            change -= sum_pair_weights(sites, target.pair_weights, state, i, state.labels[i])
        move_mention(sites, state, i, label)
    for k in range(registers.touched_count):
        for g in range(state.values.shape[1]):
            previous = state.values[work.touched[k], g]
            state.values[work.touched[k], g] = work.saved_values[k, g]
            work.saved_values[k, g] = previous
    return change


@jit(inline="always")
def _list_changes(target: Target, state: State, work: Workspace, proposal: Proposal) -> None:
    """List the entities and the residual factors whose scores can change."""
    registers, factors = work.registers[0], target.factors
    clear_lists(registers)
    if proposal.kind == VARIABLE:
        list_hits(factors, work, len(target.sites) + proposal.operand)
        return
    for k in range(proposal.operand):
        if len(factors.hits):
            list_hits(factors, work, work.moved[k])
        for label in (state.labels[work.moved[k]], work.destinations[k]):
            if target.has_entity_terms and state.entities[label].stamp != registers.clock:
                state.entities[label].stamp = registers.clock
                work.touched[registers.touched_count] = label
                registers.touched_count += 1
    for k in range(registers.touched_count if target.is_joint else 0):
        for m in range(append_members(state, work.touched[k], work.candidates, ZERO)):
            list_hits(factors, work, work.candidates[m])


@jit(forceinline=True)
def score_entity(
    target: Target,
    state: State,
    work: Workspace,
    scratch: Scratch,
    label: int,
    beta: float,
    is_drawn: bool,
) -> tuple[float, float]:
    """Return the score of an entity's table, and the log-probability of drawing its values."""
    if target.is_joint:
        return _score_values(target.entity, state, work, scratch, label, min(beta, 1.0), is_drawn)
    return score_union(target.entity, state, scratch, label, EMPTY, FALSE), 0.0


@jit
def _score_values(
    terms: EntityTerms,
    state: State,
    work: Workspace,
    scratch: Scratch,
    label: int,
    beta: float,
    is_drawn: bool,
) -> tuple[float, float]:
    size = append_members(state, label, scratch.members, ZERO)
    if not size:
        return 0.0, 0.0
    fill_table(terms, scratch, size)
    score = score_points(terms.gaussians, terms.statistics, state.sums, label, EMPTY, size)
    score, log_q = score + scratch.table[0], 0.0
    for g in range(state.values.shape[1]):
        table = scratch.table[terms.group_bounds[g + 1] : terms.group_bounds[g + 2]]
        log_total = accumulate_softmax(table, len(table), beta, work.totals)
        if is_drawn:
            state.values[label, g] = draw_categorical(work.script, work.totals, ZERO, len(table))
        score += table[state.values[label, g]]
        log_q += beta * table[state.values[label, g]] - log_total
    return score, log_q
