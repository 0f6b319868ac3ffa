"""Frames for the browser's player, with every shape that they share stored once."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from idmodels.views.canvas.scene import MARGIN, Group, Scene, Shape, Text
from idmodels.views.canvas.svg import create_element, remove_controls


class Frame(NamedTuple):
    """A scene, the sentence that goes with it, and what the slider calls it.

    `rearranged` holds the same panels for other screens; the last of them is for a phone.
    """

    scene: Scene
    caption: str = ""
    label: str = ""
    rearranged: tuple[Scene, ...] = ()


class FrameSequence(NamedTuple):
    """Frames to step through, or with `slider` named, to sweep. It opens at frame `start`.

    `attachments` are other frame sequences, packed. A group with the role "stepper NAME" opens one.
    """

    frames: Sequence[Frame]
    start: int = 0
    slider: str = ""
    frame_milliseconds: int = 900
    attachments: Mapping[str, str] = {}


def pack_frames(frame_sequence: FrameSequence) -> str:
    """The frames as compressed JSON, in base64: text that is safe in any page or message."""
    pool = _ShapePool()
    scenes = [(frame.scene, *frame.rearranged) for frame in frame_sequence.frames]
    frames = [
        [
            [pool.add_shape(scene.move_to()) for scene in ways],
            remove_controls(frame.caption),
            frame.label,
        ]
        for frame, ways in zip(frame_sequence.frames, scenes, strict=True)
    ]
    boxes = [_compute_view_box(way) for way in zip(*scenes, strict=True)]
    content = frame_sequence._asdict() | {"frames": frames, "nodes": pool.nodes, "boxes": boxes}
    text = json.dumps(content, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=3, mtime=0)).decode()


def _compute_view_box(scenes: Sequence[Scene]) -> list[float]:
    """The SVG view box that holds them all."""
    width, height = max(s.width for s in scenes), max(s.height for s in scenes)
    return [-MARGIN, -MARGIN, width + 2 * MARGIN, height + 2 * MARGIN]


# Consecutive results of the lab share most of their shapes.
_create_leaf = lru_cache(maxsize=8192)(create_element)


class _ShapePool:
    """Numbers each distinct shape. A node is its tag, its attributes, and its text or children."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self._numbers: dict[Any, int] = {}
        self._children: dict[int, tuple[int, ...]] = {}  # by identity: frames reuse whole panels

    def add_shape(self, shape: Shape) -> int:
        inside: Any
        if isinstance(shape, Group):
            inside = self._children.get(id(shape.shapes))
            if inside is None:
                inside = self._children[id(shape.shapes)] = tuple(map(self.add_shape, shape.shapes))
            key: Any = (inside, shape[1:])
        else:
            key, inside = shape, shape.text if isinstance(shape, Text) else ""
        number = self._numbers.setdefault(key, len(self.nodes))
        if number == len(self.nodes):
            element = create_element(shape) if isinstance(shape, Group) else _create_leaf(shape)
            self.nodes.append((*element, inside))
        return number
