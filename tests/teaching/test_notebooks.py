"""Every lesson runs offline as it stands, its solutions pass, and wrong answers get their hints.

`mistakes/NN.toml` lists wrong answers for each exercise of lesson NN. Each is three strings: a
piece of the worked solution, what a student might write there, and some words of the hint.
"""

import math
import re
import sys
import tomllib
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell

import idmodels as idm
from idmodels.corpus.tables import read_frame
from idmodels.teaching import check, source
from idmodels.teaching.rebuild import execute_notebook, iterate_problems, list_lessons

WIDGET = "application/vnd.jupyter.widget-view+json"
CHECK = re.compile(r'^check\(\s*"(\d+\.\d+)"', re.MULTILINE)
FOLDED = re.compile(r"<details>.*?```python\n(.*?)```.*?</details>", re.DOTALL)
OFFLINE = """
import os, sys
os.environ.pop("IDMODELS_DATA", None)
def _stay_offline(event, arguments):
    if event in ("urllib.Request", "http.client.connect"):
        raise RuntimeError("a lesson must not use the network")
sys.addaudithook(_stay_offline)
"""
NUMBER = r"(-?[\d.]+(?:e[+-]\d+)?)"
# For a lesson: patterns of its output with an estimate and its answer at #, and their tolerance.
AGREEMENTS = {
    12: [
        (r"Duval is Ines: #, exact #;", 0.05),
        (r"Duval is Ines: #, Marc.*as it comes: Duval is Ines #;", 0.05),
    ],
    13: [
        (r"F\(the posterior\) = #\nlog Z = #", 0),
        (r"SciPy: log Z #,.*?BP: +log Z #,", 1e-4),
        (r"their mixture: log Z #,.*?exact: log Z #,", 1e-3),
        (r"glue +2: .*? log Z # <= reweighted #", 0.005),
    ],
    14: [
        (r"variance #; formula #", 0.05),
        (r"log Z = # ± \S+ exact #", 0.005),
        (r"60 mentions: #\nthe library's SMC: +#", 0.05),
        (r"by particles: #\nexact: +#", 0.25),
    ],
    18: [(r"pgmpy #, ours #,", 0), (r"from [a-z ]+: #, with.*ours #,", 0)],
}
each_lesson = pytest.mark.parametrize("number", list_lessons(), ids="{:02}".format)


def read_lesson(number):
    return nbformat.read(list_lessons()[number], as_version=4)


def list_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def find_solutions(notebook):
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    return {name: code for code in FOLDED.findall(prose) for name in CHECK.findall(code)}


def load_mistakes(number):
    path = Path(__file__).parent / "mistakes" / f"{number:02}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if number else {}


def iterate_attempts(notebook, number):
    """Cells that answer each exercise wrongly and then rightly, with the verdicts they deserve."""
    for name, solution in find_solutions(notebook).items():
        for right, wrong, hint in load_mistakes(number)[name]:
            assert right in solution, f"the solution of {name} has no {right!r}"
            yield new_code_cell(solution.replace(right, wrong)), "✗", hint
        yield new_code_cell(solution), "✓", ""


def get_printed_text(cell):
    return "".join(output.get("text", "") for output in cell.outputs)


@pytest.mark.slow
@each_lesson
def test_lesson_runs_and_judges_answers(number):
    notebook = read_lesson(number)
    lesson, tried = list_code_cells(notebook), list(iterate_attempts(notebook, number))
    notebook.cells = [new_code_cell(OFFLINE), *lesson, *(cell for cell, _, _ in tried)]
    execute_notebook(notebook, still=False)

    assert list(iterate_problems(notebook)) == []
    assert [
        cell.source for cell in lesson if re.search("[✓✗] (Right|Not)", get_printed_text(cell))
    ] == []
    for cell, mark, hint in tried:
        result = get_printed_text(cell).rpartition(mark)
        assert result[1] and hint in result[2], f"{cell.source}\n{get_printed_text(cell)}"

    for pattern, tolerance in AGREEMENTS.get(number, []):
        matches = re.findall(
            pattern.replace("#", NUMBER), "".join(map(get_printed_text, lesson)), re.DOTALL
        )
        estimates, expected = ([*map(float, column)] for column in zip(*matches, strict=True))
        assert estimates == pytest.approx(expected, rel=tolerance, abs=0), pattern

    shown = [output.get("data", {}) for cell in lesson for output in cell.outputs]
    for data in filter(lambda data: WIDGET in data, shown):
        (widgets,) = notebook.metadata.widgets.values()
        assert widgets["state"][data[WIDGET]["model_id"]]["state"]["_esm"]
    assert number > 0 or any("application/javascript" in data for data in shown)


