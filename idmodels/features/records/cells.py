"""Each kind of cell in a standard form, so that two ways to write one value come out equal."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from email.utils import parseaddr
from functools import cache

from anyascii import anyascii

from idmodels.features.records.fields import normalize_cell

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_ALPHABETS = re.compile(r"[\u00c0-\u052f\u1e00-\u1fff]+")  # Latin, Greek and Cyrillic
_ISO = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?: 00:00:00)?")
_NUMERIC = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_YEAR = re.compile(r"\D*(\d{4})(?:\.0)?\D*")
_LEGAL_FORM = re.compile(r"^the | (inc|ltd|llc|plc|co|corp|limited|gmbh)$")
_MINOR_WORDS = re.compile(r"\b(of|and|for|the|de)\b")
_LAST_YEAR = 2040  # "51" is 1951


def normalize_words(cell: str) -> str:
    """Words without case, accents or punctuation.

    >>> normalize_words("Þórður GUÐMUNDSSON"), normalize_words("Иван"), normalize_words("N/A")
    ('thordur gudmundsson', 'ivan', '')
    """
    return normalize_cell(
        cell if cell.isascii() else _ALPHABETS.sub(lambda m: anyascii(m[0]), cell)
    )


def normalize_code(cell: str) -> str:
    """Letters and digits alone, less the leading zeros that a spreadsheet would drop."""
    text = normalize_words(cell).replace(" ", "")
    return text.lstrip("0") or text


def read_date(cell: str) -> str:
    """The digits of a date, year first, and of its time if it has one; empty if it is no date.

    >>> [read_date(cell) for cell in ["4 March 1951", "03/04/51", "(1951)", "soon"]]
    ['19510304', '19510304', '1951', '']
    """
    if match := _ISO.fullmatch(cell) or _YEAR.fullmatch(cell):
        return "".join(match.groups())
    if match := _NUMERIC.fullmatch(cell):  # the parser would say the same, fifty times slower
        month, day, year = map(int, match.groups())
        return f"{year}{month:02}{day:02}" if month <= 12 else f"{year}{day:02}{month:02}"
    if len(cell) == 5 and cell.isdecimal():  # a spreadsheet's count of days
        return f"{datetime(1899, 12, 30) + timedelta(int(cell)):%Y%m%d}"
    from dateutil.parser import parse

    try:
        date = parse(cell, default=datetime(1, 1, 1), ignoretz=True)
    except (ValueError, OverflowError):
        return ""
    back = 100 * (date.year > _LAST_YEAR and str(date.year) not in cell)
    return f"{date.year - back:04}{date:%m%d%H%M%S}".removesuffix("000000")


def normalize_date(cell: str) -> str:
    """`read_date`; or a mistyped date's own digits. An age stands for a year."""
    if cell.isdecimal() and len(cell) < 3:
        return str(_LAST_YEAR - int(cell))
    digits = read_date(cell.strip()) if any(map(str.isdigit, cell)) else ""
    return digits if digits.strip("0") else normalize_code(cell)


def normalize_phone(cell: str) -> str:
    """The number within its country, without an extension.

    >>> normalize_phone("+44 (0)20 7946 0111"), normalize_phone("020-7946-0111 ext. 4")
    ('2079460111', '2079460111')
    """
    import phonenumbers

    if cell.lstrip("( ").startswith(("+", "00")) and normalize_code(cell):
        try:
            return normalize_code(
                str(phonenumbers.parse(cell, "GB").national_number)
            )  # GB dials out by 00
        except phonenumbers.NumberParseException:
            pass
    return re.sub(r"(?<=\d{7})(x|ext)\d+$|\D", "", normalize_code(cell)).lstrip("0")


def normalize_email(cell: str) -> str:
    """The address alone, without a tag.

    >>> normalize_email("Ann Lee <Ann.Lee+shop@Example.org>")
    'ann.lee@example.org'
    """
    address = (parseaddr(cell)[1] if "<" in cell else cell).strip().casefold()
    return (
        re.sub(r"^mailto:|\+[^@]*(?=@)", "", address)
        if "@" in address or normalize_code(cell)
        else ""
    )


def normalize_number(cell: str) -> str:
    """An amount without its currency or its thousands' marks.

    >>> normalize_number("$1,299.00"), normalize_number("1.299,00 €"), normalize_number("free")
    ('1299.0', '1299.0', '')
    """
    text = re.sub(r"[^-\d.,]", "", cell).strip(".,") if cell[:1] != "." else cell
    comma = re.search(r",(\d\d?|\d{4,})$", text)
    try:
        amount = float(text.replace(".", "").replace(",", ".") if comma else text.replace(",", ""))
    except ValueError:
        return ""
    return str(amount) if amount else ""  # 0 is the usual placeholder for an unknown price


def list_acronyms(name: str) -> list[str]:
    """Return the initials of a name of three or more words, with and without its minor words.

    >>> list_acronyms("bank of new york inc")
    ['bonyi', 'bony', 'bny']
    """
    if name.count(" ") < 2:
        return []
    without_form = _LEGAL_FORM.sub("", name)
    forms = name, without_form, _MINOR_WORDS.sub("", without_form)
    return ["".join(word[0] for word in form.split()) for form in forms]


def read_integer(cell: str) -> int | None:
    """Return a whole number of up to four digits, or the number of a month's name."""
    text, months = cell.strip().casefold().removesuffix(".0"), MONTHS.split("|")
    if text.isalpha() and text[:3] in months:
        return months.index(text[:3]) + 1
    return int(text) if text.isdecimal() and len(text) < 5 else None


NORMALIZERS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(["name", "text", "note", "ignore"], normalize_words),
    **dict.fromkeys(["model number", "identifier", "code", "serial"], normalize_code),
    **{
        "phone": normalize_phone,
        "email": normalize_email,
        "birth date": normalize_date,
        "date": normalize_date,
        "number": normalize_number,
    },
}


@cache
def load_nicknames() -> dict[str, set[str]]:
    """For each English given name, the names that are short for it."""
    from nicknames import NickNamer

    return dict(NickNamer().nickname_lookup)
