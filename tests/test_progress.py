import sys

import ipykernel  # noqa: F401

from idmodels._progress import create_progress_bar


def test_importing_the_kernel_does_not_enable_a_notebooks_bar(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: False)
    assert create_progress_bar(range(3), description="test").disable
