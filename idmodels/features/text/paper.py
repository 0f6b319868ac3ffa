"""The features of McCallum and Wellner's Figure 1."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from idmodels.corpus import Document
from idmodels.features.matrix_builder import FeatureMatrixBuilder, Labels, build_incidence_matrix

Index = NDArray[np.int32]

PAPER_FEATURE_PATTERN = (
    "(un-)?normalized substring|acronym|(head )?identical|modifier (word|tag): .+"
)


def add_paper_features(
    doc: Document, first: Index, second: Index, builder: FeatureMatrixBuilder
) -> None:
    """Add all of Figure 1. The head of a mention is its last token, as in the paper."""
    for name, found in match_strings(doc, first, second).items():
        builder.add(name, where=found)
    modifiers = [
        [
            name
            for k in range(mention.start, mention.end - 1)
            for name in (f"modifier word: {doc.tokens[k].text}", f"modifier tag: {doc.tags[k]}")
        ]
        for mention in doc.mentions
    ]
    names, has = build_incidence_matrix(modifiers)
    builder.add_matrix(names, has[first].multiply(has[second]))


def match_strings(doc: Document, first: Index, second: Index) -> dict[str, NDArray[np.bool_]]:
    """The five features of Figure 1 that compare two strings. One capital is no acronym."""
    words = [[token.text for token in doc.tokens[m.start : m.end]] for m in doc.mentions]
    texts = [" ".join(row) for row in words]
    normal = [
        normalize_mention(row, doc.tags[m.start : m.end])
        for row, m in zip(words, doc.mentions, strict=True)
    ]
    capitals = ["".join(filter(str.isupper, text)) for text in texts]
    acronyms = [letters if len(letters) > 1 else "" for letters in capitals]

    def match_either_order(parts: list[str], wholes: list[str]) -> NDArray[np.bool_]:
        return _find_substrings(parts, wholes, first, second) | _find_substrings(
            parts, wholes, second, first
        )

    whole, head = Labels.from_strings(texts), Labels.from_strings(row[-1] for row in words)
    return {
        "normalized substring": match_either_order(normal, normal),
        "un-normalized substring": match_either_order(texts, texts),
        "acronym": match_either_order(acronyms, texts),
        "identical": whole.codes[first] == whole.codes[second],
        "head identical": head.codes[first] == head.codes[second],
    }


def normalize_mention(words: Sequence[str], tags: Sequence[str]) -> str:
    """Keep the proper nouns that have a vowel and do not end in a full stop.

    >>> normalize_mention(["former", "Gen.", "Colin", "Powell"], ["JJ", "NNP", "NNP", "NNP"])
    'Colin Powell'
    """
    return " ".join(
        word
        for word, tag in zip(words, tags, strict=True)
        if tag in ("NNP", "NNPS") and re.search("[aeiouy]", word, re.I) and not word.endswith(".")
    )


def _find_substrings(parts: list[str], wholes: list[str], i: Index, j: Index) -> NDArray[np.bool_]:
    pairs = zip(i.tolist(), j.tolist(), strict=True)
    return np.array([parts[a] != "" and parts[a] in wholes[b] for a, b in pairs], dtype=bool)
