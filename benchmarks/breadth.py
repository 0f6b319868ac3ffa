"""Every public feature, on simulated text of two sizes. The pairs grow 100-fold between them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import idmodels as idm
from benchmarks.scripts.clock import timed

SIZES = (30, 300)


def run() -> pd.DataFrame:
    with TemporaryDirectory() as folder:
        times = {
            f"{n} mentions, ms": {
                name: 1000 * timed(job)[1] for name, job in _jobs(n, Path(folder))
            }
            for n in SIZES
        }
    return pd.DataFrame(times).rename_axis("feature").reset_index()


def _jobs(n: int, folder: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    doc = idm.simulate(n=n, seed=1)
    markup = doc.to_markup()

    def fresh() -> idm.Document:
        return idm.Document.from_markup(markup)

    yield "from_markup", fresh
    yield "from_text", lambda: idm.Document.from_text(doc.text)
    for suffix in (".conll", ".conllu", ".jsonl"):
        yield f"write {suffix}", lambda suffix=suffix: idm.write([doc], folder / f"a{suffix}")
        yield f"read {suffix}", lambda suffix=suffix: idm.read(folder / f"a{suffix}")
    for name in ("paper", "rich"):
        yield f"features: {name}", lambda name=name: idm.features.pair_features(fresh(), name)
    for system in idm.models.MODELS.values():
        model = system.pretrained()
        yield f"predict: {model.name}", lambda model=model: model.predict(fresh())
    for learner in ("composite", "pseudolikelihood", "pairwise", "perceptron", "mcmc", "bp"):
        yield f"fit Model 3: {learner}", lambda name=learner: idm.Model3(learner=name).fit([doc])
    yield "fit Model 1: composite", lambda: idm.Model1().fit([doc])
    comparison = idm.compare(doc)
    yield "score, all metrics", lambda: idm.score(doc.gold, comparison[0].partition).table()
    shown = {"document": doc, "posterior": comparison[1].posterior, "comparison": comparison}
    shown |= {f"graph of {answer.name}": answer.graph for answer in comparison.answers}
    for method, answer in zip(("mcmc", "bp", "search"), comparison.answers, strict=True):
        shown[f"{method} stepper"] = idm.infer(answer.graph, method, trace=True).trace
    for name, thing in shown.items():
        yield f"SVG: {name}", lambda thing=thing: thing.show().save(folder / "a.svg")
    yield "PDF: comparison", lambda: comparison.show().save(folder / "a.pdf")
    yield "HTML: comparison", lambda: comparison.save_html(folder / "a.html")
