"""Scenes as SVG. The still picture and the browser's player are built from the same elements."""

import re
from functools import lru_cache
from html import escape
from itertools import pairwise
from typing import Any

from idmodels.views.canvas.colours import BACKGROUND, DARK
from idmodels.views.canvas.scene import (
    MARGIN,
    Area,
    Box,
    Group,
    Leaf,
    Line,
    Point,
    Scene,
    Shape,
    Text,
    flatten_shapes,
)
from idmodels.views.canvas.text_metrics import FONTS, has_right_to_left, measure_width

FAMILY = ",".join(FONTS) + ",sans-serif"
SIZE = 13  # the default font size
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def create_element(shape: Shape) -> tuple[str, dict[str, str]]:
    """A shape's tag and attributes."""
    attributes: dict[str, Any]
    if isinstance(shape, Group):
        tag, attributes = "g", _get_group_attributes(shape)
    elif isinstance(shape, Text):
        tag, attributes = "text", {
            "x": _format_length(shape.x), "y": _format_length(shape.baseline),
            "font-size": shape.size != SIZE and _format_length(shape.size),
            "fill": shape.fill, "text-anchor": shape.anchor != "start" and shape.anchor,
            "font-weight": shape.bold and "bold",
        }  # fmt: skip
        if has_right_to_left(shape.text):  # fonts for these scripts differ much in width
            length = _format_length(measure_width(shape.text, shape.size, shape.bold))
            attributes |= {"textLength": length, "lengthAdjust": "spacingAndGlyphs"}
            attributes["font-family"] = f"DejaVu Sans,{FAMILY}"
    elif isinstance(shape, Box):
        tag, attributes = "rect", {
            "x": shape.x and _format_length(shape.x),
            "y": shape.y and _format_length(shape.y),
            "width": _format_length(shape.width),
            "height": _format_length(shape.height),
            "rx": shape.radius and _format_length(shape.radius),
            "fill": shape.fill,
            **_get_stroke_attributes(shape),
        }  # fmt: skip
    elif isinstance(shape, Area):
        path = "".join(map(_format_polygon, shape.polygons))
        tag, attributes = "path", {"d": path, "fill": shape.fill}
    else:
        start, rest = _format_points(shape.points[:1]), _format_points(shape.points[1:])
        path = f"M{start}{'LQ'[shape.curved]}{rest}"
        tag, attributes = "path", {"d": path, **_get_stroke_attributes(shape)}
    if (opacity := getattr(shape, "opacity", 1)) != 1:  # plain "opacity" is slower to composite
        for paint in ("fill", "stroke"):
            attributes[f"{paint}-opacity"] = attributes.get(paint) and f"{opacity:.2g}"
    return tag, {name: value for name, value in attributes.items() if value}


def render_svg(scene: Scene, title: str, dark: bool | None = None) -> str:
    """A file of its own. Unless `dark` is given, it follows the reader's theme."""
    size = round(scene.width + 2 * MARGIN), round(scene.height + 2 * MARGIN)
    paper = Box(-MARGIN, -MARGIN, *size, BACKGROUND)
    body = "".join(
        _format_element(shape, bool(dark)) for shape in (paper, *flatten_shapes(scene.shapes))
    )
    if dark is None:
        rules = "".join(
            f".idm-still [{paint}='{light}']{{{paint}:{DARK[light]}}}"
            for paint, light in sorted(set(re.findall(r" (fill|stroke)='(#\w{6})'", body)))
        )
        body = f"<style>@media (prefers-color-scheme:dark){{{rules}}}</style>{body}"
    return (
        "<svg xmlns='http://www.w3.org/2000/svg' class='idm-still' role='img' fill='none' "
        f"width='{size[0]}' height='{size[1]}' "
        f"viewBox='{-MARGIN} {-MARGIN} {size[0]} {size[1]}' "
        f"font-family='{FAMILY}' font-size='{SIZE}' stroke-linejoin='round' "
        f"xml:space='preserve'><title>{escape_text(title)}</title>{body}</svg>"
    )


def remove_controls(text: str) -> str:
    """The text without the control characters that no file format can hold."""
    return _NOT_XML.sub("\ufffd", text)


def escape_text(text: str) -> str:
    """Text that stays text in SVG and HTML, even where MathJax is looking for dollars."""
    return escape(remove_controls(text)).replace("$", "&#36;")


def _format_element(shape: Leaf, dark: bool) -> str:
    """Single quotes, because a notebook's JSON would escape every double one."""
    tag, attributes = create_element(shape)
    pairs = "".join(f" {k}='{DARK.get(v, v) if dark else v}'" for k, v in attributes.items())
    if isinstance(shape, Text):
        return f"<text{pairs}>{escape_text(shape.text)}</text>"
    return f"<{tag}{pairs}/>"


def _get_group_attributes(group: Group) -> dict[str, Any]:
    kind, _, name = group.role.partition(" ")
    attributes = {
        "transform": (group.x or group.y or group.key)
        and f"translate({_format_points([group[1:3]])})",
        "data-about": group.about and " ".join(map(str, group.about)),
        "data-tip": group.tip,
        "data-key": group.key,
        "data-hidden": group.hidden and "true",
        f"data-{kind}": name,
    }
    if kind in ("switch", "choice", "stepper"):
        attributes |= {"role": "button", "tabindex": "0", "aria-label": group.name}
    if group.origin:
        attributes["data-origin"] = _format_points([group.origin])
    return attributes


def _get_stroke_attributes(shape: Box | Line) -> dict[str, Any]:
    return {
        "stroke": shape.stroke,
        "stroke-width": shape.weight != 1 and _format_length(shape.weight),
        "stroke-dasharray": shape.dashed
        and " ".join(map(_format_length, _compute_dashes(shape.weight))),
    }


def _compute_dashes(weight: float) -> tuple[float, float]:
    """The lengths of a dash and of a gap."""
    return 3 + weight, 2.5 + weight / 2


def _format_polygon(points: tuple[Point, ...]) -> str:
    steps = (
        f"H{_format_length(x)}"
        if y == before[1]
        else f"V{_format_length(y)}"
        if x == before[0]
        else f"L{_format_points([(x, y)])}"
        for before, (x, y) in pairwise(points)
    )
    return f"M{_format_points(points[:1])}{''.join(steps)}Z"


def _format_points(points: tuple[Point, ...] | list[Point]) -> str:
    return " ".join([f"{_format_length(x)} {_format_length(y)}" for x, y in points])


@lru_cache(maxsize=8192)
def _format_length(length: float) -> str:
    return f"{length:.1f}".removesuffix(".0")
