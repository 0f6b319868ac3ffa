"""What a reader does to a text in the lab. Each edit follows its words while the text changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import groupby

import numpy as np

from idmodels.corpus import Document
from idmodels.corpus.tokens import Span
from idmodels.models import Puzzle

Source = Document | Puzzle
Words = tuple[str, ...]
MIN_OVERLAP = 0.5  # the least that a text, or a mention, must share with its earlier self


@dataclass(frozen=True)
class Edit:
    """A mention to "add" or "remove"; or a pair to pin "together" or "apart", or to "shift".

    Attributes
    ----------
    source, words
        The name of the text, and its tokens when the edit was made.
    spans
        Where the mentions were among those tokens.
    amount
        What "shift" adds to the pair's weight.
    labels
        The words of each span, for the browser to show.
    """

    id: int
    kind: str
    source: str
    words: Sequence[str]
    spans: Sequence[Sequence[int]]
    amount: float = 0.0
    labels: Sequence[str] = ()

    def locate_spans(self, doc: Document) -> list[Span] | None:
        """Where its words are now, unless they are gone."""
        before, now = tuple(self.words), list_words(doc)
        if before == now:
            return [(start, end) for start, end in self.spans]
        indices = _align_words(before, now)
        moved = [[indices[k] for k in range(*span) if k in indices] for span in self.spans]
        return [(kept[0], kept[-1] + 1) for kept in moved] if all(moved) else None

    def locate_mentions(self, doc: Document) -> list[int] | None:
        """Its mentions, unless they are gone. In a changed text, they may have grown or shrunk."""
        least, found = 1 if tuple(self.words) == list_words(doc) else MIN_OVERLAP, []
        for span in self.locate_spans(doc) or ():
            overlaps = [_compute_overlap(span, (m.start, m.end)) for m in doc.mentions]
            if max(overlaps, default=0) >= least:
                found.append(int(np.argmax(overlaps)))
        return sorted(found) if len(set(found)) == len(self.spans) else None


def get_document(source: Source) -> Document:
    """A puzzle's document, or the document itself."""
    return source.document if isinstance(source, Puzzle) else source


def list_words(doc: Document) -> Words:
    """The text of each token. A table's rows are its words, and go by their first numbers."""
    if doc.table is not None:
        return tuple([f"row {row}" for row in doc.table.index])
    return tuple([token.text for token in doc.tokens])


def join_tokens(doc: Document, span: Span) -> str:
    """Return the words of a `span`, with the spacing that the text gives them."""
    if doc.table is not None:
        return list_words(doc)[span[0]]
    tokens = doc.tokens[span[0] : span[1]]
    return "".join(token.text + " " * bool(token.space_after) for token in tokens).strip()


def add_unmarked_mentions(doc: Document) -> Document:
    """Return `doc` with the mentions of any prose that was pasted beside its marked sentences.

    Such prose is a run of sentences with no marked mention, in which at least two are found.
    """
    marked = {doc.tokens[k].sentence for m in doc.mentions for k in m.positions}
    added: list[list[Span]] = []
    indices = range(len(doc.tokens))
    for is_marked, run in groupby(indices, lambda k: doc.tokens[k].sentence in marked):
        tokens = list(run)
        if not is_marked:
            text = "".join(doc.tokens[k].text + doc.tokens[k].space_after for k in tokens)
            found = Document.from_text(text)
            if len(found.mentions) > 1 and len(found.tokens) == len(tokens):
                added += [[(tokens[0] + m.start, tokens[0] + m.end)] for m in found.mentions]
    spans = [*(m.spans for m in doc.mentions), *added]
    return Document(doc.tokens, spans, name=doc.name) if added else doc


def locate_corrections(doc: Document, edits: Sequence[Edit]) -> dict[int, tuple[str, Span]]:
    """Of the edits that add or remove a mention, those that still apply: their kind and span."""
    found, added = {}, set[Span]()
    for edit in (edit for edit in edits if edit.kind in ("add", "remove")):
        spans = edit.locate_spans(doc) or []
        if edit.kind == "remove" and not added.issuperset(spans):
            spans = [
                (doc.mentions[i].start, doc.mentions[i].end)
                for i in edit.locate_mentions(doc) or ()
            ]
        if spans:
            found[edit.id] = edit.kind, spans[0]
        added.update(spans)
    return found


def apply_corrections(
    source: Source, changes: Sequence[tuple[str, Span]], names_only: bool
) -> Source:
    """The source with mentions added and removed. A new mention has no label, so labels go."""
    doc, last = get_document(source), {span: kind for kind, span in changes}
    kept = [m for m in doc.mentions if last.pop((m.start, m.end), "") != "remove"]
    if new := [[span] for span, kind in last.items() if kind == "add"]:
        if isinstance(source, Puzzle) or doc.table is not None:
            raise ValueError("a puzzle or a table takes no new mention")
        source = doc = Document(doc.tokens, [*(m.spans for m in kept), *new], name=doc.name)
        kept = list(doc.mentions)
    chosen = [m.index for m in kept if not names_only or m.kind in ("proper", "record")]
    if len(chosen) == len(doc.mentions):
        return source
    if not isinstance(source, Puzzle):
        return doc.select(chosen)
    evidence = {name: np.asarray(rows)[chosen] for name, rows in source.evidence.items()}
    weights = source.weights[np.ix_(chosen, chosen)]
    return replace(source, document=doc.select(chosen), weights=weights, evidence=evidence)


@lru_cache(maxsize=32)
def _align_words(before: Words, now: Words) -> dict[int, int]:
    """Where each word has moved to. One that is being retyped keeps its index."""
    matcher, indices = SequenceMatcher(None, before, now, autojunk=False), dict[int, int]()
    shared = sum(block.size for block in matcher.get_matching_blocks())
    for kind, a, stop, b, end in matcher.get_opcodes():
        if kind == "equal" or stop - a == end - b == 1:
            indices |= zip(range(a, stop), range(b, end), strict=True)
    return indices if shared >= MIN_OVERLAP * min(len(before), len(now)) else {}


def _compute_overlap(a: Span, b: Span) -> float:
    return (min(a[1], b[1]) - max(a[0], b[0])) / (max(a[1], b[1]) - min(a[0], b[0]))
