"""The result of an engine on a graph."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from idmodels._display import Showable
from idmodels._parallel import cached_property
from idmodels.graph import EntityGraph, FactorGraph, Variables
from idmodels.graph.variables import PAIR, Floats, Ints
from idmodels.inference import arviz_bridge
from idmodels.inference.conditional import condition_on_labels, infer_attributes, score_partition
from idmodels.inference.decisions import minimize_loss
from idmodels.inference.expectation import CellCounts, compute_column_probabilities
from idmodels.inference.naming import list_names
from idmodels.inference.partition_score import PartitionScore, count_distinct_entities
from idmodels.inference.polishing import find_best_joint_state
from idmodels.inference.queries import JointTable, compute_expectation, expand_table
from idmodels.inference.trace import NO_TRACE
from idmodels.partition import Partition

if TYPE_CHECKING:
    import pandas as pd

MAX_MATRIX = 10_000


class ConvergenceWarning(UserWarning):
    """An engine spent its budget before its answer could be trusted.

    Examples
    --------
    >>> import idmodels as idm
    >>> import numpy as np
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=idm.ConvergenceWarning):
    ...     idm.infer(idm.pair_graph(np.zeros((30, 30))), "mcmc", budget=1, chains=1)
    Traceback (most recent call last):
    idmodels.inference.posterior.ConvergenceWarning: ...
    """


class Posterior(Showable):
    """The answer of one engine. Each quantity is computed when it is first read.

    What a method does not give is None: search has no probabilities, sampling no `log_z`.

    Parameters
    ----------
    graph
        The graph that the engine ran on.
    seed
        The same seed gives the same result.

    Attributes
    ----------
    method, variant
        The engine, and in words which form of it ran.
    log_z
        The log of the partition function; from BP, the Bethe estimate.
    trace
        The recorded steps, if ``trace=True``.

    Examples
    --------
    >>> import idmodels as idm
    >>> posterior = idm.infer(idm.pair_graph([[0, 2, -4], [2, 0, 1], [-4, 1, 0]]), "exact")
    >>> posterior.partition, posterior.log_score
    (Partition({0, 1}, {2}), 2.0)
    >>> round(posterior.probability(lambda partition: partition.together(1, 2)), 2)
    0.27
    """

    method: str
    variant: str
    trace: Any = NO_TRACE

    def __init__(self, graph: FactorGraph, seed: int = 0) -> None:
        self.graph = graph
        self.seed = seed
        self._known_diagnostics: dict[str, Any] = {}

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        """How the run went: its variant, and its convergence, acceptance rates or bounds."""
        return {"variant": self.variant, **self._known_diagnostics, **self._compute_diagnostics()}

    def _compute_diagnostics(self) -> dict[str, Any]:
        """Return the diagnostics that are computed lazily."""
        return {}

    @property
    def warning(self) -> str | None:
        """Why its numbers cannot be trusted, if the engine stopped before it converged."""
        return None

    @property
    def estimator(self) -> "Posterior":
        """The posterior that gives its probabilities: itself, if an engine was named."""
        return self

    def warn_unless_converged(self) -> Self:
        """Issue any `warning` as a `ConvergenceWarning`, and return the posterior."""
        if message := self.warning:
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    @cached_property
    def terms(self) -> PartitionScore:
        """The graph's score, in the form that bears on partitions."""
        return PartitionScore(self.graph)

    @cached_property
    def partition(self) -> Partition:
        """The best partition found, with the attributes summed out."""
        if not self.graph.n and len(self.graph.variables):
            raise ValueError("this graph has no mentions to partition; ask for `state` instead")
        return Partition(self._best_labels() if self.graph.n else [])

    def propose_partition(self) -> Partition:
        """Return the best partition that the engine finds with no work on probabilities."""
        return self.partition

    @cached_property
    def log_score(self) -> float:
        """The log-weight of `partition`; in a graph with no mentions, that of `state`."""
        if not self.graph.n and len(self.graph.variables):
            return self.graph.log_score(self.state)
        if self._on_labels:
            return self._given_labels[1].log_z
        return self.score(self.partition)

    def score(self, partition: Partition | Ints) -> float:
        """Return the log-weight of a partition under this graph, with the attributes summed out.

        Parameters
        ----------
        partition
            A `Partition`, or an array of labels.

        Returns
        -------
        float
            The unnormalised log-probability.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.infer(idm.pair_graph([[0, 2], [2, 0]])).score(idm.Partition([0, 0]))
        2.0
        """
        if len(partition) != self.graph.n:
            raise ValueError(f"the partition has {len(partition)} mentions, not {self.graph.n}")
        if self._on_labels:
            raise ValueError(
                f"{self._on_labels} name labels or entities, so a partition has no one score"
            )
        return score_partition(self.terms, np.asarray(partition))

    def validate_labels(self, partition: Partition | Sequence[Hashable]) -> Ints:
        """The labels of a partition that a user gave, if it is one of this graph."""
        partition = partition if isinstance(partition, Partition) else Partition(partition)
        self.graph.check_partition(partition)
        return np.asarray(partition)

    @property
    def log_z(self) -> float | None:
        return None

    @cached_property
    def state(self) -> dict[str, Hashable]:
        """The best joint state of all variables found, which need not agree with `partition`."""
        graph = self.graph
        if graph.is_partition:
            return find_best_joint_state(self.terms, np.asarray(self.partition), self.seed)
        positions = self._find_best_state_indices()
        return {v.name: v.states[s] for v, s in zip(graph.variables, positions, strict=True)}

    @cached_property
    def pair_probabilities(self) -> Floats | None:
        """The n by n probabilities that two mentions corefer."""
        if self.graph.n > MAX_MATRIX:
            raise ValueError(
                f"an n by n table is limited to {MAX_MATRIX:,} mentions; "
                'ask for posterior.marginals["same[i,j]"]'
            )
        matrix = self._compute_pair_matrix()
        if matrix is not None:
            np.fill_diagonal(matrix, 1)
        return matrix

    @property
    def marginals(self) -> "Marginals":
        """For each variable's name, the probability of each of its states.

        Model 1's labels are arbitrary until the number of entities is fixed, so it answers for
        ``same[i,j]`` and for ``gender[i]``, the gender of mention i's entity.
        """
        return Marginals(self._variables, self._compute_marginal)

    @cached_property
    def entities(self) -> "pd.DataFrame":
        """One record for each entity of `partition`: its likeliest values, given its mentions.

        In a text, `name` is the commonest proper name, and `aliases` lists the other ones.
        For a document, a tie between listed values such as genders reads "unknown".
        """
        import pandas as pd

        return pd.DataFrame(self.records()).rename_axis("entity")

    def records(self) -> dict[str, Any]:
        """The columns of `entities`."""
        clusters, names = self.partition.clusters, self.graph.mentions
        records: dict[str, Any] = {"mentions": [list(cluster) for cluster in clusters]}
        if names is not None and getattr(self.graph.document, "table", None) is None:
            ranked = [list_names(self.graph, cluster) for cluster in clusters]
            records["name"] = [each[0] for each in ranked]
            records["aliases"] = [each[1:] for each in ranked]
            records["mention_count"] = [*map(len, clusters)]
        given = self._infer_attributes()
        for attribute, p in zip(self.graph.nodes.attributes, given, strict=True):
            local = attribute.local_values
            column = attribute.name + " (attribute)" * (attribute.name in records)
            records[column] = [
                attribute.values[value] if local is None else _get_local_name(local, cluster, value)
                for cluster, value in zip(clusters, p.argmax(axis=1), strict=True)
            ]
            if local is None and self.graph.document and len(attribute.values) > 1:
                tied = np.flatnonzero(np.sort(p)[:, -2] > 0.99 * p.max(axis=1))
                for e in tied if attribute.values[0] != "none" else ():
                    records[column][e] = "unknown"
            records[f"P({attribute.name})"] = p.max(axis=1)
        return records

    @property
    def samples(self) -> list[Partition] | None:
        """Partitions drawn from the posterior."""
        return None

    def probability(self, question: Callable[[Any], Any]) -> float:
        """Return the probability that a function of the answer is true; of a number, its mean.

        Parameters
        ----------
        question
            A function of a `Partition` that can also be indexed by a variable's name.

        Returns
        -------
        float
            The posterior expectation.

        Examples
        --------
        >>> import idmodels as idm
        >>> posterior = idm.infer(idm.puzzle("pronoun").graph(1), "exact")
        >>> posterior.probability(lambda y: y.together(0, 3) and y["gender[3]"] == "female")
        0.8...
        """
        return compute_expectation(question, self._variables, self._get_joint_table)

    def to_arviz(self) -> Any:
        """Return the samples for ArviZ, which ``pip install ".[arviz]"`` adds.

        Returns
        -------
        InferenceData
            Its `posterior` holds the number of `entities`, `same` for the uncertain pairs, and the
            index of each other variable's state. Its `sample_stats` holds a chain's score as `lp`.

        Examples
        --------
        >>> import idmodels as idm
        >>> "entities" in idm.infer(idm.puzzle().graph(3), "mcmc").to_arviz().posterior
        True
        """
        return arviz_bridge.export_draws(self.terms if self.graph.n else None, *self._get_draws())

    def top(self, count: int = 5) -> list[tuple[Partition, float]]:
        """Return the most probable partitions.

        Parameters
        ----------
        count
            The maximum number to return.

        Returns
        -------
        list of (Partition, float)
            Each with its probability, in descending order.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.infer(idm.pair_graph([[0, 2], [2, 0]])).top(1)
        [(Partition({0, 1}), 0.88...)]
        """
        return sorted(self._distribution.items(), key=lambda item: -item[1])[:count]

    @cached_property
    def entity_counts(self) -> Floats:
        """The probability of 0, 1, ..., n entities."""
        counts = [len(partition.clusters) for partition in self._distribution]
        return np.bincount(counts, list(self._distribution.values()), self.graph.n + 1)

    def get_entity_count_interval(self, level: float = 0.95) -> tuple[int, int]:
        """Return the central credible interval of the number of entities.

        Parameters
        ----------
        level
            The probability that it holds.

        Returns
        -------
        tuple of int
            Its two ends, inclusive.

        Examples
        --------
        >>> import numpy as np
        >>> import idmodels as idm
        >>> idm.infer(idm.pair_graph(np.zeros((4, 4)))).get_entity_count_interval(0.8)
        (2, 3)
        """
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, not {level!r}")
        tails = [(1 - level) / 2 + 1e-12, (1 + level) / 2 - 1e-12]
        low, high = self.entity_counts.cumsum().searchsorted(tails).clip(max=self.graph.n).tolist()
        return low, high

    def estimate_partition(self, loss: str = "binder") -> Partition:
        """Return the partition with the least expected loss.

        Parameters
        ----------
        loss
            "binder" counts the wrong pairs, and "vi" is the variation of information.

        Returns
        -------
        Partition
            It can differ from the most probable one.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.infer(idm.pair_graph([[0, 2, -4], [2, 0, 1], [-4, 1, 0]])).estimate_partition("vi")
        Partition({0, 1}, {2})
        """
        return Partition(minimize_loss(loss, self.estimator._list_entities(), self.partition))

    @cached_property
    def parameter_samples(self) -> dict[str, Floats]:
        """For each of the graph's parameters by name, its value in each of `samples`."""
        return {}

    @property
    def parameter_estimates(self) -> dict[str, float]:
        """The values of the graph's parameters at which `partition` and `score` are computed."""
        return {}

    def __repr__(self) -> str:
        n = self.graph.n
        found = f"{len(self.partition.clusters)} entities of {n} mentions, " if n else ""
        return f"<Posterior by {self.variant}: {found}log score {self.log_score:.3f}>"

    # Each engine implements these.

    def _best_labels(self) -> Ints:
        raise NotImplementedError

    def _compute_marginal(self, number: int) -> Floats:
        """That of a node which is summed out in each entity, from the entities' probabilities."""
        terms, nodes = self.terms, self.graph.nodes
        family, i, j = nodes.locate_node(number)
        if family == PAIR:
            labels, p = self._get_weighted_labels()
            return np.bincount(labels[:, i] == labels[:, j], p, 2)
        if group := terms.get_group(family):
            return np.bincount(group.values[family], self._columns[i, group.columns])
        return self._options[terms.layout.choice_nodes.searchsorted(number)]

    def _list_entities(self) -> Iterator[tuple[Any, Floats]]:
        """Batches of entities, as rows of ones and zeros, with their probabilities."""
        members, p = count_distinct_entities(*self._get_weighted_labels())
        return ((members[k : k + 10_000], p[k : k + 10_000]) for k in range(0, len(p), 10_000))

    def _get_joint_table(self, numbers: Sequence[int]) -> JointTable:
        """The joint distribution of the partition and some variables."""
        labels, p = self._get_weighted_labels()
        return expand_table(
            self.terms, JointTable(labels, np.zeros((len(p), 0), dtype=int), p), [], numbers
        )

    def _get_draws(self) -> tuple[Ints, dict[str, Ints], dict[str, Floats]]:
        """By chain and sample: the labels, the variables not summed out, and statistics."""
        if self.samples is None:
            raise self._create_unsupported_error("gives no samples")
        return np.array([[partition.labels for partition in self.samples]]), {}, {}

    def _compute_pair_matrix(self) -> Floats | None:
        return None

    def _get_weighted_labels(self) -> tuple[Ints, Floats]:
        """Partitions as rows of labels, and their probabilities."""
        raise self._create_unsupported_error("gives no probabilities of whole partitions")

    def _find_best_state_indices(self) -> Ints:
        """In a graph that is not of partitions, the best state found."""
        raise NotImplementedError

    # Shared by all engines.

    @property
    def _variables(self) -> Variables:
        return self.graph.nodes if self.graph.is_partition else self.graph.variables

    @cached_property
    def _columns(self) -> Floats:
        """For each mention, the probability that its entity takes each column of its table."""
        columns = np.zeros((self.graph.n, self.terms.layout.width))
        for members, p in self._list_entities():
            columns += members.T @ (p[:, None] * compute_column_probabilities(self.terms, members))
        return columns

    @cached_property
    def _options(self) -> list[Floats]:
        """For each mention that chooses an antecedent, the probability of each option."""
        counts, antecedents = CellCounts(self.terms), self.terms.antecedents
        assert antecedents is not None
        for members, p in self._list_entities():
            counts.add_entities(members, p)
        return np.split(next(iter(counts.tables.values())), antecedents.choices.starts)[1:]

    @staticmethod
    def _average_pairs(labels: Ints, p: Floats) -> Floats:
        """The probability of each pair, from those of some partitions."""
        n, same = labels.shape[1], len(p) and np.ptp(p) == 0
        matrix, columns = np.zeros((n, n)), np.ascontiguousarray(labels.T)
        for i in range(n):
            together = columns[i + 1 :] == columns[i]
            matrix[i, i + 1 :] = np.count_nonzero(together, axis=1) * p[0] if same else together @ p
        return (matrix + matrix.T).clip(max=1)

    @cached_property
    def _distribution(self) -> dict[Partition, float]:
        distribution: dict[Partition, float] = {}
        labels, weights = self._get_weighted_labels()
        for partition, p in zip(map(Partition, labels), weights.tolist(), strict=True):
            if p:
                distribution[partition] = distribution.get(partition, 0.0) + p
        return distribution

    def _labels_in(self, states: Ints) -> Ints:
        """The partitions among states of plain variables."""
        if not isinstance(self.graph, EntityGraph):
            raise ValueError("the states of a graph without transitivity are not partitions")
        return states[:, : self.graph.n]

    @property
    def _on_labels(self) -> list[str]:
        """The templates that tell one labelling of a partition from another."""
        fixed = isinstance(self.graph, EntityGraph) and not self.graph.is_partition
        return [
            t.name for t in self.graph.templates if fixed and t not in self.terms.graph.templates
        ]

    @cached_property
    def _given_labels(self) -> tuple[Ints, Any]:
        labels = self._best_labels()
        return labels, condition_on_labels(cast(EntityGraph, self.graph), labels)

    def _infer_attributes(self) -> list[Floats]:
        if not self._on_labels:
            return infer_attributes(self.terms, np.asarray(self.partition))
        (labels, solved), count = self._given_labels, len(self.graph.nodes.attributes)
        entities = [int(labels[cluster[0]]) for cluster in self.partition.clusters]
        return [np.array([solved.marginal(e * count + a) for e in entities]) for a in range(count)]

    def _create_unsupported_error(self, what: str) -> ValueError:
        return ValueError(f'method "{self.method}" {what}; use "mcmc" or "exact"')


def _get_local_name(names: Sequence[Sequence[str]], cluster: tuple[int, ...], value: int) -> str:
    """What a table's value is called around the first of an entity's rows that has such a one."""
    return next((names[i][value] for i in cluster if value < len(names[i])), "")


class Marginals(Mapping[str, Floats]):
    """Marginal distributions by variable name, each computed when it is looked up."""

    def __init__(self, variables: Variables, compute: Callable[[int], Floats]) -> None:
        self._variables, self._compute = variables, compute

    def __getitem__(self, name: str) -> Floats:
        if name not in self._variables:
            raise KeyError(f"no variable {name!r} among {self._variables!r}")
        return self._compute(self._variables.get_number(str(name)))

    def __contains__(self, name: object) -> bool:
        return name in self._variables

    def __iter__(self) -> Iterator[str]:
        return (variable.name for variable in self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        return f"<marginals of {self._variables!r}>"
