"""Several chains, run until they agree or their budget is spent.

They start far apart. The burn-in adapts the blocks, the jumps and their rates, which are then
fixed, so the samples that are kept come from one valid kernel. While the errors are too large, the
run doubles. If the chains disagree it starts again: with new jumps and blocks, and then tempered.
"""

from collections.abc import Sequence

import numpy as np

from idmodels._parallel import parallel_map
from idmodels.graph.closed_forms import ClosedForm
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.mcmc.blocks import (
    compute_pair_frequencies,
    find_mode_blocks,
    find_similar_blocks,
)
from idmodels.inference.mcmc.chain import SWEEP_COUNT, Chain, create_schedule
from idmodels.inference.mcmc.draws import Draws
from idmodels.inference.mcmc.jump import Jump
from idmodels.inference.mcmc.metropolis import BLOCK_GIBBS, Output
from idmodels.inference.mcmc.modes import collect_jumps
from idmodels.inference.mcmc.parameters import UPDATE_INTERVAL, ParameterChain
from idmodels.inference.mcmc.proposal import KINDS
from idmodels.inference.mcmc.settings import SamplerSettings
from idmodels.inference.mcmc.space import Block, StateSpace
from idmodels.inference.mcmc.tempering import equalize_swap_rates

BUDGET, PYTHON_BUDGET = 24_000_000, 2_000_000  # proposals; the second with a Python template
NETWORK_BUDGET = 32_000_000  # with no mentions, where a proposal changes only one variable
MAX_CELLS = 5 * 10**8  # samples times the length of a row
SLOW_ERROR = 0.05  # a standard error from which new jumps are likely to gain more than doubling
STUCK_ERROR = 0.09  # a standard error from which the chains seem to be in different modes
MAX_SMALL_SIZE = 30  # mentions and variables up to which a graph is tempered from the start
MIN_RUGGED_POTENTIAL = 4.0  # if it has a factor of this many nats
MIN_THREADED_SIZE = 300  # mentions from which a sweep outlasts the update of parameters
MAX_REPLICAS = 16


