"""From a model's variables and templates to its graph on one document."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from idmodels.corpus import Document
from idmodels.features.selection import SHADOWED
from idmodels.graph import Declaration, FactorGraph, Template
from idmodels.graph.variables import Ints
from idmodels.models.attribute_templates import score_evidence, score_priors
from idmodels.models.inputs import Inputs


@dataclass(frozen=True)
class Structure:
    """A model's variables and templates on one document, before they are joined in a graph.

    Attributes
    ----------
    own, added
        The model's own templates, and those that a user added.
    dropped
        The names of the own templates and attributes to leave out.
    """

    x: Inputs
    variables: FactorGraph
    own: Sequence[Any]
    added: Sequence[Any]
    dropped: Collection[str]

    @property
    def arrays(self) -> list[Template]:
        """The own templates that are arrays already."""
        return [template for template in self.own if not isinstance(template, Declaration)]

    @property
    def user_templates(self) -> list[Any]:
        """The own templates that are declared functions and not dropped, then the added ones."""
        declared = [template for template in self.own if isinstance(template, Declaration)]
        return [*exclude_templates(declared, self.dropped), *self.added]

    def unroll_graph(
        self, weights: Mapping[str, float], component: Ints | None = None, **options: Any
    ) -> FactorGraph:
        """Return the graph at `weights`.

        Parameters
        ----------
        component
            Each mention's component, if links between components are forbidden.
        options
            Fields to change in each declared function.
        """
        graph, user_templates = (
            attach_document(self.variables, self.x.document),
            self.user_templates,
        )
        graph = graph if component is None else graph.with_components(component)
        arrays = [_shadow_template(template, user_templates) for template in self.arrays]
        graph = graph.with_templates_replaced([*arrays, *graph.templates])
        graph = graph.without(*list_removable_names(graph.templates).intersection(self.dropped))
        for template in user_templates:
            if template.name in graph.templates:
                raise ValueError(f"the model already has a {template.name!r}: rename the template")
            graph = self._add_attributes(graph, template).with_template(
                template.with_options(**options) if isinstance(template, Declaration) else template
            )
        return graph.map_templates(lambda template: template.with_weights(weights))

    def _add_attributes(self, graph: FactorGraph, template: Any) -> FactorGraph:
        """Add each attribute that `template` reads and `graph` lacks, with its evidence."""
        for named in template.attributes:
            if getattr(named, "name", named) not in [a.name for a in graph.nodes.attributes]:
                attribute = self.x.get_attribute(named)
                graph = graph.with_attribute(attribute)
                priors = score_priors([attribute] * graph.has_entities, neutral=False)
                graph = graph.with_templates_replaced(
                    [*graph.templates, *score_evidence([attribute]), *priors]
                )
        return graph


def owns_weight(template: Any, name: str) -> bool:
    """Return True if the weight `name` is that of a user's `template`, or of one of its keys."""
    return name == template.name or name.startswith(f"{template.name}: ")


def shadow_name(name: str, templates: Iterable[Any]) -> str:
    """Return the name of a built-in weight, prefixed if one of a user's `templates` has it."""
    return SHADOWED + name if any(owns_weight(t, name) for t in templates) else name


def _shadow_template(template: Template, user_templates: Sequence[Any]) -> Template:
    if not user_templates:
        return template
    potentials = template.potentials.rename_weights(lambda name: shadow_name(name, user_templates))
    return template.replace(potentials=potentials)


def validate_templates(templates: Any) -> tuple[Any, ...]:
    """Return a user's template, or several, as a tuple. Their names must differ."""
    is_single = isinstance(templates, Template) or callable(templates)
    templates = (templates,) if is_single else tuple(templates)
    for template in (t for t in templates if not isinstance(t, Declaration | Template)):
        raise ValueError(
            f"{getattr(template, '__name__', template)!r} is not a template; declare it with "
            "idm.on_pairs, on_mentions, on_entities or on_variables"
        )
    names = [template.name for template in templates]
    for name in (name for name in names if names.count(name) > 1):
        raise ValueError(f"two templates are both called {name!r}: give each its own name")
    return templates


def list_removable_names(templates: Iterable[Any]) -> set[str]:
    """Return the names, kinds and attributes by which `without` removes any of `templates`."""
    return {
        getattr(part, "name", part)
        for template in templates
        for part in (template, getattr(template, "kind", template), *template.attributes)
    }


def exclude_templates(templates: Iterable[Any], names: Collection[str]) -> list[Any]:
    """Return the `templates` that none of `names` removes."""
    return [t for t in templates if list_removable_names([t]).isdisjoint(names)]


def attach_document(graph: FactorGraph, doc: Document) -> FactorGraph:
    """Return `graph` with its document, and with each mention named by its text."""
    return graph.attach_document(doc, _MentionTexts(doc))


class _MentionTexts(Sequence[str]):
    """The text of each mention, computed only when it is read."""

    def __init__(self, doc: Document) -> None:
        self._doc = doc

    def __len__(self) -> int:
        return len(self._doc.mentions)

    def __getitem__(self, index: Any) -> Any:
        mentions = self._doc.mentions[index]
        return [m.text for m in mentions] if isinstance(index, slice) else mentions.text
