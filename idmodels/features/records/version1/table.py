"""Which columns count, and the features named "rows: ..." and "field ...: ..."."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from idmodels.features.records.alignment import (
    Similarity,
    compare_values,
    deduplicate_pairs,
    index_words,
)
from idmodels.features.records.canopies import Ints
from idmodels.features.records.fields import Field
from idmodels.features.records.version1.grouping import find_canopies
from idmodels.features.records.version1.rows import RowPairs

if TYPE_CHECKING:
    import pandas as pd

_COUNTER = re.compile(r"[a-z ]*0(?:[a-z ]+0)?(?: [a-z]+)?")
_HASH = re.compile(r"[0-9a-f]{16,}")


class Version1Table:
    """A table's `fields`, its `canopies`, and the `features` of their pairs."""

    def __init__(self, table: "pd.DataFrame") -> None:
        every = [
            f for name, cells in table.items() if (f := _create_field(str(name), cells)).values
        ]
        self.fields = [field for field in every if not field.is_serial]
        self._telling = [f for f in self.fields if len(f.values) > 1 or len(table) < 10] or every
        self.canopies, self._cosine = find_canopies([*self._telling], len(table))

    def extract_features(self) -> tuple[dict[str, Any], dict[str, float]]:
        fields, first, second = self._telling, self.canopies.first, self.canopies.second
        columns: dict[str, Any] = {"rows: bias": np.ones(len(first), dtype=np.float32)}
        if len(first):
            like = np.stack([_compare_field(field, first, second) for field in fields], axis=1)
            for k, field in enumerate(fields):
                columns |= _extract_field_features(field.name.lower(), Similarity(*like[:, k]))
            generic = RowPairs(
                fields, Similarity(*like), self.canopies, self._cosine
            ).extract_features()
            columns |= {f"rows: {name}": values for name, values in generic.items()}
        return columns, {}


@dataclass(frozen=True, eq=False)
class _Field(Field):
    is_code: bool = False  # it holds dates, amounts, telephone numbers or e-mail addresses

    @cached_property
    def entropy(self) -> float:
        """How much a cell tells about which row it is in, in nats."""
        p = self.counts / max(self.counts.sum(), 1)
        return float(-p @ np.log(p))

    @cached_property
    def is_serial(self) -> bool:
        """Does it number the rows? Then no value repeats, and all are like "R17" or a hash."""
        joined = {value.replace(" ", "") for value in self.values}
        if len(joined) < len(self.codes):
            return False
        forms = {re.sub(r"\d+", "0", value) for value in self.values}
        counters = len(forms) <= min(3, len(joined) // 2) and all(map(_COUNTER.fullmatch, forms))
        return counters or all(map(_HASH.fullmatch, joined))


def _create_field(name: str, column: "pd.Series") -> _Field:
    field, cells = (
        _Field.from_series(name, column),
        column.astype(str).where(column.notna(), "").unique(),
    )
    letters, addresses = "".join(field.joined), 2 * sum("@" in c for c in cells) > len(cells)
    return replace(field, is_code=addresses or 2 * sum(map(str.isdigit, letters)) > len(letters))


def _compare_field(field: Field, first: Ints, second: Ints) -> Any:
    a, b = field.codes[first], field.codes[second]
    present = (a >= 0) & (b >= 0)
    a, b, which = deduplicate_pairs(a[present], b[present])
    result = np.zeros((len(Similarity._fields), len(present)), dtype=np.float32)
    result[:, present] = np.array(compare_values(field, index_words(field), a, b))[:, which]
    return result


def _extract_field_features(name: str, like: Similarity) -> dict[str, Any]:
    return {
        f"field {name}: same": like.same,
        f"field {name}: shared words": like.contained,
        f"field {name}: different words": like.present - like.overlap,
        f"field {name}: words conflict": like.conflict,
        f"field {name}: numbers conflict": like.number_conflict,
    }
