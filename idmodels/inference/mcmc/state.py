"""The state of a chain: each entity is a linked list of mentions, with a cached score."""

from typing import NamedTuple

import numpy as np

from idmodels._kernel import TRUE, ZERO, Records, create_records, jit
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.emission_score import score_points
from idmodels.inference.entity_score import EntityTerms, Scratch, score_antecedents, score_table
from idmodels.inference.mcmc.random import Script, ScriptCursor
from idmodels.inference.mcmc.target import (
    ENTITY_VALUE,
    PAIR_NODE,
    ResidualFactors,
    Site,
    SparseRows,
    Target,
)

EMPTY = ZERO - 1  # the label of the last entity, which never has a member
MAX_CACHE_BITS = 18


class Mention:
    """A mention's links: in its entity's list, and in the tree of antecedents. -1 is none."""

    next: int
    previous: int
    antecedent: int
    first_child: int
    next_sibling: int


class Entity:
    """The mentions that have one label."""

    member_count: int
    head: int
    position: int  # in `State.used_labels`
    identity_hash: int  # the sums of its members' hashes
    table_hash: int
    stamp: int  # equal to the clock while it is in a list of entities
    pending_count: int  # the members that a jump has yet to draw; 0 between moves
    weight_sum: float  # an accumulator, which is 0 between moves


class CacheEntry:
    """The score of the set of mentions that has this hash."""

    key: int
    score: float


class State(NamedTuple):
    """The current sample."""

    labels: Ints
    mentions: Records[Mention]
    entities: Records[Entity]
    values: Ints  # if the target is joint, values[e, g] is entity e's column in group g
    variables: Ints  # the state of each free variable
    cache: Records[CacheEntry]
    used_labels: Ints  # the number of entities, and then their labels
    statistics: Floats  # each mention's: see `build_statistics`
    sums: Floats  # each entity's sum of those


class Registers:
    """The scalars of a `Workspace`."""

    clock: int
    vacant_label: int  # where the search for an unused label starts
    touched_count: int
    hit_count: int
    variable_state: int  # the proposed state of a free variable
    antecedent: int  # the proposed antecedent of the first moved mention
    log_hastings: float  # of a move that is written in Python


class Workspace(NamedTuple):
    """The current proposal, and buffers for the moves. Once applied, it holds the reverse."""

    moved: Ints  # the mentions that the proposal moves
    destinations: Ints  # and their new labels
    touched: Ints  # the entities that change
    saved_values: Ints  # their previous values
    hits: Ints  # the residual factors that change
    hit_stamps: Ints
    candidates: Ints
    scores: Floats
    totals: Floats
    registers: Records[Registers]
    script: Script


def allocate_state(target: Target) -> tuple[State, Workspace]:
    """Return the buffers for one chain."""
    n, factors, group_bounds = len(target.sites), target.factors, target.entity.group_bounds
    label_count, group_count = 2 * n + 5, (len(group_bounds) - 2) * target.is_joint
    length = 1 + max(label_count, group_bounds[-1], factors.state_counts.max(initial=0))
    values, saved_values = np.zeros((2, label_count, group_count), dtype=np.int64)
    moved, destinations, touched, candidates = np.zeros((4, length), dtype=np.int64)
    hits, hit_stamps = np.zeros((2, len(factors.offsets)), dtype=np.int64)
    scores, totals = np.zeros((2, length))
    state = State(
        np.zeros(n, dtype=np.int64),
        create_records(Mention, n),
        create_records(Entity, label_count),
        values,
        np.zeros_like(factors.state_counts),
        create_records(CacheEntry, 2 ** min(n + 2, MAX_CACHE_BITS * target.has_entity_terms)),
        np.zeros(n + 1, dtype=np.int64),
        target.entity.statistics,
        np.zeros((label_count, target.entity.statistics.shape[1])),
    )
    script = Script(moved[:0], moved[:0], create_records(ScriptCursor, 1))
    return state, Workspace(
        moved, destinations, touched, saved_values, hits, hit_stamps, candidates, scores, totals,
        create_records(Registers, 1), script,
    )  # fmt: skip


@jit
def insert_mention(sites: Records[Site], state: State, i: int, label: int) -> None:
    """Add mention `i`, which is in no list, to the entity `label`."""
    mention, entity = state.mentions[i], state.entities[label]
    state.labels[i], mention.previous, mention.next = label, -1, entity.head
    if entity.head >= 0:
        state.mentions[entity.head].previous = i
    else:
        entity.position = state.used_labels[0] = state.used_labels[0] + 1
        state.used_labels[entity.position] = label
    for column in range(state.sums.shape[1]):
        state.sums[label, column] += state.statistics[i, column]
    entity.head = i
    entity.member_count += 1
    entity.identity_hash += sites[i].identity_hash
    entity.table_hash += sites[i].table_hash


@jit
def move_mention(sites: Records[Site], state: State, i: int, label: int) -> None:
    """Move mention `i` from its entity to the entity `label`."""
    mention, entity = state.mentions[i], state.entities[state.labels[i]]
    if mention.previous >= 0:
        state.mentions[mention.previous].next = mention.next
    else:
        entity.head = mention.next
    if mention.next >= 0:
        state.mentions[mention.next].previous = mention.previous
    if entity.head < 0:
        last = state.used_labels[entity.position] = state.used_labels[state.used_labels[0]]
        state.entities[last].position = entity.position
        state.used_labels[0] -= 1
    for column in range(state.sums.shape[1]):
        remainder = state.sums[state.labels[i], column] - state.statistics[i, column]
        state.sums[state.labels[i], column] = remainder if entity.head >= 0 else 0.0
    entity.member_count -= 1
    entity.identity_hash -= sites[i].identity_hash
    entity.table_hash -= sites[i].table_hash
    insert_mention(sites, state, i, label)


