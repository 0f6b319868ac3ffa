"""A document whose mentions are any objects, such as points."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, is_dataclass
from numbers import Real
from typing import Any, cast

import numpy as np
import pandas as pd

from idmodels.corpus.document import Document


class Items(Document):
    """Items, with a `table` that has a column for each coordinate, key or field of theirs."""

    table: pd.DataFrame

    def __init__(self, items: Iterable[Any], labels: Iterable[Hashable] | None, name: str) -> None:
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise ValueError(f"items must be an array or a list, not {type(items).__name__}")
        self._items: Any = items.to_dict("records") if isinstance(items, pd.DataFrame) else items
        self._items = self._items if isinstance(self._items, np.ndarray) else [*self._items]
        if isinstance(self._items, np.ndarray) and self._items.ndim == 2:
            self._items = np.array(self._items)
            table = pd.DataFrame(self._items, columns=_name_coordinates(self._items.shape[1]))
        else:
            table = pd.DataFrame([*map(_read_fields, self._items)] or {"item": []})
        super().__init__(table=table, labels=labels, name=name)

    @property
    def points(self) -> Any:  # type: ignore[override]
        is_numeric = all(dtype.kind in "iuf" for dtype in self.table.dtypes)
        points = self.table.to_numpy(float) if is_numeric and self.table.shape[1] == 2 else None
        return points if points is not None and np.isfinite(points).all() else None

    def get_item(self, index: int) -> Any:
        return self._items[self.table.index[index]]

    def describe_row(self, index: int) -> str:
        cells = (cells[index] for cells in self._columns.values())
        return ", ".join(
            f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells if c is not None
        )


def _name_coordinates(count: int) -> list[str]:
    return [*"xyz"[:count]] if count <= 3 else [f"x{k}" for k in range(count)]


def _read_fields(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping) or hasattr(item, "_asdict"):
        return item if isinstance(item, Mapping) else item._asdict()
    if is_dataclass(item) and not isinstance(item, type):
        return asdict(item)
    values = np.ravel(cast(Any, item)).tolist() if isinstance(item, np.ndarray | Real) else item
    if isinstance(values, tuple | list) and values and all(isinstance(x, Real) for x in values):
        return dict(zip(_name_coordinates(len(values)), values, strict=True))
    return {"item": str(item)}
