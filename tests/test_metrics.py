import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import linear_sum_assignment

from idmodels import Partition, score
from idmodels.metrics import Scores

label_pairs = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=40)


def test_equals_the_reference_scorer(public_data):
    cases = json.loads((public_data / "scorer/cases.json").read_text(encoding="utf-8"))
    assert len(cases) == 36
    for case in cases:
        scores = score(case["key"], case["response"])
        for metric, expected in case["expected"].items():
            assert scores[metric] == pytest.approx(expected, abs=1e-12), (case["name"], metric)


@given(label_pairs)
def test_ceaf_equals_a_dense_assignment(pairs):
    key, response = map(Partition, zip(*pairs, strict=True))
    shared = np.array([[len({*k} & {*r}) for r in response.clusters] for k in key.clusters])
    dice = 2 * shared / (shared.sum(1)[:, None] + shared.sum(0))
    scores = score(key, response)
    for metric, table, total in [("ceafm", shared, len(key)), ("ceafe", dice, len(shared))]:
        best = table[linear_sum_assignment(table, maximize=True)].sum()
        assert scores[metric].recall == pytest.approx(best / total)


@given(label_pairs)
def test_pairwise_counts_pairs(pairs):
    key, response = map(Partition, zip(*pairs, strict=True))
    true, found = ({p for c in x.clusters for p in combinations(c, 2)} for x in (key, response))
    expected = [len(true & found) / max(len(side), 1) for side in (true, found)]
    assert score(key, response)["pairwise"][:2] == pytest.approx(expected)
    assert score(key, response) == score(key.clusters, response)


def test_documents_add_by_counts():
    first, second = ([["a", "b", "c"]], [["a", "b"], ["c"]]), ([["x"], ["y"]], [["x", "y"]])
    total, whole = sum([score(*first), score(*second)]), score(*map(list.__add__, first, second))
    for metric in ("muc", "bcub", "ceafm", "ceafe", "lea", "pairwise", "conll"):
        assert total[metric] == pytest.approx(whole[metric])
    assert Scores(total.counts).table().loc["muc", "f1"] == 0.5


def test_nothing_scores_zero():
    assert set(score([], []).values()) == {(0, 0, 0)}
    assert set(score(Partition([]), Partition([])).values()) == {(0, 0, 0)}
    assert set(score([[1, 2]], []).values()) == {(0, 0, 0)}


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (None, "no labels"),
        ([0, 0, 1], "wrap labels"),
        (["ann", "bob"], "wrap labels"),
        (Partition([0]), "key has 1 mentions"),
    ],
)
def test_bad_input_is_named(key, cause):
    with pytest.raises(ValueError, match=cause):
        score(key, Partition([0, 0, 1]))
