"""What a user waits for: start-up, a comparison, and a long text. Wall time."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import idmodels as idm
from benchmarks.scripts.clock import timed
from idmodels.corpus.tokens import Token
from idmodels.views.canvas.notebook import create_image_output, create_script_output


def run() -> pd.DataFrame:
    return pd.DataFrame([*_time_commands(), *_time_documents()], columns=["job", "seconds"])


def _time_commands() -> Iterator[tuple[str, float]]:
    with TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
        for name, argument in (
            ("idmodels compare, compiling everything", "compare"),
            ("idmodels compare, in a new process after that", "compare"),
            ("idmodels --help", "--help"),
        ):
            start = time.perf_counter()
            command = [sys.executable, "-m", "idmodels", argument]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            yield name, time.perf_counter() - start


def _time_documents() -> Iterator[tuple[str, float]]:
    """Each document is new to the process, so tagging and features are included."""
    create_image_output(idm.compare(idm.simulate(n=200, seed=0)).show().scene, "")
    docs = idm.fetch_litbank()
    for size in (300, 600):
        doc = min(docs, key=lambda doc: abs(len(doc.mentions) - size))
        start = time.perf_counter()
        comparison = idm.compare(doc)
        comparison.show()
        yield (
            f"compare, its causes and its picture, {len(doc.mentions)} mentions",
            time.perf_counter() - start,
        )
    news = idm.read(Path(__file__).parents[1] / "tests" / "data" / "news.txt")
    counts = np.cumsum([len(doc.mentions) for doc in news])
    long_news = _concatenate_documents(news[: counts.searchsorted(134) + 1]).select(range(134))
    story = next(doc for doc in idm.stories() if len(doc.mentions) == 18)
    for doc in (idm.story(), story, long_news):
        start = time.perf_counter()
        view = idm.compare(doc).show()
        job = f"compare, its causes and its picture, {len(doc.mentions)} mentions"
        yield job, time.perf_counter() - start
        create_script_output(view.frame_sequence)
        yield "the same, on a notebook's screen with its steppers", time.perf_counter() - start
        create_image_output(view.scene, "", zoom=1)
        yield "the same, once the notebook has its PNG", time.perf_counter() - start
    for doc in (story, long_news):
        for model in (idm.Model1, idm.Model2, idm.Model3, idm.AntecedentModel):
            graph = model.pretrained().graph(doc)
            _, seconds = timed(lambda g=graph: idm.infer(g).pair_probabilities)
            yield f"{model.name}'s partition and probabilities, {graph.n} mentions", seconds
    for model in (idm.Model1, idm.Model2, idm.Model3):
        doc, start = _concatenate_documents(docs[:18]), time.perf_counter()
        model.pretrained().predict(doc)
        yield f"{model.name}, {len(doc.mentions):,} mentions", time.perf_counter() - start


def _concatenate_documents(docs: list[idm.Document]) -> idm.Document:
    tokens: list[Token] = []
    spans = []
    for doc in docs:
        offset, sentence = len(tokens), tokens[-1].sentence + 1 if tokens else 0
        spans += [[(offset + m.start, offset + m.end)] for m in doc.mentions]
        tokens += [token._replace(sentence=token.sentence + sentence) for token in doc.tokens]
    return idm.Document(tokens, spans)
