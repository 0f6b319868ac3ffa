"""How alike two cells are, word by word: rare words count most, and typos count in part."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from idmodels._kernel import jit
from idmodels.features.records.fields import Field

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Letters = NDArray[np.uint32]

_WORD = re.compile(
    r"[\d.-]+|[\u3040-\u9fff]|[^\d \u3040-\u9fff]+"
)  # Chinese and Japanese have no spaces
MAX_WORDS = 30
TYPO, SHORTENED, INITIAL, WRONG_DIGIT = 0.85, 0.75, 0.6, 0.3  # how alike such words are


class Similarity(NamedTuple):
    """One field's comparison of each pair of rows. All but `present` are 0 where a cell is missing.

    Attributes
    ----------
    present, same
        Both rows have a value; and the same one, but for spacing and the order of words.
    overlap, contained
        The share of both cells' words that have a partner; that share in the better-matched cell.
    conflict
        The share of words with no partner at all, in the cell that has fewer such.
    number_conflict
        Each cell has a number that the other lacks.
    spelling
        One minus the edit distance, as a share of the length.
    surprise
        How unlikely the matched words are to match by chance, in nats.
    """

    present: NDArray[np.float32]
    same: NDArray[np.float32]
    overlap: NDArray[np.float32]
    contained: NDArray[np.float32]
    conflict: NDArray[np.float32]
    number_conflict: NDArray[np.float32]
    spelling: NDArray[np.float32]
    surprise: NDArray[np.float32]


class Words(NamedTuple):
    """Value v has the words ``word[starts[v]:starts[v + 1]]``, and likewise a word its letters."""

    starts: Ints
    word: Ints
    letter_starts: Ints
    letters: Letters
    is_number: NDArray[np.bool_]
    rarity: Floats
    aliases: Ints  # sorted: ``one * len(rarity) + other``, for two words that name the same


def deduplicate_pairs(a: Ints, b: Ints) -> tuple[Ints, Ints, Ints]:
    """Each unordered pair once, and where among those each given pair is."""
    import pandas as pd

    which, keys = pd.factorize(np.minimum(a, b) << 32 | np.maximum(a, b))
    return keys >> 32, keys & 0xFFFFFFFF, which


def compare_values(field: Field, words: Words, a: Ints, b: Ints) -> Similarity:
    """Compare the field's values `a` with its values `b`.

    >>> field = Field("name", ["ann lee", "lee a", "bob lee"], np.arange(3))
    >>> like = compare_values(field, index_words(field), np.array([0, 0]), np.array([1, 2]))
    >>> like.conflict.round(1)
    array([0. , 0.7], dtype=float32)
    """
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    sides = np.zeros((2, 5, len(a)))
    _align_words(words, a, b, sides[0])
    _align_words(words, b, a, sides[1])
    total, matched, unmatched, lone_number, surprise = sides.swapaxes(0, 1)
    spelling = cpdist(field.joined[a], field.joined[b], scorer=Levenshtein.normalized_similarity)
    same = (spelling == 1) | (matched == total).all(axis=0)
    measures = [
        np.ones(len(a)),
        same,
        np.where(same, 1, matched.sum(axis=0) / total.sum(axis=0)),
        np.where(same, 1, (matched / total).max(axis=0)),
        np.where(same, 0, (unmatched / total).min(axis=0)),
        np.where(same, 0, lone_number.min(axis=0)),
        np.where(same, 1, spelling),
        np.where(same, total.min(axis=0), surprise.min(axis=0)),
    ]
    return Similarity(*np.array(measures, dtype=np.float32))


def index_words(field: Field, aliases: Mapping[str, Iterable[str]] | None = None) -> Words:
    """The words of a field's values. A word and one of its `aliases` are as alike as a typo."""
    numbers: dict[str, int] = {}
    split = [_WORD.findall(value)[:MAX_WORDS] for value in field.values]
    word = np.array(
        [numbers.setdefault(w.lstrip("0") or w[0], len(numbers)) for ws in split for w in ws]
    )
    lengths = [*map(len, split)]
    rows_with = np.bincount(word, np.repeat(field.counts, lengths))
    known = [
        (numbers[name], numbers[alias])
        for name, others in (aliases or {}).items()
        for alias in others
        if name in numbers and alias in numbers
    ]
    keys = [a * len(numbers) + b for pair in known for a, b in (pair, pair[::-1])]
    return Words(
        np.cumsum([0, *lengths]),
        word,
        np.cumsum([0, *map(len, numbers)]),
        np.frombuffer("".join(numbers).encode("utf-32-le"), dtype=np.uint32),
        np.array([w[-1].isdecimal() for w in numbers]),
        np.log(1 + field.counts.sum() / rows_with),
        np.sort([*keys, len(numbers) ** 2]),
    )


