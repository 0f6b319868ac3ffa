"""Parameters inferred by the sampler, against enumeration over a grid of their values."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy import stats

import idmodels as idm

DOC = idm.Document.from_items([[0.1, 0.3], [0.9, -0.4], [2.5, 2.0], [1.7, 0.8], [-1.0, 0.2]])
STRENGTH = idm.Parameter("strength", [0.2, 1, 3])
SIDE = idm.attribute("side", ["left", "right"])


@idm.on_pairs(STRENGTH)
def attraction(a, b, strength):
    return 1 - strength * abs(a.item[0] - b.item[0]) / 3


@idm.on_entities(STRENGTH)
def spread(entity, strength):
    return -strength * np.ptp([mention.item[0] for mention in entity.mentions])


@idm.on_partition(STRENGTH, weight=1, learn=False)
def penalize_entity_count(sizes, strength):
    return -(len(sizes) ** 2) / strength / 4


@idm.on_mentions(SIDE, STRENGTH)
def lies_on_side(mention, side, strength):
    return -strength * ((mention.item[0] > 0.5) != (side == "right"))


@idm.on_variables(lambda doc: [("same[0,1]", "same[2,3]")], STRENGTH)
def both_pairs(first, second, strength):
    return (strength - 1) * first * second


def enumerate_grid(graph, grids):
    """Return the values, the exact posterior at each, and each one's probability."""
    values = [dict(zip(grids, row, strict=True)) for row in product(*grids.values())]
    posteriors = [idm.infer(graph.with_parameters(each), "exact") for each in values]
    weights = np.exp([posterior.log_z for posterior in posteriors])
    return values, posteriors, weights / weights.sum()


def assert_matches_grid(model, grids):
    posterior = model.infer(DOC)
    values, exact, p = enumerate_grid(posterior.graph, grids)
    assert posterior.diagnostics["converged"]
    expected = np.tensordot(p, [each.pair_probabilities for each in exact], 1)
    assert posterior.pair_probabilities == pytest.approx(
        expected, abs=4 * posterior.diagnostics["error"]
    )
    for name, samples in posterior.parameter_samples.items():
        facts = posterior.diagnostics["parameters"][name]
        mean = p @ [each[name] for each in values]
        assert abs(samples.mean() - mean) < 4.5 * facts["std"] / facts["ess"] ** 0.5
    return posterior, exact, p


def list_quantiles(parameter, count=25):
    return parameter.prior.ppf((np.arange(count) + 0.5) / count)


def test_continuous_parameters_of_a_prior_and_an_emission():
    concentration = idm.Parameter("concentration", stats.gamma(2))
    noise_std = idm.Parameter("noise_std", stats.lognorm(0.5))
    model = idm.Model(
        templates=[idm.chinese_restaurant(concentration), idm.GaussianEmission(2, noise_std)]
    )
    grids = {x.name: list_quantiles(x) for x in (concentration, noise_std)}
    posterior = assert_matches_grid(model, grids)[0]
    assert pickle.loads(pickle.dumps(model)).predict(DOC) == posterior.partition


@pytest.mark.parametrize(
    "template",
    [
        idm.PitmanYorPrior(STRENGTH, 0.3),
        idm.poisson_sizes(2, STRENGTH),
        idm.GaussianEmission(STRENGTH, 0.5, "x"),
        idm.size_prior(lambda size, strength: -size * np.log(strength) / 9, "size", STRENGTH),
        attraction,
        spread,
        penalize_entity_count,
        both_pairs,
    ],
    ids=repr,
)
def test_a_parameter_can_be_an_argument_of_each_template(template):
    model = idm.Model(templates=[template, idm.GaussianEmission(2, 1)])
    assert_matches_grid(model, {"strength": STRENGTH.prior_values})


def test_an_attribute_is_averaged_over_the_parameters():
    model = idm.Model(templates=[lies_on_side])
    posterior, exact, p = assert_matches_grid(model, {"strength": STRENGTH.prior_values})
    expected = p @ [each.marginals["side[4]"][0] for each in exact]
    assert posterior.marginals["side[4]"][0] == pytest.approx(expected, abs=0.03)
    assert posterior.probability(lambda y: y["side[4]"] == "left") == pytest.approx(
        expected, abs=0.03
    )


def test_a_distortion_has_its_posterior():
    distortion = idm.Parameter("distortion", stats.beta(1, 3))
    doc = idm.Document.from_items([{"name": name} for name in "aaabbc"])
    model = idm.Model(
        templates=[idm.chinese_restaurant(0.2), idm.HitMissEmission("name", distortion)]
    )
    values, _, p = enumerate_grid(model.graph(doc), {"distortion": list_quantiles(distortion, 200)})
    expected = p @ [each["distortion"] for each in values]
    assert model.infer(doc).parameter_samples["distortion"].mean() == pytest.approx(
        expected, abs=0.03
    )


def test_a_value_far_in_the_priors_tail_is_reached():
    doc = idm.Document.from_items(np.random.default_rng(0).normal(0, 300, (200, 2)))
    noise_std = idm.Parameter("noise_std", stats.lognorm(0.5))
    model = idm.Model(templates=[idm.chinese_restaurant(1), idm.GaussianEmission(1, noise_std)])
    samples = model.infer(doc, "mcmc", samples=100, chains=1).parameter_samples["noise_std"]
    assert np.median(samples) == pytest.approx(300, rel=0.15)


@pytest.mark.parametrize("method", ["exact", "bp", "meanfield", "smc", "search", "ilp"])
def test_other_engines_refuse_a_parameter_by_name(method):
    with pytest.raises(idm.UnsupportedGraphError, match=f"{method}.*strength"):
        idm.Model(templates=[spread]).infer(DOC, method)


def test_a_model_of_pair_nodes_samples_its_parameter():
    graph = idm.pair_graph(np.zeros((5, 5))).attach_document(DOC, "abcde").with_template(attraction)
    p = enumerate_grid(graph, {"strength": STRENGTH.prior_values})[2]
    samples = idm.infer(graph).parameter_samples["strength"]
    assert (samples == 0.2).mean() == pytest.approx(p[0], abs=0.05)


def test_two_parameters_cannot_share_a_name():
    templates = [idm.chinese_restaurant(idm.Parameter("strength", [1, 2])), spread]
    with pytest.raises(ValueError, match="both called 'strength'"):
        idm.Model(templates=templates).infer(DOC)


def test_the_draws_go_to_arviz_and_do_not_depend_on_a_trace():
    pytest.importorskip("arviz")
    model = idm.Model(templates=[idm.chinese_restaurant(STRENGTH)])
    plain, traced = (model.infer(DOC, "mcmc", samples=80, trace=t) for t in (False, True))
    exported = traced.to_arviz().posterior["strength"].to_numpy()
    assert exported.shape == (8, 10)
    assert exported.ravel().tolist() == plain.parameter_samples["strength"].tolist()
