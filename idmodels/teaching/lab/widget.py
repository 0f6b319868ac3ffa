"""`idm.lab()`: the comparison with its controls, in a notebook."""

import gc
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, RLock, Thread
from typing import Any

from idmodels.corpus import Document
from idmodels.corpus.files import PathLike
from idmodels.evaluation.comparison import Comparison, Settings
from idmodels.models import Puzzle, System
from idmodels.teaching.lab.session import GIVEN, TYPED, LabSession, LabSettings, Result
from idmodels.views import View, parts
from idmodels.views.canvas import browser, notebook
from idmodels.views.canvas.frames import Frame, FrameSequence, pack_frames
from idmodels.views.canvas.scene import Scene, stack_scenes
from idmodels.views.sweep import pack_stepper

Models = Iterable[System | str] | System | str | None
SCRIPTS = ("controls.js", "rows.js", "pointer.js", "storage.js", "lab.js")
HEARTBEAT_SECONDS = 1.0
STEP_SECONDS = 0.05  # of refining, after which the browser may send a newer request
FORMATS = ("html", "png", "svg", "pdf")


def lab(source: Document | Puzzle | str | None = None, models: Models = None) -> "Lab":
    """Open a widget that compares systems, with a control for each setting.

    Parameters
    ----------
    source
        A document, a puzzle, or a text with or without brackets. Default: a puzzle.
    models
        Default: Models 1, 2 and 3. Each template that you gave to a model gets a switch, and a
        slider for each of its weights.

    Returns
    -------
    Lab
        Its `comparison` is what is on the screen, and `save` writes that to a file.

    Examples
    --------
    >>> from idmodels import lab
    >>> lab("[Ann] lost [her] key.").comparison["Model 3"].partition
    Partition({0, 1})
    """
    return Lab(source, models)


