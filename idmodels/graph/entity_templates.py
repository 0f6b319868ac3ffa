"""Templates with a hit for each entity, which read its attributes and who its mentions are."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from idmodels.graph.loglinear import LogLinear, create_potentials
from idmodels.graph.templates import Hits, Template
from idmodels.graph.variables import Attribute, Floats, Ints, Variables

Members = tuple[int, ...]  # the mentions of an entity, in order


class OnEntities(Template):
    """A hit for each entity: a table over some of its attributes, and a count of its mentions.

    Over no attribute it is a bias for each entity, over one a prior, and over two a compatibility.

    Parameters
    ----------
    name
        The name of the template.
    attributes
        The names of the attributes that it reads.
    table
        Log-potentials, with an axis for each attribute, as numbers or a `LogLinear`.
    counting
        A key for each mention, or None to pass it over. The table then has one more axis, in
        front, for the number of different keys in the entity. Its last row serves for any more.

    Examples
    --------
    >>> import idmodels as idm
    >>> import numpy as np
    >>> graph = idm.entity_graph(np.zeros((3, 3))).with_template(idm.OnEntities("bias", [], -1.0))
    >>> graph.log_score(idm.Partition([0, 1, 2]))
    -3.0
    """

    kind = "entity"
    keys: Ints | None = None

    def __init__(
        self,
        name: str,
        attributes: Sequence[str],
        table: LogLinear | ArrayLike,
        counting: Sequence[Hashable | None] | None = None,
    ) -> None:
        self.name, self.attributes = name, tuple(attributes)
        if len(set(self.attributes)) < len(self.attributes):
            raise ValueError(f"template {name!r} names an attribute twice")
        potentials = create_potentials(name, table, None)
        self.potentials = potentials.with_leading_axis() if counting is None else potentials
        self.keys = None if counting is None else _encode_keys(counting)

    def get_read_mentions(self, n: int) -> Ints:
        """The mentions whose membership can change its hit."""
        return np.zeros(0, dtype=np.int64) if self.keys is None else np.flatnonzero(self.keys >= 0)

    def score_entity(self, members: Members) -> Floats:
        """Its log-potentials over the attributes of the entity with these mentions."""
        count = 0 if self.keys is None else len(set(self.keys[list(members)].tolist()) - {-1})
        return self.table[min(count, len(self.table) - 1)]

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        yield from ()  # it has no hits until there are entities: see `EntityGraph.unroll_hits`

    def check_variables(self, variables: Variables) -> None:
        self._check_axes(variables, self.potentials.fixed.shape[1:])
        if self.keys is not None and len(self.keys) != variables.n:
            raise ValueError(f"template {self.name!r} needs a key for each mention")

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        if self.keys is None:
            return self
        keys = [None if key < 0 else key for key in self.keys[mentions].tolist()]
        return self.replace(keys=_encode_keys(keys))


def _encode_keys(keys: Sequence[Hashable | None]) -> Ints:
    numbers: dict[Hashable, int] = {None: -1}
    return np.array([numbers.setdefault(key, len(numbers) - 1) for key in keys], dtype=np.int64)


class EntityTemplate(OnEntities):
    """`OnEntities` for a table of numbers over some attributes, times a weight.

    Parameters
    ----------
    name
        The name of the template and of its weight.
    attributes
        The names of the attributes that it reads.
    table
        Numbers, with an axis for each attribute.
    weight
        Multiplies the finite entries of `table`.

    Examples
    --------
    >>> import numpy as np
    >>> import idmodels as idm
    >>> bias = idm.EntityTemplate("bias", [], -1.0)
    >>> graph = idm.entity_graph(np.zeros((3, 3))).with_template(bias)
    >>> graph.log_score(idm.Partition([0, 0, 1]))
    -2.0
    """

    def __init__(
        self, name: str, attributes: Sequence[str], table: ArrayLike, weight: float = 1.0
    ) -> None:
        super().__init__(name, attributes, create_potentials(name, table, weight))


def create_null_rule(attribute: Attribute, n: int) -> OnEntities:
    """An entity takes an attribute's first value, "none", unless one of its mentions carries it.

    Without this, an entity known only as "she" would sum over every surname in the document,
    and a longer list of names would favour more entities.
    """
    table = np.zeros((2, len(attribute.values)))
    table[0, 1:] = -np.inf
    carries: Any = np.full(n, None)
    carries[attribute.carriers] = True
    return OnEntities(f"no {attribute.name}", [attribute.name], table, carries.tolist())


class FunctionTemplate(Template):
    """A template whose features are computed by a Python function when a hit is first scored.

    Parameters
    ----------
    features
        From a tuple of integers to a number, or a table over the attributes, for each name.
    declaration
        The declaration of the function. It gives each feature's default weight, where -inf makes
        the feature a hard rule.
    """

    CACHE_SIZE = 200_000  # hits

    def __init__(self, features: Callable[[Members], Mapping[str, Any]], declaration: Any) -> None:
        self.name, self.attributes = declaration.name, tuple(declaration.attribute_names)
        self.potentials = LogLinear(np.zeros(1))
        self._features, self._declaration = features, declaration
        self.get_default = declaration.get_default
        self._cache: dict[Members, Mapping[str, Any]] = {}

    def compute_features(self, hit: Members) -> Mapping[str, Any]:
        """The features of a hit. They are cached, at all weights."""
        found = self._cache.get(hit)
        if found is None:
            if len(self._cache) > self.CACHE_SIZE:
                self._cache.clear()
            found = self._cache[hit] = self._features(hit)
        return found

    @property
    def defaults(self) -> dict[str, float]:
        """The weights of the features that it has met so far."""
        names = {name: None for features in list(self._cache.values()) for name in features}
        return {name: self.get_default(name) for name in names if self.get_default(name) > -np.inf}

    @property
    def declared_weights(self) -> dict[str, float]:
        return {name: self.get_weight(name) for name in self.defaults}

    def get_weight(self, name: str) -> float:
        """The weight of one of its features."""
        return self.weights[name] if name in self.weights else self.get_default(name)

    def has_weight(self, name: str) -> bool:
        return self._declaration.can_return(name, self.defaults)

    def compute_score(self, hit: Members) -> Any:
        """Return the weights times the features of a hit."""
        total: Any = 0.0
        for name, feature in self.compute_features(hit).items() if hit else ():
            weight = self.get_weight(name)
            total = total + (weight * feature if weight > -np.inf else np.where(feature, weight, 0))
        return total if np.ndim(total) else float(total)

    def check_features(self, hits: Iterable[Members]) -> None:
        """Call the function on some `hits`, so that an error in it is raised now, not mid-run."""
        names = {name for hit in hits for name in self.compute_features(hit)}
        self._declaration.check_weight_keys(names | self.defaults.keys())


class EntityFunction(FunctionTemplate, OnEntities):
    """A hit for each entity, whose features are any function of its mentions."""

    def get_read_mentions(self, n: int) -> Ints:
        return np.arange(n)

    def score_entity(self, members: Members) -> Any:
        return self.compute_score(members)

    def check_variables(self, variables: Variables) -> None:
        self.check_features((i,) for i in range(min(variables.n, 20)))

    def restrict(self, variables: Variables, mentions: Ints) -> Template:
        def features(members: Members) -> Mapping[str, Any]:
            return self.compute_features(tuple(mentions[list(members)].tolist()))

        return self.replace(_features=features, _cache={})
