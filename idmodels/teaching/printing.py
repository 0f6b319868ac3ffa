"""A homework sheet as a PDF: headings, paragraphs and tables on A4 pages."""

import io
from collections.abc import Iterator
from textwrap import wrap
from typing import Any

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

A4 = (8.27, 11.69)  # inches
LINES, COLUMNS = 58, 92  # on a page


def render_pdf(markdown: str) -> bytes:
    """The pages of a sheet. A problem is never split between two."""
    pages: list[list[tuple[str, dict[str, Any]]]] = [[]]
    for section in markdown.strip().replace("\n\n## ", "\f## ").split("\f"):
        lines = list(_iterate_lines(section))
        if len(pages[-1]) + len(lines) > LINES:
            pages.append([])
        pages[-1] += lines
    buffer = io.BytesIO()
    with rc_context({"pdf.fonttype": 42, "savefig.bbox": None}), PdfPages(buffer) as file:
        for page in pages:
            figure = Figure(figsize=A4)
            for row, (text, style) in enumerate(page):
                figure.text(0.1, 0.93 - 0.87 * row / LINES, text, color="black", **style)
            file.savefig(figure, facecolor="white")
    return buffer.getvalue()


def _iterate_lines(section: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line with its font, and an empty line after each block."""
    for block in section.split("\n\n"):
        if block.startswith("#"):
            yield block.lstrip("# "), {"size": 12, "weight": "bold"}
        elif block.startswith("|"):
            head, _, body = block.splitlines()
            yield from ((row, {"size": 9.5, "family": "monospace"}) for row in (head, body))
        else:
            plain = block.replace("**", "").replace("`", "")
            yield from ((line, {"size": 9.5}) for line in wrap(plain, COLUMNS))
        yield "", {}
