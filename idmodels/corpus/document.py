"""A document and its mentions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from importlib import import_module
from itertools import accumulate
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import normalize

from idmodels._display import Showable
from idmodels._names import create_name_error
from idmodels.corpus import parser
from idmodels.corpus.heads import find_head, find_kind
from idmodels.corpus.tokens import Parse, Span, Token, join_tokens, list_spellings, tokenize_around
from idmodels.partition import Partition, create_partition

if TYPE_CHECKING:
    import pandas as pd

Extent = tuple[Span, ...]  # the runs of tokens in a mention: one, unless it is discontinuous


class Mention:
    """A phrase that refers to something, or a row of a table. `Document.mentions` creates them.

    Parameters
    ----------
    document, index
        It is ``document.mentions[index]``.
    spans
        Its runs of tokens.

    Attributes
    ----------
    document, index
        It is ``document.mentions[index]``.
    start, end
        Its tokens in the document; the end is exclusive.
    spans
        ``((start, end),)``, or several runs of tokens if the mention is discontinuous.

    Examples
    --------
    >>> from idmodels import Document
    >>> mention = Document.from_markup("She met [the mayor of Leeds].").mentions[0]
    >>> mention.kind, mention.start, mention.end, mention.document.tokens[mention.head].text
    ('nominal', 2, 6, 'mayor')
    """

    def __init__(self, document: "Document", index: int, spans: Extent) -> None:
        self.document, self.index, self.spans = document, index, spans
        self.start, self.end = spans[0][0], spans[-1][1]

    @cached_property
    def positions(self) -> tuple[int, ...]:
        """The index of each of its tokens in the document."""
        return tuple([i for start, end in self.spans for i in range(start, end)])

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        """Its tokens."""
        return sum((self.document.tokens[start:end] for start, end in self.spans), ())

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The text of each token."""
        return tuple([token.text for token in self.tokens])

    @cached_property
    def text(self) -> str:
        """The phrase as written, on one line; for a row, its cells."""
        if self.document.table is not None:
            return self.document.describe_row(self.index)
        runs = (join_tokens(self.document.tokens[start:end]) for start, end in self.spans)
        return " ".join(" ".join(runs).split())

    @property
    def characters(self) -> Span:
        """Where it starts and ends in ``document.text``. Not for a row of a table."""
        starts, end = self.document._text.starts, self.end
        while starts[end] == starts[end - 1]:  # inside a contraction
            end += 1
        return starts[self.start], starts[end] - len(self.document.tokens[end - 1].space_after)

    @property
    def fields(self) -> dict[str, Any]:
        """A row's cells by column name. A phrase has none."""
        return {name: cells[self.index] for name, cells in self.document._columns.items()}

    @property
    def item(self) -> Any:
        """The object that `Document.from_items` was given; for a row of a table, its `fields`."""
        return self.document.get_item(self.index)

    @property
    def sentence(self) -> int:
        """The number of the sentence in which it starts."""
        return self.tokens[0].sentence if self.tokens else 0

    @cached_property
    def head(self) -> int:
        """The index in the document of its head word: in a person's name, the last word."""
        if self.document.table is not None or len(self.positions) == 1:
            return self.start
        return find_head(self.positions, self.document.tokens, self.document.parse)

    @property
    def declared_head(self) -> int | None:
        """The index of the head word that its CorefUD file gives it, if any."""
        return self.document.origin.heads.get(self.spans) if self.document.origin else None

    @cached_property
    def kind(self) -> str:
        """One of "proper", "nominal" and "pronoun", or "record" for a row. Always computed."""
        if self.document.table is not None:
            return "record"
        return find_kind(self.positions, self.head, self.document.tokens, self.document.tags)

    def __repr__(self) -> str:
        return f"Mention({self.index}, {self.text!r}, {self.kind})"


class Origin(NamedTuple):
    """The part of a file that a document was read from. It is written back into this."""

    format: str
    name: str
    text: str
    file: int  # the same for all the documents of one file
    marked: bool = False  # True if the file starts with a byte-order mark
    fields: str = ""  # CorefUD's global.Entity
    heads: Mapping[Extent, int] = {}


class _Tokens(tuple[Token, ...]):
    """The tokens of a document. Another document over the same tokens has the same origin."""

    origin: Origin | None = None


