"""Models as versioned JSON."""

import inspect
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from idmodels.corpus.files import read_text, write_atomically
from idmodels.corpus.overwriting import check_replaceable
from idmodels.features import Features
from idmodels.features.selection import RECORD_FEATURE_SETS, split_features
from idmodels.graph.loglinear import validate_weights
from idmodels.models.migration import migrate_content
from idmodels.models.unrolling import validate_templates

FORMAT, VERSION = "idmodels weights", 3
# What a file that omits one of these settings was trained with.
UNSTATED_SETTINGS = {"discount_repeats": False, "isolate_names": True}


class LoadedWeights(NamedTuple):
    """What a weights file held. `names` are those of its weights, before any was changed."""

    weights: dict[str, float]
    trained_on: list[str]
    record_features: str
    names: frozenset[str] = frozenset()


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted model. Of a user's functions and templates, only the names are stored."""
    if getattr(model, "transforms", ()):
        raise ValueError(f"this {model.name} has a comparison's settings; save the original model")
    check_replaceable(path)
    sets, functions = split_features(model.features)
    content = {
        "format": FORMAT,
        "version": VERSION,
        "model": model.key,
        "features": sets,
        "record_features": model.record_features_,
        "own_features": [function.__name__ for function in functions],
        "own_templates": [template.name for template in getattr(model, "added", ())],
        "without": list(getattr(model, "dropped", ())),
        "settings": {
            k: v for k, v in model.settings().items() if k not in ("features", "templates")
        },
        "trained_on": model.trained_on_,
        "weights": model.weights_,
    }
    text = json.dumps(content, indent=0, ensure_ascii=False, allow_nan=False, default=_to_json)
    write_atomically(Path(path), text + "\n")


def load_model(
    path: str | Path,
    classes: Mapping[str, Any],
    features: Features = (),
    templates: Iterable[Any] = (),
    optional_templates: Iterable[Any] = (),
) -> Any:
    """Read a model.

    Parameters
    ----------
    classes
        The class for each key that a file may state.
    features, templates
        The user's functions and templates. The file may name some, and any other template is added.
    optional_templates
        Templates that are used only if the file names them.
    """
    content = _read_content(Path(path))
    try:
        content = migrate_content(content) if content["version"] in (1, 2) else content
        model = _create_model(content, classes)
        feature_names = [*map(str, content["own_features"])]
        template_names = [*map(str, content["own_templates"])]
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged: {cause}") from None

    functions = {function.__name__: function for function in split_features(features)[1]}
    given = {template.name: template for template in validate_templates(templates)}
    available = {template.name: template for template in optional_templates} | given
    for parameter, missing in (
        ("features", [name for name in feature_names if name not in functions]),
        ("templates", [name for name in template_names if name not in available]),
    ):
        if missing:
            raise ValueError(
                f"{path} was trained with {parameter} of your own; pass the same ones, as in "
                f"idm.load(path, {parameter}=[{', '.join(missing)}])"
            )
    chosen = [*model.features, *map(functions.get, feature_names)]
    model.features = chosen[0] if len(chosen) == 1 else chosen
    if template_names:
        model.added = tuple(map(available.get, template_names))
    for name in (name for name in given if name not in template_names):
        model = model.with_template(given[name])
    return model


def _read_content(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is damaged or is not a weights file: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{path} is not a weights file saved by idmodels")
    if isinstance(content.get("version"), int) and content["version"] > VERSION:
        raise ValueError(
            f"{path} is in format version {content['version']}, newer than the {VERSION} that this "
            "idmodels reads; upgrade idmodels"
        )
    return content


def _create_model(content: Mapping[str, Any], classes: Mapping[str, Any]) -> Any:
    kinds, record_features = content["trained_on"], content["record_features"]
    if content["version"] != VERSION or not {*kinds} <= {"text", "table"}:
        raise ValueError("its version or kind of document is unknown")
    if record_features not in RECORD_FEATURE_SETS:
        raise ValueError(f"record_features cannot be {record_features!r}")
    if content["model"] not in classes:
        raise ValueError(
            f"it names the model {content['model']!r}; if that is a class of your own, "
            "pass it, as in idm.load(path, model=YourModel)"
        )
    cls, weights = classes[content["model"]], validate_weights(content["weights"])
    settings = _validate_settings(cls, content["settings"])
    parameters = inspect.signature(cls).parameters
    model = cls(**{k: v for k, v in UNSTATED_SETTINGS.items() if k in parameters} | {**settings})
    model.features = split_features(content["features"])[0]
    if content["without"]:
        model.dropped = [*map(str, content["without"])]
    model.weights_, model.trained_on_, model.record_features_ = weights, kinds, record_features
    model.loaded = LoadedWeights(dict(weights), kinds, record_features, frozenset(weights))
    return model


def _validate_settings(cls: Any, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return `settings`, if each has the type of its default."""
    types = {"attributes": list | str | None, "agreement": int | float | None, "metric": str | None}
    parameters = inspect.signature(cls).parameters
    for name, value in dict(settings).items():
        default = parameters[name].default
        default_type = type(default) if isinstance(default, bool | int | str) else object
        expected: Any = types.get(name, int | float if isinstance(default, float) else default_type)
        items = value if isinstance(value, list) and name == "attributes" else ()
        if not isinstance(value, expected) or not all(isinstance(item, str) for item in items):
            raise ValueError(f"the setting {name!r} cannot be {value!r}")
    return settings


def _to_json(value: Any) -> Any:
    """Convert a numpy scalar or a set among the settings."""
    return value.item() if hasattr(value, "item") else sorted(value)
