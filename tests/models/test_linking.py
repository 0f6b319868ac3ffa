from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hard_tables import HARD
from sample_tables import frame_of
from typer.testing import CliRunner

import idmodels as idm
from idmodels.cli import app
from idmodels.corpus.tables import read_frame

STAFF = frame_of("""id|name|town|tel|joined
- 1|Maria Okonkwo|London|020 7946 0111|2019
- 2|Robert Miller|Leeds|0113 496 0222|2020
- 3|Susan Miller|Leeds|0113 496 0222|2021
- 4|Wei Zhang|York|01904 496 033|2019
- 5|John Smith|Hull|01482 496 955|2018""")
DONORS = frame_of("""id|given|family|phone|city|gift
- 1|Priya|Nair|+44 1225 496404|Bath|£5.00
- 2|Wei|Zhang|+44 1904 496033|York|£20.00
- 3|John|Smith|+44 141 496 0888|Glasgow|£7.50
- 4|Maria|Okonkow|+44 20 7946 0111|London|£5.00
- 5|Bob|Miller|+44 113 496 0222|Leeds|£9.00""")
MATCHES = [(0, 3), (1, 4), (3, 1)]
TWO_MATCHES = pd.DataFrame({"left": 0, "right": [1, 2], "same": True})


def get_index_pairs(links):
    return list(zip(links.left, links.right, strict=True))


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_answers(path, **same):
    """Fill in a review file, by row indices such as ``_0_1="yes"``."""
    frame = read_frame(path)
    frame["same"] = [same.get(f"_{i}_{j}", "") for i, j in get_index_pairs(frame)]
    assert (frame.same != "").sum() == len(same)
    idm.write(frame, path)


@pytest.mark.parametrize("one_to_one", [None, True, False])
@pytest.mark.parametrize("columns", [None, {"name": ["given", "family"], "tel": "phone"}])
def test_columns_can_differ_in_name_and_granularity(columns, one_to_one):
    links = idm.link(STAFF, DONORS.set_axis(list("vwxyz")), columns, one_to_one)
    assert get_index_pairs(links) == MATCHES
    assert list(links) == ["left", "right", "probability"]
    assert links.probability.between(0.5, 1).all()
    assert links.attrs["columns"] == {
        "id": "id",
        "name": "given + family",
        "town": "city",
        "tel": "phone",
    }


def test_link_is_symmetric():
    assert sorted(pair[::-1] for pair in get_index_pairs(idm.link(DONORS, STAFF))) == MATCHES


def test_one_to_one_is_the_posterior_over_matchings():
    left = pd.DataFrame({"name": ["Ann Lee", "Anne Lee", "Bo Ek"], "town": ["York", "", "Hull"]})
    right = pd.DataFrame({"name": ["Ann Lee", "A. Lee", "Bo Ek"], "town": ["", "York", "Hull"]})
    doc = idm.Document.from_table(pd.concat([left, right]))
    doc.second_source = 3
    pairs, log_odds = idm.features.pair_features(doc), np.full((3, 6), -np.inf)
    log_odds[:, 3:] = 0  # no match
    log_odds[pairs.first, pairs.second - 3] = pairs.weights({})
    matchings = {tuple(min(j, 3) for j in matching) for matching in permutations(range(6), 3)}
    weight = {matching: np.exp(log_odds[range(3), matching].sum()) for matching in matchings}
    links = idm.link(left, right, one_to_one=True)
    assert get_index_pairs(links) == [
        (i, j) for i, j in enumerate(max(weight, key=weight.get)) if j < 3
    ]
    assert links.probability.min() < 0.9
    for i, j, p in links.itertuples(index=False):
        expected = sum(x for matching, x in weight.items() if matching[i] == j) / sum(
            weight.values()
        )
        assert p == pytest.approx(expected, abs=0.005)


def test_a_row_has_many_matches_only_if_allowed():
    repeated_donors = pd.concat([DONORS, DONORS])
    assert sorted(idm.link(STAFF, repeated_donors, one_to_one=True).left) == [0, 1, 3]
    many = idm.link(STAFF, repeated_donors, one_to_one=False)
    assert get_index_pairs(many) == sorted(MATCHES + [(i, j + 5) for i, j in MATCHES])


