import numpy as np
import pytest

import idmodels as idm

NETWORK = """MARKOV
3
2 3 2
2
1 0
2 1 0

2
 1 3
6
 1 2
 0 4
 5 1e-07
"""


def write_files(directory, network=NETWORK, evidence="0", encoding="utf-8"):
    paths = directory / "a.uai", directory / "a.uai.evid"
    for path, text in zip(paths, (network, evidence), strict=True):
        path.write_bytes(text.encode(encoding))
    return paths


@pytest.mark.parametrize(
    "network, encoding",
    [
        (NETWORK, "utf-8"),
        (NETWORK.replace("\n", "\r\n"), "utf-8-sig"),
        (NETWORK.replace("\n", "\t").replace("MARKOV", "BAYES"), "utf-8"),
    ],
)
def test_the_last_variable_of_a_table_is_fastest(tmp_path, network, encoding):
    posterior = idm.infer(idm.FactorGraph.from_uai(*write_files(tmp_path, network, "0", encoding)))
    weights = np.array([1 + 6, 12, 5 + 3e-7])
    np.testing.assert_allclose(posterior.marginals["1"], weights / weights.sum())
    assert posterior.log_z == pytest.approx(np.log(2 * weights.sum()))


@pytest.mark.parametrize("evidence", ["1 0 1", "1\n1 0 1\n"])
def test_evidence_conditions_the_network(tmp_path, evidence):
    posterior = idm.infer(idm.FactorGraph.from_uai(*write_files(tmp_path, evidence=evidence)))
    np.testing.assert_allclose(posterior.marginals["1"], [1 / 3, 2 / 3, 0], atol=1e-7)


@pytest.mark.parametrize(
    "network, evidence, cause",
    [
        ("", "0", "ends early"),
        (NETWORK[:-8], "0", "ends early"),
        (NETWORK.replace("MARKOV", "network"), "0", "not MARKOV or BAYES"),
        (NETWORK.replace("2 1 0", "2 1 7"), "0", "no variable '7'"),
        (NETWORK.replace("0 4", "0 -4"), "0", "6 numbers of 0 or more"),
        (NETWORK + "9", "0", "follows the last table"),
        (NETWORK, "2 0 1", "that many pairs"),
        (NETWORK, "1 5 1", "no variable '5'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, network, evidence, cause):
    with pytest.raises(ValueError, match=cause):
        idm.FactorGraph.from_uai(*write_files(tmp_path, network, evidence))


def read_shared_network(public_data, name):
    path = public_data / "networks" / f"{name}.uai"
    return idm.FactorGraph.from_uai(path, f"{path}.evid")


@pytest.mark.parametrize("name", ["Grids_11", "Pedigree_11", "Promedus_11"])
def test_the_default_solves_competition_networks_exactly(public_data, name):
    """A marginal is the ratio of two partition functions, which have different orders."""
    graph = read_shared_network(public_data, name)
    posterior = idm.infer(graph)
    assert posterior.method == "exact"
    variable = min(posterior.marginals, key=lambda v: posterior.marginals[v].max())
    given = idm.infer(graph.condition(observed={variable: 0}))
    assert posterior.marginals[variable][0] == pytest.approx(np.exp(given.log_z - posterior.log_z))


@pytest.mark.filterwarnings("ignore::idmodels.ConvergenceWarning")
def test_the_sampler_does_not_call_possible_evidence_impossible(public_data):
    graph = read_shared_network(public_data, "Pedigree_11")
    try:
        state = idm.infer(graph, "mcmc", budget=2_000_000).state
    except idm.graph.InfeasibleError as error:
        assert "found no feasible state" in str(error) and "impossible" not in str(error)
    else:
        assert graph.log_score(state) > -np.inf
