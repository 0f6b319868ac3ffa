"""Variables, clique templates and factor graphs."""

from idmodels.graph.antecedents import Antecedents
from idmodels.graph.attribute_templates import Agreement, OnMentions, OnPairsGiven, Side
from idmodels.graph.builders import Entities, Pairs, entity_graph, pair_graph
from idmodels.graph.declarations import Declaration
from idmodels.graph.emissions import GaussianEmission, HitMissEmission
from idmodels.graph.entities import EntityGraph
from idmodels.graph.entity_templates import EntityFunction, EntityTemplate, OnEntities
from idmodels.graph.errors import InfeasibleError, UnsupportedGraphError
from idmodels.graph.factor_graph import FactorGraph
from idmodels.graph.language import (
    attribute,
    on_counts,
    on_entities,
    on_mentions,
    on_pairs,
    on_partition,
    on_variables,
)
from idmodels.graph.loglinear import LogLinear
from idmodels.graph.pair_templates import OnPairs, Transitivity
from idmodels.graph.parameters import Parameter
from idmodels.graph.size_priors import (
    PitmanYorPrior,
    chinese_restaurant,
    largest_entity,
    poisson_sizes,
    size_prior,
)
from idmodels.graph.templates import Factor, Hits, Template
from idmodels.graph.variables import Attribute, Variable, Variables

__all__ = [
    "Agreement", "Antecedents", "Attribute", "Declaration", "Entities", "EntityFunction",
    "EntityGraph", "EntityTemplate", "Factor", "FactorGraph", "GaussianEmission", "HitMissEmission",
    "Hits", "InfeasibleError", "LogLinear", "OnEntities", "OnMentions", "OnPairs", "OnPairsGiven",
    "Pairs", "Parameter", "PitmanYorPrior", "Side", "Template", "Transitivity",
    "UnsupportedGraphError", "Variable", "Variables", "attribute", "chinese_restaurant",
    "entity_graph", "largest_entity", "on_counts", "on_entities", "on_mentions", "on_pairs",
    "on_partition", "on_variables", "pair_graph", "poisson_sizes", "size_prior",
]  # fmt: skip
