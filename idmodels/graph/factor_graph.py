"""The factor graph: variables, clique templates, and their hits."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from idmodels._display import Showable
from idmodels._names import create_name_error
from idmodels.graph import constraints, pgmpy_bridge, uai
from idmodels.graph.antecedents import Antecedents
from idmodels.graph.attribute_templates import Agreement
from idmodels.graph.entity_templates import OnEntities
from idmodels.graph.errors import UnsupportedGraphError
from idmodels.graph.loglinear import validate_weights
from idmodels.graph.pair_templates import OnPairs, Transitivity
from idmodels.graph.parameters import Parameter, list_parameters
from idmodels.graph.partition_templates import OnPartition
from idmodels.graph.templates import Factor, Hits, Template, Templates
from idmodels.graph.variables import Attribute, Floats, Ints, PairNodes, Variable, Variables
from idmodels.partition import Partition, renumber_labels

if TYPE_CHECKING:
    import pandas as pd

State = Mapping[str, Hashable]


class FactorGraph(Showable):
    """A distribution written as ``P(state) = exp(sum of its factors' log-potentials) / Z``.

    A graph is a value: every method that changes something returns a new graph. Build one with
    `pair_graph`, `entity_graph`, `from_pgmpy` or a model's ``graph``, or by hand.

    Parameters
    ----------
    variables
        For each name, its states or how many it has.
    templates
        Its factors.
    mentions
        What to call each mention in figures and messages.

    Attributes
    ----------
    nodes
        The variables that templates are written over. Except in Model 1, these are `variables`.
    document
        The document that a model built the graph from, or None.

    Examples
    --------
    >>> from idmodels import FactorGraph
    >>> from idmodels import Template
    >>> alike = Template("alike", [("a", "b"), ("b", "c")], [[1, 0], [0, 1]])
    >>> chain = FactorGraph({"a": 2, "b": 2, "c": 2}, [alike])
    >>> list(chain.hits("alike"))
    [alike(a, b), alike(b, c)]
    >>> chain.log_score({"a": 0, "b": 0, "c": 1})
    1.0
    """

    document: Any = None
    has_entities = False

    def __init__(
        self,
        variables: Variables | Mapping[str, int | Sequence[Hashable]],
        templates: Iterable[Template] = (),
        mentions: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(variables, Variables):
            variables = Variables(others=[_create_variable(*item) for item in variables.items()])
        self.mentions: Sequence[str] | None
        self.nodes = variables
        self.n = variables.n
        self.mentions = None if mentions is None else [str(name) for name in mentions]
        if mentions is not None and len(mentions) != self.n:
            raise ValueError(f"{len(mentions)} names were given for {self.n} mentions")
        self.templates = Templates(map(self._validate_template, templates))

    @property
    def variables(self) -> Variables:
        """The graph's variables."""
        return self.nodes

    @property
    def is_partition(self) -> bool:
        """True if every possible state is a partition of the mentions, each counted once."""
        return any(isinstance(template, Transitivity) for template in self.templates)

    @property
    def w(self) -> Floats:
        """The n by n pair weights, with -inf between candidate components."""
        component = self.nodes.pairs.component
        w = np.where(component[:, None] == component, 0.0, -np.inf)
        on_pairs = (t for t in self.templates if isinstance(t, OnPairs))
        return sum((t.build_matrix(self.nodes.pairs).toarray() for t in on_pairs), start=w)

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each feature of its templates, by name."""
        return {
            name: template.get_weight(name)
            for template in self.templates
            for name in template.defaults
        }

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The unknown numbers of its templates, by name."""
        return list_parameters(x for template in self.templates for x in template.arguments)

    def check_fixed(self, operation: str) -> None:
        """Raise UnsupportedGraphError if it has `parameters`, which `operation` cannot infer."""
        if names := [*self.parameters]:
            raise UnsupportedGraphError(
                f'{operation} cannot infer the parameters {names}: only infer with "mcmc" can. '
                "Give numbers in their place, or fix them by graph.with_parameters"
            )

    def format_mention(self, i: int) -> str:
        """How messages refer to a mention."""
        return f"mention {i}" + (f" ({self.mentions[i]!r})" if self.mentions is not None else "")

    def unroll_hits(self, template: Template) -> Iterator[Hits]:
        """A template's hits as arrays over `variables`: the form that engines read."""
        return template.unroll_hits(self.nodes)

    def hits(self, template: str | None = None) -> Iterator[Factor]:
        """Iterate over the factors of one template, or of all.

        Parameters
        ----------
        template
            A template's name.

        Returns
        -------
        iterator of Factor
            Each has its variables and its table.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> len([*idm.pair_graph(np.zeros((4, 4))).hits("transitivity")])
        4
        """
        for chosen in self.templates if template is None else self._find_templates(template):
            yield from self.iter_factors(chosen)

    def iter_factors(self, template: Template) -> Iterator[Factor]:
        """A template's hits, one by one."""
        for hits in self.unroll_hits(template):
            for scope, which in zip(hits.scopes, hits.which, strict=True):
                variables = tuple(self.variables[number] for number in scope)
                yield Factor(template.name, variables, hits.tables[which])

    def counts(self) -> dict[str, int]:
        """Count the hits of each template.

        Returns
        -------
        dict
            From a template's name to its number of factors.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> idm.pair_graph(np.zeros((4, 4))).counts()
        {'pair': 6, 'transitivity': 4}
        """
        counts = dict.fromkeys((template.name for template in self.templates), 0)
        for template in self.templates:
            counts[template.name] += template.count_hits(self.nodes)
        return counts

    def state(self, partition: Partition, **attributes: Sequence[Hashable]) -> dict[str, Hashable]:
        """Return the state of the variables that encodes a partition.

        Parameters
        ----------
        partition
            The entities.
        attributes
            For each attribute, its value in each entity.

        Returns
        -------
        dict
            A value for each variable, by name.

        Examples
        --------
        >>> import numpy as np
        >>> import idmodels as idm
        >>> idm.pair_graph(np.zeros((3, 3))).state(idm.Partition([0, 0, 1]))
        {'same[0,1]': 1, 'same[0,2]': 0, 'same[1,2]': 0}
        """
        self.check_partition(partition)
        first, second = self.nodes.pairs.get_mentions(np.arange(len(self.nodes.pairs)))
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        state: dict[str, Hashable] = {
            f"same[{i},{j}]": int(partition.together(i, j)) for i, j in pairs
        }
        for name, values in attributes.items():
            for i in self.nodes.get_attribute(name).carriers:
                state[f"{name}[{i}]"] = values[partition.labels[i]]
        return state

    def log_score(self, state: State | Partition) -> float:
        """Return the sum of all factors' log-potentials at a state.

        Parameters
        ----------
        state
            A value for each variable by name, or a `Partition` if that determines them all.

        Returns
        -------
        float
            The unnormalised log-probability.

        Examples
        --------
        >>> import idmodels as idm
        >>> idm.pair_graph([[0, 2], [2, 0]]).log_score(idm.Partition([0, 0]))
        2.0
        """
        self.check_fixed("log_score")
        return float(sum(scores.sum() for _, _, scores in self._score_hits(state)))

    def explain(self, state: State | Partition) -> "pd.DataFrame":
        """Return a state's score, factor by factor.

        Parameters
        ----------
        state
            A value for each variable by name, or a `Partition` if that determines them all.

        Returns
        -------
        DataFrame
            One row for each factor.

        Examples
        --------
        >>> import idmodels as idm
        >>> len(idm.pair_graph([[0, 2], [2, 0]]).explain(idm.Partition([0, 0])))
        1
        """
        import pandas as pd

        self.check_fixed("explain")
        rows = [
            (template.name, hit, score)
            for template, hits, scores in self._score_hits(state)
            for hit, score in zip(hits, scores.tolist(), strict=True)
        ]
        return pd.DataFrame(rows, columns=["template", "hit", "log_potential"])

    def with_template(self, template: Any) -> Self:
        """Return the graph with one more template.

        Parameters
        ----------
        template
            A `Template`, or a declared function.

        Returns
        -------
        FactorGraph
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> linked = idm.Template("linked", [["same[0,1]"]], [0, 3])
        >>> idm.pair_graph(np.zeros((2, 2))).with_template(linked).log_score(idm.Partition([0, 0]))
        3.0
        """
        if hasattr(template, "attach_to"):
            return template.attach_to(self)
        return self._replace(
            templates=Templates([*self.templates, self._validate_template(template)])
        )

    def with_templates_replaced(self, templates: Iterable[Template]) -> Self:
        """The same variables, with these templates instead of its own."""
        return self._replace(templates=Templates(map(self._validate_template, templates)))

    def map_templates(self, change: Callable[[Template], Template]) -> Self:
        """The graph with each template changed."""
        return self._replace(templates=Templates(map(change, self.templates)))

    def with_weights(self, weights: Mapping[str, float]) -> Self:
        """Return the graph with some of its weights changed.

        Parameters
        ----------
        weights
            New values by name.

        Returns
        -------
        FactorGraph
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> graph = idm.FactorGraph({"a": 2}, [idm.Template("on", [["a"]], [0, 1])])
        >>> graph.with_weights({"on": 4}).log_score({"a": 1})
        4.0
        """
        weights = validate_weights(weights)
        for name in weights.keys() - self.weights.keys():
            if not any(template.has_weight(name) for template in self.templates):
                raise create_name_error("weight", name, self.weights)
        return self.map_templates(lambda template: template.with_weights(weights))

    def with_parameters(self, values: Mapping[str, float]) -> Self:
        """Return the graph with some of its parameters fixed.

        Parameters
        ----------
        values
            A number for each, by name.

        Returns
        -------
        FactorGraph
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> prior = idm.chinese_restaurant(idm.Parameter("alpha", [1, 2]))
        >>> graph = idm.entity_graph(np.zeros((2, 2))).with_template(prior)
        >>> len(graph.parameters), len(graph.with_parameters({"alpha": 1}).parameters)
        (1, 0)
        """
        for name in values.keys() - self.parameters.keys():
            raise create_name_error("parameter", name, self.parameters)
        return self.map_templates(lambda t: t.with_parameters(values) if t.parameters else t)

    def with_attribute(self, attribute: Attribute) -> Self:
        """The graph with an attribute, if it lacks it. An entity's mentions share its value."""
        nodes = self.nodes
        for known in (a for a in nodes.attributes if a.name == attribute.name):
            if known.values != attribute.values:
                raise ValueError(f"attribute {known.name!r} already has the values {known.values}")
            return self
        graph = self._with_nodes(
            Variables(nodes.pairs, [*nodes.attributes, attribute], nodes.others)
        )
        return graph._replace(
            templates=Templates([*self.templates, *self._create_implied_templates(attribute)])
        )

    def with_components(self, component: Ints) -> Self:
        """The graph in which only mentions of the same `component` can corefer."""
        pairs = PairNodes(renumber_labels(component))
        return self._with_nodes(Variables(pairs, self.nodes.attributes, self.nodes.others))

    def restrict(self, mentions: Iterable[int]) -> Self:
        """The graph of some mentions alone, in their order. It keeps numbers, not features."""
        nodes, kept = self.nodes, np.unique(np.fromiter(mentions, dtype=np.int64))
        for i in kept[(kept < 0) | (kept >= self.n)]:
            raise ValueError(f"there is no mention {i}: the graph has 0 to {self.n - 1}")
        attributes = [attribute.restrict(kept) for attribute in nodes.attributes]
        graph = self._replace(n=len(kept), document=None)._with_nodes(Variables(None, attributes))
        return graph.with_components(nodes.pairs.component[kept])._replace(
            mentions=self.mentions and [self.mentions[i] for i in kept.tolist()],
            templates=Templates(template.restrict(nodes, kept) for template in self.templates),
        )

    def without(self, *names: str) -> Self:
        """Return the graph without some templates or attributes.

        Parameters
        ----------
        names
            Each is a template ("gender evidence"), a kind of template ("agreement"), or an
            attribute ("gender"), which takes its nodes and the built-in templates on them.

        Returns
        -------
        FactorGraph
            A copy.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> idm.pair_graph(np.zeros((3, 3))).without("transitivity").counts()
        {'pair': 3}
        """
        kept = [a for a in self.nodes.attributes if a.name not in names]
        removed = {a.name for a in self.nodes.attributes} & set(names)
        dropped = [t for name in names if name not in removed for t in self._find_templates(name)]
        dropped += [t for t in self.templates if removed & set(t.attributes)]
        own = tuple(f"{t.name}[" for t in dropped if t.kind == "antecedent")  # its nodes go with it
        others = [variable for variable in self.nodes.others if not variable.name.startswith(own)]
        graph = self._with_nodes(Variables(self.nodes.pairs, kept, others))
        return graph.with_templates_replaced(t for t in self.templates if t not in dropped)

    def condition(
        self,
        together: Iterable[tuple[int, int]] = (),
        apart: Iterable[tuple[int, int]] = (),
        observed: State | None = None,
    ) -> Self:
        """Return the graph given must-links, cannot-links and observed variables.

        Parameters
        ----------
        together, apart
            Pairs of mention indices.
        observed
            The state of some variables, by name.

        Returns
        -------
        FactorGraph
            A copy.

        Examples
        --------
        >>> import numpy as np
        >>> import idmodels as idm
        >>> idm.pair_graph(np.zeros((3, 3))).condition(together=[(0, 1), (1, 2)], apart=[(0, 2)])
        Traceback (most recent call last):
        idmodels.graph.errors.InfeasibleError: mention 0 and mention 2 must be apart, but
        must-links join them: 0 - 1 - 2
        """
        together = [constraints.validate_pair(self, pair, "must-link") for pair in together]
        apart = [constraints.validate_pair(self, pair, "cannot-link") for pair in apart]
        observed = dict(observed or {})
        for name, ends in [(name, self.nodes.find_pruned_pair(str(name))) for name in observed]:
            if ends and Variable(name, (0, 1)).get_state_index(observed.pop(name)):
                together.append(ends)
        component, bridges = constraints.bridge_components(self, together)
        graph = self.with_components(component)._reattach_declarations() if bridges else self
        for old in (t for t in graph.templates if together and isinstance(t, Antecedents)):
            graph = graph._with_options(constraints.bridge_antecedents(old, component, together))
        for template in [*bridges, *constraints.create_clamps(graph, together, apart, observed)]:
            graph = graph.with_template(template)
        constraints.check_evidence(graph)
        return graph

    def attach_document(self, document: Any, mentions: Sequence[str]) -> Self:
        """The graph, with a document for views to show and a name for each mention."""
        return self._replace(document=document, mentions=mentions)

    def to_pgmpy(self) -> Any:
        """An equivalent pgmpy ``FactorGraph``, with factors of one scope multiplied together.

        A table beyond float64's range is scaled down, and the result's ``log_scale`` is what
        to add to its log Z.

        Returns
        -------
        pgmpy.models.FactorGraph
            With the same variable names.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> len(idm.pair_graph(np.zeros((3, 3))).to_pgmpy().get_variable_nodes())
        3
        """
        self.check_fixed("to_pgmpy")
        return pgmpy_bridge.export_graph(self)

    @staticmethod
    def from_pgmpy(network: Any) -> "FactorGraph":
        """Convert a discrete pgmpy model, directed or not.

        Parameters
        ----------
        network
            A Bayesian network, a Markov network or a factor graph.

        Returns
        -------
        FactorGraph
            The same distribution.

        Examples
        --------
        >>> import idmodels as idm
        >>> import numpy as np
        >>> len(idm.FactorGraph.from_pgmpy(idm.pair_graph(np.zeros((3, 3))).to_pgmpy()).variables)
        3
        """
        return FactorGraph(*pgmpy_bridge.import_network(network))

    @staticmethod
    def from_uai(path: str | Path, evidence_path: str | Path | None = None) -> "FactorGraph":
        """Read a network in the format of the UAI competitions.

        Parameters
        ----------
        path, evidence_path
            The network's file, and that of any evidence.

        Returns
        -------
        FactorGraph
            Its variables are named "0", "1" and so on.

        Examples
        --------
        >>> from pathlib import Path
        >>> from idmodels import FactorGraph
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = Path(directory, "coin.uai")
        ...     _ = path.write_text("MARKOV 1 2 1 1 0 2 1 1", encoding="utf-8")
        ...     FactorGraph.from_uai(path).log_score({"0": 1})
        0.0
        """
        graph = FactorGraph(*uai.read_network(path))
        observed = {} if evidence_path is None else uai.read_evidence(evidence_path)
        return graph.condition(observed=observed) if observed else graph

    def check_partition(self, partition: Partition) -> None:
        """Refuse a partition that is not of this graph's mentions, or that crosses components."""
        if len(partition) != self.n:
            raise ValueError(f"the partition has {len(partition)} mentions, the graph {self.n}")
        if self.nodes.pairs.is_crossed_by(np.asarray(partition)):
            raise ValueError("the partition joins mentions of different candidate components")

    def __repr__(self) -> str:
        hits = ", ".join(f"{name}: {count:,}" for name, count in self.counts().items())
        return f"<{type(self).__name__}: {len(self.variables):,} variables; hits of {hits}>"

    def _score_hits(self, state: State | Partition) -> Iterator[tuple[Template, Any, Floats]]:
        """Batches of hits at a state: their template, each in words, and their log-potentials."""
        named = self.state(state) if isinstance(state, Partition) else state
        return self._score_nodes(self._get_state_indices(named, self.nodes))

    def _score_nodes(self, positions: Ints) -> Iterator[tuple[Template, Any, Floats]]:
        def format_assignment(number: int) -> str:
            name, states = self.nodes[number]
            return f"{name}={states[positions[number]]}"

        for template in self.templates:
            for hits in template.unroll_hits(self.nodes):
                words = (", ".join(map(format_assignment, scope)) for scope in hits.scopes)
                yield template, words, hits.score_states(positions)

    @staticmethod
    def _get_state_indices(state: State, variables: Variables) -> Ints:
        for variable in (v for v in variables if v.name not in state):
            raise ValueError(f"the state gives no value for {variable.name}")
        return np.array([v.get_state_index(state[v.name]) for v in variables], dtype=np.int64)

    def _reattach_declarations(self) -> Self:
        """Unroll the declared functions again, on the pairs that have just gained a node."""
        graph = self.with_templates_replaced(t for t in self.templates if not t.declared)
        for declared, old in {t.declared: t for t in self.templates if t.declared}.items():
            found = declared.attach_to(graph).templates[len(graph.templates) :]
            graph = graph.with_templates_replaced(
                [*graph.templates, *(t.with_weights(old.weights) for t in found)]
            )
        return graph

    def _with_options(self, antecedents: Antecedents) -> Self:
        """The graph with other options for its antecedents, and for their nodes if it has them."""
        nodes, named = (
            self.nodes,
            {variable.name: variable for variable in antecedents.create_variables()},
        )
        others = [named.get(variable.name, variable) for variable in nodes.others]
        graph = self._with_nodes(Variables(nodes.pairs, nodes.attributes, others))
        return graph.with_templates_replaced(
            antecedents if t.kind == "antecedent" else t for t in self.templates
        )

    def _find_templates(self, name: str) -> list[Template]:
        named = [t for t in self.templates if t.name == name]
        return named or [t for t in self.templates if t.kind == name] or [self.templates[name]]

    def _create_implied_templates(self, attribute: Attribute) -> list[Template]:
        """The templates that make an attribute's nodes stand for one value in each entity."""
        return [Agreement(attribute.name)]

    def _validate_template(self, template: Template) -> Template:
        if not isinstance(template, Template):
            raise ValueError(
                f"expected a template, not {type(template).__name__}; "
                "declare a function with idm.on_pairs, on_mentions, on_entities or on_variables"
            )
        if isinstance(template, OnEntities | OnPartition) and not self.has_entities:
            raise ValueError(
                f"template {template.name!r} needs entities: use Model 1 or entity_graph"
            )
        template.check_variables(self.nodes)
        return template

    def _with_nodes(self, nodes: Variables) -> Self:
        return self._replace(nodes=nodes)

    def _replace(self, **changes: Any) -> Self:
        graph = copy.copy(self)
        vars(graph).update(changes)
        return graph


def _create_variable(name: str, states: Any) -> Variable:
    count = isinstance(states, int | np.integer)
    variable = Variable(str(name), tuple(range(states) if count else states))
    if not variable.states or len(set(variable.states)) < len(variable.states):
        raise ValueError(f"variable {name!r} needs at least one state, and none twice")
    return variable
