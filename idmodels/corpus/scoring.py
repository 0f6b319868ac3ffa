"""Scores between two annotations of the same documents."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import accumulate, count, pairwise

from idmodels.corpus.document import Document, Mention
from idmodels.corpus.tokens import list_spellings
from idmodels.metrics import Score, Scores, score, score_hits


def score_documents(
    key: Sequence[Document],
    response: Sequence[Document],
    by_head: bool = False,
    singletons: bool = True,
) -> Scores:
    """Score predicted entities against the true ones, summed over documents.

    Documents are paired by name, or by position if no name is shared. Mentions match when
    they cover the same characters, so the two sides may differ in format and tokenisation.

    Parameters
    ----------
    key, response
        The true and the predicted documents, each with its `gold`.
    by_head
        Mentions need only share their head word: the one that a CorefUD file declares, or else
        the one that we find.
    singletons
        If false, entities of one mention are left out of both sides. With ``by_head=True,
        singletons=False`` the scores are those of the CorefUD scorer.

    Returns
    -------
    Scores
        As from `score`.

    Examples
    --------
    >>> from idmodels import Document
    >>> from idmodels.corpus import score_documents
    >>> key = Document.from_markup("[Ann|1] hid [[her|1] key|2].")
    >>> response = Document.from_markup("[Ann|a] hid [her|a] key.")
    >>> [score_documents([key], [response], singletons=s)["bcub"].f1 for s in (True, False)]
    [0.8, 1.0]
    """
    total = Scores()
    for true, found in _pair_documents(key, response):
        clusters = (
            true.list_clusters("key", singletons),
            found.list_clusters("response", singletons),
        )
        expected, predicted = ([m for cluster in side for m in cluster] for side in clusters)
        partner = _match_mentions(true, found, expected, predicted, by_head)
        total += score(clusters[0], [[partner.get(m, ~m.index) for m in c] for c in clusters[1]])
    return total


def score_mentions(
    key: Sequence[Document],
    response: Sequence[Document],
    kinds: Sequence[str] = ("proper", "pronoun"),
) -> Score:
    """Score how well the response finds the head words of the key's mentions.

    Parameters
    ----------
    key, response
        The true and the predicted documents.
    kinds
        The kinds of mention that count: "proper", "nominal" and "pronoun".

    Returns
    -------
    Score
        Recall, precision and F1.

    Examples
    --------
    >>> from idmodels import Document
    >>> from idmodels.corpus import score_mentions
    >>> key = Document.from_markup("[Ann] hid [her] key.")
    >>> score_mentions([key], [Document.from_text(key.text)]).f1
    1.0
    """
    hits = expected = predicted = 0
    for pair in _pair_documents(key, response):
        true, found = ({s.ends[m.head] for m in s.doc.mentions if m.kind in kinds} for s in pair)
        hits = hits + len(true & found)
        expected = expected + len(true)
        predicted = predicted + len(found)
    return score_hits(hits, expected, predicted)


class _Side:
    """A document whose tokens have positions that are the same in its partner.

    A position is an offset into the text without white space, and a number that tells apart the
    tokens which have no characters there, such as empty nodes.
    """

    def __init__(self, doc: Document, pieces: list[str]) -> None:
        self.doc = doc
        offsets = pairwise(accumulate(map(len, pieces), initial=0))
        self.starts, self.ends = [], []
        for i, (start, end) in enumerate(offsets):
            unwritten = 0 if start < end else doc.tokens[i].empty or -1 - i
            self.starts.append((start, unwritten))
            self.ends.append((end, unwritten))

    def list_clusters(self, role: str, singletons: bool) -> list[list[Mention]]:
        if self.doc.gold is None:
            raise ValueError(f"the {role} {self.doc.name!r} has no entity labels to score")
        kept = (cluster for cluster in self.doc.gold.clusters if singletons or len(cluster) > 1)
        return [[self.doc.mentions[i] for i in cluster] for cluster in kept]

    def get_span(self, mention: Mention) -> Hashable:
        return tuple([(self.starts[start], self.ends[end - 1]) for start, end in mention.spans])

    def get_words(self, mention: Mention) -> set[Hashable]:
        return {self.ends[i] for i in mention.positions}

    def get_head(self, mention: Mention) -> Hashable:
        declared = mention.declared_head
        return self.ends[mention.head if declared is None else declared]

    def get_name_head(self, mention: Mention) -> Hashable:
        """CorefUD's head of a name is its first word, and ours its last. This gives ours."""
        declared = mention.declared_head
        between = () if declared is None else self.doc.tags[declared : mention.head + 1]
        in_name = between and all(tag.startswith("NNP") for tag in (between[0], between[-1]))
        return self.ends[mention.head] if in_name else self.get_head(mention)


