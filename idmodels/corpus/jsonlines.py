"""JSON lines, as e2e-coref, fastcoref and PreCo use them: one document a line.

With ``sentences`` or ``tokens``, a span is its first and last token. With only ``text``, it is
a range of characters. With ``subtoken_map`` it counts word pieces, and in PreCo's
``mention_clusters`` it is a sentence, a start and an exclusive end.

Two extensions keep round trips lossless: a discontinuous mention lists
several spans in a row, and an unlabelled document has ``mentions`` in place of ``clusters``.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from idmodels.corpus import pieces
from idmodels.corpus.document import Document, Mention, Origin
from idmodels.corpus.files import FormatError, normalize_text
from idmodels.corpus.finder import with_found_mentions
from idmodels.corpus.tokens import (
    Span,
    Token,
    infer_spaces,
    list_sentence_spans,
    number_sentences,
    tokenize_around,
)
from idmodels.partition import Partition

NAME = "JSON lines"
_SPACE = re.compile(r"\s*")
_CLUSTER_KEYS = ("clusters", "predicted_clusters", "mention_clusters")
_CLUSTER_KEY_PATTERN = re.compile(r"cluster|coref|chain|mention", re.IGNORECASE)


def parse_documents(text: str, name: str = "document") -> list[Document]:
    """The documents of a file. Those with no ``doc_key`` are named after `name`."""
    records = list(_iterate_records(normalize_text(text)))
    documents = []
    for k, (line, record) in enumerate(records, 1):
        try:
            documents.append(_create_document(record, name if len(records) == 1 else f"{name}_{k}"))
        except ValueError as error:
            raise FormatError(str(error), line) from None
    return documents


def _iterate_records(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line. Indented objects and a list of objects serve too."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (following := end + len(_match_space(text, end))) < len(text):
        line, start = line + text.count("\n", start, following), following
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise FormatError(f"not valid JSON ({error.msg})", error.lineno) from None
        except RecursionError:
            raise FormatError("the JSON is nested too deeply", line) from None
        for record in value if isinstance(value, list) else [value]:
            yield line, record


def _create_document(record: Any, name: str) -> Document:
    if not isinstance(record, dict) or not record.keys() & {"sentences", "tokens", "text"}:
        raise ValueError("expected an object with 'sentences', 'tokens' or 'text'")
    name = str(record.get("doc_key", record.get("id", name) if _is_preco(record) else name))
    key = _find_cluster_key(record)
    groups = record[key] if key else [record.get("mentions") or []]
    if not _is_nested(groups, int, 3):
        raise ValueError(f"'{key or 'mentions'}' must be lists of spans, each of whole numbers")
    mentions = [offsets for group in groups for offsets in group]
    if _has_units(record):
        units = _Units.from_record(record)
        tokens, spans = units.tokens, [units.parse_offsets(offsets) for offsets in mentions]
    else:
        tokens, spans = _tokenize_text(record["text"], mentions)
    labels = [k for k, group in enumerate(groups) for _ in group] if key else None
    doc = Document(tokens, spans, labels, name)
    doc.origin = Origin(NAME, name, json.dumps(record), 0)
    return doc if key or "mentions" in record else with_found_mentions(doc)


def _is_preco(record: dict[str, Any]) -> bool:
    return "mention_clusters" in record


def _has_units(record: dict[str, Any]) -> bool:
    return bool(record.keys() & {"sentences", "tokens"}) or _is_preco(record)


def _find_cluster_key(record: dict[str, Any]) -> str | None:
    """Return the key of the entities. Raise ValueError if they are in an unknown form."""
    given = [key for key in _CLUSTER_KEYS if record.get(key) is not None]
    if len(given) > 1 and record[given[0]]:
        raise ValueError(f"there are both {given[0]!r} and {given[1]!r}; keep only one")
    for key, value in () if given or "mentions" in record else record.items():
        if _CLUSTER_KEY_PATTERN.search(key) and value and isinstance(value, list | dict):
            raise ValueError(
                f"entities are read from 'clusters', not from {key!r}; rename it if it has that "
                "form, or delete it to have the mentions found"
            )
    return given[-1] if given else None


def _is_nested(value: Any, leaf: type, depth: int) -> bool:
    """Return True if `value` is a list of `leaf`, nested `depth` deep."""
    if not isinstance(value, list):
        return False
    if depth == 1:
        return set(map(type, value)) <= {leaf}
    return all(_is_nested(item, leaf, depth - 1) for item in value)


def _parse_spans(offsets: list[int], inclusive: int, length: int, unit: str) -> list[Span]:
    spans = [(a, b + inclusive) for a, b in zip(offsets[::2], offsets[1::2], strict=False)]
    if not spans or len(offsets) % 2 or not all(0 <= a < b <= length for a, b in spans):
        raise ValueError(f"{offsets} is not a span of the document's {length} {unit}")
    return spans


def _tokenize_text(text: Any, mentions: list[list[int]]) -> tuple[list[Token], list[list[Span]]]:
    if not isinstance(text, str):
        raise ValueError("'text' must be a string")
    ranges = [_parse_spans(offsets, 0, len(text), "characters") for offsets in mentions]
    tokens, runs = tokenize_around(text, [span for spans in ranges for span in spans])
    following = iter(runs)
    return tokens, [[next(following) for _ in spans] for spans in ranges]


class _Units(NamedTuple):
    """The items of ``sentences``, which are words or word pieces, and the tokens that they make."""

    tokens: list[Token]
    firsts: list[int]  # the first unit of each token
    lasts: list[int]
    starts: list[int]  # the first unit of each list in ``sentences``, and the number of units
    by_sentence: bool  # True if spans are given as in PreCo

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "_Units":
        lists: Any = record.get("sentences", record.get("tokens"))
        lists = [lists] if _is_nested(lists, str, 1) and "tokens" in record else lists
        if not _is_nested(lists, str, 2):
            raise ValueError("'sentences' must be lists of words, and 'tokens' a list of words")
        units = [unit for sentence in lists for unit in sentence]
        starts = [0, *accumulate(map(len, lists))]
        sentences: list[int] | None = [k for k, own in enumerate(lists) for _ in own]
        if "subtoken_map" in record or pieces.are_pieces(units):
            words, word_pieces = _join_pieces(record, units)
            sentences = _read_piece_map(record, "sentence_map", len(units))
        else:  # PreCo has a sentence of one space between paragraphs
            breaks = {starts[k] for k, sentence in enumerate(lists) if sentence == [" "]}
            word_pieces = [[k] for k in range(len(units)) if k not in breaks]
            words = [units[k] for (k,) in word_pieces]
            sentences = None if "sentences" not in record and len(lists) == 1 else sentences
        words = [word.strip() or "_" for word in words]
        firsts, lasts = [own[0] for own in word_pieces], [own[-1] for own in word_pieces]
        spaces = _find_spaces(record.get("text"), words) or infer_spaces(words)
        numbers = (
            number_sentences(words, spaces)
            if sentences is None
            else Partition(sentences[k] for k in firsts).labels
        )
        speakers = _read_speakers(record.get("speakers"), len(units))
        tokens = [
            Token(word, number, space, speaker=speakers[k])
            for word, number, space, k in zip(words, numbers, spaces, firsts, strict=True)
        ]
        return cls(tokens, firsts, lasts, starts, _is_preco(record))

    def parse_offsets(self, offsets: list[int]) -> list[Span]:
        """The tokens of a mention, from its offsets."""
        if self.by_sentence:
            k, start, end = offsets if len(offsets) == 3 else (-1, 0, 0)
            if not (0 <= k < len(self.starts) - 1 and 0 <= start < end <= self._count_units(k)):
                raise ValueError(f"{offsets} is not a sentence with a start and an end in it")
            offsets = [self.starts[k] + start, self.starts[k] + end - 1]
        return [
            (bisect_right(self.lasts, start - 1), bisect_right(self.firsts, end - 1))
            for start, end in _parse_spans(offsets, 1, self.starts[-1], "tokens")
        ]

    def format_offsets(self, mention: Mention) -> list[int]:
        """The inverse of `parse_offsets`."""
        ends = [offset for a, b in mention.spans for offset in (self.firsts[a], self.lasts[b - 1])]
        if not self.by_sentence:
            return ends
        k = bisect_right(self.starts, ends[0]) - 1
        if len(ends) > 2 or ends[1] >= self.starts[k + 1]:
            raise FormatError(f"PreCo cannot hold {mention.text!r}; write .conllu or .txt")
        return [k, ends[0] - self.starts[k], ends[1] + 1 - self.starts[k]]

    def _count_units(self, sentence: int) -> int:
        return self.starts[sentence + 1] - self.starts[sentence]


def _join_pieces(record: dict[str, Any], units: list[str]) -> tuple[list[str], list[list[int]]]:
    """The words, and the pieces of each. ``tokens`` may have them as they were before cutting."""
    words = pieces.group_pieces(units, _read_piece_map(record, "subtoken_map", len(units)))
    word_pieces, whole = list(words.values()), record.get("tokens", [])
    if "sentences" in record and _is_nested(whole, str, 1) and list(words) == [*range(len(whole))]:
        return whole, word_pieces
    return pieces.decode_words(units, word_pieces), word_pieces


def _read_piece_map(record: dict[str, Any], key: str, count: int) -> list[int] | None:
    numbers = record.get(key)
    if numbers is not None and not (
        _is_nested(numbers, int, 1) and len(numbers) == count and numbers == sorted(numbers)
    ):
        raise ValueError(f"{key!r} must have a number for each of the {count} pieces, in order")
    return numbers


def _read_speakers(given: Any, count: int) -> list[str | None]:
    rows = given if isinstance(given, list) else []
    flat = [name for row in rows for name in (row if isinstance(row, list) else [row])]
    if flat and len(flat) != count:
        raise ValueError(f"there are {count} words, but {len(flat)} 'speakers'")
    return [None if name in (None, "", "-", "_") else str(name) for name in flat] or [None] * count


def _find_spaces(text: Any, words: list[str]) -> list[str] | None:
    """The space after each word, if `text` consists of these words."""
    if not isinstance(text, str):
        return None
    spaces, offset = [], len(_match_space(text, 0))
    for word in words:
        if not text.startswith(word, offset):
            return None
        spaces.append(_match_space(text, offset + len(word)))
        offset += len(word) + len(spaces[-1])
    return spaces


def _match_space(text: str, offset: int) -> str:
    match = _SPACE.match(text, offset)
    return match[0] if match else ""


def render_documents(documents: Sequence[Document]) -> str:
    """The text of a .jsonl file."""
    return "".join(json.dumps(_create_record(doc), ensure_ascii=False) + "\n" for doc in documents)


def render_list(documents: Sequence[Document]) -> str:
    """The text of a .json file."""
    return json.dumps([_create_record(doc) for doc in documents], ensure_ascii=False) + "\n"


def _create_record(doc: Document) -> dict[str, Any]:
    """The record that `doc` came from, with its own kind of offsets, or else a new one."""
    own = json.loads(doc.origin.text) if doc.origin and doc.origin.format == NAME else {}
    # Other keys that speak of mentions, such as the words of each, would no longer be true.
    record = {key: value for key, value in own.items() if not _CLUSTER_KEY_PATTERN.search(key)}
    if _has_units(own):
        units = _Units.from_record(own)
        units = units._replace(by_sentence=units.by_sentence and doc.gold is not None)
        spans = [units.format_offsets(mention) for mention in doc.mentions]
    else:
        sentences = [doc.tokens[start:end] for start, end in list_sentence_spans(doc.tokens)]
        spans = [
            [offset for start, end in m.spans for offset in (start, end - 1)] for m in doc.mentions
        ]
        record = {"doc_key": doc.name, "text": doc.text} | record
        record["sentences"] = [[token.text for token in sentence] for sentence in sentences]
        record["speakers"] = [[token.speaker or "-" for token in s] for s in sentences]
    if not _is_preco(own) or doc.gold is None or str(own.get("id")) != doc.name:
        record["doc_key"] = doc.name
    if doc.gold is None:
        return record | {"mentions": spans}
    key = "mention_clusters" if _is_preco(own) else "clusters"
    return record | {key: [[spans[i] for i in cluster] for cluster in doc.gold.clusters]}
