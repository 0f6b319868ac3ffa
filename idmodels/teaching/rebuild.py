"""Run the lessons and save their outputs: ``python -m idmodels.teaching.rebuild [NUMBER ...]``."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from IPython.display import display
from nbclient import NotebookClient
from nbformat import NotebookNode

from idmodels._display import Showable
from idmodels.corpus.files import write_atomically
from idmodels.teaching.course import get_course_directory
from idmodels.views import View
from idmodels.views.canvas.frames import pack_frames
from idmodels.views.canvas.notebook import create_image_output

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
_LOCAL_PATH = re.compile(r"(?<![\w./<])/(?:[\w.-]+/){2,}|\b[A-Z]:\\\w|site-packages")


def list_lessons() -> dict[int, Path]:
    """The notebooks by their numbers."""
    return {
        int(path.name[:2]): path
        for path in sorted(get_course_directory().glob("[0-9][0-9]_*.ipynb"))
    }


def execute_notebook(notebook: NotebookNode, still: bool) -> None:
    """Run every cell in a new kernel and an empty directory. Errors are kept as outputs.

    With `still`, pictures are saved as images that GitHub can show, with no script or widget.
    Their frames go into the metadata, from which the site animates them.
    """
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=600,
        allow_errors=True,
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=not still,
        extra_arguments=["--ext=idmodels.teaching.rebuild"] * still,
    )
    settings = {"IDMODELS_STILL": "1" if still else "", "TQDM_DISABLE": "1"}
    with tempfile.TemporaryDirectory() as directory:
        if os.name == "posix":  # a private socket file, in place of a port that others could read
            client.config.KernelManager.merge({"transport": "ipc", "ip": f"{directory}/kernel"})
        client.execute(cwd=directory, env=os.environ | settings)


def load_ipython_extension(shell: Any) -> None:
    """In the kernel: save each picture's frames beside it."""

    def display_with_frames(result: View | Showable) -> None:
        view = result if isinstance(result, View) else result.show()
        data, metadata = create_image_output(view.scene, repr(result))
        saved = {"title": view.title, "frames": pack_frames(view.frame_sequence)}
        display(data, metadata=metadata | {"idmodels": saved}, raw=True)

    for kind in (View, Showable):
        shell.display_formatter.ipython_display_formatter.for_type(kind, display_with_frames)


def iterate_problems(notebook: NotebookNode) -> Iterator[str]:
    """Yield a description of each error, warning and local path in the outputs of `notebook`."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            where = f"in the cell that starts {cell.source.splitlines()[0]!r}"
            data = output.get("data", {})
            html = "" if "image/png" in data else data.get("text/html", "")  # a picture is base64
            text = output.get("text", "") + data.get("text/plain", "") + html
            if output.output_type == "error":
                yield f"{output.ename}: {output.evalue}, {where}"
            elif output.get("name") == "stderr":
                yield f"a warning {where}: {text.strip()}"
            elif _LOCAL_PATH.search(text):
                yield f"a local path {where}"


def rebuild_notebook(path: Path) -> list[str]:
    """Run one notebook and save it. If it has problems, return them and do not save."""
    notebook = nbformat.read(path, as_version=4)
    execute_notebook(notebook, still=True)
    if found := list(iterate_problems(notebook)):
        return found
    notebook.metadata = nbformat.from_dict(METADATA)
    write_atomically(path, nbformat.writes(notebook) + "\n")
    return []


def main(numbers: list[str]) -> int:
    """Rebuild the lessons with these numbers, or all of them. Returns the exit status."""
    paths = list_lessons()
    if unknown := [word for word in numbers if not word.isdecimal() or int(word) not in paths]:
        print(f"there is no lesson {unknown[0]}; there are {list(paths)}", file=sys.stderr)
        return 2
    failed = False
    for number in map(int, numbers or paths):
        found = rebuild_notebook(paths[number])
        outcome = "not saved" if found else f"{paths[number].stat().st_size // 1000} kB"
        print(f"{paths[number].name}: {outcome}", *found, sep="\n  ", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
