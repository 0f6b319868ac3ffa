"""The same calls on a local Dask cluster, through joblib's own backend and no code of ours."""

from typing import Any

import pandas as pd
from joblib import parallel_config

import idmodels as idm
from benchmarks import inputs


def run() -> pd.DataFrame:
    from distributed import Client

    docs, model = idm.stories()[:12], idm.Model2.pretrained()
    graph = idm.entity_graph(inputs.ambiguous(10), {"a": inputs.evidence(10, 3)})
    long = idm.simulate(n=4000, seed=0)
    calls = {
        "documents": lambda jobs: model.predict_all(docs, n_jobs=jobs),
        "folds": lambda jobs: idm.cross_validate(idm.Model3(), docs, 3, n_jobs=jobs).predictions,
        "chains": lambda jobs: idm.infer(graph, "mcmc", n_jobs=jobs).samples,
        "components": lambda jobs: model.predict(long, n_jobs=jobs),
    }
    rows = []
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        for name, call in calls.items():
            before = _tasks_run(client)
            with parallel_config(backend="dask"):
                spread = call(-1)
            rows.append((name, _tasks_run(client) - before, spread == call(1)))
    return pd.DataFrame(rows, columns=["spread over", "tasks run by workers", "same as one job"])


def _tasks_run(client: Any) -> int:
    counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    return sum(counts.values())
