"""Sampling from a factor graph with several Metropolis-Hastings chains."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from idmodels._parallel import cached_property
from idmodels.graph import EntityGraph, FactorGraph
from idmodels.graph.errors import InfeasibleError
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference.decoding import decode_beliefs
from idmodels.inference.logspace import NOT_FOUND
from idmodels.inference.mcmc.chain import SWEEP_COUNT, Chain
from idmodels.inference.mcmc.draws import Draws
from idmodels.inference.mcmc.metropolis import GREEDY
from idmodels.inference.mcmc.proposal import KINDS
from idmodels.inference.mcmc.runs import MAX_SMALL_SIZE, Runs
from idmodels.inference.mcmc.settings import Move, SamplerSettings
from idmodels.inference.mcmc.space import StateSpace
from idmodels.inference.mcmc.trace import ProposalTrace
from idmodels.inference.polishing import polish_partition
from idmodels.inference.posterior import Posterior
from idmodels.inference.queries import JointTable, expand_table
from idmodels.inference.trace import MAX_NUMBERS
from idmodels.partition import Partition

TRACE_LENGTH = 2_000
ANNEALING_BETAS = (0.5, 1.0, 1.5, 2.5, 4.0, 8.0, GREEDY)


class SamplePosterior(Posterior):
    """Metropolis-Hastings over partitions; in any other graph, Gibbs sampling of its variables.

    By default the chains start far apart and run until they agree. If `budget` is spent first, it
    warns, and ``diagnostics["converged"]`` is false.

    Parameters
    ----------
    samples, chains, thin, burn_in
        Samples to keep in all, chains to share them, proposals between two samples, and sweeps
        that each chain discards first. Giving `samples` fixes the length of the run.
    budget
        The most proposals in all. Default: 24 million; 2 million with a function of entities, and
        32 million in a graph with no mentions.
    moves
        Names from "gibbs", "block-gibbs", "birth-death", "split-merge", "jump" and "antecedent",
        or functions ``move(partition, rng) -> (new partition, log q(back) - log q(forth))``.
    tempering
        Give each chain hotter replicas to exchange states with. Default: where it seems needed,
        unless `moves` are given.
    init
        Where every chain starts. Chains that start together cannot show that they have converged.
    anneal
        Polish the best sample and one more, cooled chain, and take the better as `partition`.
        False takes the best sample as it is.
    omit
        Leave out the "proposal" or the "values" Hastings ratio, to see the damage.
    trace
        Record the first proposals of one more chain, untempered: 2,000, or as many as you give.
    n_jobs
        Chains to run at once. Default: all cores, where that helps. The result is the same.
    """

    method, variant = "mcmc", "Metropolis-Hastings"

    def __init__(
        self,
        graph: FactorGraph,
        seed: int = 0,
        *,
        samples: int | None = None,
        chains: int = 8,
        thin: int | None = None,
        burn_in: int = 50,
        budget: int | None = None,
        moves: Sequence[Move] | None = None,
        tempering: bool | None = None,
        init: Partition | None = None,
        anneal: bool = True,
        omit: str | None = None,
        trace: bool | int = False,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(graph, seed)
        if not graph.is_partition:
            self.variant = "Gibbs sampling"
            if init is not None:
                raise ValueError("init is a partition, and this graph's states are not partitions")
        labels = None if init is None else self.validate_labels(init)
        self.settings = SamplerSettings(
            samples, chains, thin, burn_in, budget, moves, tempering, labels, omit, n_jobs
        )
        self._anneal = anneal
        self.source: Posterior | None = None  # another engine, whose partition replaces its own
        if trace:
            self.trace = self._record_trace(TRACE_LENGTH if trace is True else trace)

    @cached_property
    def space(self) -> StateSpace:
        """What the chains sample."""
        return self._create_space(is_joint=self.settings.omit == "values")

    @cached_property
    def runs(self) -> Runs:
        """The chains."""
        return Runs(self.space, self.settings, self.seed)

    @cached_property
    def draws(self) -> Draws:
        """The samples that are kept."""
        is_large = self.runs.space.n > MAX_SMALL_SIZE  # a smaller graph is tempered instead
        if is_large and self.runs.is_adaptive and self._anneal and self.settings.init is None:
            self.runs.start_at_mode(np.asarray((self.source or self).propose_partition()))
        draws = self.runs.draw_until_converged()
        if not draws.is_feasible.any():
            raise InfeasibleError(f"the sampler {NOT_FOUND}")
        return draws

    @property
    def scores(self) -> Floats:
        """For each chain and sample, its score."""
        return self.draws.scores

    @property
    def entity_numbers(self) -> Ints:
        """For each chain and sample, its number of entities."""
        return self.draws.entity_numbers

    @cached_property
    def entity_counts(self) -> Floats:
        if not self.graph.is_partition:
            return super().entity_counts
        counts = self.entity_numbers[self.draws.is_feasible]
        return np.bincount(counts, minlength=self.graph.n + 1) / len(counts)

    @cached_property
    def samples(self) -> list[Partition]:
        return [Partition(labels) for labels in self._get_weighted_labels()[0]]

    @property
    def warning(self) -> str | None:
        if self.draws.has_mixed or not self.runs.is_adaptive:
            return None
        return (
            f"the chains still disagree after {self.runs.proposals:,} proposals (R-hat "
            f"{self.draws.r_hat:.2f}, largest standard error {self.draws.error:.2f}), so do not "
            "trust the probabilities; give a larger `budget`"
        )

    def _compute_diagnostics(self) -> dict[str, Any]:
        draws, runs, settings = self.draws, self.runs, self.settings
        is_dispersed = settings.chains > 1 and (settings.init is None or len(runs.betas) > 1)
        counts = zip(KINDS[1:], runs.kind_counts[1:].tolist(), strict=True)
        return {
            "converged": draws.has_mixed and is_dispersed and settings.omit is None,
            **{name: getattr(draws, name) for name in ("r_hat", "ess", "error")},
            "chains": settings.chains,
            "samples": len(self._rows),
            "thin": runs.thin,
            "temperatures": len(runs.betas),
            "proposals": runs.proposals,
            "acceptance": {kind: count[1] / sum(count) for kind, count in counts if any(count)},
        }

    def _create_space(self, is_joint: bool) -> StateSpace:
        return StateSpace(self.terms if self.graph.is_partition else self.graph, is_joint)

    def _record_trace(self, count: int) -> ProposalTrace:
        """Run one chain that holds the entities' values, so that every term can be seen."""
        space, settings = self._create_space(is_joint=True), self.settings
        runs = Runs(space, settings, self.seed)
        chain = runs.chains[0]
        is_long = space.n > 20  # from singletons, it would show only merges
        if (
            settings.init is None
            and space.n
            and (is_long or self.score(chain.rows[0, : space.n]) == -np.inf)
        ):
            chain.rows[0] = space.create_row(self._find_annealed_labels(), chain.rng)
        start = chain.run(runs.schedule, 1, 0)
        count = min(count, MAX_NUMBERS // (start.rows.size + 8)) * bool(space.size)
        steps = chain.run(
            runs.schedule, count, 1, python_moves=settings.python_moves, is_trace=True
        )
        return ProposalTrace(self, space, start, steps, settings.powers)

    @cached_property
    def _rows(self) -> Ints:
        return self.draws.rows[self.draws.is_feasible]

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        rows = self._rows
        labels = rows[:, : self.graph.n] if self.graph.is_partition else self._labels_in(rows)
        return labels, np.full(len(labels), 1 / len(labels))

    def _is_sampled(self, number: int) -> bool:
        """Return False if the variable `number` is summed out, and so is not in the rows."""
        if not self.graph.is_partition or self.graph.nodes.locate_node(number)[0] == PAIR:
            return True
        is_entity_value = self.space.target.is_joint and number in self.terms.latent
        return is_entity_value or number in self.space.free

    def _get_joint_table(self, numbers: Sequence[int]) -> JointTable:
        sampled, rows = [*filter(self._is_sampled, numbers)], self._rows
        columns = [self.space.read_variable(rows, number) for number in sampled]
        states = np.array(columns, dtype=np.int64).reshape(len(sampled), len(rows)).T
        labels = self._get_weighted_labels()[0] if self.graph.n else rows[:, :0]
        table = JointTable(labels, states, np.full(len(labels), 1 / len(labels)))
        return expand_table(self.terms, table, sampled, numbers) if sampled != [*numbers] else table

    def _compute_marginal(self, number: int) -> Floats:
        if not self._is_sampled(number):
            return super()._compute_marginal(number)
        states = self.space.read_variable(self._rows, number)
        return np.bincount(states, minlength=self._variables.get_sizes(number)) / len(states)

    def _get_draws(self) -> tuple[Ints, dict[str, Ints], dict[str, Floats]]:
        rows, variables = self.draws.rows, self._variables
        numbers = self.terms.latent.tolist() if self.graph.is_partition else range(len(variables))
        sampled = filter(self._is_sampled, numbers)
        states = {variables[k].name: self.space.read_variable(rows, k) for k in sampled}
        return rows[..., : self.space.n], states, {"lp": self.scores}

    def _compute_pair_matrix(self) -> Floats:
        if self.graph.is_partition or isinstance(self.graph, EntityGraph):
            return self._average_pairs(*self._get_weighted_labels())
        pairs = self.graph.nodes.pairs
        return pairs.to_matrix(self._rows[:, : len(pairs)].mean(axis=0))

    def _find_best_state_indices(self) -> Ints:
        best = self.draws.rows[np.unravel_index(self.scores.argmax(), self.scores.shape)]
        if not self._anneal:
            return best
        annealed, score = self._anneal_chain(best, sweep_count=20)
        return annealed if score > self.scores.max() else best

    def _best_labels(self) -> Ints:
        if not self.graph.is_partition:
            return decode_beliefs(self)
        best = self._rows[self.scores[self.draws.is_feasible].argmax(), : self.graph.n]
        best = best.astype(np.int64)
        if not self._anneal:
            return best
        polished = polish_partition(self.terms, best, self.seed)[-1]
        return max(np.asarray(self.propose_partition()), polished, key=self.score)

    def propose_partition(self) -> Partition:
        """Return the partition of one annealed chain, polished. It draws no samples."""
        if not self._anneal or not self.graph.is_partition:
            return self.partition
        return self._annealed_partition

    @cached_property
    def _annealed_partition(self) -> Partition:
        return Partition(polish_partition(self.terms, self._find_annealed_labels(), self.seed)[-1])

    def _find_annealed_labels(self) -> Ints:
        row = self.space.create_row(self._get_annealing_start(), np.random.default_rng(self.seed))
        sweep_count = 2 if self.space.is_large_mixture else 3
        return self._anneal_chain(row, sweep_count)[0][: self.graph.n].astype(np.int64)

    def _get_annealing_start(self) -> Ints:
        return self.space.list_extremes()[0]

    def _anneal_chain(self, row: Ints, sweep_count: int) -> tuple[Ints, float]:
        """Cool a chain with the default moves from `row`, and return its last row and score."""
        runs = Runs(self.space, SamplerSettings(samples=1, chains=1), self.seed)
        chain, schedule = Chain(self.space, row, runs.rng), runs.schedule
        for beta in np.maximum(ANNEALING_BETAS, self.space.is_large_mixture):  # heat adds entities
            last = chain.run(
                schedule, 1, sweep_count * len(schedule.sequence) // SWEEP_COUNT, [beta]
            )
        return last.rows[0], last.outcomes[0].score
