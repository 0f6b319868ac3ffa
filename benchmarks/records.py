"""Tables: pairwise F1 with no labels and no settings, beside Splink set up by hand; and trained.

Rows are shuffled. Splink is given the best of three thresholds. Times run from a DataFrame to
its entities.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks import peers
from benchmarks.scripts.clock import timed
from benchmarks.scripts.tables import simulate_table

SYSTEMS = ("model1", "model2", "model3", "single-link", "best-previous-match")
Row = tuple[str, str, float, float]

# For Splink: how each column is compared, and the blocking rules.
FEBRL = (
    {"given_name": "name", "surname": "name", "street_number": "code", "address_1": "place",
     "address_2": "place", "suburb": "place", "postcode": "code", "state": "place",
     "date_of_birth": "code", "soc_sec_id": "code"},
    [["given_name", "surname"], ["date_of_birth"], ["soc_sec_id"], ["postcode"], ["address_1"]],
)  # fmt: skip
FAKE = (
    {"first_name": "name", "surname": "name", "dob": "code", "city": "place", "email": "email"},
    [["first_name", "surname"], ["dob"], ["email"], ["first_name"], ["surname"]],
)
PEOPLE = (
    {"first": "name", "last": "name", "born": "code", "city": "place", "email": "email"},
    [["first", "last"], ["born"], ["email"], ["last", "city"], ["first", "city"]],
)


def run() -> pd.DataFrame:
    """One row for each figure of docs/records.md."""
    people = simulate_table("person", 50_000)[[*PEOPLE[0], "entity"]]
    rows = [
        *_beside_splink("FEBRL 1", idm.fetch_febrl("1"), FEBRL),
        *_beside_splink("fake_1000", idm.fetch_fake_1000(), FAKE),
        *_beside_splink("50,000 simulated people", people, PEOPLE),
        *_measure_repeated_columns(),
        *_measure_shared_tables(),
        _linked("Abt with Buy", *idm.fetch_abt_buy()),
        _linked("FEBRL 4a with 4b", idm.fetch_febrl("4a"), idm.fetch_febrl("4b")),
        *_simulated(),
        *_every_system(idm.fetch_cora()),
        *_every_system(idm.fetch_restaurants()),
    ]
    return pd.DataFrame(rows, columns=["table", "system", "F1", "seconds"])


def _shuffled(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def _f1(truth: Any, found: Any) -> float:
    return 100 * idm.score(idm.Partition(truth), idm.Partition(found))["pairwise"].f1


def _beside_splink(name: str, frame: pd.DataFrame, setup: Any) -> Iterator[Row]:
    frame = _shuffled(frame)
    truth = frame.pop("entity")
    idm.resolve(frame[:200])  # loads the compiled code
    found, seconds = timed(lambda: idm.resolve(frame))
    yield name, "model3", _f1(truth, found.labels), seconds
    cells = frame[[*setup[0]]].to_numpy(str)
    if peer := peers.run("splink", "splink_em", cells=cells, setup=json.dumps(setup)):
        yield name, "Splink", max(_f1(truth, found) for found in peer["labels"]), peer["seconds"]


def _linked(name: str, left: pd.DataFrame, right: pd.DataFrame) -> Row:
    left, right = _shuffled(left), right.sample(frac=1, random_state=1)
    a, b = left.pop("entity"), right.pop("entity")
    links, seconds = timed(lambda: idm.link(left, right))
    correct = (a.to_numpy()[links.left] == b.to_numpy()[links.right]).sum()
    true = len(pd.merge(a, b, on="entity"))
    return name, "link", 200 * correct / (true + len(links)), seconds


def _measure_repeated_columns() -> Iterator[Row]:
    frame = _shuffled(idm.fetch_fake_1000())
    truth, full_name = (
        frame.pop("entity"),
        frame.first_name.fillna("") + " " + frame.surname.fillna(""),
    )
    found, seconds = timed(
        lambda: idm.resolve(frame.assign(full_name=full_name, upper=full_name.str.upper()))
    )
    yield "fake_1000, names repeated twice", "model3", _f1(truth, found.labels), seconds


def _measure_shared_tables() -> Iterator[Row]:
    """Two tables that no `fetch_` function has, if they are in IDMODELS_DATA."""
    root = Path(os.environ.get("IDMODELS_DATA", ""))
    for path in root.glob("rldata/RLdata500.csv"):
        (doc,) = idm.read(path, label="ent_id")
        found, seconds = timed(lambda: idm.resolve(doc.table))  # noqa: B023
        yield "RLdata500", "model3", _f1(doc.gold.labels, found.labels), seconds
    for directory in root.glob("amazon-google"):
        left, right, matches = (
            pd.read_csv(directory / f"{name}.csv", sep="#", dtype=str, keep_default_na=False)
            for name in ("amazon", "gp", "gt")
        )
        entity = right.pop("id").map(dict(zip(matches.D2, matches.D1, strict=True)))
        yield _linked(
            "Amazon with Google", left.rename(columns={"id": "entity"}), right.assign(entity=entity)
        )


def _simulated() -> Iterator[Row]:
    """The mean of five tables of each size. With no duplicates: the share of rows left alone."""
    for subject in ("person", "firm"):
        for rows, repeated in ((20, 0.4), (200, 0.4), (2_000, 0.4), (2_000, 0)):
            scores = []
            for seed in range(5):
                frame = simulate_table(subject, rows, repeated, seed=seed)
                truth, found = frame.pop("entity"), idm.resolve(frame)
                scores.append(
                    _f1(truth, found.labels) if repeated else 100 * len(found.clusters) / rows
                )
            name = f"{rows:,} simulated ({subject}{'' if repeated else ', no duplicates'})"
            yield name, "model3", np.mean(scores), np.nan


def _every_system(doc: idm.Document) -> Iterator[Row]:
    """Trained figures are the mean of three splits into three folds by entity."""
    doc = idm.Document.from_table(
        _shuffled(doc.table.assign(entity=doc.gold.labels)), name=doc.name
    )
    for key in SYSTEMS:
        model = idm.models.MODELS[key]
        yield doc.name, key, _f1(doc.gold.labels, model.pretrained().predict(doc).labels), np.nan
        runs = [idm.cross_validate(model(), doc, folds=3, seed=seed) for seed in range(3)]
        trained = np.mean([100 * run.scores["pairwise"].f1 for run in runs])
        yield doc.name, f"{key}, trained", trained, np.nan
