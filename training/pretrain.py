"""Rebuild the weights that ship for text: ``python -m training.pretrain [NAME ...]``."""

import sys
from collections.abc import Sequence
from pathlib import Path

import idmodels as idm
from idmodels.corpus import gap
from idmodels.learning import learn_antecedents
from idmodels.models import MODELS, Model, System
from training.training_set import (
    TrainingDocument,
    label_questions,
    load_corpora,
    load_drills,
    load_news,
)

OUTPUT_DIRECTORY = Path(idm.__file__).parent / "models" / "weights"
NAMES = [*MODELS, *(f"{key}-encoder" for key, cls in MODELS.items() if issubclass(cls, Model))]
MIN_WEIGHT = 0.03  # a feature's weight that is nearer to 0 is left out of the file
EPOCHS = 8
# Only the joint likelihood weighs whole entities against each other, as these models do.
PAIR_SUM_MODELS = (idm.Model1, idm.Model2, idm.Model3)
JOINT_SETTINGS = {"learner": "mcmc", "l2": 3.0, "epochs": 6}


def load_training_set() -> list[TrainingDocument]:
    """Return everything that the weights are learned from."""
    labelled, labeller = [*load_corpora(), *load_news(), *load_drills()], idm.AntecedentModel()
    examples = [labeller.example(*item) for item in labelled]
    labeller.weights_ = learn_antecedents(examples, l2=3.0, epochs=4, seed=0, start={})
    return [*labelled, *label_questions(gap.load_questions()[: gap.HELD_OUT], labeller)]


def drop_unreliable_mentions(item: TrainingDocument) -> TrainingDocument:
    """Keep the scored mentions, as the joint likelihood counts all. A GAP question stays whole."""
    if item.scored is None or len(item.scored) < 2:
        return item
    return TrainingDocument(item.doc.select(item.scored))


def train_system(name: str, training_set: Sequence[TrainingDocument]) -> System:
    """Fit one system. The baselines take only the documents that are wholly labelled."""
    system = MODELS[name.removesuffix("-encoder")]()
    system.features = ["rich", "encoder"] if name.endswith("-encoder") else "rich"
    if not isinstance(system, Model):
        return system.fit(doc for doc, scored in training_set if scored is None)
    system.epochs = EPOCHS
    if isinstance(system, PAIR_SUM_MODELS):
        system.set_params(**JOINT_SETTINGS)
        training_set = [*map(drop_unreliable_mentions, training_set)]
    docs, scored = map(list, zip(*training_set, strict=True))
    if not isinstance(system, idm.Model1):
        return system.fit(docs, scored)
    # A learned entity bias offsets the large pair sums of long documents, and splits short ones.
    trainable = {template.name for template in system.templates} - {"entity bias"}
    return system.fit(docs, scored, trainable=trainable)


def finalize_weights(system: System) -> System:
    """Round the weights, and drop the smallest that have no default."""
    weights, kept = system.weights_, {"threshold"}
    if isinstance(system, Model):
        kept |= {name for t in system.templates for name in t.potentials.defaults}
    if isinstance(system, PAIR_SUM_MODELS):
        system.set_params(distinct_names=True, learner="auto", l2=1.0, epochs=EPOCHS)
    system.weights_ = {
        name: round(weight, 3 if "encoder" in name else 2)
        for name, weight in sorted(weights.items())
        if abs(weight) >= MIN_WEIGHT or name in kept or "encoder" in name
    }
    system.trained_on_ = sorted(kind for kind, limit in system.limits.items() if limit)
    return system


def main(names: Sequence[str]) -> None:
    """Train the named systems, or all, and write their files."""
    if unknown := set(names) - set(NAMES):
        sys.exit(f"unknown weights {sorted(unknown)}; choose from {NAMES}")
    training_set = load_training_set()
    for name in names or NAMES:
        system = finalize_weights(train_system(name, training_set))
        system.save(OUTPUT_DIRECTORY / f"{name}.json")
        print(system, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
