"""Run the benchmarks and print their tables as Markdown."""

import argparse
import os
import platform
import re
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import peers

# A job is a module here with a function `run`, which returns a table, and a docstring to head it.
JOBS = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[!_]*.py")
    if path.stem not in ("inputs", "peers")
)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text(encoding="utf-8") if info.exists() else ""
    processor = re.findall(r"model name\s*: (.*)", text) or [platform.processor()]
    ours = [f"{name} {metadata.version(name)}" for name in ("idmodels", "numba", "numpy", "scipy")]
    pins = re.findall(r"([\w-]+)==?([\d.]+)", str([peers.PIP, peers.CONDA]))
    return (
        f"{processor[0]}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}. "
        f"Python {platform.python_version()}, {', '.join(ours)}. "
        f"Peers: {', '.join(map(' '.join, pins))}."
    )


def cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return "" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; all by default")
    jobs = parser.parse_args().jobs or JOBS
    for name in set(jobs) - set(JOBS):
        parser.error(f"no job {name!r}; choose from {', '.join(JOBS)}")
    print(machine())
    for name in jobs:
        job = import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n{str(job.__doc__).strip()}\n", flush=True)
        print(markdown(job.run()), flush=True)


if __name__ == "__main__":
    main()
