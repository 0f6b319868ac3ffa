"""The studies of docs/results.md: ``python -m benchmarks.scripts.accuracy STUDY...``."""

import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import mode

import pandas as pd

import idmodels as idm
from idmodels.corpus import gap, litbank_folds, score_documents
from idmodels.evaluation import Replication
from idmodels.evaluation.calibration import Calibration
from idmodels.features.text.lexicon import PRONOUN_CLASSES, PRONOUNS
from idmodels.metrics import Scores
from idmodels.models import MODELS, System
from training.training_set import GUM_HELD_OUT

NEWS = Path(__file__).parents[2] / "tests" / "data" / "news.txt"
KEYS = ("model1", "model2", "model3", "antecedent", "hybrid")
GENRES = NEWS.with_name("genres.txt")
ATTRIBUTES = ("gender", "number", "type", "surname", "given_name", "title")


def percent(interval: tuple[float, ...]) -> str:
    return "{:.1f} [{:.1f}, {:.1f}]".format(*(100 * x for x in interval))


def f1(model: System, docs: Sequence[idm.Document]) -> str:
    return f"{100 * sum(idm.score(doc.gold, model.predict(doc)) for doc in docs)['conll'].f1:.1f}"


def record() -> None:
    """Rewrite the cross-validated results that ship."""
    result = Replication([*idm.replicate(protocol="paper").rows, *idm.replicate().rows])
    result.save(Path(idm.__file__).parent / "evaluation" / "recorded.json")
    print(result)


def unseen(models: Sequence[System] = ()) -> None:
    """The shipped weights on the news passages, GUM documents and GAP questions held out."""
    news, gum = idm.read(NEWS), idm.fetch_gum()[GUM_HELD_OUT]
    questions = gap.load_questions()[gap.HELD_OUT :]
    passages = [idm.Document.from_text(question.text) for question in questions]
    raw = [idm.Document.from_text(doc.text, doc.name) for doc in gum]
    for model in models or [MODELS[key].pretrained() for key in MODELS]:
        found = [doc.with_entities(model.predict(doc)) for doc in raw]
        answers = map(
            gap.Question.predict_answers, questions, passages, model.predict_all(passages)
        )
        head, span = (score_documents(gum, found, by_head)["conll"].f1 for by_head in (True, False))
        print(
            f"{model}: news {f1(model, news)}, GUM {f1(model, gum)},",
            f"from raw text {100 * head:.1f} by head and {100 * span:.1f} by span,",
            f"GAP {100 * gap.score_answers(questions, answers).f1:.1f}",
            flush=True,
        )


def genres() -> None:
    """The shipped weights on genres outside training: raw text, by head, without singletons."""
    key = idm.read(GENRES)
    raw = [idm.Document.from_text(doc.text, doc.name) for doc in key]
    for model in (MODELS[name].pretrained() for name in MODELS):
        scores = defaultdict(Scores)
        for truth, doc in zip(key, raw, strict=True):
            result = score_documents([truth], [doc.with_entities(model.predict(doc))], True, False)
            for group in ("all", doc.name.partition("-")[0]):
                scores[group] += result
        print(model.name, {group: round(100 * s["conll"].f1, 1) for group, s in scores.items()})


def calibration(models: Sequence[System] = ()) -> None:
    """How true the shipped weights' probabilities are, on the news and on held-out GUM."""
    gum = [doc.select(range(min(150, len(doc.mentions)))) for doc in idm.fetch_gum()[GUM_HELD_OUT]]
    models = models or [MODELS[key].pretrained() for key in KEYS]
    for (name, docs), model in product({"news": idm.read(NEWS), "GUM": gum}.items(), models):
        total = Calibration()
        for doc in docs:
            total += Calibration.from_probabilities(doc.gold, model.infer(doc).pair_probabilities)
        print(
            f"{name}, {model}: {total.sure_and_right:.1%} true of {total.extremes[0]:.0f} sure",
            f"pairs, {total.ruled_out:.1%} of true pairs ruled out, Brier {total.brier:.4f}",
            flush=True,
        )


