import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.sparse import csr_array
from truth import evidence, weights, zoo

import idmodels as idm

GENDER = {"gender": ("male", "female")}


@pytest.mark.parametrize("name", zoo())
def test_counts_are_the_numbers_of_hits(name):
    graph = zoo()[name]
    for template, count in graph.counts().items():
        assert len(list(graph.hits(template))) == count, template


def test_a_score_is_explained_factor_by_factor():
    w, u = weights(3, 0), evidence(3, 0)
    for build in (idm.pair_graph, idm.entity_graph):
        graph = build(w, u, values=GENDER)
        state = graph.state(idm.Partition([0, 0, 1]), gender=["female", "male"])
        expected = w[0, 1] + u["gender"][[0, 1, 2], [1, 1, 0]].sum()
        assert graph.explain(state)["log_potential"].sum() == pytest.approx(expected)
        assert graph.log_score(state) == pytest.approx(expected)


def test_graphs_are_values():
    w = weights(3, 0)
    graph, together = idm.pair_graph(w, evidence(3, 0)), idm.Partition([0, 0, 0])
    before, score = graph.counts(), graph.without("gender").log_score(together)
    graph.without("transitivity")
    graph.with_template(idm.Template("more", ["same[0,1]"], [0, 1]))
    graph.condition(together=[(0, 1)])
    w[:] = 0
    assert graph.counts() == before
    assert graph.without("gender").log_score(together) == score != 0
    assert "transitivity" in graph.templates
    assert "transitivity" not in graph.without("transitivity").templates


def test_an_infinite_weight_forces_a_link_as_a_table():
    (factor,) = idm.pair_graph([[0, np.inf], [np.inf, 0]]).hits("pair")
    assert factor.table.tolist() == [-np.inf, 0]


@given(st.lists(st.integers(0, 3), max_size=9))
def test_pair_nodes_are_numbered_one_to_one(component):
    same = idm.Partition(component).matrix()
    variables = idm.pair_graph(csr_array(same * 1.0)).variables
    expected = {f"same[{i},{j}]" for i, j in np.argwhere(np.triu(same, 1))}
    assert {v.name for v in variables} == expected
    assert [variables.get_number(v.name) for v in variables] == list(range(len(expected)))


def test_a_data_frame_names_the_values():
    u = pd.DataFrame(np.zeros((2, 2)), columns=["male", "female"])
    graph = idm.pair_graph([[0, 9], [9, 0]], {"gender": u}).condition(
        observed={"gender[1]": "female"}
    )
    assert idm.infer(graph, "exact").entities["gender"].tolist() == ["female"]


@pytest.mark.parametrize("form", [np.array, csr_array])
@pytest.mark.parametrize(
    "w, cause",
    [
        ([[0, np.nan], [np.nan, 0]], "NaN"),
        ([[0, 1, 2], [1, 0, 3]], "square"),
        ([[0, 1], [2, 0]], "symmetric"),
    ],
)
def test_bad_weights_are_refused(form, w, cause):
    with pytest.raises(ValueError, match=cause):
        idm.pair_graph(form(w))


@pytest.mark.parametrize(
    "scopes, table, cause",
    [
        (["same[0,7]"], [0, 1], "no variable"),
        (["same[0,1]"], [0, 1, 2], "shape"),
        ([("same[0,1]", "same[1,0]")], np.eye(2), "twice"),
        (["same[0,1]"], [0, np.nan], "NaN"),
        (["same[0,1]"], [0, np.inf], "-inf"),
    ],
)
def test_bad_templates_are_refused(scopes, table, cause):
    with pytest.raises(ValueError, match=cause):
        idm.pair_graph(np.zeros((3, 3))).with_template(idm.Template("mine", scopes, table))


@pytest.mark.parametrize("build", [idm.pair_graph, idm.entity_graph])
@pytest.mark.parametrize(
    "evidence_given, message",
    [
        ({"together": [(0, 1), (1, 2)], "apart": [(2, 0)]}, "'Ann'.*'Cy'.*0 - 1 - 2"),
        ({"together": [(0, 1)], "apart": [(1, 0)]}, "'Ann'.*'Bo'.*both"),
        ({"apart": [(1, 1)]}, "'Bo'.*itself"),
        ({"together": [(0, 3)]}, "below 3"),
        ({"observed": {"gender[1]": "other"}}, "male.*female"),
        (
            {"together": [(0, 2)], "observed": {"gender[0]": "female", "gender[2]": "male"}},
            "'Ann'.*'Cy'.*gender",
        ),
    ],
)
def test_a_contradiction_names_the_mentions(build, evidence_given, message):
    graph = build(np.zeros((3, 3)), evidence(3, 0), values=GENDER, mentions=["Ann", "Bo", "Cy"])
    with pytest.raises(ValueError, match=message):
        graph.condition(**evidence_given)


@pytest.mark.parametrize("value", [True, False, np.True_])
def test_a_boolean_is_not_an_index_of_a_state(value):
    graph = idm.FactorGraph({"b": ["True", "False"], "c": 2, "d": [True, False]})
    with pytest.raises(ValueError, match=r"only \['True', 'False'\]"):
        graph.condition(observed={"b": value})
    state = idm.infer(graph.condition(observed={"c": value, "d": value}), "exact").state
    assert state["c"] == state["d"] == value


def test_templates_share_a_mapping_of_weights_that_needs_no_merging():
    first, second = {"a": 1.0}, {"a": 2.0, "b": 3.0}
    template = idm.Template("a", [["x"]], [0, 1]).with_weights(first)
    assert template.with_weights({}).weights is first
    assert template.with_weights(second).weights is second
    assert template.with_weights({"b": 3.0}).weights == {"a": 1.0, "b": 3.0}
