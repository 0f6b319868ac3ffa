"""Writing a document into the lines that it was read from, with only its entities changed."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count

from idmodels.corpus.brackets import UNLABELLED, Brackets, list_clusters
from idmodels.corpus.document import Document, Extent, merge_spans
from idmodels.corpus.files import BYTE_ORDER_MARK, detect_line_end


def split_lines(text: str) -> list[str]:
    """The lines of a text, each with its own end."""
    return io.StringIO(text, newline="").readlines()


class Lines:
    """The lines of one document, and where its tokens and mentions are in them."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.rows: list[int] = []  # the line of each token
        self.brackets = Brackets()
        self.labelled = True

    @cached_property
    def mentions(self) -> dict[Extent, int]:
        """The number in `brackets` of each mention. One that is given twice is its first."""
        extents = [merge_spans(spans, len(self.rows)) for spans in self.brackets.spans]
        return {extent: k for k, extent in reversed(list(enumerate(extents)))}

    @cached_property
    def entities(self) -> dict[frozenset[Extent], str]:
        """The id of each entity, by its mentions."""
        members = defaultdict(list)
        for extent, k in self.mentions.items():
            members[self.brackets.labels[k]].append(extent)
        return {frozenset(extents): label for label, extents in members.items()}

    def find_entity_ids(self, doc: Document) -> list[str | None]:
        """For each entity of `doc`, its id in these lines, if they give it the same mentions."""
        groups = (
            frozenset(doc.mentions[i].spans for i in cluster) for cluster in list_clusters(doc)
        )
        return [self.entities.get(group) for group in groups]

    def has_only_ids(self, ids: Sequence[str | None]) -> bool:
        """Return True if `ids` are those of all the entities in the lines, and of no other."""
        return None not in ids and len(ids) == len(self.entities)

    def replace_last(self, row: int, old: str, new: str) -> None:
        """Change the last cell of a line."""
        line = self.lines[row]
        end = len(line.rstrip())
        self.lines[row] = line[: end - len(old)] + new + line[end:]

    def find_line(self, pattern: str) -> int | None:
        """The first line above the tokens that starts with `pattern`."""
        header_lines = self.lines[: self.rows[0]] if self.rows else self.lines
        return next(
            (k for k, line in enumerate(header_lines) if re.match(pattern, line.strip())), None
        )

    def render_text(self, doc: Document, index: int, comments: Iterable[str]) -> str:
        """The lines, with `comments` before line `index`, and a comment if `doc` has no labels."""
        lines, end = list(self.lines), detect_line_end(self.lines[0])
        unlabelled = [UNLABELLED] * (doc.gold is None and self.labelled)
        lines[index:index] = [comment + end for comment in [*comments, *unlabelled]]
        if doc.gold is not None and not self.labelled:
            lines = [line for line in lines if line.strip() != UNLABELLED]
        return "".join(lines)


def iterate_unused_numbers(ids: Iterable[str], first: int) -> Iterator[int]:
    """Numbers above any with which one of the ids ends."""
    used = (int(match[0]) + 1 for id_ in ids if (match := re.search(r"\d{1,18}$", id_)))
    return count(max(used, default=first))


def are_from_one_file(documents: Sequence[Document]) -> bool:
    """Return True if all `documents` came from one file. Otherwise each needs a name line."""
    return len({doc.origin and doc.origin.file for doc in documents}) == 1


def join_documents(
    documents: Sequence[Document], texts: Sequence[str], format_: str, gap: int
) -> str:
    """One text after another, each but the last ending in at least `gap` line ends."""
    first = documents[0].origin
    parts = [BYTE_ORDER_MARK] if first and first.marked and first.format == format_ else []
    for text in texts[:-1]:
        tail = text[len(text.rstrip()) :]
        parts += [text, detect_line_end(text) * (gap - len(re.findall(r"\r\n?|\n", tail)))]
    return "".join([*parts, texts[-1]])
