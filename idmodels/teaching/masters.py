"""Masters: notebooks in nbgrader's format, with solutions and hidden tests.

The course's masters are in a clone's ``assignments/`` and not in the package, so a student who
installs the package has none of them.
"""

import copy
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

Notebook = Any  # nbformat's NotebookNode, which comes with the extra


class Master(NamedTuple):
    """A notebook with its AUTOTEST lines expanded, and the directory that holds its data files."""

    notebook: Notebook
    directory: Path

    @property
    def title(self) -> str:
        return self.notebook.cells[0].source.partition("\n")[0].strip()

    @property
    def tests(self) -> list[Any]:
        return [cell for cell in self.notebook.cells if is_test(cell)]


def read_masters(directory: Path | None = None) -> dict[str, Master]:
    """Return the masters by name. Default: ``assignments/``, beside the package or else here."""
    if not find_spec("nbgrader"):
        raise ValueError('assignments need nbgrader: pip install ".[grading]", in a clone')
    defaults = [Path(__file__).resolve().parents[2] / "assignments", Path("assignments")]
    listings = (sorted(each.glob("*.ipynb")) for each in ([directory] if directory else defaults))
    masters = {path.stem: _read_master(path) for path in next(filter(None, listings), [])}
    if not masters:
        raise ValueError(
            f"there are no notebooks in {directory or 'assignments'}; the masters are in a clone "
            "of idmodels, so run this there or name their directory with --masters"
        )
    return masters


def create_student_copy(master: Master) -> Notebook:
    """Return the notebook that ``nbgrader generate_assignment`` would release."""
    from nbgrader.converters import GenerateAssignment
    from nbgrader.preprocessors import SaveCells

    steps = GenerateAssignment.preprocessors.default()
    return _apply_steps(master, [step for step in steps if step is not SaveCells])  # no gradebook


def read_notebook(path: Path, name: str) -> Notebook:
    """Return the notebook at `path`, which an error message calls `name`."""
    import nbformat

    content = path.read_bytes()
    try:
        notebook = nbformat.convert(nbformat.reader.reads(content.decode("utf-8-sig")), 4)
        if all(isinstance(c.source + c.cell_type, str) for c in notebook.cells):
            return notebook
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        pass
    raise ValueError(f"{name} is damaged, or is not a notebook")


def get_role(cell: Any, key: str) -> Any:
    """Return a field of the cell's nbgrader metadata, or None."""
    return cell.metadata.get("nbgrader", {}).get(key)


def is_test(cell: Any) -> bool:
    """Return True if the cell is graded automatically."""
    return bool(get_role(cell, "grade") and not get_role(cell, "solution"))


def _read_master(path: Path) -> Master:
    from nbgrader.preprocessors import InstantiateTests

    master = Master(read_notebook(path, path.name), path.absolute().parent)
    if not any("BEGIN SOLUTION" in c.source for c in master.notebook.cells) or not master.tests:
        raise ValueError(f"{path.stem} is not a master: it lacks solutions or tests")
    return master._replace(notebook=_apply_steps(master, [InstantiateTests]))


def _apply_steps(master: Master, steps: list[Any]) -> Notebook:
    """Return a copy of the notebook after nbgrader's preprocessors `steps`."""
    from nbgrader.nbgraderformat import ValidationError

    notebook, resources = copy.deepcopy(master.notebook), {"metadata": {"path": master.directory}}
    for step in steps:
        preprocessor = step()
        preprocessor.log.disabled = True
        try:
            notebook, _ = preprocessor.preprocess(notebook, resources)
        except (RuntimeError, OSError, ValueError, ValidationError) as error:
            raise ValueError(f"{master.title!r} is not a valid master: {error}") from None
    return notebook