def attributes() -> None:
    """Entities' records on held-out GUM with its pronouns hidden, against what those would say."""
    model, rows = idm.AntecedentModel.pretrained(), []
    for doc in idm.fetch_gum()[GUM_HELD_OUT]:
        stated = defaultdict(set)
        for mention in (m for m in doc.mentions if m.kind == "pronoun"):
            values = PRONOUN_CLASSES.get(PRONOUNS.get(mention.text.lower(), ""), {})
            for name in (
                n for n in ("gender", "number") if values.get("person") == 3 and values[n]
            ):
                stated[doc.gold.labels[mention.index], name].add(values[name])
        kept = [m.index for m in doc.mentions if m.kind != "pronoun"]
        for record in model.best(doc.select(kept)).entities.to_dict("records"):
            label = mode(doc.gold.labels[kept[i]] for i in record["mentions"])
            rows += [
                (name, record[f"P({name})"], record[name] in stated[label, name])
                for name in ("gender", "number")
                if len(stated[label, name]) == 1 and record[name] != "unknown"
            ]
    table = pd.DataFrame(rows, columns=["attribute", "stated", "right"])
    groups = table.groupby(["attribute", table.stated > 0.95])
    print(groups[["stated", "right"]].mean().assign(count=groups.size()))


def templates() -> None:
    """The shipped antecedent model on the news, with some templates left out and not retrained."""
    news, model = idm.read(NEWS), idm.AntecedentModel.pretrained()
    for removed in [
        (),
        ("pair",),
        ATTRIBUTES,
        ("entity bias",),
        ("pair", *ATTRIBUTES, "entity bias"),
    ]:
        print("without", removed, f1(model.without(*removed), news), flush=True)


def shared() -> None:
    """Models 1 to 3 under shared weights, on twelve mentions of each held-out GUM document."""
    for start in (0, 12, 24):
        counts = Counter[str]()
        for doc in idm.fetch_gum()[GUM_HELD_OUT]:
            stretch = doc.select(range(start, start + 12))
            answers = idm.compare(stretch, weights="shared", method="exact").answers
            first, second, third = (len(answer.partition.clusters) for answer in answers)
            counts["disagree"] += len({answer.partition for answer in answers}) > 1
            counts["Model 1 has more entities than Model 3"] += first > third
            counts["Model 2 has more entities than Model 3"] += second > third
        print(f"from mention {start}:", dict(counts), flush=True)


def encoder() -> None:
    """The shipped weights for the encoder, on the news passages and GAP questions held out."""
    news = idm.read(NEWS)
    for key in KEYS:
        print(key, "news", f1(MODELS[key].pretrained("encoder"), news), flush=True)
    unseen([idm.Hybrid.pretrained("encoder")])


def encoder_folds() -> None:
    """With the encoder: GUM's names and LitBank by cross-validation."""
    features, names = ["rich", "encoder"], [doc.proper() for doc in idm.fetch_gum()]
    print(
        "GUM names",
        percent(idm.cross_validate(idm.AntecedentModel(features), names).interval("muc")),
        flush=True,
    )
    run = idm.cross_validate(idm.AntecedentModel(features), idm.fetch_litbank(), litbank_folds())
    print("LitBank", percent(run.interval("conll")))


STUDIES = {
    study.__name__: study
    for study in (
        record,
        unseen,
        genres,
        calibration,
        attributes,
        templates,
        shared,
        encoder,
        encoder_folds,
    )
}

if __name__ == "__main__":
    if not sys.argv[1:] or set(sys.argv[1:]) - set(STUDIES):
        sys.exit(f"name one or more studies: {', '.join(STUDIES)}")
    for name in sys.argv[1:]:
        STUDIES[name]()
