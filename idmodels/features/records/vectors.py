"""Lines of text as TF-IDF vectors, whose product is a cheap measure of how alike they are."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints = NDArray[np.int64]
RARE_WORDS = 7  # words of a line that are indexed two at a time


def vectorize_trigrams(lines: list[str]) -> Any:
    """Each line's runs of three letters, as a unit vector."""
    padded = [f" {line} " for line in lines]
    code = np.frombuffer("".join(padded).encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
    line = np.repeat(np.arange(len(lines), dtype=np.int32), [*map(len, padded)])
    inside = line[:-2] == line[2:]
    return _compute_tf_idf(
        line[2:][inside], (code[:-2] << 42 | code[1:-1] << 21 | code[2:])[inside], len(lines)
    )


def vectorize_words(lines: list[str]) -> Any:
    """Each line's words, and its rarer words two at a time: "Ann" and "Lee" are rare together."""
    split = [line.split() for line in lines]
    word, words = pd.factorize(np.array([*chain.from_iterable(split)], dtype=object))
    line = np.repeat(np.arange(len(lines)), [*map(len, split)])
    line, word = np.divmod(pd.unique(line * len(words) + word), len(words) or 1)
    count, first_line = np.bincount(word), line[np.unique(word, return_index=True)[1]]
    shared = np.flatnonzero(count > 1)
    shared = shared[np.argsort(words[shared])]
    position = np.zeros(len(words), dtype=np.int64)  # rarest first; then the first seen
    position[shared[np.lexsort((first_line[shared], count[shared]))]] = np.arange(len(shared))
    line, word = np.divmod(np.sort((line << 32 | position[word])[count[word] > 1]), 1 << 32)
    rank_spelling = np.arange(len(line)) - np.searchsorted(line, line)
    owners, keys = [line], [word]
    for gap in range(1, RARE_WORDS):
        later = np.flatnonzero((gap <= rank_spelling) & (rank_spelling < RARE_WORDS))
        owners.append(line[later])
        keys.append((word[later - gap] + 1) * len(words) + word[later])
    return _compute_tf_idf(np.concatenate(owners), np.concatenate(keys), len(lines))


def _compute_tf_idf(line: Ints, key: Ints, n: int) -> Any:
    column, keys = pd.factorize(key)
    vectors = csr_array(
        (np.ones(len(line), np.float32), (line, column.astype(np.int32))), (n, len(keys))
    )
    vectors.data = np.log1p(n / np.bincount(vectors.indices)).astype(np.float32)[vectors.indices]
    return normalize_vectors(vectors)


def normalize_vectors(vectors: Any) -> Any:
    """Scale each vector to length 1, in place."""
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    return vectors