class _Text:
    """Tokens and their syntax, shared by a document and the selections made from it."""

    def __init__(self, tokens: tuple[Token, ...]) -> None:
        self.tokens = tokens

    @cached_property
    def starts(self) -> list[int]:
        return list(accumulate(map(len, list_spellings(self.tokens)), initial=0))

    @cached_property
    def analysis(self) -> parser.Analysis:
        return parser.analyze_tokens(self.tokens)

    @cached_property
    def tags(self) -> tuple[str, ...]:
        return tuple([t.tag or self.analysis.parse.tags[i] for i, t in enumerate(self.tokens)])

    @cached_property
    def parse(self) -> Parse:
        if all(token.parent is None for token in self.tokens):
            return self.analysis.parse._replace(tags=self.tags)
        parents = tuple([-1 if token.parent is None else token.parent for token in self.tokens])
        return Parse(self.tags, parents, tuple([token.relation or "dep" for token in self.tokens]))


class Document(Showable):
    """A text with its mentions, or a table whose rows are the mentions.

    Make one with `from_markup`, `from_text`, `from_table`, `from_items` or `idmodels.read`.

    Parameters
    ----------
    tokens
        The words of the text.
    spans
        For each mention, its runs of tokens: ``[(start, end)]``. Mentions are sorted by start,
        longer first. One that is given twice keeps its first label.
    labels
        For each mention or row, any name for its entity, or None if that is unknown. Without
        them, `gold` is None.
    name
        What files and reports call the document.
    table
        The fields of the records, in place of `tokens` and `spans`.

    Examples
    --------
    >>> from idmodels import Document
    >>> doc = Document.from_markup("[Mr. Powell|1] spoke. [Powell|1] said that [she|2] agreed.")
    >>> [(mention.text, mention.kind) for mention in doc.mentions]
    [('Mr. Powell', 'proper'), ('Powell', 'proper'), ('she', 'pronoun')]
    >>> doc.gold
    Partition({0, 1}, {2})
    """

    encoding = "utf-8"  # of its file
    kinds: Mapping[str, str] = MappingProxyType({})  # of a table's columns: see `with_kinds`
    second_source: int | None = None  # of two tables matched one to one, the second's first row
    points: Any = None  # of two-dimensional items, an array with a row for each
    true_parameters: Mapping[str, float] = {}  # of a simulated document, the values drawn
    true_distributions: Mapping[Any, Mapping[Any, float]] = {}  # and its columns' distributions

    def __init__(
        self,
        tokens: Iterable[Token] = (),
        spans: Iterable[Iterable[Span]] = (),
        labels: Iterable[Hashable] | None = None,
        name: str = "document",
        table: "pd.DataFrame | None" = None,
    ) -> None:
        self.name, self.table = name, table
        if not isinstance(tokens, _Tokens):
            tokens = _Tokens([t if t.text.isascii() else _normalize_token(t) for t in tokens])
        self.tokens = tokens
        self._text = _Text(self.tokens)
        self.gold = None if labels is None else create_partition(labels)
        if table is not None:
            self._extents: Sequence[Extent] = _list_row_extents(len(table))
            self._check_size(self.gold)
            return
        self._extents = [merge_spans(runs, len(self.tokens)) for runs in spans]
        self._check_size(self.gold)
        first = {extent: i for i, extent in reversed(list(enumerate(self._extents)))}
        self._extents = sorted(first, key=lambda runs: (runs[0][0], -runs[-1][1], runs))
        if self.gold is not None:
            self.gold = self.gold.restrict(first[extent] for extent in self._extents)

    @staticmethod
    def from_markup(markup: str, name: str = "document") -> "Document":
        """Read ``[mention|entity]`` brackets, which may nest. The labels may all be left out.

        Parameters
        ----------
        markup
            Text with a bracket around each mention.
        name
            What files and reports call the document.

        Returns
        -------
        Document
            Its `gold` is None if no bracket has a label.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_markup("[Ann|1] hid [her|1] key.").gold
        Partition({0, 1})
        """
        return _import_reader("markup").parse_one(markup, name)

    @staticmethod
    def from_text(text: str, name: str = "document") -> "Document":
        """Find the names, noun phrases and pronouns in English prose.

        Parameters
        ----------
        text
            Plain English text.
        name
            What files and reports call the document.

        Returns
        -------
        Document
            The text with its mentions, unlabelled.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_text("Ada Byron sold her horse.").to_markup()
        '[Ada Byron] sold [[her] horse].'
        """
        return _import_reader("finder").from_text(text, name)

    @staticmethod
    def from_string(text: str, name: str = "document") -> "Document":
        """Read `text` as markup if its brackets mark mentions, and else as prose.

        Parameters
        ----------
        text
            Markup or plain English text.
        name
            What files and reports call the document.

        Returns
        -------
        Document
            The text with its marked mentions, or with those found.

        Examples
        --------
        >>> from idmodels import Document
        >>> [m.text for m in Document.from_string("[Ann|1] hid [her|1] key.").mentions]
        ['Ann', 'her']
        """
        return _import_reader("markup").parse_string(text, name)

    @staticmethod
    def from_spans(
        text: str,
        spans: Iterable[Span],
        labels: Iterable[Hashable] | None = None,
        name: str = "document",
    ) -> "Document":
        """Take the mentions to be ``text[start:end]``, for each start and end in `spans`.

        Parameters
        ----------
        text
            The plain text.
        spans
            Each mention's first character and exclusive end.
        labels
            Each mention's entity label, or None if that is unknown.
        name
            What files and reports call the document.

        Returns
        -------
        Document
            The text with those mentions.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_spans("Ann hid her key.", [(0, 3), (8, 11)], "aa").to_markup()
        '[Ann|1] hid [her|1] key.'
        """
        tokens, runs = tokenize_around(text, list(spans))
        return Document(tokens, ([run] for run in runs), labels, name)

    @staticmethod
    def from_table(
        frame: "pd.DataFrame", label: str | None = None, name: str = "table"
    ) -> "Document":
        """Treat each row as a mention. The column `label`, if given, names the true entities.

        Parameters
        ----------
        frame
            One record in each row.
        label
            The column of true entities. It is never a feature.
        name
            What files and reports call the document.

        Returns
        -------
        Document
            A table, with a mention for each row.

        Examples
        --------
        >>> from idmodels import Document
        >>> import pandas as pd
        >>> Document.from_table(pd.DataFrame({"name": ["Ann", "Anne"], "id": [7, 7]}), label="id")
        Document('table', 2 records, 1 entities)
        """
        return _import_reader("tables").create_table(frame, label=label, name=name)

    @staticmethod
    def from_items(
        items: Iterable[Any], labels: Iterable[Hashable] | None = None, name: str = "items"
    ) -> "Document":
        """Treat each of `items` as a mention: the rows of an array, or any objects.

        Parameters
        ----------
        items
            An array or a list. A template reads one as ``mention.item``.
        labels
            Each mention's entity label, or None if that is unknown.
        name
            What files and reports call the document.

        Returns
        -------
        Document
            A table, with a column for each coordinate or field of the items.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_items([(0.5, 2.0), (9.0, 1.0)]).mentions[1].item
        (9.0, 1.0)
        """
        return _import_reader("items").Items(items, labels, name)

    def get_item(self, index: int) -> Any:
        """Return ``mentions[index].item``."""
        if self.table is None:
            raise AttributeError(f"{self.name} is a text, whose mentions have no item")
        return self.mentions[index].fields

    def describe_row(self, index: int) -> str:
        """Return the cells of a table's row on one line."""
        cells = (cells[index] for cells in self._columns.values())
        return ", ".join(str(cell) for cell in cells if cell not in ("", None))

    def get_cells(self, column: Hashable) -> list[Any]:
        """Return the cells of a table's `column`, with None for a blank."""
        if str(column) not in self._columns:
            raise create_name_error("column", str(column), self._columns)
        return [
            None if isinstance(c, str) and not c.strip() else c for c in self._columns[str(column)]
        ]

    def to_markup(self) -> str:
        """Return the text with its mentions in brackets, as `from_markup` reads it.

        Returns
        -------
        str
            Each bracket has its entity's number, if the document is labelled.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_markup("[Ann|a] hid [her|a] key.").to_markup()
        '[Ann|1] hid [her|1] key.'
        """
        return _import_reader("markup").render_document(self)

    @cached_property
    def mentions(self) -> tuple[Mention, ...]:
        """In order of start, longer first."""
        return tuple([Mention(self, i, extent) for i, extent in enumerate(self._extents)])

    @property
    def origin(self) -> Origin | None:
        """The lines of a corpus that it was read from, if any."""
        return self.tokens.origin

    @origin.setter
    def origin(self, origin: Origin) -> None:
        self.tokens.origin = origin

    @property
    def text(self) -> str:
        """The plain text; for a table, one line a row."""
        if self.table is not None:
            return "\n".join(mention.text for mention in self.mentions)
        return join_tokens(self.tokens)

    @property
    def tags(self) -> tuple[str, ...]:
        """The Penn tag of each token: the file's, or else the parser's."""
        return self._text.tags

    @property
    def parse(self) -> Parse:
        """The `tags`, `parents` and `relations` of the tokens: the file's, or else the parser's.

        >>> Document.from_text("Ann sold it.").parse.relations
        ('nsubj', 'root', 'obj', 'punct')
        """
        return self._text.parse

    def select(self, indices: Iterable[int]) -> "Document":
        """Return the same document with only some mentions, in document order.

        Parameters
        ----------
        indices
            The mentions to keep.

        Returns
        -------
        Document
            A copy, whose mentions are numbered from 0.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_markup("[Ann] hid [her] key.").select([1]).to_markup()
        'Ann hid [her] key.'
        """
        everything = range(len(self._extents))
        try:
            chosen = sorted({everything[i] for i in indices})
        except IndexError:
            raise ValueError(f"{self.name} has only {len(everything)} mentions") from None
        other = self._copy_with_labels(None if self.gold is None else self.gold.restrict(chosen))
        if self.table is None:
            other._extents = [self._extents[i] for i in chosen]
        else:
            other.table, other._extents = self.table.iloc[chosen], _list_row_extents(len(chosen))
        return other

    def proper(self) -> "Document":
        """Return the same document with its proper mentions only. A table keeps every row.

        Returns
        -------
        Document
            A copy, whose mentions are numbered from 0.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_markup("[Ann] hid [her] key.").proper().to_markup()
        '[Ann] hid her key.'
        """
        return self.select(m.index for m in self.mentions if m.kind in ("proper", "record"))

    def with_entities(self, partition: Partition | Iterable[Hashable] | None) -> "Document":
        """Return a copy whose `gold` is `partition`: the way to write a prediction to a file.

        Parameters
        ----------
        partition
            A `Partition`, or a label for each mention, where None is unknown.

        Returns
        -------
        Document
            The same text and mentions.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_markup("[Ann] hid [her] key.").with_entities([0, 0]).to_markup()
        '[Ann|1] hid [her|1] key.'
        """
        partition = None if partition is None else create_partition(partition)
        self._check_size(partition)
        return self._copy_with_labels(partition)

    def with_kinds(self, kinds: Mapping[str, str]) -> "Document":
        """Return a copy of a table that states the kinds of some columns.

        The kinds are name, model number, birth date, identifier, email, phone, code, text, date,
        number, note, serial and ignore. Those of the other columns are guessed.

        Parameters
        ----------
        kinds
            From a column's name to its kind.

        Returns
        -------
        Document
            The same table.

        Examples
        --------
        >>> from idmodels import Document
        >>> Document.from_items([{"name": "Ann", "ref": "A1"}]).with_kinds({"ref": "ignore"}).kinds
        {'ref': 'ignore'}
        """
        if self.table is None or not isinstance(kinds, Mapping):
            raise ValueError("kinds are for a table, and map its columns' names to their kinds")
        other = self._copy_with_labels(self.gold)
        other.kinds = {**self.kinds, **kinds}
        return other

    def _copy_with_labels(self, gold: Partition | None) -> "Document":
        other = copy(self)
        other.gold = gold
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Copies and pickles leave out what is cached."""
        return {key: value for key, value in vars(self).items() if key not in _CACHED}

    def _check_size(self, partition: Partition | None) -> None:
        if partition is not None and len(partition) != len(self._extents):
            raise ValueError(
                f"{self.name} has {len(self._extents)} mentions, but {len(partition)} labels"
            )

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        if self.table is None:
            return {}
        cells = self.table.astype(object).where(self.table.notna(), None)
        return {str(name): column.tolist() for name, column in cells.items()}

    def __repr__(self) -> str:
        size = f"{len(self._extents)} {'mentions' if self.table is None else 'records'}"
        entities = "unlabelled" if self.gold is None else f"{len(self.gold.clusters)} entities"
        if self.gold and self.gold.unknown:
            count = len(self.gold.unknown)
            entities = f"{len(self.gold.clusters) - count} entities, {count} unlabelled"
        return f"Document({self.name!r}, {size}, {entities})"


_CACHED = ("mentions", "_columns")


def _import_reader(name: str) -> Any:
    """A module that builds documents, and so cannot be imported before this one."""
    return import_module(f"idmodels.corpus.{name}")


def _normalize_token(token: Token) -> Token:
    """Return `token` in Unicode's NFC form, so that equal words compare equal."""
    return token._replace(text=normalize("NFC", token.text))


def _list_row_extents(n: int) -> list[Extent]:
    return [((i, i + 1),) for i in range(n)]


def merge_spans(spans: Iterable[Span], length: int) -> Extent:
    """The spans in order, with those that touch merged."""
    runs: list[Span] = []
    for start, end in sorted(spans):
        if not 0 <= start < end <= length:
            raise ValueError(f"the span ({start}, {end}) is empty or outside the {length} tokens")
        if runs and start <= runs[-1][1]:
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        else:
            runs.append((start, end))
    if not runs:
        raise ValueError("a mention needs at least one span of tokens")
    return tuple(runs)
