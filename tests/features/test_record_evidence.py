"""Each piece of evidence in a table counts once, and look-alikes are not merged in silence."""

import numpy as np
import pandas as pd
import pytest
from look_alikes import PAIRS, create_table

import idmodels as idm
from idmodels.corpus.tables import read_frame
from idmodels.features import pair_features
from idmodels.features.records import table_linkage

pytestmark = pytest.mark.filterwarnings("ignore:the columns")
PEOPLE = create_table(PAIRS["twins"], 60, False).drop(columns=["title", "suffix"])


def compute_weights(frame):
    pairs = pair_features(idm.Document.from_table(frame))
    return dict(zip(zip(pairs.first, pairs.second, strict=True), pairs.weights({}), strict=True))


@pytest.mark.parametrize("has_one_name", [False, True])
@pytest.mark.parametrize("row_count", [6, 580])
@pytest.mark.parametrize("name", PAIRS)
def test_look_alikes_are_apart_or_reviewed(name, row_count, has_one_name, tmp_path):
    table = create_table(PAIRS[name], row_count, has_one_name)
    is_merged = idm.resolve(table, review=tmp_path / "review.csv").together(0, 1)
    reviewed = read_frame(tmp_path / "review.csv")[["left", "right"]].to_numpy().tolist()
    assert not is_merged or ["0", "1"] in reviewed
    assert not is_merged or name in ("namesakes", "siblings", "cousins")


def test_ten_pairs_of_twins_stay_apart():
    table = create_table(PAIRS["twins"], 570, False)
    twins = table.iloc[50:550:50].assign(first="Zenobia")
    twins["patient number"] = [f"P{k}77001" for k in range(10)]
    partition = idm.resolve(pd.concat([table, twins]))
    assert not any(partition.together(i, len(table) + k) for k, i in enumerate(twins.index))


@pytest.mark.parametrize(
    "repeat",
    [
        lambda t: t.assign(**{"full name": t["first"] + " " + t["last"]}),
        lambda t: t.assign(copy=t["street"].str.upper(), sort_name=t["last"] + ", " + t["first"]),
        lambda t: t.assign(birth_date=pd.to_datetime(t["born"]).dt.strftime("%d %B %Y")),
    ],
)
def test_a_column_that_repeats_others_changes_no_weight(repeat):
    assert compute_weights(repeat(PEOPLE)) == pytest.approx(compute_weights(PEOPLE))


@pytest.mark.parametrize("month_format", ["%m", "%B"])
def test_a_date_in_three_columns_is_one_date(month_format):
    dates = pd.to_datetime(PEOPLE["born"]).dt
    split = PEOPLE.drop(columns="born")
    for heading, cells in [
        ("birth year", dates.year),
        ("month", dates.strftime(month_format)),
        ("day", dates.day),
    ]:
        split.insert(2, heading, cells)
    assert compute_weights(split) == pytest.approx(compute_weights(PEOPLE), abs=1e-3)


def test_addresses_without_spaces_are_compared():
    names = ["张伟", "张伟", "王芳", "李娜", "刘洋", "陈静"]
    addresses = ["北京市朝阳区建国路88号", "昆明市五华区翠湖南路3号", "上海市浦东新区世纪大道100号"]
    addresses += ["广州市天河区体育西路12号", "成都市锦江区春熙路5号", "杭州市西湖区文三路90号"]
    assert len(idm.resolve(pd.DataFrame({"姓名": names, "地址": addresses})).clusters) == 6


@pytest.mark.parametrize("word_count", [30, 45, 200])
def test_long_names_are_compared_to_their_end(word_count):
    rng = np.random.default_rng(0)
    start = " ".join("".join(rng.choice([*"abcdefgh"], 7)) for _ in range(word_count))
    names = [f"{start} north", f"{start} south", f"{start} north"]
    assert idm.resolve(pd.DataFrame({"name": names})) == idm.Partition([0, 1, 0])


def test_the_first_of_january_may_stand_for_a_year():
    rows = [("Ann Lee", "1984-01-01"), ("Ann Lee", "1984-09-23"), ("Ann Lee", "1951-01-01")]
    frame = pd.DataFrame(rows, columns=["name", "born"]).assign(street="4 Quay Street")
    assert idm.resolve(frame) == idm.Partition([0, 0, 1])


@pytest.mark.parametrize(
    ("name", "acronym"), [("National Cable Works", "NCW"), ("Bank of New Wessex Ltd", "B.N.W.")]
)
def test_an_acronym_links_to_its_name(name, acronym):
    left = pd.DataFrame({"company": [name, "Harlow Tools"], "town": ["Leeds", "York"]})
    right = pd.DataFrame({"company": ["Vega Dental", acronym], "town": ["Hull", "Leeds"]})
    assert idm.link(left, right)[["left", "right"]].to_numpy().tolist() == [[0, 1]]


def test_the_names_of_two_kinds_of_row_are_one_column():
    frame = pd.DataFrame({"title": ["Heat", "Alien", "", ""], "name": ["", "", "Ann Lee", "Bo Ek"]})
    assert [c.name for c in table_linkage(idm.Document.from_table(frame)).columns] == [
        "title or name"
    ]


def test_a_column_that_is_not_compared_is_reported():
    frame = PEOPLE[["first", "last"]].assign(ref=[f"R{k}" for k in range(len(PEOPLE))], spare="")
    with pytest.warns(UserWarning, match=r"\['ref', 'spare'\] of table are not compared"):
        idm.resolve(frame)
    with pytest.warns(UserWarning, match=r"\['postcode'\] of the right table"):
        idm.link(frame[["first", "last"]], PEOPLE[["first", "last", "postcode"]], one_to_one=True)


def test_every_combination_of_a_few_names_is_another_person():
    firsts = ["Ann", "Bo", "Cy", "Dina", "Ed", "Flo", "Gus", "Ida", "Jo", "Kim"]
    lasts = ["Hale", "Dove", "Ward", "Diaz", "Shah", "Roth", "Berg", "Nair", "Moss", "Frey"]
    frame = pd.DataFrame({"name": [f"{a} {b}" for a in firsts for b in lasts], "town": "Leeds"})
    assert len(idm.resolve(frame).clusters) == 100
