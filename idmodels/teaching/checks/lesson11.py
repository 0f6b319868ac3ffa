"""Lesson 11: your own data."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import pandas as pd

from idmodels.corpus import Document, Mention
from idmodels.teaching.exercises import Mistake, expect_answer

Feature = Callable[[Mention, Mention], Any]


def exercise_1(markup: Any) -> str:
    key = Document.from_markup(
        "[Ana Silva|1] called [[her|1] brother|2]. [He|2] told [Ana|1] to wait."
    )
    if not isinstance(markup, str):
        raise Mistake("Give the whole text as one string.")
    try:
        doc = Document.from_markup(markup)
    except ValueError as error:
        raise Mistake(f"The markup cannot be read: {error}.") from error
    found, expected = ([mention.text for mention in d.mentions] for d in (doc, key))
    if extra := [text for text in found if text not in expected]:
        raise Mistake(f"{extra[0]!r} is not a mention here. Bracket each whole name or phrase.")
    nested = ", and one lies inside another" * (("her" in found) != ("her brother" in found))
    expect_answer(found, expected, f"You bracketed {found}. There are five mentions{nested}.")
    if doc.gold is None or key.gold is None:
        raise Mistake("Those are the mentions. Now give each a label, as in [Ana|1].")
    for i, j in combinations(range(len(found)), 2):
        together = key.gold.together(i, j)
        truth = "the same person" if together else "different people"
        hint = f"Check the labels: {found[i]!r} and {found[j]!r} are {truth}."
        expect_answer(doc.gold.together(i, j), together, hint)
    return "Five mentions of two people, ready to score against or to train on."


def exercise_2(feature: Feature) -> str:
    cases = [
        ("[Ann] thanked [her].", True, "It is one of the three words, in the same sentence."),
        ("[Ann] saw [them].", True, "It is one of the three words, in the same sentence."),
        ("[Ann] blamed [HIM].", True, "Compare the text in lower case."),
        ("[Ann] left. Bo called [her].", False, "The two are in different sentences."),
        ("[Ann] said [he] left.", False, "The later mention is not one of the three words."),
        ("Bo told [her] about [Ann].", False, "Only the later mention, b, counts."),
    ]
    for markup, right, why in cases:
        answer = feature(*Document.from_markup(markup).mentions)
        expect_answer(answer, right, f"For {markup!r} it should be {right}. {why}")
    return "Any model will take it: idm.Model3(['paper', object_nearby])."


def exercise_3(feature: Feature) -> str:
    missing = "Missing is never agreement, and a feature must return True, False or a number."
    cases = [
        ("0113 496 0222", "0113 496 0222", True, "They are the same."),
        ("020 7946 0111", "(020) 7946-0111", True, "Compare only the digits."),
        ("020 7946 0111", "020 7946 0112", False, "The digits differ."),
        ("", "", False, missing),
        (None, None, False, missing),
        ("020 7946 0111", None, False, missing),
    ]
    for first, second, right, why in cases:
        frame = pd.DataFrame({"name": ["Ann", "Bo"], "phone": [first, second]})
        answer = feature(*Document.from_table(frame).mentions)
        expect_answer(answer, right, f"For {first!r} and {second!r} it should be {right}. {why}")
    return "It sees through punctuation, and takes no comfort from two blanks."
