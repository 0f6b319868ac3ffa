"""Every Python example in the README and the manual runs, and every link leads somewhere."""

import builtins
import doctest
import inspect
import re
import symtable
from pathlib import Path
from pkgutil import resolve_name
from runpy import run_path

import pytest

import idmodels as idm

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def list_examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def reads_public_data(page):
    return any("fetch_" in code or "replicate()" in code for code in list_examples(page))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * reads_public_data(page))
        for page in filter(list_examples, PAGES)
    ],
)
def test_examples_run(page, tmp_path, monkeypatch, request):
    """A page's examples run in order, in a directory that holds the files that they read."""
    if reads_public_data(page):
        request.getfixturevalue("public_data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(idm.inference, "ENGINES", dict(idm.inference.ENGINES))
    idm.write(idm.stories()[:3], "corpus.conllu")
    namespace = {}
    for code in list_examples(page):
        exec(compile(code, page.name, "exec"), namespace)


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def list_reference_names():
    extension = run_path(str(ROOT / "docs/site/reference.py"))
    items = extension["NAME_LIST"].findall((ROOT / "docs/reference.md").read_text("utf-8"))
    entries = [entry for item in items for entry in extension["parse_names"](item)]
    return [full for name, methods in entries for full in [name, *(f"{name}.{m}" for m in methods)]]


def parse_sections(docstring):
    parts = re.split(r"^(\w+)\n-+\n", docstring, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def list_undefined_names(docstring):
    """Return the global names that the examples read and do not define."""
    source = "".join(example.source for example in doctest.DocTestParser().get_examples(docstring))
    tables, read = [symtable.symtable(source, "example", "exec")], set()
    for table in tables:
        tables += table.get_children()
        read |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    defined = {s.get_name() for s in tables[0].get_symbols() if s.is_assigned() or s.is_imported()}
    return read - defined - vars(builtins).keys()


def test_the_reference_lists_every_exported_name():
    exported = {f"idmodels.{n}" for n in idm.__all__ if not inspect.ismodule(getattr(idm, n))}
    exported |= {f"idmodels.views.{name}" for name in idm.views.__all__}
    assert exported - {*list_reference_names()} == set()


@pytest.mark.parametrize("name", list_reference_names())
def test_a_public_name_documents_its_parameters_result_and_an_example(name):
    value = resolve_name(name)
    sections = parse_sections(inspect.getdoc(value))
    if inspect.ismodule(value):
        return
    assert ">>>" in sections["Examples"] and not list_undefined_names(sections["Examples"])
    is_class = inspect.isclass(value)
    if is_class and (name.count(".") > 1 or issubclass(value, Exception)):  # users only receive it
        return
    signature = inspect.signature(value)
    headings = re.findall(r"^\w.*", sections.get("Parameters", ""), re.MULTILINE)
    assert {n for heading in headings for n in heading.split(", ")} == {*signature.parameters} - {
        "self"
    }
    assert is_class or ("Returns" in sections) == (signature.return_annotation is not None)


@pytest.mark.parametrize("method", idm.inference.ENGINES)
def test_each_engine_has_a_table_of_all_its_options(method):
    page = (ROOT / "docs/inference.md").read_text("utf-8")
    table = page.partition(f'| Option of `"{method}"` |')[2].partition("\n\n")[0]
    options = [*inspect.signature(idm.inference.ENGINES[method]).parameters][2:]
    assert re.findall(r"^\| `(\w+)` ", table, re.MULTILINE) == options
