"""The Metropolis-Hastings step, and the loop that takes it at several temperatures.

A proposal is accepted with probability

           ( P(new) ) beta     q(old partition)     q(old values)
    min(1, ( ------ )       *  ----------------  *  -------------)
           ( P(old) )          q(new partition)     q(new values)

The last ratio is there because each entity that a move changes loses its group of attribute
values and draws a new one. Birth and split add a group; death and merge drop one. Where no other
factor reads them, a chain sums the values out instead, which accepts with the same probability.
"""

from typing import Any, NamedTuple

import numpy as np

from idmodels._kernel import FALSE, Records, jit
from idmodels.graph.variables import Ints
from idmodels.inference.entity_score import Scratch
from idmodels.inference.mcmc.block_gibbs import Blocks, propose_block
from idmodels.inference.mcmc.jump import Jumps, propose_jump
from idmodels.inference.mcmc.moves import (
    propose_birth_death,
    propose_values,
    propose_variable,
    read_custom_proposal,
)
from idmodels.inference.mcmc.proposal import (
    ANTECEDENT,
    STAY,
    Effect,
    Proposal,
    apply_proposal,
    swap_proposal,
)
from idmodels.inference.mcmc.random import Script, draw_bernoulli
from idmodels.inference.mcmc.relink import draw_antecedents, propose_antecedent, set_antecedent
from idmodels.inference.mcmc.rows import load_state, store_state
from idmodels.inference.mcmc.split_merge import propose_split_merge
from idmodels.inference.mcmc.state import State, Workspace
from idmodels.inference.mcmc.target import Target
from idmodels.inference.mcmc.tempering import Replicas, exchange_replicas

MOVES = (
    "block-gibbs", "antecedent", "birth-death", "split-merge", "jump", "attributes", "variables",
)  # fmt: skip
BLOCK_GIBBS, RELINK, BIRTH_DEATH, SPLIT_MERGE, MODE_JUMP, VALUES, VARIABLES, PYTHON = range(8)
GREEDY = 1e9  # the beta at which a step accepts only improvements


class Update:
    """One move, at one block, jump, mention or variable. The others choose at random."""

    move: int
    argument: int


class Schedule(NamedTuple):
    """The updates that a chain cycles through."""

    updates: Records[Update]
    sequence: Ints  # indices into `updates`
    blocks: Blocks
    jumps: Jumps


class Powers(NamedTuple):
    """The powers of the two Hastings ratios. Setting one to 0 shows what it is for."""

    proposal: float = 1.0
    values: float = 1.0


class Outcome:
    """A sample's score and, in a trace, the step that proposed it."""

    score: float
    kind: int
    is_accepted: int
    score_change: float
    forward: float
    backward: float
    values_forward: float
    values_backward: float


class Output(NamedTuple):
    """What a run writes."""

    rows: Ints  # a state for each sample
    outcomes: Records[Outcome]
    kind_counts: Ints  # for each kind of proposal, the rejections and the acceptances
    update_counts: Ints  # the same for each update
    is_trace: bool  # if True, a sample is one step, and its row is the proposed state


@jit(inline="always")
def step(
    target: Target,
    state: State,
    work: Workspace,
    scratch: Scratch,
    proposal: Proposal,
    beta: float,
    powers: Powers,
) -> tuple[Effect, bool]:
    """Apply a proposal to the state, and decide whether to keep it."""
    effect = apply_proposal(target, state, work, scratch, proposal, beta)
    log_ratio = effect.score_change
    if beta < GREEDY:
        log_ratio += powers.proposal * (proposal.backward - proposal.forward)
        log_ratio += powers.values * (effect.values_backward - effect.values_forward)
    return effect, _draw_acceptance(work.script, log_ratio, beta)


@jit(inline="always")
def _draw_acceptance(script: Script, log_ratio: float, beta: float) -> bool:
    if beta < GREEDY:
        return draw_bernoulli(script, np.exp(log_ratio))
    return log_ratio > 1e-9 * GREEDY


