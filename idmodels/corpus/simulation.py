"""Labelled documents of any size, made up at random."""

from numbers import Integral
from random import Random
from typing import NamedTuple

from idmodels.corpus.document import Document

MAX_MENTIONS = 1_000_000

_split = str.split


_GIVEN_NAMES = {
    "she": _split("Alice Carmen Diana Elena Grace Helen Irene Julia Laura Maria Nora Ruth Sarah"),
    "he": _split(
        "Albert Carlos David Edward Frank George Henry Ivan James Louis Oscar Paul Victor"
    ),
}
_HONORIFICS = {"she": "Ms.", "he": "Mr."}
_JOBS = _split("senator judge professor mayor governor doctor captain coach director minister")
_SURNAME_PARTS = (
    _split("Ash Brad Cald Dun Eller Fair Gar Hal Ing Kings Lang Mar Nor Oak Pem Rad Stan Thorn"),
    ["", *_split("en ing er le is an o a el in")],
    _split("by croft dale field ford ham ley more ridge ton wick worth"),
)
_PREDICATES = [
    "spoke first", "asked for more time", "disagreed", "read the report aloud", "took notes",
    "called for a vote", "arrived late", "defended the plan", "raised a doubt", "laughed",
    "offered a compromise", "checked the figures", "refused to comment", "nodded",
]  # fmt: skip


class _Person(NamedTuple):
    pronoun: str
    given_name: str
    surname: str
    job: str  # empty if the text never gives it


def simulate(
    n: int = 8,
    seed: int = 7,
    noise: float = 0.0,
    ambiguity: float = 0.3,
    entities: int | None = None,
) -> Document:
    """The minutes of an imaginary meeting, with exactly `n` labelled mentions.

    Parameters
    ----------
    n
        The number of mentions.
    seed
        The same seed gives the same document.
    noise
        The chance that a later mention misleads: a misspelt surname, or the wrong gender.
    ambiguity
        The chance that a person shares the surname of another.
    entities
        The number of people; by default, one for every three mentions.

    Returns
    -------
    Document
        A labelled text.

    Examples
    --------
    >>> from idmodels import simulate
    >>> simulate(n=8, seed=7)
    Document('simulated-8-7', 8 mentions, 3 entities)
    """
    if not isinstance(n, Integral) or not 0 <= n <= MAX_MENTIONS:
        raise ValueError(f"n must be a whole number from 0 to {MAX_MENTIONS:,}, not {n!r}")
    entities = (n + 2) // 3 if entities is None else entities
    if not isinstance(entities, Integral) or not min(n, 1) <= entities <= n:
        raise ValueError(f"{n} mentions cannot refer to {entities!r} entities")
    if not (0 <= noise <= 1 and 0 <= ambiguity <= 1):
        raise ValueError(f"noise and ambiguity lie between 0 and 1, not {noise} and {ambiguity}")
    random = Random(int(seed))
    people = _create_people(entities, ambiguity, random)
    sentences = []
    introduced, latest = 0, {}  # latest: whom each pronoun would now mean
    for entity in _sample_entity_order(n, entities, random):
        person = people[entity]
        if entity == introduced:
            phrase = f"{person.job.title()} {person.given_name} {person.surname}".strip()
            introduced += 1
        else:
            seen = _add_noise(person, random) if random.random() < noise else person
            phrase = _sample_later_phrase(seen, latest[person.pronoun] == entity, random)
        latest[person.pronoun] = entity
        sentences.append(f"[{phrase}|{entity + 1}] {random.choice(_PREDICATES)}.")
    return Document.from_markup(" ".join(sentences), f"simulated-{n}-{seed}")


def _create_people(count: int, ambiguity: float, random: Random) -> list[_Person]:
    """People with different names, as long as the lists of names last."""
    starts, middles, ends = _SURNAME_PARTS
    surnames = [a + b + c for b in middles for a in starts for c in ends]
    plain = len(starts) * len(ends)  # those with no middle part come first
    surnames = random.sample(surnames[: max(plain, count)], min(count, len(surnames)))
    names = [(pronoun, name) for pronoun, names in _GIVEN_NAMES.items() for name in names]
    random.shuffle(names)
    jobs = random.sample(_JOBS, len(_JOBS))
    people: list[_Person] = []
    for k in range(count):
        shares = people and random.random() < ambiguity
        surname = random.choice(people[-3:]).surname if shares else surnames[k % len(surnames)]
        job = jobs[k % len(jobs)] if random.random() < 0.5 else ""
        people.append(_Person(*names[k % len(names)], surname, job))
    return people


def _sample_entity_order(n: int, entities: int, random: Random) -> list[int]:
    """Return each mention's entity. A later mention refers to one of the last six."""
    first_mentions = {0, *random.sample(range(1, n), max(entities - 1, 0))}
    order: list[int] = []
    introduced = 0
    for i in range(n):
        order.append(introduced if i in first_mentions else random.choice(order[-6:]))
        introduced += i in first_mentions
    return order


def _sample_later_phrase(person: _Person, pronoun_is_clear: bool, random: Random) -> str:
    phrases = {
        person.surname: 3,
        f"{_HONORIFICS[person.pronoun]} {person.surname}": 2,
        f"The {person.job}": 2 * bool(person.job),
        person.pronoun.title(): 4 * pronoun_is_clear,
    }
    return random.choices(list(phrases), list(phrases.values()))[0]


def _add_noise(person: _Person, random: Random) -> _Person:
    gap = random.randrange(1, len(person.surname))
    misspelt = person.surname[:gap] + person.surname[gap + 1 :]
    return person._replace(surname=misspelt, pronoun=random.choice(list(_HONORIFICS)))
