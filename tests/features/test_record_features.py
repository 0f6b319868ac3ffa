from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hard_tables import HARD
from hypothesis import given, strategies as st
from rapidfuzz.distance import OSA
from sample_tables import PEOPLE, TABLES, document_of, frame_of

import idmodels as idm
from idmodels.features import pair_features
from idmodels.features.records import table_canopies, table_linkage
from idmodels.features.records.alignment import TYPO, compare_values, index_words
from idmodels.features.records.columns import (
    DIFFERENT,
    HALF,
    SAME,
    VARIANT,
    build_columns,
    compare_rows,
)
from idmodels.features.records.fields import Field
from idmodels.features.records.mixture import MATCHES

MODELS = [idm.Model1, idm.Model2, idm.Model3]


def create_table(**columns):
    return idm.Document.from_table(pd.DataFrame(columns))


def compare_cells(one, other, kind):
    columns = build_columns(pd.DataFrame({"x": [one, other]}), {"x": kind})
    return compare_rows(columns, np.array([0]), np.array([1]))[0, 0]


def compute_pairwise_f1(frame):
    frame = frame.sample(frac=1, random_state=0)
    doc = idm.Document.from_table(frame)
    return idm.score(doc.gold, idm.Model3.pretrained().predict(doc))["pairwise"].f1


def sample_word(rng):
    return "".join(rng.choice(list("abcdefghiklmnoprstu"), 7))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", TABLES | HARD)
@pytest.mark.slow
def test_default_weights_resolve_small_tables(model, name):
    doc = document_of((TABLES | HARD)[name])
    assert model.pretrained().predict(doc) == doc.gold


