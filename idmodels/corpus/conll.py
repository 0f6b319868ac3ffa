"""The CoNLL-2012 format of OntoNotes and LitBank: one token a line, entities in the last column.

GUM's and OntoGUM's files have only three columns: a number, the word and the entities.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from idmodels.corpus.brackets import UNLABELLED, Mark, list_brackets, split_brackets
from idmodels.corpus.document import Document, Origin
from idmodels.corpus.files import BYTE_ORDER_MARK, FormatError, detect_line_end, join_lines
from idmodels.corpus.rewriting import (
    Lines,
    are_from_one_file,
    iterate_unused_numbers,
    join_documents,
    split_lines,
)
from idmodels.corpus.tokens import Token, infer_spaces, list_sentence_spans, number_sentences

NAME = "CoNLL-2012"
_BEGIN = re.compile(r"#\s*begin document\s*")
_END = re.compile(r"#\s*end document")
_NAME_AND_PART = re.compile(r"\((.*)\)\s*;?\s*(?:part\s+(\d+))?")
_NUMBERED = re.compile(r"\(\d|\d\)")
_TYPED = re.compile(r"[a-z]+-(\d+)(?:-.*)?")  # GUM's "place-7-Leeds"
_BLANK = frozenset(["-", "_", "*", ""])
_PADDING = [""] * 6


def parse_documents(text: str, name: str = "document") -> list[Document]:
    """The documents of a file. Part 2 of "news" is named "news_part2"; part 0 is just "news"."""
    lines, documents = split_lines(text.removeprefix(BYTE_ORDER_MARK)), []
    sections = list(_iterate_sections(lines))
    for k, (start, end) in enumerate(sections, 1):
        source = _Source(lines[start:end], start + 1)
        title = _parse_name(source.header) or (name if len(sections) == 1 else f"{name}_{k}")
        labels = source.brackets.labels if source.labelled else None
        doc = Document(source.iterate_tokens(), source.brackets.spans, labels, title)
        doc.origin = Origin(
            NAME, title, "".join(source.lines), hash(text), text[0] == BYTE_ORDER_MARK
        )
        documents.append(doc)
    return documents


def _iterate_sections(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The lines of each document, with the comments above it and the blank lines below."""
    start = end = began = 0
    for number, line in enumerate(lines, 1):
        if began and "#" not in line:
            continue
        line = line.replace(BYTE_ORDER_MARK, "").strip()
        if _BEGIN.match(line):
            if began:
                break
            if end:
                yield start, end
            start, began = end, number
        elif began and _END.match(line):
            began, end = 0, number
        elif not began and line and line[0] != "#":
            raise FormatError("expected '#begin document (name)', as in CoNLL-2012", number)
        elif not line and 0 < end == number - 1:
            end = number
    if began:
        raise FormatError("this document has no '#end document'; is the file cut short?", began)
    if end:
        yield start, len(lines)


def _parse_name(header: str) -> str:
    title = _BEGIN.sub("", header, count=1)
    match = _NAME_AND_PART.fullmatch(title)
    if not match:
        return title
    return f"{match[1]}_part{int(match[2])}" if int(match[2] or 0) else match[1]


class _Source(Lines):
    def __init__(self, lines: list[str], first: int = 1) -> None:
        super().__init__(lines)
        self.cells: list[list[str]] = []
        self.sentences: list[int] = []
        sentence = 0
        for row, line in enumerate(lines):
            line = line.replace(BYTE_ORDER_MARK, "").rstrip("\r\n")
            if not (stripped := line.strip()):
                sentence = self.sentences[-1] + 1 if self.sentences else 0
            elif stripped[0] != "#":
                cells = _split_columns(line, first + row, len(self.cells[0]) if self.cells else 0)
                if cells[-1] not in _BLANK:
                    self._read_brackets(cells[-1], first + row)
                self.rows.append(row)
                self.cells.append(cells)
                self.sentences.append(sentence)
            elif _BEGIN.match(stripped):
                self.header, self.header_row = stripped, row
            elif stripped == UNLABELLED:
                self.labelled = False
        self.brackets.check_closed()
        self.short = bool(self.cells) and len(self.cells[0]) == 3

    def _read_brackets(self, cell: str, line: int) -> None:
        for opens, content, closes in split_brackets(cell, line):
            entity = match[1] if (match := _TYPED.fullmatch(content)) else content
            if opens:
                self.brackets.open_span(entity, len(self.rows), line, content=content)
            if closes:
                self.brackets.close_span(entity, len(self.rows), line)

    def iterate_tokens(self) -> Iterator[Token]:
        words = [cells[1 if self.short else 3] for cells in self.cells]
        spaces = infer_spaces(words)
        if not self.short:
            return map(_create_token, self.cells, self.sentences, spaces)
        sentences = self.sentences if self.sentences[-1] else number_sentences(words, spaces)
        return map(Token, words, sentences, spaces)


