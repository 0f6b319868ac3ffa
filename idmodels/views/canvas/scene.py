"""A picture as a small list of shapes. It is laid out once, whatever it is then drawn on.

Lengths are pixels, and y runs down the page.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from idmodels.views.canvas.colours import FOREGROUND

WIDTH = 900  # of a whole view, less its margins
HALF = (WIDTH - 40) / 2
NARROW = 380  # of a panel that a phone can show
MARGIN = 14

Point = tuple[float, float]


class Box(NamedTuple):
    """A rectangle, with rounded corners if it has a radius."""

    x: float
    y: float
    width: float
    height: float
    fill: str | None = None
    stroke: str | None = None
    radius: float = 0
    weight: float = 1
    dashed: bool = False
    opacity: float = 1


class Line(NamedTuple):
    """A line through points. A curved one has three: its ends and, between them, a control."""

    points: tuple[Point, ...]
    stroke: str = FOREGROUND
    weight: float = 1
    dashed: bool = False
    opacity: float = 1
    curved: bool = False


class Area(NamedTuple):
    """Polygons of one colour."""

    polygons: tuple[tuple[Point, ...], ...]
    fill: str = FOREGROUND
    opacity: float = 1


class Text(NamedTuple):
    """One line of text, centred on `y`. The anchor is "start", "middle" or "end"."""

    x: float
    y: float
    text: str
    size: float = 13
    fill: str = FOREGROUND
    anchor: str = "start"
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.y + 0.35 * self.size


class Group(NamedTuple):
    """Shapes that move together, and what they do in a browser.

    Attributes
    ----------
    about
        The mentions that it stands for. Hovering over one mention lights all that is about it.
    tip
        What hovering says.
    key
        Its identity from frame to frame, so that it glides to its next place.
    role
        "part NAME" vanishes when "switch NAME" is clicked. "detail NAMES" is shown only while
        "choice NAME", for one of those, is the last one clicked. "stepper NAME" opens that
        attachment of the frame sequence. The pointer passes through "passive NAME".
    hidden
        Left out of still pictures. Of several details, the one not hidden is shown at first.
    origin
        Where it sets out from in each frame, relative to where it comes to rest.
    name
        What a screen reader calls a choice that has no words of its own.
    """

    shapes: tuple[Any, ...]
    x: float = 0
    y: float = 0
    about: tuple[int, ...] = ()
    tip: str = ""
    key: str = ""
    role: str = ""
    hidden: bool = False
    origin: Point | None = None
    name: str = ""


Leaf = Box | Line | Area | Text
Shape = Leaf | Group


class Scene(NamedTuple):
    """Shapes, and their width and height."""

    width: float
    height: float
    shapes: tuple[Shape, ...] = ()

    def move_to(self, x: float = 0, y: float = 0, **behaviour: Any) -> Group:
        """This scene as one shape of a larger one."""
        return Group(self.shapes, x, y, **behaviour)

    def with_behaviour(self, **behaviour: Any) -> "Scene":
        """The same scene as one `Group` with this behaviour."""
        return Scene(self.width, self.height, (self.move_to(**behaviour),))


EMPTY = Scene(0, 0)


def flatten_shapes(shapes: Iterable[Shape], x: float = 0, y: float = 0) -> Iterator[Leaf]:
    """What a still picture shows, in order, with each shape moved to its place on the page."""

    def move_points(points: tuple[Point, ...]) -> tuple[Point, ...]:
        return tuple([(a + x, b + y) for a, b in points])

    for shape in shapes:
        if isinstance(shape, Group):
            yield from flatten_shapes(
                () if shape.hidden else shape.shapes, x + shape.x, y + shape.y
            )
        elif isinstance(shape, Line):
            yield shape._replace(points=move_points(shape.points))
        elif isinstance(shape, Area):
            yield shape._replace(polygons=tuple(map(move_points, shape.polygons)))
        elif shape.text if isinstance(shape, Text) else shape.fill or shape.stroke:
            yield shape._replace(x=shape.x + x, y=shape.y + y)


def create_disc(x: float, y: float, radius: float, fill: str | None = None, **style: Any) -> Box:
    """A circle."""
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, fill, radius=radius, **style)


def stack_scenes(*scenes: Scene, gap: float = 10) -> Scene:
    """Scenes one below another. Empty ones take no height."""
    shapes, y = [], 0.0
    for scene in scenes:
        if scene.height:
            shapes.append(scene.move_to(0, y))
            y += scene.height + gap
    return Scene(max((s.width for s in scenes), default=0), max(y - gap, 0), tuple(shapes))


def flow_scenes(
    scenes: Iterable[Scene], max_width: float = WIDTH, gap: float = 16, lead: float = 4
) -> Scene:
    """Scenes from left to right, starting a new row when `max_width` runs out."""
    shapes, x, y, right, bottom = [], 0.0, 0.0, 0.0, 0.0
    for scene in scenes:
        if x and x + scene.width > max_width + 0.5:
            x, y = 0, bottom + lead
        if scene.height:
            shapes.append(scene.move_to(x, y))
            right, bottom = max(right, x + scene.width), max(bottom, y + scene.height)
            x += scene.width + gap
    return Scene(right, bottom, tuple(shapes))


def arrange_columns(scenes: Sequence[Scene], each: float = HALF, gap: float = 40) -> Scene:
    """Scenes side by side, in columns `each` wide."""
    shapes = tuple(scene.move_to(k * (each + gap)) for k, scene in enumerate(scenes))
    height = max((scene.height for scene in scenes), default=0)
    return Scene(len(scenes) * (each + gap) - gap, height, shapes)
