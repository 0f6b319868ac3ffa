"""The answers that the network is trained to give for each word of a sentence."""

from dataclasses import dataclass

import numpy as np

from idmodels.corpus.heads import find_head_by_parse
from idmodels.corpus.tokens import Parse, Span
from training.sentences import Sentence

UNKNOWN = -100  # torch's mark for a target that adds nothing to the loss
_CLAUSES = ("acl", "advcl", "appos", "parataxis", "ccomp")
_PAUSES = frozenset([",", ";", ":", "(", "[", "--", "—", "–", "-"])


@dataclass
class Example:
    """A parsed sentence. A word that heads a mention points to its first word and its last."""

    sentence: Sentence
    is_head: np.ndarray  # a probability, where it comes from the teacher
    first: np.ndarray
    last: np.ndarray
    trust_parse: bool = True

    @staticmethod
    def without_mentions(sentence: Sentence) -> "Example":
        """An example in which no word heads a mention."""
        n = len(sentence.words)
        return Example(sentence, np.zeros(n, np.float32), np.full(n, UNKNOWN), np.full(n, UNKNOWN))

    def with_annotated_mentions(self) -> "Example":
        """Add the sentence's own mentions. Of two with one head, the shorter stays."""
        s = self.sentence
        parse = Parse(s.tags, s.parents, s.relations)
        for start, end in sorted(s.mentions, key=lambda span: span[0] - span[1]):
            head = find_head_by_parse(range(start, end), dict(enumerate(s.words)), parse)
            if head is not None and not _is_clause(s, head, (start, end)):
                self.is_head[head], self.first[head] = 1, start
                self.last[head] = _end_without_clauses(s, head, end) - 1
        return self


def from_pattern(s: Sentence) -> Example:
    """Exactly the sentence's mentions. If its parse does not fit them, the parse is wrong."""
    example = Example.without_mentions(s)
    parse = Parse(s.tags, s.parents, s.relations)
    for start, end in sorted(s.mentions, key=lambda span: span[1] - span[0]):
        if len(s.words[end - 1]) > 1 and s.words[end - 1].isupper():
            s.tags[end - 1] = "NNP"  # the teacher may take "WHO" for "who"
        head = find_head_by_parse(range(start, end), dict(enumerate(s.words)), parse)
        if head is None or example.is_head[head] or s.tags[head].startswith(("VB", "MD")):
            head = max((i for i in range(start, end) if not example.is_head[i]), default=start)
            example.trust_parse = False
        example.is_head[head], example.first[head], example.last[head] = 1, start, end - 1
    return example


def _is_clause(s: Sentence, head: int, span: Span) -> bool:
    if head > 0 and s.words[head].istitle():  # the title of a work
        return False
    has_copula = any(s.parents[i] == head and s.relations[i] == "cop" for i in range(*span))
    return has_copula or s.tags[head].startswith("VB")


def _end_without_clauses(s: Sentence, head: int, end: int) -> int:
    """A mention keeps its prepositional phrases, and stops at a pause, a clause or a conjunct."""
    root = s.parents[head] if s.relations[head] == "flat" else head
    is_firm = "&" in s.words[head:end]
    for i in range(head + 1, end):
        above = i
        while head < above < end and not (
            s.relations[above].startswith(_CLAUSES)
            or (s.relations[above] == "conj" and s.parents[above] == root and not is_firm)
        ):
            above = s.parents[above]
        owns = s.tags[i] == "POS" and s.parents[i] == root and s.relations[root] == "nmod:poss"
        if head < above < end or s.words[i] in _PAUSES or owns:
            return i
    return end
