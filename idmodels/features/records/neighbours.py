"""Each row's nearest rows, found through an inverted index."""

from typing import Any, NamedTuple

import numpy as np

from idmodels._kernel import jit
from idmodels.features.records.canopies import Ints, sort_pairs
from idmodels.features.records.columns import Column
from idmodels.features.records.vectors import vectorize_trigrams, vectorize_words

LINKS, VISITS = 60_000, 20_000_000  # for each index: shared among the rows, within bounds
UNINDEXED = ("numbers", "qualifiers", "serial")
MIN_LONG_ROWS, MIN_WIDE_COLUMNS = (
    20_000,
    4,
)  # from so many rows and columns, whole words find a match


class _Lists(NamedTuple):
    """List k holds ``items[starts[k]:starts[k + 1]]``, each with a weight."""

    starts: Any
    items: Any
    weights: Any


def find_near_pairs(columns: list[Column], source: Ints) -> tuple[Ints, Ints]:
    """The pairs of rows that share rare words or letters, or that sort side by side.

    Only rows of different `source` are neighbours.
    """
    named_first = sorted(columns, key=lambda column: column.kind != "name")
    cells = [column.get_cells() for column in named_first if column.kind not in UNINDEXED]
    cells = cells or [column.get_cells() for column in columns]
    lines = np.array([" ".join(filter(None, row)) for row in zip(*cells, strict=True)], object)
    order = np.argsort(lines, kind="stable")
    links = [np.array([order[:-1], order[1:]])]
    for column in (column for column in columns if column.acronyms.any()):
        rows = np.flatnonzero(np.append(column.acronyms, 0)[column.codes])
        codes, first_rows = np.unique(column.codes, return_index=True)
        links.append(
            np.array(
                [rows, first_rows[codes.searchsorted(column.acronyms[column.codes[rows]] - 1)]]
            )
        )
    count, visits = int(np.clip(LINKS // len(lines), 3, 30)), max(VISITS // len(lines), 200)
    by_letters = len(lines) < MIN_LONG_ROWS or len(cells) < MIN_WIDE_COLUMNS
    for vectorise in [vectorize_trigrams] * by_letters + [vectorize_words]:
        vectors = vectorise(lines.tolist())
        holders = np.bincount(vectors.indices, minlength=vectors.shape[1])
        rarest_first = np.argsort(holders, kind="stable")[(holders < 2).sum() :]
        index = vectors.T.tocsr()[rarest_first]
        keys, lists = (_Lists(m.indptr, m.indices, m.data) for m in (index.T.tocsr(), index))
        best = _find_nearest(keys, lists, source, count + 2 * (not by_letters), visits)
        links.append(np.array([np.nonzero(best >= 0)[0], best[best >= 0]]))
    return sort_pairs(*np.hstack(links))


@jit(cache=True, allocates=True)
def _find_nearest(keys: _Lists, holders: _Lists, source: Ints, count: int, visits: int) -> Ints:
    """For each row, the `count` others that share most of its keys, as far as `visits` reach."""
    n = len(source)
    best, top = np.full((n, count), -1), np.zeros(count, np.float32)
    shared, met = np.zeros(n, np.float32), np.empty(n + 1, np.int64)
    for row in range(n):
        found, left = 0, visits
        for k in range(keys.starts[row], keys.starts[row + 1]):
            start, end = holders.starts[keys.items[k]], holders.starts[keys.items[k] + 1]
            left -= end - start
            if left < 0:
                break
            for h in range(start, end):
                other = met[found] = holders.items[h]
                found += shared[other] == 0
                shared[other] += keys.weights[k] * holders.weights[h]
        top[:] = 0
        for other in met[:found]:
            score, shared[other], position = shared[other], 0, count - 1
            if score > top[position] and source[other] != source[row]:
                while position and top[position - 1] < score:
                    top[position], best[row, position] = top[position - 1], best[row, position - 1]
                    position -= 1
                top[position], best[row, position] = score, other
    return best
