"""One submission's points: nbgrader runs it from top to bottom, with the tests in place."""

import ast
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from idmodels.teaching.masters import Master, Notebook, get_role, is_test


class Part(NamedTuple):
    """The outcome of one test cell. `cause` says why it earned less than `max_points`."""

    points: float
    max_points: float
    cause: str


def check_master(master: Master, timeout: int = 60) -> None:
    """Raise ValueError unless the master's own solutions earn full points."""
    parts = _run_tests(_restore_cells(master.notebook, master), master, timeout)
    if any(part.points < part.max_points for part in parts):
        raise ValueError(
            f"the master {master.title!r} does not earn full points here: {format_causes(parts)}"
        )


def grade_submission(submission: Notebook, master: Master, timeout: int = 60) -> list[Part]:
    """Return the outcome of each test of `master`. A cell gets `timeout` seconds.

    If several parts fail, a second run finds which of them fail only through an earlier one.
    """
    cells = _restore_cells(submission, master)
    parts = _run_tests(cells, master, timeout)
    failed = [k for k, part in enumerate(parts) if part.cause]
    if len(failed) > 1:
        repaired = _run_tests(_insert_solutions(cells, master, failed), master, timeout)
        for index, k in enumerate(failed[1:], 1):
            earlier = " or ".join(str(j + 1) for j in failed[:index])
            cause = repaired[k].cause or f"lost only through part {earlier}"
            parts[k] = parts[k]._replace(cause=cause)
    return parts


def format_causes(parts: list[Part]) -> str:
    """Return the cause of each part that lost points."""
    return "; ".join(f"part {k}: {part.cause}" for k, part in enumerate(parts, 1) if part.cause)


def _restore_cells(submission: Notebook, master: Master) -> list[Any]:
    """Return the submission's code cells, with the master's locked cells and tests for its own.

    A missing one goes before the next cell of the master that is present, or else last. Code that
    precedes all the solutions goes first.
    """
    cells = [cell for cell in submission.cells if cell.cell_type == "code"]
    originals = [cell for cell in master.notebook.cells if cell.cell_type == "code"]
    first_solution = next((k for k, c in enumerate(originals) if get_role(c, "solution")), 0)
    position = len(cells)
    for k, original in reversed([*enumerate(originals)]):
        grade_id = get_role(original, "grade_id")
        found = [i for i, c in enumerate(cells) if grade_id and get_role(c, "grade_id") == grade_id]
        if not _is_fixed(original):
            position = found[0] if found else position
        elif found:  # a later copy is scratch work
            position, cells[found[0]] = found[0], original
        else:
            position = position if k > first_solution else 0
            cells.insert(position, original)
    return cells


def _insert_solutions(cells: list[Any], master: Master, part_indices: list[int]) -> list[Any]:
    """Return `cells` with the master's solutions of some parts, each after that part's test."""
    solutions, pending = {}, list[Any]()
    for cell in (cell for cell in master.notebook.cells if cell.cell_type == "code"):
        if is_test(cell):
            solutions[id(cell)], pending = pending, []
        elif get_role(cell, "solution"):
            pending.append(cell)
    chosen = {id(master.tests[k]) for k in part_indices}
    return [
        c for cell in cells for c in (cell, *(solutions[id(cell)] if id(cell) in chosen else ()))
    ]


def _run_tests(cells: list[Any], master: Master, timeout: int) -> list[Part]:
    from nbformat.v4 import new_code_cell, new_notebook

    cells = [c for c in cells if is_test(c) or "skip-execution" not in c.metadata.get("tags", [])]
    copies = [new_code_cell(cell.source) for cell in cells]
    finished = _execute_notebook(new_notebook(cells=copies), master.directory, timeout)
    parts, start = {}, 0
    for k, cell in enumerate(cells):
        if any(cell is test for test in master.tests):
            copies[k].metadata = cell.metadata
            part = _score_test(copies[k], copies[start:k], copies[k].id in finished)
            names = _find_redefined_names(cells[:k], master) if part.cause else []
            suffix = f" (the notebook redefines the given {', '.join(names)})" * bool(names)
            parts[id(cell)], start = part._replace(cause=part.cause + suffix), k + 1
    return [parts[id(test)] for test in master.tests]


def _execute_notebook(notebook: Notebook, data_directory: Path, timeout: int) -> set[str]:
    """Run it beside a copy of the data files. Returns the ids of the cells that finished."""
    from nbclient.exceptions import DeadKernelError
    from nbgrader.preprocessors import Execute

    finished: set[str] = set()

    class RecordingExecute(Execute):
        def on_cell_executed(self, **event: Any) -> None:
            super().on_cell_executed(**event)
            if event["execute_reply"]["content"]["status"] != "aborted":
                finished.add(event["cell"].id)

    limits = {"timeout": timeout, "iopub_timeout": timeout}
    runner = RecordingExecute(kernel_name="python3", shutdown_kernel="immediate", **limits)
    runner.log.disabled = True  # each failure is reported as a part's cause
    with tempfile.TemporaryDirectory() as directory, suppress(DeadKernelError, TimeoutError):
        for path in data_directory.iterdir():
            if path.is_file() and path.suffix != ".ipynb" and not path.name.startswith("."):
                shutil.copy(path, directory)
        if os.name == "posix":  # a private socket file, in place of a port that others could read
            runner.config.KernelManager.merge({"transport": "ipc", "ip": f"{directory}/kernel"})
        runner.preprocess(notebook, {"metadata": {"path": directory}})
    return finished


def _score_test(test: Any, preceding_cells: list[Any], is_finished: bool) -> Part:
    from nbgrader.utils import determine_grade

    # nbgrader would give nothing for a warning, such as NumPy's about the logarithm of 0.
    test.outputs = [output for output in test.outputs if output.output_type != "stream"]
    points, max_points = determine_grade(test)
    errors = _list_errors([test])
    if not is_finished:
        return Part(0, max_points, "the kernel died")
    if not errors:
        return Part(points or 0, max_points, "partial credit" * ((points or 0) < max_points))
    if errors[0].ename == "NameError":  # the cell that defines the name may not have run
        errors = _list_errors(preceding_cells) + errors
    name, text = errors[0].ename, " ".join(errors[0].evalue.split())[:150]
    causes = dict.fromkeys(["CellTimeoutError", "KeyboardInterrupt"], "timed out") | {
        "AssertionError": f'wrong result in the check "{text}"' if text else "wrong result",
        "NotImplementedError": "not answered",
    }
    return Part(0, max_points, causes.get(name, f"{name}: {text}"))


def _list_errors(cells: list[Any]) -> list[Any]:
    return [output for cell in cells for output in cell.outputs if output.output_type == "error"]


def _find_redefined_names(cells: list[Any], master: Master) -> list[str]:
    """Return the functions of the master's locked cells that the other `cells` define again."""
    given = [cell for cell in master.notebook.cells if _is_fixed(cell) and not is_test(cell)]
    return sorted(_list_functions(given) & _list_functions([c for c in cells if not _is_fixed(c)]))


def _list_functions(cells: list[Any]) -> set[str]:
    names = set[str]()
    for cell in cells:
        with suppress(SyntaxError, ValueError):
            names |= {n.name for n in ast.parse(cell.source).body if isinstance(n, ast.FunctionDef)}
    return names


def _is_fixed(cell: Any) -> bool:
    """Return True if a student's changes to the cell do not count."""
    return is_test(cell) or bool(get_role(cell, "locked") and not get_role(cell, "solution"))