class Lab:
    """The interactive comparison. It shows itself, and can save what is on the screen."""

    def __init__(
        self, source: Document | Puzzle | str | None = None, models: Models = None
    ) -> None:
        if not isinstance(source, Document | Puzzle | str | None):
            raise ValueError(f"lab takes a Document, a Puzzle or text, not {type(source).__name__}")
        models = [models] if isinstance(models, str | System) else models
        typed = isinstance(source, str)
        given = None if isinstance(source, str) else source
        self._session = LabSession(given, Settings.models if models is None else list(models))
        name = TYPED if typed else "puzzle: three-ways" if source is None else GIVEN
        self._given_text = str(source) if typed else ""
        self._controls = LabSettings(name, {TYPED: self._given_text}, self._session.first)
        self._work = self._session.iter_results(self._controls, quick_first=False)
        self._result: Result = next(filter(None, self._work))
        self._lock = RLock()  # the browser's requests and the notebook's cells may run at once
        self._replace_fallback: Callable[..., None] = lambda *_: None

    @property
    def comparison(self) -> Comparison:
        """The comparison that is on the screen."""
        return self._finish_result().comparison

    def save(self, path: PathLike, dark: bool | None = None) -> None:
        """Write what is on the screen as .svg, .pdf, .png or .html."""
        self._finish_result().view.save(path, dark)

    def save_html(self, path: PathLike, dark: bool | None = None) -> None:
        """Write what is on the screen as one page that works offline."""
        self._finish_result().view.save_html(path, dark)

    @cached_property
    def widget(self) -> Any:
        """The anywidget. The browser sets its `request`, and the lab sets its `reply`."""
        import anywidget
        import traitlets

        def read_asset(name: str) -> str:
            return files(__package__).joinpath("static", name).read_text(encoding="utf-8")

        class LabWidget(anywidget.AnyWidget):
            _esm = browser.read_asset("player.js") + "".join(map(read_asset, SCRIPTS))
            _css = browser.build_stylesheet(read_asset("lab.css"))
            menus = traitlets.Dict().tag(sync=True)
            request = traitlets.Dict().tag(sync=True)
            reply = traitlets.Dict().tag(sync=True)

        widget = LabWidget(
            menus=self._session.list_menus() | {"formats": FORMATS, "given_text": self._given_text},
            request={"number": 0, "settings": asdict(self._controls)},
            reply=self._create_reply(0, 0),
        )
        widget.observe(self._handle_request, "request")
        widget.on_msg(lambda _, message, buffers: self._handle_message(message))
        return widget

    def _handle_request(self, change: Any) -> None:
        if change.new["number"] > self.widget.reply["number"]:
            with self._send_reply_after(change.new["number"]):
                controls = LabSettings(**change.new["settings"])
                self._work = self._session.iter_results(controls)
                self._result, self._controls = next(filter(None, self._work)), controls

    def _handle_message(self, message: dict[str, Any]) -> None:
        """The browser asks for one step at a time, so a control never waits for more than one."""
        number = self.widget.reply["number"]
        if message["do"] == "refine" and message["number"] == number:
            with self._send_reply_after(number):
                deadline = time.monotonic() + STEP_SECONDS
                for result in self._work:
                    self._result = result or self._result
                    if time.monotonic() > deadline:
                        self.widget.send({"done": "step", "number": number})
                        break
        elif message["do"] == "store":
            self._replace_fallback(
                *self._create_fallback(),
                lambda outputs: self.widget.send({"done": "store", "outputs": outputs}),
            )
        elif message["do"] == "stepper":
            with self._send_reply_after(number):
                answer = self.comparison[message["name"]]
                frame_sequence = pack_stepper(answer, self._result.drawn)
                self.widget.send({"done": "stepper", "frames": frame_sequence})
        elif message["do"] == "save" and message["format"] in FORMATS:
            name, content = f"lab.{message['format']}", []
            with self._send_reply_after(number), TemporaryDirectory() as directory:
                self.save(Path(directory, name), message["dark"])
                content.append(Path(directory, name).read_bytes())
            self.widget.send({"done": "save", "name": name}, content)

    def _finish_result(self) -> Result:
        """The result, once its work is finished."""
        if not self._result.is_final:
            with self._send_reply_after(self.widget.reply["number"]):
                self._result = next(filter(None, self._work), self._result)
        return self._result

    @contextmanager
    def _send_reply_after(self, number: int) -> Iterator[None]:
        """Tell the browser of a new result or a refusal. Collecting garbage waits until then."""
        self._lock.acquire()
        before, error, collecting = self._result, "", gc.isenabled()
        is_done = Event()
        Thread(target=self._send_heartbeats, args=(is_done,), daemon=True).start()
        gc.disable()
        try:
            try:
                yield
            except ValueError as value_error:
                error = str(value_error)
            except Exception as unexpected:  # a widget has nowhere to print, and must not go quiet
                error = f"{type(unexpected).__name__}: {unexpected}"
            if error or self._result is not before:
                self.widget.reply = self._create_reply(
                    number, self.widget.reply["serial"] + 1, error
                )
        finally:
            is_done.set()
            self._lock.release()
            if collecting:
                gc.enable()

    def _send_heartbeats(self, is_done: Event) -> None:
        """Tell the browser that the kernel is at work, until `is_done`."""
        while not is_done.wait(HEARTBEAT_SECONDS):
            self.widget.send({"done": "heartbeat"})

    def _create_reply(self, number: int, serial: int, error: str = "") -> dict[str, Any]:
        result = self._result
        facts = {"number": number, "serial": serial, "error": error, "is_final": result.is_final}
        return facts | {"frames": pack_frames(result.view.frame_sequence)} | result.offers

    def _create_fallback(self) -> tuple[Scene, FrameSequence]:
        remark = (
            "Run the cell for the lab’s controls: paste a text, drag a weight, pin two mentions."
        )
        scene = stack_scenes(parts.draw_note(remark), self._result.view.scene)
        return scene, FrameSequence([Frame(scene)])

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if not notebook.is_live():
            display(View(self._create_fallback()[0], "The lab"))
            return
        if self.widget.comm is None:  # it was closed, so make another
            self._finish_result()
            del self.widget
        self._replace_fallback = notebook.display_widget(self.widget, *self._create_fallback())

    def __repr__(self) -> str:
        return f"<Lab on {self._result.comparison.document!r}>"
