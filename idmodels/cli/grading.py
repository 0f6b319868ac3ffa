"""The commands for programming assignments. A docstring here is a page of ``--help``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from idmodels.cli.console import format_count, print_note, print_text

Masters = Annotated[
    Path | None,
    Option(
        metavar="DIRECTORY", help="The notebooks with solutions. Default: a clone's assignments/."
    ),
]


def assign(
    directory: Annotated[Path, Argument(metavar="DIRECTORY", help="Where to put the copies.")],
    masters: Masters = None,
) -> None:
    """Make the students' copies of the programming assignments.

    They have no solutions and no hidden tests. A file that is already there is never overwritten.

    \b
    Examples:
      idmodels assign handouts
    """
    import nbformat

    from idmodels.teaching.autograding import check_master
    from idmodels.teaching.course import create_file
    from idmodels.teaching.masters import create_student_copy, read_masters

    if directory.exists() and not directory.is_dir():
        raise ValueError(f"{directory} is a file; name a directory for the copies")
    originals = read_masters(masters)
    copies = {
        directory / f"{name}.ipynb": (nbformat.writes(create_student_copy(master)) + "\n").encode()
        for name, master in originals.items()
    }
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            raise ValueError(f"{path} is already there, and differs; name another directory")
    for master in originals.values() if masters else ():  # the test suite checks the course's own
        check_master(master)
    for path, content in copies.items():
        create_file(path, content)
    print_text(
        f"{directory}: {format_count(len(copies), 'assignment')}, without solutions or hidden tests"
    )


def grade(
    directory: Annotated[
        Path, Argument(metavar="DIRECTORY", help="A directory or a notebook for each student.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="A new .csv, .tsv or .xlsx file.")
    ] = Path("marks.csv"),
    masters: Masters = None,
    timeout: Annotated[int, Option(min=1, metavar="SECONDS", help="For each cell.")] = 60,
    jobs: Annotated[int, Option(min=1, metavar="N", help="Notebooks to run at once.")] = 1,
) -> None:
    """Mark a directory of submissions with the hidden tests.

    This runs the students' code with your rights: use a container or a spare account.

    \b
    Examples:
      idmodels grade submissions
      idmodels grade submissions --output week2.xlsx --jobs 4
    """
    import pandas as pd

    from idmodels.corpus.formats import TABLE_EXTENSIONS, write
    from idmodels.teaching.grading import grade_directory
    from idmodels.teaching.masters import read_masters

    if output.exists():
        raise ValueError(f"{output} is already there; delete it, or name another with --output")
    if output.suffix.lower() not in TABLE_EXTENSIONS or not output.parent.is_dir():
        raise ValueError(f"{output} must be a .csv, .tsv or .xlsx file in a directory that exists")
    rows = grade_directory(directory, read_masters(masters), timeout, jobs)
    write(pd.DataFrame(rows, dtype=object), output)
    unmarked = [row for row in rows if not row["assignment"]]
    for row in unmarked:
        print_note(f"note: {row['file']}: {row['notes']}")
    print_text(f"{output}: marked {format_count(len(rows) - len(unmarked), 'notebook')}")
