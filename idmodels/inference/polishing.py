"""Local search on a graph's whole score. Every engine's partition is finished by it.

A descent moves one block of mentions at a time to the entity where it gains most, or to a new one,
until no block gains. The blocks are single mentions, whole entities and parts of entities, so the
result is a local optimum under moves, merges and splits. Further descents from perturbed copies
replace each region of the partition in which they score higher.
"""

from collections.abc import Hashable
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from idmodels.graph.errors import InfeasibleError
from idmodels.graph.variables import Floats, Ints
from idmodels.inference.conditional import find_best_state, score_partition
from idmodels.inference.layout import MAX_DENSE_MENTIONS
from idmodels.inference.logspace import NOT_FOUND
from idmodels.inference.mcmc.blocks import find_linkage_blocks, list_clusters
from idmodels.inference.mcmc.chain import SWEEP_COUNT, Chain, create_schedule
from idmodels.inference.mcmc.metropolis import (
    BLOCK_GIBBS,
    GREEDY,
    RELINK,
    VALUES,
    VARIABLES,
    Schedule,
)
from idmodels.inference.mcmc.settings import SamplerSettings
from idmodels.inference.mcmc.space import MAX_JOINED_MENTIONS, Block, StateSpace
from idmodels.inference.partition_score import PartitionScore
from idmodels.inference.partitioning import local_search
from idmodels.partition import Partition, find_regions

MAX_SMALL_MENTIONS = 30  # up to which a search can afford more rounds
MAX_SUBSET_MENTIONS = 7  # in an entity of which every split is tried
MAX_LINKAGE_MENTIONS = 300  # in an entity of which any split is tried
MAX_SUMMED_MENTIONS = 10  # up to which residual factors' variables are summed out for each move
MAX_QUICK_PASSES = 5
MIN_GAIN = 0.5  # nats
MAX_PASSES = 100  # rounding could otherwise cause a cycle of moves that each seem to gain


def search_pair_weights(terms: PartitionScore, seed: int, init: Ints | None = None) -> Ints:
    """Return the best partition that `local_search` finds for the pair weights alone."""
    return local_search(terms.w, seed, init, hard=terms.hard_pair_weight).labels


