"""Scenes as PNG and PDF. Both are rendered from the SVG by resvg, through vl-convert.

That library embeds Liberation Sans, so Latin text has the same widths on every machine. Other
scripts take a font from the system, or from matplotlib's.
"""

import io
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import vl_convert
from PIL import Image

from idmodels.views.canvas.colours import BLENDS, DARK
from idmodels.views.canvas.scene import Scene
from idmodels.views.canvas.svg import render_svg


def render_png(scene: Scene, dark: bool = False, zoom: int = 2) -> bytes:
    """Return the scene as a PNG, `zoom` times as large as a browser shows it."""
    _register_fonts()
    return vl_convert.svg_to_png(render_svg(scene, "", dark), scale=zoom)


def render_pdf(scene: Scene, dark: bool = False) -> bytes:
    """Return the scene alone on a page, with its text as text."""
    _register_fonts()
    return vl_convert.svg_to_pdf(render_svg(scene, "", dark))


def render_image(scene: Scene, dark: bool = False, zoom: int = 2) -> Image.Image:
    """Return the pixels of `render_png`."""
    return Image.open(io.BytesIO(render_png(scene, dark, zoom))).convert("RGB")


def render_indexed_png(scene: Scene, zoom: int) -> bytes:
    """Return a PNG in the palette's few colours, which keeps a notebook small."""
    palette, buffer = Image.new("P", (1, 1)), io.BytesIO()
    palette.putpalette(bytes.fromhex("".join([*DARK, *BLENDS]).replace("#", "")))
    image = render_image(scene, zoom=zoom).quantize(palette=palette, dither=Image.Dither.NONE)
    image.save(buffer, "png", optimize=zoom > 1)
    return buffer.getvalue()


@cache
def _register_fonts() -> None:
    matplotlib = find_spec("matplotlib")  # found but not loaded
    directory = Path(str(matplotlib and matplotlib.origin)).parent / "mpl-data" / "fonts" / "ttf"
    vl_convert.register_font_directory(str(directory))
