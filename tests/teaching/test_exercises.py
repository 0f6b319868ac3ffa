from decimal import Decimal
from fractions import Fraction

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from idmodels.teaching import check
from idmodels.teaching.rebuild import iterate_problems, main, rebuild_notebook


@pytest.mark.parametrize("answer", [..., [..., ...], [0.2, ...]])
def test_an_unsolved_exercise_is_silent(answer, capsys):
    result = check("4.1", answer)
    assert result.outcome == "blank" and not result and capsys.readouterr().out == ""


@pytest.mark.parametrize("answer", [None, "0.2", 0.2, [], [[1], [1, 2]], {"male": 1}, [None, 1]])
def test_an_answer_of_the_wrong_kind_gets_a_hint(answer, capsys):
    check("4.1", answer)
    assert capsys.readouterr().out.startswith("✗")


def test_the_verdict_is_what_was_printed(capsys):
    right, wrong = check("4.1", (0.233, 0.767)), check("4.1", (0.24, 0.76))
    assert (right.outcome, bool(right), wrong.outcome, bool(wrong)) == ("right", 1, "wrong", 0)
    assert capsys.readouterr().out == f"✓ Right. {right.message}\n✗ Not yet. {wrong.message}\n"


@pytest.mark.parametrize("answer", [0.927, 0.929, 0.9286])
def test_the_third_decimal_counts(answer):
    result = check("10.1", answer)
    assert not result and "decimals" not in result.message


@pytest.mark.parametrize("answers", [(0.95, 0.47), (0.947, 0.47), (0.947, 0.473), (0.94, 0.474)])
def test_a_missing_decimal_is_called_that(answers):
    assert "three decimals" in check("10.2", *answers).message


def test_a_rounded_mistake_keeps_its_own_hint():
    assert "two true entities" in check("10.2", 0.947, 0.24).message


def test_fractions_and_decimals_are_numbers():
    assert check("10.2", Fraction(18, 19), Fraction(9, 19)) and check("10.1", Decimal("0.928"))
    assert check("4.1", np.array([Fraction(7, 30), Fraction(23, 30)]))
    assert check("4.2", lambda a, b: Fraction(1 + a * b) / Fraction(1 + a + b))
    assert "outweigh" in check("6.3", Fraction(1), Fraction(1), Fraction(-1, 2)).message


def test_a_hint_names_only_a_mistake_that_was_made():
    assert "NumPy" not in check("1.1", lambda same: 0).message
    markup = "[Ana Silva|1] called [[her|1] brother|2]. [He|2] told [Ana|1] to wait."
    assert "'Ana' are the same" in check("11.1", markup.replace("Ana|1", "Ana|3")).message
    assert "inside" not in check("11.1", markup.replace("[He|2]", "He")).message
    assert "'wait' is not" in check("11.1", markup.replace("wait", "[wait|3]")).message


def test_a_function_that_fails_is_told_why(capsys):
    check("2.2", lambda n: n / 0)
    assert "ZeroDivisionError" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["1.9", "99.1", "one", ""])
def test_an_unknown_exercise_is_refused(name):
    with pytest.raises(ValueError, match="no exercise"):
        check(name, 1)


def test_a_faulty_notebook_is_not_saved(tmp_path):
    codes = ["1 / 0", "import warnings; warnings.warn('old')", "print('/home/ada/x.py')", "1 / 2"]
    path = tmp_path / "lesson.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(code) for code in codes]), path)
    before = path.read_bytes()
    error, warning, local = rebuild_notebook(path)
    assert "ZeroDivisionError" in error and "a warning" in warning and "a local path" in local
    assert path.read_bytes() == before and not any(iterate_problems(nbformat.read(path, 4)))


def test_an_unknown_lesson_is_refused(capsys):
    assert main(["1", "77"]) == 2
    assert "no lesson 77" in capsys.readouterr().err
