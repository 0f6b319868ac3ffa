"""The systems that a comparison runs, and their graphs before any setting."""

from collections.abc import Sequence
from functools import cache

from idmodels._names import create_name_error
from idmodels.corpus import Document
from idmodels.evaluation.comparison.settings import Settings
from idmodels.graph import FactorGraph
from idmodels.models import MODELS, Model, Model1, Model2, Model3, Puzzle, System
from idmodels.models.inputs import Source
from idmodels.models.unrolling import list_removable_names


class GraphCache:
    """One document or puzzle, and each system's own graph on it, built once for all settings."""

    def __init__(self, source: Source) -> None:
        self.source, self._graphs = source, dict[System, FactorGraph]()
        self.puzzle = source if isinstance(source, Puzzle) else None
        self.document: Document = source if isinstance(source, Document) else source.document

    def get_graph(self, system: System) -> FactorGraph:
        """Return ``system.graph(source)``. A baseline keeps its own weights on a puzzle."""
        if system not in self._graphs:
            self._graphs[system] = system.graph(
                self.source if isinstance(system, Model) else self.document
            )
        return self._graphs[system]

    def get_weight_group(self, system: System) -> object:
        """Return a key that is equal for systems which can share weights.

        It is "pair" for models that sum pair weights. Those with antecedents group by class.
        """
        if not isinstance(system, Model) or "pair" not in self.get_graph(system).templates:
            return system
        return type(system) if "antecedent" in self.get_graph(system).templates else "pair"

    def list_weight_sources(self, systems: Sequence[System], group: object) -> list[System]:
        """Return the `systems` in one weight `group`, simplest first. A puzzle needs none."""
        members = [s for s in systems if not self.puzzle and self.get_weight_group(s) == group]
        return [
            *dict.fromkeys(
                s for cls in (Model3, Model2, Model1, Model) for s in members if isinstance(s, cls)
            )
        ]

    def check_names(self, systems: Sequence[System], settings: Settings) -> None:
        """Refuse a name in `settings` that no system could have. One that some lack is skipped."""
        for name in settings.without:
            candidates = [*systems, *map(load_system, ("model1", "model2"))]
            if not any(
                name in list_removable_names(self.get_graph(s).templates) for s in candidates
            ):
                known = list_removable_names(
                    t for s in systems for t in self.get_graph(s).templates
                )
                raise ValueError(
                    f"without={name!r} matches no template or attribute; "
                    f"expected one of {sorted(known)}"
                )
        for name in [*settings.feature_weights, *settings.feature_shifts]:
            templates = [t for system in systems for t in self.get_graph(system).templates]
            if not any(t.has_weight(name) for t in templates) and all(
                system.find_unknown_weights([name]) for system in systems
            ):
                raise create_name_error(
                    "feature or weight", name, (n for t in templates for n in t.defaults)
                )


def load_system(model: System | str, encoder: bool = False) -> System:
    """Return `model`, or the pretrained system with that key, with `encoder` weights if set."""
    if isinstance(model, System):
        return model
    if not isinstance(model, str) or model not in MODELS:
        raise ValueError(f"a model is a fitted model or one of {list(MODELS)}, not {model!r}")
    return _load_pretrained(model, "encoder" if encoder and has_encoder(model) else None)


def has_encoder(key: str) -> bool:
    """Return True if weights for the encoder ship for the system `key`."""
    return key in MODELS and issubclass(MODELS[key], Model)


def name_systems(systems: Sequence[System]) -> list[str]:
    """Return a different name for each system. It includes the names of a user's templates."""
    names = []
    for system in systems:
        added = [template.name for template in getattr(system, "added", ())]
        names.append(
            " + ".join([system.name, *(added if len(added) < 3 else [f"{len(added)} templates"])])
        )
    return [
        f"{name} ({names[: k + 1].count(name)})" if names.count(name) > 1 else name
        for k, name in enumerate(names)
    ]


@cache
def _load_pretrained(key: str, variant: str | None) -> System:
    return MODELS[key].pretrained(variant)