@jit
def find_vacant_label(entities: Records[Entity], registers: Registers) -> int:
    """Return the label of an entity with no members."""
    while entities[registers.vacant_label].member_count:
        registers.vacant_label = (registers.vacant_label + 1) % (len(entities) - 1)
    return registers.vacant_label


@jit
def append_members(state: State, label: int, out: Ints, count: int) -> int:
    """Write the members of `label` to `out` from index `count`, and return the new count."""
    i = state.entities[label].head
    while i >= 0:
        out[count] = i
        count, i = count + 1, state.mentions[i].next
    return count


@jit
def sum_pair_weights(
    sites: Records[Site], weights: SparseRows, state: State, i: int, label: int
) -> float:
    """Return the weight between mention `i` and the entity `label`."""
    start, stop, total = weights.bounds[i], weights.bounds[i + 1], 0.0
    if stop - start == sites[i].component_size:  # the row is dense, so visit the members
        j = state.entities[label].head
        while j >= 0:
            total += weights.values[start + sites[j].rank]
            j = state.mentions[j].next
    else:
        for index in range(start, stop):
            total += weights.values[index] * (state.labels[weights.columns[index]] == label)
    return total


@jit(forceinline=True)
def score_union(
    terms: EntityTerms, state: State, scratch: Scratch, a: int, b: int, is_antecedents: bool
) -> float:
    """Return the score of entities `a` and `b` as one: that of its antecedents, or of its table."""
    first, second = state.entities[a], state.entities[b]
    size, score = first.member_count + second.member_count, 0.0
    if len(terms.gaussians) and not is_antecedents:
        score = score_points(terms.gaussians, terms.statistics, state.sums, a, b, size)
    if len(terms.size_scores) and not is_antecedents:
        return score + terms.size_scores[size]
    key = first.table_hash + second.table_hash + terms.version
    if is_antecedents:
        key = first.identity_hash + second.identity_hash - terms.version
    entry = state.cache[key & (len(state.cache) - 1)]
    if entry.key != key:
        entry.key, entry.score = key, _compute_union(terms, state, scratch, a, b, is_antecedents)
    return score + entry.score


@jit
def _compute_union(
    terms: EntityTerms, state: State, scratch: Scratch, a: int, b: int, is_antecedents: bool
) -> float:
    size = append_members(state, a, scratch.members, ZERO)
    size = append_members(state, b, scratch.members, size)
    if not size:
        return 0.0
    if is_antecedents:
        return score_antecedents(terms, scratch, size)
    return score_table(terms, scratch, size)


@jit
def score_sizes(terms: EntityTerms, state: State, scratch: Scratch, a: int, b: int) -> float:
    """Return the factors on the whole partition, with entities `a` and `b` as one unless equal."""
    count = ZERO
    for k in range(1, state.used_labels[0] + 1 if scratch.has_partition_functions else 0):
        label = state.used_labels[k]
        if label != b or a == b:
            scratch.members[count] = state.entities[label].member_count
            scratch.members[count] += state.entities[b].member_count * (label == a != b)
            count += 1
    scratch.table[0] = score_entity_count(terms, state.used_labels[0] - (a != b))
    if count:
        scratch.callback(count, TRUE)
    return scratch.table[0]


@jit(forceinline=True)
def score_entity_count(terms: EntityTerms, count: int) -> float:
    """Return the factors that read only the number of entities."""
    return terms.count_scores[count] if len(terms.count_scores) else 0.0


@jit
def score_hit(factors: ResidualFactors, state: State, hit: int) -> float:
    """Return the log-potential of one residual factor."""
    cell = factors.offsets[hit]
    for index in range(factors.operand_bounds[hit], factors.operand_bounds[hit + 1]):
        operand = factors.operands[index]
        if operand.kind == PAIR_NODE:
            cell += operand.stride * (state.labels[operand.index] == state.labels[operand.other])
        elif operand.kind == ENTITY_VALUE:
            column = state.values[state.labels[operand.index], operand.other]
            cell += operand.stride * (column // operand.divisor % operand.value_count)
        else:
            cell += operand.stride * state.variables[operand.index]
    return factors.cells[cell]


@jit
def list_hits(factors: ResidualFactors, work: Workspace, owner: int) -> None:
    """Add to `work.hits` those on mention `owner`, or on the free variable ``owner - n``."""
    registers = work.registers[0]
    for index in range(factors.hit_bounds[owner], factors.hit_bounds[owner + 1]):
        hit = factors.hits[index]
        if work.hit_stamps[hit] != registers.clock:
            work.hit_stamps[hit], work.hits[registers.hit_count] = registers.clock, hit
            registers.hit_count += 1


@jit
def score_hits(factors: ResidualFactors, state: State, hits: Ints, count: int) -> float:
    """Return the sum of the first `count` of `hits`."""
    total = 0.0
    for k in range(count):
        total += score_hit(factors, state, hits[k])
    return total


@jit(forceinline=True)
def clear_lists(registers: Registers) -> None:
    """Empty the lists of entities and of hits."""
    registers.clock += 1
    registers.touched_count = registers.hit_count = 0
