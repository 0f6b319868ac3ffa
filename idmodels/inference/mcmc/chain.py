"""One Markov chain, driven from Python: its schedule of moves, its temperatures and its runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from idmodels._kernel import create_records
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.entity_score import Scratch
from idmodels.inference.mcmc.block_gibbs import Blocks
from idmodels.inference.mcmc.jump import Jump, build_jumps
from idmodels.inference.mcmc.metropolis import (
    PYTHON,
    Outcome,
    Output,
    Powers,
    Schedule,
    Update,
    run_chain,
)
from idmodels.inference.mcmc.proposal import KINDS
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.mcmc.state import State, Workspace, allocate_state
from idmodels.inference.mcmc.tempering import Replicas
from idmodels.partition import Partition

PythonMove = Callable[[Partition, Any], tuple[Partition, float]]

SWEEP_COUNT = 16  # sweeps in a schedule, so the lowest rate of an update is 1/16
STEPS_PER_CALL = 100_000  # between returns to Python, where Ctrl-C is handled
FULL_POWERS = Powers()


def create_schedule(
    blocks: Blocks,
    rates: Mapping[int, Floats],
    rng: np.random.Generator,
    jumps: Sequence[Jump] = (),
) -> Schedule:
    """Return sweeps in one random order. ``rates[move][argument]`` is in updates per sweep."""
    rate = np.concatenate([*rates.values()])
    updates = create_records(Update, len(rate))
    updates["move"] = np.repeat([*rates], [*map(len, rates.values())])
    updates["argument"] = np.concatenate([np.arange(len(each)) for each in rates.values()])
    counts = np.ceil(rate * SWEEP_COUNT).astype(np.int64)
    index = np.repeat(np.arange(len(rate)), counts)
    repetition = np.arange(len(index)) - (counts.cumsum() - counts)[index]
    time = (repetition + rng.random(len(rate))[index]) / counts[index]
    return Schedule(updates, index[np.argsort(time)], blocks, build_jumps(jumps))


@contextmanager
def borrow_buffers(space: StateSpace) -> Iterator[tuple[State, Workspace, Scratch]]:
    """Give one thread the buffers of a chain. They are reused for their cache of scores."""
    try:
        state, work = space.idle_buffers.pop()
    except IndexError:
        state, work = allocate_state(space.target)
    with space.terms.create_scorer() as scratch:
        yield state, work, scratch
    space.idle_buffers.append((state, work))


class Chain:
    """A state for each temperature, and the random numbers that move them."""

    def __init__(
        self, space: StateSpace, row: Ints, rng: np.random.Generator, powers: Powers = FULL_POWERS
    ) -> None:
        self.space, self.rng, self.powers = space, rng, powers
        self.rows, self.position = row[None].copy(), 0

    def run(
        self,
        schedule: Schedule,
        count: int,
        thin: int,
        betas: Sequence[float] | Floats = (1.0,),
        python_moves: Sequence[PythonMove] = (),
        is_trace: bool = False,
    ) -> Output:
        """Take `count` samples, `thin` steps apart. A new temperature starts as the hottest did."""
        self.rows = self.rows[np.minimum(np.arange(len(betas)), len(self.rows) - 1)]
        energies, self.rejections = np.zeros((2, len(betas), self.space.n + 1))
        replicas = Replicas(np.array(betas, dtype=float), self.rows, energies, self.rejections)
        output = create_output(schedule, count, self.rows.shape[1], is_trace)
        if python_moves:  # one call for each step
            step_count, stride, call_count = 1, 1, thin
        else:
            step_count, call_count = thin, 1
            stride = 2 + 2 * (STEPS_PER_CALL // (2 * thin * len(betas) + 1))
        with borrow_buffers(self.space) as (state, work, scratch):
            for start in np.arange(0, count, stride).repeat(call_count).tolist():
                if python_moves:
                    update = schedule.updates[schedule.sequence.take(self.position, mode="wrap")]
                    if update.move == PYTHON:
                        self.write_proposal(work, python_moves[update.argument], self.rng)
                rows = slice(start, start + stride)
                part = Output(output.rows[rows], output.outcomes[rows], *output[2:])  # type: ignore[arg-type]
                run_chain(
                    self.space.target, schedule, state, work, scratch, replicas, self.powers,
                    int(self.rng.integers(2**32)), self.position, step_count, part,
                )  # fmt: skip
                self.position += len(part.rows) * step_count
        output.outcomes["score"] += self.space.terms.constant
        return output

    def write_proposal(self, work: Workspace, move: PythonMove, rng: Any) -> None:
        """Call a Python `move`, and write its answer where the compiled step reads it."""
        labels = self.rows[0, : self.space.n]
        answer = move(Partition(labels), rng)
        is_pair = isinstance(answer, tuple) and len(answer) == 2
        if not is_pair or not isinstance(answer[0], Partition):
            raise ValueError(
                f"a move returns (new partition, log_backward - log_forward), not {answer!r}"
            )
        proposed, work.registers[0].log_hastings = answer
        if len(proposed) != len(labels) or np.isnan(answer[1]):
            raise ValueError(
                f"a move must keep all {len(labels)} mentions and give no NaN: {answer!r}"
            )
        work.destinations[: len(labels)] = labels
        if self.space.terms.graph.nodes.pairs.is_crossed_by(np.asarray(proposed)):
            return
        available = set(labels.tolist())  # an entity keeps its first mention's label if it can
        vacant = (label for label in range(2 * len(labels)) if label not in labels)
        for cluster in proposed.clusters:
            label = labels[cluster[0]] if labels[cluster[0]] in available else next(vacant)
            work.destinations[list(cluster)] = label
            available.discard(label)


def create_output(schedule: Schedule, count: int, width: int, is_trace: bool = False) -> Output:
    """Return the arrays for `count` samples."""
    kind_counts = np.zeros((len(KINDS), 2), dtype=np.int64)
    update_counts = np.zeros((len(schedule.updates), 2), dtype=np.int64)
    rows, outcomes = np.zeros((count, width), dtype=np.int32), create_records(Outcome, count)
    return Output(rows, outcomes, kind_counts, update_counts, is_trace)
