"""The moves of one mention or one variable. Each fills the `Workspace` and returns a `Proposal`."""

import numpy as np

from idmodels._kernel import ZERO, jit
from idmodels.graph.variables import Ints
from idmodels.inference.mcmc.proposal import (
    ATTRIBUTES,
    BIRTH,
    CUSTOM,
    DEATH,
    TRANSFER,
    VARIABLE,
    Proposal,
    propose_nothing,
)
from idmodels.inference.mcmc.random import (
    accumulate_softmax,
    draw_bernoulli,
    draw_categorical,
    draw_uniform,
)
from idmodels.inference.mcmc.state import State, Workspace, find_vacant_label, score_hits
from idmodels.inference.mcmc.target import ResidualFactors, Target

BIRTH_RATE = 0.25


@jit(forceinline=True)
def propose_birth_death(target: Target, state: State, work: Workspace) -> Proposal:
    """Move a random mention to a new entity, or to that of a random mention of its component."""
    i = draw_uniform(work.script, len(state.labels))
    site, source = target.sites[i], state.labels[i]
    if draw_bernoulli(work.script, BIRTH_RATE):
        label = find_vacant_label(state.entities, work.registers[0])
    else:
        rank = draw_uniform(work.script, site.component_size)
        label = state.labels[target.order[site.component_start + rank]]
    joined, remaining = state.entities[label].member_count, state.entities[source].member_count - 1
    if label == source or joined == remaining == 0:
        return propose_nothing()
    work.moved[0], work.destinations[0] = i, label
    forward = (1 - BIRTH_RATE) * joined / site.component_size if joined else BIRTH_RATE
    backward = (1 - BIRTH_RATE) * remaining / site.component_size if remaining else BIRTH_RATE
    kind = BIRTH if not joined else TRANSFER if remaining else DEATH
    return Proposal(kind, ZERO + 1, np.log(forward), np.log(backward))


@jit(forceinline=True)
def propose_values(labels: Ints, work: Workspace, i: int) -> Proposal:
    """Move mention `i` to its own entity, so that the entity draws new values."""
    work.moved[0], work.destinations[0] = i, labels[i]
    return Proposal(ATTRIBUTES, ZERO + 1, 0.0, 0.0)


@jit(forceinline=True)
def propose_variable(
    factors: ResidualFactors, state: State, work: Workspace, variable: int, beta: float
) -> Proposal:
    """Draw one free variable from its full conditional: Gibbs sampling."""
    owner, scores = len(state.labels) + variable, work.scores
    hits = factors.hits[factors.hit_bounds[owner] : factors.hit_bounds[owner + 1]]
    old, count = state.variables[variable], factors.state_counts[variable]
    for value in range(count):
        state.variables[variable] = value
        scores[value] = score_hits(factors, state, hits, len(hits))
    state.variables[variable] = old
    log_total = accumulate_softmax(scores, count, beta, work.totals)
    new = work.registers[0].variable_state = draw_categorical(work.script, work.totals, ZERO, count)
    if new == old:
        return propose_nothing()
    return Proposal(
        VARIABLE, variable, beta * scores[new] - log_total, beta * scores[old] - log_total
    )


@jit(forceinline=True)
def read_custom_proposal(labels: Ints, work: Workspace) -> Proposal:
    """Return the move to the labels that Python has written to `work.destinations`."""
    count = ZERO
    for i in range(len(labels)):
        work.moved[count], work.destinations[count] = i, work.destinations[i]
        count += work.destinations[count] != labels[i]
    return Proposal(CUSTOM, count, 0.0, work.registers[0].log_hastings)
