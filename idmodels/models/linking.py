"""Deduplication of one table and linkage of two, with optional manual review."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from idmodels.corpus import Document
from idmodels.corpus.distinct_rows import DistinctRows
from idmodels.corpus.files import PathLike
from idmodels.corpus.overwriting import check_replaceable
from idmodels.corpus.review import Pair, RowLookup, read_answers, write_review
from idmodels.features import pair_features
from idmodels.features.records.extract import table_linkage
from idmodels.features.records.schema import match_columns, stack_tables
from idmodels.graph import FactorGraph, OnPairs, Pairs, Transitivity
from idmodels.graph.attribute_templates import find_equal_pairs
from idmodels.models.match_probabilities import CERTAIN_LOG_ODDS, compute_match_probabilities
from idmodels.models.model import Model
from idmodels.models.model3 import Model3
from idmodels.models.system import System
from idmodels.partition import Partition

Table: TypeAlias = pd.DataFrame | Document
Reviewed: TypeAlias = PathLike | pd.DataFrame | None
SIDES = ("left", "right")
MAX_SPURIOUS_FRACTION = 1 / 3  # of rows; in product catalogues, up to 0.2 match a mere variant


def resolve(
    table: Table,
    kinds: Mapping[str, str] | None = None,
    model: System | None = None,
    review: PathLike | None = None,
    reviewed: Reviewed = None,
    seed: int = 0,
) -> Partition:
    """Partition the rows of a table into entities. No labels are needed.

    Parameters
    ----------
    table
        One record in each row.
    kinds
        Column kinds that override the inferred ones: see `Document.with_kinds`.
    model
        Default: Model 3, with weights estimated from `table`.
    review
        A .csv, .tsv or .xlsx file to write the uncertain pairs to, with probabilities and reasons.
    reviewed
        Such a file, or a DataFrame, with yes or no in its column ``same``: hard constraints.
    seed
        The same seed gives the same result.

    Returns
    -------
    Partition
        With a label for each row.

    Examples
    --------
    >>> import pandas as pd
    >>> from idmodels import resolve
    >>> people = pd.DataFrame({"name": ["Robert Miller", "Ann Lee", "Bob Miller"],
    ...                        "phone": ["+44 113 496 0111", "0161 496 0222", "0113 4960111"]})
    >>> resolve(people)
    Partition({0, 2}, {1})
    """
    doc, model = _coerce_document(table, kinds), model or Model3().with_weights({})
    model.inputs(doc)  # raises if the model takes no such table
    warn_uncompared(doc)
    if review is None and reviewed is None:
        return model.predict(doc)
    if not isinstance(model, Model):
        raise ValueError(f"review and reviewed require Model 1, 2 or 3; model is {model.name}")
    check_replaceable(review)
    lookups = RowLookup(doc.table, "left"), RowLookup(doc.table, "right")
    answers = read_answers(reviewed, *lookups)
    graph = _apply_answers(model.graph(doc), answers)
    partition = model.solve(graph)
    if review is not None:
        pairs = compute_match_probabilities(graph, partition, seed)
        write_review(review, pairs, answers, table_linkage(doc).describe_pair, lookups)
    return partition


def link(
    left: Table,
    right: Table,
    columns: Mapping[Any, Any] | None = None,
    one_to_one: bool | None = None,
    kinds: Mapping[str, str] | None = None,
    review: PathLike | None = None,
    reviewed: Reviewed = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Match the rows of two tables. No labels are needed.

    Parameters
    ----------
    left, right
        The two tables.
    columns
        Which columns correspond, as in ``{"town": "city", "name": ["first", "last"]}``. The rest
        are matched by their headings, or else by their cells.
    one_to_one
        True allows each row one match, and False any number. Default: infer for each table whether
        it repeats entities. A row has at most one match in a table that does not.
    kinds, review, reviewed
        As for `resolve`. `kinds` accepts the column names of either table.
    seed
        The same seed gives the same result.

    Returns
    -------
    DataFrame
        The row indices ``left`` and ``right`` of each match, and its ``probability``.
        ``attrs["columns"]`` maps the compared columns, and ``attrs["repeats"]`` says for each table
        whether it was assumed to repeat entities.

    Examples
    --------
    >>> import pandas as pd
    >>> from idmodels import link
    >>> staff = pd.DataFrame({"name": ["Ann Lee", "Bo Ek"], "town": ["York", "Hull"]})
    >>> donors = pd.DataFrame({"city": ["Bath", "York"], "donor": ["Raj Rao", "Lee, Ann"]})
    >>> link(staff, donors)[["left", "right"]]
       left  right
    0     0      1
    """
    left_doc, right_doc = _coerce_document(left), _coerce_document(right)
    tables = left_doc.table, right_doc.table
    check_replaceable(review)
    lookups = RowLookup(tables[0], "left"), RowLookup(tables[1], "right")
    answers = read_answers(reviewed, *lookups)
    matched = match_columns(*tables, columns or {})
    given_kinds = {**left_doc.kinds, **right_doc.kinds, **(kinds or {})}
    kinds = _rename_kinds(matched, given_kinds, [*tables[0], *tables[1]])
    rows = DistinctRows(stack_tables(*tables, matched), len(tables[0]), answers, one_to_one is None)
    repeats = {}
    for k, side in enumerate(SIDES):
        other_rows = [pair[1 - k] for pair, same in answers.items() if same]
        has_multiple_matches = len(set(other_rows)) < len(other_rows)
        if one_to_one is None:
            repeats[side] = has_multiple_matches or _detect_repeats(rows, k, kinds)
        elif one_to_one and has_multiple_matches:
            row = max(other_rows, key=other_rows.count)
            raise ValueError(f"one_to_one=True, but {SIDES[1 - k]} row {row} has two matches")
        else:
            repeats[side] = not one_to_one
    doc = Document(table=rows.table, name="the two tables").with_kinds(kinds)
    model = Model3().with_weights({})
    distinct_answers = {rows.find_pair(*pair): same for pair, same in answers.items()}
    if any(repeats.values()):
        graph = model.graph(doc)
    else:
        doc.second_source = rows.left_count
        graph = _build_matching_graph(doc, distinct_answers)
    compared = [
        group for group in matched.items() if " ".join(group[0]) in table_linkage(doc).compared
    ]
    for k, side in enumerate(SIDES):
        used = {name for group in compared for name in group[k]}
        _warn_columns(
            [name for name in tables[k] if name not in used], given_kinds, f"the {side} table"
        )
    graph = _forbid_repeats(_apply_answers(graph, distinct_answers), rows.left_count, repeats)
    pairs = compute_match_probabilities(graph, model.solve(graph), seed, rows.left_count)
    if review is not None:
        write_review(
            review,
            rows.restore_indices(pairs),
            answers,
            lambda i, j: table_linkage(doc).describe_pair(*rows.find_pair(i, j)),
            lookups,
        )
    links = rows.expand_pairs(pairs[pairs.pop("linked")])
    links.attrs["columns"] = {" + ".join(a): " + ".join(b) for a, b in compared}
    links.attrs["repeats"] = {s: repeats[s] or rows.has_copies[k] for k, s in enumerate(SIDES)}
    return links