FORMS = {
    "no headings": lambda frame: frame.set_axis(range(frame.shape[1]), axis=1),
    "columns reversed": lambda frame: frame.iloc[:, ::-1],
    "rows reversed": lambda frame: frame[::-1],
    "capitals": lambda frame: frame.map(str.upper),
    "cluttered": lambda frame: frame.assign(
        ref=[f"R{k:04}" for k in range(len(frame))],
        added=pd.date_range("2020-01-01", periods=len(frame), freq="31h"),
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", HARD)
@pytest.mark.slow
def test_hard_tables_in_other_forms(name, form):
    frame = FORMS[form](frame_of(HARD[name]))
    truth = np.asarray(document_of(HARD[name]).gold)[frame.index]
    assert idm.resolve(frame) == idm.Partition(truth)


@pytest.mark.parametrize("copies", [0, 60])
def test_households_are_not_taken_for_people(copies):
    """Far more pairs share a home than a person, and two classes alone would learn the home."""
    rng = np.random.default_rng(0)
    homes = [
        (sample_word(rng), f"{k} {sample_word(rng)} road", f"0113 {rng.integers(1e6, 1e7)}")
        for k in range(300)
    ]
    rows = [(f"{sample_word(rng)} {family}", *home) for family, *home in homes for _ in range(3)]
    again = [(name[:-1], *home) for name, *home in rows[: 3 * copies : 3]]
    found = idm.resolve(pd.DataFrame(rows + again, columns=["name", "street", "phone"]))
    assert found == idm.Partition([*range(900), *range(0, 3 * copies, 3)])


@pytest.mark.parametrize("changed", [0.05, 0.5])
def test_em_learns_how_often_a_column_changes(changed):
    rng = np.random.default_rng(0)
    rows = [
        (f"{sample_word(rng)} {sample_word(rng)}", f"{sample_word(rng)}@x.org", sample_word(rng))
        for _ in range(400)
    ]
    moves = rng.random(400) < changed
    again = [
        (*row[:2], sample_word(rng) if move else row[2])
        for row, move in zip(rows, moves, strict=True)
    ]
    doc = idm.Document.from_table(pd.DataFrame(rows + again, columns=["name", "email", "town"]))
    mixture = table_linkage(doc).mixture
    kept = (1 - mixture.moved) * mixture.m[2, SAME]
    assert kept == pytest.approx(1 - moves.mean(), abs=0.04)
    assert mixture.size[MATCHES] == pytest.approx(400, abs=5)


def test_a_rare_value_weighs_more_than_a_common_one():
    rng = np.random.default_rng(0)
    names = [f"{sample_word(rng)} {sample_word(rng)}" for _ in range(40)]
    doc = create_table(name=names * 2, town=(["Oban"] + ["Leeds", "York", "Hull"] * 13) * 2)
    rare, common = (pair_features(doc).explain(k, k + 40)["column town: agreement"] for k in (0, 1))
    assert rare > common + 1 > 1


def test_a_kind_overrides_the_guess():
    frame = frame_of(HARD["FATHER_AND_SON_BY_YEAR"])
    assert len(idm.resolve(frame).clusters) == 2
    assert len(idm.resolve(frame, {"born": "ignore"}).clusters) == 1
    homes = idm.resolve(frame_of(HARD["HOUSEHOLD"]), {"street": "name", "name": "note"})
    assert homes == idm.Partition([0, 0, 0, 0, 1])
    with pytest.raises(ValueError, match="no column is called 'age'"):
        idm.resolve(frame, {"age": "number"})
    with pytest.raises(ValueError, match="the kinds are name, "):
        idm.resolve(frame, {"born": "year"})


@pytest.mark.parametrize("model", [*MODELS, idm.SingleLink, idm.BestPreviousMatch])
@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"name": []}, []),
        ({"name": ["Ann"]}, [0]),
        ({"id": ["r1", "r2", "r3"]}, [0, 1, 2]),
        ({"name": ["", None, "N/A", "N/A", "-"]}, [0, 1, 2, 3, 4]),
        ({"name": ["Ann Lee", "", "", "Ann Lee"], "note": [None] * 4}, [0, 1, 2, 0]),
        ({"phone": ["5550101", "5550102", "555-0101", "5550333"]}, [0, 1, 0, 2]),
        ({"mail": ["ann@a.org", "bo@a.org", "ANN@a.org"], "age": [30, 30, None]}, [0, 1, 0]),
        ({"x": [3.4, 4.3, -3.4, 34, 3.4], "y": [1.25, 1.25, 1.25, 1.25, 12.5]}, [0, 1, 2, 3, 4]),
        ({"x": [1.5, 2.5, 1.5], "day": pd.to_datetime(["2020", "2021", "2020"])}, [0, 1, 0]),
    ],
)
def test_odd_tables(model, columns, labels):
    assert model.pretrained().predict(create_table(**columns)) == idm.Partition(labels)


@pytest.mark.parametrize("blank", ["", None, np.nan, " ", "NULL", "n/a", "000-000-0000"])
def test_missing_is_never_agreement(blank):
    doc = create_table(name=["Ann Lee", "Anne Lee", "Bo Ek"], phone=[blank, blank, "555 0101"])
    assert not [name for name in pair_features(doc).explain(0, 1) if "phone" in name]
    assert pair_features(doc).explain(0, 1)


def test_rows_that_share_only_a_category_stay_apart():
    frame = frame_of(PEOPLE)
    sparse = pd.DataFrame({"id": ["12", "13"], "city": "London"})
    found = idm.Model3.pretrained().predict(idm.Document.from_table(pd.concat([frame, sparse])))
    assert found.clusters[-2:] == ((11,), (12,))


def test_a_time_stamp_does_not_hide_duplicates():
    names = frame_of(TABLES["PRODUCTS"])["product"].iloc[[0, 2, 3, 6, 8]].tolist()
    stamps = pd.date_range("2020-01-01", periods=10, freq="9001h")
    found = idm.Model3.pretrained().predict(create_table(name=names * 2, added=stamps))
    assert found == idm.Partition([*range(5)] * 2)


def test_equal_rows_of_a_few_numbers_are_chance():
    rng = np.random.default_rng(0)
    doc = create_table(age=rng.integers(18, 80, 300), rooms=rng.integers(1, 6, 300))
    assert doc.table.duplicated().sum() > 50
    assert len(idm.Model3.pretrained().predict(doc).clusters) == 300


