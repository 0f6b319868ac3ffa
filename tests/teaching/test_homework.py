"""Each key equals an answer worked out another way, from the numbers printed on the sheet."""

import re
from itertools import combinations, product

import numpy as np
import pytest

import idmodels as idm

SEEDS = [*range(12), -3, "walrus Zoë"]


@pytest.fixture(scope="module", params=SEEDS)
def problems(request):
    return idm.homework(request.param).problems


def parse_weights(problem):
    pairs, _, weights = re.findall(r"^\|.*", problem.question, re.MULTILINE)
    ends = [(int(i), int(j)) for i, j in re.findall(r"(\d), (\d)", pairs)]
    return dict(zip(ends, map(float, weights.split("|")[2:-1]), strict=True))


def score(weights, labels):
    return sum(w for (i, j), w in weights.items() if labels[i] == labels[j])


def test_partition_function(problems):
    w = list(parse_weights(problems[0]).values())
    states = {y: np.exp(np.dot(w, y)) for y in product([0, 1], repeat=3) if sum(y) != 2}
    z = sum(states.values())
    p = sum(potential for y, potential in states.items() if y[0]) / z
    assert problems[0].answer == pytest.approx({"Z": z, "probability": p})
    assert f"{z:.3f}" in problems[0].working


def test_message(problems):
    a, b = (float(p) for p in re.findall(r"probability (0\.\d+)", problems[1].question))
    u, v = np.log(a / (1 - a)), np.log(b / (1 - b))
    graph = idm.pair_graph([[0, u, 0], [u, 0, v], [0, v, 0]])
    assert problems[1].answer == pytest.approx(idm.infer(graph, "exact").marginals["same[0,2]"])


def test_hastings_ratio(problems):
    problem, weights = problems[2], parse_weights(problems[2])
    stay = float(re.search(r"probability (0\.\d+)", problem.question)[1])
    groups = [re.findall(r"\d", group) for group in re.findall(r"\{(.*?)\}", problem.question)]
    labels = idm.Partition.from_clusters([map(int, group) for group in groups]).labels
    forth = np.prod([stay if label == labels[0] else 1 - stay for label in labels[2:]])
    traffic_back = np.exp(score(weights, labels))  # the merge is always accepted
    traffic_forth = np.exp(sum(weights.values())) * forth * problem.answer["acceptance"]
    assert traffic_forth == pytest.approx(traffic_back)
    assert problem.answer["ratio"] == pytest.approx(1 / forth)
    assert 0 < problem.answer["acceptance"] < 1


def test_best_partition(problems):
    weights, answer = parse_weights(problems[3]), problems[3].answer
    scores = {labels: score(weights, labels) for labels in product(range(5), repeat=5)}
    top = max(scores.values())
    assert {idm.Partition(y) for y, s in scores.items() if s == top} == {answer["partition"]}
    assert answer["score"] == top


def find_greedy_scores(weights, groups):
    """Where greedy merging by hand can stop. A merge that gains nothing may be taken or left."""
    merges = [
        [*(g for g in groups if g not in two), two[0] | two[1]] for two in combinations(groups, 2)
    ]

    def sum_weights(groups):
        return sum(w for pair, w in weights.items() if any(set(pair) <= g for g in groups))

    top = max(map(sum_weights, [groups, *merges]))
    ends = [find_greedy_scores(weights, merged) for merged in merges if sum_weights(merged) == top]
    return set().union(*ends, [top] * (top == sum_weights(groups)))


@pytest.mark.parametrize("seed", range(30))
def test_greedy_merging_stops_where_the_key_says_however_ties_fall(seed):
    problem = idm.homework(seed).problems[3]
    stated = float(re.search(r"stops at (\d+)", problem.working)[1])
    assert find_greedy_scores(parse_weights(problem), [{i} for i in range(5)]) == {stated}
    assert stated < problem.answer["score"]


def test_a_file_holds_what_its_name_says(tmp_path):
    work = idm.homework(0)
    work.save(tmp_path / "key.pdf", key=True)
    assert (tmp_path / "key.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match=r"\.md, \.txt or \.pdf"):
        work.save(tmp_path / "sheet.docx")
    assert not (tmp_path / "sheet.docx").exists()


def test_a_seed_gives_one_sheet_and_students_get_different_ones():
    sheets = [idm.homework(seed).sheet() for seed in range(8)]
    assert all(a != b for a, b in combinations(sheets, 2))
    assert idm.homework(np.int64(3)).sheet() == sheets[3]


def test_only_the_key_holds_answers(tmp_path):
    work = idm.homework("walrus Ada")
    work.save(tmp_path / "sheet.md")
    work.save(tmp_path / "key.md", key=True)
    sheet, key = ((tmp_path / name).read_text(encoding="utf-8") for name in ("sheet.md", "key.md"))
    assert sheet == str(work) == work._repr_markdown_() and "walrus" not in sheet
    assert key.startswith(sheet.splitlines()[0]) and "Name: ___" in sheet
    for problem in work.problems:
        assert problem.working in key and problem.working not in sheet


@pytest.mark.parametrize("seed", [None, 1.5, ["Ada"]])
def test_other_seeds_are_refused(seed):
    with pytest.raises(ValueError, match="whole number or a text"):
        idm.homework(seed)
