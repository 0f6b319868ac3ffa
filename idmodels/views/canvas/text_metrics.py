"""Measuring, fitting and wording text, so that a scene can be laid out without a browser."""

import math
import unicodedata
from functools import lru_cache

FONTS = ("Helvetica", "Arial", "Liberation Sans", "Arimo")  # these four share their widths

_HUNDREDTHS = {
    22: "'`ijl|‘’", 28: " !,./:;I[\\]ft·", 34: '()-r{}"“”', 39: "*", 50: "^Jcksvxyz",
    56: "#$0123456789?L_abdeghnopqu–", 59: "+<=>~−×FTZ", 67: "&ABEKPSVXY", 72: "CDHNRUw∞",
    78: "GOQ", 84: "Mm", 89: "%", 100: "W@…—→",
}  # fmt: skip
_EMS = {letter: size / 100 for size, letters in _HUNDREDTHS.items() for letter in letters}


def _measure_letter(letter: str) -> float:
    base = unicodedata.normalize("NFD", letter)[0]
    if base in _EMS:
        return _EMS[base]
    if unicodedata.category(letter) in ("Mn", "Cf"):
        return 0.0
    if unicodedata.bidirectional(letter) in ("R", "AL"):
        return 0.57
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.1
    return 0.75 if letter.isupper() else 0.62


@lru_cache(maxsize=20_000)
def measure_width(text: str, size: float = 13, bold: bool = False) -> float:
    """About how wide a line of text is, in pixels."""
    return (
        sum(_EMS.get(letter) or _measure_letter(letter) for letter in text)
        * size
        * (1.08 if bold else 1)
    )


def has_right_to_left(text: str) -> bool:
    """Return True if any letter is of a script that is written from right to left."""
    return not text.isascii() and bool({"R", "AL"} & {*map(unicodedata.bidirectional, text)})


def is_right_to_left(text: str) -> bool:
    """Return True if most letters belong to a right-to-left script."""
    kinds = [] if text.isascii() else list(map(unicodedata.bidirectional, text))
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def mark_right_to_left(text: str) -> str:
    """The text, marked to be set from right to left, and to leave what follows it in order."""
    return f"\u202b{text}\u202c\u200e"


def truncate_text(text: str, max_width: float, size: float = 13, bold: bool = False) -> str:
    """The text, cut short with an ellipsis if it is wider than `max_width`.

    >>> truncate_text("Senator Ruth Calloway", 95)
    'Senator Ruth…'
    """
    if measure_width(text, size, bold) <= max_width:
        return text
    used = measure_width("…", size, bold)
    for end, letter in enumerate(text):
        used += measure_width(letter, size, bold)
        if used > max_width:
            return text[:end].rstrip() + "…"
    return text


def format_assignment(name: str, state: object, max_width: float, size: float = 13) -> str:
    """A variable at a state. To fit `max_width`, the name is truncated first.

    >>> format_assignment("has tuberculosis or cancer", "no", 130)
    'has tuberculos… = no'
    """
    state_width = max(max_width / 2, max_width - measure_width(f"{name} = ", size))
    value = f" = {truncate_text(str(state), state_width, size)}"
    return truncate_text(name, max_width - measure_width(value, size), size) + value


def wrap_text(text: str, max_width: float, size: float = 13) -> list[str]:
    """The text broken into lines no wider than `max_width`."""
    lines: list[list[str]] = []
    used = math.inf
    for word in text.split():
        if used + measure_width(word, size) > max_width:
            lines.append([])
            used = 0
        lines[-1].append(truncate_text(word, max_width, size))
        used += measure_width(word, size) + measure_width(" ", size)
    return [" ".join(line) for line in lines]


def format_number(value: float, digits: int = 2, sign: bool = False) -> str:
    """A number with a true minus sign.

    >>> format_number(-1.5), format_number(2, 1, sign=True)
    ('−1.50', '+2.0')
    >>> format_number(-math.inf), format_number(-1e-9)
    ('−∞', '0.00')
    """
    form = f".{digits}f" if abs(value) < 1e5 else ".1e"
    plus = "+" * (sign and abs(value) >= 0.5 / 10**digits)
    return f"{value:{plus}z{form}}".replace("-", "−").replace("inf", "∞")


def format_percent(p: float) -> str:
    """A probability, never rounded to a certainty that it is not."""
    return "<1%" if 0 < p < 0.005 else ">99%" if 0.995 <= p < 1 - 1e-12 else f"{p:.0%}"


def format_count(n: int, noun: str) -> str:
    """``count(3, "entity")`` is "3 entities"."""
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{n:,} {noun if n == 1 else plural}"


def format_list(items: list[str], most: int = 3) -> str:
    """Items joined by commas and "and", with any beyond the first few counted."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capitalize_first(text: str) -> str:
    """The text with a capital first letter, and the rest as it was."""
    return text[:1].upper() + text[1:]