@jit(inline="always")
def propose(
    target: Target,
    schedule: Schedule,
    state: State,
    work: Workspace,
    scratch: Scratch,
    update: Update,
    beta: float,
) -> Proposal:
    """Return the proposal of one of `MOVES`."""
    if update.move == BLOCK_GIBBS:
        return propose_block(target, schedule.blocks, state, work, scratch, update.argument, beta)
    if update.move == RELINK:
        return propose_antecedent(target, state, work, update.argument)
    if update.move == BIRTH_DEATH:
        return propose_birth_death(target, state, work)
    if update.move == SPLIT_MERGE:
        return propose_split_merge(target, state, work, scratch, beta)
    if update.move == MODE_JUMP:
        bounds = schedule.jumps.bounds
        entries: Any = schedule.jumps.entries[bounds[update.argument] : bounds[update.argument + 1]]
        return propose_jump(target, schedule.blocks, entries, state, work, scratch, beta)
    if update.move == VALUES:
        return propose_values(state.labels, work, update.argument)
    if update.move == VARIABLES:
        return propose_variable(target.factors, state, work, update.argument, beta)
    return read_custom_proposal(state.labels, work)


@jit(cache=True)
def run_chain(
    target: Target,
    schedule: Schedule,
    state: State,
    work: Workspace,
    scratch: Scratch,
    replicas: Replicas,
    powers: Powers,
    seed: int,
    position: int,
    thin: int,
    output: Output,
) -> None:
    """For each sample of `output`: take `thin` steps in each replica, record, and exchange.

    The steps are those of `schedule`, from `position` on.
    """
    np.random.seed(seed)
    replica_count, sequence = len(replicas.betas), schedule.sequence
    thin = thin if len(sequence) else 0  # a graph with nothing to sample has no updates
    for sample in range(len(output.rows)):
        outcome = output.outcomes[sample]
        for replica in range(replica_count - 1, -1, -1):
            beta, energies = replicas.betas[replica], replicas.energies[replica]
            if sample == 0 or replica_count > 1:
                load_state(target, state, work, replicas.rows[replica])
            for t in range(position + sample * thin, position + (sample + 1) * thin):
                index = sequence[t % len(sequence)]
                update = schedule.updates[index]
                proposal = propose(target, schedule, state, work, scratch, update, beta)
                effect, is_accepted = Effect(0.0, 0.0, 0.0), False
                if proposal.kind != STAY:
                    effect, is_accepted = step(target, state, work, scratch, proposal, beta, powers)
                if output.is_trace:
                    row = output.rows[sample]
                    outcome.score = store_state(target, state, work, scratch, row, energies)
                    _record_step(outcome, proposal, effect, is_accepted)
                if proposal.kind != STAY:
                    _finish_step(target, state, work, proposal, is_accepted)
                output.kind_counts[proposal.kind, int(is_accepted)] += replica == 0
                output.update_counts[index, int(is_accepted)] += replica == 0
            score = store_state(target, state, work, scratch, replicas.rows[replica], energies)
        if not output.is_trace:
            outcome.score = score
            for column in range(output.rows.shape[1]):
                output.rows[sample, column] = replicas.rows[0, column]
        is_coupled = len(target.factors.offsets) or len(state.variables) or target.is_joint
        is_regional = not (is_coupled or target.has_partition_terms)
        for cold in range(sample % 2, replica_count - 1, 2):
            exchange_replicas(replicas, cold, is_regional, work.candidates, work.scores)


@jit(inline="always")
def _finish_step(
    target: Target, state: State, work: Workspace, proposal: Proposal, is_accepted: bool
) -> None:
    """Undo a rejected proposal. After an accepted one, update the trees of antecedents."""
    if not is_accepted:
        swap_proposal(target, state, work, proposal, FALSE)
    elif proposal.kind == ANTECEDENT:
        set_antecedent(state.mentions, work.moved[0], work.registers[0].antecedent)
    elif len(target.entity.choosers):
        for k in range(work.registers[0].touched_count):
            draw_antecedents(target.options, state, work, work.touched[k])


@jit(inline="always")
def _record_step(outcome: Outcome, proposal: Proposal, effect: Effect, is_accepted: bool) -> None:
    outcome.kind, outcome.is_accepted = proposal.kind, is_accepted or proposal.kind == STAY
    outcome.forward, outcome.backward = proposal.forward, proposal.backward
    outcome.score_change, outcome.values_forward, outcome.values_backward = effect
