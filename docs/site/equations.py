"""A Sphinx extension that typesets equations as MathML, in terms that wrap on a narrow screen."""

import re
from collections.abc import Callable, Iterable
from importlib.resources import as_file, files
from xml.etree.ElementTree import Element, fromstring, tostring

from docutils import nodes
from fontTools.ttLib import TTFont
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.writers.html5 import HTML5Translator

BREAK_OPERATORS = frozenset("=∝≈≤≥<>+−×·")


def convert_latex(node: nodes.Element, display: str) -> str:
    """Return the MathML of `node`. Warn of any command that the converter leaves as it is."""
    latex = re.sub(r"\\arg(?![a-z])", r"\\operatorname{arg}", node.astext())
    mathml = convert(latex, xmlns="", display=display)
    for command in re.findall(r"\\\w+", mathml):
        getLogger(__name__).warning(f"{command} cannot be typeset", location=node)
    return re.sub(r"<mi>(log|exp)</mi>", r'<mo lspace="0.1em" rspace="0.17em">\1</mo>', mathml)


def split_terms(row: Iterable[Element], is_boundary: Callable[..., bool]) -> list[list[Element]]:
    """Return `row` in runs, cut outside brackets wherever ``is_boundary(previous, element)``."""
    terms, depth = [[]], 0
    for element in row:
        if not depth and terms[-1] and is_boundary(terms[-1][-1], element):
            terms.append([])
        depth += (element.text in ("(", "[", "{")) - (element.text in (")", "]", "}"))
        terms[-1].append(element)
    return terms


def is_after_space(previous: Element, element: Element) -> bool:
    return previous.get("width") in ("1em", "2em")


def is_infix_operator(previous: Element, element: Element) -> bool:
    return element.text in BREAK_OPERATORS and previous.text not in BREAK_OPERATORS


def format_clause(clause: list[Element]) -> str:
    """Return an element for each term of `clause`, as browsers break no line inside MathML."""
    terms = split_terms(clause, is_infix_operator)
    for term in terms[1:]:
        term[0].set("form", "infix")
    rows = ("".join(tostring(element, "unicode") for element in term) for term in terms)
    return "".join(f'<math displaystyle="true"><mrow>{row}</mrow></math>' for row in rows)


def visit_inline_math(page: HTML5Translator, node: nodes.Element) -> None:
    page.body.append(convert_latex(node, "inline"))
    raise nodes.SkipNode


def visit_display_math(page: HTML5Translator, node: nodes.Element) -> None:
    (row,) = fromstring(convert_latex(node, "block"))
    html = "".join(f"<span>{format_clause(c)}</span>" for c in split_terms(row, is_after_space))
    page.body.append(f'<div class="equation" tabindex="0">{html}</div>')
    raise nodes.SkipNode


def copy_math_font(app: Sphinx, error: Exception | None) -> None:
    """Add a font for mathematics, which many devices lack."""
    if error is None:
        with as_file(files("ziamath.fonts") / "STIXTwoMath-Regular.ttf") as path:
            font = TTFont(path)
            font.flavor = "woff"
            font.save(app.outdir / "_static" / "maths.woff")


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (visit_inline_math, None), (visit_display_math, None))
    app.connect("build-finished", copy_math_font)
