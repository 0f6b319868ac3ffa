"""Partitions of mentions into entities."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Partition:
    """Who is who: one entity label for each mention. Immutable and hashable.

    Labels are renumbered in order of first appearance, so equal groupings are equal.

    Parameters
    ----------
    labels
        Any hashable label for each mention.

    Examples
    --------
    >>> from idmodels import Partition
    >>> Partition(["b", "b", "a"])
    Partition({0, 1}, {2})
    >>> Partition([7, 7, 3]) == Partition.from_clusters([[2], [0, 1]])
    True
    """

    labels: tuple[int, ...]
    unknown: tuple[int, ...] = ()  # see `PartialPartition`

    def __init__(self, labels: Iterable[Hashable]) -> None:
        numbers: dict[Hashable, int] = {}
        items = labels.tolist() if isinstance(labels, np.ndarray) else labels
        try:
            self.labels = tuple([numbers.setdefault(label, len(numbers)) for label in items])
        except TypeError:
            raise ValueError(
                "a Partition takes one label for each mention; "
                "for lists of mentions use Partition.from_clusters"
            ) from None

    @classmethod
    def from_clusters(cls, clusters: Iterable[Iterable[int]]) -> "Partition":
        """Build a partition from the mentions of each entity.

        Parameters
        ----------
        clusters
            Lists of mention indices, which hold each of 0 to n - 1 once.

        Returns
        -------
        Partition
            With one entity for each list.

        Examples
        --------
        >>> from idmodels import Partition
        >>> Partition.from_clusters([[1], [0, 2]]).labels
        (0, 1, 0)
        """
        members = sorted((i, label) for label, cluster in enumerate(clusters) for i in cluster)
        for expected, (i, _) in enumerate(members):
            if i != expected:
                cause = f"{expected} is missing" if i > expected else f"{i} is repeated or negative"
                raise ValueError(f"clusters must hold each mention once, but mention {cause}")
        return cls(label for _, label in members)

    @cached_property
    def clusters(self) -> tuple[tuple[int, ...], ...]:
        """The mentions of each entity, in order of first mention."""
        clusters: list[list[int]] = [[] for _ in range(max(self.labels, default=-1) + 1)]
        for i, label in enumerate(self.labels):
            clusters[label].append(i)
        return tuple(map(tuple, clusters))

    def together(self, i: int, j: int) -> bool:
        """Test whether two mentions refer to the same entity.

        Parameters
        ----------
        i, j
            Mention indices.

        Returns
        -------
        bool
            True if their labels are equal.

        Examples
        --------
        >>> from idmodels import Partition
        >>> Partition([0, 1, 0]).together(0, 2)
        True
        """
        return self.labels[i] == self.labels[j]

    def matrix(self) -> NDArray[np.bool_]:
        """Return `together` for every pair.

        Returns
        -------
        ndarray of bool
            Of shape (n, n).

        Examples
        --------
        >>> from idmodels import Partition
        >>> Partition([0, 1]).matrix().tolist()
        [[True, False], [False, True]]
        """
        labels = np.asarray(self)
        return labels[:, None] == labels[None, :]

    def move(self, mentions: Iterable[int], to: int | None = None) -> "Partition":
        """Return the partition with some mentions moved to another entity.

        Parameters
        ----------
        mentions
            The indices to move.
        to
            The label of that entity. Default: a new one.

        Returns
        -------
        Partition
            A new partition.

        Examples
        --------
        >>> from idmodels import Partition
        >>> Partition([0, 0, 0]).move([2])
        Partition({0, 1}, {2})
        """
        moved = set(mentions)
        return Partition(to if i in moved else label for i, label in enumerate(self.labels))

    def restrict(self, mentions: Iterable[int]) -> "Partition":
        """The partition of these mentions alone, renumbered in the order given."""
        return Partition(self.labels[i] for i in mentions)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.int64]:
        return np.array(self.labels, dtype=dtype or np.int64)

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        is_equal = isinstance(other, Partition) and self.labels == other.labels
        return is_equal and self.unknown == other.unknown  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self.labels)

    def __repr__(self) -> str:
        groups = ("{" + ", ".join(map(str, cluster)) + "}" for cluster in self.clusters)
        return f"Partition({', '.join(groups)})"


class PartialPartition(Partition):
    """Labels of which some are None: those mentions are `unknown`, and may be in any entity.

    In `labels` and `clusters` each stands alone. Scoring omits them, and learning sums them out.

    >>> PartialPartition([0, None, 0, None])
    Partition({0, 2}, unknown={1, 3})
    """

    def __init__(self, labels: Iterable[Hashable]) -> None:
        labels = [*labels]
        super().__init__(object() if label is None else label for label in labels)
        self.unknown = tuple([i for i, label in enumerate(labels) if label is None])

    def restrict(self, mentions: Iterable[int]) -> Partition:
        labels = list_labels(self)
        return create_partition(labels[i] for i in mentions)

    def __repr__(self) -> str:
        unknown = set(self.unknown)
        groups = [c for c in self.clusters if c[0] not in unknown] + [self.unknown]
        *known, last = ("{" + ", ".join(map(str, group)) + "}" for group in groups)
        return f"Partition({', '.join([*known, f'unknown={last}'])})"


def create_partition(labels: Partition | Iterable[Hashable]) -> Partition:
    """Return `labels` as a partition, which is partial if a label is None, NaN or pandas' NA."""
    if isinstance(labels, Partition):
        return labels
    values = [None if str(x) in ("nan", "<NA>") and not isinstance(x, str) else x for x in labels]
    return PartialPartition(values) if any(x is None for x in values) else Partition(values)


