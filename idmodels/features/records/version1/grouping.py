"""Canopies by the cosine of the rows' letter trigrams."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from idmodels._progress import create_progress_bar
from idmodels.features.records.canopies import (
    Canopies,
    Ints,
    list_inner_pairs,
    merge_groups,
    sort_pairs,
)
from idmodels.features.records.fields import Field
from idmodels.features.records.vectors import normalize_vectors, vectorize_trigrams, vectorize_words
from idmodels.partition import renumber_labels

Floats = NDArray[np.float32]

NEIGHBOURS = 8  # nearest rows that each row proposes
LOOSE, FAIR, TIGHT = 0.15, 0.45, 0.65  # cosines from which a link can make a canopy of ...
SMALL, MEDIUM, LARGE = 10, 200, 1000  # ... this many distinct rows
VISITS = 150  # index entries that a row may visit, on average, in a long table


def find_canopies(fields: list[Field], n: int) -> tuple[Canopies, Floats]:
    """Group the `n` rows that have these fields. Also gives each pair's cosine."""
    cells = [np.array([*field.values, ""], dtype=object)[field.codes] for field in fields]
    numbers: dict[str, int] = {}
    lines = (" ".join(filter(None, row)) for row in zip(*cells, strict=True))
    text = np.array([numbers.setdefault(line, len(numbers)) for line in lines], dtype=np.int64)
    if not any(numbers):
        return Canopies(np.arange(n), text[:0], text[:0]), np.zeros(0, np.float32)
    grams = vectorize_trigrams([*numbers])  # rows that read the same are looked up once
    canopy, a, b = _group_rows(grams, vectorize_words([*numbers]))
    labels = np.where(text == numbers.get("", -1), len(numbers) + np.arange(n), canopy[text])
    labels = renumber_labels(labels)
    # In a canopy too large to complete, rows keep their links, and copies follow their original.
    original = np.unique(text, return_index=True)[1]
    i, j = np.hstack([original[[a, b]], [original[text], np.arange(n)], list_inner_pairs(labels)])
    first, second = sort_pairs(i[labels[i] == labels[j]], j[labels[i] == labels[j]])
    return Canopies(labels, first, second), _compute_cosines(grams, text[first], text[second])


def _group_rows(grams: Any, keys: Any) -> tuple[Ints, Ints, Ints]:
    """Each line's canopy, and the links that were tried.

    A line with many near copies has only them for neighbours. So there are two rounds: the first
    joins near copies, and in the second each such group looks around as one.
    """
    n = grams.shape[0]
    group, tried = np.arange(n), []
    for least in (TIGHT, LOOSE):
        members = csr_array(
            (np.ones(n, np.float32), (group.astype(np.int32), np.arange(n, dtype=np.int32)))
        )
        centres = normalize_vectors(members @ grams)
        a, b = sort_pairs(
            *np.hstack([_find_nearest(centres), _find_nearest(normalize_vectors(members @ keys))])
        )
        tried.append(np.unique(group, return_index=True)[1][[a, b]])
        group = _merge_groups(np.bincount(group), a, b, _compute_cosines(centres, a, b), least)[
            group
        ]
    a, b = np.hstack(tried)
    return group, a, b


def _find_nearest(vectors: Any) -> Ints:
    """Links from each line to its nearest, going by as many of the rarer keys as time allows."""
    n, count = vectors.shape[0], np.bincount(vectors.indices, minlength=vectors.shape[1])
    order = np.argsort(count, kind="stable")
    order = order[count[order] > 1]
    affordable = np.cumsum(count[order] ** 2) <= VISITS * max(n, 20_000)
    vectors = vectors[:, order[count[order] <= count[order[affordable]].max(initial=0)]]
    index, links = vectors.T.tocsr(), []
    for start in create_progress_bar(range(0, n, 2000), description="finding neighbours"):
        shared = (vectors[start : start + 2000] @ index).tocoo()
        best = np.argsort(shared.row * 2.0 - shared.data)
        best = best[np.arange(len(best)) - np.searchsorted(shared.row, shared.row) <= NEIGHBOURS]
        links.append([shared.row[best] + start, shared.col[best]])
    return np.hstack(links).astype(np.int64)


def _compute_cosines(vectors: Any, a: Ints, b: Ints) -> Floats:
    parts = np.array_split(np.arange(len(a)), 1 + len(a) // 20_000)
    return np.concatenate([(vectors[a[part]] * vectors[b[part]]).sum(axis=1) for part in parts])


def _merge_groups(sizes: Ints, a: Ints, b: Ints, cosine: Floats, least: float) -> Ints:
    """Merge groups along the links, closest first, unless that makes one too large."""
    closest = np.zeros(len(sizes), dtype=np.float32)
    np.maximum.at(closest, np.append(a, b), np.tile(cosine, 2))
    first_choice = (cosine == np.minimum(closest[a], closest[b])) & (cosine >= 1.5 * LOOSE)
    limit = np.select([cosine >= TIGHT, first_choice | (cosine >= FAIR)], [LARGE, MEDIUM], SMALL)
    order = np.argsort(-cosine, kind="stable")[: (cosine >= least).sum()]
    return merge_groups(sizes, a[order], b[order], limit[order])
