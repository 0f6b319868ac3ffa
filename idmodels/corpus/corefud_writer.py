"""Writing CorefUD: entities go into a document's own CoNLL-U lines, or into lines made for it."""

import re
import warnings
from collections.abc import Iterator, Sequence

from idmodels.corpus import conllu
from idmodels.corpus.brackets import (
    Mark,
    check_round_trip,
    list_brackets,
    list_clusters,
    split_brackets,
)
from idmodels.corpus.corefud import FIELDS, NAME, NEWDOC, Source, get_entity_value, split_columns
from idmodels.corpus.document import Document, Mention
from idmodels.corpus.files import detect_line_end, join_lines
from idmodels.corpus.rewriting import (
    are_from_one_file,
    iterate_unused_numbers,
    join_documents,
    split_lines,
)

_ENTITY_FIELDS = ("etype", "entity", "identity")  # fields on which its mentions must agree
_LINKS = ("Bridge", "SplitAnte")


def render_documents(documents: Sequence[Document]) -> str:
    """The text of a file. An entity keeps its id if it keeps its mentions and the id is free."""
    sources = list(_iterate_sources(documents))
    numbers = iterate_unused_numbers(
        (id_ for source in sources for id_ in source.brackets.labels), first=1
    )
    owners: dict[str, int] = {}  # the file that each id came from
    texts, declared, dropped, is_name_optional = [], "", 0, are_from_one_file(documents)
    for k, (doc, source) in enumerate(zip(documents, sources, strict=True)):
        own = source.find_entity_ids(doc)
        if doc.origin and "GRP" not in source.field_names:  # GRP counts within a document
            file = doc.origin.file
            own = [id_ if id_ and owners.setdefault(id_, file) == file else None for id_ in own]
        fields = source.fields
        if not source.has_only_ids(own):
            fields = fields or FIELDS
            _write_entities(doc, source, own, numbers)
            dropped += _drop_links(source, set(own))
        new_fields = "" if fields == declared else fields
        texts.append(_add_comments(doc, source, new_fields, k == 0 and is_name_optional))
        declared = fields or declared
    if dropped:
        warnings.warn(
            f"left out {dropped:,} Bridge or SplitAnte link{'s' * (dropped > 1)} to entities that "
            "have changed",
            stacklevel=2,
        )
    return join_documents(documents, texts, NAME, gap=2)


def _iterate_sources(documents: Sequence[Document]) -> Iterator[Source]:
    sentence_ids: set[str] = set()
    for doc in documents:
        if doc.origin and doc.origin.format == NAME:
            yield Source(split_lines(doc.origin.text), doc.origin.fields)
        else:
            yield Source([f"{line}\n" for line in conllu.iterate_lines(doc, sentence_ids)], "")


def _add_comments(doc: Document, source: Source, fields: str, is_name_optional: bool) -> str:
    """The text, with the name and the fields of the document if the lines do not give them."""
    comments, newdoc = [], f"# newdoc id = {join_lines(doc.name)}"
    renamed = doc.origin is not None and doc.name != doc.origin.name
    named, declares = source.find_line(NEWDOC), source.find_line(r"#\s*global\.Entity")
    if named is None and (renamed or not is_name_optional):
        comments.append(newdoc)
    elif named is not None and renamed:
        source.lines[named] = newdoc + detect_line_end(source.lines[named])
    if declares is None and fields:
        comments.append(f"# global.Entity = {fields}")
    first = source.find_line(r"(?!#\s*global\.columns).") if named is None else named + 1
    return source.render_text(doc, source.rows[0] if first is None else first, comments)


def _write_entities(
    doc: Document, source: Source, own: list[str | None], numbers: Iterator[int]
) -> None:
    by_token = list_brackets(doc)
    if any(mark.parts > 1 for token_marks in by_token.values() for mark in token_marks):
        check_round_trip(doc, by_token)
    prefix = "" if "GRP" in source.field_names else "e"
    fields: dict[int, list[str]] = {}
    for cluster, id_ in zip(list_clusters(doc), own, strict=True):
        given = [_get_mention_fields(doc.mentions[i], source) for i in cluster]
        shared = {source.field_names[source.id_field]: id_ or f"{prefix}{next(numbers)}"}
        for name in () if id_ else _ENTITY_FIELDS:
            agreed = {values.get(name, "") for values in given}
            shared[name] = agreed.pop() if len(agreed) == 1 else ""
        for i, values in zip(cluster, given, strict=True):
            fields[i] = [(values | shared).get(name, "") for name in source.field_names]

    def format_mark(mark: Mark) -> str:
        values = list(fields[mark.mention])
        values[source.id_field] += f"[{mark.part}/{mark.parts}]" * (mark.parts > 1)
        return mark.format_bracket(
            "-".join(values).rstrip("-") if mark.opens else values[source.id_field]
        )

    for token, row in enumerate(source.rows):
        if token in by_token or "Entity" in source.lines[row]:
            misc = split_columns(source.lines[row].strip())[9]
            old = get_entity_value(misc)
            new = [format_mark(mark) for mark in by_token.get(token, ())]
            if sorted(map("".join, split_brackets(old, row) if old else ())) != sorted(new):
                source.replace_last(row, misc, _set_item(misc, "Entity", "".join(new)))


def _get_mention_fields(mention: Mention, source: Source) -> dict[str, str]:
    """The fields that a mention had in the source. A new one has only its head."""
    if mention.spans in source.mentions:
        return source.get_fields(mention.spans)
    head = mention.head  # UD's head of a name is its first word, so follow its parents
    for _ in mention.positions:
        parent = mention.document.parse.parents[head]
        head = parent if parent in mention.positions else head
    return {"head": str(source.list_nodes(mention.spans).index(source.nodes[head]) + 1)}


def _drop_links(source: Source, kept: set[str | None]) -> int:
    """Take out the links that name an entity which is gone, and count them."""
    dropped = 0
    for row in source.rows:
        for key in (key for key in _LINKS if f"{key}=" in source.lines[row]):
            misc = split_columns(source.lines[row].strip())[9]
            links = [
                link
                for item in re.findall(rf"(?:^|\|){key}=([^|]*)", misc)
                for link in item.split(",")
            ]
            ends = [link.partition(":")[0].split("<") for link in links]
            broken = [ids for ids in ends if not kept.issuperset(ids)]
            incomplete = {ids[-1] for ids in broken if key == "SplitAnte"}  # it needs all its parts
            remaining = [
                link
                for link, ids in zip(links, ends, strict=True)
                if ids not in broken and ids[-1] not in incomplete
            ]
            if remaining != links:
                source.replace_last(row, misc, _set_item(misc, key, ",".join(remaining)))
                dropped += len(links) - len(remaining)
    return dropped


def _set_item(misc: str, key: str, value: str) -> str:
    """A MISC cell with one item changed, added in order, or for no `value` taken out.

    >>> _set_item("Bridge=e1<e2|SpaceAfter=No", "Entity", "(e2)")
    'Bridge=e1<e2|Entity=(e2)|SpaceAfter=No'
    """
    items = [] if misc == "_" else misc.split("|")
    keys = [item.partition("=")[0].strip() for item in items]
    at = keys.index(key) if key in keys else sum(other.lower() < key.lower() for other in keys)
    items = [item for item, other in zip(items, keys, strict=True) if other != key]
    items[at:at] = [f"{key}={value}"] if value else []
    return "|".join(items) or "_"
