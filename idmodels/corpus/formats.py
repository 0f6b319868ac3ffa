"""Reading and writing, with the format chosen by the file's extension."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from idmodels.corpus import conll, corefud, corefud_writer, delimited, finder, jsonlines, markup
from idmodels.corpus.document import Document
from idmodels.corpus.files import (
    FormatError,
    PathLike,
    attach_error_path,
    encode_text,
    normalize_text,
    read_raw_text,
    write_atomically,
)
from idmodels.corpus.overwriting import check_replaceable

if TYPE_CHECKING:
    import pandas as pd


class _Format(NamedTuple):
    name: str
    parse: Callable[[str, str], list[Document]]
    render: Callable[[Sequence[Document]], str]
    only_utf8: bool = False  # by its standard


def _parse_text(text: str, name: str) -> list[Document]:
    text = normalize_text(text)
    return (
        markup.parse_all(text, name) if markup.is_markup(text) else [finder.from_text(text, name)]
    )


_TEXT = _Format("text", _parse_text, markup.render_all)
_JSON = _Format(
    jsonlines.NAME, jsonlines.parse_documents, jsonlines.render_documents, only_utf8=True
)
_FORMATS = {
    ".txt": _TEXT,
    ".md": _TEXT,
    ".conll": _Format(conll.NAME, conll.parse_documents, conll.render_documents),
    ".conllu": _Format(
        corefud.NAME, corefud.parse_documents, corefud_writer.render_documents, only_utf8=True
    ),
    ".jsonl": _JSON,
    ".jsonlines": _JSON,
    ".json": _JSON._replace(render=jsonlines.render_list),
}
TABLE_EXTENSIONS = (".csv", ".tsv", ".xlsx")
_KNOWN = ", ".join([*_FORMATS, *TABLE_EXTENSIONS])
_NO_FORMAT = f"the extension names no format; use one of {_KNOWN}"
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")
_SAMPLE_LENGTH = 200_000  # characters that are enough to tell a format
_SIGNATURES = {
    ".conll": re.compile(r"\s*+(?:#.*+\s++)*?#\s*begin document"),
    ".conllu": re.compile(r"\s*+(?:#.*+\s++)*+[01](?:[-.]\d+)?(?:\t[^\t\n]+){9}$", re.MULTILINE),
    ".jsonl": re.compile(r'\s*+(?:\[\s*)?\{\s*"\w+"\s*:'),
}
_NOT_A_DOCUMENT = re.compile(r"readme|licen[cs]e|copying|notice", re.IGNORECASE)


def read(
    path: PathLike, label: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> list[Document]:
    """Read the documents in a file, or in a directory and its subdirectories.

    Parameters
    ----------
    path
        Prose or markup (.txt, .md), CoNLL-2012 (.conll), CorefUD (.conllu), JSON lines
        (.jsonl, .jsonlines, .json) or a table (.csv, .tsv, .xlsx, or .txt with tabs).
    label
        For a table, the column that names the true entities.
    encoding
        The code page, such as "cp1252" or "utf-16". Default: UTF-8.
    sheet
        The name of a workbook's sheet. Default: the first that holds a table.

    Returns
    -------
    list of Document
        In the order of the file, or of the files' names.

    Raises
    ------
    FormatError
        A ValueError that gives the file, the line and the cause.

    Examples
    --------
    >>> import idmodels as idm
    >>> import idmodels as idm, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     idm.write(idm.story(), f"{directory}/story.conll")
    ...     idm.read(f"{directory}/story.conll")
    [Document('hospital', 14 mentions, 3 entities)]
    """
    path, encoding = _validate_path(path), encoding or "utf-8"
    if path.is_dir():
        return _drop_tables(
            [d for file in _list_files(path) for d in read(file, label, encoding, sheet)]
        )
    with attach_error_path(path):
        extension = _get_extension(path)
        if extension in _OTHER_WORKBOOKS:
            raise FormatError(f"{extension} cannot be read; save it as .xlsx or .csv")
        if sheet is not None and extension != ".xlsx":
            raise FormatError("only an .xlsx file has sheets")
        if extension not in TABLE_EXTENSIONS:
            text = read_raw_text(path, encoding)
            start = normalize_text(text[:_SAMPLE_LENGTH])
            kind = _detect_format(start, extension)
            if extension != ".txt" or markup.HEADER.search(start) or not delimited.is_table(start):
                documents = kind.parse(text, path.stem)
                if not documents:
                    raise FormatError("the file holds no document")
                for doc in documents:
                    doc.encoding = encoding
                return documents
        return [_import_tables().read_table(path, label, encoding, sheet)]


def read_prose(path: Path, encoding: str | None = None) -> str:
    """Return the file's text if `read` would take it for plain prose, and else ""."""
    if _FORMATS.get(_get_extension(path)) is not _TEXT:
        return ""
    text = normalize_text(read_raw_text(path, encoding or "utf-8"))
    return "" if markup.is_markup(text) or delimited.is_table(text[:_SAMPLE_LENGTH]) else text


