"""Models with unknown parameters: record linkage, and mixtures beside scikit-learn and NumPyro.

The points are from six Gaussians of standard deviation 1, whose means have one of 10. Our model
infers its concentration and noise. scikit-learn's has spherical covariances and 20 components.
The rate of effective samples is that of the slower parameter. Each row is a median over data sets.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import idmodels as idm
from benchmarks import peers

CONCENTRATION = idm.Parameter("concentration", stats.gamma(2, scale=2))
NOISE_STD = idm.Parameter("noise_std", stats.lognorm(0.5))
MIXTURE = idm.Model(
    templates=[idm.chinese_restaurant(CONCENTRATION), idm.GaussianEmission(10, NOISE_STD)]
)
SEEDS = range(100, 107)


def run() -> pd.DataFrame:
    MIXTURE.infer(create_points(20, 0)).estimate_partition()  # compiles
    rows = [*measure_records(), *measure_convergence(), *measure_clustering(), *measure_mixing()]
    return pd.DataFrame(rows, columns=["job", "ours", "peer"])


def create_points(count: int, seed: int) -> idm.Document:
    rng = np.random.default_rng(seed)
    labels = rng.integers(6, size=count)
    return idm.Document.from_items(
        rng.normal(0, 10, (6, 2))[labels] + rng.normal(size=(count, 2)), labels
    )


def time_inference(model: idm.Model, doc: idm.Document) -> tuple[idm.Posterior, float]:
    start = time.perf_counter()
    posterior = model.infer(doc)
    seconds = time.perf_counter() - start if posterior.diagnostics["converged"] else np.inf
    return posterior, seconds


def measure_records() -> Iterator[tuple[Any, ...]]:
    path = Path(os.environ.get("IDMODELS_DATA", ""), "rldata", "RLdata500.csv")
    if not path.exists():
        return
    (doc,) = idm.read(path, label="ent_id")
    sizes = idm.poisson_sizes(idm.Parameter("mean", stats.uniform(1, 1)), rate=None)
    emissions = [
        idm.HitMissEmission(column, idm.Parameter(column, stats.beta(1, 10)))
        for column in doc.table.columns.drop("rec_id")
    ]
    posterior, seconds = time_inference(idm.Model(templates=[sizes, *emissions]), doc)
    yield "RLdata500: 95% interval (450 is true)", posterior.get_entity_count_interval(), np.nan
    yield (
        "RLdata500: pairwise F1",
        100 * idm.score(doc.gold, posterior.estimate_partition())["pairwise"].f1,
        np.nan,
    )
    yield "RLdata500: seconds to converge", seconds, np.nan


def measure_convergence() -> Iterator[tuple[Any, ...]]:
    seconds = [time_inference(MIXTURE, create_points(150, seed))[1] for seed in SEEDS]
    yield "150 points: seconds to converge", np.median(seconds), np.nan
    yield "150 points: the most seconds", max(seconds), np.nan


def measure_clustering() -> Iterator[tuple[Any, ...]]:
    from sklearn.metrics import adjusted_rand_score
    from sklearn.mixture import BayesianGaussianMixture

    peer = BayesianGaussianMixture(
        n_components=20, covariance_type="spherical", max_iter=1_000, random_state=0
    )
    results = []
    for doc in (create_points(10_000, seed) for seed in SEEDS):
        for predict, data in ((MIXTURE.predict, doc), (peer.fit_predict, doc.points)):
            start = time.perf_counter()
            labels = np.asarray(predict(data))
            results.append(
                (time.perf_counter() - start, adjusted_rand_score(doc.gold.labels, labels))
            )
    seconds, rand_index = np.median(np.reshape(results, (-1, 2, 2)), axis=0).T
    yield "10,000 points: adjusted Rand index, beside scikit-learn", *rand_index
    yield "10,000 points: seconds, beside scikit-learn", *seconds


def measure_mixing() -> Iterator[tuple[Any, ...]]:
    results = []
    for doc in (create_points(20, seed) for seed in SEEDS[:3]):
        posterior, seconds = time_inference(MIXTURE, doc)
        facts = posterior.diagnostics["parameters"]
        peer = peers.run("numpyro", "numpyro_mixture", points=doc.points) or {}
        rate = min(each["ess"] for each in facts.values()) / seconds
        results.append(
            [
                rate,
                peer.get("rate", np.nan),
                facts["noise_std"]["mean"],
                peer.get("noise_std", np.nan),
            ]
        )
    medians = np.median(results, axis=0)
    yield "20 points: effective samples a second, beside NumPyro", *medians[:2]
    yield "20 points: mean of noise_std, beside NumPyro", *medians[2:]
