"""Weights that each release saved, and the answers that the release gave with them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import idmodels as idm
from idmodels.corpus.tagger import load_lexicon

DIRECTORY = Path(__file__).parent / "released"
PATHS = [path for path in sorted(DIRECTORY.glob("version*/*.json")) if path.stem != "answers"]


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def create_document(name, markup):
    if name.endswith("text"):
        return idm.Document.from_markup(markup)
    frame = pd.read_csv(DIRECTORY / "people.csv", dtype=str, keep_default_na=False)
    return idm.Document.from_table(frame, label="who")


@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_released_weights_open_whole_and_give_the_released_answers(path, tmp_path, monkeypatch):
    monkeypatch.delitem(load_lexicon(), "lee")  # the answers are for a tag table without this noun
    saved, answers = read_json(path), read_json(path.with_stem("answers"))
    expected = answers[path.stem]
    doc = create_document(path.stem, answers["markup"]).select(range(len(expected["labels"])))
    method = None if path.stem.startswith(("single", "best")) else "exact"
    idm.load(path).save(tmp_path / "again.json")
    for model in (idm.load(path), idm.load(tmp_path / "again.json")):
        assert model.weights_ == saved["weights"]
        assert model.settings().items() >= saved["settings"].items()
        assert list(model.predict(doc).labels) == expected["labels"]
        p = model.infer(doc, method).pair_probabilities
        np.testing.assert_allclose(
            p[np.triu_indices(len(p), 1)], expected["probabilities"], atol=0.01
        )


@pytest.mark.parametrize(
    "name, expected",
    [
        ("version2/model1-text", idm.AntecedentModel),
        ("version2/model1-fitted-without-antecedent-text", idm.Model1),
        ("version2/model1-antecedent-removed-text", idm.Model1),
        ("version2/model1-table", idm.Model1),
        ("version1/model1-text", idm.Model1),
    ],
)
def test_an_old_model_1_opens_as_the_model_that_it_was(name, expected):
    assert type(idm.load(DIRECTORY / f"{name}.json")) is expected
