"""A heuristic referent for each mention. The models weight it like any other feature.

With it a pair of mentions can draw on a third: "Calloway" is a senator because "Senator Ruth
Calloway" is, and two "he"s are two men because each follows another name.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from idmodels.features.matrix_builder import Labels
from idmodels.features.text import lexicon
from idmodels.features.text.clauses import Clauses
from idmodels.features.text.name_pairs import NameIndex
from idmodels.features.text.names import are_variants, compare_words
from idmodels.features.text.profiles import Profile

MAX_LOOKBACK = 40  # mentions that a pronoun looks back over
SUBJECTS = ("subject", "passive subject")


def is_full_name(profile: Profile) -> bool:
    """Return True if `profile` has the form of a given name and a surname."""
    if not 1 < len(profile.name.words) < 5 or profile.listed or profile.noun_class:
        return False
    if not all(word[0].isalpha() for word in profile.name.words):
        return False
    unknown = not profile.type and profile.written[0].lower() != "the"
    return profile.type == "person" or (
        unknown and not any(map(_is_ordinary_word, profile.name.words))
    )


def _is_ordinary_word(word: str) -> bool:
    return (len(word) > 5 and lexicon.is_common(word)) or word in lexicon.PLACE_CLASSES


def label_full_names(profiles: Sequence[Profile]) -> Labels:
    """Label the full names, so that "Bill Hale" and "William J. Hale" get the same label."""
    names = dict.fromkeys(p.name.words for p in profiles if is_full_name(p))
    label: dict[tuple[str, ...], str] = {}
    with_word: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    for name in sorted(names, key=len, reverse=True):
        keys = {word[:3] for word in name if len(word) > 1}
        known = (other for key in sorted(keys) for other in with_word[key])
        label[name] = next((label[o] for o in known if _are_one_name(name, o)), " ".join(name))
        for key in keys:
            with_word[key].append(name)
    return Labels.from_strings(label[p.name.words] if is_full_name(p) else "" for p in profiles)


def _are_one_name(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    relation = compare_words(a, b)
    loose = relation.endswith("match") or not relation
    return not loose or (are_variants(a[0], b[0]) and are_variants(a[-1], b[-1]))


def guess_referents(profiles: Sequence[Profile], clauses: Clauses, genders: Labels) -> Labels:
    """A name is the fullest name that alone fits it, a noun phrase is its words, and a pronoun
    is the last subject that agrees with it. `genders` are those that the mentions hint at.
    """
    gender = [genders.names[code] if code >= 0 else "" for code in genders.codes.tolist()]
    guesses = _find_fullest_names(profiles, gender)
    subject = clauses.function.is_in(*SUBJECTS).tolist()
    for i in np.flatnonzero(clauses.joined.is_in("appositive") & (clauses.host >= 0)).tolist():
        described, name = sorted([i, clauses.host[i]], key=lambda k: bool(profiles[k].name.words))
        if not profiles[described].name.words:
            guesses[described] = guesses[name]
    is_object = clauses.function.is_in("object", "oblique", "agent")
    for j, pronoun in enumerate(profiles):
        if pronoun.form not in ("he", "she", "it", "they"):
            continue
        own = clauses.subject[j]
        bound = is_object[j] and own >= 0 and not pronoun.head.endswith(("self", "selves"))
        candidates = [
            i
            for i in range(j - 1, max(j - MAX_LOOKBACK, 0) - 1, -1)
            if _is_compatible(pronoun, profiles[i]) and not (bound and guesses[i] == guesses[own])
            if i != clauses.host[j]
        ]
        leading = (i for i in candidates[:4] if subject[i] or profiles[i].is_pronoun)
        guesses[j] = guesses[next(leading, candidates[0])] if candidates else ""
    return Labels.from_strings(guesses)


def _find_fullest_names(profiles: Sequence[Profile], genders: list[str]) -> list[str]:
    index, known = NameIndex(profiles), defaultdict(set)
    for profile in profiles:
        if is_full_name(profile):
            known[profile.name.words].add(profile.gender)

    def find_fullest(profile: Profile, gender: str) -> tuple[str, ...]:
        words = profile.name.words
        longer = index.find_longer_names(words)
        if people := [name for name in longer if name in known]:
            compatible = [name for name in people if not gender or known[name] & {gender, ""}]
        else:
            compatible = [name for name in longer if name[0] == words[0] and not profile.type]
        if len({(name[0], name[-1]) for name in compatible}) == 1 and profile.type != "place":
            return max(compatible, key=len)
        return (*words, gender) if people or profile.name.honorific else words

    found: dict[tuple[object, ...], str] = {}
    guesses = []
    for profile, gender in zip(profiles, genders, strict=True):
        key = (profile.name, profile.type, gender)
        if profile.name.words and key not in found:
            found[key] = " ".join(find_fullest(profile, gender)).title()
        guess = found[key] if profile.name.words else " ".join(profile.core)
        guesses.append(f"{guess} and others" if profile.listed else guess)
    return guesses


def _is_compatible(pronoun: Profile, other: Profile) -> bool:
    if other.is_pronoun:
        return other.form == pronoun.form
    if pronoun.form == "they" or other.number == "plural":
        return pronoun.number == other.number
    if pronoun.form == "it":
        return other.type != "person" and other.noun_class not in ("time", "month")
    personal = other.type == "person" or (not other.type and other.form == "name")
    return personal and other.gender in ("", pronoun.gender)
