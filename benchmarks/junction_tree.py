"""Exact marginals of every variable, beside pyAgrum's `LazyPropagation`. Neither pays for reading.

The networks are those in IDMODELS_DATA's directory `networks`, and random ones in which each
variable has 3 states and up to 3 parents among the `window` variables before it.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks import peers
from benchmarks.scripts.clock import timed


def run() -> pd.DataFrame:
    from pgmpy.readwrite import BIFReader

    shared = Path(os.environ.get("IDMODELS_DATA", ""), "networks")
    with TemporaryDirectory() as directory:
        paths = [*sorted(shared.glob("*.bif")), *write_random_networks(Path(directory))]
        graphs = [idm.FactorGraph.from_pgmpy(BIFReader(str(path)).get_model()) for path in paths]
        results = peers.run("pyagrum", "pyagrum_exact", paths=[*map(str, paths)])
    rows = [
        *map(measure_graph, [path.stem for path in paths], graphs, results or [None] * len(paths))
    ]
    for path in sorted(shared.glob("*.uai")):
        rows.append(measure_graph(path.stem, idm.FactorGraph.from_uai(path, f"{path}.evid"), None))
    return pd.DataFrame(rows)


def write_random_networks(directory: Path) -> Iterator[Path]:
    rng = np.random.default_rng(0)
    for count, window in ((200, 8), (100, 11), (1_000, 5)):
        lines = ["network random {\n}"]
        lines += [
            f"variable v{v} {{\n type discrete [ 3 ] {{ a, b, c }};\n}}" for v in range(count)
        ]
        for v in range(count):
            parents = [f"v{u}" for u in rng.permutation(np.arange(max(v - window, 0), v))[:3]]
            lines.append(f"probability ( v{v}{' | ' * bool(parents)}{', '.join(parents)} ) {{")
            for states in np.ndindex(*[3] * len(parents)):
                head = f"({', '.join('abc'[s] for s in states)})" if parents else "table"
                lines.append(f" {head} {', '.join(map(str, rng.dirichlet([2] * 3)))};")
            lines.append("}")
        path = directory / f"random, {count} variables, window {window}.bif"
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        yield path


def measure_graph(name: str, graph: idm.FactorGraph, peer: Any) -> dict[str, Any]:
    marginals, seconds = timed(lambda: dict(idm.infer(graph, "exact").marginals))
    row = {"network": name, "ours, ms": 1000 * seconds}
    if peer:
        gap = max(np.abs(marginals[v] - p).max() for v, p in peer["marginals"].items())
        row |= {"pyAgrum, ms": 1000 * peer["seconds"], "pyAgrum / ours": peer["seconds"] / seconds}
        row["marginals differ by"] = gap
    return row