@jit(cache=True)
def _align_words(words: Words, these: Ints, those: Ints, out: Floats) -> None:
    """Give each word of one value its most similar word in the other, and add up the rarities."""
    for pair in range(len(these)):
        a, b = these[pair], those[pair]
        for i in range(words.starts[a], words.starts[a + 1]):
            word, best = words.word[i], 0.0
            first, last = words.letter_starts[word], words.letter_starts[word + 1] - 1
            for other in words.word[words.starts[b] : words.starts[b + 1]]:
                if other == word:
                    best = 1.0
                    break
                # But for aliases, similar words share their first letter or their last.
                has_first = words.letters[words.letter_starts[other]] == words.letters[first]
                has_last = words.letters[words.letter_starts[other + 1] - 1] == words.letters[last]
                if has_first or has_last or len(words.aliases) > 1:
                    best = max(best, _compute_similarity(words, word, other))
            rarity = words.rarity[word]
            out[0, pair] += rarity
            out[1, pair] += rarity * best
            out[2, pair] += rarity * (best == 0)
            if words.is_number[word]:
                out[3, pair] = max(out[3, pair], 1 - best)
            out[4, pair] += rarity * best * best


@jit
def _compute_similarity(words: Words, one: int, other: int) -> float:
    """How alike two different words are."""
    short = words.letters[words.letter_starts[one] : words.letter_starts[one + 1]]
    long = words.letters[words.letter_starts[other] : words.letter_starts[other + 1]]
    if len(short) > len(long):
        short, long = long, short
    if words.is_number[one] or words.is_number[other]:
        return WRONG_DIGIT if len(long) > 3 and _is_single_edit(short, long) else 0.0
    key = one * len(words.rarity) + other
    if words.aliases[np.searchsorted(words.aliases, key)] == key:
        return TYPO
    if len(long) > 2 and _is_single_edit(short, long):
        return TYPO if len(long) > 4 else INITIAL
    if len(short) > 2 and _is_subsequence(short, long[len(long) - len(short) :]):
        return INITIAL  # the second half of a compound
    if short[0] != long[0] or not _is_subsequence(short, long):
        return 0.0
    return INITIAL if len(short) == 1 else SHORTENED


@jit
def _is_single_edit(short: Letters, long: Letters) -> bool:
    """Return True if one letter is added or changed, or two adjacent ones are swapped."""
    if len(long) - len(short) > 1:
        return False
    head = tail = 0
    while head < len(short) and short[head] == long[head]:
        head += 1
    while head + tail < len(short) and short[-1 - tail] == long[-1 - tail]:
        tail += 1
    if head + tail == len(long) - 2 and len(short) == len(long):
        return short[head] == long[head + 1] and short[head + 1] == long[head]
    return head + tail >= len(long) - 1


@jit
def _is_subsequence(short: Letters, long: Letters) -> bool:
    """Return True if `short` is a subsequence of `long`, as "blvd" is of "boulevard"."""
    found = 0
    for k in range(len(long)):
        if found < len(short) and short[found] == long[k]:
            found += 1
    return found == len(short)
