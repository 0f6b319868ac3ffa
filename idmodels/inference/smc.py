"""Sequential Monte Carlo: assign the mentions one by one, and keep a population of partitions.

A particle is a partition of the mentions assigned so far, with a weight. Each has one child for
each entity that the next mention could join, and one in which it is alone:

    weight of the child = weight of the particle * exp(what that choice adds to the score)

Resampling keeps the population small and leaves each weight's expectation as it was. So at the
end the weights add up to an unbiased estimate of Z.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from idmodels.graph import FactorGraph
from idmodels.graph.errors import InfeasibleError, UnsupportedGraphError
from idmodels.graph.partition_templates import list_sizes
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference.logspace import NOT_FOUND, log_sum_exp, normalize
from idmodels.inference.options import require_integer
from idmodels.inference.partition_score import PartitionScore, create_mention_keys
from idmodels.inference.polishing import polish_partition
from idmodels.inference.posterior import Posterior
from idmodels.inference.trace import Trace
from idmodels.partition import Partition, is_same_partition

if TYPE_CHECKING:
    import pandas as pd

MAX_MENTIONS = 1_000
BUDGET = 4_000_000  # particles in all runs, times mentions
LOG_Z_ERROR, PAIR_ERROR = 0.1, 0.035  # the standard errors that count as converged
STRATUM_BALANCE = 0.8  # how far the numbers of entities are evened out, from 0 to 1
VIOLATION_PENALTY = (
    3.0  # nats that an entity loses for breaking a hard rule that a later mention could repair
)


class Particles(NamedTuple):
    """Partitions of the mentions assigned so far. The others have the label -1."""

    labels: Ints
    log_weight: Floats  # with the entities' own scores left out
    key: Ints  # for each particle and label: which set of mentions that entity is
    own: Floats  # and its own score


class Seating(NamedTuple):
    """One mention's turn: how many children there were, and the population that was kept."""

    mention: int
    children: int
    particles: int
    effective_particles: float
    log_z: float  # of the mentions assigned so far
    heaviest: list[tuple[tuple[int, ...], float]]  # some particles' labels and shares


