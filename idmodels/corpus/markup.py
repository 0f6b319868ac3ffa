r"""The bracket markup: ``[[her|1] brother|2] left``.

A backslash makes ``[``, ``]``, ``|`` or ``\`` an ordinary character. Beside labelled mentions, one
with no label is unknown. A mention that is
discontinuous, or crosses another, is written in pieces that share a third field:
``[a man|1|x] came in [who limped|1|x]``. In a file, ``# document: name`` starts a document.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from idmodels.corpus.brackets import split_crossing_spans
from idmodels.corpus.document import Document
from idmodels.corpus.files import FormatError, join_lines, normalize_text
from idmodels.corpus.finder import from_text
from idmodels.corpus.tokens import Span, tokenize
from idmodels.partition import list_labels

HEADER = re.compile(r"^[ \t]*#[ \t]*document:(.*)$", re.MULTILINE)
_ESCAPES = str.maketrans({special: "\\" + special for special in "[]|\\"})
_SYNTAX = re.compile(r"\\([\[\]|\\#])|(\[)|(?:\|([^\[\]|]*)(?:\|([^\[\]|]*))?)?\]")
_SAMPLE_LENGTH = 10_000  # characters that are enough to tell markup from prose
_LABELLED = re.compile(r"(?<=[\[\]])([^\[\]|]*)\|\s*(\w+)\s*(?:\|\w+)?\]")
_ESCAPED = re.compile(r"\\.")
_NEVER_MARKUP = re.compile(
    r"""
      \[\[ [^\[\]]* \]\]                                   # [[a wiki link|label]]
    | \[ [^\[\]]* \] (?: \( [^()\[\]]+ \) | \[ [^\[\]|]* \] )  # [a link](target), [a link][1]
    | \b\w \[ [^\[\]]* \] | \[ (?:\d+\|\d+ | [ x]) \]      # P[X|1], [0|1], a box to tick
    | (?<=[^\s\[(]) \[ \^?\d{1,3} \]                         # a footnote.[1]
    | \[ (?:sic | citation\ needed) \]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPEAKER = re.compile(r"^[^A-Za-z\n]*\[[^\[\]|]*(?::\]|\]\**(?= *[:–—-]| +[A-Z]|$))", re.MULTILINE)
_QUOTATION = re.compile(r'["“][^"“”]*["”]')


@dataclass
class _Bracket:
    offset: int  # of its "[" in the markup
    start: int  # of its words in the plain text
    end: int = 0
    label: str = ""
    piece_of: str = ""


def is_markup(text: str) -> bool:
    """Return True if the brackets in `text` mark mentions, and False for ordinary prose.

    A header says so, and so does a label that is a number or is given to two different phrases.
    Failing that, a link or an aside such as "[sic]" shows it to be prose, and so do brackets that
    only name speakers or amend quotations. Else it is markup if most of its mentions are bracketed.

    >>> is_markup("[Ann] hid [her] key."), is_markup("[Ann]: I hid it. See [my note](key.md).")
    (True, False)
    """
    if HEADER.search(text):
        return True
    text, asides = _NEVER_MARKUP.subn(" ", _ESCAPED.sub("", normalize_text(text)))
    labels = Counter(label for _, label in set(_LABELLED.findall(text)))
    if any(label.isdigit() or phrases > 1 for label, phrases in labels.items()):
        return True
    text = _LABELLED.sub(r"\1]", _SPEAKER.sub("", text[:_SAMPLE_LENGTH]))
    if asides or "[" not in text:
        return False
    narration = _QUOTATION.sub("", text)
    return ("[" in narration or not re.search(r"\w", narration)) and _is_mostly_bracketed(text)


def _is_mostly_bracketed(text: str) -> bool:
    """Return True if most mentions, or most names and pronouns, or most names are bracketed."""
    doc = from_text(text)
    after_bracket = {i + 1 for i, token in enumerate(doc.tokens) if token.text == "["}
    for excluded_kinds in ((), ("nominal",), ("nominal", "pronoun")):
        starts = {m.start for m in doc.mentions if m.kind not in excluded_kinds}
        bracketed = min(len(starts & after_bracket), text.count("]"))
        if bracketed > len(starts) / 2 and (bracketed > 1 or len(doc.mentions) == 1):
            return True
    return False


def parse_string(text: str, name: str = "document") -> Document:
    """The document in `text`, whether that is markup or prose."""
    return parse_one(text, name) if is_markup(text) else from_text(text, name)


def parse_all(text: str, name: str = "document") -> list[Document]:
    """The documents of a file. `name` serves for text that has no header."""
    parts = HEADER.split(text)
    documents, lines_above = [], 0
    for k, (title, body) in enumerate(zip(["", *parts[1::2]], parts[::2], strict=True)):
        try:
            if k or body.strip():
                documents.append(_create_document(body, title.strip() or name))
        except FormatError as error:
            raise FormatError(error.cause, lines_above + (error.line or 1)) from None
        lines_above += body.count("\n")
    return documents


def parse_one(text: str, name: str = "document") -> Document:
    """The only document in `text`."""
    documents = parse_all(normalize_text(text), name)
    if len(documents) > 1:
        raise FormatError(f"this markup holds {len(documents)} documents; use idmodels.read")
    return documents[0] if documents else Document(labels=[], name=name)


def _create_document(markup: str, name: str) -> Document:
    text, brackets = _strip_brackets(markup)
    tokens, offsets = tokenize(text, [cut for b in brackets for cut in (b.start, b.end)])
    starts = [start for start, _ in offsets]
    labelled = any(bracket.label for bracket in brackets)
    spans: dict[Hashable, list[Span]] = defaultdict(list)
    labels = {}
    for bracket in brackets:
        start, end = bisect_left(starts, bracket.start), bisect_left(starts, bracket.end)
        if start == end:
            raise _create_error(markup, bracket.offset, "these brackets hold no word")
        mention = (bracket.label, bracket.piece_of or bracket.offset)
        spans[mention].append((start, end))
        labels[mention] = bracket.label or None
    return Document(
        tokens, spans.values(), labels.values() if labelled or not spans else None, name
    )


def _strip_brackets(markup: str) -> tuple[str, list[_Bracket]]:
    """The plain text, and the brackets in the order in which they open."""
    pieces, brackets, unclosed = [], [], []
    done = length = 0
    for match in _SYNTAX.finditer(markup):
        escaped, opening, label, piece_of = match.groups("")
        pieces.append(markup[done : match.start()] + escaped)
        done, length = match.end(), length + len(pieces[-1])
        if opening:
            brackets.append(_Bracket(match.start(), length))
            unclosed.append(brackets[-1])
        elif not escaped:
            if not unclosed:
                raise _create_error(
                    markup, match.start(), "unbalanced brackets: this ']' closes nothing"
                )
            bracket = unclosed.pop()
            bracket.end, bracket.label, bracket.piece_of = length, label.strip(), piece_of.strip()
    if unclosed:
        raise _create_error(
            markup, unclosed[-1].offset, "unbalanced brackets: this '[' is never closed"
        )
    return "".join(pieces) + markup[done:], brackets


def _create_error(markup: str, offset: int, cause: str) -> FormatError:
    excerpt = markup[offset : offset + 30].partition("\n")[0]
    return FormatError(f"{cause}: {excerpt!r}", markup.count("\n", 0, offset) + 1)


def render_all(documents: Sequence[Document]) -> str:
    """The text of a file."""
    return "\n".join(
        f"# document: {join_lines(doc.name)}\n{render_document(doc)}\n" for doc in documents
    )


def render_document(doc: Document) -> str:
    """The markup of one document."""
    if doc.table is not None:
        raise ValueError(f"{doc.name} is a table, which has no markup")
    words = [token.text.translate(_ESCAPES) for token in doc.tokens]
    pieces = list(split_crossing_spans(doc.mentions))
    labels = [None] * len(doc.mentions) if doc.gold is None else list_labels(doc.gold)
    count = Counter(mention for mention, _, _ in pieces)
    for mention, start, end in reversed(pieces):  # inner brackets first
        label = "" if (number := labels[mention]) is None else str(number + 1)
        fields = f"|{label}|m{mention}" if count[mention] > 1 else f"|{label}".rstrip("|")
        words[start] = "[" + words[start]
        words[end - 1] += fields + "]"
    text = "".join(
        [word + token.space_after for word, token in zip(words, doc.tokens, strict=True)]
    )
    return HEADER.sub(lambda line: line[0].replace("#", r"\#", 1), text.rstrip())
