"""Tags, a dependency tree and mentions for English sentences, from the scores of `network`."""

from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from idmodels.corpus import network
from idmodels.corpus.name_suffixes import Suffixes, find_name_suffixes
from idmodels.corpus.tokens import Parse, Span, Token, find_layout_tokens, list_sentence_spans

MAX_SENTENCE_LENGTH = 150  # a longer sentence is read in parts
_BATCH_SIZE = 2000  # words that are read at once, padding included
_MIN_LOG_ODDS = -2.0  # of a phrase that is worth reporting


class Phrase(NamedTuple):
    """A span of words, and the log-odds that it is a mention."""

    start: int
    end: int
    log_odds: float


class Analysis(NamedTuple):
    """The parse and the candidate mentions of a text."""

    parse: Parse
    phrases: dict[int, Phrase]  # by head word; no two cross


def analyze_tokens(tokens: Sequence[Token]) -> Analysis:
    """Tag and parse the words, in the style of the GUM corpus, and find their mentions.

    >>> parse, phrases = analyze_tokens([Token(word) for word in "Baker lost his watch".split()])
    >>> parse.tags, parse.parents
    (('NNP', 'VBD', 'PRP$', 'NN'), (1, -1, 3, 1))
    >>> parse.relations, phrases[3]
    (('nsubj', 'root', 'nmod:poss', 'obj'), Phrase(start=2, end=4, log_odds=...))
    """
    ignored = find_layout_tokens([token.text for token in tokens])
    tags, relations = ["SYM"] * len(tokens), ["punct"] * len(tokens)
    parents, phrases = [-1] * len(tokens), {}
    for indices, suffixes, (parse, found) in _analyze_sentences(tokens, ignored):
        for i, tag, parent, relation in zip(indices, *parse, strict=True):
            tags[i], relations[i] = tag, relation
            parents[i] = -1 if parent < 0 else indices[parent]
        for i, (tag, relation) in suffixes.items():
            tags[i], parents[i], relations[i] = tag, max(k for k in indices if k < i), relation
        for head, (start, end, log_odds) in found.items():
            stop = next(k for k in count(indices[end - 1] + 1) if k not in suffixes)
            phrases[indices[head]] = Phrase(indices[start], stop, log_odds)
    for start, end in list_sentence_spans(tokens) if ignored else ():
        root = next((i for i in range(start, end) if parents[i] < 0 and i not in ignored), start)
        for i in ignored.intersection(range(start, end)) - {root}:
            parents[i] = root
    return Analysis(Parse(tuple(tags), tuple(parents), tuple(relations)), phrases)


def _analyze_sentences(
    tokens: Sequence[Token], ignored: set[int]
) -> Iterator[tuple[list[int], Suffixes, Analysis]]:
    """Yield each sentence's analyzed indices, the suffixes of its names, and its analysis.

    The network often misses or splits a name with a suffix, so it reads the sentence again without.
    """
    for batch in _iterate_batches(tokens, ignored):
        sentences = [[tokens[i].text for i in indices] for indices in batch]
        for indices, words, analysis in zip(
            batch, sentences, _analyze_batch(sentences), strict=True
        ):
            found = find_name_suffixes(words, analysis.parse)
            suffixes = {indices[k]: labels for k, labels in found.items()}
            if suffixes:
                indices = [i for i in indices if i not in suffixes]
                analysis = next(_analyze_batch([[tokens[i].text for i in indices]]))
            yield indices, suffixes, analysis


def _iterate_batches(tokens: Sequence[Token], ignored: set[int]) -> Iterator[list[list[int]]]:
    """Where the words of each sentence are, for sentences of about the same length."""
    sentences = [
        [i for i in cell if i not in ignored]
        for span in list_sentence_spans(tokens)
        for _, cell in groupby(range(*span), lambda i: tokens[i].text == "|")  # as in a table
    ]
    parts = [
        s[offset : offset + MAX_SENTENCE_LENGTH]
        for s in sentences
        for offset in range(0, len(s), MAX_SENTENCE_LENGTH)
    ]
    parts.sort(key=len, reverse=True)
    done = 0
    while done < len(parts):
        size = _BATCH_SIZE // len(parts[done])
        yield parts[done : done + size]
        done += size


def _analyze_batch(sentences: list[list[str]]) -> Iterator[Analysis]:
    """Each sentence's analysis, with positions counted from its start."""
    states = network.encode_sentences(sentences)
    tags, heads = network.score_tags(states), network.score_heads(states)
    arcs, firsts, lasts = (network.score_pointers(name, states) for name in network.POINTERS)
    trees = np.zeros(heads.shape, int)
    for k, n in enumerate(map(len, sentences)):
        trees[k, :n] = decode_tree(arcs[k, :n, :n])
    relations = network.score_relations(states, states[np.arange(len(trees))[:, None], trees])
    for k, n in enumerate(map(len, sentences)):
        parents = [-1 if i == j else j for i, j in enumerate(trees[k, :n].tolist())]
        parse = Parse(
            _decode_labels("tags", tags[k, :n]),
            parents,
            _decode_labels("relations", relations[k, :n]),
        )
        yield Analysis(
            parse, dict(decode_phrases(heads[k, :n], firsts[k, :n, :n], lasts[k, :n, :n]))
        )


def _decode_labels(kind: str, scores: np.ndarray) -> list[str]:
    names = list(network.get_vocabulary(kind))
    return [names[row] for row in scores.argmax(1).tolist()]


def decode_tree(scores: np.ndarray) -> np.ndarray:
    """Give each word its best parent, then open each cycle where that costs least.

    ``scores[i, j]`` is for j as the parent of i. The root is its own parent.

    >>> decode_tree(np.array([[9, 0, 0], [1, 0, 5], [4, 5, 0]])).tolist()
    [0, 2, 0]
    """
    regret = scores.max(1, keepdims=True) - scores.astype(float)
    root = (scores.diagonal() - np.where(np.eye(len(scores)), -np.inf, scores).max(1)).argmax()
    np.fill_diagonal(regret, np.inf)
    parents = regret.argmin(1)
    parents[root] = root
    while True:
        top = parents
        for _ in range(len(parents).bit_length()):  # pointer jumping, to the root or a cycle
            top = top[top]
        if (top == root).all():
            return parents
        in_cycle, rooted = top[top != root], np.flatnonzero(top == root)
        i, j = divmod(regret[np.ix_(in_cycle, rooted)].argmin(), len(rooted))
        parents[in_cycle[i]] = rooted[j]


def decode_phrases(
    heads: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> Iterator[tuple[int, Phrase]]:
    """Yield each head, by decreasing score, with its best span that crosses no other."""
    taken: list[Span] = []
    for head in np.argsort(-heads)[: (heads > _MIN_LOG_ODDS).sum()].tolist():
        scores = firsts[head, : head + 1, None] + lasts[head, head:]
        for best in np.argsort(-scores, axis=None)[:10].tolist():
            start, beyond = divmod(best, scores.shape[1])
            end = head + beyond + 1
            if (start, end) not in taken and not any(are_crossing((start, end), s) for s in taken):
                taken.append((start, end))
                yield head, Phrase(start, end, float(heads[head]))
                break


def are_crossing(one: Span, other: Span) -> bool:
    """Return True if the spans overlap, with neither inside the other."""
    (a, b), (c, d) = one, other
    return a < c < b < d or c < a < d < b
