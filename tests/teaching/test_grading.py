"""The assignments give full marks to a right answer, and only to that.

`mistakes/assignments.toml` lists the classic mistakes. Each meets its part's tests in this process,
and one of them in each assignment goes through the command too, since a kernel is slow to start.
"""

import copy
import csv
import json
import re
import symtable
import tomllib
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from typer.testing import CliRunner

import idmodels as idm
from idmodels.cli import app
from idmodels.teaching import autograding, grading, masters

pytest.importorskip("nbgrader", reason="needs the extra `grading`")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of the mistakes' arithmetic

MASTERS = {name: master.notebook for name, master in masters.read_masters().items()}
MISTAKES = tomllib.loads((Path(__file__).parent / "mistakes/assignments.toml").read_text("utf-8"))
SOLUTION = re.compile(r"# BEGIN SOLUTION\n(.*?)# END SOLUTION", re.DOTALL)
HIDDEN = re.compile(r"# BEGIN HIDDEN TESTS\n(.*?)# END HIDDEN TESTS", re.DOTALL)


def run_command(*words):
    return CliRunner().invoke(app, [*map(str, words)])


def select_cells(notebook, role):
    return [cell for cell in notebook.cells if cell.metadata.get("nbgrader", {}).get(role)]


def fill_answers(handout, answers):
    notebook = copy.deepcopy(handout)
    for cell, answer in zip(select_cells(notebook, "solution"), answers, strict=True):
        cell.source = answer
    return notebook


def list_solutions(name, part=1, right="", wrong=""):
    answers = [cell.source for cell in select_cells(MASTERS[name], "solution")]
    assert right in answers[part - 1]
    answers[part - 1] = answers[part - 1].replace(right, wrong)
    return answers


def execute_answers(name, answers):
    namespace = {}
    for source in [select_cells(MASTERS[name], "locked")[0].source, *answers]:
        exec(source, namespace)
    return namespace


def write_notebook(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.v4.writes(notebook), encoding="utf-8")


def read_grades(directory, *options):
    result = run_command("grade", directory, "--output", directory.parent / "marks.csv", *options)
    assert result.exit_code == 0, result.output
    with (directory.parent / "marks.csv").open(encoding="utf-8") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def handouts(tmp_path_factory):
    directory = tmp_path_factory.mktemp("handouts")
    assert run_command("assign", directory).exit_code == 0
    return {path.stem: nbformat.read(path, 4) for path in directory.iterdir()}


def test_the_copies_give_nothing_away(handouts):
    assert handouts.keys() == MASTERS.keys() == MISTAKES.keys() and len(handouts) == 4
    for name, master in MASTERS.items():
        nbformat.validate(handouts[name])
        whole, shown = ("\n".join(c.source for c in n.cells) for n in (master, handouts[name]))
        public = HIDDEN.sub("", SOLUTION.sub("", whole))
        stub = {"# YOUR CODE HERE", "raise NotImplementedError()"}
        assert {*map(str.strip, shown.splitlines())} <= {
            *map(str.strip, public.splitlines())
        } | stub
        assert all(SOLUTION.search(cell.source) for cell in select_cells(master, "solution"))
        assert all(HIDDEN.search(cell.source) for cell in select_cells(master, "grade"))


@pytest.mark.parametrize("name", MASTERS)
@pytest.mark.slow
def test_only_a_right_submission_gets_full_marks(name, handouts, tmp_path):
    handout, (part, right, wrong, fault) = handouts[name], MISTAKES[name][0]
    stubs = [cell.source for cell in select_cells(handout, "solution")]
    answers = {
        "right": list_solutions(name),
        "blank": stubs,
        "42": [re.sub(r"(?<= )raise NotImplementedError\(\)", "return 42", s) for s in stubs],
        "slip": list_solutions(name, part, right, wrong),
    }
    if name == "4_a_model_of_your_own":  # here a student declares the functions too
        names = ["names", "coauthors", "spellings", "career", "publishes"]
        answers["42"] = [f"{n} = idm.on_pairs(lambda a, b: 42, name={n!r})" for n in names]
        answers["42"][-1] += "\ndef train(documents):\n    return 42"
    for student, sources in answers.items():
        write_notebook(tmp_path / "in" / student / "my work.ipynb", fill_answers(handout, sources))
    marks = read_grades(tmp_path / "in")
    assert {(row["assignment"], row["out of"]) for row in marks.values()} == {(name, "100")}
    assert (marks["right"]["points"], marks["right"]["notes"]) == ("100", "")
    assert marks["blank"]["points"] == marks["42"]["points"] == "0"
    assert marks["slip"][f"part {part}"] == "0" and int(marks["slip"]["points"]) < 100
    assert re.search(f"part {part}: [^;]*{fault}", marks["slip"]["notes"])


