"""A state as one row of integers, which is how it is kept between runs and in samples.

The row has each mention's label; then, if the target is joint, each mention's value in each group;
then the free variables.
"""

from idmodels._kernel import FALSE, TRUE, ZERO, jit
from idmodels.graph.antecedents import NEW
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.entity_score import Scratch
from idmodels.inference.mcmc.proposal import score_entity
from idmodels.inference.mcmc.relink import draw_antecedents
from idmodels.inference.mcmc.state import (
    EMPTY,
    State,
    Workspace,
    insert_mention,
    score_hit,
    score_sizes,
    score_union,
    sum_pair_weights,
)
from idmodels.inference.mcmc.target import Target


@jit(inline="always")
def load_state(target: Target, state: State, work: Workspace, row: Ints) -> None:
    """Set the state to `row`, and draw any antecedents."""
    n, group_count = len(state.labels), state.values.shape[1]
    work.registers[0].vacant_label = state.used_labels[0] = 0
    for label in range(len(state.entities)):
        entity = state.entities[label]
        entity.member_count, entity.head, entity.identity_hash, entity.table_hash = 0, -1, 0, 0
        for column in range(state.sums.shape[1]):
            state.sums[label, column] = 0.0
    for i in range(n):
        insert_mention(target.sites, state, i, ZERO + row[i])
        state.mentions[i].antecedent, state.mentions[i].first_child = NEW, -1
        for g in range(group_count):
            state.values[row[i], g] = row[n + g * n + i]
    for v in range(len(state.variables)):
        state.variables[v] = row[n + group_count * n + v]
    for i in range(len(target.entity.choosers)):
        if state.mentions[i].next < 0:
            draw_antecedents(target.options, state, work, state.labels[i])


@jit
def store_state(
    target: Target, state: State, work: Workspace, scratch: Scratch, row: Ints, energies: Floats
) -> float:
    """Write the state to `row` and its `Replicas.energies`, and return its score."""
    n, group_count, score = len(state.labels), state.values.shape[1], 0.0
    for i in range(n):
        label = row[i] = state.labels[i]
        for g in range(group_count):
            row[n + g * n + i] = state.values[label, g]
        energies[i] = sum_pair_weights(target.sites, target.pair_weights, state, i, label) / 2
        if target.has_entity_terms and state.mentions[i].next < 0:
            energies[i] += score_entity(target, state, work, scratch, label, 1.0, FALSE)[0]
            if len(target.entity.choosers):
                score += score_union(target.entity, state, scratch, label, EMPTY, TRUE)
        score += energies[i]
    for v in range(len(state.variables)):
        row[n + group_count * n + v] = state.variables[v]
    energies[n] = score_sizes(target.entity, state, scratch, EMPTY, EMPTY)
    for hit in range(len(target.factors.offsets)):
        energies[n] += score_hit(target.factors, state, hit)
    return score + energies[n]
