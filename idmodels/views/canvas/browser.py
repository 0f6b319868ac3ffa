"""The player in a browser: as a page of its own, or as a notebook's output."""

import re
import zlib
from functools import cache
from importlib.resources import files
from string import Template

from idmodels.views.canvas import colours
from idmodels.views.canvas.svg import FAMILY, SIZE, escape_text


def read_asset(name: str) -> str:
    """A file of ``views/static``."""
    return files("idmodels.views").joinpath("static", name).read_text(encoding="utf-8")


@cache
def build_stylesheet(more: str = "") -> str:
    """The player's rules and `more`, and one for each colour of the palette to follow the theme."""
    both = {light: f"light-dark({light},{dark})" for light, dark in colours.DARK.items()}
    themed = [
        f'.idm [{paint}="{light}"]{{{paint}:{value}}}'
        for light, value in both.items()
        for paint in ("fill", "stroke")
    ]
    rules = re.sub(
        r"\$(\w+)", lambda name: both[getattr(colours, name[1])], read_asset("player.css") + more
    )
    return "\n".join(
        [rules, f".idm{{font-family:{FAMILY}}} .idm-scene{{font-size:{SIZE}px}}", *themed]
    )


def create_page(title: str, still: str, packed: str, dark: bool | None = None) -> str:
    """One HTML file that loads nothing. Without JavaScript it shows the `still` picture."""
    return Template(read_asset("page.html")).substitute(
        title=escape_text(title),
        style=build_stylesheet(),
        theme={None: "light dark", False: "light", True: "dark"}[dark],
        still=still,
        script=read_asset("player.js"),
        frame_sequence=packed,
    )


def create_output_script(packed: str, widget_id: str = "") -> str:
    """Return a script that plays `packed` frames where it runs, and hides the image before it."""
    script, style = read_asset("player.js"), build_stylesheet()
    version = zlib.crc32((script + style).encode())  # a notebook may hold outputs of two releases
    return Template(read_asset("output.js")).substitute(
        tag=f"idm-player-{version:x}",
        frame_sequence=packed,
        widget=widget_id,
        script=script,
        style=style,
    )
