"""What `show` returns: a picture that displays itself and can be saved."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from idmodels.corpus.files import PathLike, write_atomically
from idmodels.corpus.overwriting import check_replaceable
from idmodels.views.canvas import browser, notebook
from idmodels.views.canvas.frames import Frame, FrameSequence, pack_frames
from idmodels.views.canvas.scene import MARGIN, Scene
from idmodels.views.canvas.svg import render_svg

if TYPE_CHECKING:
    from matplotlib.axes import Axes


PIXELS_PER_INCH = 96


def is_dark(ax: "Axes") -> bool:
    """Return True if the axes have a dark background."""
    from matplotlib.colors import to_rgb

    return sum(to_rgb(ax.get_facecolor())) < 1.2


class View:
    """A picture. In a trusted notebook and as a page it is live, and elsewhere still.

    Attributes
    ----------
    scene
        The still picture.
    title
        What it is a picture of.

    Examples
    --------
    >>> import idmodels as idm
    >>> idm.story().show().svg()[:4]
    '<svg'
    """

    def __init__(
        self,
        scene: Scene,
        title: str,
        frame_sequence: Callable[[], FrameSequence] | None = None,
        page: Callable[[], FrameSequence] | None = None,
    ) -> None:
        self.scene, self.title = scene, title
        self._create_frames = frame_sequence or (lambda: FrameSequence([Frame(scene)]))
        self._page = page or (
            lambda: self.frame_sequence
        )  # a page may hold more than a notebook waits for

    @cached_property
    def frame_sequence(self) -> FrameSequence:
        """The frames of the live form, laid out when they are first needed."""
        return self._create_frames()

    def svg(self, dark: bool | None = None) -> str:
        """Return the still picture as SVG.

        Parameters
        ----------
        dark
            True for the dark theme and False for the light one. Default: the reader's theme.

        Returns
        -------
        str
            The SVG document.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.story().show().svg(dark=True)[:4]
        '<svg'
        """
        return render_svg(self.scene, self.title, dark)

    def html(self, dark: bool | None = None) -> str:
        """Return the live picture as one page that needs no network and no Python.

        Parameters
        ----------
        dark
            True for the dark theme and False for the light one. Default: the reader's theme.

        Returns
        -------
        str
            The HTML document.

        Examples
        --------
        >>> import idmodels as idm
        >>> "<script" in idm.story().show().html()
        True
        """
        return browser.create_page(self.title, self.svg(dark), pack_frames(self._page()), dark)

    def draw(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the still picture on matplotlib axes, or in a new figure."""
        from matplotlib import pyplot

        from idmodels.views.canvas.rendering import render_image

        width, height = self.scene.width + 2 * MARGIN, self.scene.height + 2 * MARGIN
        if ax is None:
            figure = pyplot.figure(figsize=(width / PIXELS_PER_INCH, height / PIXELS_PER_INCH))
            ax = figure.add_axes((0, 0, 1, 1))
        ax.imshow(render_image(self.scene, is_dark(ax), zoom=3), interpolation="antialiased")
        ax.set_anchor("N")
        ax.set_axis_off()
        return ax

    def save(self, path: PathLike, dark: bool | None = None) -> None:
        """Write the picture to a file.

        Parameters
        ----------
        path
            The file, whose name ends in .svg, .pdf, .png or .html.
        dark
            True for the dark theme. By default a page follows its reader's theme, and the other
            formats are light.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.story().show().save("story.pdf")  # doctest: +SKIP
        """
        suffix = Path(path).suffix.lower()
        if suffix in (".html", ".htm"):
            self.save_html(path, dark)
        elif suffix == ".svg":
            write_atomically(path, self.svg(bool(dark)))
        elif suffix in (".png", ".pdf"):
            from idmodels.views.canvas.rendering import render_pdf, render_png

            render = render_png if suffix == ".png" else render_pdf
            write_atomically(path, render(self.scene, bool(dark)))
        else:
            raise ValueError(f"{path}: a view is saved as .svg, .pdf, .png or .html")

    def save_html(self, path: PathLike, dark: bool | None = None) -> None:
        """Write the live picture as one page that works offline."""
        check_replaceable(path)
        write_atomically(path, self.html(dark))

    def display(self, text: str) -> None:
        """Send it to a notebook's cell. A front end with no images shows `text`."""
        from IPython.display import display

        if notebook.is_live():
            notebook.display_picture(self.scene, self.frame_sequence, text)
        else:
            data, metadata = notebook.create_image_output(self.scene, text)
            display(data, metadata=metadata, raw=True)

    def _repr_mimebundle_(self, **_: Any) -> notebook.Bundle:
        return notebook.create_image_output(self.scene, repr(self))

    def _ipython_display_(self) -> None:
        self.display(repr(self))

    def __repr__(self) -> str:
        return f"<View: {self.title}>"
