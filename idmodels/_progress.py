"""The one progress bar."""

import sys
from collections.abc import Iterable
from typing import Any


def create_progress_bar(
    items: Iterable[Any] | None = None, *, description: str, total: int | None = None
) -> Any:
    """A bar that appears after two seconds, on a terminal or in a notebook, and then goes away."""
    from tqdm import tqdm

    where: dict[str, Any] = {}
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        where = {"file": _Output(), "ncols": 80}
    elif not (sys.stderr and sys.stderr.isatty()):
        where = {"disable": True}
    return tqdm(items, desc=description, total=total, delay=2, leave=False, **where)


class _Output:
    """A notebook's output that shows the last line written. On stderr, a red box would stay."""

    encoding = "utf-8"
    _handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = {"text/plain": text.replace("\x1b[A", "").strip()}
        if self._handle and text.startswith("\r"):
            self._handle.update(line, raw=True)
        elif line["text/plain"]:
            self._handle = display(line, raw=True, display_id=True)
