"""Emissions: how an entity generates its mentions' data. Each can score that data, and draw it."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from idmodels.graph.closed_forms import OnCells, OnPoints
from idmodels.graph.declarations import Declaration
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.factor_graph import FactorGraph
from idmodels.graph.parameters import Number, validate_number
from idmodels.graph.templates import Template
from idmodels.graph.variables import Floats, Ints

DEFAULT_VALUE_COUNT = 200  # of a simulated column that has no document to imitate


class EmissionDeclaration(Declaration):
    """An emission for any table or collection of items."""

    has_weights = False

    def __init__(self, name: str, *arguments: Number) -> None:
        family = type(self).unroll_emission
        super().__init__(family, name, family, (), None, False, arguments=arguments)  # type: ignore[arg-type]

    def unroll_emission(self, graph: FactorGraph) -> Iterator[Template]:
        """Yield its template on the data of ``graph.document``."""
        raise NotImplementedError

    def read_column(self, document: Any, column: Hashable) -> list[Any]:
        """Return the cells of a column, with None for a blank."""
        if getattr(document, "table", None) is None:
            raise UnsupportedGraphError(
                f"template {self.name!r} needs a Document.from_items or a table"
            )
        return document.get_cells(column)


class GaussianEmission(EmissionDeclaration):
    """Each item is its entity's mean plus noise. The mean is integrated out.

    Parameters
    ----------
    prior_std
        In every coordinate, an entity's mean is from N(0, prior_std^2).
    noise_std
        In every coordinate, the noise is from N(0, noise_std^2).
    columns
        The columns that hold the coordinates. Default: all.

    Examples
    --------
    >>> import idmodels as idm
    >>> radar = idm.Model(templates=[idm.chinese_restaurant(1), idm.GaussianEmission(10, 1)])
    >>> radar.predict(idm.Document.from_items([[0, 0], [9, 9], [0.5, 0]]))
    Partition({0, 2}, {1})
    """

    def __init__(
        self, prior_std: Number, noise_std: Number, columns: Sequence[Hashable] | None = None
    ) -> None:
        columns = [columns] if isinstance(columns, str) else columns
        super().__init__(
            f"{', '.join(map(str, columns or ['gaussian']))} emission",
            validate_number("prior_std", prior_std, 0),
            validate_number("noise_std", noise_std, 0),
        )
        self.columns = columns

    def unroll_emission(self, graph: FactorGraph) -> Iterator[Template]:
        yield OnPoints(self.name, self._read_points(graph.document), self.arguments)

    def draw_points(self, labels: Ints, dimensions: int, rng: np.random.Generator) -> Floats:
        """Return a point for each of `labels`. It must have no parameter."""
        prior_std, noise_std = np.array(self.arguments, dtype=float)
        means = rng.normal(0, prior_std, (len(labels), dimensions))
        return means[labels] + rng.normal(0, noise_std, means.shape)

    def _read_points(self, document: Any) -> Floats:
        columns = []
        for name in self.columns or getattr(getattr(document, "table", None), "columns", [None]):
            cells = self.read_column(document, name)
            try:
                columns.append(np.array(cells, dtype=float))
            except (TypeError, ValueError) as error:
                raise ValueError(
                    f"template {self.name!r} needs numbers in column {name!r}: {error}"
                ) from None
            for row in np.flatnonzero(~np.isfinite(columns[-1]))[:1].tolist():
                raise ValueError(
                    f"template {self.name!r} needs a finite number in column {name!r} of row {row}"
                )
        return np.column_stack(columns)


class HitMissEmission(EmissionDeclaration):
    """Each record copies its entity's true value of a column, unless it is distorted.

    The true value is from the column's empirical distribution, and is summed out. A blank cell is
    no evidence.

    Parameters
    ----------
    column
        Its name in the table.
    distortion
        The probability that a record draws its value from that distribution again.
    frequencies
        Each value's count or probability in the population, instead of the empirical one.

    Examples
    --------
    >>> import idmodels as idm
    >>> rows = [{"surname": surname} for surname in ("Hale", "Dove", "Hale", "Ek")]
    >>> people = idm.Model(templates=[idm.HitMissEmission("surname", distortion=0.05)])
    >>> people.predict(idm.Document.from_items(rows))
    Partition({0, 2}, {1}, {3})
    """

    def __init__(
        self, column: Hashable, distortion: Number, frequencies: Mapping[Any, float] | None = None
    ) -> None:
        distortion = validate_number("distortion", distortion, 0, 1, closed=[0, 1])
        super().__init__(f"{column} emission", distortion)
        self.column, self.frequencies = column, {} if frequencies is None else dict(frequencies)
        if not all(0 < x < np.inf for x in self.frequencies.values()):
            raise ValueError(f"the frequencies of column {column!r} must be numbers above 0")

    def unroll_emission(self, graph: FactorGraph) -> Iterator[Template]:
        distribution = self.get_distribution(graph.document)
        index = {value: k for k, value in enumerate(distribution)} | {None: -1}
        cells = self.read_column(graph.document, self.column)
        for cell in (cell for cell in cells if cell not in index):
            raise ValueError(f"the frequencies of column {self.column!r} lack the value {cell!r}")
        data = [index[cell] for cell in cells]
        frequencies = np.array([*distribution.values()], dtype=float)
        yield OnCells(self.name, np.array(data, dtype=np.int64), frequencies, *self.arguments)

    def get_distribution(self, document: Any) -> Mapping[Any, float]:
        """Return each value's probability: as given, as a simulation recorded it, or as counted."""
        counts = self.frequencies or getattr(document, "true_distributions", {}).get(self.column)
        if not counts:
            cells = self.read_column(document, self.column)
            counts = Counter(cell for cell in cells if cell is not None)
        total = sum(counts.values())
        return {value: count / total for value, count in counts.items()}

    def select_distribution(self, like: Any) -> Mapping[Any, float]:
        """Return the distribution to draw from. With nothing to imitate, it follows Zipf's law."""
        if like or self.frequencies:
            return self.get_distribution(like)
        p = 1 / np.arange(1, DEFAULT_VALUE_COUNT + 1)
        return {f"{self.column} {k + 1}": share for k, share in enumerate(p / p.sum())}

    def draw_cells(
        self, labels: Ints, distribution: Mapping[Any, float], rng: np.random.Generator
    ) -> list[Any]:
        """Return a value of `distribution` for each of `labels`. It must have no parameter."""
        values = [*distribution]
        truth, noise = rng.choice(len(values), (2, len(labels)), p=[*distribution.values()])
        is_distorted = rng.random(len(labels)) < np.array(self.arguments, dtype=float)
        return [values[k] for k in np.where(is_distorted, noise, truth[labels])]
