"""Split and merge by sequential allocation (Dahl 2003).

Two anchor mentions in different entities propose to merge them. Two in one entity propose to split
it: each other member in turn joins one anchor, in proportion to exp(what that adds to the score).
The reverse of a merge is the allocation that restores the two entities.
"""

import numpy as np

from idmodels._kernel import FALSE, ZERO, jit
from idmodels.inference.entity_score import Scratch
from idmodels.inference.mcmc.proposal import MERGE, SPLIT, Proposal, propose_nothing
from idmodels.inference.mcmc.random import draw_bernoulli, draw_uniform
from idmodels.inference.mcmc.state import (
    EMPTY,
    State,
    Workspace,
    append_members,
    find_vacant_label,
    move_mention,
    score_union,
    sum_pair_weights,
)
from idmodels.inference.mcmc.target import Target

SIZE_LIMIT = 30  # mentions; the cost is quadratic, so larger entities are tried less often
LINEAR_SIZE_LIMIT = 200  # the same, where the cost is linear


@jit
def propose_split_merge(
    target: Target, state: State, work: Workspace, scratch: Scratch, beta: float
) -> Proposal:
    """Split the entity of a random mention, or merge it with that of another."""
    i = draw_uniform(work.script, len(state.labels))
    site, source, members, script = target.sites[i], state.labels[i], work.candidates, work.script
    count = append_members(state, source, members, ZERO)
    is_split = draw_bernoulli(script, 0.5)
    j = members[draw_uniform(script, count)] if is_split else i
    if not is_split:
        j = target.order[site.component_start + draw_uniform(script, site.component_size)]
    if j == i or (state.labels[j] == source) != is_split:
        return propose_nothing()
    if not is_split:
        count = append_members(state, state.labels[j], members, count)
    rate = LINEAR_SIZE_LIMIT / count if target.is_linear else (SIZE_LIMIT / count) ** 2
    if not draw_bernoulli(script, rate):
        return propose_nothing()

    old_label = state.labels[j]
    for label in (source, old_label):  # reserve the old labels while their members are away
        state.entities[label].member_count += 1
    log_split = _allocate_members(target, state, work, scratch, i, j, count, min(beta, 1.0))
    log_split, log_merge = log_split - np.log(count), -np.log(site.component_size)
    new_label, size = state.labels[j], append_members(state, state.labels[j], work.moved, ZERO)
    for k in range(count):
        is_second = state.labels[members[k]] == new_label
        move_mention(target.sites, state, members[k], old_label if is_second else source)
    for label in (source, old_label):
        state.entities[label].member_count -= 1
    for k in range(size):
        work.destinations[k] = new_label if is_split else source
    if is_split:
        return Proposal(SPLIT, size, log_split, log_merge)
    return Proposal(MERGE, size, log_merge, log_split)


@jit(inline="always")
def _allocate_members(
    target: Target,
    state: State,
    work: Workspace,
    scratch: Scratch,
    i: int,
    j: int,
    count: int,
    beta: float,
) -> float:
    """Divide the first `count` candidates between two new entities, of `i` and of `j`.

    Returns the log-probability of the division. If `i` and `j` were apart, it is the old one.
    """
    sites, terms, members, labels = target.sites, target.entity, work.candidates, state.labels
    is_split, old_label, log_q = labels[i] == labels[j], labels[j], 0.0
    for anchor in (i, j):
        move_mention(sites, state, anchor, find_vacant_label(state.entities, work.registers[0]))
    for k in range(count):
        other = k + draw_uniform(work.script, count - k)  # the order is a random permutation
        members[k], members[other] = members[other], members[k]
        m, log_odds = members[k], 0.0
        if m in (i, j):
            continue
        is_second = labels[m] == old_label
        move_mention(sites, state, m, find_vacant_label(state.entities, work.registers[0]))
        for anchor, sign in ((i, -beta), (j, beta)):
            gain = sum_pair_weights(sites, target.pair_weights, state, m, labels[anchor])
            if target.has_entity_terms:
                gain += score_union(terms, state, scratch, labels[anchor], labels[m], FALSE)
                gain -= score_union(terms, state, scratch, labels[anchor], EMPTY, FALSE)
            log_odds += sign * gain
        if is_split:
            is_second = draw_bernoulli(work.script, 1 / (1 + np.exp(-log_odds)))
        log_odds = log_odds if is_second else -log_odds
        log_q += min(log_odds, 0.0) - np.log1p(np.exp(-abs(log_odds)))
        move_mention(sites, state, m, labels[j if is_second else i])
    return log_q
