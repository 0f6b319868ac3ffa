"""Exercises that check themselves.

A lesson calls ``check("4.1", answer)``. The checker of that exercise is the function ``exercise_1``
in ``checks/lesson04.py``. It raises `Mistake` with a hint, or returns a sentence on what the
right answer shows.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

import numpy as np

DECIMALS = 3


class Mistake(Exception):
    """A wrong answer. The message is the hint."""


class _Unsolved(Exception):
    """The answer still holds the ``...`` that the lesson put there."""


@dataclass(frozen=True)
class CheckResult:
    """What `check` found, and its remark or hint. It is true only if the answer is right."""

    outcome: Literal["right", "wrong", "blank"]
    message: str = ""

    def __bool__(self) -> bool:
        return self.outcome == "right"

    def _ipython_display_(self) -> None:
        """A notebook shows nothing more, as `check` has printed the message."""


def check(exercise: str, *answers: Any) -> CheckResult:
    """Say whether an answer is right, and give a hint if it is not.

    An answer that is still ``...``, or a function that returns ``...``, is passed over in silence.
    Numbers must be right to three decimals.

    Parameters
    ----------
    exercise
        The lesson and the exercise, as in ``"1.2"``.
    answers
        What the exercise asks for: numbers, functions or other objects.

    Returns
    -------
    CheckResult
        True only for a right answer. It has the `outcome` and the printed `message`.

    Examples
    --------
    >>> from idmodels.teaching import check
    >>> check("2.2", lambda n: ...).outcome
    'blank'
    >>> result = check("2.2", lambda n: n - 2)
    ✗ Not yet. That counts its triples. Each brings in two other variables.
    >>> result.outcome, bool(result)
    ('wrong', False)
    """
    checker = _find_checker(exercise)
    try:
        remark = checker(*map(_wrap_answer, answers))
    except _Unsolved:
        return CheckResult("blank")
    except Mistake as mistake:
        print(f"✗ Not yet. {mistake}")
        return CheckResult("wrong", str(mistake))
    print(f"✓ Right. {remark}")
    return CheckResult("right", remark)


def expect_answer(
    answer: Any, expected: Any, hint: str, mistakes: Iterable[tuple[Any, str]] = ()
) -> None:
    """Raise `Mistake` unless the answer is right, to three decimals if it is made of numbers.

    `mistakes` pairs the results of common mistakes with their hints. `hint` is for any other.

    >>> expect_answer(6, 8, "Count again.", mistakes=[(6, "You multiplied 2 by 3.")])
    Traceback (most recent call last):
    idmodels.teaching.exercises.Mistake: You multiplied 2 by 3.
    """
    if is_equal(answer, expected):
        return
    mistakes = list(mistakes)
    hints = [message for value, message in mistakes if is_equal(answer, value)]
    if _is_truncated(answer, expected):
        hints.append("That is close, but too rough to tell. Round to three decimals.")
    hints += [message for value, message in mistakes if _is_truncated(answer, value)]
    raise Mistake([*hints, hint][0])


def is_equal(answer: Any, expected: Any) -> bool:
    """Return True if `answer` has the value and shape of `expected`. Integers must be exact."""
    if isinstance(expected, dict):
        has_keys = isinstance(answer, dict) and answer.keys() == expected.keys()
        return has_keys and all(is_equal(answer[key], expected[key]) for key in expected)
    if not isinstance(expected, int | float | list | tuple | np.ndarray | np.generic):
        return isinstance(answer, type(expected)) and bool(answer == expected)
    try:
        answer_array, expected_array = np.asarray(answer), np.asarray(expected)
    except ValueError:  # rows of different lengths
        return False
    if answer_array.shape != expected_array.shape:
        return False
    if answer_array.dtype.kind in "biuf" and expected_array.dtype.kind == "f":
        return bool(_are_close(answer_array, expected_array).all())
    return bool(answer_array.tolist() == expected_array.tolist())


def _are_close(answer_array: np.ndarray, expected_array: np.ndarray) -> np.ndarray:
    return np.isclose(answer_array, expected_array, rtol=1e-9, atol=0.5 * 10**-DECIMALS)


def _is_truncated(answer: Any, expected: Any) -> bool:
    """Whether each number is right but for being truncated, or rounded to two decimals."""
    try:
        answer_array, expected_array = np.asarray(answer), np.asarray(expected)
    except ValueError:
        return False
    if answer_array.shape != expected_array.shape or {
        answer_array.dtype.kind,
        expected_array.dtype.kind,
    } != {"f"}:
        return False
    truncated = [np.trunc(np.round(expected_array * 10**d, 6)) / 10**d for d in (2, DECIMALS)]
    matches = [
        np.isclose(answer_array, cut, rtol=1e-9) for cut in (expected_array.round(2), *truncated)
    ]
    return bool(np.any([_are_close(answer_array, expected_array), *matches], axis=0).all())


def _find_checker(exercise: str) -> Callable[..., str]:
    if found := re.fullmatch(r"(\d+)\.(\d+)", str(exercise)):
        module = f"idmodels.teaching.checks.lesson{int(found[1]):02}"
        name = f"exercise_{found[2]}"
        if find_spec(module) and hasattr(import_module(module), name):
            return getattr(import_module(module), name)
    raise ValueError(f"there is no exercise {exercise!r}; name one as in check('1.2', answer)")


def _wrap_answer(answer: Any) -> Any:
    """Return `answer`. A function is wrapped to detect an exception or a result of ``...``."""
    if _is_blank(answer):
        raise _Unsolved
    if not callable(answer) or isinstance(answer, type):
        return _with_floats(answer)

    @wraps(answer)
    def call_answer(*arguments: Any, **options: Any) -> Any:
        try:
            result = answer(*arguments, **options)
        except Exception as error:
            raise Mistake(f"Your function raised {type(error).__name__}: {error}") from error
        if _is_blank(result):
            raise _Unsolved
        if result is None:
            raise Mistake("Your function returned None. Is a `return` missing?")
        return _with_floats(result)

    return call_answer


def _with_floats(answer: Any) -> Any:
    """The answer, with a float for each Fraction or Decimal in it."""
    if isinstance(answer, Fraction | Decimal):
        return float(answer)
    if type(answer) is dict:
        return {key: _with_floats(value) for key, value in answer.items()}
    if type(answer) in (list, tuple):
        return type(answer)(map(_with_floats, answer))
    if isinstance(answer, np.ndarray) and answer.dtype == object:
        return np.array(_with_floats(answer.tolist()))
    return answer


def _is_blank(answer: Any) -> bool:
    if isinstance(answer, dict):
        answer = list(answer.values())
    return answer is ... or (isinstance(answer, list | tuple) and any(map(_is_blank, answer)))