def test_labels_and_serial_numbers_are_not_features():
    frame = frame_of(PEOPLE)
    plain = pair_features(idm.Document.from_table(frame.drop(columns="id")))
    cluttered = frame.assign(who=list("abcadbdefag"), entity=range(11))
    other = pair_features(idm.Document.from_table(cluttered, label="who"))
    assert other.names == plain.names
    assert (other.matrix != plain.matrix).nnz == 0


@pytest.mark.parametrize(
    ("kind", "one", "other", "expected"),
    [
        ("name", "O’Neil, Zoë", "zoe o'neil", SAME),
        ("name", "Ｉ.Ｂ.Ｍ.", "IBM", SAME),
        ("name", "Peggy Doyle", "Margaret Doyle", VARIANT),
        ("phone", "(020) 7946-0111", "+44 (0)20 7946 0111 ext. 2", SAME),
        ("phone", "1-212-555-0147", 2125550147.0, VARIANT),
        ("date", "4 Mar 2020", "2020-03-04", SAME),
        ("date", "31.01.2024", pd.Timestamp("2024-01-31"), SAME),
        ("date", 28592, "12APR1978", SAME),
        ("date", "12/04/1978", "1978-04-12", VARIANT),
        ("date", "1951-03-09", "1983-10-21", DIFFERENT),
        ("number", "$1,212.50", "1 212,5", SAME),
        ("number", "3.4", "-3.4", DIFFERENT),
        ("email", "Ann <ANN+shop@example.org>", "ann@example.org", SAME),
        ("email", "ann@example.org", "bob@example.org", DIFFERENT),
        ("email", "ann7@example.org", "ann8@example.org", HALF),
        ("code", "02134", 2134, SAME),
        ("model number", "KP-36 IP", "kp36ip", SAME),
    ],
)
def test_cells_are_compared_as_what_they_are(kind, one, other, expected):
    assert compare_cells(one, other, kind) == expected


WORDS = st.text("xy", min_size=5, max_size=7)


@given(WORDS, WORDS)
def test_a_typo_is_one_edit_by_an_independent_count(one, other):
    field = Field("x", [one, other], np.arange(2))
    like = compare_values(field, index_words(field), np.array([0]), np.array([1]))
    assert np.isclose(like.overlap, TYPO) == (OSA.distance(one, other) == 1)


@given(st.lists(st.text("ab 1", max_size=9), max_size=25))
def test_canopies_are_complete_and_disjoint(cells):
    canopies = table_canopies(create_table(name=cells))
    labels = canopies.labels
    inside = [(i, j) for i, j in combinations(range(len(cells)), 2) if labels[i] == labels[j]]
    assert list(zip(canopies.first, canopies.second, strict=True)) == inside


CELLS = st.sampled_from(
    [
        "",
        "7",
        "-1.5",
        "0",
        "a@b.c",
        "Ann Lee",
        "Anne Lee",
        "王",
        "1-2",
        "½",
        "X2 II",
        "1999",
        "3/4/05",
        "+1 2",
        "$5",
        "1e999",
    ]
)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=8))
def test_features_are_finite_on_any_table(rows):
    doc = idm.Document.from_table(pd.DataFrame(rows, columns=list("xyz")))
    assert np.isfinite(pair_features(doc).matrix.data).all()


def test_recall_counts_the_true_pairs_inside_canopies():
    canopies = table_canopies(create_table(name=["Ann Lee", "Anne Lee", "Bo Ek"]))
    assert canopies.recall(idm.Partition([0, 0, 0])) == pytest.approx(1 / 3)


def test_thousands_of_copies_stay_sparse_and_whole():
    doc = create_table(name=["Harlow Tools", "Harlow Tools Inc", "Harlow Bakery"] * 1000)
    assert len(table_canopies(doc).first) < 30 * 3000
    assert idm.Model3.pretrained().predict(doc) == idm.Partition([0, 0, 1] * 1000)


