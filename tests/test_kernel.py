"""Compiled code is cached, is compiled again after an edit, and works without a cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from idmodels import _kernel

SOURCE = """
from idmodels._kernel import jit

@jit(cache=True, allocates=True)
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


def run(folder, **variables):
    if not (folder / "program.py").exists():
        (folder / "program.py").write_text(SOURCE)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")} | variables
    command = [sys.executable, folder / "program.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_a_second_process_loads_the_cache(tmp_path):
    assert [run(tmp_path).stdout.split() for _ in range(2)] == [["42", "0"], ["42", "1"]]


def test_an_edit_to_a_callee_in_another_package_changes_the_cache_directory(tmp_path):
    package = Path(_kernel.__file__).parent
    copy = shutil.copytree(
        package, tmp_path / "idmodels", ignore=shutil.ignore_patterns("__pycache__", "*.json")
    )
    script = "from idmodels.inference.mcmc.metropolis import run_chain as f"
    script += "; print(f.stats.cache_path)"

    def get_cache_path():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    before = get_cache_path()
    with (copy / "inference" / "partitioning" / "signed.py").open("a", encoding="utf-8") as file:
        file.write("# an edit\n")
    assert get_cache_path() != before


@pytest.mark.skipif(os.name == "nt", reason="Windows finds its cache folder another way")
def test_with_nowhere_to_write_it_compiles_and_says_so(tmp_path):
    blocked = tmp_path / "__pycache__"  # a file in a folder's place stops even the superuser
    blocked.touch()
    done = run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert done.stdout.split() == ["42", "0"]
    assert "NUMBA_CACHE_DIR" in done.stderr
