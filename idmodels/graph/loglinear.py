"""Tables of log-potentials that are linear in named weights."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array, csr_array

from idmodels.graph.variables import Floats, Ints

MAX_MAGNITUDE = 1e9


@dataclass(frozen=True, eq=False)
class LogLinear:
    """A table whose cells hold ``fixed + sum over names of weight[name] * feature[name]``.

    Attributes
    ----------
    fixed
        The part that no weight changes, such as the -inf of a hard rule. It gives the shape.
    features
        A sparse matrix with a row for each cell, and a column for each of `names`.
    defaults
        Weights before any learning. The others are 0.
    floors
        The least that learning may make some of the weights.

    Examples
    --------
    >>> table = LogLinear.from_features({"alike": [[1, 0], [0, 1]]}, {"alike": 2.0})
    >>> table.compute_table({"alike": 5.0})
    array([[5., 0.],
           [0., 5.]])
    """

    fixed: Floats
    names: tuple[str, ...] = ()
    features: Any = None
    defaults: Mapping[str, float] = field(default_factory=dict)
    floors: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def from_features(
        cls, features: Mapping[str, ArrayLike], defaults: Mapping[str, float], fixed: Any = 0.0
    ) -> "LogLinear":
        """From a whole table for each feature."""
        fixed, *tables = np.broadcast_arrays(np.asarray(fixed, dtype=float), *features.values())
        columns = np.array(tables, dtype=float).reshape(len(tables), fixed.size)
        return cls(fixed, tuple(features), csc_array(columns.T), defaults)

    def rename_weights(self, rename: Callable[[str], str]) -> "LogLinear":
        """Return the same table with `rename` applied to the name of each weight."""
        defaults, floors = (
            {rename(name): x for name, x in values.items()}
            for values in (self.defaults, self.floors)
        )
        return LogLinear(self.fixed, (*map(rename, self.names),), self.features, defaults, floors)

    def with_leading_axis(self) -> "LogLinear":
        """This table as the only one of a list: it gains a first axis of length 1."""
        return replace(self, fixed=self.fixed[None])

    def get_weight_vector(self, weights: Mapping[str, float]) -> Floats:
        """The weights of `names`, or else their defaults."""
        get = ({**self.defaults, **weights} if self.defaults else weights).get
        return np.array([get(name, 0.0) for name in self.names], dtype=float)

    def compute_table(self, weights: Mapping[str, float]) -> Floats:
        """The table at these weights."""
        if not self.names:
            return self.fixed
        return self.fixed + (self.features @ self.get_weight_vector(weights)).reshape(
            self.fixed.shape
        )

    def count_features(self, mass: Floats) -> Floats:
        """Each feature's total, if each cell is counted `mass` times."""
        return self.features.T @ mass.ravel() if self.names else np.zeros(0)

    def list_terms(
        self, cells: Ints, weights: Mapping[str, float]
    ) -> list[tuple[str, float, float]]:
        """The features of some cells: each one's name, value and weight."""
        if not self.names:
            return []
        found, theta = csr_array(self.features)[cells], self.get_weight_vector(weights)
        entries = zip(found.indices.tolist(), found.data.tolist(), strict=True)
        return [(self.names[k], value, float(theta[k])) for k, value in entries if value]

    def find_nonzero_cells(self) -> Ints:
        """Return True for each cell that is not 0 at some choice of weights."""
        featured = np.zeros(self.fixed.size, dtype=bool)
        featured[self.features.nonzero()[0] if self.names else []] = True
        return featured.reshape(self.fixed.shape) | (self.fixed != 0)


def validate_weights(weights: Mapping[str, Any]) -> dict[str, float]:
    """The weights as floats, if each is a finite number."""
    if not isinstance(weights, Mapping):
        raise ValueError("the weights must map names to numbers")
    for name, value in weights.items():
        if isinstance(value, str) or not hasattr(value, "__float__") or not math.isfinite(value):
            raise ValueError(f"the weight of {name!r} must be a finite number, not {value!r}")
    return {name: float(value) for name, value in weights.items()}


def check_range(values: Floats, what: str) -> None:
    """Refuse a finite weight so large that, added to it, ordinary ones would be rounded away."""
    extreme = values.size and max(values.max(), -values.min()) > MAX_MAGNITUDE
    if extreme and (np.isfinite(values) & (np.abs(values) > MAX_MAGNITUDE)).any():
        raise ValueError(f"{what} holds a number beyond {MAX_MAGNITUDE:.0e}; for certainty use inf")


def validate_log_table(values: ArrayLike, what: str, weight: float = 1.0) -> Floats:
    """A private, read-only copy of `weight * values`, checked to be log-potentials."""
    try:
        table = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be a rectangular array of numbers") from None
    np.multiply(table, weight, out=table, where=np.isfinite(table) & (table != 0))
    if np.isnan(table).any():
        raise ValueError(f"{what} holds a NaN")
    if np.isposinf(table).any():
        raise ValueError(f"{what} holds +inf; to force a state, give the others -inf")
    check_range(table, what)
    table.flags.writeable = False
    return table


def create_potentials(name: str, table: LogLinear | ArrayLike, weight: float | None) -> LogLinear:
    """A template's potentials. Plain numbers are fixed, or the one feature of a `weight`."""
    if isinstance(table, LogLinear):
        return table
    what = f"the table of template {name!r}"
    weighted = validate_log_table(table, what, 1.0 if weight is None else weight)
    if weight is None or not np.isfinite(weight):
        return LogLinear(weighted)
    hard = np.isinf(weighted)
    feature = np.where(hard, 0.0, np.asarray(table, dtype=float))
    if not feature.any():
        return LogLinear(weighted)
    return LogLinear.from_features(
        {name: feature}, {name: float(weight)}, np.where(hard, -np.inf, 0.0)
    )
