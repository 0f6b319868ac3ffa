"""The one import of `views` from below: when an object is displayed."""

from importlib import import_module
from typing import Any


def _import_views() -> Any:
    """The `idmodels.views` package, loaded now."""
    return import_module("idmodels.views")


class Showable:
    """Gives a result its picture in a notebook."""

    def show(self, **options: Any) -> Any:
        """The view of this object. It displays itself, and can be saved."""
        return _import_views().show(self, **options)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        data, metadata = self.show()._repr_mimebundle_()
        return data | {"text/plain": repr(self)}, metadata

    def _ipython_display_(self) -> None:
        self.show().display(repr(self))
