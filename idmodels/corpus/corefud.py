"""Reading CorefUD and GUM: CoNLL-U with ``Entity=`` brackets in the last column."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from unicodedata import normalize

from idmodels.corpus.brackets import UNLABELLED, split_brackets
from idmodels.corpus.document import Document, Extent, Origin
from idmodels.corpus.files import BYTE_ORDER_MARK, FormatError
from idmodels.corpus.finder import with_found_mentions
from idmodels.corpus.rewriting import Lines, split_lines
from idmodels.corpus.tokens import Token

NAME = "CorefUD"
FIELDS = "eid-etype-head-other"
NEWDOC = r"\ufeff?#\s*newdoc(?: id)?\s*(?:=|$)"
COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_OTHER_ANNOTATION = re.compile(r"[\t|](ClusterId|Coref\w*|entity)=")
_ID = re.compile(r"(\d+)(?:([-.])(\d+))?")
_PART = re.compile(r"(.+)\[(\d+)/(\d+)\]")
_PENN = re.compile(
    r"CC|CD|DT|EX|FW|IN|JJ[RS]?|LS|MD|NNP?S?|PDT|POS|PRP\$?|RB[RS]?|RP|SYM|TO|UH|VB[DGNPZ]?"
    r"|WDT|WP\$?|WRB|-[LR]RB-|HYPH|NFP|ADD|AFX|GW|[.,:$#]|``|''"
)
_PENN_OF_UNIVERSAL = {
    "PROPN": "NNP", "NOUN": "NN", "PRON": "PRP", "VERB": "VB", "AUX": "VB", "ADJ": "JJ",
    "ADV": "RB", "ADP": "IN", "SCONJ": "IN", "CCONJ": "CC", "DET": "DT", "NUM": "CD",
    "PART": "RP", "INTJ": "UH", "PUNCT": ",", "SYM": "SYM", "X": "FW",
}  # fmt: skip

Row = tuple[int, list[str]]  # a line's index in the document, and its ten columns


def parse_documents(text: str, name: str = "document") -> list[Document]:
    """The documents of a file. `name` serves where there is no ``# newdoc id``.

    Plain CoNLL-U, with no word of entities, gets the mentions that the finder sees in it.
    """
    lines, documents, fields = split_lines(text.removeprefix(BYTE_ORDER_MARK)), [], ""
    for k, (start, end) in enumerate(_iterate_sections(lines), 1):
        source = Source(lines[start:end], fields, start + 1)
        if source.name is None and not source.tokens:
            continue
        title = source.name or (name if source.name is None else f"{name}_{k}")
        fields = source.fields
        labels = source.brackets.labels if source.labelled else None
        doc = Document(source.tokens, source.brackets.spans, labels, title)
        own = "".join(source.lines)
        doc.origin = Origin(
            NAME, title, own, hash(text), text[0] == BYTE_ORDER_MARK, fields, source.find_heads()
        )
        documents.append(doc)
    if fields or any(doc.mentions for doc in documents):
        return documents
    if other := _OTHER_ANNOTATION.search(text):
        cause = f"entities are given as {other[1]}=, but CorefUD 1 has them as Entity= brackets"
        raise FormatError(cause, text.count("\n", 0, other.start()) + 1)
    return [with_found_mentions(doc) for doc in documents]


def _iterate_sections(lines: list[str]) -> Iterator[tuple[int, int]]:
    """The lines of each document. It starts with the comments around its ``# newdoc``."""
    start = comments = 0
    begun = named = False  # `named`: the current comments have a newdoc
    for k, line in enumerate(lines):
        if "newdoc" in line and re.match(NEWDOC, line.strip()):
            if begun:
                yield start, (start := k if named else comments)
            begun = named = True
        elif "#" not in line[:2]:
            begun, named, comments = begun or not line.isspace(), False, k + 1
    yield start, len(lines)


def split_columns(line: str, number: int = 0) -> list[str]:
    """The ten cells of a word's line."""
    cells = line.split("\t") if "\t" in line else line.split(None, 9)
    cells = [cell.strip() for cell in cells] if " " in line else cells
    if len(cells) != 10:
        raise FormatError(f"CoNLL-U has 10 columns, but this line has {len(cells)}", number)
    if not cells[1]:
        raise FormatError("the word in the second column is missing", number)
    return cells