@pytest.mark.parametrize("model", MODELS[:2])
def test_merged_records_use_the_tables_own_spelling(model):
    records = model.pretrained().infer(document_of(PEOPLE)).entities.set_index("name")
    assert records.loc["Maria Okonkwo", "mentions"] == [0, 3, 9]
    assert records.loc["Zoë Müller", "phone"] == "0117 496 0444"
    assert records.loc["Wei Zhang", "email"] == ""


@pytest.mark.parametrize("model", MODELS)
def test_labels_teach_what_an_entity_is(model):
    """Here an entity is a household, which the default weights would split."""
    rng = np.random.default_rng(0)

    def create_households(count):
        homes = [f"{k} {sample_word(rng)} road" for k in range(count)]
        rows = [
            (f"{sample_word(rng)} {sample_word(rng)}", home, home)
            for home in homes
            for _ in range(2)
        ]
        return idm.Document.from_table(pd.DataFrame(rows, columns=["name", "home", "who"]), "who")

    train, test = create_households(40), create_households(20)
    assert model.pretrained().predict(test) != test.gold
    assert model().fit(train).predict(test) == test.gold


def test_too_many_columns_are_refused():
    wide = idm.Document.from_table(pd.DataFrame([["a"] * 63, ["b"] * 63]))
    with pytest.raises(ValueError, match="up to 62 columns"):
        idm.Model1.pretrained().predict(wide)
    with pytest.raises(ValueError, match="may have 500 columns"):
        pair_features(idm.Document.from_table(pd.DataFrame([["a"] * 501])))


@pytest.mark.parametrize(
    ("fetch", "untrained", "trained"),
    [(idm.fetch_cora, 0.88, 0.91), (idm.fetch_restaurants, 0.95, 0.95)],
)
@pytest.mark.slow
def test_public_tables(public_data, fetch, untrained, trained):
    doc = fetch()
    frame = doc.table.assign(entity=doc.gold.labels)
    assert compute_pairwise_f1(frame) > untrained
    assert idm.cross_validate(idm.Model3(), doc, folds=3).scores["pairwise"].f1 > trained


def test_public_tables_of_people(public_data):
    assert compute_pairwise_f1(idm.fetch_febrl("1")) > 0.995
    assert compute_pairwise_f1(idm.fetch_fake_1000()) > 0.95


@pytest.mark.parametrize("model", [*MODELS, idm.SingleLink, idm.BestPreviousMatch])
def test_explain_takes_a_long_table(long_table, model):
    explanation = model.pretrained().explain(long_table, 0, 10_000)
    assert explanation.weight > 0
    assert explanation.probability > 0.5
    assert model.pretrained().explain(long_table, 0, 1).probability < 0.1


@pytest.fixture(scope="module")
def long_table():
    rng = np.random.default_rng(0)
    rows = [(f"{sample_word(rng)} {sample_word(rng)}", sample_word(rng)) for _ in range(10_000)]
    return idm.Document.from_table(pd.DataFrame(rows + rows[:50], columns=["name", "town"]))


def test_orders_that_name_an_item_are_about_their_customer():
    frame = frame_of(HARD["ORDERS_5_BY_20_IN_6"]).rename(columns={"name": "customer"})
    frame["item"] = np.resize(["Desk Lamp", "Garden Hose", "Steel Bolt M8"], 100)
    assert idm.resolve(frame) == idm.Partition([*range(5)] * 20)


def test_an_age_parts_father_and_son():
    doc = create_table(name=["Calum Moss"] * 3, age=[72, 40, 40], street=["4 Quay Street"] * 3)
    assert idm.resolve(doc) == idm.Partition([0, 1, 1])


def test_explain_takes_an_entity_of_very_many_rows():
    doc = create_table(name=["Ann Lee"] * 10_001, town="Leeds")
    explanation = idm.Model3.pretrained().explain(doc, 0, 1)
    assert explanation.weight > 0
    assert explanation.probability is None
