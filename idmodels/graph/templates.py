"""Clique templates, and the factors that they generate: their hits."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from idmodels.graph.loglinear import LogLinear, create_potentials
from idmodels.graph.parameters import Number, Parameter, list_parameters
from idmodels.graph.variables import Floats, Ints, Variable, Variables

if TYPE_CHECKING:
    import pandas as pd


class Hits(NamedTuple):
    """Many factors of one shape, as arrays.

    Factor ``h`` joins the variables numbered ``scopes[h]``, and its log-table is
    ``tables[which[h]]``. Hits with tied weights share a table.
    """

    scopes: Ints
    tables: Floats
    which: Ints

    @classmethod
    def from_shared_table(cls, scopes: Ints, table: Floats) -> "Hits":
        """Hits that all share one table."""
        return cls(scopes, table[None], np.zeros(len(scopes), dtype=np.int64))

    @classmethod
    def from_tables(cls, scopes: Ints, tables: Floats) -> "Hits":
        """Hits with one table each."""
        return cls(scopes, tables, np.arange(len(scopes)))

    def select_rows(self, rows: Any) -> "Hits":
        """Some of these hits."""
        return Hits(self.scopes[rows], self.tables, self.which[rows])

    def score_states(self, states: Ints) -> Floats:
        """Each hit's log-potential, given the state of every variable."""
        return self.tables[(self.which, *states[self.scopes].T)]


def sum_tables_by_scope(batches: Iterable[Hits]) -> dict[tuple[int, ...], Floats]:
    """For each set of variables, in order, the sum of the log-tables over just those."""
    tables: dict[tuple[int, ...], Floats] = {}
    for hits in batches:
        for scope, which in zip(hits.scopes, hits.which, strict=True):
            key = tuple(sorted(scope.tolist()))
            tables[key] = tables.get(key, 0) + hits.tables[which].transpose(np.argsort(scope))
    return tables


@dataclass(frozen=True, eq=False)
class Factor:
    """One hit of a template. `table` holds log-potentials, with one axis for each variable."""

    template: str
    variables: tuple[Variable, ...]
    table: Floats

    @property
    def scope(self) -> tuple[str, ...]:
        """The names of its variables."""
        return tuple(variable.name for variable in self.variables)

    def __call__(self, state: Mapping[str, Hashable]) -> float:
        """Its log-potential at a state."""
        return float(self.table[tuple(v.get_state_index(state[v.name]) for v in self.variables)])

    def to_frame(self) -> "pd.DataFrame":
        """The table, with one row for each joint state."""
        import pandas as pd

        rows = [
            [variable.states[s] for variable, s in zip(self.variables, index, strict=True)]
            for index in np.ndindex(self.table.shape)
        ]
        frame = pd.DataFrame(rows, columns=list(self.scope))
        with np.errstate(over="ignore"):
            flat = self.table.ravel()
            return frame.assign(log_potential=flat, potential=np.exp(flat))

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False)

    def __repr__(self) -> str:
        return f"{self.template}({', '.join(self.scope)})"


