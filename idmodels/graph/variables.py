"""The variables of a factor graph.

A graph of 5,000 mentions has twelve million pair nodes, so a variable is a number, and a
`Variable` object is made only on demand. Numbers run through the pair nodes ``same[i,j]``,
then each attribute's nodes such as ``gender[i]``, then any other variables.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[Any]  # the two names tell the reader what an array holds
Floats = NDArray[Any]

PAIR, OTHER = -1, -2  # families of variables; the attributes are families 0, 1, ...


class Variable(NamedTuple):
    """A named variable and the states that it can take."""

    name: str
    states: tuple[Hashable, ...]

    def get_state_index(self, state: Any) -> int:
        """Return the index of `state`. Unless the states are integers, an index is accepted too."""
        if state in self.states:
            return self.states.index(state)
        numbered = any(isinstance(name, int | np.integer) for name in self.states)
        is_index = isinstance(state, int | np.integer) and not isinstance(state, bool)
        if is_index and not numbered and 0 <= state < len(self.states):
            return int(state)
        hint = "; a builder's `values` gives them names" * (numbered and isinstance(state, str))
        raise ValueError(f"{self.name} has no state {state!r}, only {list(self.states)}{hint}")


@dataclass(frozen=True, eq=False)
class Attribute:
    """Something to know about an entity, such as its gender.

    Attributes
    ----------
    carriers
        The mentions that have a node for it. "She" says nothing of a surname and so has none.
        If some are left out, ``values[0]`` is the value of an entity with no carrier.
    local_values
        For tables: what the values are called around each mention, so that far-apart rows
        can reuse a few value slots.
    """

    name: str
    values: tuple[Hashable, ...]
    carriers: Ints
    local_values: Sequence[Sequence[str]] | None = None

    def restrict(self, mentions: Ints) -> "Attribute":
        """The attribute of some mentions alone, which are numbered afresh from 0."""
        local = self.local_values and [self.local_values[i] for i in mentions.tolist()]
        carriers = np.flatnonzero(np.isin(mentions, self.carriers))
        return Attribute(self.name, self.values, carriers, local)


class PairNodes:
    """One binary node for each pair of mentions inside a candidate component."""

    def __init__(self, component: Ints) -> None:
        self.component = component
        self.order = np.argsort(component, kind="stable")
        self.sorted_index = np.argsort(self.order)
        self.bounds = np.concatenate([[0], np.bincount(component).cumsum()])
        later = self.bounds[component[self.order] + 1] - np.arange(len(component)) - 1
        self._first = np.concatenate([[0], later.cumsum()])

    def __len__(self) -> int:
        return int(self._first[-1])

    def list_components(self) -> list[Ints]:
        """The mentions of each candidate component."""
        return np.split(self.order, self.bounds[1:-1]) if len(self.order) else []

    def has_nodes(self, i: Any, j: Any) -> Ints:
        """Return True for each of these pairs that has a node."""
        return (self.component[i] == self.component[j]) & (i != j)

    def is_crossed_by(self, labels: Ints) -> bool:
        """Return True if the partition joins mentions of different components."""
        of_entity = np.zeros(labels.max(initial=0) + 1, dtype=self.component.dtype)
        of_entity[labels] = self.component
        return bool((of_entity[labels] != self.component).any())

    def get_number(self, i: Any, j: Any) -> Ints:
        """The node of mentions `i` and `j`, which share a component."""
        low, high = self.sorted_index[np.minimum(i, j)], self.sorted_index[np.maximum(i, j)]
        return self._first[low] + high - low - 1

    def get_mentions(self, numbers: Any) -> tuple[Ints, Ints]:
        """The two mentions of each node."""
        low = np.searchsorted(self._first, numbers, side="right") - 1
        return self.order[low], self.order[numbers - self._first[low] + low + 1]

    def to_matrix(self, values: Any) -> Floats:
        """Return the symmetric matrix of `values`, one for each node, with 0 elsewhere."""
        matrix = np.zeros((len(self.component),) * 2)
        matrix[self.get_mentions(np.arange(len(self)))] = values
        return matrix + matrix.T


def find_in_sorted(mentions: Ints, among: Ints) -> tuple[Ints, Ints]:
    """Which of `mentions` are in the sorted list `among`, and the indices of those that are."""
    index = among.searchsorted(mentions)
    found = np.append(among, -2)[index] == mentions
    return found, index[found]


class Variables(Sequence[Variable]):
    """All the variables of a graph. Index it by name or by number."""

    def __init__(
        self,
        pairs: PairNodes | None = None,
        attributes: Iterable[Attribute] = (),
        others: Iterable[Variable] = (),
    ) -> None:
        if pairs is None:
            pairs = PairNodes(np.zeros(0, int))
        self.pairs = pairs
        self.attributes = tuple(attributes)
        self.others = tuple(others)
        self.n = len(self.pairs.component)
        counts = [len(self.pairs), *(len(a.carriers) for a in self.attributes), len(self.others)]
        self._starts = np.cumsum([0, *counts])
        self.first_other = int(self._starts[-2])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __iter__(self) -> Iterator[Variable]:
        return chain(map(self.__getitem__, range(self.first_other)), self.others)

    def __contains__(self, item: object) -> bool:
        return self._find_number(str(item.name if isinstance(item, Variable) else item)) is not None

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return [self[number] for number in range(len(self))[key]]
        number = self.get_number(key) if isinstance(key, str) else range(len(self))[key]
        family, i, j = self.locate_node(number)
        if family == PAIR:
            return Variable(f"same[{i},{j}]", (0, 1))
        if family == OTHER:
            return self.others[i]
        attribute = self.attributes[family]
        return Variable(f"{attribute.name}[{i}]", attribute.values)

    def __repr__(self) -> str:
        names = [variable.name for variable in self[:8]] + ["..."] * (len(self) > 8)
        return f"<{len(self):,} variables: {', '.join(names)}>"

    def get_family(self, attribute: str) -> int:
        """The position of the attribute of this name."""
        names = [a.name for a in self.attributes]
        if attribute not in names:
            raise ValueError(f"the graph has no attribute {attribute!r}; it has {names}")
        return names.index(attribute)

    def get_attribute(self, name: str) -> Attribute:
        """The attribute of this name."""
        return self.attributes[self.get_family(name)]

    def get_attribute_nodes(self, attribute: str, mentions: Any) -> Ints:
        """The numbers of an attribute's nodes on some of its carriers."""
        family = self.get_family(attribute)
        return self._starts[family + 1] + np.searchsorted(
            self.attributes[family].carriers, mentions
        )

    def get_number(self, name: str) -> int:
        """The number of the variable of this name."""
        number = self._find_number(name)
        if number is None:
            raise ValueError(f"the graph has no variable {name!r}; it has {self!r}")
        return number

    def find_pruned_pair(self, name: str) -> tuple[int, int] | None:
        """If this names a pair that has no node, as it spans two components: its mentions."""
        match = re.fullmatch(r"same\[ *(\d+) *, *(\d+) *\]", name)
        i, j = map(int, match.groups()) if match else (0, self.n)
        component = self.pairs.component
        return (i, j) if max(i, j) < self.n and component[i] != component[j] else None

    def locate_nodes(self, numbers: ArrayLike) -> tuple[Ints, Ints, Ints]:
        """Each variable's family, and its mentions `i` and `j` (for OTHER, its position)."""
        numbers = np.asarray(numbers, dtype=np.int64)
        section = np.searchsorted(self._starts, numbers, side="right") - 1
        family, i = section - 1, numbers - self._starts[section]
        j = i.copy()
        for index, attribute in enumerate(self.attributes):
            mask = family == index
            i[mask] = j[mask] = attribute.carriers[i[mask]]
        mask = family == PAIR
        i[mask], j[mask] = self.pairs.get_mentions(numbers[mask])
        family[family == len(self.attributes)] = OTHER
        return family, i, j

    def locate_node(self, number: int) -> tuple[int, int, int]:
        """`locate_node` for a single variable."""
        family, i, j = self.locate_nodes([number])
        return int(family[0]), int(i[0]), int(j[0])

    def get_sizes(self, numbers: ArrayLike) -> Ints:
        """How many states each of these variables has."""
        numbers = np.asarray(numbers, dtype=np.int64)
        return np.where(numbers < len(self.pairs), 2, self._sizes[
            np.maximum(numbers - len(self.pairs), -1)
        ])  # fmt: skip

    @cached_property
    def _sizes(self) -> Ints:
        sizes = [np.full(len(a.carriers), len(a.values)) for a in self.attributes]
        return np.concatenate([*sizes, [len(v.states) for v in self.others] + [2]])

    @cached_property
    def _other_numbers(self) -> dict[str, int]:
        return {v.name: self.first_other + index for index, v in enumerate(self.others)}

    def _find_number(self, name: str) -> int | None:
        if name in self._other_numbers:
            return self._other_numbers[name]
        match = re.fullmatch(r"(.+)\[ *(\d+) *(?:, *(\d+) *)?\]", name, flags=re.DOTALL)
        if not match:
            return None
        i, j = int(match[2]), int(match[3] or match[2])
        if max(i, j) >= self.n:
            return None
        if match[3] is not None:
            exists = match[1] == "same" and self.pairs.has_nodes(i, j)
            return int(self.pairs.get_number(i, j)) if exists else None
        carried = any(a.name == match[1] and i in a.carriers for a in self.attributes)
        return int(self.get_attribute_nodes(match[1], i)) if carried else None
