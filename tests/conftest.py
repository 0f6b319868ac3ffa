import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data. Tests that use it skip when it is not there."""
    folder = Path(os.environ.get("IDMODELS_DATA", ""))
    if not (folder / "gum").is_dir():
        pytest.skip("public data not found: point IDMODELS_DATA at it")
    return folder
