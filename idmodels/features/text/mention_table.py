"""The properties of a document's mentions, in columns that pairs can index."""

from collections import Counter, defaultdict
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from idmodels.corpus import Document
from idmodels.features.matrix_builder import Labels
from idmodels.features.text import speech
from idmodels.features.text.clauses import Clauses
from idmodels.features.text.profiles import Profile, create_profiles
from idmodels.features.text.referents import (
    SUBJECTS,
    guess_referents,
    is_full_name,
    label_full_names,
)
from idmodels.features.text.syntax import Text

Index = NDArray[np.int32]

MAX_SHORT_TOKENS = 600  # tokens


class MentionTable:
    """The profiles of a document's mentions, their positions and their parts in speech."""

    def __init__(self, doc: Document) -> None:
        self.doc, self.n, self.text = doc, len(doc.mentions), Text(doc)
        self.profiles = create_profiles(doc, self.text)
        self.speech = speech.analyze_speech(doc, self.text, self.profiles)
        positions = [(m.start, m.end, m.head, m.sentence) for m in doc.mentions]
        self.start, self.end, self.head_index, self.sentence = (
            np.array(positions, int).reshape(-1, 4).T
        )
        self.quoted = np.array(self.speech.quoted, dtype=bool)
        self.turn = np.array(self.speech.turn, dtype=int)
        self.part = Labels.from_strings(self.speech.part)
        self.form = Labels.from_strings(p.form for p in self.profiles)
        self.role = Labels.from_strings(p.role for p in self.profiles)
        self.head = Labels.from_strings(p.head for p in self.profiles)
        self.is_name = self.form.is_in("name")
        self.is_pronoun = np.array([p.is_pronoun for p in self.profiles], dtype=bool)
        self.kind = Labels.from_cases({"name": self.is_name, "pronoun": self.is_pronoun}, "nominal")
        self.gender, self.number, self.type = (
            Labels.from_strings(getattr(p, attribute) for p in self.profiles)
            for attribute in ("gender", "number", "type")
        )
        self.category = Labels.from_strings(map(_get_category, self.profiles))
        self.listed = np.array([p.listed for p in self.profiles], dtype=bool)
        self.length = "short text" if len(doc.tokens) < MAX_SHORT_TOKENS else "long text"
        self.is_job = np.array([p.noun_class == "job" for p in self.profiles], dtype=bool)
        self.is_full_name = np.array([*map(is_full_name, self.profiles)], dtype=bool)

    @cached_property
    def clauses(self) -> Clauses:
        """Each mention's position in the parse."""
        return Clauses(self.doc)

    @cached_property
    def is_subject(self) -> NDArray[np.bool_]:
        """True for the subject of a clause, active or passive."""
        return self.clauses.function.is_in(*SUBJECTS)

    @cached_property
    def referent(self) -> Labels:
        """Each mention's heuristic referent: see `guess_referents`."""
        return guess_referents(self.profiles, self.clauses, self.next_pronoun_gender)

    @cached_property
    def full_name(self) -> Labels:
        """For each full name, the same label as its variants have, and no other."""
        return label_full_names(self.profiles)

    @cached_property
    def has_full_name(self) -> NDArray[np.bool_]:
        """True if the text gives the full name of the mention's `referent`."""
        return np.isin(self.referent.codes, self.referent.codes[self.is_full_name])

    @cached_property
    def next_of_referent(self) -> NDArray[np.int64]:
        """The index of the next mention with the same `referent`, or `n`."""
        order, following = np.argsort(self.referent.codes, kind="stable"), np.full(self.n, self.n)
        linked = np.diff(self.referent.codes[order]) == 0
        following[order[:-1][linked]] = order[1:][linked]
        return following

    @cached_property
    def is_first_of_referent(self) -> NDArray[np.bool_]:
        """True for the first mention of each `referent`."""
        return ~np.isin(np.arange(self.n), self.next_of_referent)

    @cached_property
    def is_ungendered_person(self) -> NDArray[np.bool_]:
        """True for a noun for one person that gives no gender, such as "the visitor"."""
        is_one = self.type.is_in("person") & self.number.is_in("singular")
        return is_one & self.kind.is_in("nominal") & (self.gender.codes < 0)

    @cached_property
    def may_be_singular(self) -> NDArray[np.bool_]:
        """True for each "they" with an ungendered person in its sentence or the one before."""
        latest = np.maximum.accumulate(np.where(self.is_ungendered_person, self.sentence, -2))
        return self.form.is_in("they") & (self.sentence - latest < 2)

    @cached_property
    def inferred_gender(self) -> Labels:
        """The gender or else, for a name, that of its pronouns elsewhere: "Lee said she"."""
        clauses, guess = self.clauses, self.referent.codes
        is_possessor = self.role.is_in("possessor")
        above = is_possessor * clauses.subject + ~is_possessor * clauses.outer_subject
        votes: dict[int, set[str]] = defaultdict(set)
        for k in np.flatnonzero(self.form.is_in("he", "she", "it") & (above >= 0)).tolist():
            if self.is_name[above[k]] and self.role.is_in("subject", "possessor")[k]:
                votes[int(guess[above[k]])].add(self.profiles[k].gender)
        inferred = (min(votes[g]) if len(votes[g]) == 1 else "" for g in guess.tolist())
        return Labels.from_strings(
            p.gender or own for p, own in zip(self.profiles, inferred, strict=True)
        )

    @cached_property
    def prominence(self) -> Labels:
        """How often each mention's `referent` occurs, and whether it is the first name."""
        guess = self.referent.codes + 1
        count = np.bincount(guess, ~self.is_pronoun)[guess]
        names = guess[self.is_name]
        first = np.isin(guess, names[:1])
        most = (count > 1) & (count >= count[self.is_name].max(initial=0))
        cases = {
            "the first and commonest name": first & most,
            "the first name": first,
            "the commonest name": most,
            "said once": count < 2,
            "said twice": count < 3,
        }
        return Labels.from_cases(cases, "said often")

    @cached_property
    def name_form(self) -> Labels:
        """Whether each name is full or short, and new or repeated."""
        new = self.is_first_of_referent
        one_word = np.array([len(p.name.words) == 1 for p in self.profiles], dtype=bool)
        cases = {
            "new full name": self.is_full_name & new,
            "full name again": self.is_full_name,
            "part of a full name": self.is_name & self.has_full_name,
            "new one-word name": one_word & new,
            "one-word name again": one_word,
            "other name": self.is_name,
        }
        return Labels.from_cases(cases)

    @cached_property
    def possessor(self) -> NDArray[np.int64]:
        """The index of each mention's possessor, or -1."""
        possessors = np.full(self.n, -1)
        is_possessor = self.role.is_in("possessor") & (self.parent >= 0)
        possessors[self.parent[is_possessor]] = np.flatnonzero(is_possessor)
        return possessors

    @cached_property
    def bracketed(self) -> NDArray[np.bool_]:
        """True for a mention in round brackets."""
        words = np.array(self.text.words, dtype=object)
        marks = np.flatnonzero((words == "(") | (words == ")"))
        last = np.append(marks, -1)[marks.searchsorted(self.start) - 1]
        return (words[last] == "(") & (self.start - last < 30)

    @cached_property
    def style(self) -> str:
        """The text's length and annotation density. A sparsely marked noun tends to recur."""
        tags = self.text.tags
        nouns = [
            k for k, tag in enumerate(tags) if tag in ("NN", "NNS") and tags[k + 1][:2] != "NN"
        ]
        marked = np.isin(nouns, self.head_index).sum() > 0.75 * len(nouns) + 1
        return f"{self.length} with {'most' if marked else 'some'} nouns marked"

    @cached_property
    def parent(self) -> NDArray[np.int64]:
        """The smallest mention around each mention, or -1."""
        parents, enclosing = [], [-1]
        for i in range(self.n):
            while enclosing[-1] >= 0 and self.end[enclosing[-1]] < self.end[i]:
                enclosing.pop()
            parents.append(enclosing[-1])
            enclosing.append(i)
        return np.array(parents, dtype=np.int64)

    @cached_property
    def likely_gender(self) -> Labels:
        """The gender or, failing that, that of most pronouns which follow the same head word."""
        votes: Counter[str] = Counter()
        for profile, following in pairwise(self.profiles):
            if following.form in ("he", "she") and profile.role != "oblique":
                votes[profile.head] += 1 if following.form == "he" else -1
        margins = [0 if p.core == () else votes[p.head] for p in self.profiles]
        guesses = ["male" if count > 0 else "female" if count < 0 else "" for count in margins]
        return Labels.from_strings(
            p.gender or guess for p, guess in zip(self.profiles, guesses, strict=True)
        )

    @cached_property
    def next_pronoun_gender(self) -> Labels:
        """The gender or, failing that, that of a pronoun which comes next in the sentence."""
        genders = [profile.gender for profile in self.profiles]
        for i, following in enumerate(self.profiles[1:]):
            is_cue = following.form in ("he", "she") and following.role in ("subject", "possessor")
            if is_cue and self.sentence[i] == self.sentence[i + 1]:
                genders[i] = genders[i] or following.gender
        return Labels.from_strings(genders)

    @cached_property
    def repeats(self) -> NDArray[np.int64]:
        """The number of mentions with each mention's head word."""
        return np.bincount(self.head.codes)[self.head.codes]


@lru_cache(maxsize=2)
def get_mention_table(doc: Document) -> MentionTable:
    """Return the `MentionTable` of `doc`. It is cached for pairs, choices and cues."""
    return MentionTable(doc)


def _get_category(profile: Profile) -> str:
    """Return "name", "nominal" or a class of pronouns."""
    if profile.form in ("he", "she"):
        return "he/she"
    return profile.form if profile.is_pronoun or profile.form == "name" else "nominal"
