"""The round brackets with which CoNLL-2012 and CorefUD mark mentions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from idmodels.corpus.document import Document, Mention
from idmodels.corpus.files import FormatError
from idmodels.corpus.tokens import Span

_BRACKET = re.compile(r"\|?(\(?)([^()|]+)(\)?)")
UNLABELLED = "# entities = unknown"  # a comment that marks mentions which nobody has resolved


@lru_cache(maxsize=4096)
def _match_brackets(cell: str) -> tuple[tuple[str, str, str], ...]:
    found = _BRACKET.findall(cell)
    is_valid = not _BRACKET.sub("", cell) and all(opens or closes for opens, _, closes in found)
    return tuple(found) if is_valid else ()


def split_brackets(cell: str, line: int) -> tuple[tuple[str, str, str], ...]:
    """Each bracket in a cell, with or without bars between them.

    >>> split_brackets("(1(3)|2)", line=1)
    (('(', '1', ''), ('(', '3', ')'), ('', '2', ')'))
    """
    if found := _match_brackets(cell):
        return found
    raise FormatError(f"expected brackets like '(1' or '1)' in the last column, not {cell!r}", line)


class Brackets:
    """Pairs opening and closing brackets, with one stack for each id, since spans may nest."""

    def __init__(self) -> None:
        self.spans: list[list[Span]] = []  # of each mention, in order of opening
        self.labels: list[str] = []
        self.contents: list[str] = []  # all that its first bracket holds
        self._open: dict[tuple[str, int, int], list[tuple[int, int, int]]] = defaultdict(list)
        self._pending: dict[tuple[str, int, int], list[tuple[int, int]]] = defaultdict(list)

    def open_span(
        self, entity: str, token: int, line: int, part: int = 1, parts: int = 1, content: str = ""
    ) -> None:
        """A mention of `entity`, or one part of a discontinuous mention, starts at `token`."""
        if part == 1:
            mention = len(self.spans)
            self.spans.append([])
            self.labels.append(entity)
            self.contents.append(content)
        elif self._pending[entity, part, parts]:
            mention, _ = self._pending[entity, part, parts].pop()
        else:
            raise FormatError(f"part {part}/{parts} of {entity} follows no part {part - 1}", line)
        self._open[entity, part, parts].append((mention, token, line))

    def close_span(self, entity: str, token: int, line: int, part: int = 1, parts: int = 1) -> None:
        """The latest open mention of `entity` ends with `token`."""
        if not self._open[entity, part, parts]:
            raise FormatError(f"unbalanced brackets: '{entity})' closes nothing", line)
        mention, start, _ = self._open[entity, part, parts].pop()
        self.spans[mention].append((start, token + 1))
        if part < parts:
            self._pending[entity, part + 1, parts].append((mention, line))

    def check_closed(self) -> None:
        """Raise FormatError if a mention is unfinished."""
        for (entity, _, _), stack in self._open.items():
            if stack:
                raise FormatError(f"unbalanced brackets: '({entity}' is never closed", stack[-1][2])
        for (entity, part, parts), pending in self._pending.items():
            if pending:
                raise FormatError(f"part {part}/{parts} of {entity} never comes", pending[-1][1])


class Mark(NamedTuple):
    """A bracket to write, or a pair of them around one token."""

    opens: bool
    closes: bool
    mention: int
    entity: int
    part: int
    parts: int

    def format_bracket(self, content: str) -> str:
        return "(" * self.opens + content + ")" * self.closes


def list_clusters(doc: Document) -> Sequence[tuple[int, ...]]:
    """The mentions of each entity. Without labels, each mention is alone."""
    return [(m.index,) for m in doc.mentions] if doc.gold is None else doc.gold.clusters


def list_brackets(doc: Document) -> dict[int, list[Mark]]:
    """The brackets on each token, in an order that reads back.

    Two mentions of one entity that cross would read back as nested, so one is cut into parts.
    """
    by_token: dict[int, list[tuple[tuple[int, ...], Mark]]] = defaultdict(list)
    for entity, cluster in enumerate(list_clusters(doc)):
        pieces = list(split_crossing_spans(doc.mentions[i] for i in cluster))
        parts, seen = Counter(mention for mention, _, _ in pieces), Counter[int]()
        for mention, start, end in pieces:
            seen[mention] += 1
            fields = (mention, entity, seen[mention], parts[mention])
            if end - start == 1:
                by_token[start].append(((2, mention), Mark(True, True, *fields)))
            else:
                by_token[start].append(((1, -end, mention), Mark(True, False, *fields)))
                by_token[end - 1].append(((0, -start, -mention), Mark(False, True, *fields)))
    return {token: _sort_brackets(by_token[token]) for token in sorted(by_token)}


def _sort_brackets(ranked: list[tuple[tuple[int, ...], Mark]]) -> list[Mark]:
    """Closing, opening, then one-token mentions; but "(2)1)" where nothing stays open."""
    ordered = [mark for _, mark in sorted(ranked)]
    if all(mark.closes for mark in ordered):
        ordered.sort(key=lambda mark: not mark.opens)
    return ordered


def check_round_trip(doc: Document, by_token: dict[int, list[Mark]]) -> None:
    """Raise FormatError if the parts of different mentions would be taken for each other."""
    brackets, order = Brackets(), []
    for token, token_marks in by_token.items():
        for opens, closes, mention, entity, part, parts in token_marks:
            if opens:
                order += [mention] * (part == 1)
                brackets.open_span(str(entity), token, 0, part, parts)
            if closes:
                brackets.close_span(str(entity), token, 0, part, parts)
    for i, spans in zip(order, brackets.spans, strict=True):
        if tuple(k for span in spans for k in range(*span)) != doc.mentions[i].positions:
            raise FormatError(
                f"CorefUD cannot hold {doc.mentions[i].text!r} in {doc.name}, whose parts "
                "interleave with another mention of its entity; write .jsonl or .txt"
            )


def split_crossing_spans(mentions: Iterable[Mention]) -> Iterator[tuple[int, int, int]]:
    """Each mention's number, start and end, outer first, with spans cut where they would cross."""
    pending = [(start, -end, m.index) for m in mentions for start, end in m.spans]
    heapify(pending)
    open_ends: list[int] = []
    while pending:
        start, minus_end, mention = heappop(pending)
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        end = min([-minus_end, *open_ends[-1:]])
        if end < -minus_end:
            heappush(pending, (end, minus_end, mention))
        open_ends.append(end)
        yield mention, start, end