def _match_mentions(
    true: _Side, found: _Side, key: list[Mention], response: list[Mention], by_head: bool
) -> dict[Mention, Mention]:
    """The key's mention for each of the response's that has one. Equal spans are paired first."""
    by_head = by_head and true.doc.table is None
    declared = by_head and all(s.doc.origin and s.doc.origin.heads for s in (true, found))
    rounds: list[Callable[[_Side, Mention], Hashable]] = [_Side.get_span]
    if declared:
        rounds = [
            lambda side, mention: (side.get_span(mention), side.get_head(mention)),
            _Side.get_head,
        ]
    elif by_head:
        rounds += [_Side.get_head, _Side.get_name_head]
    partner: dict[Mention, Mention] = {}
    for get_key in rounds:
        candidates: dict[Hashable, tuple[list[Mention], list[Mention]]] = defaultdict(
            lambda: ([], [])
        )
        taken = {*partner, *partner.values()}
        for k, (side, mentions) in enumerate([(true, key), (found, response)]):
            for mention in mentions:
                if mention not in taken:
                    candidates[get_key(side, mention)][k].append(mention)
        for expected, predicted in candidates.values():
            if len(expected) == len(predicted) == 1:
                partner[predicted[0]] = expected[0]
            elif expected and predicted:
                partner |= _match_by_overlap(true, found, expected, predicted)
    return partner


def _match_by_overlap(
    true: _Side, found: _Side, expected: list[Mention], predicted: list[Mention]
) -> dict[Mention, Mention]:
    """Pair mentions of one head, such as "Ann" and "Ann and Bob", to cover most of the key's."""
    from scipy.optimize import linear_sum_assignment

    expected, predicted = (
        sorted(side, key=lambda m: (m.start, m.end)) for side in (expected, predicted)
    )
    words = [true.get_words(mention) for mention in expected]
    shares = [[-len(own & found.get_words(m)) / len(own) for m in predicted] for own in words]
    return {predicted[j]: expected[i] for i, j in zip(*linear_sum_assignment(shares), strict=True)}


def _pair_documents(
    key: Sequence[Document], response: Sequence[Document]
) -> list[tuple[_Side, _Side]]:
    true, found = [doc.name for doc in key], [doc.name for doc in response]
    if sorted(true) == sorted(found):
        key, response = (sorted(side, key=lambda doc: doc.name) for side in (key, response))
    elif len(true) != len(found) or set(true) & set(found):
        unpaired = min(set(true) ^ set(found) or true)
        raise ValueError(
            f"the key and the response are over different documents: the key has {len(true)}, "
            f"the response has {len(found)}, and {unpaired!r} has no partner"
        )
    return list(map(_align_documents, key, response))


def _align_documents(key: Document, response: Document) -> tuple[_Side, _Side]:
    for key_pieces, response_pieces in zip(
        _iterate_spellings(key, response), _iterate_spellings(response, key), strict=False
    ):
        one, other = "".join(key_pieces), "".join(response_pieces)
        if one == other:
            return _Side(key, key_pieces), _Side(response, response_pieces)
    offset = next(i for i in count() if one[i : i + 20] != other[i : i + 20])
    raise ValueError(
        f"the key and the response are over different documents: {key.name!r} has "
        f"{one[offset : offset + 30]!r} where {response.name!r} has {other[offset : offset + 30]!r}"
    )


def _iterate_spellings(doc: Document, partner: Document) -> Iterator[list[str]]:
    """The text of each token or row, in the ways in which formats may give it."""
    if doc.table is not None:  # one table may have a column, such as labels, to itself
        shared = [] if partner.table is None else sorted(set(doc.table) & set(partner.table))
        rows = doc.table[shared or list(doc.table)].to_numpy()
        yield [_strip_whitespace(",".join(map(str, row))) + ";" for row in rows]
        return
    yield ["" if token.empty else _strip_whitespace(token.text) for token in doc.tokens]
    words = [token.text for token in doc.tokens]  # an empty node may have become a word
    if len(words) == len(partner.tokens):  # and "_" stands for a word that a file leaves out
        words = [t.text if w == "_" else w for w, t in zip(words, partner.tokens, strict=True)]
    yield [*map(_strip_whitespace, words)]
    yield [*map(_strip_whitespace, list_spellings(doc.tokens))]  # "du", not "de" and "le"


def _strip_whitespace(text: str) -> str:
    """Without white space, which formats do not agree on."""
    return unicodedata.normalize("NFD", "".join(text.split()))