class Runs:
    """The chains, their `betas`, and the `draws` that are kept.

    Attributes
    ----------
    proposals
        The number made so far, in all chains and at all temperatures.
    """

    def __init__(self, space: StateSpace, settings: SamplerSettings, seed: int) -> None:
        self.space, self.settings, self.rng = space, settings, np.random.default_rng(seed)
        self.betas, self.proposals = np.ones(1), 0
        self._has_parameters = bool(space.terms.graph.parameters)
        if self._has_parameters and settings.tempering:
            raise UnsupportedGraphError(
                f"tempering=True cannot infer the parameters {[*space.terms.graph.parameters]}"
            )
        self.kind_counts = np.zeros((len(KINDS), 2), dtype=np.int64)
        self.is_adaptive = settings.is_standard and settings.samples is None
        budget = (
            PYTHON_BUDGET
            if space.terms.has_python_functions
            else BUDGET
            if space.n
            else NETWORK_BUDGET
        )
        self.budget = settings.budget or budget
        samples = self._count_samples()
        if samples * space.size * (1 + space.group_count) > MAX_CELLS:
            raise ValueError(f"samples={samples:,} of this graph would not fit in memory")
        self.count = self._count_samples_per_chain()
        self._uses_blocks = settings.uses_blocks(space)
        self.chains = [self._create_chain(k) for k in range(settings.chains)]
        self.jumps: list[Jump] = []
        self._set_blocks(self._find_initial_blocks(), np.ones(space.n))

    def start_at_mode(self, labels: Ints) -> None:
        """Start two of eight chains at `labels`, a mode that the others may never find."""
        for chain in self.chains[: min(len(self.chains) // 4, 2)]:
            chain.rows[0] = self.space.create_row(labels, chain.rng)

    def draw_until_converged(self) -> Draws:
        """Run the burn-in, and then sample for as long as the settings say."""
        space, settings, phase = self.space, self.settings, self.settings.burn_in // 5
        can_temper = settings.is_standard if settings.tempering is None else settings.tempering
        can_temper &= not self._has_parameters
        hottest = 0.3 / max(space.max_potential, 1)
        if phase and settings.init is None and not (self._has_parameters or space.is_large_mixture):
            for beta in np.geomspace(max(hottest, 0.1), 1, 5)[:-1]:
                self._run_chains(-(-phase // 3), betas=[beta], first_chain=2)
        self._adapt_moves(phase)
        is_rugged = space.size <= MAX_SMALL_SIZE and space.max_potential > MIN_RUGGED_POTENTIAL
        if settings.tempering or (can_temper and is_rugged):
            self._adapt_temperatures(hottest)
            self.count = self._count_samples_per_chain()

        self.thin = settings.thin or (2 if settings.python_moves else self._sweep_length)
        if self._has_parameters and not settings.thin:
            self.thin = self._update_interval
        if self.is_adaptive and not settings.thin:
            self.thin = int(np.clip(self.budget // (2 * self._count_proposals(1)), 1, self.thin))
        draws, stuck_count, was_restarted = self._draw_samples(self.count), 0, False
        while self.is_adaptive and not draws.has_mixed and self._can_afford():
            stuck_count = stuck_count + 1 if draws.error > STUCK_ERROR else 0
            if stuck_count:
                self._adapt_moves(4 * phase)
                max_count = (self.budget - self.proposals) // (2 * self._count_proposals(self.thin))
                is_last_resort = stuck_count > 1 + bool(self.jumps)
                if is_last_resort and can_temper and len(self.betas) == 1 and max_count >= 4:
                    self._adapt_temperatures(hottest, min(max_count, MAX_REPLICAS))
                self.thin = max(self.thin, self._sweep_length) if self._can_afford(4) else self.thin
            elif draws.error > SLOW_ERROR and self._add_jumps(draws.rows[..., : space.n]):
                self._update_schedule()
            else:
                self.thin *= 2
                draws, was_restarted = draws.extend(self._draw_samples(self.count // 2)), False
                continue
            self.thin *= 2 if was_restarted and self._can_afford(2) else 1
            draws, was_restarted = self._draw_samples(self.count), True
        return draws

    def _count_samples(self) -> int:
        """A sample costs a sweep at each temperature, so by default take more where it is cheap."""
        if self._has_parameters:  # each sample also costs their update, in Python
            templates = [t for t in self.space.terms.graph.templates if t.parameters]
            is_cheap = self.space.n <= MAX_SMALL_SIZE and all(
                isinstance(t, ClosedForm) for t in templates
            )
            return self.settings.samples or (1_600 if is_cheap else 480)
        cost = max(self.space.size * len(self.betas), 1)
        return self.settings.samples or int(np.clip(64_000 // cost, 1_600, 16_000))

    def _count_samples_per_chain(self) -> int:
        return -(-self._count_samples() // self.settings.chains)

    @property
    def _sweep_length(self) -> int:
        return -(-len(self.schedule.sequence) // SWEEP_COUNT)

    @property
    def _update_interval(self) -> int:
        """The steps between two updates of the parameters."""
        most = self._sweep_length * (1 if self.settings.python_moves else 6)
        return max(self._sweep_length, min(UPDATE_INTERVAL, most))

    def _count_proposals(self, thin: int) -> int:
        return len(self.chains) * self.count * thin * len(self.betas)

    def _can_afford(self, round_count: int = 1) -> bool:
        return self.proposals + round_count * self._count_proposals(self.thin) <= self.budget

    def _create_chain(self, index: int) -> Chain:
        labels, (rng,) = self.settings.init, self.rng.spawn(1)
        if labels is None:
            labels = self.space.list_extremes()[index % 2]
        create = ParameterChain if self._has_parameters else Chain
        return create(self.space, self.space.create_row(labels, rng), rng, self.settings.powers)

    def _find_initial_blocks(self) -> set[Block]:
        return find_similar_blocks(self.space.terms.w, -1) if self._uses_blocks else set()

    def _set_blocks(self, blocks: set[Block], mention_rates: Floats) -> None:
        self.blocks = sorted(blocks)
        self._block_arrays = self.space.build_blocks(self.blocks)
        members = self._block_arrays.members
        self._block_rates = np.minimum.reduceat(mention_rates[members.columns], members.bounds[:-1])
        self._update_schedule()

    def _update_schedule(self) -> None:
        rates = self.settings.compute_rates(self.space, self._block_rates, self.jumps)
        self.schedule = create_schedule(self._block_arrays, rates, self.rng, self.jumps)

    def _adapt_moves(self, count: int) -> None:
        """Collect blocks and jumps from short runs, and then update each block as it moves."""
        n, round_count = self.space.n, 3 * (self._uses_blocks and count >= 4)
        if not round_count and count:
            self._run_chains(4 * count)
        for index in range(round_count + bool(round_count)):
            outputs = self._run_chains(count)
            is_gibbs = self.schedule.updates["move"] == BLOCK_GIBBS
            stays, moves = np.sum([output.update_counts[is_gibbs] for output in outputs], axis=0).T
            if index == round_count:
                rates = np.sqrt(4 * (moves + 0.1) / np.maximum(stays + moves, 1))
                self._block_rates = np.minimum(rates, self._block_rates)
                self._update_schedule()
                return
            labels = np.array([output.rows[:, :n] for output in outputs])
            frequencies = compute_pair_frequencies(labels.reshape(-1, n))
            blocks = {self.blocks[k] for k in np.flatnonzero(moves[n:])}
            blocks |= find_similar_blocks(frequencies, 0.02)
            if index == round_count - 1 or n > 2 * MAX_SMALL_SIZE:
                blocks |= find_mode_blocks(labels)
            if index == round_count - 1:
                self._add_jumps(labels)
            frequencies.data *= 4 * (1 - frequencies.data)  # 1 for a pair at even odds
            self._set_blocks(blocks, frequencies.max(axis=1).toarray().clip(1e-9))

    def _add_jumps(self, labels: Ints) -> bool:
        """Add jumps where the chains' `labels` disagree. Returns True if there are any."""
        added = collect_jumps(labels) if self._uses_blocks else []
        jumps = [*dict.fromkeys(added + self.jumps)]
        sizes = np.cumsum([0, *map(len, jumps)])[:-1]
        self.jumps = jumps[: sizes.searchsorted(2 * self.space.n)]  # so the oldest are dropped
        return bool(added)

    def _adapt_temperatures(self, hottest: float, max_count: int = MAX_REPLICAS) -> None:
        """Add replicas down to the beta `hottest`, and space them by three short runs."""
        self.betas, count = np.geomspace(1, hottest, max_count // 2), 20
        for _ in range(3):
            self._run_chains(count)
            rejections = np.mean([chain.rejections[:-1] for chain in self.chains], axis=0)
            rates = np.quantile(rejections, 0.9, axis=1) / (count // 2)
            self.betas = equalize_swap_rates(self.betas, rates, max_count)
        self._run_chains(count)

    def _draw_samples(self, count: int) -> Draws:
        outputs = self._run_chains(count, self.thin)
        self.kind_counts += sum(output.kind_counts for output in outputs)
        scores = np.array([output.outcomes["score"] for output in outputs])
        values = [getattr(chain, "history", np.zeros((count, 0))) for chain in self.chains]
        rows = np.array([output.rows for output in outputs])
        return Draws(self.space, rows, scores, np.array(values))

    def _run_chains(
        self,
        count: int,
        thin: int | None = None,
        betas: Sequence[float] | None = None,
        first_chain: int = 0,
    ) -> list[Output]:
        settings, schedule = self.settings, self.schedule
        if self._has_parameters and not thin:  # fewer and longer runs, for fewer updates
            thin = self._update_interval
            count = -(-count * self._sweep_length // thin)
        thin = thin or min(self._sweep_length, 2 if settings.python_moves else 10**9)
        arguments = schedule, count, thin, betas or self.betas, settings.python_moves
        cost = len(self.chains[first_chain:]) * count * thin * len(arguments[3])
        n_jobs = settings.n_jobs
        if n_jobs is None:  # threads pay only on a long run, and Ctrl-C cannot stop a very long one
            holds_gil = settings.python_moves or self.space.terms.has_python_functions
            holds_gil = holds_gil or (self._has_parameters and self.space.n < MIN_THREADED_SIZE)
            n_jobs = -1 if 30_000 < cost < 10**8 and not holds_gil else 1
        results = parallel_map(
            lambda chain: (chain, chain.run(*arguments)),
            self.chains[first_chain:],
            n_jobs,
            prefer="threads",
        )
        self.chains[first_chain:] = [chain for chain, _ in results]
        self.proposals += cost
        return [output for _, output in results]