def _split_columns(line: str, number: int, column_count: int) -> list[str]:
    """The cells of a token's line. The last holds the entities, and may be empty."""
    cells = line.strip().split("\t")
    if " " in line or "" in cells:
        cells = [cell.strip() for cell in cells]
        if len(cells) == 3 and cells[0].isdigit():
            cells[1] = cells[1] or "_"  # OntoGUM leaves out a word that is a bar
        if not all(cells[:4]) or " " in cells[0] + cells[-1] or len(cells) in (2, 4):
            cells = line.split()
    if column_count in (0, 3) and len(cells) in (2, 3) and cells[0].isdigit():
        return [*cells, ""][:3]
    if column_count == 3:
        raise FormatError("expected three columns, as above: number, word, entities", number)
    if len(cells) < 4 or not cells[2].isdigit():
        raise FormatError(
            "expected the columns: document, part, number, word, ..., entities", number
        )
    last_is_empty = line.endswith("\t") and not _NUMBERED.search(cells[-1])
    return [*cells, ""] if last_is_empty or len(cells) == 4 else cells


def _create_token(cells: list[str], sentence: int, space: str) -> Token:
    known = [*cells[:-1], *_PADDING]
    tag, lemma, speaker = known[4], known[6], known[9]
    return Token(
        cells[3],
        sentence,
        space,
        _parse_cell(lemma),
        _parse_cell(tag),
        speaker=_parse_cell(speaker),
    )


def _parse_cell(cell: str) -> str | None:
    return None if cell in _BLANK else cell


def render_documents(documents: Sequence[Document]) -> str:
    """The text of a file. A document that came from such a file keeps its lines."""
    is_name_optional = are_from_one_file(documents)
    texts = [
        _rewrite_document(doc, doc.origin, is_name_optional)
        if doc.origin and doc.origin.format == NAME
        else "".join(f"{line}\n" for line in _iterate_lines(doc))
        for doc in documents
    ]
    return join_documents(documents, texts, NAME, gap=1)


def _rewrite_document(doc: Document, origin: Origin, is_name_optional: bool) -> str:
    source = _Source(split_lines(origin.text))
    own = source.find_entity_ids(doc)
    if not source.has_only_ids(own):
        _write_entities(doc, source, own)
    # The reference scorer pairs documents by their whole first line.
    if doc.name != origin.name or not (_parse_name(source.header) or is_name_optional):
        source.lines[source.header_row] = _format_header(doc) + detect_line_end(origin.text)
    return source.render_text(doc, source.header_row + 1, [])


def _write_entities(doc: Document, source: _Source, own: list[str | None]) -> None:
    numbers = iterate_unused_numbers(source.brackets.labels, first=0)
    new_ids = [None if id_ else str(next(numbers)) for id_ in own]
    blanks = Counter(cells[-1] for cells in source.cells if cells[-1] in _BLANK)
    blank = max(blanks, key=blanks.__getitem__, default="-")
    by_token = _list_continuous_brackets(doc)

    def format_mark(mark: Mark) -> str:
        spans = doc.mentions[mark.mention].spans
        return mark.format_bracket(
            new_ids[mark.entity] or source.brackets.contents[source.mentions[spans]]
        )

    for token, (row, cells) in enumerate(zip(source.rows, source.cells, strict=True)):
        old = [] if cells[-1] in _BLANK else ["".join(b) for b in split_brackets(cells[-1], row)]
        new = [format_mark(mark) for mark in by_token.get(token, ())]
        if sorted(old) == sorted(new):
            continue
        cell = ("" if source.short else "|").join(new) or blank
        if cells[-1]:
            source.replace_last(row, cells[-1], cell)
        else:
            body = source.lines[row].rstrip("\r\n")
            gap = "" if body[-1] in "\t " else "\t" if "\t" in body else " "
            source.lines[row] = body + gap + cell + source.lines[row][len(body) :]


def _split_name(doc: Document) -> tuple[str, int]:
    match = re.fullmatch(r"(.+)_part([1-9]\d*)", join_lines(doc.name))
    return (match[1], int(match[2])) if match else (join_lines(doc.name), 0)


def _format_header(doc: Document) -> str:
    return "#begin document ({}); part {:03}".format(*_split_name(doc))


def _iterate_lines(doc: Document) -> Iterator[str]:
    name, part = _split_name(doc)
    yield _format_header(doc)
    if doc.gold is None:
        yield UNLABELLED
    by_token, prefix = (
        _list_continuous_brackets(doc),
        f"{name.replace(' ', '_').lstrip('#') or '-'}\t{part}",
    )
    for start, end in list_sentence_spans(doc.tokens):
        for i, token in enumerate(doc.tokens[start:end]):
            cell = (
                "|".join([m.format_bracket(str(m.entity)) for m in by_token.get(start + i, ())])
                or "-"
            )
            word, tag, lemma = join_lines(token.text), token.tag or "-", token.lemma or "-"
            speaker = join_lines(token.speaker).replace(" ", "_") if token.speaker else "-"
            yield f"{prefix}\t{i}\t{word}\t{tag}\t*\t{lemma}\t-\t-\t{speaker}\t*\t{cell}"
        yield ""
    yield "#end document"


def _list_continuous_brackets(doc: Document) -> dict[int, list[Mark]]:
    by_token = list_brackets(doc)
    for mark in (
        mark for token_marks in by_token.values() for mark in token_marks if mark.parts > 1
    ):
        raise FormatError(
            f"CoNLL-2012 cannot hold {doc.mentions[mark.mention].text!r} in {doc.name}, which "
            "has a gap or crosses a mention of its entity; write .conllu, .jsonl or .txt"
        )
    return by_token
