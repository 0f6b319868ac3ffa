"""Templates that read the attributes of mentions. In Model 1, these are their entity's."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from idmodels.graph.loglinear import LogLinear, create_potentials
from idmodels.graph.templates import Hits, Template
from idmodels.graph.variables import Attribute, Floats, Ints, Variables, find_in_sorted


def find_carriers(variables: Variables, attributes: Sequence[str]) -> Ints:
    """The mentions that have a node for each of these attributes."""
    lists = [variables.get_attribute(name).carriers for name in attributes]
    return reduce(np.intersect1d, lists) if lists else np.arange(variables.n)


def find_equal_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Every ``(a, b)`` such that ``first[a] == second[b]``."""
    order = np.argsort(second, kind="stable")
    low = second[order].searchsorted(first, side="left")
    counts = second[order].searchsorted(first, side="right") - low
    a = np.repeat(np.arange(len(first)), counts)
    return a, order[np.arange(len(a)) + np.repeat(low - counts.cumsum() + counts, counts)]


def _gate_by_pair_node(tables: Floats) -> Floats:
    """Put a pair node in front of each table, which then counts only if the pair corefers."""
    return np.stack([np.zeros_like(tables), tables], axis=1)


class OnMentions(Template):
    """A hit for each mention that carries some attributes: ``table[c, values]`` for the c-th.

    Parameters
    ----------
    name
        The name of the template.
    attributes
        The names of the attributes that it reads.
    table
        Log-potentials, with an axis for the mentions and one for each attribute.

    Examples
    --------
    >>> import idmodels as idm
    >>> import numpy as np
    >>> graph = idm.pair_graph(np.zeros((1, 1)), {"gender": np.zeros((1, 2))})
    >>> graph = graph.with_template(idm.OnMentions("title", ["gender"], [[0, 3]]))
    >>> idm.infer(graph).marginals["gender[0]"].round(2)
    array([0.05, 0.95])
    """

    kind = "evidence"

    def __init__(self, name: str, attributes: Sequence[str], table: LogLinear | ArrayLike) -> None:
        self.name, self.attributes = name, tuple(attributes)
        self.potentials = create_potentials(name, table, None)

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        carriers = find_carriers(variables, self.attributes)
        nodes = [variables.get_attribute_nodes(name, carriers) for name in self.attributes]
        yield Hits.from_tables(np.column_stack(nodes), self.table)

    def check_variables(self, variables: Variables) -> None:
        self._check_axes(variables, self.potentials.fixed.shape[1:])

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        rows = find_in_sorted(mentions, find_carriers(variables, self.attributes))[1]
        return OnMentions(self.name, self.attributes, self.table[rows])


class Side(NamedTuple):
    """One end of some pairs: ``mention[r]`` stands at this end for the table ``which[r]``."""

    mention: Ints
    which: Ints

    @classmethod
    def from_mentions(cls, mentions: Ints) -> "Side":
        """Mentions that all take the one table."""
        return cls(mentions, np.zeros_like(mentions))


class OnPairsGiven(Template):
    """A hit for each of some pairs: ``table[k, values]`` if the two corefer, and 0 if not.

    Table k has a hit for each pair with one mention from each of its two sides, so that pairs
    with the same table need not be listed.

    Parameters
    ----------
    attributes
        The attributes that it reads from the first mention.
    second, of_second
        The other side, and the attributes read from there. Default: each pair within `first`.
    """

    def __init__(
        self,
        name: str,
        attributes: Sequence[str],
        table: LogLinear | ArrayLike,
        first: Side,
        second: Side | None = None,
        of_second: Sequence[str] = (),
    ) -> None:
        self.name, self.attributes = name, (*attributes, *of_second)
        self.kind = "compatibility" if of_second else "shared"
        self.potentials = create_potentials(name, table, None)
        self.first, self.second, self.of_second = first, second, tuple(of_second)

    def list_hits(self, variables: Variables) -> tuple[Ints, Ints, Ints]:
        """The two mentions of each hit, and which table it has."""
        first, second = self.first, self.second or self.first
        component, tables = variables.pairs.component, len(self.potentials.fixed)
        a, b = find_equal_pairs(
            *(component[side.mention] * tables + side.which for side in (first, second))
        )
        i, j = first.mention[a], second.mention[b]
        kept = i < j if self.second is None else i != j
        return i[kept], j[kept], first.which[a[kept]]

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        i, j, which = self.list_hits(variables)
        nodes = [
            variables.get_attribute_nodes(a, j if a in self.of_second else i)
            for a in self.attributes
        ]
        scopes = np.column_stack([variables.pairs.get_number(i, j), *nodes])
        yield Hits(scopes, _gate_by_pair_node(self.table), which)

    def check_variables(self, variables: Variables) -> None:
        self._check_axes(variables, self.potentials.fixed.shape[1:])

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        def restrict_side(side: Side) -> Side:
            found, index = find_in_sorted(side.mention, mentions)
            return Side(index, side.which[found])

        second = self.second and restrict_side(self.second)
        return self.replace(first=restrict_side(self.first), second=second, declared=None)


def create_compatibility(
    first: Attribute, second: Attribute, table: LogLinear | ArrayLike
) -> Template:
    """Model 2: ``table[a, b]`` for one mention's attribute and a coreferent mention's other."""
    name = f"{first.name} with {second.name}"
    table, sides = (
        create_potentials(name, table, None),
        (Side.from_mentions(first.carriers), Side.from_mentions(second.carriers)),
    )
    return OnPairsGiven(name, [first.name], table.with_leading_axis(), *sides, [second.name])


def create_shared_value(
    name: str, of: Attribute, holders: Side, weight: tuple[str, float]
) -> Template:
    """Model 1: a named weight when two mentions of an entity both hold its value of an attribute.

    This is the paper's example of a template: two mentions and their entity's surname.
    `holders` says which mention holds which value.
    """
    table = LogLinear.from_features({weight[0]: np.eye(len(of.values))}, dict([weight]))
    return OnPairsGiven(name, [of.name], table, holders)


class Agreement(Template):
    """Model 2: mentions that corefer but differ in an attribute lose `strength`.

    At infinite strength, the mentions of an entity share one value.
    """

    kind = "agreement"

    def __init__(self, attribute: str, strength: float = np.inf) -> None:
        if not strength >= 0:
            raise ValueError(f"the agreement of {attribute!r} must be 0 or more, not {strength}")
        self.name, self.attributes = f"{attribute} agreement", (attribute,)
        self.strength = float(strength)

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        carriers = find_carriers(variables, self.attributes)
        a, b = find_equal_pairs(*[variables.pairs.component[carriers]] * 2)
        yield self.create_hits(variables, carriers[a[a < b]], carriers[b[a < b]])

    def create_hits(self, variables: Variables, i: Ints, j: Ints) -> Hits:
        """The hits on these pairs of carriers."""
        (name,) = self.attributes
        equal = np.eye(len(variables.get_attribute(name).values), dtype=bool)
        nodes = [
            variables.pairs.get_number(i, j),
            *(variables.get_attribute_nodes(name, end) for end in (i, j)),
        ]
        (table,) = _gate_by_pair_node(np.where(equal, 0, -self.strength)[None])
        return Hits.from_shared_table(np.column_stack(nodes), table)

    def count_hits(self, variables: Variables) -> int:
        sizes = np.bincount(variables.pairs.component[find_carriers(variables, self.attributes)])
        return int((sizes * (sizes - 1) // 2).sum())

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        return self