@pytest.mark.parametrize(
    ("name", "part", "right", "wrong", "fault"),
    [(name, *mistake) for name, listed in MISTAKES.items() for mistake in listed],
)
@pytest.mark.slow
def test_a_classic_mistake_fails_its_part(name, part, right, wrong, fault):
    namespace = execute_answers(name, list_solutions(name, part, right, wrong))
    with pytest.raises(AssertionError, match=fault):
        exec(select_cells(MASTERS[name], "grade")[part - 1].source, namespace)


@pytest.mark.parametrize("name", MASTERS)
def test_the_unmarked_cells_run(name):
    namespace = execute_answers(name, list_solutions(name))
    for cell in MASTERS[name].cells:
        if "skip-execution" in cell.metadata.get("tags", []):
            exec(cell.source, namespace)
    if "yours" in namespace:
        plain = namespace["others"][0].pair_probabilities[np.triu_indices(6, 1)]
        assert np.allclose(namespace["yours"], plain, atol=1e-3)


def list_global_reads(table):
    own = {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return own.union(*map(list_global_reads, table.get_children()))


@pytest.mark.parametrize("name", MASTERS)
def test_hidden_tests_read_no_name_that_a_student_could_redefine_unnoticed(name):
    """A name counts if a test reads it, or a given function does that a test calls."""
    given = symtable.symtable(select_cells(MASTERS[name], "locked")[0].source, name, "exec")
    callees = {child.get_name(): list_global_reads(child) for child in given.get_children()}
    names = {s.get_name() for s in given.get_symbols() if s.is_assigned() or s.is_imported()}

    def list_given_names(source):
        found = list_global_reads(symtable.symtable(source, name, "exec"))
        pending = found | set(re.findall(r"_given\.(\w+)", source))
        for _ in callees:
            pending = set().union(*(callees.get(callee, ()) for callee in pending))
            found |= pending
        return found & names - {"_given", "np", "pd", "idm"}

    tests = [cell.source for cell in select_cells(MASTERS[name], "grade")]
    unnoticed = [list_given_names(t) - list_given_names(HIDDEN.sub("\n", t)) for t in tests]
    assert unnoticed == [set()] * len(tests)


def test_the_search_is_marked_against_true_optima():
    planted = execute_answers("3_partition_search", [])["planted"]
    for n, cell in zip(
        (12, 30), select_cells(MASTERS["3_partition_search"], "grade")[3:], strict=True
    ):
        optima = re.findall(r"(\d+): (\d+\.\d+)", cell.source)
        assert len(optima) >= 3
        for seed, optimum in optima:
            graph = idm.pair_graph(planted(n, int(seed)))
            best = idm.infer(graph, "exact" if n < 20 else "search").log_score
            assert best == pytest.approx(float(optimum), abs=1e-4)


def create_cell(source, name, **role):
    facts = {"grade": False, "locked": False, "solution": False, "schema_version": 3}
    return new_code_cell(source, metadata={"nbgrader": facts | role | {"grade_id": name}})


def create_handout(notebook):
    return masters.create_student_copy(masters.Master(notebook, Path()))


def create_master():
    answer = "def double(x):\n    # BEGIN SOLUTION\n    return 2 * x\n    # END SOLUTION"
    hidden = "# BEGIN HIDDEN TESTS\nassert double(5) == 10, 'five'\n# END HIDDEN TESTS"
    return new_notebook(
        cells=[
            new_markdown_cell("# Doubling"),
            create_cell(answer, "answer", solution=True),
            create_cell("assert double(2) == 4", "shown", grade=True, locked=True, points=1),
            create_cell(hidden, "hidden", grade=True, locked=True, points=2),
        ]
    )


@pytest.mark.slow
def test_submissions_as_they_really_come(tmp_path):
    directory, handout = tmp_path / "in", create_handout(create_master())
    write_notebook(tmp_path / "masters/doubling.ipynb", create_master())
    bodies = {
        "warns": "import warnings; warnings.warn('hm'); print(1); return x + x",
        "untested": "return x * x",
        "endless": "\n    while x == 2: pass\n    return 2 * x",
        "crashes": "import os; os._exit(1)",
    }
    notebooks = {s: fill_answers(handout, [f"def double(x): {body}"]) for s, body in bodies.items()}
    del notebooks["untested"].cells[2:]
    notebooks["warns"].metadata.kernelspec = {"name": "on-my-laptop", "display_name": "mine"}
    pasted = ["1 / 0", "def twice(x): return 2 * x", "double = twice"]
    notebooks["=Zoë"] = new_notebook(cells=[handout.cells[0], *map(new_code_cell, pasted)])
    notebooks["other"] = new_notebook(cells=[new_markdown_cell("# Halving")])
    for student, notebook in notebooks.items():
        write_notebook(directory / f"{student}.ipynb", notebook)
    write_notebook(directory / "pdf/.ipynb_checkpoints/old.ipynb", handout)
    write_notebook(directory / "__MACOSX/warns.ipynb", handout)
    (directory / "pdf/work.pdf").write_bytes(b"%PDF")
    (directory / "cut.ipynb").write_bytes(b'{"cells": [')

    marks = read_grades(directory, "--masters", tmp_path / "masters", "--timeout", 5, "--jobs", 2)
    assert {student: (row["points"], row["notes"]) for student, row in marks.items()} == {
        "warns": ("3", ""),
        "'=Zoë": ("3", ""),
        "untested": ("1", 'part 2: wrong result in the check "five"'),
        "endless": ("2", "part 1: timed out"),
        "crashes": ("0", "part 1: the kernel died; part 2: the kernel died"),
        "other": ("", "not marked: its cells and its title do not say which assignment it is"),
        "pdf": ("", "not marked: no notebook"),
        "cut": ("", "not marked: it is damaged, or is not a notebook"),
    }


def test_a_fault_of_the_marking_machine_costs_no_marks(tmp_path):
    master, role = create_master(), {"locked": True, "grade_id": "given"}
    master.cells.insert(1, new_code_cell("import not_installed", metadata={"nbgrader": role}))
    master.cells[-1].source += "\nnot_installed.check()"
    write_notebook(tmp_path / "in/ada.ipynb", create_master())
    (row,) = grading.grade_directory(
        tmp_path / "in", {"doubling": masters.Master(master, tmp_path)}
    )
    assert row["points"] is None and "not_installed" in row["notes"]


def test_nothing_is_overwritten_and_faults_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_command("assign", "out").exit_code == run_command("assign", "out").exit_code == 0
    work = Path("out/2_split_and_merge.ipynb")
    for path in work, Path("old.csv"):
        path.write_text("mine", encoding="utf-8")
    Path("empty").mkdir()
    write_notebook(Path("copies/doubling.ipynb"), create_handout(create_master()))
    for words, cause in [
        ("assign out", "already there"),
        ("assign old.csv", "is a file"),
        ("assign new --masters empty", "no notebooks in empty"),
        ("assign new --masters copies", "not a master"),
        ("grade out -o old.csv", "already there"),
        ("grade out -o marks.pdf", "must be a .csv"),
        ("grade nowhere", "not a directory"),
        ("grade empty", "no notebooks in empty"),
    ]:
        result = run_command(*words.split())
        assert result.exit_code == 1 and cause in result.output, words
    assert work.read_text("utf-8") == Path("old.csv").read_text("utf-8") == "mine"
    monkeypatch.setattr(masters, "find_spec", lambda name: None)
    assert 'pip install ".[grading]"' in run_command("assign", "new").output


def grade_notebook(notebook, name="1_belief_propagation"):
    return autograding.grade_submission(notebook, masters.read_masters()[name])


@pytest.mark.slow
def test_scratch_cells_and_helpers_cost_no_points(handouts):
    answers = [
        a.replace("normalised(", "to_unit_sum(") for a in list_solutions("1_belief_propagation")
    ]
    answers[0] = f"to_unit_sum = normalised\ndef normalised(p, axis): return p\n{answers[0]}"
    notebook = fill_answers(handouts["1_belief_propagation"], answers)
    scratch = ["beliefs = beliefs([2], {})", "def variable_to_factor(*arguments): return 0"]
    notebook.cells += map(new_code_cell, scratch)
    assert [part.points for part in grade_notebook(notebook)] == [20] * 5


@pytest.mark.slow
def test_a_note_names_a_syntax_error_and_the_parts_lost_through_it(handouts):
    answers = list_solutions("1_belief_propagation", 4, "(degree - 1) * belief", "degree * belief")
    answers[0] += "\nif"
    parts = grade_notebook(fill_answers(handouts["1_belief_propagation"], answers))
    assert [part.points for part in parts] == [0, 20, 0, 0, 20]
    assert parts[0].cause.startswith("SyntaxError")
    assert parts[2].cause == "lost only through part 1"
    assert parts[3].cause == 'wrong result in the check "it is exact on a chain"'


def test_a_mark_scheme_is_not_released():
    notebook, task = create_master(), {"task": True, "locked": True, "points": 1}
    scheme = new_markdown_cell("Why?\n=== BEGIN MARK SCHEME ===\nsecret\n=== END MARK SCHEME ===")
    scheme.metadata = create_cell("", "task", **task).metadata
    notebook.cells.append(scheme)
    assert create_handout(notebook).cells[-1].source == "Why?"


@pytest.mark.slow
def test_a_master_with_autotests_data_and_late_given_code(tmp_path):
    notebook, directory = create_master(), tmp_path / "masters"
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    given = create_cell("y = double(len(open('data.txt').read()))", "given", locked=True)
    notebook.cells[2:] = [given, create_cell("### AUTOTEST y", "auto", grade=True, points=3)]
    write_notebook(directory / "doubling.ipynb", notebook)
    (directory / "data.txt").write_text("abc", encoding="utf-8")
    assert "autotests.yml" in run_command("assign", tmp_path / "out", "--masters", directory).output
    template = {
        "setup": "", "dispatch": "type({{snippet}})", "normalize": "str({{snippet}})",
        "check": "assert {{snippet}} == \"\"\"{{value}}\"\"\", \"{{message}}\"", "success": "",
        "templates": {"default": [{"test": "{{snippet}}", "fail": "value"}]},
    }  # fmt: skip
    (directory / "autotests.yml").write_text(json.dumps({"python3": template}), encoding="utf-8")
    assert run_command("assign", tmp_path / "out", "--masters", directory).exit_code == 0
    handout = nbformat.read(tmp_path / "out/doubling.ipynb", 4)
    write_notebook(tmp_path / "in/blank.ipynb", handout)
    write_notebook(tmp_path / "in/right.ipynb", fill_answers(handout, ["double = lambda x: x + x"]))
    grades = read_grades(tmp_path / "in", "--masters", directory)
    assert [grades[student]["points"] for student in ("blank", "right")] == ["0", "3"]


def test_a_master_that_fails_its_tests_is_refused(tmp_path):
    notebook = create_master()
    notebook.cells[1].source = notebook.cells[1].source.replace("2 * x", "x * x")
    write_notebook(tmp_path / "masters/doubling.ipynb", notebook)
    result = run_command("assign", tmp_path / "out", "--masters", tmp_path / "masters")
    assert "does not earn full points" in result.output and not (tmp_path / "out").exists()
