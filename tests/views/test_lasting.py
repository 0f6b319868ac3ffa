"""A notebook that was run and saved keeps every picture, wherever it is opened."""

import nbformat
import pytest
from nbconvert import HTMLExporter, LatexExporter, MarkdownExporter
from playwright.sync_api import expect

from idmodels.teaching.rebuild import execute_notebook

pytestmark = pytest.mark.slow

WIDGET = "application/vnd.jupyter.widget-view+json"
SLOW = """
import time
from idmodels._progress import create_progress_bar
for _ in create_progress_bar(range(2), description="outer"):
    for _ in create_progress_bar(range(5), description="inner"):
        time.sleep(0.5 if _ else 0.1)
"""
CELLS = [
    "import idmodels as idm, ipywidgets\nidm.story()",
    'idm.puzzle("surname").graph(3).show()',
    'idm.infer(idm.puzzle("chain").graph(3), "search", trace=True).trace',
    'idm.lab("[Ann] lost [her] key.")',
    SLOW,
]
PICTURES = 4
OFFLINE = {"require_js_url": "data:,", "mathjax_url": "data:,"}


@pytest.fixture(scope="module")
def saved(open_notebook, jupyter):
    """The notebook's file, after its lab was used, it was saved, and its kernel shut down."""
    with open_notebook("saved.ipynb", CELLS) as page:
        expect(page.locator(".idm:visible")).to_have_count(PICTURES)
        page.locator(".idm-lab textarea").fill("[Wilhelmina] lost [her] key.")
        expect(page.locator("[data-widget]")).to_contain_text("Wilhelmina")
        expect(page.locator("[data-widget]")).to_be_hidden()
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    return jupyter[0] / "saved.ipynb"


def test_reopened_it_has_its_pictures_and_its_steppers_play(saved, open_notebook):
    with open_notebook(saved.name) as page:
        expect(page.locator(".idm-scene:visible")).to_have_count(PICTURES)
        expect(page.locator(".idm-scene").last).to_contain_text("Wilhelmina")
        page.get_by_role("button", name="next", exact=True).click()
        expect(page.locator(".idm output:visible")).to_contain_text("move 1 of")
        expect(page.get_by_text("model not found")).to_be_attached()
        expect(page.get_by_text("model not found")).to_be_hidden()
        page.errors[:] = [error for error in page.errors if "widget model not found" not in error]


def test_untrusted_it_has_its_pictures(saved, open_notebook):
    notebook = nbformat.read(saved, as_version=4)
    notebook.cells[0].source += "  # changed, so the signature no longer holds"
    nbformat.write(notebook, saved.with_name("untrusted.ipynb"))
    with open_notebook("untrusted.ipynb") as page:
        pictures = page.locator(".jp-OutputArea img:visible")
        expect(pictures).to_have_count(PICTURES)
        assert min(pictures.evaluate_all("all => all.map(img => img.naturalWidth)")) > 500
        assert "".join(page.locator(".jp-OutputArea-output").all_inner_texts()).strip() == ""


@pytest.mark.parametrize("scripts", [True, False], ids=["exported", "scripts stripped"])
def test_as_html_it_has_its_pictures(saved, open_page, scripts):
    html, _ = HTMLExporter(**OFFLINE).from_filename(saved)
    saved.with_suffix(".html").write_text(html, encoding="utf-8")
    with open_page(saved.with_suffix(".html").as_uri(), java_script_enabled=scripts) as page:
        expect(page.locator(".idm-scene:visible" if scripts else "img:visible")).to_have_count(4)


def test_as_sanitised_html_it_has_its_pictures_and_no_script(saved, open_page):
    html, _ = HTMLExporter(sanitize_html=True, **OFFLINE).from_filename(saved)
    saved.with_suffix(".html").write_text(html, encoding="utf-8")
    with open_page(saved.with_suffix(".html").as_uri()) as page:
        expect(page.locator("img:visible")).to_have_count(PICTURES)
        assert "customElements" not in page.locator("body").inner_text()


def test_as_markdown_it_has_its_pictures(saved):
    markdown, resources = MarkdownExporter().from_filename(saved)
    assert markdown.count("![png]") == len(resources["outputs"]) == PICTURES
    assert "customElements" not in markdown


def test_a_text_typed_after_a_reload_is_saved_and_outlasts_a_restart(open_notebook, jupyter):
    def type_and_save(name):
        page.locator(".idm-lab textarea").fill(f"[{name}] lost [her] key.")
        expect(page.locator("[data-widget]")).to_contain_text(name)
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")

    with open_notebook("typed.ipynb", ["import idmodels as idm\nidm.lab()"]) as page:
        type_and_save("Olive")
        page.reload()
        type_and_save("Nadia")
        (cell, *_) = nbformat.read(jupyter[0] / "typed.ipynb", as_version=4).cells
        assert cell.metadata["idmodels_texts"] == ["[Nadia] lost [her] key."]
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(page.get_by_text("What you typed here before")).to_be_visible()
        page.get_by_label("example").select_option("your text")
        expect(page.locator(".idm-lab textarea")).to_have_value("[Nadia] lost [her] key.")
        page.errors.clear()  # JupyterLab reports the old widget's lost connection


def test_as_latex_it_has_its_pictures(saved):
    tex, resources = LatexExporter().from_filename(saved)
    assert tex.count(r"\adjustimage{") == PICTURES
    assert [name[-4:] for name in resources["outputs"]] == [".png"] * PICTURES


def test_a_progress_bar_leaves_nothing(saved):
    outputs = nbformat.read(saved, as_version=4).cells[-1].outputs
    assert outputs and all(output.get("data") == {"text/plain": ""} for output in outputs)


def test_running_a_cell_again_closes_its_widgets(open_notebook):
    alive = "print(len(ipywidgets.widgets.widget._instances), 'alive')"
    cell = f"for _ in range(5): display(idm.puzzle())\ndisplay(idm.lab('[a] [b]'))\n{alive}"
    with open_notebook("again.ipynb", ["import idmodels as idm, ipywidgets", cell]) as page:
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(page.get_by_text("2 alive")).to_be_visible()  # one lab, and its layout
        expect(page.locator(".idm-lab")).to_be_visible()


def test_colab_finds_the_widget():
    colab = """
import sys, types, idmodels as idm
sys.modules["google.colab.output"] = types.SimpleNamespace(
    enable_custom_widget_manager=lambda: None, _widgets=types.SimpleNamespace(_installed_url="here")
)
idm.lab("[a] [b]")
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(colab)])
    execute_notebook(notebook, still=False)
    metadata = notebook.cells[0].outputs[-1].metadata
    assert metadata[WIDGET] == {"colab": {"custom_widget_manager": {"url": "here"}}}