class Source(Lines):
    """Reads one document, a sentence at a time. `fields` is the global.Entity above it."""

    def __init__(self, lines: list[str], fields: str, first: int = 1) -> None:
        super().__init__(lines)
        self.name: str | None = None
        self.tokens: list[Token] = []
        self.nodes: list[int] = []  # each token's number, if every empty node is counted
        self.first, self.speaker, self._nodes = first, "", 0
        self.guessed: list[int] = []  # columns that we filled only for the validator
        self._declare_fields(fields, first)
        sentence: list[Row] = []
        for row, line in enumerate([*lines, ""]):
            line = line.replace(BYTE_ORDER_MARK, "").strip()
            if line[:1] == "#":
                self._read_comment(line, first + row)
            elif line:
                sentence.append((row, split_columns(line, first + row)))
            elif sentence:
                self._read_sentence(sentence)
                sentence, self.speaker = [], ""
        self.brackets.check_closed()

    def _declare_fields(self, fields: str, line: int) -> None:
        self.fields, self.field_names = fields, (fields or FIELDS).split("-")
        ids = [k for k, field in enumerate(self.field_names) if field in ("eid", "GRP")]
        if not ids:
            raise FormatError("global.Entity names neither an 'eid' nor a 'GRP' field", line)
        self.id_field = ids[0]

    def _read_comment(self, line: str, number: int) -> None:
        key, _, value = (part.strip() for part in line[1:].partition("="))
        if key in ("newdoc", "newdoc id"):
            self.name = value
        elif key == "global.Entity":
            self._declare_fields(value, number)
        elif key == "speaker":
            self.speaker = value
        elif key in ("newpar", "newpar id") and self.tokens:
            self.tokens[-1] = self.tokens[-1]._replace(space_after="\n\n")
        elif key == "guessed":
            self.guessed = [k for k, column in enumerate(COLUMNS) if column in value.split()]
        elif line == UNLABELLED:
            self.labelled = False

    def _read_sentence(self, rows: list[Row]) -> None:
        words, contractions = self._split_rows(rows)
        sentence = self.tokens[-1].sentence + 1 if self.tokens else 0
        index = {cells[0]: len(self.tokens) + k for k, (_, cells) in enumerate(words)} | {"0": -1}
        for row, cells in words:
            for k in self.guessed:
                cells[k] = "_"
            id_, word, lemma, universal, tag, _, head, relation, _, misc = cells
            if head != "_" and head not in index:
                cause = f"the head {head!r} is not a word of this sentence"
                raise FormatError(cause, self.first + row)
            if "Entity" in misc:
                self._read_brackets(misc, self.first + row)
            token = Token(
                word,
                sentence,
                "" if "SpaceAfter=No" in misc else " ",
                None if lemma == "_" else lemma,
                tag if _PENN.fullmatch(tag) else _PENN_OF_UNIVERSAL.get(universal),
                index.get(head),
                None if relation == "_" else relation,
                self.speaker or None,
                int(id_.partition(".")[2] or 0),
            )
            self.tokens.append(token)
            self.rows.append(row)
        for row, cells in contractions:
            first, last = (index.get(id_, -1) for id_ in cells[0].split("-"))
            if not 0 <= first <= last:
                raise FormatError(f"the sentence has no words {cells[0]}", self.first + row)
            self._join_contraction(
                first, last, cells[1], "" if "SpaceAfter=No" in cells[9] else " "
            )

    def _split_rows(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        """The rows that are tokens, and those like 3-4.

        An empty node is a token only where a mention starts or ends on it.
        """
        words: list[Row] = []
        contractions: list[Row] = []
        for row, cells in rows:
            match = None if cells[0].isdecimal() else _ID.fullmatch(cells[0])
            if not (match or cells[0].isdecimal()):
                cause = f"expected a word number like 3, 3-4 or 3.1, not {cells[0]!r}"
                raise FormatError(cause, self.first + row)
            if match and match[2] == "-":
                if "Entity=" in cells[9]:
                    cause = f"Entity= belongs on the words, not on the row {cells[0]}"
                    raise FormatError(cause, self.first + row)
                contractions.append((row, cells))
                continue
            if not match or "Entity=" in cells[9]:
                words.append((row, cells))
                self.nodes.append(self._nodes)
            self._nodes += 1
        return words, contractions

    def _join_contraction(self, first: int, last: int, written: str, space: str) -> None:
        """Write "do" and "n't" together; note that "de" and "le" are written "du"."""
        words = self.tokens[first : last + 1]
        plain = "".join(word.text for word in words) == written
        for i, word in enumerate(words, first):
            self.tokens[i] = word._replace(space_after=space if i == last else "" if plain else " ")
        if not plain:
            contraction = (normalize("NFC", written), len(words))
            self.tokens[first] = self.tokens[first]._replace(contraction=contraction)

    def _read_brackets(self, misc: str, line: int) -> None:
        value = get_entity_value(misc)
        for opens, content, closes in split_brackets(value, line) if value else ():
            fields = content.split("-")
            entity, part, parts = fields[self.id_field if self.id_field < len(fields) else 0], 1, 1
            if match := _PART.fullmatch(entity):
                entity, part, parts = match[1], int(match[2]), int(match[3])
            if opens:
                self.brackets.open_span(entity, len(self.tokens), line, part, parts, content)
            if closes:
                self.brackets.close_span(entity, len(self.tokens), line, part, parts)

    def get_fields(self, extent: Extent) -> dict[str, str]:
        """The fields of a mention in these lines, by name."""
        content = self.brackets.contents[self.mentions[extent]]
        return dict(zip(self.field_names, content.split("-"), strict=False))

    def list_nodes(self, extent: Extent) -> list[int]:
        """The nodes of a mention, among which the field "head" counts from 1."""
        return [n for a, b in extent for n in range(self.nodes[a], self.nodes[b - 1] + 1)]

    def find_heads(self) -> dict[Extent, int]:
        """The token that each mention declares to be its head."""
        heads = {}
        for extent in self.mentions if "head" in self.field_names else ():
            head, nodes = self.get_fields(extent).get("head", ""), self.list_nodes(extent)
            if head.isdecimal() and 0 < int(head) <= len(nodes):
                heads[extent] = bisect_right(self.nodes, nodes[int(head) - 1]) - 1
        return heads


def get_entity_value(misc: str) -> str:
    """The brackets in a MISC cell."""
    items = (item.partition("=") for item in misc.split("|"))
    return "".join(value.strip() for key, _, value in items if key.strip() == "Entity")
