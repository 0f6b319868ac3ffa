"""Is a move right? Enumerate its transition matrix and apply it to the exact posterior."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from idmodels.graph import FactorGraph, entity_graph
from idmodels.graph.variables import Floats
from idmodels.inference.conditional import build_named_state
from idmodels.inference.logspace import normalize
from idmodels.inference.mcmc.blocks import compute_pair_frequencies, list_clusters
from idmodels.inference.mcmc.chain import Chain, borrow_buffers, create_output, create_schedule
from idmodels.inference.mcmc.jump import Jump
from idmodels.inference.mcmc.metropolis import MOVES, PYTHON, Schedule, run_chain
from idmodels.inference.mcmc.modes import find_jumps
from idmodels.inference.mcmc.random import Script
from idmodels.inference.mcmc.scripted import MAX_CHOICES, ScriptedGenerator
from idmodels.inference.mcmc.settings import Move, SamplerSettings
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.mcmc.tempering import Replicas
from idmodels.inference.partition_score import PartitionScore, build_membership
from idmodels.partition import Partition, partitions

MAX_JUMPS = 8  # each has a path for every way to place its mentions
MAX_MENTIONS, MAX_STATES = 6, 2_000

Key = tuple[Partition, tuple[int, ...]]  # a partition, and the values that the chain records


@dataclass(frozen=True)
class MoveCheck:
    """The result of `check_move`. It is true if the move leaves the exact posterior unchanged.

    Attributes
    ----------
    error
        The most that one step changes any state's probability.
    connected
        Can this move alone reach every state? If not, run it together with others.
    matrix, posterior, partitions
        The transition matrix, and each state's exact probability and partition.
    """

    error: float
    connected: bool
    matrix: Floats = field(repr=False)
    posterior: Floats = field(repr=False)
    partitions: list[Partition] = field(repr=False)

    def __bool__(self) -> bool:
        return self.error < 1e-9

    def __repr__(self) -> str:
        if self:
            reach = "" if self.connected else ", but alone it cannot reach them all"
            return f"Correct: all {len(self.matrix)} states keep their probabilities{reach}."
        drift = self.posterior @ self.matrix - self.posterior
        worst = int(np.abs(drift).argmax())
        return (
            f"Wrong: one step changes the probability of a state with {self.partitions[worst]} "
            f"by {drift[worst]:+.2g}. Check the Hastings ratio, and that there is a way back."
        )


def check_move(move: Move, graph: FactorGraph | None = None, omit: str | None = None) -> MoveCheck:
    """Test that `move` leaves the exact posterior invariant.

    No chance is involved: the sampler's own step is run down every path that its random choices
    can take, from every state.

    Parameters
    ----------
    move
        The name of a built-in move, or ``move(partition, rng)`` returning the new partition and
        ``log q(back) - log q(forth)``. It may call ``rng.integers``, ``rng.choice``,
        ``rng.permutation`` and ``rng.shuffle``, and compare ``rng.random()`` with a number.
    graph
        At most six mentions. Default: Model 1 on four mentions with one attribute.
    omit
        Leave out the "proposal" or the "values" Hastings ratio.

    Returns
    -------
    MoveCheck
        True if the move is correct.

    Examples
    --------
    >>> from idmodels import check_move
    >>> def relabel(partition, rng):
    ...     return partition.move([rng.integers(4)], to=rng.integers(4)), 0.0
    >>> bool(check_move(relabel))  # several labels lead to a new entity, so 0.0 is wrong
    False
    >>> bool(check_move("birth-death"))
    True
    """
    from scipy.sparse.csgraph import connected_components

    graph = graph or _create_default_graph()
    graph.check_fixed("check_move")
    if not graph.is_partition or not 1 <= graph.n <= MAX_MENTIONS:
        raise ValueError(f"check_move needs a graph of partitions of 1 to {MAX_MENTIONS} mentions")
    space, rng = StateSpace(PartitionScore(graph), is_joint=True), np.random.default_rng(0)
    settings, states = SamplerSettings(moves=[move], omit=omit), dict(_list_states(space))
    blocks = sorted({block for key in states for block in list_clusters(np.asarray(key[0]))})
    jumps = _select_jumps([*dict.fromkeys(key[0] for key in states)]) if move == "jump" else []
    rates = settings.compute_rates(space, np.ones(graph.n + len(blocks)), jumps)
    code = PYTHON if callable(move) else MOVES.index("block-gibbs" if move == "gibbs" else move)
    if not rates[code].any():
        raise ValueError(f"the move {move!r} does not apply to this graph")
    schedule = create_schedule(space.build_blocks(blocks), {code: 1e-9 * rates[code]}, rng, jumps)
    index, matrix = {key: k for k, key in enumerate(states)}, np.zeros((len(states),) * 2)
    for k, (partition, values) in enumerate(states):
        row = np.array([*partition.labels, *values], dtype=np.int32)
        for end, p in _enumerate_paths(Chain(space, row, rng, settings.powers), schedule, move):
            if end in index:
                matrix[k, index[end]] += p / len(schedule.sequence)
    posterior = normalize(np.array(list(states.values())))
    error = float(np.abs(posterior @ matrix - posterior).max())
    connected = connected_components(matrix > 0, connection="strong")[0] == 1
    return MoveCheck(error, bool(connected), matrix, posterior, [p for p, _ in states])


def _select_jumps(modes: list[Partition]) -> list[Jump]:
    """Return a few of the jumps between `modes`, of every length."""
    frequencies = [compute_pair_frequencies(np.asarray(mode)[None]) for mode in modes[:15]]
    mentions = np.arange(len(modes[0]))
    found = {j for pair in combinations(frequencies, 2) for j in find_jumps(*pair, mentions, 0.5)}
    jumps = sorted(sorted(found), key=len, reverse=True)
    return jumps[:: 1 + len(jumps) // MAX_JUMPS]


def _create_default_graph() -> FactorGraph:
    w = [[0, 0.9, -0.6, 0.3], [0.9, 0, 0.5, -1.1], [-0.6, 0.5, 0, 0.7], [0.3, -1.1, 0.7, 0]]
    return entity_graph(w, {"gender": [[0.8, 0], [0, 0.2], [0, 1.1], [0.4, 0]]}, bias=-0.3)


def _list_states(space: StateSpace) -> Iterator[tuple[Key, float]]:
    """Every possible state, scored by the graph's own factors."""
    terms, graph, free, count = space.terms, space.terms.graph, space.free, 0
    widths = [group.columns.stop - group.columns.start for group in terms.groups]
    for partition in partitions(graph.n):
        labels, k = np.asarray(partition), len(partition.clusters)
        if graph.nodes.pairs.is_crossed_by(labels):
            continue
        tables = terms.build_entity_tables(build_membership(labels))
        starts = np.array([group.columns.start for group in terms.groups], dtype=int)[:, None]
        sizes = [*np.repeat(widths, k), *graph.nodes.get_sizes(free)]
        count += np.prod(sizes, dtype=float)
        if count > MAX_STATES:
            raise ValueError(f"check_move can enumerate at most {MAX_STATES:,} states")
        for values in product(*map(range, sizes)):
            columns = np.array(values[: k * len(widths)], dtype=int).reshape(-1, k)
            rest = values[k * len(widths) :]
            state = build_named_state(terms, labels, columns, dict(zip(free, rest, strict=True)))
            score = graph.log_score(state)
            if min(score, tables[np.arange(k), starts + columns].sum()) > -terms.hard / 2:
                yield (partition, (*columns[:, labels].ravel().tolist(), *rest)), score