def warn_uncompared(doc: Any) -> None:
    """Warn of the columns of a table that are not compared, unless their kind says so."""
    compared = table_linkage(doc).compared
    _warn_columns([name for name in doc.table if name not in compared], doc.kinds, doc.name)


def _warn_columns(names: list[str], kinds: Mapping[str, str], table_name: str) -> None:
    if names := [name for name in names if kinds.get(name) != "ignore"]:
        warnings.warn(
            f"the columns {names} of {table_name} are not compared, as each is empty, is a code "
            'that never repeats or has no counterpart; give each a kind, such as "ignore"',
            stacklevel=4,
        )


def _detect_repeats(rows: DistinctRows, side: int, kinds: Mapping[str, str]) -> bool:
    """Return True if many rows of a table match an earlier row, or most matches are certain.

    Two rows that both occur verbatim in the other table do not compete for a link, and are ignored.
    """
    table, is_shared = rows.get_side(side)
    pairs = pair_features(Document(table=table).with_kinds(kinds))
    log_odds = np.where(is_shared[pairs.first] & is_shared[pairs.second], 0, pairs.weights({}))
    repeat_count = len(np.unique(pairs.second[log_odds > 0]))
    certain_count = len(np.unique(pairs.second[log_odds > CERTAIN_LOG_ODDS]))
    if repeat_count > MAX_SPURIOUS_FRACTION * len(table) or certain_count > repeat_count / 2:
        return True
    if repeat_count:
        warnings.warn(
            f"assumed that similar rows of the {SIDES[side]} table are different entities, "
            f"although {repeat_count:,} may be repeats; override with --many or one_to_one=False",
            stacklevel=3,
        )
    return False


def _build_matching_graph(doc: Document, answers: dict[Pair, bool]) -> FactorGraph:
    """Build Model 3's graph for one-to-one linkage.

    Each canopy is one component, because a link's probability depends on the competing links.
    Each must-link in `answers` is a component of its own.
    """
    component = table_linkage(doc).canopies.labels.copy()
    for pair in (pair for pair, same in answers.items() if same):
        component[[*pair]] = len(component) + pair[0]
    graph = Pairs(doc.mentions).with_components(component)
    return graph.with_template(OnPairs("pair", pair_features(doc))).with_template(Transitivity())


def _forbid_repeats(graph: FactorGraph, offset: int, repeats: dict[str, bool]) -> FactorGraph:
    """Add weight -inf to pairs within a table without `repeats`. The right starts at `offset`."""
    is_right = np.arange(graph.n) >= offset
    rows = np.flatnonzero(~np.where(is_right, repeats["right"], repeats["left"]))
    group = (2 * graph.nodes.pairs.component + is_right)[rows]
    i, j = find_equal_pairs(group, group)
    return graph.with_template(OnPairs("one to one", (rows[i[i < j]], rows[j[i < j]]), -np.inf))


def _coerce_document(table: Table, kinds: Mapping[str, str] | None = None) -> Any:
    doc = table if isinstance(table, Document) else Document.from_table(table)
    if doc.table is None:
        raise ValueError(f"{doc.name} is a text, not a table; for a text use a model's predict")
    return doc.with_kinds(kinds) if kinds else doc


def _rename_kinds(
    matched: Mapping[Any, Any], kinds: Mapping[str, str], column_names: Iterable[str]
) -> dict[str, str]:
    """Return `kinds` keyed by the column names of the stacked table."""
    if unknown := sorted(kinds.keys() - {*column_names}, key=str):
        raise ValueError(f"kinds: neither table has a column called {unknown[0]!r}")
    return {" ".join(a): kinds[c] for a, b in matched.items() for c in (*a, *b) if c in kinds}


def _apply_answers(graph: FactorGraph, answers: dict[Pair, bool]) -> FactorGraph:
    """Condition on `answers` with a pair template, which keeps the components separable."""
    if not answers:
        return graph
    must_links = [pair for pair, same in answers.items() if same]
    graph = graph.condition(must_links, answers.keys() - must_links)
    clamps = [t.name for t in graph.templates if t.name in ("must-link", "cannot-link")]
    table = np.where([*answers.values()], np.inf, -np.inf)
    return graph.without(*clamps).with_template(OnPairs("reviewed", np.array([*answers]).T, table))