def resample(
    log_weight: Floats, stratum: Ints, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Choose `count` different particles, and the log of the factor that each one's weight gains.

    This is Fearnhead and Clifford's rule. A particle survives with probability min(1, weight / c),
    and its weight is divided by that: the heavy ones are kept as they are, the rest at random.
    The draws are made one `stratum` after another, so that each keeps its total weight.
    """
    if len(log_weight) <= count:
        return np.arange(len(log_weight)), np.zeros(len(log_weight))
    weight = np.maximum(normalize(log_weight), 1e-300)
    tails = np.sort(weight).cumsum()[::-1][:count]
    probability = np.minimum(weight / (tails / np.arange(count, 0, -1)).min(), 1)
    order = np.argsort(stratum + rng.random(len(weight)))
    marks = np.floor(probability[order].cumsum() + rng.random())
    kept = order[np.diff(marks, prepend=0) > 0]
    return kept, -np.log(probability[kept])


def assign_mention(
    terms: PartitionScore, particles: Particles, i: int, count: int, rng: Any
) -> tuple[Particles, int]:
    """Give each particle its children by mention i, and resample. Also says how many there were."""
    labels, component = particles.labels, terms.graph.nodes.pairs.component
    size, width = particles.key.shape
    may_join = np.arange(width) == labels.max(axis=1, keepdims=True) + 1
    may_join[
        np.arange(size)[:, None], labels[:, (labels[0] >= 0) & (component == component[i])]
    ] = True
    parent, entity = np.nonzero(may_join)

    log_weight = (
        particles.log_weight[parent] + _compute_pair_gains(terms, labels, i, width)[parent, entity]
    )
    log_weight += _score_completed_factors(terms, labels, i, parent, entity)
    if len(terms.count_scores):
        counts = labels.max(axis=1)[parent] + 1
        log_weight += (
            terms.count_scores[np.maximum(counts, entity + 1)] - terms.count_scores[counts]
        )
    key, own = (
        particles.key[parent, entity] ^ create_mention_keys(len(component))[i],
        np.zeros(len(parent)),
    )
    if terms.has_entity_terms:
        _, first, where = np.unique(key, return_index=True, return_inverse=True)
        members = labels[parent[first]] == entity[first, None]
        members[:, i] = True
        own = terms.score_entities(members)[where]

    kept = np.flatnonzero(log_weight > -terms.hard / 2)
    total = particles.own.sum(axis=1)[parent] - particles.own[parent, entity] + own
    entities = np.maximum(labels.max(axis=1)[parent], entity)
    guide, stratum = _compute_guide(terms, log_weight[kept], total[kept], entities[kept])
    chosen, log_correction = resample(guide, stratum, count, rng)
    kept = kept[chosen]
    log_weight[kept] += log_correction

    rows, parent, entity = np.arange(len(kept)), parent[kept], entity[kept]
    padding = ((0, 0), (0, int(entity.max(initial=0) == width - 1)))  # for the next new entity
    keys, owns = np.pad(particles.key[parent], padding), np.pad(particles.own[parent], padding)
    children = Particles(labels[parent], log_weight[kept], keys, owns)
    children.labels[:, i], keys[rows, entity], owns[rows, entity] = entity, key[kept], own[kept]
    return children, len(log_weight)


def _compute_guide(
    terms: PartitionScore, log_weight: Floats, own: Floats, entities: Ints
) -> tuple[Floats, Ints]:
    """How much each child is worth keeping, and its stratum. Any answer leaves Z unbiased.

    Later mentions may favour another number of entities, or repair
    an entity that breaks a hard rule. So each such stratum is given a fairer share.
    """
    broken = np.round(-own / terms.hard)
    guide = log_weight + own + broken * (terms.hard - VIOLATION_PENALTY)
    stratum = 2 * entities + (broken > 0)
    for group, share in ((broken > 0, 1.0), (stratum, STRATUM_BALANCE)):
        totals = np.full(group.max(initial=0) + 1, -np.inf)
        np.logaddexp.at(totals, group * 1, guide)
        guide -= share * totals[group * 1]
    return guide, stratum


def _compute_pair_gains(terms: PartitionScore, labels: Ints, i: int, width: int) -> Floats:
    """For each particle and entity, the weight between mention i and its members."""
    row = slice(terms.w.indptr[i], terms.w.indptr[i + 1])
    assigned = labels[0, terms.w.indices[row]] >= 0
    others, w = terms.w.indices[row][assigned], terms.w.data[row][assigned]
    cells = np.arange(len(labels))[:, None] * width + labels[:, others]
    gains = np.bincount(cells.ravel(), np.tile(w, len(labels)), len(labels) * width)
    return gains.reshape(-1, width) - terms.hard * np.round(w.clip(0) / terms.hard).sum()


def _score_completed_factors(
    terms: PartitionScore, labels: Ints, i: int, parent: Ints, entity: Ints
) -> Floats:
    """For each child, the plain factors whose last mention to be assigned is i."""
    total = np.zeros(len(parent))
    for hits in terms.residual_hits:
        ends = np.array(terms.graph.nodes.pairs.get_mentions(hits.scopes))
        due = ((labels[0, ends] >= 0) | (ends == i)).all(axis=(0, 2)) & (ends == i).any(axis=(0, 2))
        label = np.where(ends[:, due, :, None] == i, entity, labels.T[ends[:, due]][..., parent])
        same = np.moveaxis(label[0] == label[1], 1, 0) * 1
        total += hits.tables[(hits.which[due, None], *same)].clip(-terms.hard).sum(axis=0)
    return total


class ParticlePosterior(Posterior):
    """Several independent populations of particles. How much they differ gives the errors.

    Its diagnostics hold `log_z_error` and `error`, the largest standard error of a pair.

    Parameters
    ----------
    particles
        In each population. Default: 500, and then more until the errors are small. If that would
        take over 4 million particles times mentions, it stops and warns.
    runs
        How many populations.
    trace
        Record each mention's turn in the first.
    """

    method, variant = "smc", "sequential Monte Carlo"

    def __init__(
        self,
        graph: FactorGraph,
        seed: int = 0,
        *,
        particles: int | None = None,
        runs: int = 10,
        trace: bool = False,
    ) -> None:
        super().__init__(graph, seed)
        self._validate_options(particles, runs)
        count, rng = particles or 500, np.random.default_rng(seed)
        while True:
            self._combine_runs(
                [self._run_population(count, rng, trace and k == 0) for k in range(runs)], count
            )
            if (
                particles
                or self._known_diagnostics["converged"]
                or 4 * count * runs * graph.n > BUDGET
            ):
                break
            count *= 4
        if self.log_z == -np.inf:
            raise InfeasibleError(f"sequential Monte Carlo {NOT_FOUND}; raise `particles`")
        self._is_adaptive = not particles

    @property
    def warning(self) -> str | None:
        if self.diagnostics["converged"] or not self._is_adaptive:
            return None
        return f"particles={self.diagnostics['particles']:,} were too few to trust; give more"

    def _validate_options(self, particles: int | None, runs: int) -> None:
        graph = self.graph
        require_integer(2, particles=particles, runs=runs)
        if not graph.is_partition or graph.n > MAX_MENTIONS:
            raise UnsupportedGraphError(
                f'method "smc" takes a graph of partitions of up to {MAX_MENTIONS:,} mentions; '
                'use "mcmc"'
            )
        named = zip(self.terms.layout.residual_names, self.terms.residual_hits, strict=True)
        unsupported = [
            n for n, hits in named if (graph.nodes.locate_nodes(hits.scopes)[0] != PAIR).any()
        ]
        if unsupported := unsupported or [graph.nodes[k].name for k in self.terms.free[:1]]:
            raise UnsupportedGraphError(
                f'method "smc" sums attributes out one entity at a time, so it cannot honour '
                f'{[*dict.fromkeys(unsupported)]}; use "mcmc"'
            )

    def _run_population(
        self, count: int, rng: np.random.Generator, traced: bool
    ) -> tuple[Ints, Floats]:
        terms, n = self.terms, self.graph.n
        order = np.argsort(terms.antecedents.turn, kind="stable") if terms.antecedents else range(n)
        forced = terms.hard * np.round(terms.w.data.clip(0) / terms.hard).sum() / 2
        start = np.array([terms.constant + forced])
        particles = Particles(
            np.full((1, n), -1, np.int16), start, np.zeros((1, 1), int), np.zeros((1, 1))
        )
        steps, log_weight = [], start
        for i in order:
            particles, children = assign_mention(terms, particles, i, count, rng)
            log_weight = particles.log_weight + particles.own.sum(axis=1)
            if not len(log_weight):
                break
            if traced:
                steps.append(_summarize_step(i, children, particles.labels, log_weight))
        if traced:
            self.trace = SeatingTrace(self, steps)
        if terms.partition_functions:  # they apply only to a partition of all the mentions
            log_weight = log_weight + [terms.score_sizes(list_sizes(r)) for r in particles.labels]
        possible = log_weight > -terms.hard / 2
        return particles.labels[possible], log_weight[possible]

    def _combine_runs(self, runs: list[tuple[Ints, Floats]], count: int) -> None:
        self._labels, log_weight = (np.concatenate(part) for part in zip(*runs, strict=True))
        self._p, self._log_z = np.zeros(0), -np.inf
        self._known_diagnostics = {"converged": False, "particles": count, "runs": len(runs)}
        if not len(log_weight):
            return
        total = float(log_sum_exp(log_weight))
        self._p, self._log_z = np.exp(log_weight - total), total - np.log(len(runs))
        shares = np.array([np.exp(weights - total).sum() for _, weights in runs])
        each = np.array(
            [self._average_pairs(rows, np.exp(weights - total)) for rows, weights in runs]
        )
        self._pairs, root = each.sum(axis=0), np.sqrt(len(runs))
        error = root * (each - shares[:, None, None] * self._pairs).std(axis=0, ddof=1).max(
            initial=0
        )
        log_z_error = root * shares.std(ddof=1)
        small = log_z_error <= LOG_Z_ERROR and error <= PAIR_ERROR
        self._known_diagnostics |= {"log_z_error": float(log_z_error), "error": float(error)}
        self._known_diagnostics["converged"] = bool(small and not self._has_missed_mode())

    def _has_missed_mode(self) -> bool:
        """Return True if `partition` has far fewer particles than its share of the estimated Z."""
        expected = np.exp(min(self.log_score - self._log_z, 1))
        observed = self._p @ is_same_partition(self._labels, np.asarray(self.partition))
        return bool(expected > 0.03 and observed < expected / 2)

    @property
    def log_z(self) -> float:
        return float(self._log_z)

    @cached_property
    def samples(self) -> list[Partition]:
        rows = np.random.default_rng(self.seed).choice(len(self._p), 2_000, p=self._p)
        return [Partition(self._labels[row]) for row in rows]

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        return self._labels.astype(np.int64), self._p

    def _compute_pair_matrix(self) -> Floats:
        return self._pairs.clip(max=1)

    def _best_labels(self) -> Ints:
        heaviest = self._labels[self._p.argmax()].astype(np.int64)
        return polish_partition(self.terms, heaviest, self.seed)[-1]


def _summarize_step(i: int, children: int, labels: Ints, log_weight: Floats) -> Seating:
    p = normalize(log_weight)
    heaviest = [(tuple(labels[k].tolist()), float(p[k])) for k in np.argsort(-p)[:8]]
    return Seating(
        int(i), children, len(p), float(1 / (p @ p)), float(log_sum_exp(log_weight)), heaviest
    )


class SeatingTrace(Trace):
    """Each mention's turn in one population. Index it for a `Seating`.

    >>> import idmodels as idm
    >>> trace = idm.infer(idm.pair_graph(np.zeros((4, 4))), "smc", trace=True).trace
    >>> [step.particles for step in trace]
    [1, 2, 5, 15]
    """

    def __init__(self, posterior: Posterior, steps: list[Seating]) -> None:
        super().__init__(posterior)
        self._steps = steps

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, step: int) -> Seating:
        return self._steps[step]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each mention."""
        import pandas as pd

        frame = pd.DataFrame(self._steps, columns=Seating._fields)
        return frame.drop(columns="heaviest").rename_axis("step")