def write(
    documents: "Document | Iterable[Document] | pd.DataFrame",
    path: PathLike,
    encoding: str | None = None,
) -> None:
    """Write documents with their `gold` entities. A failure leaves an existing file untouched.

    Parameters
    ----------
    documents
        One or several, or a DataFrame to write as it is. For a prediction, pass
        ``doc.with_entities(partition)``.
    path
        The file. Its extension chooses the format, as in `read`.
    encoding
        Default: the one that they were read in, and for CorefUD and JSON, UTF-8.

    Examples
    --------
    >>> from idmodels import Document, read, write
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as path:
    ...     write(Document.from_markup("[Ann|1] hid [her|1] key.", "key"), f"{path}/a.conllu")
    ...     read(path)
    [Document('key', 2 mentions, 1 entities)]
    """
    path = _validate_path(path)
    check_replaceable(path)
    with attach_error_path(path):
        if hasattr(documents, "columns"):
            _check_holds_table(_get_extension(path))
            return _import_tables().write_frame(documents, path, encoding)
        documents = _validate_documents(documents)
        check_writable(documents, path)
        if documents[0].table is not None:
            return _import_tables().write_table(documents[0], path, encoding)
        kind, own = _FORMATS[_get_extension(path)], {doc.encoding for doc in documents}
        encoding = encoding or ("utf-8" if kind.only_utf8 or len(own) > 1 else own.pop())
        write_atomically(path, encode_text(kind.render(documents), encoding))


def check_writable(documents: Sequence[Document], path: PathLike) -> None:
    """Raise FormatError unless the extension names a format that can hold these documents."""
    extension, tables = _get_extension(Path(path)), sum(doc.table is not None for doc in documents)
    with attach_error_path(path):
        if extension not in (*_FORMATS, *TABLE_EXTENSIONS):
            raise FormatError(_NO_FORMAT)
        if not documents:
            raise FormatError("there is no document to write")
        if tables:
            _check_holds_table(extension)
        if (tables or extension in TABLE_EXTENSIONS) and not tables == len(documents) == 1:
            raise FormatError(f"{extension} holds one table; write text as .txt or .jsonl")
        is_partial = any(doc.gold and doc.gold.unknown for doc in documents)
        if is_partial and not tables and _FORMATS[extension] is not _TEXT:
            raise FormatError(f"{extension} cannot mark a label as unknown; write .txt")


def _check_holds_table(extension: str) -> None:
    if extension not in (*TABLE_EXTENSIONS, ".txt"):
        raise FormatError("a table can be written only as .csv, .tsv, .txt or .xlsx")


def _import_tables() -> Any:
    """The module, which loads pandas."""
    from idmodels.corpus import tables

    return tables


def _validate_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(
            f"expected the path of a file, not {type(path).__name__}: "
            "the calls are read(path) and write(documents, path)"
        )
    return Path(path)


def _validate_documents(given: Any) -> list[Document]:
    documents = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    )
    for item in documents:
        if not isinstance(item, Document):
            argument = "posterior.partition" if hasattr(item, "graph") else "partition"
            raise ValueError(
                f"write takes documents or a DataFrame, not {type(item).__name__}; "
                f"to write a prediction, pass doc.with_entities({argument})"
            )
    return documents


def _drop_tables(documents: list[Document]) -> list[Document]:
    """The texts of a directory, if it has any, without the tables that were saved as .txt."""
    texts = [doc for doc in documents if doc.table is None]
    if texts and (tables := [doc.name for doc in documents if doc.table is not None]):
        warnings.warn(f"left out the tables {tables}, since the directory holds text", stacklevel=3)
    return texts or documents


def _get_extension(path: Path) -> str:
    suffix = path.suffix.lower()
    return ".conll" if suffix.endswith("_conll") else suffix  # OntoNotes has .v4_gold_conll


def _detect_format(text: str, extension: str) -> _Format:
    """The format that the extension names. With another extension, such as .key, the text tells."""
    named = _FORMATS.get(extension)
    for usual, signature in _SIGNATURES.items():
        if signature.match(text):
            if named and named.name != _FORMATS[usual].name:
                found = _FORMATS[usual].name
                raise FormatError(f"this is {found}, not {named.name}; end its name in {usual}")
            return named or _FORMATS[usual]
    if named is None:
        raise FormatError(_NO_FORMAT)
    return named


def _list_files(directory: Path) -> list[Path]:
    """Corpora and texts, less read-mes and the raw copies of annotated files; or else tables."""
    files = [
        path
        for path in sorted(directory.rglob("*"), key=lambda path: path.parts)
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(directory).parts)
    ]
    format_of = {
        path: _FORMATS[ending] for path in files if (ending := _get_extension(path)) in _FORMATS
    }
    annotated = {path.with_suffix("") for path, kind in format_of.items() if kind is not _TEXT}
    chosen = [
        path
        for path, kind in format_of.items()
        if kind is not _TEXT
        or not (path.with_suffix("") in annotated or _NOT_A_DOCUMENT.fullmatch(path.stem))
    ] or [
        path for path in files if _get_extension(path) in TABLE_EXTENSIONS and path.name[:2] != "~$"
    ]
    if not chosen:
        raise FormatError(f"the directory holds no file that ends in {_KNOWN}", path=directory)
    return chosen
