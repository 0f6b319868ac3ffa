"""A directory of submissions, graded into one row for each notebook."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from idmodels._progress import create_progress_bar
from idmodels.teaching.autograding import Part, check_master, format_causes, grade_submission
from idmodels.teaching.masters import Master, Notebook, get_role, read_notebook


def grade_directory(
    directory: Path, masters: dict[str, Master], timeout: int = 60, n_jobs: int = 1
) -> list[dict[str, Any]]:
    """Return a row for each notebook, and for each student who submitted something else.

    What cannot be graded gets a note and no points, which is not the same as 0.
    """
    submissions, lock = _list_submissions(directory), Lock()
    part_count = max(len(master.tests) for master in masters.values())
    columns = ["assignment", "points", "out of", *(f"part {k + 1}" for k in range(part_count))]

    @cache
    def find_master_error(name: str) -> ValueError | None:
        try:
            check_master(masters[name], timeout)
        except ValueError as error:
            return error
        return None

    def grade_file(path: Path) -> dict[str, Any]:
        if path.suffix != ".ipynb" or not path.is_file():
            raise ValueError("no notebook")
        submission = read_notebook(path, "it")
        name = _identify_assignment(submission, masters)
        with lock:
            if error := find_master_error(name):
                raise error
        return _build_cells(name, grade_submission(submission, masters[name], timeout))

    def build_row(submission: tuple[str, Path]) -> dict[str, Any]:
        student, path = submission
        try:
            cells = grade_file(path)
        except (OSError, ValueError, RuntimeError) as error:  # the last, if no kernel would start
            cells = {"notes": f"not marked: {error}"}
        file = path.relative_to(directory).as_posix()
        return {"student": student} | dict.fromkeys(columns) | cells | {"file": file}

    # Never in the main thread: there Ctrl-C would only kill the kernel, and cost points.
    workers = ThreadPoolExecutor(n_jobs)
    try:
        rows = workers.map(build_row, submissions)
        return list(create_progress_bar(rows, description="marking", total=len(submissions)))
    finally:
        workers.shutdown(cancel_futures=True)


def _list_submissions(directory: Path) -> list[tuple[str, Path]]:
    """Return each student and file. A student is a subdirectory, or a file beside those."""
    if not directory.is_dir():
        raise ValueError(f"{directory} is not a directory of submissions")
    submissions = []
    for entry in _filter_hidden(directory.iterdir(), directory):
        notebooks = _filter_hidden(entry.rglob("*.ipynb"), directory) if entry.is_dir() else []
        student = entry.name if entry.is_dir() else entry.stem
        submissions += [(student, path) for path in notebooks or [entry]]
    if not any(path.suffix == ".ipynb" for _, path in submissions):
        raise ValueError(f"there are no notebooks in {directory}; unpack any archive first")
    return submissions


def _build_cells(assignment: str, parts: list[Part]) -> dict[str, Any]:
    return {f"part {k}": _round_points(part.points) for k, part in enumerate(parts, 1)} | {
        "assignment": assignment,
        "points": _round_points(sum(part.points for part in parts)),
        "out of": _round_points(sum(part.max_points for part in parts)),
        "notes": format_causes(parts),
    }


def _round_points(points: float) -> float:
    return int(points) if points == int(points) else round(points, 2)


def _identify_assignment(submission: Notebook, masters: dict[str, Master]) -> str:
    """Return the master's name by the cells' ids or, if those were lost, by the title."""
    ids = {get_role(cell, "grade_id") for cell in submission.cells} - {None}
    shared = {
        name: len(ids & {get_role(cell, "grade_id") for cell in master.notebook.cells})
        for name, master in masters.items()
    }
    best = [name for name, count in shared.items() if count == max(shared.values())]
    if len(best) > 1 or not shared[best[0]]:
        lines = {line.strip() for cell in submission.cells for line in cell.source.splitlines()}
        best = [name for name in best if masters[name].title in lines]
    if len(best) != 1:
        raise ValueError("its cells and its title do not say which assignment it is")
    return best[0]


def _filter_hidden(paths: Iterable[Path], directory: Path) -> list[Path]:
    """Return `paths` without Jupyter's checkpoints and the files that archivers add."""
    prefixes = (".", "__MACOSX")
    return sorted(
        path
        for path in paths
        if not any(part.startswith(prefixes) for part in path.relative_to(directory).parts)
    )
