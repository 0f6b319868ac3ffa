"""Sphinx's settings for `make site`: the README, the lessons as they were saved, and the manual.

No lesson is run, and no page loads anything from elsewhere.
"""

import json
import re
import shutil
import sys
from html import escape
from pathlib import Path

from sphinx.application import Sphinx

from idmodels.views.canvas import browser

project = html_title = "idmodels"
sys.path.append(str(Path(__file__).parent))
extensions = ["myst_nb", "equations", "reference"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "notebooks/[0-9][0-9]_*.ipynb"]
exclude_patterns = [".*", "site"]
suppress_warnings = ["misc.highlighting_failure", "myst.header"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_space = myst_dmath_allow_labels = False
myst_dmath_double_inline = True
myst_heading_anchors = 4

autodoc_typehints = "none"
default_role = "literal"
napoleon_use_rtype = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_favicon = "icon.svg"
html_math_renderer = "mathml"
html_sourcelink_suffix = ""  # a lesson's source link then gives the notebook
html_show_copyright = html_use_index = False
html_theme_options = {"top_of_page_buttons": ["view"]}


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """Give the front page its navigation: every lesson, and the manual in the README's order."""
    if page != root_doc:
        return
    pages = sorted(app.env.found_docs)
    linked = re.findall(r"\]\((docs/\w+)\.md\)", source[0].rpartition("## The manual")[2])
    manual = [*linked, *(name for name in pages if name.startswith("docs/")), "CHANGELOG"]
    lessons = [name for name in pages if name.startswith("notebooks/")]
    for caption, names in [("The course", lessons), ("The manual", dict.fromkeys(manual))]:
        lines = ["```{toctree}", ":hidden:", f":caption: {caption}", "", *names, "```"]
        source[0] += "\n\n" + "\n".join(lines)


def add_players(app: Sphinx, page: str, source: list[str]) -> None:
    """Turn each picture that was saved with its frames into today's player."""
    if not page.startswith("notebooks/"):
        return
    notebook = json.loads(source[0])
    for output in (output for cell in notebook["cells"] for output in cell.get("outputs", [])):
        if saved := output.get("metadata", {}).get("idmodels"):
            png, width = output["data"]["image/png"], output["metadata"]["image/png"]["width"]
            image = f'<img src="data:image/png;base64,{png}" alt="{escape(saved["title"])}">'
            script = browser.create_output_script(saved["frames"])
            player = f"{image}<div><script>{script}</script></div>"
            html = f'<div class="picture" style="--width: {width}px">{player}</div>'
            output["data"] = {"text/html": html}
    source[0] = json.dumps(notebook)


def set_output_directory(app: Sphinx) -> None:
    """MyST-NB would leave the notebooks' images in a directory beside the site."""
    app.env.mystnb_config.output_folder = str(Path(app.doctreedir, "outputs"))


def copy_index_page(app: Sphinx, error: Exception | None) -> None:
    """Add the index.html that a host serves by default."""
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", set_output_directory, priority=900)
    app.connect("source-read", add_contents)
    app.connect("source-read", add_players)
    app.connect("build-finished", copy_index_page)
