"""The commands that set up a class. A docstring here is a page of ``--help``."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from idmodels.cli import compiling
from idmodels.cli.console import format_count, print_text


def lab(
    directory: Annotated[
        Path, Argument(metavar="[DIRECTORY]", help="Where to keep your copy.")
    ] = Path("idmodels-course"),
    open_lab: Annotated[
        bool, Option("--open/--no-open", help="Start JupyterLab after copying.")
    ] = True,
) -> None:
    """Copy the course to a directory and open it in JupyterLab.

    A file that is already there is never overwritten. Delete a notebook to get a fresh copy.

    \b
    Examples:
      idmodels lab
      idmodels lab week3 --no-open
    """
    from idmodels.teaching.course import copy_course

    copied, kept = copy_course(directory)
    print_text(
        f"{directory}: copied {format_count(len(copied), 'file')}, kept {len(kept)} already there"
    )
    if open_lab:
        warm()
        first = min(path for path in copied + kept if path.match("0*.ipynb"))
        command = [sys.executable, "-m", "jupyterlab", str(first.resolve()), "--allow-root"]
        command += ["--notebook-dir", str(directory.resolve())]
        if status := _run_jupyter(command):
            raise ValueError(
                f"JupyterLab stopped with status {status}; the course is in {directory}"
            )


def warm() -> None:
    """Compile the engines now, so that no lesson has to wait.

    The machine code is kept on disk: this is needed once after each install.

    \b
    Examples:
      idmodels warm
    """
    compiling.compile_all_kernels()
    print_text("The engines are ready.")


def _run_jupyter(command: list[str]) -> int:
    """Ctrl-C reaches JupyterLab too, and it asks before it shuts down. So keep waiting."""
    server = subprocess.Popen(command)
    while True:
        try:
            return server.wait()
        except KeyboardInterrupt:
            continue