def polish_partition(terms: PartitionScore, labels: Ints, seed: int, effort: int = 1) -> list[Ints]:
    """Return `labels`, and then each better partition that local search finds from it.

    `effort` multiplies the number of perturbed rounds.
    """
    n = terms.graph.n
    if terms.has_only_pairs:
        return [labels, search_pair_weights(terms, seed, labels)]
    search, by_pairs = (
        LocalSearch(StateSpace(terms), labels, seed),
        search_pair_weights(terms, seed),
    )
    is_small, is_long = n <= MAX_SMALL_MENTIONS, n > MAX_DENSE_MENTIONS
    singletons, joined = search.space.list_extremes()
    first = terms.antecedents.follow_antecedents(by_pairs) if terms.antecedents else by_pairs
    if search.space.is_large_mixture:  # many singletons would be slow to score
        search.submit_candidate(search.find_local_optimum(labels))
        return search.path
    search.submit_candidate(optimum := search.find_local_optimum(first, is_small))
    if not is_long or Partition(optimum) != Partition(by_pairs):  # else the pair weights decide
        starts = [labels] if terms.antecedents else [singletons, labels]
        for start in [*starts, *[joined] * (n <= MAX_JOINED_MENTIONS)]:
            search.submit_candidate(search.find_local_optimum(start, is_small))
        idle_limit = effort * (
            min(n, 14) if is_small else 1 if is_long else np.clip(n // 25, 4, 12)
        )
        search.run_perturbed_rounds(idle_limit, idle_limit * (1 if is_small or is_long else 4))
    search.submit_candidate(search.find_local_optimum(search.path[-1]))
    if not terms.is_additive and n <= MAX_SUMMED_MENTIONS:
        search.search_summed_scores()
    if search.score == -np.inf:
        raise InfeasibleError(f"local search {NOT_FOUND}")
    return search.path


class LocalSearch:
    """The `path` of ever better partitions, and the `score` of the last."""

    def __init__(self, space: StateSpace, labels: Ints, seed: int) -> None:
        self.terms, self.space, self.rng = space.terms, space, np.random.default_rng(seed)
        self.path, self.score = [labels], score_partition(space.terms, labels)
        self._candidates: set[Partition] = set()
        self._splits, self._singles = dict[Block, list[Block]](), self.space.build_blocks([])

    def submit_candidate(self, labels: Ints) -> None:
        """Append `labels` to the path if it is better; or its better regions, if scores add up."""
        terms, best, partition = self.terms, self.path[-1], Partition(labels)
        if partition in self._candidates:
            return
        self._candidates.add(partition)
        if terms.is_additive and terms.graph.n > MAX_SMALL_MENTIONS:
            region = find_regions(best, labels)[0]
            gain = np.bincount(region, terms.score_mentions(labels) - terms.score_mentions(best))
            partition = Partition(np.where(gain[region] > 1e-9, -1 - labels, best))
        score = score_partition(terms, np.asarray(partition))
        if score > self.score + 1e-9:
            self.path.append(np.asarray(partition))
            self.score = score

    def find_local_optimum(self, labels: Ints, is_exhaustive: bool = True) -> Ints:
        """Return a local optimum near `labels`. Unless `is_exhaustive`, skip unlikely moves."""
        chain = Chain(self.space, self.space.create_row(labels, self.rng), self.rng)
        singles, n = self._create_schedule([], is_exhaustive), self.space.n
        for _ in range(MAX_PASSES if is_exhaustive else MAX_QUICK_PASSES):
            has_gained = self._run_pass(chain, singles) and self._run_pass(chain, singles)
            if is_exhaustive or not self.terms.antecedents:  # else subtrees have moved as blocks
                clusters = list_clusters(chain.rows[0, :n])
                blocks = [*clusters, *(b for each in clusters for b in self._list_splits(each))]
                has_gained |= self._run_pass(chain, self._create_schedule(blocks, is_exhaustive))
            if not has_gained:
                break
        return chain.rows[0, :n].astype(np.int64)

    def run_perturbed_rounds(self, idle_limit: int, max_count: int) -> None:
        """Descend from perturbed copies, until `idle_limit` in a row gain under `MIN_GAIN`."""
        is_exhaustive, idle_count = self.space.n <= MAX_SMALL_MENTIONS, 0
        for index in range(max_count):
            score, start = self.score, self.perturb_labels(self.path[-1], index)
            self.submit_candidate(self.find_local_optimum(start, is_exhaustive))
            idle_count = 0 if self.score > score + MIN_GAIN else idle_count + 1
            if idle_count == idle_limit:
                return

    def search_summed_scores(self) -> None:
        """Offer each neighbor of the best partition, until none is better."""
        length = 0
        while length < len(self.path):
            length, partition = len(self.path), Partition(self.path[-1])
            for cluster in partition.clusters:
                for block in {cluster, *((i,) for i in cluster), *self._list_splits(cluster)}:
                    for label in [None, *range(len(partition.clusters))]:
                        self.submit_candidate(np.asarray(partition.move(block, label)))

    def perturb_labels(self, labels: Ints, index: int) -> Ints:
        """Return `labels` with some mentions made singletons or, in turn, moved at random."""
        sites, order, n = self.space.target.sites, self.space.target.order, len(labels)
        is_moved = self.rng.random(n) < (0.5, 0.3, 0.9)[index % 3]
        partners = order[sites["component_start"] + self.rng.integers(sites["component_size"])]
        return np.where(is_moved, labels[partners] if index % 2 else -1 - np.arange(n), labels)

    def _run_pass(self, chain: Chain, schedule: Schedule) -> bool:
        """Apply each update once, in random order, and return True if any gained."""
        self.rng.shuffle(schedule.sequence)
        return bool(
            chain.run(schedule, 1, len(schedule.sequence), [GREEDY]).kind_counts[:, 1].any()
        )

    def _create_schedule(self, blocks: list[Block], is_exhaustive: bool) -> Schedule:
        """Return one pass over `blocks` or, if there are none, over the single mentions."""
        space, once = self.space, 1 / SWEEP_COUNT
        is_relinked = (np.diff(space.target.options.bounds) > 0) & (not is_exhaustive)
        rates = {
            BLOCK_GIBBS: np.append(once * ~is_relinked * (not blocks), np.full(len(blocks), once)),
            RELINK: 4 * once * is_relinked,
            VALUES: np.full(space.n * bool(space.group_count), once),
            VARIABLES: np.full(len(space.free), once),
        }
        arrays = space.build_blocks(blocks) if blocks else self._singles
        arrays = arrays._replace(min_pair_gain=-np.inf) if is_exhaustive else arrays
        return create_schedule(arrays, rates, self.rng)

    def _list_splits(self, cluster: Block) -> list[Block]:
        if cluster not in self._splits:
            self._splits[cluster] = self._find_splits(cluster)
        return self._splits[cluster]

    def _find_splits(self, cluster: Block) -> list[Block]:
        """Return parts of an entity: all of them, or the clusters of its members' affinities."""
        size, mentions = len(cluster), np.array(cluster)
        if size <= MAX_SUBSET_MENTIONS:
            return [part for k in range(2, size - 1) for part in combinations(cluster[1:], k)]
        if size > MAX_LINKAGE_MENTIONS:
            return []
        affinity = self._compute_affinities(mentions)
        blocks = (find_linkage_blocks(mentions, affinity, method=m) for m in ("average", "single"))
        return sorted(set().union(*blocks) - {cluster})

    def _compute_affinities(self, mentions: Ints) -> Floats:
        """Return, above the diagonal, what each two `mentions` gain by forming an entity."""
        terms, (i, j) = self.terms, np.triu_indices(len(mentions), 1)
        members = np.append(mentions, mentions[np.column_stack([i, j])])
        bounds = np.append(np.arange(len(mentions)), np.arange(len(mentions), len(members) + 1, 2))
        scores = terms.score_entities(csr_array((np.ones(len(members)), members, bounds)))
        affinity = terms.w[mentions].toarray()[:, mentions]
        affinity[i, j] += scores[len(mentions) :] - scores[i] - scores[j]
        return affinity


def find_best_joint_state(terms: PartitionScore, labels: Ints, seed: int) -> dict[str, Hashable]:
    """Return the best state of all variables that annealing finds from `labels`."""
    candidates = {Partition(labels)}
    if 0 < terms.graph.n <= MAX_SMALL_MENTIONS and (terms.groups or len(terms.latent)):
        space, rng = StateSpace(terms, is_joint=True), np.random.default_rng(seed)
        rates = SamplerSettings(moves=["birth-death", "split-merge"]).compute_rates(
            space, np.ones(0), []
        )
        schedule = create_schedule(space.build_blocks([]), rates, rng)
        chain = Chain(space, space.create_row(labels, rng), rng)
        for beta in 8 * (1, 2, 4, 8, GREEDY):
            chain.run(schedule, 1, len(schedule.sequence), [beta])
            if beta == GREEDY:
                candidates.add(Partition(chain.rows[0, : space.n]))
    states = [find_best_state(terms, np.asarray(partition)) for partition in candidates]
    return states[0] if len(states) == 1 else max(states, key=terms.graph.log_score)
