"""A Sphinx extension that expands the names in docs/reference.md from their docstrings."""

import inspect
import re
from functools import cached_property
from pkgutil import resolve_name

from sphinx.application import Sphinx

NAME_LIST = re.compile(r"^- (.+)$", re.MULTILINE)


def parse_names(line: str) -> list[tuple[str, list[str]]]:
    """Return each name in one item of the list, with the methods that follow its colon."""
    names, methods = (re.findall(r"`([\w.]+)`", part) for part in line.partition(":")[::2])
    return [(f"idmodels.{name}", methods) for name in names]


def format_directive(name: str, methods: list[str]) -> str:
    """Return the autodoc directive for `name`. A class also shows its own properties."""
    value = resolve_name(name)
    if inspect.ismodule(value):
        return f".. automodule:: {name}"
    if not inspect.isclass(value):
        return f".. autofunction:: {name}"
    properties = [
        key
        for key, member in vars(value).items()
        if isinstance(member, property | cached_property) and member.__doc__ and key[0] != "_"
    ]
    signature = "()" if name.count(".") > 1 and "Parameters" not in value.__doc__ else ""
    members = [f"   .. automethod:: {method}" for method in methods]
    members += [f"   .. autoproperty:: {key}" for key in properties]
    return "\n\n".join([f".. autoclass:: {name}{signature}", *members])


def expand_names(app: Sphinx, page: str, source: list[str]) -> None:
    """Replace each item of the reference page by the documentation of its names."""

    def format_item(item: re.Match[str]) -> str:
        directives = (format_directive(*entry) for entry in parse_names(item[1]))
        return "\n".join(f"```{{eval-rst}}\n{directive}\n```\n" for directive in directives)

    if page == "docs/reference":
        source[0] = NAME_LIST.sub(format_item, source[0])


def setup(app: Sphinx) -> None:
    app.setup_extension("sphinx.ext.autodoc")
    app.setup_extension("sphinx.ext.napoleon")
    app.connect("source-read", expand_names)
