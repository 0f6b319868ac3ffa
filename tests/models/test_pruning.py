"""Pruning never drops a pair that a user's template favors."""

from itertools import product

import pandas as pd
import pytest

import idmodels as idm
from idmodels.features.text import candidates
from idmodels.models import pruning

FILLER = "".join(
    f" [{name}] won."
    for name in map("".join, product("BDKMP", ["ask", "ent", "ilm", "oft", "urg", "yx"]))
)
TEXT = idm.Document.from_markup(f"[Clark Kent] left.{FILLER} [Superman] came.")
NAMES = ["Clark Kent", "Ann Lee", "Ann Lee", "Bo Chan", "Cy Fox", "Superman"]
TABLE = idm.Document.from_table(pd.DataFrame({"name": NAMES}))


def is_alias(a, b, *values):
    return (a.text, b.text) == ("Clark Kent", "Superman")


ALIAS = idm.on_pairs(weight=50)(is_alias)
TEMPLATES = {
    "pairs": ALIAS,
    "attribute": idm.on_pairs(idm.attribute("role", ["hero", "other"]), weight=50)(is_alias),
    "variables": idm.on_variables(
        lambda doc: [(doc.mentions[0], doc.mentions[-1])], name="alias", weight=50
    )(bool),
}


@pytest.fixture(autouse=True)
def prune_short_texts(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_UNPRUNED_MENTIONS", 10)
    monkeypatch.setattr(candidates, "WINDOW", 3)


@pytest.mark.parametrize("cls", [idm.Model1, idm.Model2, idm.Model3, idm.AntecedentModel])
@pytest.mark.parametrize("doc", [TEXT, TABLE], ids=["text", "table"])
@pytest.mark.parametrize("family", TEMPLATES)
def test_a_favored_pair_is_joined(cls, doc, family):
    doc, model, last = doc.select(range(len(doc.mentions))), cls.pretrained(), len(doc.mentions) - 1
    assert not model.pairs(doc).explain(0, last)
    partition = model.with_template(TEMPLATES[family]).predict(doc)
    assert partition.together(0, last) and not model.predict(doc).together(0, last)
    assert doc.table is None or partition == idm.Partition([0, 1, 1, 2, 3, 0])


def test_a_favored_pair_of_names_is_joined_by_the_hybrid():
    assert idm.Hybrid.pretrained().with_template(ALIAS).predict(TEXT).together(0, 31)


def test_a_slightly_favored_pair_of_unlike_rows_stays_apart():
    model = idm.Model3.pretrained().with_template(ALIAS).with_weights({"is_alias": 1})
    assert model.predict(TABLE) == idm.Model3.pretrained().predict(TABLE)


@pytest.mark.parametrize("limit", ["MAX_SCANNED_PAIRS", "MAX_EXTRA_PAIRS"])
def test_past_a_limit_the_template_is_refused_by_name(limit, monkeypatch):
    monkeypatch.setattr(pruning, limit, 0)
    model = idm.Model3.pretrained()
    with pytest.raises(ValueError, match=r"is_alias.*candidates_only=True"):
        model.with_template(ALIAS).graph(TABLE)
    for options in ({"weight": 50, "candidates_only": True}, {"weight": -5}):
        template = idm.on_pairs(**options)(is_alias)
        assert model.with_template(template).predict(TABLE) == model.predict(TABLE)
