"""Block Gibbs: draw the entity of a block of mentions from its full conditional.

    P(the block joins e | the other mentions)  ∝  exp(what merging it with e adds to the score)

The block can also stay alone, which adds 0. So birth, death, split and merge are special cases.
The set of blocks does not depend on the state, and a block that spans two entities is skipped.
"""

from typing import NamedTuple

import numpy as np

from idmodels._kernel import ZERO, jit
from idmodels.inference.entity_score import Scratch
from idmodels.inference.mcmc.proposal import GIBBS, Proposal, propose_nothing
from idmodels.inference.mcmc.random import accumulate_softmax, draw_categorical, draw_uniform
from idmodels.inference.mcmc.state import (
    EMPTY,
    State,
    Workspace,
    clear_lists,
    find_vacant_label,
    list_hits,
    move_mention,
    score_entity_count,
    score_hits,
    score_sizes,
    score_union,
)
from idmodels.inference.mcmc.target import SparseRows, Target

MIN_PAIR_GAIN = -3.0


class Blocks(NamedTuple):
    """Sets of mentions: row b of each matrix is block b's.

    Where the pair weights add less than `min_pair_gain`, the proposal omits the other factors. The
    Metropolis-Hastings step corrects for that.
    """

    members: SparseRows
    weights: SparseRows  # the sum of its members' rows of pair weights
    min_pair_gain: float = MIN_PAIR_GAIN


@jit(forceinline=True)
def propose_block(
    target: Target,
    blocks: Blocks,
    state: State,
    work: Workspace,
    scratch: Scratch,
    block: int,
    beta: float,
) -> Proposal:
    """Draw an entity for one block."""
    bounds, scores = blocks.members.bounds, work.scores
    size = bounds[block + 1] - bounds[block]
    source = state.labels[blocks.members.columns[bounds[block]]]
    for k in range(size):
        work.moved[k] = blocks.members.columns[bounds[block] + k]
        if state.labels[work.moved[k]] != source:
            return propose_nothing()

    alone = source  # the label of the block as an entity by itself
    if size < state.entities[source].member_count:
        alone = find_vacant_label(state.entities, work.registers[0])
    for k in range(size):
        move_mention(target.sites, state, work.moved[k], alone)
    if target.is_mixture:
        count, old = _list_entities(state, work, alone, source)
    else:
        count, old = list_candidates(blocks.weights, state, work, block, alone, source)
    log_weight, extra = 0.0, ZERO - 1
    if len(target.entity.cells) and not target.is_mixture:
        log_weight = _draw_extra_candidate(target, state, work, count, source if old < 0 else EMPTY)
        if log_weight > 0:
            old, extra, count = count if old < 0 else old, count, count + 1
    add_other_gains(target, state, work, scratch, count, size, blocks.min_pair_gain)
    for k in range(size):
        move_mention(target.sites, state, work.moved[k], source)

    scores[extra] += log_weight / beta
    log_total = accumulate_softmax(scores, count, beta, work.totals)
    scores[extra] -= log_weight / beta
    new = draw_categorical(work.script, work.totals, ZERO, count)
    if new == old:
        return propose_nothing()
    for k in range(size):
        work.destinations[k] = work.candidates[new]
    backward = beta * scores[old] - log_total if old >= 0 else -np.inf
    return Proposal(GIBBS, size, beta * scores[new] - log_total, backward)


@jit(inline="always")
def _list_entities(state: State, work: Workspace, alone: int, source: int) -> tuple[int, int]:
    """List every entity, `alone` first. Returns their number, and the index of `source`."""
    clear_lists(work.registers[0])
    count, position = state.used_labels[0], state.entities[alone].position - 1
    for k in range(count):
        work.candidates[k], work.scores[k] = state.used_labels[k + 1], 0.0
    work.candidates[position], work.candidates[0] = work.candidates[0], alone
    index = state.entities[source].position - 1
    return count, 0 if source == alone else index if index else position


@jit(inline="always")
def list_candidates(
    weights: SparseRows, state: State, work: Workspace, block: int, alone: int, source: int
) -> tuple[int, int]:
    """List `alone` and the block's neighboring entities, with the pair weights that each adds.

    Returns their number, and the index of `source` among them or -1.
    """
    clear_lists(work.registers[0])
    clock, count, source_index = work.registers[0].clock, ZERO + 1, ZERO - 1
    work.candidates[0], state.entities[alone].stamp = alone, clock
    for index in range(np.uint64(weights.bounds[block]), np.uint64(weights.bounds[block + 1])):
        label = np.uint64(state.labels[weights.columns[index]])  # unsigned indexing is faster
        entity = state.entities[label]
        work.candidates[np.uint64(count)] = label
        count += entity.stamp != clock
        entity.stamp = clock
        entity.weight_sum += weights.values[index]
    state.entities[alone].weight_sum = 0.0
    for k in range(count):
        entity = state.entities[np.uint64(work.candidates[k])]
        work.scores[k], entity.weight_sum = entity.weight_sum, 0.0
        source_index = k if work.candidates[k] == source else source_index
    return count, source_index


@jit
def _draw_extra_candidate(
    target: Target, state: State, work: Workspace, count: int, label: int
) -> float:
    """Append `label`, or if that is `EMPTY` a random mention's entity, to stand for all unlisted.

    Returns the log of its weight: one over the probability of drawing it. It is 0 if it is listed.
    """
    site = target.sites[work.moved[0]]
    if label == EMPTY:
        rank = draw_uniform(work.script, site.component_size)
        label = state.labels[target.order[site.component_start + rank]]
    work.candidates[count], work.scores[count] = label, 0.0
    if state.entities[label].stamp == work.registers[0].clock:
        return 0.0
    return np.log(site.component_size / state.entities[label].member_count)


@jit(inline="always")
def add_other_gains(
    target: Target,
    state: State,
    work: Workspace,
    scratch: Scratch,
    count: int,
    size: int,
    min_pair_gain: float,
) -> None:
    """Add to `work.scores` what each merge changes in the entity terms and residual factors."""
    terms, factors, registers = target.entity, target.factors, work.registers[0]
    alone, baseline = work.candidates[0], 0.0
    for m in range(size if len(factors.hits) and not target.is_joint else 0):
        list_hits(factors, work, work.moved[m])
    has_gains = target.has_entity_terms or target.has_partition_terms or len(factors.hits) > 0
    for k in range(count if has_gains else 0):
        if work.scores[k] < min_pair_gain:
            continue
        label, gain = work.candidates[k] if k else EMPTY, 0.0
        for part in range(target.has_entity_terms + (len(terms.choosers) > 0)):
            gain += score_union(terms, state, scratch, label, alone, part > 0)
            gain -= score_union(terms, state, scratch, label, EMPTY, part > 0)
        if target.has_partition_terms and min_pair_gain == -np.inf:
            gain += score_sizes(terms, state, scratch, work.candidates[k], alone)
        else:  # a Python function is left to the Metropolis-Hastings step
            gain += score_entity_count(terms, state.used_labels[0] - (k > 0))
        if registers.hit_count:
            for m in range(size):
                state.labels[work.moved[m]] = work.candidates[k]
            gain += score_hits(factors, state, work.hits, registers.hit_count)
            for m in range(size):
                state.labels[work.moved[m]] = alone
        baseline = baseline if k else gain
        work.scores[k] += gain - baseline
