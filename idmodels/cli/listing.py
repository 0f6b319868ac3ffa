"""Resolved documents, laid out for reading or as a table of entities."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from idmodels.cli.console import format_count

if TYPE_CHECKING:
    import pandas as pd

    from idmodels.corpus import Document
    from idmodels.inference import Posterior

MAX_LISTED_MENTIONS = 8  # of an entity, beyond which each distinct text is listed with its count


def format_summary(docs: Sequence[Document]) -> str:
    """Return the numbers of mentions or rows, and of entities."""
    found = [doc.gold for doc in docs if doc.gold is not None]
    mentions = format_count(sum(map(len, found)), "mention" if docs[0].table is None else "row")
    entities = format_count(
        sum(len(partition.clusters) for partition in found), "entity", "entities"
    )
    return f"{mentions}, {entities}"


def select_entities(posterior: Posterior, entity_type: str | None) -> list[int]:
    """Return the indices of the entities of `entity_type`, or of all, by decreasing size."""
    sizes = [*map(len, posterior.partition.clusters)]
    order = sorted(range(len(sizes)), key=lambda entity: -sizes[entity])
    if entity_type is None:
        return order
    types = posterior.entities["type"].tolist()
    return [entity for entity in order if types[entity] == entity_type]


def format_entities(doc: Document, entities: Sequence[int] | None = None) -> str:
    """Return a line for each of `entities`, with its mentions. Default: all, in order.

    >>> import idmodels as idm
    >>> print(format_entities(idm.Document.from_markup("[Ann|1] hid [[her|1] key|2].", "tale")))
    tale: 3 mentions, 2 entities
        0  Ann | her
        1  her key
    """
    assert doc.gold is not None
    lines, clusters = [f"{doc.name}: {format_summary([doc])}"], doc.gold.clusters
    for entity in range(len(clusters)) if entities is None else entities:
        texts = [" ".join(doc.mentions[i].text.split()) for i in clusters[entity]]
        if doc.table is not None:
            rows = (f"row {i + 1}: {text}" for i, text in zip(clusters[entity], texts, strict=True))
            lines.append(f"{entity:5}  " + "\n       ".join(rows))
            continue
        if len(texts) > MAX_LISTED_MENTIONS:
            texts = [text + f" ({n})" * (n > 1) for text, n in Counter(texts).most_common()]
        lines.append(f"{entity:5}  {' | '.join(texts)}")
    return "\n".join(lines)


def build_entity_table(doc: Document, posterior: Posterior, entities: list[int]) -> pd.DataFrame:
    """Return the records of `entities`, with text or a number in each cell."""
    table = posterior.entities.iloc[entities].drop(columns="mentions").reset_index().round(3)
    table.insert(0, "document", doc.name)
    return table.assign(aliases=[" | ".join(names) for names in table.get("aliases", ())])