def list_labels(partition: Partition) -> list[int | None]:
    """Return the labels of the known mentions, numbered from 0, and None for the unknown."""
    unknown, numbers = set(partition.unknown), dict[int, int]()
    return [
        None if i in unknown else numbers.setdefault(label, len(numbers))
        for i, label in enumerate(partition.labels)
    ]


def list_known(partition: Partition) -> list[int]:
    """Return the mentions whose labels are known."""
    return sorted({*range(len(partition))} - {*partition.unknown})


def bell(n: int) -> int:
    """Count the partitions of `n` mentions, by Bell's triangle.

    Parameters
    ----------
    n
        The number of mentions.

    Returns
    -------
    int
        The Bell number.

    Examples
    --------
    >>> from idmodels import bell
    >>> [bell(n) for n in range(7)]
    [1, 1, 2, 5, 15, 52, 203]
    """
    row = [1]
    for _ in range(n):
        row = list(accumulate(row, initial=row[-1]))
    return row[0]


def enumerate_labels(n: int) -> NDArray[np.int8]:
    """The labels of every partition of `n` mentions, one row each."""
    if not 0 <= n <= 12:
        raise ValueError(f"partitions can be listed for 0 to 12 mentions, not {n}")
    rows = np.zeros((1, 0), dtype=np.int8)
    for _ in range(n):
        choices = rows.max(axis=1, initial=-1).astype(int) + 2  # each entity so far, or a new one
        labels = np.arange(choices.sum()) - np.repeat(choices.cumsum() - choices, choices)
        rows = np.column_stack([np.repeat(rows, choices, axis=0), labels.astype(np.int8)])
    return rows


def partitions(n: int) -> Iterator[Partition]:
    """Iterate over every partition of `n` mentions.

    Parameters
    ----------
    n
        From 0 to 12.

    Returns
    -------
    iterator of Partition
        ``bell(n)`` of them.

    Examples
    --------
    >>> from idmodels import partitions
    >>> list(partitions(2))
    [Partition({0, 1}), Partition({0}, {1})]
    """
    return map(Partition, enumerate_labels(n))


def renumber_labels(labels: Any) -> NDArray[np.int64]:
    """Return `labels` as the numbers from 0, in sorted order and with no gaps."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int64, copy=False)


def validate_pair(i: int, j: int, n: int) -> None:
    """Raise ValueError unless `i` and `j` are two of `n` mentions."""
    if i == j or not (0 <= i < n and 0 <= j < n):
        raise ValueError(f"a pair is two different mentions of 0 to {n - 1}, not {i}, {j}")


def find_regions(first: NDArray[Any], second: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each mention's region, and the regions in which two partitions' labels differ.

    A region is a smallest set of mentions that holds whole entities of both partitions.

    >>> find_regions(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2]))
    (array([0, 0, 0, 1], dtype=int32), array([0]))
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = int(max(first.max(initial=0), second.max(initial=0))) + 1
    overlap = coo_array((np.ones(len(first)), (first, size + second)), shape=(2 * size, 2 * size))
    region = connected_components(overlap, directed=False)[1][first]
    cells = np.unique(first.astype(np.int64) * size + second, return_index=True)[1]
    return region, np.flatnonzero(np.bincount(region[cells]) > 1)


def is_same_partition(rows: NDArray[Any], labels: NDArray[Any]) -> NDArray[np.bool_]:
    """Return True for each of `rows` that encodes the same partition as `labels`."""
    _, first, where = np.unique(labels, return_index=True, return_inverse=True)
    apart = np.diff(np.sort(rows[..., first])).all(axis=-1)
    return apart & (rows == rows[..., first[where]]).all(axis=-1)
