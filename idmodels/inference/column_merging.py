"""Narrower entity tables, for an engine that sums the attributes out.

A part of a novel uses few of its surnames, and all the others have equal entries in every row.
One column, raised by the log of their count, has the same sum as they have.
"""

import numpy as np

from idmodels._kernel import create_records
from idmodels.graph.variables import Ints
from idmodels.inference.entity_score import EntityTerms, Entry


def merge_equal_columns(terms: EntityTerms) -> EntityTerms:
    """Return `terms` with the equal columns of each group merged. No entity's score changes."""
    entries, bounds, n = terms.entries, terms.row_bounds, terms.counter_keys.shape[1]
    rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    groups = np.repeat(np.arange(len(terms.group_bounds) - 1), np.diff(terms.group_bounds))
    keys = np.column_stack([groups, _hash_columns(terms, rows)])
    _, columns, counts = np.unique(keys, axis=0, return_index=True, return_counts=True)
    merged_column = np.full(len(groups), -1)
    merged_column[columns] = np.arange(len(columns))
    is_kept = merged_column[entries["column"]] >= 0

    repeated = np.flatnonzero(counts > 1)
    rows = np.append(rows[is_kept], np.full(len(repeated), n))  # every entity has row n
    order, merged = np.argsort(rows, kind="stable"), create_records(Entry, len(rows))
    merged["other"] = np.append(entries["other"][is_kept], np.full(len(repeated), -1))[order]
    merged["column"] = np.append(merged_column[entries["column"][is_kept]], repeated)[order]
    merged["value"] = np.append(entries["value"][is_kept], np.log(counts[repeated]))[order]
    return terms._replace(
        group_bounds=groups[columns].searchsorted(np.arange(len(terms.group_bounds))),
        row_bounds=rows[order].searchsorted(np.arange(len(bounds))),
        entries=merged,
    )


def _hash_columns(terms: EntityTerms, rows: Ints) -> Ints:
    """Return a 64-bit hash of each column's entries, whose row indices are `rows`."""
    entries, rng = terms.entries, np.random.default_rng(0)
    codes = np.zeros(len(rows), dtype=np.int64)
    for field in (rows, entries["other"], entries["value"]):
        distinct, inverse = np.unique(field, return_inverse=True)
        codes = codes * len(distinct) + inverse
    distinct, inverse = np.unique(codes, return_inverse=True)
    hashes = np.zeros(terms.group_bounds[-1], dtype=np.int64)
    np.add.at(hashes, entries["column"], rng.integers(2**63, size=len(distinct))[inverse])
    return hashes
