"""The palette. Scenes are drawn in the light colours, and `DARK` gives each one's counterpart.

The entity hues follow Okabe and Ito's set for colour-blind readers. No meaning rests on colour
alone: entities carry letters, negative weights are dashed, and errors are spelled out.
"""

from typing import NamedTuple

DARK: dict[str, str] = {}


def _register_colour(light: str, dark: str) -> str:
    DARK[light] = dark
    return light


BACKGROUND = _register_colour("#ffffff", "#14161a")
PANEL = _register_colour("#f3f5f7", "#20242a")
RULE = _register_colour("#d5dae0", "#3b424b")
FAINT = _register_colour("#98a1ac", "#6f7985")
MUTED = _register_colour("#5d6773", "#a3adb9")
FOREGROUND = _register_colour("#1c2128", "#e8ebef")
POSITIVE = _register_colour("#31518f", "#8fb0f2")  # positive weights, and probability
NEGATIVE = _register_colour("#b8541a", "#f0985f")  # negative weights
WRONG = _register_colour("#c9202f", "#ff7b82")
RIGHT = _register_colour("#177245", "#62cf94")
NOTICE = _register_colour("#fff5d6", "#3a3218")
MARKER = _register_colour("#ffcf24", "#c79a00")  # where answers differ


def _blend_colours(under: str, over: str, opacity: float) -> str:
    channels = zip(bytes.fromhex(under[1:]), bytes.fromhex(over[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * opacity) for a, b in channels).hex()


class Hue(NamedTuple):
    """A colour for lines and letters, and a tint of it to put behind text."""

    strong: str
    tint: str


NEUTRAL = Hue(MUTED, PANEL)
HUES = tuple(
    Hue(_register_colour(strong, dark_strong), _register_colour(tint, dark_tint))
    for strong, tint, dark_strong, dark_tint in [
        ("#0068a5", "#d3e8f7", "#6dbcf2", "#173a55"),
        ("#9c5f00", "#fde3b4", "#f2b347", "#4f3810"),
        ("#00755a", "#c9eee1", "#4fd1a8", "#124437"),
        ("#a2417a", "#f6dbea", "#ec9cc9", "#51243f"),
        ("#5d4bb5", "#e2ddf8", "#b3a6f7", "#342c62"),
        ("#6b6a00", "#f3f0b0", "#dcd75a", "#414012"),
        ("#0b7080", "#c9f0f5", "#62d3e3", "#12424a"),
        ("#80523a", "#ecdcd2", "#d6ab92", "#47332a"),
    ]
)

# What pictures hold besides the colours above: shades, and the edges of letters and lines.
BLENDS = (
    *(_blend_colours(PANEL, POSITIVE, k / 32) for k in range(1, 32)),
    *(
        _blend_colours(BACKGROUND, colour, 0.55)
        for colour in (NEGATIVE, *(tint for _, tint in HUES))
    ),
    *(_blend_colours(BACKGROUND, FOREGROUND, share) for share in (0.3, 0.55, 0.85)),
)


def get_hue(entity: int | None) -> Hue:
    """An entity's colours. It has none if it is not given, or is one mention."""
    return NEUTRAL if entity is None or entity < 0 else HUES[entity % len(HUES)]


def get_sign_colour(value: float) -> str:
    """The colour of a weight."""
    return POSITIVE if value >= 0 else NEGATIVE
