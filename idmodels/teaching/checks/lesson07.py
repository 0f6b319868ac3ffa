"""Lesson 07: write your own model."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import idmodels as idm
from idmodels.partition import Partition
from idmodels.teaching.exercises import expect_answer


def _has_stranger(y: Partition) -> bool:
    return not set(y.labels[2:]) <= set(y.labels[:2])


def exercise_1(stranger: Callable[[Partition], Any]) -> str:
    for y in idm.partitions(6):
        if _has_stranger(y):
            hint = f"In {y} a pronoun is with neither name. One such pronoun is enough."
        else:
            hint = f"In {y} every pronoun is with one of the names, so the answer is False."
        expect_answer(stranger(y), _has_stranger(y), hint)
    return "It is right on all 203 partitions. Now try posterior.probability(stranger)."


def exercise_2(mixed: Callable[[Any], Any]) -> str:
    cases = [
        ("[Ann] [she] [him]", True, "It has a word from each of two groups."),
        ("[Ann] [she] [her] [she]", False, "Count the groups, not the words."),
        ("[He] [it]", True, "Compare the text in lower case."),
        ("[Ann] [Lee]", False, "No group at all is no clash."),
        ("[they] [Ann] [his] [it]", True, "Three groups are more than one, too."),
        ("[the shop] [it]", False, "A mention that is in no group says nothing."),
    ]
    for markup, right, why in cases:
        entity = SimpleNamespace(mentions=idm.Document.from_markup(markup).mentions)
        expect_answer(mixed(entity), right, f"For the entity {markup} it should be {right}. {why}")
    return "One factor on the entity does the work of a weight on each of its pairs."


def exercise_3(given: Callable[..., Any]) -> str:
    posterior = idm.infer(idm.puzzle("surname").graph(3), "exact")
    a, b = (lambda y: y.together(1, 3)), (lambda y: len(y.clusters) == 3)
    p_a, p_b, both = map(posterior.probability, [a, b, lambda y: a(y) and b(y)])
    mistakes = [
        (both, "That is P(a and b). Divide it by the probability of what is given."),
        (both / p_a, "That is P(b | a). Divide by P(b)."),
        (p_a, "That is P(a). The two questions are not independent: ask for both at once."),
        (1.0, "That is P(b) / P(b). To ask for both, write lambda y: a(y) and b(y)."),
    ]
    expect_answer(given(posterior, a, b), both / p_b, "P(a | b) is P(a and b) / P(b).", mistakes)
    return "It works for any fact, such as 'there are exactly three people'."