@each_lesson
def test_lesson_is_saved_for_reading(number):
    notebook = read_lesson(number)
    nbformat.validate(notebook)
    cells = list_code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert list(iterate_problems(notebook)) == []
    assert not any(WIDGET in output.get("data", {}) for cell in cells for output in cell.outputs)
    assert list_lessons()[number].stat().st_size < 900_000


@pytest.mark.parametrize("number", [3, 4, 5])
def test_saved_listings_are_todays_source(number):
    cells = [cell for cell in list_code_cells(read_lesson(number)) if "\nsource(" in cell.source]
    assert cells
    for cell in cells:
        imports, _, call = cell.source.rpartition("\n")
        namespace = {"source": source}
        exec(imports, namespace)
        saved = cell.outputs[0].data["text/plain"]
        assert saved == eval(call, namespace).code, f"run `make notebooks LESSONS={number}`"


@pytest.mark.parametrize("name", ["mine.csv", "mine.xlsx"])
def test_lesson_11_takes_a_students_own_files(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shops = ["Acme Tools", "Bell Books", "Acme Tools", "Corner Cafe"]
    codes = ["00731", "04450", "00731", "09912"]
    idm.write(pd.DataFrame({"shop": shops, "postcode": codes, "country": "NA"}), name)
    idm.write(
        pd.DataFrame({"shop": ["Bell Books", "Dune Bikes"], "postcode": codes[1::2]}), "b.csv"
    )
    before, namespace = Path(name).read_bytes(), {}
    for cell in list_code_cells(read_lesson(11)):
        code = cell.source.replace("FILE = None", f"FILE = {name!r}")
        exec(code.replace("OTHER = None", "OTHER = 'b.csv'"), namespace)
        if "links" in namespace:
            break
    resolved = read_frame(f"lesson-11/mine-resolved{Path(name).suffix}")
    assert resolved["postcode"].tolist() == codes and set(resolved["country"]) == {"NA"}
    assert idm.Partition(resolved["entity"].astype(int)) == idm.Partition([0, 1, 0, 2])
    assert namespace["links"][["left", "right"]].to_numpy().tolist() == [[1, 0]]
    assert Path(name).read_bytes() == before


@each_lesson
def test_lesson_has_the_form_of_the_course(number):
    notebook = read_lesson(number)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert prose.startswith(f"# {number:02} ")
    assert "**Predict" in prose and "## Recap" in prose
    for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose):
        assert (list_lessons()[number].parent / link).exists()

    cells = [cell.source for cell in list_code_cells(notebook)]
    assert [code for code in cells if len([*filter(None, code.splitlines())]) > 14] == []
    exercises = CHECK.findall("\n".join(cells))
    assert exercises == list(find_solutions(notebook)) == list(load_mistakes(number))
    assert len(exercises) >= (3 if number else 0) and all(load_mistakes(number).values())


def test_lesson_11_reviews_the_current_table_and_keeps_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_to_review(file):
        namespace = {}
        for cell in list_code_cells(read_lesson(11)):
            exec(cell.source.replace("FILE = None", f"FILE = {file!r}"), namespace)
            if "pending" in namespace:
                return namespace

    table = run_to_review(None)["table"].table
    idm.write(table[:2], "mine.csv")
    assert run_to_review("mine.csv")["pending"].empty
    idm.write(table, "mine.csv")
    second = run_to_review("mine.csv")
    assert not second["pending"].empty
    idm.write(second["doubts"].assign(same="yes"), second["review"])
    assert set(run_to_review("mine.csv")["doubts"]["same"]) == {"yes"}


def test_lesson_12_does_without_arviz(monkeypatch, capsys):
    (cell,) = (cell for cell in list_code_cells(read_lesson(12)) if "arviz" in cell.source)
    monkeypatch.setitem(sys.modules, "arviz", None)
    exec(cell.source, {})
    assert "not installed" in capsys.readouterr().out


@pytest.mark.parametrize(("rounding", "outcome"), [(math.ceil, "right"), (math.sqrt, "wrong")])
def test_exercise_12_2_takes_whole_steps(rounding, outcome):
    result = check("12.2", lambda p, gap, error: rounding(p * (1 - p) * (2 / gap - 1) / error**2))
    assert result.outcome == outcome
