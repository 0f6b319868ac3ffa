"""The library's own code, shown in a lesson."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent


@dataclass(frozen=True, repr=False)
class Listing:
    """Python code that a notebook shows in colour."""

    code: str

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        return f"```python\n{self.code}\n```"


def source(*functions: Callable) -> Listing:
    """Return the library's source of some functions, each under the name of its file.

    Parameters
    ----------
    functions
        Python or compiled functions.

    Returns
    -------
    Listing
        A notebook shows it as highlighted code.

    Examples
    --------
    >>> from idmodels.teaching import source
    >>> from idmodels.inference.bp.transitivity import message
    >>> source(message)
    # idmodels/inference/bp/transitivity.py
    def message(...
        return (ONE + a * b) / (ONE + a + b)
    """
    parts, module = [], None
    for function in functions:
        function = getattr(function, "py_func", function)  # what numba compiled
        heading = f"# {function.__module__.replace('.', '/')}.py\n"
        code = dedent(inspect.getsource(function)).strip()
        code = code[code.index("def ") :]  # the decorator only says how to compile it
        parts.append(heading * (function.__module__ != module) + code)
        module = function.__module__
    return Listing("\n\n\n".join(parts))
