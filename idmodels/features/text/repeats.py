"""A discount for pairs that repeat one another, for the models that sum pair weights.

Ten mentions of "Darcy" and ten of "he" make a hundred pairs, which are not a hundred independent
observations. Dividing each pair's features by the square root of that count makes their sum grow
as the evidence of noisy votes does.
"""

from collections.abc import Container
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from idmodels.features.matrix_builder import Labels
from idmodels.features.pairs import PairFeatures
from idmodels.features.text.mention_table import MentionTable

REPEAT_WINDOW = 150  # mentions on each side, so that the discount does not grow with a book


def discount_repeats(
    pairs: PairFeatures, table: MentionTable, exempt: Container[str]
) -> PairFeatures:
    """Return `pairs` with each row discounted, except for the features named in `exempt`."""
    spelling = Labels.from_strings(" ".join(p.core) or p.form for p in table.profiles).codes
    counts = _count_nearby_repeats(spelling)
    pair_counts = counts[pairs.first] * counts[pairs.second]
    is_same = spelling[pairs.first] == spelling[pairs.second]
    # k equal spellings make k(k - 1)/2 pairs, which stand for k - 1 links.
    vote_counts = np.where(is_same, np.maximum(np.sqrt(pair_counts) / 2, 1), pair_counts)
    matrix = pairs.matrix
    scale = (vote_counts**-0.5).astype(np.float32).repeat(np.diff(matrix.indptr))
    scale[np.array([name in exempt for name in pairs.names], dtype=bool)[matrix.indices]] = 1
    scale *= matrix.data
    return replace(pairs, matrix=csr_array((scale, matrix.indices, matrix.indptr), matrix.shape))


def _count_nearby_repeats(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return for each of `codes` how many within `REPEAT_WINDOW` equal it, itself included."""
    keys = codes * (len(codes) + REPEAT_WINDOW) + np.arange(len(codes))
    ordered = np.sort(keys)
    end = ordered.searchsorted(keys + REPEAT_WINDOW, side="right")
    return end - ordered.searchsorted(keys - REPEAT_WINDOW)
