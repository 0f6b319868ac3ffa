"""The attributes of entities in text, and the cues that point to their values."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from idmodels.corpus import Document
from idmodels.features.cues import AttributeCues
from idmodels.features.text import lexicon
from idmodels.features.text.mention_table import get_mention_table
from idmodels.features.text.profiles import Profile

GENDERS = ("male", "female", "neuter")
DOMAINS = {
    "gender": GENDERS,
    "number": ("singular", "plural"),
    "type": ("person", "organization", "place", "other"),
}
# Each kind of cue: its weight in nats before any learning, and the least that learning may make it.
# That is the log-odds of its being right, rounded, as counted on GUM and LitBank.
CUES = {
    "gender": {
        "pronoun": (5.0, 5.0),
        "title": (5.0, 4.5),
        "noun": (4.0, 4.0),
        "given name": (3.0, 4.5),
        "kind of thing": (2.0, 3.0),
    },
    "number": {
        "pronoun": (3.0, 3.5),
        "noun": (3.0, 2.0),
        "group": (0.5, 0.5),
        "singular they": (0.0, 3.5),  # this one offsets "pronoun"
    },
    "type": {
        "pronoun": (3.0, 4.0),
        "title": (3.0, 2.5),
        "noun": (2.0, 1.5),
        "given name": (2.0, 3.0),
        "context": (1.0, 1.5),
        "known name": (0.0, 1.5),  # these two come on top of "noun"
        "noun for a person or thing": (0.0, 2.0),
    },
    "surname": {"name": (4.0, 2.0), "plain full name": (0.0, 1.5)},
    "given_name": {"name": (4.0, 2.0), "plain full name": (0.0, 1.5)},
    "title": {"before a name": (2.0, 1.0), "noun": (2.0, 0.5)},
}


def compute_text_cues(doc: Document) -> list[AttributeCues]:
    """The cues for gender, number, type, surname, given name and job title."""
    found: dict[str, list[tuple[int, str, str]]] = {attribute: [] for attribute in CUES}
    for i, profile in enumerate(get_mention_table(doc).profiles):
        for attribute, value, cue in dict.fromkeys([*profile.cues, *_iterate_person_cues(profile)]):
            found[attribute].append((i, value, f"{attribute}: {cue}"))
    for i in np.flatnonzero(get_mention_table(doc).may_be_singular).tolist():
        found["number"].append((i, "singular", "number: singular they"))
    return [
        AttributeCues.from_triples(
            attribute,
            found[attribute],
            {f"{attribute}: {cue}": weight for cue, (weight, _) in cues.items()},
            DOMAINS.get(attribute),
            {f"{attribute}: {cue}": floor for cue, (_, floor) in cues.items()},
        )
        for attribute, cues in CUES.items()
    ]


def _iterate_person_cues(profile: Profile) -> Iterator[tuple[str, str, str]]:
    name = profile.name
    if profile.noun_class == "job" and profile.number == "singular":
        yield "title", profile.head, "noun"
    elif profile.type == "person" and not profile.noun_class:
        if name.title:
            yield "title", name.title, "before a name"
        plain = name.given in lexicon.GIVEN_NAMES and len(name.words) == 2 and not profile.listed
        for cue in ["name", "plain full name"] if plain else ["name"]:
            if name.surname:
                yield "surname", name.surname.title(), cue
            if len(name.given) > 1:
                yield "given_name", name.given.title(), cue


def title_genders(values: Sequence[str]) -> NDArray[np.float64]:
    """A table of genders by job titles, with 1 where the title rules the gender out.

    >>> title_genders(["none", "actress", "mayor"])
    array([[0., 1., 0.],
           [0., 0., 0.],
           [0., 1., 1.]])
    """
    table = np.zeros((len(GENDERS), len(values)))
    for t, title in enumerate(values):
        noun_gender = lexicon.NOUN_GENDERS.get(title)
        allowed = (
            GENDERS if title == "none" else [noun_gender] if noun_gender else ["male", "female"]
        )
        table[:, t] = [gender not in allowed for gender in GENDERS]
    return table
