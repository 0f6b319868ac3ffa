"""Notebook outputs that outlast their kernel.

A front end or an exporter takes the best form that an output has, and never falls back on another.
A widget without its kernel is an error, and sanitising removes scripts and the images in HTML. So a
picture is an output with only a PNG. The player is a second output, a script that hides it.
"""

import base64
import multiprocessing
import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from typing import Any

from idmodels.views.canvas import browser
from idmodels.views.canvas.frames import FrameSequence, pack_frames
from idmodels.views.canvas.scene import MARGIN, Scene

MAX_WIDTH = 860  # pixels: an exported notebook cuts off a picture that is wider than its column
MAX_WIDGETS = 8  # open at once
BLANK_PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABAQAAAAA3bvkkAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg=="
)
Bundle = tuple[dict[str, Any], dict[str, Any]]  # an output's data and its metadata

_open_widgets: dict[Any, tuple[str | None, int]] = {}  # each one's cell and execution count


def is_live() -> bool:
    """Return True in a notebook's kernel, unless it was asked for still pictures."""
    ipython = sys.modules.get("IPython")
    in_kernel = bool(ipython and hasattr(ipython.get_ipython(), "kernel"))
    return in_kernel and not os.environ.get("IDMODELS_STILL")


def create_image_output(scene: Scene, text: str, zoom: int = 2) -> Bundle:
    """Return the output that shows `scene` as a PNG, or else `text`."""
    from idmodels.views.canvas.rendering import render_indexed_png

    png = base64.b64encode(render_indexed_png(scene, zoom)).decode()
    width = min(round(scene.width + 2 * MARGIN), MAX_WIDTH)
    return {"image/png": png, "text/plain": text}, {"image/png": {"width": width}}


def create_script_output(frame_sequence: FrameSequence, widget_id: str = "") -> Bundle:
    """Return the output that plays `frame_sequence` in place of the image before it."""
    script = browser.create_output_script(pack_frames(frame_sequence), widget_id)
    return {"application/javascript": script, "text/plain": ""}, {}


def display_picture(scene: Scene, frame_sequence: FrameSequence, text: str) -> None:
    """Send the two outputs of a live picture.

    The PNG is slow to render and the script hides it, so a blank one goes first.
    """
    handles = _display_live(create_script_output(frame_sequence))
    _update_outputs(handles[:1], [create_image_output(scene, text, zoom=1)])


def display_widget(
    widget: Any, scene: Scene, frame_sequence: FrameSequence
) -> Callable[[Scene, FrameSequence, Callable[[list[Bundle]], None]], None]:
    """Display a widget after a fallback picture, which shows whenever the widget has no kernel.

    The widget gains the trait `fallback_selector`, by which it hides that picture. The function
    that is returned replaces the picture in the background, and then passes on its two outputs.
    """
    from IPython.display import display
    from traitlets import Unicode

    selector = f'[data-widget="{widget.model_id}"]'
    widget.add_traits(fallback_selector=Unicode(selector).tag(sync=True))
    handles = _display_live(create_script_output(frame_sequence, widget.model_id))
    data, metadata = widget._repr_mimebundle_()  # Colab finds anywidget through the metadata
    display(data | {"text/plain": ""}, metadata=metadata, raw=True)
    _update_outputs(handles[:1], [create_image_output(scene, "", zoom=1)])
    _close_older_widgets(widget)

    def replace_fallback(
        scene: Scene, frame_sequence: FrameSequence, callback: Callable[[list[Bundle]], None]
    ) -> None:
        script = create_script_output(frame_sequence, widget.model_id)

        def send_outputs(image: Future[Bundle]) -> None:
            outputs = [image.result(), script]
            _update_outputs(handles, outputs)
            callback(outputs)

        _get_renderer().submit(create_image_output, scene, "", 1).add_done_callback(send_outputs)

    return replace_fallback


@cache
def _get_renderer() -> ProcessPoolExecutor:
    """Return a process for rendering, which holds the GIL and so would block a widget."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _display_live(script: Bundle) -> list[Any]:
    from IPython.display import display

    outputs: list[Bundle] = [({"image/png": BLANK_PNG, "text/plain": ""}, {}), script]
    return [display(data, metadata=meta, raw=True, display_id=True) for data, meta in outputs]


def _update_outputs(handles: list[Any], outputs: list[Bundle]) -> None:
    for handle, (data, metadata) in zip(handles, outputs, strict=True):
        handle.update(data, metadata=metadata, raw=True)


def _close_older_widgets(widget: Any) -> None:
    """Close the widgets whose cell is being run again, and the oldest beyond `MAX_WIDGETS`."""
    shell = sys.modules["IPython"].get_ipython()
    cell, run = shell.get_parent().get("metadata", {}).get("cellId"), shell.execution_count
    _open_widgets.pop(widget, None)
    for old, (old_cell, old_run) in list(_open_widgets.items()):
        if len(_open_widgets) >= MAX_WIDGETS or (cell and old_cell == cell and old_run != run):
            del _open_widgets[old]
            old.layout.close()
            old.close()
    _open_widgets[widget] = cell, run
