"""Weights files of format versions 1 and 2, converted to version 3.

Those versions did not state a model's structure: it followed from the names of its weights. This
is the only code that infers anything from such a name.
"""

import re
from typing import Any

from idmodels.features.selection import SHADOWED
from idmodels.features.text.paper import PAPER_FEATURE_PATTERN
from idmodels.models.inputs import ANTECEDENT
from idmodels.models.weight_names import is_rich_feature

RECORD_FEATURE_MARKERS = {"rows: bias": "version1", "table: log-odds with no labels": "supervised"}
ENTITY_TEMPLATES = ("one full name", "pronouns alone")  # Model 1 had these beside its antecedents


def migrate_content(content: dict[str, Any]) -> dict[str, Any]:
    """Return the version 3 form of a file's `content`. It gives the same answers."""
    content = {"own_templates": [], "without": []} | content | {"version": 3}
    weights, dropped = content["weights"], content["without"]
    content["record_features"] = next(
        (name for marker, name in RECORD_FEATURE_MARKERS.items() if marker in weights),
        "unsupervised",
    )
    if content["model"] == "model1" and any(name.startswith(ANTECEDENT) for name in weights):
        kept = [name for name in ENTITY_TEMPLATES if not {name, "entity"} & {*dropped}]
        content["own_templates"] = kept + content["own_templates"]
        content["model"] = "model1" if "antecedent" in dropped else "antecedent"
    if content["model"] in ("model1", "model2"):
        content["settings"] = content["settings"] | {"neutral_attributes": False}

    # A user's feature shared its weight with a built-in feature of the same name.
    for name in content["own_features"]:
        in_paper = "paper" in content["features"] and re.fullmatch(PAPER_FEATURE_PATTERN, name)
        if in_paper or ("rich" in content["features"] and is_rich_feature(name)):
            for prefix in (prefix for prefix in ("", ANTECEDENT) if prefix + name in weights):
                weights[prefix + SHADOWED + name] = weights[prefix + name]
    return content
