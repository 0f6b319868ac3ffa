"""Which names can be weights of a system. The answer depends on the system alone."""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from idmodels.corpus import Document
from idmodels.features.selection import SHADOWED, split_features
from idmodels.features.text.paper import PAPER_FEATURE_PATTERN
from idmodels.features.text.wording import OBJECTIONS
from idmodels.models.inputs import ANTECEDENT, OBJECTION
from idmodels.models.inputs.records import import_record_features

WEIGHTS_DIRECTORY = files("idmodels.models") / "weights"


@cache
def get_sample_text() -> Document:
    """Return a text on which every built-in template has a hit."""
    markup = "[Senator Ann Lee] met [Mr. Fox], [the mayor]. [Lee] thanked [him]."
    return Document.from_markup(markup, "a text")


class WeightNames(NamedTuple):
    """The names that a system's weights can have.

    Attributes
    ----------
    system
        The system, with weights.
    examples
        The weights that it has on the sample text, and any others that are known to act.
    """

    system: Any
    examples: set[str]

    def accepts_name(self, name: str) -> bool:
        """Return True if some document could have a feature with this weight."""
        kinds = self.system.trained_on_
        name = name if name in self.examples else name.replace(SHADOWED, "", 1)
        if name in self.examples or ("text" in kinds and self._is_text_feature(name)):
            return True
        if "table" not in kinds:
            return False
        records = import_record_features()
        pattern = records.FEATURE_SETS[self.system.record_features_].name_pattern
        functions = [function.__name__ for function in split_features(self.system.features)[1]]
        is_saved = name.startswith(("rows: ", "table: ")) and name in self.system.weights_
        return (
            is_saved
            or name in (*functions, *records.CUE_WEIGHTS)
            or bool(re.fullmatch(pattern, name))
        )

    def _is_text_feature(self, name: str) -> bool:
        """A template of pair features adds its prefix to their names."""
        prefix = next((p for p in (ANTECEDENT, OBJECTION) if name.startswith(p)), "")
        feature, (sets, functions) = name.removeprefix(prefix), split_features(self.system.features)
        if prefix == OBJECTION:
            is_used = feature.startswith(OBJECTIONS) and any(
                example.startswith(prefix) for example in self.examples
            )
        else:
            is_used = f"{prefix}bias" in self.examples
        return is_used and bool(
            (feature.startswith("encoder") and name in self.system.weights_)
            or feature in [function.__name__ for function in functions]
            or ("paper" in sets and re.fullmatch(PAPER_FEATURE_PATTERN, feature))
            or ("rich" in sets and is_rich_feature(feature, prefix == ANTECEDENT))
        )


def is_rich_feature(name: str, of_antecedents: bool = False) -> bool:
    """Return True if the feature set "rich" can have `name`, for a pair or for an antecedent."""
    return _split_name(name) <= _load_rich_words(of_antecedents)


def _split_name(name: str) -> set[str]:
    """Return the words of a conjunction of terms, or the whole of a short single term."""
    name = re.sub(r"'.*?'(?!\w)", "_", name)  # a quoted word can be any word
    return (
        {f" {word.strip(',')}" for word in name.split()}
        if len(name.split()) > 2 or "," in name
        else {name}
    )


@cache
def _load_rich_words(of_antecedents: bool) -> set[str]:
    """The rich features are conjunctions, too many to list, of words that the shipped ones use."""
    stems = ["single-link", "model3"]  # each omits the features whose weights are near 0
    stems += ["antecedent"] if of_antecedents else []
    texts = ((WEIGHTS_DIRECTORY / f"{stem}.json").read_text(encoding="utf-8") for stem in stems)
    names = (
        name.removeprefix(ANTECEDENT) for text in texts for name in json.loads(text)["weights"]
    )
    return set().union(*map(_split_name, names)) - {"threshold"}
