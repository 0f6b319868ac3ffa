import numpy as np
import pytest
from truth import Truth, zoo

import idmodels as idm

GRAPHS = {name: graph for name, graph in zoo().items() if "gender[0]" in graph.nodes}


def question(y):
    return y["gender[0]"] != y["gender[3]"] or (y["same[1,2]"] and y["gender[1]"] == 1)


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("method", ["exact", "mcmc"])
@pytest.mark.slow
def test_a_question_can_ask_about_attributes_and_the_partition(name, method):
    true = Truth(GRAPHS[name])
    answers = [question(seen | {"same[1,2]": y.together(1, 2)}) for y, seen, _ in true.rows]
    found = idm.infer(GRAPHS[name], method).probability(question)
    assert found == pytest.approx(true.p @ answers, abs=1e-9 if method == "exact" else 0.03)


@pytest.mark.parametrize("method", ["exact", "mcmc"])
def test_a_question_of_a_graph_without_mentions(method):
    table = np.log([[1, 2], [3, 4]])
    graph = idm.FactorGraph({"a": ["x", "y"], "b": 2}, [idm.Template("t", [("a", "b")], table)])
    posterior = idm.infer(graph, method)
    assert posterior.probability(lambda s: s["a"] == "y" or s["b"]) == pytest.approx(0.9, abs=0.02)
    with pytest.raises(ValueError, match="no variable 'c'"):
        posterior.probability(lambda s: s["c"])


@pytest.mark.parametrize("name", ["model 1, in full", "model 2, soft", "model 1, own templates"])
def test_samples_go_to_arviz(name):
    arviz = pytest.importorskip("arviz")
    posterior, exact = (idm.infer(GRAPHS[name], method) for method in ("mcmc", "exact"))
    data = posterior.to_arviz()
    assert (
        data.posterior["entities"].shape == data.sample_stats["lp"].shape == posterior.scores.shape
    )
    same = data.posterior["same"].sel(pair="0,2").values
    assert same.mean() == pytest.approx(exact.pair_probabilities[0, 2], abs=0.03)
    genders = [data.posterior[f"gender[{i}]"].values for i in (0, 2)]
    assert genders[0].mean() == pytest.approx(exact.marginals["gender[0]"][1], abs=0.03)
    alike = exact.probability(lambda y: y["gender[0]"] == y["gender[2]"])
    assert (genders[0] == genders[1]).mean() == pytest.approx(alike, abs=0.03)
    assert float(arviz.rhat(data)["entities"]) < 1.01


def test_a_run_without_a_trace_says_how_to_get_one():
    with pytest.raises(ValueError, match="trace=True"):
        idm.infer(GRAPHS["model 1"], "search").trace.save_html("steps.html")
