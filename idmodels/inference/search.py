"""The best partition, by search or by an integer programme."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from idmodels._parallel import cached_property
from idmodels.graph import EntityGraph, FactorGraph
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.variables import Ints
from idmodels.inference import partitioning
from idmodels.inference.bp.decimation import decimate_network
from idmodels.inference.bp.wiring import build_plain_network
from idmodels.inference.partitioning.trace import Recorder, Step
from idmodels.inference.polishing import polish_partition
from idmodels.inference.posterior import Posterior
from idmodels.inference.trace import Trace
from idmodels.partition import Partition

if TYPE_CHECKING:
    import pandas as pd

MAX_STEPWISE_MENTIONS = 200  # up to which a trace regroups one mention at a time
VARIANTS = {
    "local": "local search",
    "greedy": "greedy merging",
    "pivot": "pivot",
    "bansal": "Bansal, Blum and Chawla's algorithm",
}


class _BestPartition(Posterior):
    _labels: Ints

    def __init__(self, graph: FactorGraph, seed: int) -> None:
        super().__init__(graph, seed)
        if (isinstance(graph, EntityGraph) and not graph.is_partition) or (
            graph.nodes.others and not graph.n
        ):
            raise UnsupportedGraphError(
                f'method "{self.method}" looks for a partition of mentions, which this graph\'s '
                'states are not; use "exact", or "bp" with max_product=True'
            )

    def _require_pairs_only(self) -> None:
        if not self.terms.has_only_pairs:
            names = [t.name for t in self.graph.templates if t.kind not in ("pair", "transitivity")]
            raise UnsupportedGraphError(
                f"{self.variant} takes only weights on pairs, so it cannot honour all of {names}; "
                'use method "search" with its default algorithm'
            )

    def _best_labels(self) -> Ints:
        return self._labels

    def _find_best_state_indices(self) -> Ints:
        return decimate_network(build_plain_network(self.graph))


class SearchPosterior(_BestPartition):
    """Partition search.

    Parameters
    ----------
    algorithm
        "local" moves, merges and splits, and honours every template. "greedy", "pivot" and
        "bansal" take weights on pairs only.
    init
        Where to start. Default: each mention alone.
    """

    method = "search"

    def __init__(
        self,
        graph: FactorGraph,
        seed: int = 0,
        *,
        algorithm: str = "local",
        init: Partition | None = None,
        trace: bool = False,
    ) -> None:
        super().__init__(graph, seed)
        if algorithm not in VARIANTS:
            raise ValueError(f"unknown algorithm {algorithm!r}; choose from {list(VARIANTS)}")
        self.variant, terms = VARIANTS[algorithm], self.terms
        if algorithm != "local":
            self._require_pairs_only()
        start = None if init is None else self.validate_labels(init)
        found = partitioning.ALGORITHMS[algorithm](
            terms.w, seed, start, trace, hard=terms.hard_pair_weight
        )
        self._labels, better = found.labels, list[Ints]()
        if not terms.has_only_pairs:  # go on from the pair weights' answer, under the whole score
            path = polish_partition(terms, found.labels, seed, effort=3)
            if start is not None and self.score(start) > self.score(path[-1]):
                path += polish_partition(terms, start, seed)
            self._labels, better = path[-1], path[1:]
        if trace:
            self.trace = SearchTrace(self, start, found)
            for labels in better:
                self.trace.recorder.move_to(labels, "regroup", graph.n <= MAX_STEPWISE_MENTIONS)


class IntegerProgramPosterior(_BestPartition):
    """An integer programme, solved by HiGHS. Its diagnostics hold `proven`, `bound` and `gap`.

    Parameters
    ----------
    time_limit
        Seconds after which to return the best partition so far, with a bound on the optimum.
    """

    method, variant = "ilp", "the integer programme"

    def __init__(self, graph: FactorGraph, seed: int = 0, *, time_limit: float = 30) -> None:
        super().__init__(graph, seed)
        self._require_pairs_only()
        proof = partitioning.ilp(self.terms.w, time_limit, hard=self.terms.hard_pair_weight)
        self._labels = proof.labels
        bound = float(proof.bound + self.terms.constant)
        self._known_diagnostics = {
            "proven": bool(proof.proven),
            "bound": bound,
            "gap": float(proof.gap),
        }


class SearchStep(NamedTuple):
    """One move of a search. `labels` number the entities after it, and persist with them."""

    kind: str
    mentions: tuple[int, ...]
    labels: tuple[int, ...]
    gain: float
    score: float

    @property
    def partition(self) -> Partition:
        """The partition that `labels` defines after this step."""
        return Partition(self.labels)


class SearchTrace(Trace):
    """The moves that led to the answer. Step 0 is the start; index it for a `SearchStep`.

    >>> import idmodels as idm
    >>> graph = idm.pair_graph([[0, 2, -4], [2, 0, 1], [-4, 1, 0]])
    >>> [step.score for step in idm.infer(graph, "search", algorithm="greedy", trace=True).trace]
    [0.0, 2.0]
    """

    def __init__(
        self, posterior: SearchPosterior, start: Ints | None, found: partitioning.SearchResult
    ) -> None:
        super().__init__(posterior)
        self._start = np.arange(self.graph.n) if start is None else start
        moves, self.dropped = found.moves or [], found.dropped
        self.recorder = Recorder(posterior.terms.w, self._replay_moves(moves))
        self.recorder.moves = self._moves = moves

    def __len__(self) -> int:
        return 1 + len(self._moves)

    def __getitem__(self, step: int) -> SearchStep:
        step = range(len(self))[step]
        labels = self._replay_moves(self._moves[:step])
        kind, mentions, gain, score = self._rows[step]
        return SearchStep(kind, mentions, tuple(labels.tolist()), gain, score)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each move."""
        import pandas as pd

        columns = ["kind", "mentions", "gain", "score"]
        return pd.DataFrame(self._rows, columns=columns).rename_axis("step")

    def _replay_moves(self, moves: list[Step]) -> Ints:
        labels = self._start.copy()
        for move in moves:
            labels[list(move.mentions)] = move.to
        return labels

    @cached_property
    def _rows(self) -> list[tuple[str, tuple[int, ...], float, float]]:
        terms, labels = self.posterior.terms, self._start.copy()
        rows: list[tuple[str, tuple[int, ...], float, float]] = []
        rows.append(("start", (), 0.0, self.posterior.score(labels)))
        for move in self._moves:
            labels[list(move.mentions)], previous = move.to, rows[-1][3]
            is_known = (
                terms.has_only_pairs and previous > -np.inf and abs(move.gain) < terms.hard / 2
            )
            is_known |= move.kind == "antecedent"  # it is no part of this graph's score
            score = previous + move.gain if is_known else self.posterior.score(labels)
            rows.append(
                (move.kind, move.mentions, 0.0 if score == previous else score - previous, score)
            )
        return rows
