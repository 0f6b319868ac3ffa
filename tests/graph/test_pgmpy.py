from itertools import pairwise, repeat
from math import factorial

import numpy as np
import pytest
from pgmpy.factors import factor_product
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork, DynamicBayesianNetwork
from truth import zoo

import idmodels as idm


@pytest.mark.parametrize("name", [name for name in zoo() if not name.startswith("model 1")])
def test_models_2_and_3_equal_their_exports(name):
    graph = zoo()[name]
    network, exact = graph.to_pgmpy(), idm.infer(graph, "exact")
    assert network.check_model()
    elimination = VariableElimination(network.to_markov_model())
    for variable in graph.variables:
        values = elimination.query([variable.name], show_progress=False).values
        assert np.log(values.sum()) == pytest.approx(exact.log_z)
        np.testing.assert_allclose(values / values.sum(), exact.marginals[variable.name], atol=1e-9)


@pytest.mark.parametrize("name", [name for name in zoo() if name.startswith("model 1")])
def test_model_1_equals_its_exports_with_no_entity_empty(name):
    graph = zoo()[name]
    exact, labels = idm.infer(graph, "exact"), [f"entity[{i}]" for i in range(4)]
    for m in range(1, 5):
        joint = factor_product(*graph.to_pgmpy(m).factors)
        table = joint.marginalize(set(joint.variables) - set(labels), inplace=False).values
        z = sum(table[state] for state in np.ndindex(table.shape) if len(set(state)) == m)
        assert z / factorial(m) == pytest.approx(
            np.exp(exact.log_z) * exact.entity_counts[m], rel=1e-9, abs=1e-12
        )


def test_equal_factors_and_huge_weights_survive_export():
    bonus = idm.Template("bonus", ["same[0,1]"], [0, 500])
    network = idm.pair_graph(np.zeros((2, 2))).with_template(bonus).with_template(bonus).to_pgmpy()
    assert np.log(network.get_partition_function()) + network.log_scale == pytest.approx(1000)


@pytest.mark.parametrize("method", ["exact", "bp"])
def test_a_bayesian_network(method):
    network = DiscreteBayesianNetwork([("rain", "wet"), ("hose", "wet")])
    states = {"rain": ["no", "yes"], "hose": ["off", "on"], "wet": ["dry", "wet"]}
    wet = [[0.99, 0.2, 0.1, 0.01], [0.01, 0.8, 0.9, 0.99]]
    network.add_cpds(
        TabularCPD("rain", 2, [[0.7], [0.3]], state_names=states),
        TabularCPD("hose", 2, [[0.6], [0.4]], state_names=states),
        TabularCPD("wet", 2, wet, ["rain", "hose"], [2, 2], state_names=states),
    )
    expected = VariableElimination(network).query(["rain"], {"wet": "wet"}, show_progress=False)
    graph = idm.FactorGraph.from_pgmpy(network).condition(observed={"wet": "wet"})
    np.testing.assert_allclose(idm.infer(graph, method).marginals["rain"], expected.values)


def test_states_are_matched_by_name_whatever_their_order():
    network = DiscreteMarkovNetwork([("a", "b")])
    network.add_factors(
        DiscreteFactor(["a", "b"], [2, 2], [1, 1, 2, 2], {"a": ["x", "y"], "b": [0, 1]}),
        DiscreteFactor(["a"], [2], [5, 1], {"a": ["y", "x"]}),
    )
    posterior = idm.infer(idm.FactorGraph.from_pgmpy(network), "bp")
    np.testing.assert_allclose(posterior.marginals["a"], [1 / 11, 10 / 11])


def create_chain(length):
    rng, names = np.random.default_rng(0), [f"v{k}" for k in range(length)]
    network = DiscreteMarkovNetwork(pairwise(names))
    tables = rng.uniform(0.5, 1.5, (length - 1, 2, 2))
    network.add_factors(*map(DiscreteFactor, pairwise(names), repeat([2, 2]), tables))
    return network, np.log(np.linalg.multi_dot(tables).sum())


@pytest.mark.parametrize("form", ["copy", "to_factor_graph", "to_junction_tree"])
def test_every_form_of_a_markov_network(form):
    network, log_z = create_chain(4)
    graph = idm.FactorGraph.from_pgmpy(getattr(network, form)())
    assert idm.infer(graph, "exact").log_z == pytest.approx(log_z)


def test_many_factors_share_a_template():
    network, log_z = create_chain(400)
    graph = idm.FactorGraph.from_pgmpy(network)
    assert list(graph.counts().values()) == [399]
    assert idm.infer(graph, "bp").log_z == pytest.approx(log_z)


def test_a_variable_in_no_factor_is_refused():
    network = create_chain(3)[0]
    network.add_node(("lone", 1))
    with pytest.raises(ValueError, match=r"lone.* is in no factor"):
        idm.FactorGraph.from_pgmpy(network)


def test_a_dynamic_network_gives_its_two_slices():
    network = DynamicBayesianNetwork([(("rain", 0), ("wet", 0)), (("rain", 0), ("rain", 1))])
    network.add_cpds(
        TabularCPD(("rain", 0), 2, [[0.5], [0.5]]),
        TabularCPD(("wet", 0), 2, [[0.9, 0.2], [0.1, 0.8]], [("rain", 0)], [2]),
        TabularCPD(("rain", 1), 2, [[0.7, 0.1], [0.3, 0.9]], [("rain", 0)], [2]),
    )
    with pytest.raises(ValueError, match=r"\('wet', 1\) has no CPD; initialize"):
        idm.FactorGraph.from_pgmpy(network)
    network.initialize_initial_state()
    wet = idm.infer(idm.FactorGraph.from_pgmpy(network), "exact").marginals["('wet', 1)"]
    assert wet[1] == pytest.approx(0.4 * 0.1 + 0.6 * 0.8)


def test_a_bayesian_network_needs_each_cpd_with_the_right_parents():
    network = DiscreteBayesianNetwork([("rain", "wet")])
    network.add_cpds(TabularCPD("wet", 2, [[0.9, 0.2], [0.1, 0.8]], ["rain"], [2]))
    with pytest.raises(ValueError, match="rain has no CPD"):
        idm.FactorGraph.from_pgmpy(network)
    network.add_cpds(TabularCPD("rain", 2, [[0.7], [0.3]]), TabularCPD("wet", 2, [[0.5], [0.5]]))
    with pytest.raises(ValueError, match=r"its parents are \['rain'\]"):
        idm.FactorGraph.from_pgmpy(network)


@pytest.mark.parametrize("name", ["model 3", "model 2", "model 3, own template"])
def test_a_graph_of_partitions_comes_back_as_one(name):
    graph = zoo()[name]
    back = idm.FactorGraph.from_pgmpy(graph.to_pgmpy())
    found, expected = idm.infer(back, "exact"), idm.infer(graph, "exact")
    assert back.is_partition and found.partition == expected.partition
    assert found.log_z == pytest.approx(expected.log_z)
    for method in ("exact", "bp"):
        p = idm.infer(back, method).pair_probabilities
        np.testing.assert_allclose(p, idm.infer(graph, method).pair_probabilities, atol=1e-4)
