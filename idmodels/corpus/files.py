"""Text in and out of files."""

import codecs
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]
BYTE_ORDER_MARK = "\N{BYTE ORDER MARK}"


class FormatError(ValueError):
    """Input that cannot be read. The message has the file, the line and the cause.

    Parameters
    ----------
    cause
        What is wrong with the input.
    line, path
        Where, if that is known.

    Examples
    --------
    >>> from idmodels.corpus import FormatError
    >>> print(FormatError("this ']' closes nothing", line=3, path="story.txt"))
    story.txt, line 3: this ']' closes nothing
    """

    def __init__(self, cause: str, line: int | None = None, path: PathLike | None = None) -> None:
        super().__init__(cause)
        self.cause, self.line, self.path = cause, line, path

    def __str__(self) -> str:
        location = [str(self.path)] * bool(self.path) + [f"line {self.line}"] * bool(self.line)
        return f"{', '.join(location)}: {self.cause}" if location else self.cause


@contextmanager
def attach_error_path(path: PathLike) -> Iterator[None]:
    """Name `path` in any FormatError raised inside."""
    try:
        yield
    except FormatError as error:
        error.path = error.path or path
        raise


def read_bytes(path: PathLike) -> bytes:
    """The content of a file."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise FormatError(f"cannot be read ({error.strerror})", path=path) from None
    if not data:
        raise FormatError("the file is empty", path=path)
    return data


def read_text(path: PathLike) -> str:
    """The text of a UTF-8 file. A missing, empty or binary file raises FormatError."""
    return normalize_text(read_raw_text(path))


def read_raw_text(path: PathLike, encoding: str = "utf-8") -> str:
    """The text of a file, with its own line ends and byte-order mark."""
    advice = (
        "name its encoding with --encoding or encoding=, such as cp1252 (Excel's CSV on Windows) "
        "or utf-16 (its Unicode Text), or save it as UTF-8"
    )
    name = "UTF-8" if encoding == "utf-8" else encoding
    try:
        text = read_bytes(path).decode(encoding)
    except LookupError:
        raise FormatError(f"there is no encoding {encoding!r}; {advice}", path=path) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(f"not {name} text; {advice}", line, path) from None
    if "\0" in text:
        cause = f"a NUL character, as in binary data; if this is text, delete it, or {advice}"
        raise FormatError(cause, text.count("\n", 0, text.index("\0")) + 1, path)
    if not text.removeprefix(BYTE_ORDER_MARK).strip():
        raise FormatError("the file is empty", path=path)
    return text


def encode_text(text: str, encoding: str) -> bytes:
    """The bytes of `text`. A character that the encoding lacks raises FormatError."""
    try:
        holds_mark = codecs.lookup(encoding).name in ("utf-8", "utf-16-le", "utf-16-be")
        return (text if holds_mark else text.removeprefix(BYTE_ORDER_MARK)).encode(encoding)
    except LookupError:
        raise FormatError(f"there is no encoding {encoding!r}") from None
    except UnicodeEncodeError as error:
        cause = f"{encoding} has no {error.object[error.start]!r}; write with encoding='utf-8'"
        raise FormatError(cause) from None


def write_atomically(path: PathLike, text: str | bytes) -> None:
    """Write `text` as UTF-8, line ends unchanged. If that fails, an existing file is untouched."""
    target = Path(os.path.realpath(path))
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        try:
            with open(temporary_path, "xb") as file:
                file.write(text.encode("utf-8") if isinstance(text, str) else text)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary_path)
            os.replace(temporary_path, target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(f"cannot be written ({error.strerror})", path=path) from None


def join_lines(text: str) -> str:
    """`text` with each run of white space made one space, so that it fits in a header or a cell."""
    return " ".join(text.split())


def normalize_text(text: str) -> str:
    """`text` with no byte-order mark, and with plain line ends."""
    if not isinstance(text, str):
        raise ValueError(f"expected text, not {type(text).__name__}; for a file use idmodels.read")
    return text.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def detect_line_end(text: str) -> str:
    """How the first line of `text` ends."""
    match = re.search(r"\r\n?|\n", text)
    return match[0] if match else "\n"
