"""The feature set "encoder": a frozen transformer's attention and vectors for two mentions.

Some of its heads attend from a word to the earlier words for the same thing. Each head is a
feature, and learning finds out which those are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from idmodels.features.matrix_builder import (
    FeatureMatrixBuilder,
    Labels,
    combine_labels,
    have_same_label,
)
from idmodels.features.text.encoder import Encoding, encode_tokens
from idmodels.features.text.mention_table import Index, MentionTable

PREFIX = "encoder"
_DEPTHS = ("low", "middle", "high")


def add_encoder_features(
    table: MentionTable, i: Index, j: Index, builder: FeatureMatrixBuilder, encoder: str
) -> None:
    """Add each head's attention between `i` and `j`, both ways, and their vectors' cosines."""
    if not len(i):
        return
    encoding = encode_tokens(table.doc.tokens, encoder)
    heads, names = _build_word_matrices(table, encoding)
    one, other, head, attention = _sum_attention(encoding, heads, names)
    code = i.astype(np.int64) * table.n + j
    attended_code = np.minimum(one, other) * table.n + np.maximum(one, other)
    rows = np.minimum(code.searchsorted(attended_code), len(code) - 1)
    kept = code[rows] == attended_code
    rows, column = rows[kept], (2 * head + (one < other))[kept]
    labels = [
        f"layer {layer + 1} head {k + 1} {direction}"
        for layer, k in np.ndindex(*encoding.shape)
        for direction in ("looks back", "looks ahead")
    ]
    pronoun, named = table.is_pronoun[i] | table.is_pronoun[j], table.is_name[i] & table.is_name[j]
    group = Labels.from_cases({"pronoun": pronoun, "names": named}, "nouns")
    values = np.sqrt(attention[kept])
    for suffixes, offset in [([""], 0), ([f", {g}" for g in group.names], group.codes[rows])]:
        shape = len(i), len(labels) * len(suffixes)
        matrix = sparse.coo_array((values, (rows, column + len(labels) * offset)), shape)
        builder.add_matrix([f"{PREFIX}, {a}{b}" for b in suffixes for a in labels], matrix)
    kinds = combine_labels(table.kind[j], table.kind[i])
    wording = Labels.from_cases({"same head": have_same_label(table.head, i, j)}, "other head")
    for depth, name in enumerate(_DEPTHS):
        vectors = _normalize_vectors(heads @ encoding.vectors[:, depth].astype(np.float32))
        cosine = _compute_dot_products(vectors, i, j)
        builder.add(PREFIX, f"{name} cosine", kinds, wording, value=5 * (cosine - 0.5))


def add_vector_features(
    table: MentionTable, i: Index, builder: FeatureMatrixBuilder, encoder: str
) -> None:
    """Add each mention's own vector, which may show that it is the first of its entity."""
    if len(i):
        encoding = encode_tokens(table.doc.tokens, encoder)
        vectors = _normalize_vectors(
            _build_word_matrices(table, encoding)[0] @ encoding.vectors[:, 1].astype(np.float32)
        )
        names = [f"{PREFIX}, no antecedent, coordinate {k + 1}" for k in range(vectors.shape[1])]
        builder.add_matrix(names, 3 * vectors[i])


def _build_word_matrices(table: MentionTable, encoding: Encoding) -> tuple[Any, Any]:
    """Return two matrices of mentions by encoded words: head words, and all words of a name."""
    first = table.head_index.copy()
    for k in np.flatnonzero(table.is_name).tolist():
        while first[k] > table.start[k] and table.text.tags[first[k] - 1].startswith("NNP"):
            first[k] -= 1

    def build_matrix(starts: NDArray[Any]) -> Any:
        runs = zip(
            *encoding.words.searchsorted([starts, table.head_index + 1]).tolist(), strict=True
        )
        cells = [(m, w) for m, run in enumerate(runs) for w in range(*run)]
        ends = tuple(np.array(cells, dtype=np.int32).reshape(-1, 2).T)
        return sparse.csr_array(
            (np.ones(len(cells), np.float32), ends), (table.n, len(encoding.words))
        )

    return build_matrix(table.head_index), build_matrix(first)


def _sum_attention(encoding: Encoding, heads: Any, names: Any) -> tuple[NDArray[Any], ...]:
    """Return each source mention, target mention, attention head and summed attention."""
    count, size = int(encoding.shape.prod()), len(encoding.words)
    used = (heads.sum(axis=0) > 0)[encoding.source] & (names.sum(axis=0) > 0)[encoding.target]
    ends = (
        encoding.source[used],
        encoding.target[used].astype(np.int64) * count + encoding.head[used],
    )
    among_words = sparse.csr_array(
        (encoding.attention[used].astype(np.float32), ends), (size, size * count)
    )
    cells = (heads @ among_words @ sparse.kron(names.T, sparse.eye_array(count), "csr")).tocoo()
    return cells.row.astype(np.int64), *np.divmod(cells.col, count), cells.data


def _normalize_vectors(vectors: NDArray[Any]) -> NDArray[Any]:
    """Return unit vectors, after a square root damps the few outlying coordinates."""
    damped = np.sign(vectors) * np.sqrt(np.abs(vectors))
    return damped / np.maximum(np.linalg.norm(damped, axis=1, keepdims=True), 1e-9)


def _compute_dot_products(
    vectors: NDArray[Any], i: Index, j: Index, block: int = 512
) -> NDArray[Any]:
    """Return ``vectors[i] . vectors[j]`` for pairs sorted by `i`, `block` rows at a time."""
    products = np.empty(len(i), np.float32)
    for start in range(0, len(vectors), block):
        rows = slice(*i.searchsorted([start, start + block]))
        others, column = np.unique(j[rows], return_inverse=True)
        products[rows] = (vectors[start : start + block] @ vectors[others].T)[
            i[rows] - start, column
        ]
    return products
