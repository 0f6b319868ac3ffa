"""What a feature's name means, in plain English.

A name is a stable key, under which weights are saved. It lists conditions that must all hold.
``glossary.toml`` has a rule for each kind of condition: a pattern, and the phrase that replaces it.
"""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

_PLACEHOLDER = re.compile(r"<(\w+)>")


@lru_cache(maxsize=4096)
def describe_feature(name: str) -> str:
    """Return the conditions of the feature `name` as phrases. Those of unknown form are unchanged.

    Parameters
    ----------
    name
        The name of a feature or weight.

    Returns
    -------
    str
        A phrase for a reader.

    Examples
    --------
    >>> from idmodels.features.glossary import describe_feature
    >>> describe_feature("he/she after name, 1 sentences apart")
    '“he” or “she” after a name, 1 sentence apart'
    >>> describe_feature("my own feature")
    'my own feature'
    """
    phrases, rest = [], name
    while rest:
        for pattern, phrase, tables in _load_rules():
            if match := pattern.match(rest):
                groups = zip(match.groups(), tables, strict=True)
                values = (_translate(x, table) for x, table in groups)
                phrases.append(phrase.format(*values))
                rest = rest[match.end() :]
                break
        else:
            unknown, _, rest = rest.partition(", ")
            phrases.append(unknown)
    return re.sub(r"(?<![\w-])(1 (?:sentence|word|mention|time))s\b", r"\1", ", ".join(phrases))


def _translate(text: str, table: dict[str, str] | None) -> str:
    """Return the phrase for `text`, or for each of its words in turn if it is a path."""
    if table is None or text in table:
        return text if table is None else table[text]
    return " → ".join(table.get(word, word) for word in text.split()) or "nothing"


@cache
def _load_rules() -> list[tuple[re.Pattern[str], str, list[dict[str, str] | None]]]:
    """Return each rule's pattern, its phrase, and the table that translates each placeholder."""
    glossary = tomllib.loads((files(__package__) / "glossary.toml").read_text(encoding="utf-8"))
    tables, patterns = glossary["tables"], glossary["patterns"]
    tables["mention"] |= {
        f"{key} {form}": f"{'a name of' if form == 'name' else 'a noun for'} {meaning}"
        for key, meaning in tables["class"].items()
        for form in ("name", "noun")
    }
    for name, table in tables.items():
        patterns[name] = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    tables["steps"] = tables["relation"]
    rules = []
    for source, phrase in glossary["rules"].items():
        pattern = _PLACEHOLDER.sub(lambda found: f"({patterns[found[1]]})", source)
        end = "" if source.endswith(" ") else "(?:, |$)"
        used = [tables.get(name) for name in _PLACEHOLDER.findall(source)]
        rules.append((re.compile(pattern + end), phrase, used))
    return rules
