"""The sentences that the parser learns from, with what is known about each word."""

import random
import re
import tomllib
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from idmodels import Document
from idmodels.corpus.tokens import Span, Token, list_sentence_spans, tokenize


@dataclass
class Sentence:
    """Words and their annotation. Positions count from the start of the sentence."""

    words: list[str]
    mentions: list[Span] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)  # -1 for the root
    relations: list[str] = field(default_factory=list)


def list_sentences(doc: Document, hyphenate: bool = True) -> list[Sentence]:
    """The sentences of a document, with "well - known" one word, as `tokenize` leaves it."""
    tokens = doc.tokens
    joined = [hyphenate and _is_joined(tokens, i) for i in range(len(tokens) + 1)]
    word_of = list(accumulate(not is_joined for is_joined in joined))
    found = []
    for start, end in list_sentence_spans(tokens):
        first = word_of[start]
        parts: list[list[int]] = [[] for _ in range(first, word_of[end - 1] + 1)]
        for i in range(start, end):
            parts[word_of[i] - first].append(i)
        sentence = Sentence(["".join(tokens[i].text for i in part) for part in parts])
        sentence.mentions = [
            (word_of[m.start] - first, word_of[m.end - 1] - first + 1)
            for m in doc.mentions
            if start <= m.start < m.end <= end and not joined[m.end]
        ]
        if tokens[start].parent is not None:
            for part in parts:
                top = tokens[min(reversed(part), key=lambda i: _get_depth(tokens, i))]
                sentence.tags.append(top.tag)
                sentence.parents.append(word_of[top.parent] - first if top.parent >= 0 else -1)
                sentence.relations.append(top.relation)
        found.append(sentence)
    return found


def _is_joined(tokens: tuple[Token, ...], i: int) -> bool:
    """Return True if token `i` continues a hyphenated word."""
    for hyphen in (i - 1, i):
        if 0 < hyphen < len(tokens) - 1 and tokens[hyphen].tag == "HYPH":
            left, middle, right = tokens[hyphen - 1 : hyphen + 2]
            text = left.text + left.space_after + middle.text + middle.space_after + right.text
            if left.sentence == right.sentence and len(tokenize(text)[0]) == 1:
                return True
    return False


def _get_depth(tokens: tuple[Token, ...], i: int) -> int:
    return 0 if i < 0 else 1 + _get_depth(tokens, tokens[i].parent)


def split_sentences(text: str) -> list[Sentence]:
    """The sentences of a plain text."""
    return list_sentences(Document(tokenize(text.replace("``", '"').replace("''", '"'))[0]))


def from_patterns(repeats: int) -> list[Sentence]:
    """Each of our patterns so many times, with its slots filled at random."""
    patterns = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text(encoding="utf-8"))
    slots = {name: re.split(r",\s+", words) for name, words in patterns["slots"].items()}

    def fill_slots(pattern: str) -> str:
        return re.sub(r"{(\w+)}", lambda slot: fill_slots(random.choice(slots[slot[1]])), pattern)

    lines = [fill_slots(pattern) for pattern in patterns["sentences"].splitlines() * repeats]
    lines = [re.sub(r"\w", lambda first: first[0].upper(), line, count=1) for line in lines]
    lines = [re.sub(r"\b([Aa]) (?=[aeio])", r"\1n ", line) for line in lines]
    return [sentence for line in lines for sentence in list_sentences(Document.from_markup(line))]


def from_wordnet(directory: Path) -> list[Sentence]:
    """The dictionary's examples: short, and with many rare words. Most are made to look written."""
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(directory.glob("data.*")))
    examples = sorted(
        {line for line in re.findall(r'; "([\w ,\'-]+)"', text) if line.count(" ") > 3}
    )
    lines = [
        line[0].upper() + line[1:] + "." if random.random() < 0.85 else line for line in examples
    ]
    return [sentence for line in lines for sentence in split_sentences(line)]
