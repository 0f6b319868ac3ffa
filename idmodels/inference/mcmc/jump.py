"""Jumps between two known modes, by a restricted Gibbs scan (after Jain and Neal 2004).

A jump has a fixed list of mentions. It places them as one mode has them, and then draws an entity
for each in turn. Those that are not yet drawn are pending: they attract the others to where the
mode has them. The reverse is the scan from the other mode that restores the old partition.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idmodels._kernel import ZERO, Records, create_records, jit
from idmodels.graph.variables import Ints
from idmodels.inference.entity_score import Scratch
from idmodels.inference.mcmc.block_gibbs import Blocks, add_other_gains, list_candidates
from idmodels.inference.mcmc.proposal import JUMP, Proposal
from idmodels.inference.mcmc.random import accumulate_softmax, draw_bernoulli, draw_categorical
from idmodels.inference.mcmc.state import State, Workspace, find_vacant_label, move_mention
from idmodels.inference.mcmc.target import Target

Jump = tuple[tuple[int, int, int], ...]


class JumpEntry:
    """A mention, and for each mode another of its entity, or -1.

    That other mention is either not in the jump, or earlier in it.
    """

    mention: int
    first: int
    second: int


class Jumps(NamedTuple):
    """Jump k has the entries from ``bounds[k]`` to ``bounds[k + 1]``."""

    bounds: Ints
    entries: Records[JumpEntry]


def build_jumps(jumps: Sequence[Jump]) -> Jumps:
    """Return `jumps` as arrays."""
    bounds = np.cumsum([0, *map(len, jumps)])
    entries = create_records(JumpEntry, bounds[-1])
    entries[:] = [entry for jump in jumps for entry in jump]
    return Jumps(bounds, entries)


@jit
def propose_jump(
    target: Target,
    blocks: Blocks,
    entries: Records[JumpEntry],
    state: State,
    work: Workspace,
    scratch: Scratch,
    beta: float,
) -> Proposal:
    """Propose one jump, in a random direction."""
    old_labels, partners, beta = work.destinations, work.touched, min(beta, 1.0)
    for k in range(len(entries) - 1, -1, -1):
        old_labels[k] = state.labels[entries[k].mention]
        vacant = find_vacant_label(state.entities, work.registers[0])
        move_mention(target.sites, state, entries[k].mention, vacant)
        partners[k] = state.entities[old_labels[k]].head  # fixed, or drawn earlier; -1 if none

    is_from_first, forward, backward = draw_bernoulli(work.script, 0.5), 0.0, 0.0
    for is_reverse in (True, False):
        _place_mentions(target, entries, state, work, is_from_first == is_reverse)
        forward, backward = 0.0, forward
        for k in range(len(entries)):
            count = _list_options(target, blocks, state, work, scratch, entries[k].mention)
            log_total, option = accumulate_softmax(work.scores, count, beta, work.totals), ZERO
            if not is_reverse:
                option = draw_categorical(work.script, work.totals, ZERO, count)
            elif partners[k] >= 0:
                option = _find_option(work, count, state.labels[partners[k]])
                forward += 0.0 if option else -np.inf  # the old entity is not an option
            forward += beta * work.scores[option] - log_total
            move_mention(target.sites, state, entries[k].mention, work.candidates[option])

    for k in range(len(entries)):
        work.moved[k], old_label = entries[k].mention, old_labels[k]
        work.destinations[k] = state.labels[work.moved[k]]
        move_mention(target.sites, state, work.moved[k], old_label)
    return Proposal(JUMP, len(entries), forward, backward)


@jit
def _find_option(work: Workspace, count: int, label: int) -> int:
    """Return the index of `label` among the options, or 0 if it is missing."""
    for k in range(count):
        if work.candidates[k] == label:
            return k
    return ZERO


@jit(inline="always")
def _place_mentions(
    target: Target, entries: Records[JumpEntry], state: State, work: Workspace, is_first: bool
) -> None:
    """Move each mention to its entity in one mode, as pending."""
    for k in range(len(entries)):
        other = entries[k].first if is_first else entries[k].second
        vacant = find_vacant_label(state.entities, work.registers[0])
        label = state.labels[other] if other >= 0 else vacant
        move_mention(target.sites, state, entries[k].mention, label)
        state.entities[label].pending_count += 1


@jit(inline="always")
def _list_options(
    target: Target, blocks: Blocks, state: State, work: Workspace, scratch: Scratch, i: int
) -> int:
    """List the entities that mention `i` can join, with their gains, and return their number.

    Only the first has no mention that is drawn or fixed, so just one path leads to each partition.
    """
    source, alone = state.labels[i], find_vacant_label(state.entities, work.registers[0])
    state.entities[source].pending_count -= 1
    work.moved[0] = i
    move_mention(target.sites, state, i, alone)
    count, _ = list_candidates(blocks.weights, state, work, i, alone, source)
    entity = state.entities[source]
    if entity.member_count and entity.stamp != work.registers[0].clock:  # no pair weight lists it
        work.candidates[count], work.scores[count], count = source, 0.0, count + 1
    add_other_gains(target, state, work, scratch, count, ZERO + 1, blocks.min_pair_gain)
    option_count = ZERO + 1
    for k in range(1, count):
        label = work.candidates[k]
        if state.entities[label].member_count > state.entities[label].pending_count:
            work.candidates[option_count], work.scores[option_count] = label, work.scores[k]
            option_count += 1
        elif label == source:
            work.candidates[0], work.scores[0] = label, work.scores[k]
    return option_count