def _enumerate_paths(chain: Chain, schedule: Schedule, move: Move) -> Iterator[tuple[Key, float]]:
    """Yield where one step can end, and with what probability."""
    space, start, totals = chain.space, chain.rows.copy(), defaultdict[bytes, float](float)
    replicas = Replicas(np.ones(1), chain.rows, *np.zeros((2, 1, space.n + 1)))
    output, (choices, option_counts) = (
        create_output(schedule, 1, start.size),
        np.zeros((2, MAX_CHOICES), int),
    )
    with borrow_buffers(space) as (state, work, scratch):
        script = Script(choices, option_counts, work.script.cursor)
        work, cursor, position = work._replace(script=script), script.cursor[0], 0
        while position < len(schedule.sequence):
            chain.rows[:], cursor.position, cursor.probability = start, 0, 1.0
            if callable(move):
                chain.write_proposal(work, move, ScriptedGenerator(script))
            run_chain(
                space.target, schedule, state, work, scratch, replicas, chain.powers, 0, position,
                1, output,
            )  # fmt: skip
            totals[output.rows.tobytes()] += cursor.probability
            last = cursor.position - 1
            while last >= 0 and choices[last] + 1 == option_counts[last]:
                choices[last], last = 0, last - 1
            if last < 0:
                position += 1
            else:
                choices[last] += 1
    for content, p in totals.items():
        row = np.frombuffer(content, dtype=start.dtype).tolist()
        yield (Partition(row[: space.n]), tuple(row[space.n :])), p
