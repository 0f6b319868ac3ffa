"""From a command's arguments to documents and models, with every check made before the work."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import idmodels as idm
from idmodels.cli.console import print_note

if TYPE_CHECKING:
    from idmodels.corpus import Document
    from idmodels.models import System

MIN_CHECKED_BYTES = 100_000  # a shorter text is parsed in about a second
ESTIMATE_MARGIN = 1.1  # for the error of estimating a number of mentions from a sample


def read_unresolved(
    path: Path, label: str | None, encoding: str | None, sheet: str | None, systems: Sequence[str]
) -> list[Document]:
    """The documents at `path`, for the named `systems`. Mentions that are not marked are found."""
    _check_length(path, encoding, systems)
    return [
        idm.corpus.with_found_mentions(doc) if doc.table is None and not doc.mentions else doc
        for doc in _read_documents(path, label, encoding, sheet)
    ]


def _check_length(path: Path, encoding: str | None, systems: Sequence[str]) -> None:
    """Refuse prose with too many mentions for one of `systems`, without parsing all of it."""
    from idmodels.corpus import finder, formats

    if not path.is_file() or path.stat().st_size < MIN_CHECKED_BYTES:
        return
    if not (text := formats.read_prose(path, encoding)):
        return
    estimate = finder.estimate_mention_count(text)
    for system in map(load_system, systems):
        if estimate > ESTIMATE_MARGIN * system.limits["text"]:
            raise ValueError(
                f"{system.name} takes up to {system.limits['text']:,} mentions, and {path} "
                f"has about {round(estimate, -3):,}; split the text"
            )


def read_table(path: Path, label: str | None, encoding: str | None) -> Any:
    """The one table at `path`."""
    docs = _read_documents(path, label, encoding, None)
    if len(docs) > 1 or docs[0].table is None:
        raise ValueError(f"{path} is not one table")
    return docs[0]


def read_labelled(
    path: Path, label: str | None, encoding: str | None = None, sheet: str | None = None
) -> list[Document]:
    """The documents at `path`, which must say who is who."""
    docs = _read_documents(path, label, encoding, sheet)
    for doc in docs:
        if doc.gold is None and doc.table is not None:
            raise ValueError(f"{path}: name the column of true entities with --label COLUMN")
        if doc.gold is None and doc.mentions:
            raise ValueError(f"{path}: {doc.name} has no entity labels, as in [Ann|1] ... [she|1]")
    return [doc if doc.gold is not None else doc.with_entities([]) for doc in docs]


def read_response(path: Path, label: str | None, encoding: str | None) -> list[Document]:
    """A system's answers. In a table they are in the column "entity", or else in `label`."""
    docs = idm.read(path, encoding=encoding)
    if docs[0].table is None or docs[0].gold is not None:
        return docs
    return read_labelled(
        path, "entity" if label is None or "entity" in docs[0].table else label, encoding
    )


def select_document(docs: Sequence[Document], which: str | None) -> Document:
    """The document with this name or number. Default: the first."""
    if which is None:
        if len(docs) > 1:
            print_note(f"note: this is the first of {len(docs)} documents; choose with --document")
        return docs[0]
    choices = {str(k): doc for k, doc in enumerate(docs, 1)} | {d.name: d for d in reversed(docs)}
    if which not in choices:
        raise ValueError(
            f"there is no document {which!r}; give a number from 1 to {len(docs)}, "
            f"or a name such as {docs[0].name!r}"
        )
    return choices[which]


def load_system(name: str, encoder: str | None = None) -> System:
    """A pretrained model by its name, or a saved one by its path."""
    models = idm.models.MODELS
    if name in models:
        return models[name].pretrained(encoder)
    if encoder:
        raise ValueError("--encoder goes with a model's name; a weights file says what it uses")
    if not os.path.exists(name):
        raise ValueError(f"{name!r} is neither a weights file nor one of {', '.join(models)}")
    return idm.load(name)


def select_variant(is_requested: bool, source: str | None) -> str | None:
    """The name of the feature set that --encoder and --encoder-from ask for."""
    if source:
        return f"encoder:{os.path.abspath(source) if os.path.isdir(source) else source}"
    return "encoder" if is_requested else None


def check_columns(system: System, doc: Document) -> None:
    """Refuse a table that lacks a column on which the weights were trained."""
    if doc.table is not None:
        named = (
            re.fullmatch(r"(?:field|column) (?:numbers in )?(.*): .*", w) for w in system.weights_
        )
        learned = {match[1] for match in named if match}
        if missing := sorted(learned - {column.lower() for column in doc.table}):
            raise ValueError(
                f"the weights were trained on the columns {missing}, which {doc.name} lacks; "
                "rename its columns, or train without those"
            )


def check_entity_type(entity_type: str, system: System, lists_entities: bool) -> None:
    """Refuse a --type that is unknown, that `system` does not infer, or that filters nothing."""
    from idmodels.features.text.attributes import DOMAINS

    if entity_type not in DOMAINS["type"]:
        raise ValueError(f"--type is one of {', '.join(DOMAINS['type'])}, not {entity_type!r}")
    if not lists_entities:
        raise ValueError("--type filters a text's entities, printed or in a .csv, .tsv or .xlsx")
    sample = idm.Document.from_markup("[Ann] left.")
    if "type" not in [attribute.name for attribute in system.inputs(sample).attributes]:
        raise ValueError(
            f"--type requires antecedent, model1 or model2; {system.name} has no types"
        )


def check_output(
    output: Path | None, used: Iterable[Path | str | None], docs: Sequence[Document] = ()
) -> None:
    """Refuse an output that cannot be written, cannot hold `docs`, or is a file in use."""
    from idmodels.corpus.overwriting import check_replaceable

    if output is None:
        return
    if output.is_dir():
        raise ValueError(f"{output} is a directory; name a file to write")
    if not output.absolute().parent.is_dir():
        raise ValueError(f"{output} cannot be written: there is no directory {output.parent}")
    target = Path(os.path.realpath(output))
    for path in (Path(os.path.realpath(path)) for path in used if path):
        exists = target.exists() and path.exists()
        if target == path or (exists and (target.samefile(path) or path in target.parents)):
            raise ValueError(f"{output} is in use by this command; write to another file")
    if docs:
        idm.corpus.formats.check_writable(docs, output)
    check_replaceable(output)


def _read_documents(
    path: Path, label: str | None, encoding: str | None, sheet: str | None
) -> list[Document]:
    docs = idm.read(path, label, encoding, sheet)
    if label is not None and docs[0].table is None:
        raise ValueError(f"{path} is text, and --label names a column of a table")
    return docs
