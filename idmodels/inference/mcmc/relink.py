"""The move of the distance-dependent Chinese restaurant process (Blei and Frazier 2011).

Where mentions choose antecedents, the state also holds one draw of those choices given the
partition, so each entity is a tree. The move redraws one mention's antecedent from its prior, and
the mention's whole subtree follows it. The other factors accept or reject that.
"""

from idmodels._kernel import ZERO, Records, jit
from idmodels.graph.antecedents import NEW
from idmodels.inference.mcmc.proposal import ANTECEDENT, Proposal, propose_nothing
from idmodels.inference.mcmc.random import draw_categorical
from idmodels.inference.mcmc.state import Mention, State, Workspace, find_vacant_label
from idmodels.inference.mcmc.target import SparseRows, Target


@jit(forceinline=True)
def propose_antecedent(target: Target, state: State, work: Workspace, i: int) -> Proposal:
    """Draw an antecedent for mention `i`, and propose to move its subtree to that one's entity."""
    options, mentions = target.options, state.mentions
    start, stop = options.bounds[i], options.bounds[i + 1]
    j = options.columns[draw_categorical(work.script, target.option_totals, start, stop)]
    if j == mentions[i].antecedent:
        return propose_nothing()
    if j != NEW and state.labels[j] == state.labels[i]:
        set_antecedent(mentions, i, j)
        return propose_nothing()
    label = state.labels[j] if j != NEW else find_vacant_label(state.entities, work.registers[0])
    work.registers[0].antecedent = j
    work.moved[0], count, k = i, ZERO + 1, 0
    while k < count:  # breadth-first search
        work.destinations[k], child = label, mentions[work.moved[k]].first_child
        while child >= 0:
            work.moved[count] = child
            count, child = count + 1, mentions[child].next_sibling
        k += 1
    return Proposal(ANTECEDENT, count, 0.0, 0.0)


@jit
def set_antecedent(mentions: Records[Mention], i: int, j: int) -> None:
    """Move mention `i` from the children of its antecedent to those of `j`."""
    mention = mentions[i]
    if mention.antecedent != NEW:
        sibling = mentions[mention.antecedent].first_child
        if sibling == i:
            mentions[mention.antecedent].first_child = mention.next_sibling
        else:
            while mentions[sibling].next_sibling != i:
                sibling = mentions[sibling].next_sibling
            mentions[sibling].next_sibling = mention.next_sibling
    mention.antecedent = j
    if j != NEW:
        mention.next_sibling, mentions[j].first_child = mentions[j].first_child, i


@jit
def draw_antecedents(options: SparseRows, state: State, work: Workspace, label: int) -> None:
    """Draw the antecedent of each member of the entity `label` from among its members."""
    i = state.entities[label].head
    while i >= 0:
        count, work.totals[0] = ZERO, 0.0
        for index in range(options.bounds[i], options.bounds[i + 1]):
            j = options.columns[index]
            if j != NEW and state.labels[j] == label:
                work.candidates[count] = j
                work.totals[count + 1] = work.totals[count] + options.values[index]
                count += 1
        j = (
            work.candidates[draw_categorical(work.script, work.totals, ZERO, count)]
            if count
            else NEW
        )
        set_antecedent(state.mentions, i, j)
        i = state.mentions[i].next
