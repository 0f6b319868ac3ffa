"""Install each peer in an environment of its own, and run a script there."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).parent
# The arguments of each `pip install`. PGMax's own requirements bring a jax that it fails with.
PIP = {
    "bioimage-cpp": ["bioimage-cpp==0.10.0 numpy"],
    "igraph": ["igraph==1.0.0 numpy"],
    "numpyro": ["numpyro==0.19.0 jax==0.6.2 jaxlib==0.6.2"],
    "pgmax": ["jax==0.6.2 jaxlib==0.6.2 numba scipy cvxpy tqdm", "--no-deps pgmax==0.6.1"],
    "pgmpy": ["pgmpy==1.1.2"],
    "pyagrum": ["pyagrum==3.3.1"],
    "splink": ["splink==5.0.0 pandas pyarrow"],
}
CONDA = {"nifty": "nifty=1.2.4 numpy"}  # PyPI's "nifty" is another project


class Unavailable(RuntimeError):
    """A peer cannot be installed on this machine."""


def run(peer: str, script: str, **inputs: Any) -> Any:
    """Run `scripts/<script>.py <peer> <inputs.npz>` in the peer's environment; return its JSON.

    Returns None, and says why, if the peer cannot be installed.
    """
    try:
        python = install(peer)
    except Unavailable as reason:
        print(f"Skipping {peer}: {reason}.", file=sys.stderr)
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "inputs.npz")
        np.savez(path, **inputs)
        command = [python, HERE / "scripts" / f"{script}.py", peer, path]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise RuntimeError(f"{peer} failed in {script}.py:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def install(peer: str) -> Path:
    """The Python of the peer's environment, which is made on first use or when its pins change."""
    home = HERE / ".peers" / peer
    windows = "python.exe" if peer in CONDA else "Scripts/python.exe"
    python = home / (windows if os.name == "nt" else "bin/python")
    stamp, pins = home / "installed", str((PIP | CONDA)[peer])
    if stamp.exists() and stamp.read_text(encoding="utf-8") == pins:
        return python
    commands: list[list[Any]]
    if peer in PIP:
        commands = [[sys.executable, "-m", "venv", "--clear", home]]
        commands += [[python, "-m", "pip", "install", "-q", *line.split()] for line in PIP[peer]]
    elif shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-p", home, "--override-channels"]
        commands = [[*create, "-c", "conda-forge", *CONDA[peer].split()]]
    else:
        raise Unavailable("it comes from conda-forge, and micromamba is not on the PATH")
    print(f"Installing {peer} in {home}", file=sys.stderr)
    if any(subprocess.call(command, stdout=sys.stderr) for command in commands):
        raise Unavailable("its installation failed")
    stamp.write_text(pins, encoding="utf-8")
    return python
