"""Words and sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

Span = tuple[int, int]  # start and end; the end is exclusive


class Token(NamedTuple):
    """A word or a punctuation mark, with whatever its file says about it."""

    text: str
    sentence: int = 0
    space_after: str = " "  # the white space that follows, which may be none
    lemma: str | None = None
    tag: str | None = None  # Penn Treebank
    parent: int | None = None  # the dependency head, as an index into the document; -1 for a root
    relation: str | None = None
    speaker: str | None = None
    empty: int = 0  # k for CorefUD's empty node 3.k: understood, but not in the original text
    contraction: tuple[str, int] | None = None  # ("du", 2) on the "de" of "de", "le"


class Parse(NamedTuple):
    """The syntax of a text. Each field has an entry for each token, as in `Token`."""

    tags: Sequence[str]
    parents: Sequence[int]
    relations: Sequence[str]


def create_word_set(words: str) -> frozenset[str]:
    """The words of a list that is written out as text."""
    return frozenset(words.split())


_BEFORE_A_NAME = (
    "Mr Mrs Ms Mx Messrs Mme Mlle Dr Prof Rev Fr Sen Rep Gov Pres Hon Amb Gen Col Maj Capt Lt "
    "Sgt Cpl Pvt Cmdr Adm Det Insp Supt St Ste Mt Ft v vs cf e.g i.e"
)
_OTHER_ABBREVIATIONS = (
    "Jr Sr Esq Inc Corp Co Ltd Bros Dept Univ Ave Blvd Rd Jan Feb Aug Sep Sept Oct Nov Dec Calif "
    "Ph.D etc al approx pp"
)
_NEVER_LAST = frozenset(f"{word}.".lower() for word in _BEFORE_A_NAME.split())
_ABBREVIATION = "|".join(
    re.escape(form)
    for word in f"{_BEFORE_A_NAME} {_OTHER_ABBREVIATIONS}".split()
    for form in dict.fromkeys([word, word.upper() if word in ("Mr", "Mrs", "Dr", "St") else word])
)
_LETTER = (
    r"(?:[^\W_]|"
    r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e\u00ad])"
)
_CLITIC = r"(?i:n['’]t|['’](?:s|m|d|re|ve|ll))\b"
_TOKEN = re.compile(
    rf"""
    (?=\S) (?:
      [A-Za-z]++(?=[\s,]) | [,;"]                       # the common cases first
    | https?://[^\s<>"]*[\w/] | \w[\w.+-]{{0,63}}@\w+(?:[.-]\w+)+
    | (?:{_ABBREVIATION})\. | (?:[A-Za-z]\.){{2,}}
    | (?:No|Fig|Vol|p)\.(?=\s\d) | (?!I\.)[^\W\d_a-z]\.(?=\s+[^\W\d_a-z])
    | \d+(?:[.,:/]\d+)+
    | (?<=\S){_CLITIC}
    | {_LETTER}(?:(?!{_CLITIC})(?:{_LETTER}|['’&*_](?={_LETTER})|-(?=[^\W_])))*
    | \.{{2,}} | -{{2,}} | \S
    )
    """,
    re.VERBOSE,
)
_OPENERS = create_word_set("""
    the a an he she it they we i you his her its their our my this that these those there but
    and in on at when after however
""")
_CLOSERS = frozenset("\"'”’»)]")
_STOPS = frozenset([".", "!", "?", "...", "…", "。", "！", "？"])
_LINE_MARKS = frozenset("#*•>[|-")
_LAYOUT = frozenset("#•*_`[]|\\")
_ASIDE = re.compile(  # over words with a space after each
    r"""
      \[\s (?: [\d^][\d,:–\s-]* | [a-h]\s | note\s\d+\s | (?:\w+\s)?needed\s
             | (?:sic|edit|laughter|laughs|applause|music|inaudible|crosstalk)\s ) \]\s
    | (?<=\]\s) \(\s [^()/.\#]{0,60} [/.\#] [^()]{0,200} \)\s  # where a link leads
    """,
    re.VERBOSE | re.IGNORECASE,
)


def tokenize(text: str, cuts: Iterable[int] = ()) -> tuple[list[Token], list[Span]]:
    """Split text into tokens, and give the characters of each. No token straddles a cut.

    >>> [(token.text, token.sentence) for token in tokenize("Dr. Lee's here. Go!")[0]]
    [('Dr.', 0), ('Lee', 0), ("'s", 0), ('here', 0), ('.', 0), ('Go', 1), ('!', 1)]
    """
    offsets = list(_cut_spans((match.span() for match in _TOKEN.finditer(text)), sorted(set(cuts))))
    words = [text[start:end] for start, end in offsets]
    gaps = [text[end:start] for (_, end), (start, _) in pairwise([*offsets, (len(text), 0)])]
    return list(map(Token, words, number_sentences(words, gaps), gaps)), offsets


def tokenize_around(text: str, spans: Sequence[Span]) -> tuple[list[Token], list[Span]]:
    """Split text into tokens, and turn spans of its characters into spans of those tokens."""
    spaced = text.replace("\ufeff", " ")  # a byte-order mark is no word, but it has an offset
    tokens, offsets = tokenize(spaced, (offset for span in spans for offset in span))
    starts = [start for start, _ in offsets]
    for start, end in spans:
        if not 0 <= start < end <= len(text) or spaced[start:end].isspace():
            raise ValueError(
                f"the span ({start}, {end}) holds no word or is outside the {len(text)} characters"
            )
    if "\r" in text:
        tokens = [t._replace(space_after=re.sub("\r\n?", "\n", t.space_after)) for t in tokens]
    return tokens, [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in spans]


def _cut_spans(offsets: Iterable[Span], cuts: list[int]) -> Iterator[Span]:
    for start, end in offsets:
        k = bisect_right(cuts, start)
        while k < len(cuts) and cuts[k] < end:
            yield start, cuts[k]
            start, k = cuts[k], k + 1
        yield start, end


def find_layout_tokens(words: Sequence[str]) -> set[int]:
    """Return the indices of `words` outside sentences: footnote marks, emphasis, link targets.

    >>> sorted(find_layout_tokens(["*", "Ann", "*", "left", ".", "[", "2", "]"]))
    [0, 2, 5, 6, 7]
    """
    found = {i for i, word in enumerate(words) if word in _LAYOUT}
    if "]" in words:
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        for aside in _ASIDE.finditer(" ".join(words) + " "):
            found.update(range(*(bisect_left(starts, offset) for offset in aside.span())))
    return found


def number_sentences(words: list[str], gaps: list[str]) -> Iterator[int]:
    """The sentence of each word, given the white space after each."""
    sentence, first, last = 0, 0, ""  # the last word, closing quotes and layout aside
    ignored = find_layout_tokens(words)
    for i, (word, gap, following) in enumerate(zip(words, gaps, [*words[1:], ""], strict=False)):
        yield sentence
        last = last if word in _CLOSERS or i in ignored else word
        stops = last in _STOPS or last.endswith(".")
        if (stops and _is_sentence_end(last, gap, following)) or (
            "\n" in gap
            and (
                gap.count("\n") > 1
                or _is_heading(words, gaps, first, i + 1)
                or _is_line_start(words[i + 1 : i + 4])
            )
        ):
            sentence, first, last = sentence + 1, i + 1, ""


def _is_heading(words: list[str], gaps: list[str], start: int, end: int) -> bool:
    """Return True for a Markdown heading, or for a line in capitals before one that is not."""
    is_short_line = end - start < 10 and (start == 0 or "\n" in gaps[start - 1])
    is_capitals = is_short_line and " ".join(words[start:end]).isupper()
    return words[start] == "#" or (is_capitals and not " ".join(words[end : end + 3]).isupper())


def _is_line_start(words: list[str]) -> bool:
    """Return True if the line break before `words` is deliberate, as after a title."""
    word = words[0] if words else ""
    opens = word.lower() in _OPENERS and word != "I"
    return word in _LINE_MARKS or (word[:1].isupper() and (opens or ":" in words))


def _is_sentence_end(stop: str, gap: str, following: str) -> bool:
    if not gap:
        return stop in "。！？" and following not in _CLOSERS
    if following[:1].islower() or following in _STOPS or following in ",;:”)":
        return False
    if stop in _STOPS:
        return True
    return stop.lower() not in _NEVER_LAST and following.lower() in _OPENERS


_NO_SPACE_BEFORE = re.compile(rf"[.,;:!?%)\]}}”’]+|{_CLITIC}")
_NO_SPACE_AFTER = frozenset("([{“‘$")


def infer_spaces(words: Sequence[str]) -> list[str]:
    """The usual space after each word, for formats that do not record it.

    >>> infer_spaces(["Ann", "'s", "dog", "."])
    ['', ' ', '', ' ']
    """
    attached = {word for word in set(words) if _NO_SPACE_BEFORE.fullmatch(word)}
    return [
        "" if word in _NO_SPACE_AFTER or following in attached else " "
        for word, following in pairwise([*words, ""])
    ]


def join_tokens(tokens: Iterable[Token]) -> str:
    """The text of these tokens."""
    return "".join(list_spellings(tokens)).rstrip()


def list_spellings(tokens: Iterable[Token]) -> list[str]:
    """Each token as written, with the space after it. A contraction goes to its last word.

    >>> list_spellings([Token("de", contraction=("du", 2)), Token("le"), Token("pain")])
    ['', 'du ', 'pain ']
    """
    tokens = list(tokens)
    pieces = [token.text + token.space_after for token in tokens]
    for i, token in enumerate(tokens):
        if token.contraction and i + (size := token.contraction[1]) <= len(tokens):
            whole = token.contraction[0] + tokens[i + size - 1].space_after
            pieces[i : i + size] = [*[""] * (size - 1), whole]
    return pieces


def list_sentence_spans(tokens: Sequence[Token]) -> list[Span]:
    """The tokens of each sentence."""
    starts = [i for i, t in enumerate(tokens) if i == 0 or t.sentence != tokens[i - 1].sentence]
    return list(pairwise([*starts, len(tokens)]))