def make_customers():
    given_names = ["Ann", "Boris", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun"]
    surnames = ["Adler", "Brook", "Costa", "Dunn", "Ek", "Fox", "Gill", "Haas", "Ito", "Jung"]
    names = [*map(" ".join, product(given_names, surnames))]
    emails = [f"{name.replace(' ', '.').lower()}@example.org" for name in names]
    return pd.DataFrame({"name": names, "email": emails})


@pytest.mark.parametrize("order_count", [103, 500])
def test_every_order_is_linked_to_its_customer(order_count):
    customers = make_customers()
    expected = [(i, i % 100) for i in range(order_count)]
    orders = customers.iloc[[j for _, j in expected]].assign(amount=np.arange(order_count) + 0.5)
    links = idm.link(orders, customers)
    assert get_index_pairs(links) == expected
    assert links.probability.min() > 0.9
    assert links.attrs["repeats"] == {"left": True, "right": False}
    links = idm.link(customers, orders)
    assert sorted(pair[::-1] for pair in get_index_pairs(links)) == expected
    assert links.attrs["repeats"] == {"left": False, "right": True}


@pytest.mark.parametrize("one_to_one", [None, False])
def test_repeats_need_not_be_identical(one_to_one):
    variants = STAFF.assign(name=STAFF.name.str.upper(), joined="2022")
    links = idm.link(pd.concat([STAFF, variants]), DONORS, one_to_one=one_to_one)
    assert get_index_pairs(links) == MATCHES + [(i + 5, j) for i, j in MATCHES]
    assert links.attrs["repeats"] == {"left": True, "right": one_to_one is False}


@pytest.mark.parametrize(
    ("answers", "expected"), [({5: "no"}, []), ({0: "yes", 5: "no"}, [0]), ({5: "yes"}, [0, 5])]
)
def test_identical_rows_share_an_answer_unless_each_has_its_own(answers, expected):
    reviewed = pd.DataFrame({"left": [*answers], "right": 3, "same": [*answers.values()]})
    links = idm.link(pd.concat([STAFF, STAFF]), DONORS, reviewed=reviewed, review="next.csv")
    assert links.left[links.right == 3].tolist() == expected
    assert get_index_pairs(pd.read_csv("next.csv"))[-len(answers) :] == [(i, 3) for i in answers]


def test_uncertain_repeats_are_reported():
    right = pd.concat([make_customers()[["name"]][::11], pd.DataFrame({"name": ["Anne Adler"]})])
    with pytest.warns(UserWarning, match="right table are different entities, although 1 may be"):
        assert idm.link(right[:3], right).left.is_unique


def test_two_confirmed_matches_imply_repeats():
    links = idm.link(STAFF, DONORS, reviewed=TWO_MATCHES)
    assert links.attrs["repeats"] == {"left": False, "right": True}
    assert {(0, 1), (0, 2)} <= set(get_index_pairs(links))


def test_a_row_has_one_match_in_a_table_without_repeats():
    table = pd.concat([STAFF, STAFF.assign(name=STAFF.name.str.upper())])
    reviewed = pd.DataFrame({"left": [3, 8], "right": 3, "same": True})
    links = idm.link(table, table, reviewed=reviewed)
    assert links.attrs["repeats"] == {"left": True, "right": False}
    assert links.left.tolist() == list(range(10))


def test_link_command_reports_its_assumption():
    STAFF.to_csv("a.csv", index=False)
    pd.concat([DONORS, DONORS]).to_csv("b.csv", index=False)
    result = CliRunner().invoke(app, ["link", "a.csv", "b.csv"])
    assert result.stdout.startswith("6 links")
    assert "a.csv has one row for each entity and b.csv repeats entities" in result.stderr


@pytest.mark.parametrize("row_counts", [(0, 5), (5, 0), (0, 0), (1, 1)])
def test_tables_without_matches_give_no_links(row_counts):
    assert idm.link(
        STAFF[: row_counts[0]], DONORS[: row_counts[1]], {"name": "family"}, review="out.csv"
    ).empty


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"columns": {"name": "surname"}}, "the right table has no column 'surname'"),
        ({"kinds": {"age": "number"}}, "neither table has a column called 'age'"),
        ({"right": pd.DataFrame({"x": [1.5]})}, "say which correspond"),
        ({"right": idm.story()}, "is a text, not a table"),
        ({"reviewed": STAFF}, "is not a review file"),
        (
            {"reviewed": pd.DataFrame({"left": [0], "right": [9], "same": "no"})},
            "row index from 0 to 4",
        ),
        (
            {"reviewed": pd.DataFrame({"left": [0], "right": [1], "same": "ja"})},
            "line 2: .* yes, no",
        ),
        ({"reviewed": TWO_MATCHES, "one_to_one": True}, "left row 0 has two matches"),
    ],
)
def test_invalid_arguments_raise_value_error(arguments, message):
    with pytest.raises(ValueError, match=message):
        idm.link(**{"left": STAFF, "right": DONORS} | arguments)


