"""Features for the pairs of a table's rows, and cues for the fields of its entities."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array, vstack

from idmodels.corpus import Document
from idmodels.features.cues import AttributeCues
from idmodels.features.matrix_builder import FeatureMatrixBuilder
from idmodels.features.pairs import PairFeatures
from idmodels.features.records.canopies import Canopies
from idmodels.features.records.columns import LEVELS
from idmodels.features.records.fields import Field
from idmodels.features.records.linkage import TABLE_TERMS, Linkage
from idmodels.features.records.version1.table import Version1Table
from idmodels.features.selection import Features, finish_pair_features, split_features

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS, MAX_CELLS = 500, 5_000_000
MAX_ATTRIBUTES, MAX_EVIDENCE = 62, 60_000_000  # the latter is rows times the values of all fields
VALUE_CUE, NONE_CUE = "rows: a cell gives its entity's value", "rows: an entity's cells may differ"
LOG_ODDS = "table: log-odds with no labels"
CUE_WEIGHTS = {VALUE_CUE: 2.5, NONE_CUE: 5.5}

_LINKAGES: WeakKeyDictionary[Document, Linkage] = WeakKeyDictionary()
_VERSION1_TABLES: WeakKeyDictionary[Document, Version1Table] = WeakKeyDictionary()


def table_linkage(doc: Document) -> Linkage:
    """Return what is estimated from a table alone: its columns' kinds and weights.

    Parameters
    ----------
    doc
        A table.

    Returns
    -------
    Linkage
        Its `columns` each have a `name` and a `kind`.

    Examples
    --------
    >>> from idmodels import Document
    >>> from idmodels.features.records import table_linkage
    >>> table = Document.from_items([{"name": "Ann Lee"}, {"name": "Bo Ek"}])
    >>> [(column.name, column.kind) for column in table_linkage(table).columns]
    [('name', 'name')]
    """
    if doc not in _LINKAGES:
        table, split = _validate_table(doc), doc.second_source
        sources = None if split is None else np.asarray(table.index >= split, dtype=np.int64)
        _LINKAGES[doc] = Linkage(table, doc.kinds, sources)
    return _LINKAGES[doc]


def table_canopies(doc: Document) -> Canopies:
    """Return the groups of rows within which a table's pairs are compared.

    Parameters
    ----------
    doc
        A table.

    Returns
    -------
    Canopies
        Its ``recall(gold)`` is the share of true pairs that are compared.

    Examples
    --------
    >>> from idmodels import Document
    >>> from idmodels.features.records import table_canopies
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"name": ["Ann Lee", "Bo Ek", "Anne Lee"], "who": [1, 2, 1]})
    >>> doc = Document.from_table(frame, label="who")
    >>> table_canopies(doc), table_canopies(doc).recall(doc.gold)
    (<2 canopies of up to 2 rows: 1 candidate pairs>, 1.0)
    """
    return table_linkage(doc).canopies


def extract_record_features(
    doc: Document, features: Features = "rich", feature_set: str = "unsupervised"
) -> PairFeatures:
    """Return the features of each pair of rows in a canopy.

    Parameters
    ----------
    features
        As for a text. Any named set stands for `feature_set`.
    feature_set
        A key of `FEATURE_SETS`.
    """
    sets, functions = split_features(features)
    table = FEATURE_SETS[feature_set].analyze(doc)
    first, second = table.canopies.first.astype(np.int32), table.canopies.second.astype(np.int32)
    columns, defaults = table.extract_features() if sets else ({"bias": np.ones(len(first))}, {})
    n, names, matrix = len(table.canopies.labels), (*columns,), _stack_columns([*columns.values()])
    pairs = PairFeatures(n, first, second, names, matrix, is_pruned=2 * len(first) < n * (n - 1))
    if functions:
        builder = FeatureMatrixBuilder(len(first))
        builder.add_matrix(names, matrix)
        pairs = finish_pair_features(doc, first, second, builder, functions)
    pairs = replace(pairs, defaults=defaults)
    return (
        pairs.tie_defaults(LOG_ODDS) if defaults and FEATURE_SETS[feature_set].is_summed else pairs
    )


def extract_record_cues(doc: Document, feature_set: str = "unsupervised") -> list[AttributeCues]:
    """Each field as an attribute, whose values are the cells of a canopy as they were written.

    Every filled cell is a cue for its own value, and for "none": that the rows of its entity
    need not share one. The two weights set how firmly a field holds an entity to one value.
    """
    table = FEATURE_SETS[feature_set].analyze(doc)
    fields, canopies = table.fields, table.canopies
    if len(fields) > MAX_ATTRIBUTES:
        raise ValueError(
            f"Models 1 and 2 take up to {MAX_ATTRIBUTES} columns, and {doc.name} has "
            f"{len(fields)}; drop some, or use Model 3"
        )
    cues = [_create_cues(field, _validate_table(doc)[field.name], canopies) for field in fields]
    if (size := len(canopies.labels) * sum(len(c.values) for c in cues)) > MAX_EVIDENCE:
        raise ValueError(
            f"Models 1 and 2 hold up to {MAX_EVIDENCE:,} numbers of evidence, and {doc.name} "
            f"needs {size:,}; use fewer rows or columns, or Model 3"
        )
    return cues


def _validate_table(doc: Document) -> "pd.DataFrame":
    if doc.table is None:
        raise ValueError(f"{doc.name} is a text, not a table")
    rows, columns = doc.table.shape
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise ValueError(
            f"a table may have {MAX_COLUMNS} columns and {MAX_CELLS:,} cells, and {doc.name} "
            f"has {rows:,} rows of {columns:,}; keep the columns that tell rows apart"
        )
    return doc.table


def _analyze_version1(doc: Document) -> Version1Table:
    if doc not in _VERSION1_TABLES:
        _VERSION1_TABLES[doc] = Version1Table(_validate_table(doc))
    return _VERSION1_TABLES[doc]


class FeatureSet(NamedTuple):
    """One way to describe the pairs of a table's rows.

    Attributes
    ----------
    analyze
        From a document to its fields, canopies and features.
    name_pattern
        A regular expression that matches the name of each feature.
    is_summed
        If True, the terms of the unsupervised log-odds are one feature, as apart they overfit.
    """

    analyze: Callable[[Document], Linkage | Version1Table]
    name_pattern: str
    is_summed: bool = False


_LEVEL_NAMES = f"table: bias|column .*: ({'|'.join(LEVELS)})"
FEATURE_SETS = {
    "unsupervised": FeatureSet(
        table_linkage, f"{_LEVEL_NAMES}|column .*: agreement|{'|'.join(TABLE_TERMS)}"
    ),
    "supervised": FeatureSet(table_linkage, f"{_LEVEL_NAMES}|{LOG_ODDS}", is_summed=True),
    "version1": FeatureSet(
        _analyze_version1,
        "field .*: (same|shared words|different words|words conflict|numbers conflict)",
    ),
}


def _stack_columns(columns: list[Any], rows: int = 20_000) -> csr_array:
    """The columns side by side, made sparse some rows at a time."""

    def iterate_blocks() -> Iterator[csr_array]:
        for start in range(0, len(columns[0]) + 1, rows):
            parts = [column[start : start + rows] for column in columns]
            yield csr_array(np.stack(parts, axis=1, dtype=np.float32))

    return vstack([*iterate_blocks()], format="csr")


def _create_cues(field: Field, column: "pd.Series", canopies: Canopies) -> AttributeCues:
    rows = np.flatnonzero(field.codes >= 0)
    written = map(str, column.iloc[rows].tolist())
    cells = [*zip(canopies.labels[rows].tolist(), written, strict=True)]
    slots = [[""] for _ in canopies.sizes]
    slot_of = {}
    for canopy, cell in _rank_spellings(cells):
        slot_of[canopy, cell] = len(slots[canopy])
        slots[canopy].append(cell)
    names = [*map(tuple, slots)]
    own = np.array([slot_of[found] for found in cells])
    return AttributeCues(
        field.name,
        values=("none", *(f"value {v}" for v in range(1, own.max() + 1))),
        optional=True,
        mention=np.tile(rows, 2),
        value=np.append(own, np.zeros_like(own)),
        cue=np.repeat([0, 1], len(rows)),
        cue_names=(VALUE_CUE, NONE_CUE),
        default_weights=CUE_WEIGHTS,
        local_values=tuple([names[canopy] for canopy in canopies.labels.tolist()]),
    )


def _rank_spellings(cells: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Of spellings that tie, a merged record takes the first: the one with most support.

    That is the one whose words are longest and commonest in its canopy, and not all in one case.
    """
    uses = Counter((canopy, word) for canopy, cell in cells for word in cell.casefold().split())

    def rank_spelling(found: tuple[int, str]) -> tuple[int, bool, str]:
        canopy, cell = found
        support = sum(len(word) * uses[canopy, word] for word in cell.casefold().split())
        return -support, cell.isupper() or cell.islower(), cell

    return sorted(set(cells), key=rank_spelling)
