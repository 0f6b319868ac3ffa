"""Every picture, on small, awkward and large inputs: nothing overlaps, and nothing is cut off."""

from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import idmodels as idm
from idmodels.views.canvas.frames import pack_frames
from idmodels.views.canvas.scene import MARGIN, NARROW, WIDTH, Text, flatten_shapes
from idmodels.views.canvas.text_metrics import measure_width

PUZZLES = [puzzle.name for puzzle in idm.puzzles()]
MODELS = (idm.Model1, idm.Model2, idm.Model3)
AWKWARD = {
    "no mentions": "Nobody is here.",
    "one": "[Ann|1] left.",
    "two": "[Ann|1] lost [her|1] key.",
    "unlabelled": "[Ann] lost [[her] key].",
    "nested": "[[[[Ann|1]'s sister|2]'s doctor|3]'s long road to the sea|4] is [hers|3].",
    "leftwards": "[דנה לוי|1] אמרה כי [היא|1] תפגוש את [מנהל [Google|3]|2].\n\n[Dana|1] left.",
    "long word": f"[{'Llan' * 60}|1] and [王小明|2] met [Zoë\x07|3] & [<b>|4].\n\n[$x$|1] left.",
}


def iter_text_boxes(shapes):
    """Each visible text, with its left, right, top and bottom."""
    for shape in flatten_shapes(shapes):
        if isinstance(shape, Text):
            span, half = measure_width(shape.text, shape.size, shape.bold), 0.4 * shape.size
            left = shape.x - span * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
            yield shape.text, left, left + span, shape.y - half, shape.y + half


def check_scene(scene, max_width=WIDTH):
    texts = sorted(iter_text_boxes(scene.shapes), key=lambda text: text[3])
    assert texts and scene.width <= max_width + 1
    for text, left, right, top, bottom in texts:
        assert min(left, top) > -MARGIN and right < scene.width + MARGIN, text
        assert bottom < scene.height + MARGIN and "nan" not in text.split(), text
    for a, b in combinations(texts, 2):
        assert b[3] >= a[4] or min(a[2], b[2]) - max(a[1], b[1]) < 1, (a, b)