def test_answers_are_enforced_and_links_stay_one_to_one():
    reviewed = pd.DataFrame({"left": [0, 1], "right": [1, 4], "same": ["yes", "no"]})
    links = idm.link(STAFF, DONORS, reviewed=reviewed)
    assert get_index_pairs(links) == [(0, 1)]
    assert links.probability[0] == pytest.approx(1)


@pytest.mark.parametrize("path", ["review.csv", "review.xlsx"])
@pytest.mark.parametrize("model", [idm.Model1, idm.Model3])
def test_review_file_round_trip(path, model):
    frame, model = frame_of(HARD["NAMESAKES"]), model.pretrained()
    assert idm.resolve(frame, model=model, review=path) == idm.Partition([0, 1, 2, 2])
    first = read_frame(path).iloc[0]
    assert (first["left"], first["right"], first["linked"]) == ("0", "1", "no")
    assert (first["left town"], first["right town"]) == ("Leeds", "Glasgow")
    assert "town: different (-" in first["reasons"]
    exact = model.infer(idm.Document.from_table(frame), "exact").pair_probabilities
    assert float(first["probability"]) == pytest.approx(exact[0, 1], abs=0.001)

    write_answers(path, _0_1="Yes")
    with pytest.raises(ValueError, match="holds answers"):
        idm.resolve(frame, review=path)
    assert idm.resolve(frame, model=model, reviewed=path, review="next.csv") == idm.Partition(
        [0, 0, 1, 1]
    )
    assert idm.resolve(frame[::-1], reviewed="next.csv") == idm.Partition([0, 0, 1, 1])
    with pytest.raises(ValueError, match="changed or removed"):
        idm.resolve(frame.replace("Leeds", "Hull"), reviewed=path)


def test_link_and_resolve_commands():
    def run_command(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    for name, frame in {"a": STAFF, "b": DONORS, "c": frame_of(HARD["NAMESAKES"])}.items():
        frame.to_csv(f"{name}.csv", index=False)
    assert run_command("link a.csv b.csv --kind id=ignore").startswith("3 links")
    run_command(
        "link a.csv b.csv --column name=given+family --kind town=note --review r.csv -o out.csv"
    )
    assert "+44 20 7946 0111" in Path("out.csv").read_text(encoding="utf-8")
    write_answers("r.csv", _4_2="no")
    run_command("link a.csv b.csv --kind town=note --reviewed r.csv -o out.csv")
    assert get_index_pairs(pd.read_csv("out.csv")) == MATCHES

    run_command("resolve c.csv --review s.csv")
    write_answers("s.csv", _0_1="y")
    run_command("resolve c.csv --reviewed s.csv -o out.csv --merged merged.csv")
    assert pd.read_csv("out.csv").entity.tolist() == [0, 0, 1, 1]
    assert len(pd.read_csv("merged.csv")) == 2
    run_command("resolve c.csv --kind town=ignore -o out.csv")
    assert pd.read_csv("out.csv").entity.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("fetch", "min_f1"),
    [(idm.fetch_abt_buy, 0.9), (lambda: map(idm.fetch_febrl, ["4a", "4b"]), 0.995)],
)
@pytest.mark.slow
def test_public_tables(public_data, fetch, min_f1):
    left, right = (frame.sample(frac=1, random_state=k) for k, frame in enumerate(fetch()))
    links = idm.link(left.drop(columns="entity"), right.drop(columns="entity"))
    correct = (left.entity.to_numpy()[links.left] == right.entity.to_numpy()[links.right]).sum()
    assert links.right.is_unique
    assert 2 * correct / (len(links) + len(left.merge(right, on="entity"))) > min_f1


def test_an_empty_review_can_be_read_and_overwritten():
    for _ in range(2):
        assert idm.resolve(STAFF[:1], review="review.csv") == idm.Partition([0])
    assert idm.resolve(STAFF[:1], reviewed="review.csv") == idm.Partition([0])
