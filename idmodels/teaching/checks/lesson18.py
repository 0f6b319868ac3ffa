"""Lesson 18: Bayesian networks and junction trees."""

from collections.abc import Callable

from idmodels.teaching.exercises import expect_answer


def exercise_1(probability: float) -> str:
    """The probability of one person, given equal names and a surname that is not common."""
    mistakes = [
        (0.95 / 0.96, "Multiply each likelihood by its prior."),
        (0.095 / 0.365, "That is for a common surname."),
    ]
    expect_answer(probability, 0.095 / 0.104, "Use Bayes's rule on the table of `name`.", mistakes)
    return "To rule out one cause makes the other likelier."


def exercise_2(find_blanket: Callable) -> str:
    """The Markov blanket of a variable."""
    parents = {"a": [], "b": ["a"], "c": [], "v": ["b"], "d": ["v", "c"], "e": ["d"], "f": ["b"]}
    mistakes = [
        ({"b", "d"}, "An observed child opens a path to its other parents."),
        ({"b", "c", "d", "v"}, "A variable is not in its own blanket."),
    ]
    hint = "Return the set of the variables that share a table with v."
    expect_answer(find_blanket(parents, "v"), {"b", "c", "d"}, hint, mistakes)
    expect_answer(find_blanket(parents, "c"), {"d", "v"}, hint)
    return "A Gibbs update of a variable reads only its blanket."


def exercise_3(count_ring_costs: Callable) -> str:
    """The fill-in and the table entries of a cycle's junction tree."""
    cases = [(4, 2), (9, 5)]
    mistakes = [
        ([(n - 2, (n - 2) * k**3) for n, k in cases], "The last triangle needs no new edge."),
        ([(n - 3, (n - 2) * k**2) for n, k in cases], "A clique has three variables."),
    ]
    expected = [(n - 3, (n - 2) * k**3) for n, k in cases]
    hint = "Eliminate one variable, and see what graph is left."
    expect_answer([count_ring_costs(*case) for case in cases], expected, hint, mistakes)
    return "The cost grows only linearly with the length of the ring."
