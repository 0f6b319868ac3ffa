"""The name and the aliases of an entity, from the texts of its mentions."""

from collections import Counter
from collections.abc import Sequence

from idmodels.graph import FactorGraph


def list_names(graph: FactorGraph, cluster: Sequence[int]) -> list[str]:
    """Return the entity's distinct proper names, by decreasing count and then length.

    An entity with none has one name: its commonest description, or else its commonest pronoun.
    """
    texts, document = graph.mentions or (), graph.document
    kinds = {i: document.mentions[i].kind if document else "nominal" for i in cluster}
    kind = next((k for k in ("proper", "nominal") if k in kinds.values()), None)
    names = [" ".join(texts[i].split()) for i in cluster if kind in (None, kinds[i])]
    distinct = set(names)
    counts = Counter(_strip_possessive(name, distinct) for name in names)
    ranked = sorted(counts, key=lambda name: (-counts[name], -len(name)))
    return ranked if kind == "proper" else ranked[:1]


def _strip_possessive(name: str, names: set[str]) -> str:
    """Return "Darcy" for "Darcy's" if it is among `names`, so that "Macy's" stays as it is."""
    return name[:-2] if name.endswith(("'s", "’s")) and name[:-2] in names else name