def check_view(result, **options):
    view = result.show(**options)
    check_scene(view.scene)
    ElementTree.fromstring(view.svg())
    frames = view.frame_sequence.frames
    for frame in frames[1 :: max(1, len(frames) // 6)]:
        check_scene(frame.scene)
        for phone in frame.rearranged[-1:]:
            check_scene(phone, NARROW)
    assert pack_frames(view.frame_sequence)
    return " ".join(text for text, *_ in iter_text_boxes(view.scene.shapes))


def check_traces(graph, **options):
    check_view(idm.infer(graph, "mcmc", samples=100, trace=60).trace, **options)
    check_view(idm.infer(graph, "search", trace=True).trace, **options)
    if graph.is_partition and graph.n:
        check_view(idm.infer(graph, "smc", particles=20, runs=2, trace=True).trace)
    fixed = graph.with_entities(2) if hasattr(graph, "with_entities") else graph
    check_view(idm.infer(fixed, "bp", iterations=4, trace=True).trace, **options)
    check_view(idm.infer(fixed, "meanfield", starts=1, iterations=4, trace=True).trace)


@pytest.mark.parametrize("name", PUZZLES)
def test_puzzles(name):
    puzzle = idm.puzzle(name)
    check_view(puzzle)
    check_view(idm.compare(puzzle, quick=True))
    for model in (1, 2, 3):
        graph = puzzle.graph(model)
        check_view(graph, factors=True)
        check_view(graph, partition=puzzle.document.gold)
        check_view(idm.infer(graph, "exact"))
        check_traces(graph)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_documents(name):
    doc = idm.Document.from_markup(AWKWARD[name])
    check_view(doc)
    check_view(idm.compare(doc, list(idm.models.MODELS), quick=True))
    for kind in idm.models.MODELS.values():
        model = kind.pretrained()
        check_view(model.graph(doc))
        check_view(model.infer(doc))
        if len(doc.mentions) > 1:
            check_view(model.explain(doc, 0, 1))
    for kind in MODELS:
        check_traces(
            kind.pretrained()
            .graph(doc)
            .without(*["title", "surname", "given_name"] * (kind is idm.Model1))
        )


def test_stories():
    for doc in idm.stories()[::8]:
        check_view(idm.compare(doc, quick=True))
    for kind in idm.models.MODELS.values():
        check_view(kind.pretrained())
    assert "Not fitted" in check_view(idm.Model3())


@pytest.mark.slow
def test_a_long_document_is_summarised_and_can_be_focused():
    doc = idm.simulate(n=250, seed=0)
    assert "Showing 80 of 250" in check_view(doc)
    comparison = idm.compare(doc, quick=True)
    assert "sorted by entity" in check_view(comparison)
    assert "Showing 3 of 250" in check_view(comparison, focus=[5, 70, 149])
    for answer in comparison.answers:
        assert "The whole graph" in check_view(answer.graph)
        assert "149" in check_view(answer.graph, focus=[5, 70, 149])
        check_view(answer.posterior)
    check_view(idm.infer(comparison["model1"].graph, "mcmc", samples=8, trace=100).trace)
    check_view(idm.infer(comparison["model3"].graph, "search", trace=True).trace)


@pytest.mark.slow
def test_the_longest_public_document(public_data):
    doc = max(idm.read(public_data / "litbank"), key=lambda doc: len(doc.mentions))
    check_view(doc)
    check_view(idm.Model2.pretrained().graph(doc), focus=[3, 300, 500])
    assert len(idm.Model3.pretrained().infer(doc).show().svg()) < 150_000


def test_a_table():
    names = ["Ann Lee", "A. Lee", "Bob Ray", "Robert Ray", None]
    frame = pd.DataFrame({"name": names, "town": ["Leeds"] * 5, "id": [1, 1, 2, 2, 3]})
    doc = idm.Document.from_table(frame, label="id")
    assert "Robert Ray" in check_view(doc)
    comparison = idm.compare(doc, quick=True)
    check_view(comparison)
    for answer in comparison.answers:
        check_view(answer.graph)
        check_view(answer.posterior)
        check_view(idm.infer(answer.graph, "mcmc", samples=50, trace=30).trace)
    check_view(comparison[2].model.explain(doc, 0, 1))


def grid(rows, columns, states=2):
    cells = [(r, c) for r in range(rows) for c in range(columns)]
    steps = [((r, c), (r + a, c + b)) for r, c in cells for a, b in ((0, 1), (1, 0))]
    scopes = [(f"x{a[0]}_{a[1]}", f"x{b[0]}_{b[1]}") for a, b in steps if b in cells]
    templates = [
        idm.Template("alike", scopes, np.eye(states)),
        idm.Template("field", ["x0_0"], np.arange(states)),
    ]
    return idm.FactorGraph({f"x{r}_{c}": states for r, c in cells}, templates)


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (1, 6), (1, 14), (2, 2, 7), (4, 4), (9, 9)])
def test_graphs_without_mentions(shape):
    graph = grid(*shape)
    check_view(graph)
    posterior = idm.infer(graph, "bp", iterations=5, trace=True)
    check_view(posterior)
    check_view(posterior.trace)
    check_view(idm.infer(graph, "mcmc", samples=20, trace=40).trace)


def test_infinite_weights_and_pins():
    w = np.array([[0, np.inf, -np.inf, 1000], [0, 0, -1, 0], [0, 0, 0, -1000], [0, 0, 0, 0]])
    for graph in (
        idm.pair_graph(w + w.T),
        idm.pair_graph(np.zeros((4, 4))).condition([(0, 1)], [(1, 2)]),
    ):
        check_view(graph)
        check_view(graph, factors=True)
        check_traces(graph)