class Template:
    """A pattern of factors with tied weights, unrolled on one document.

    This class takes any variables and a table. Its subclasses are the families that engines can
    do more with. For a template that serves every document, see `idm.on_pairs`.

    Parameters
    ----------
    name
        What `FactorGraph.without` and error messages call it, and the name of its weight.
    scopes
        The variables of each hit, by name. ``same[i,j]`` and ``gender[i]`` mean the same in
        all three models: in Model 1 they are read off the entity labels.
    table
        Log-potentials, one axis for each variable of a scope; or one such table for each hit.
    weight
        Multiplies the finite entries of the table.

    Attributes
    ----------
    potentials
        Its table as a function of the weights. Scores and gradients are both read from here.
    attributes
        The attributes that it reads. It is dropped with them.
    learn
        May a learner change its weights?
    declared
        The declaration that can unroll it again, if it lacks the pairs between components.
    arguments
        The numbers and parameters that it was declared with. While one is still a parameter, its
        `potentials` are those at that parameter's median, and only the sampler accepts it.
    is_pruned
        True if it has features for only some candidate pairs of a long document.
    is_builtin
        True if its default weights are usable as they are, so a learner may leave it untrained.

    Examples
    --------
    Discourage three mentions in a row from being one entity:

    >>> import numpy as np
    >>> import idmodels as idm
    >>> scopes = [(f"same[{i},{i + 1}]", f"same[{i + 1},{i + 2}]") for i in range(2)]
    >>> run = idm.Template("three in a row", scopes, [[0, 0], [0, 1]], weight=-2)
    >>> graph = idm.pair_graph(np.zeros((4, 4))).with_template(run)
    >>> graph.log_score(idm.Partition([0, 0, 0, 0]))
    -4.0
    """

    name: str
    kind = "table"
    attributes: tuple[str, ...] = ()
    potentials = LogLinear(np.zeros(()))
    weights: Mapping[str, float] = {}
    learn = True
    declared: Any = None
    arguments: tuple[Number, ...] = ()
    unroll_at: Callable[[Mapping[str, float]], "Template"]  # set if it has `parameters`
    is_pruned = False
    is_builtin = False
    _numbered: tuple[Any, ...] = (None, None, None)  # the last variables, scopes and their numbers

    def __init_subclass__(cls) -> None:
        """Engines read a family's arrays and not its methods, so an override would split them."""
        methods = [name for name, value in vars(cls).items() if hasattr(value, "__get__")]
        overrides = [name for name in methods if name != "__init__"]
        if overrides and not cls.__module__.startswith("idmodels."):
            raise ValueError(
                f"{cls.__name__} defines {overrides[0]!r}, which not every engine could honour; "
                "declare it with idm.on_pairs, on_mentions, on_entities or on_variables"
            )

    def __init__(
        self,
        name: str,
        scopes: Iterable[Sequence[str]],
        table: LogLinear | ArrayLike,
        weight: float = 1.0,
    ) -> None:
        scopes = list(scopes)
        self.name, self.potentials = name, create_potentials(name, table, weight)
        self.scopes = [(s,) if isinstance(s, str) else tuple(map(str, s)) for s in scopes]
        if len({len(scope) for scope in self.scopes}) > 1:
            raise ValueError(f"the scopes of template {name!r} differ in length")
        bare = len(scopes) > 1 and all(isinstance(scope, str) for scope in scopes)
        if bare and self.table.ndim == len(scopes):
            raise ValueError(
                f"the scopes of template {name!r} are ambiguous: write {[tuple(scopes)]} for one "
                f"factor on all of these variables, or {self.scopes} for a factor on each"
            )

    @cached_property
    def table(self) -> Floats:
        """Its log-potentials at its weights."""
        return self.potentials.compute_table(self.weights)

    @property
    def defaults(self) -> dict[str, float]:
        """The name of each of its weights, with the value that it has before any is given."""
        return dict.fromkeys(self.potentials.names, 0.0) | dict(self.potentials.defaults)

    @property
    def declared_weights(self) -> dict[str, float]:
        """The current value of each weight that has an explicit default."""
        return {name: self.get_weight(name) for name in self.potentials.defaults}

    def get_weight(self, name: str) -> float:
        """Return the current weight of the feature `name`."""
        return self.weights.get(name, self.potentials.defaults.get(name, 0.0))

    def has_weight(self, name: str) -> bool:
        """Return True if the weight `name` can change one of its hits."""
        return name in self.potentials.names

    def with_weights(self, weights: Mapping[str, float]) -> Self:
        """The template at other weights. Those that it does not have are passed over."""
        if weights and not self.weights.keys() <= weights.keys():
            weights = {**self.weights, **weights}
        return self.replace(weights=weights or self.weights)  # a corpus's graphs share one mapping

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The unknown numbers among its `arguments`, by name."""
        return list_parameters(self.arguments)

    def with_parameters(self, values: Mapping[str, float]) -> "Template":
        """Return the template with the parameters that `values` names fixed."""
        return self.unroll_at(values).replace(weights=self.weights, learn=self.learn)

    def count_features(self, mass: Floats) -> Floats:
        """The gradient in its weights of ``(mass * table).sum()``: its features' counts."""
        return self.potentials.count_features(mass)

    def unroll_hits(self, variables: Variables) -> Iterator[Hits]:
        """The template's hits among these variables."""
        if not self.scopes:
            return
        if self._numbered[0] is not variables or self._numbered[1] is not self.scopes:
            self._numbered = variables, self.scopes, self._number_scopes(variables)
        scopes = self._numbered[2]
        is_tied = self.table.ndim == scopes.shape[1]
        yield (Hits.from_shared_table if is_tied else Hits.from_tables)(scopes, self.table)

    def _number_scopes(self, variables: Variables) -> Ints:
        """Return `scopes` as variable numbers, if they fit the table."""
        scopes = np.array([[variables.get_number(v) for v in scope] for scope in self.scopes], int)
        for names, numbers, sizes in zip(
            self.scopes, scopes, variables.get_sizes(scopes), strict=True
        ):
            shape = tuple(sizes.tolist())
            if len(set(numbers)) < len(numbers):
                raise ValueError(f"template {self.name!r} names a variable twice in {names}")
            if self.table.shape not in (shape, (len(scopes), *shape)):
                raise ValueError(
                    f"template {self.name!r} has a table of shape {self.table.shape}, "
                    f"but {names} needs {shape}"
                )
        return scopes

    def unroll_cell_indices(self, variables: Variables) -> Iterator[Hits]:
        """Its hits, with each log-potential replaced by its index in ``[0, *table.flat]``."""
        indices = np.arange(1.0, self.table.size + 1).reshape(self.table.shape)
        for hits in self.replace(potentials=LogLinear(indices)).unroll_hits(variables):
            yield hits._replace(tables=hits.tables.astype(np.int64))

    def count_hits(self, variables: Variables) -> int:
        """How many hits it has."""
        return sum(len(hits.scopes) for hits in self.unroll_hits(variables))

    def check_variables(self, variables: Variables) -> None:
        """Refuse names and shapes that do not fit these variables."""
        if self.kind == "table":
            self.count_hits(variables)

    def restrict(self, variables: Variables, mentions: Ints) -> "Template":
        """Its numbers among some mentions alone, which are numbered afresh from 0."""
        raise ValueError(f"template {self.name!r} names its variables, so it cannot be restricted")

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        other = copy.copy(self)
        vars(other).pop("table", None)
        vars(other).update(changes)
        return other

    def _check_axes(self, variables: Variables, shape: tuple[int, ...]) -> None:
        """Refuse a table whose last axes, of this `shape`, are not those of its attributes."""
        expected_shape = tuple(
            len(variables.get_attribute(name).values) for name in self.attributes
        )
        if shape != expected_shape:
            raise ValueError(
                f"template {self.name!r} has a table of shape {shape}, "
                f"but {self.attributes} needs {expected_shape}"
            )

    def __repr__(self) -> str:
        return f"<template {self.name!r}>"


class Templates(tuple[Any, ...]):
    """The templates of a graph or a model. Index it by name or by position."""

    def __contains__(self, item: object) -> bool:
        return any(getattr(item, "name", item) == template.name for template in self)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for template in self:
            if template.name == key:
                return template
        raise ValueError(f"there is no template {key!r}; there are {[t.name for t in self]}")
