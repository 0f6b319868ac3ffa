"""Short passages on each kind of link, filled in from the patterns of ``drills.toml``."""

import random
import re
import tomllib
from pathlib import Path

from idmodels.corpus import Document

VARIANT_COUNT = 4  # of each pattern


def create_drills() -> list[Document]:
    """Return each pattern several times, for men and for women."""
    source = tomllib.loads(Path(__file__).with_name("drills.toml").read_text(encoding="utf-8"))
    rng, drills = random.Random(0), []
    for pattern in source["patterns"].strip().splitlines() * VARIANT_COUNT:
        slots = source["slots"] | source[rng.choice(["male", "female"])]
        text = fill_slots(pattern, slots, rng).replace(" / ", "\n")
        drills.append(Document.from_markup(text, f"pattern-{len(drills)}"))
    return drills


def fill_slots(pattern: str, slots: dict[str, str], rng: random.Random) -> str:
    """Replace each ``{slot2}`` by the second of its shuffled words, and capitalise ``{Slot2}``."""
    choices = {name: words.split(", ") for name, words in slots.items()}
    for words in choices.values():
        rng.shuffle(words)

    def fill_slot(match: re.Match[str]) -> str:
        word = choices[match[1].lower()][int(match[2] or 1) - 1]
        return word[0].upper() + word[1:] if match[1][0].isupper() else word

    return re.sub(
        r"\b([Aa]) (?=[aeiou])", r"\1n ", re.sub(r"{([A-Za-z_]+)(\d?)}", fill_slot, pattern)
    )
