"""What the pictures say is true, and they save and travel as they should."""

import base64
import gzip
import json
import math
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import idmodels as idm
from idmodels import views
from idmodels.views.canvas import colours
from idmodels.views.canvas.frames import pack_frames
from idmodels.views.canvas.rendering import render_image
from idmodels.views.canvas.scene import MARGIN, Group, Scene, Text
from idmodels.views.canvas.text_metrics import measure_width
from idmodels.views.graphs.picture import draw_graph
from idmodels.views.mention_styles import (
    MentionStyles,
    assign_colours,
    find_disputed,
    match_entities,
)

HOSTILE = r"[</script><script>alert(1)</script>|1] & [$\nope{x}$|2] met [Zoë|1]."
LABELS = st.lists(st.integers(0, 11), min_size=14, max_size=14)


def iter_shapes(shapes):
    for shape in shapes:
        yield shape
        if isinstance(shape, Group):
            yield from iter_shapes(shape.shapes)


def list_texts(scene):
    return [shape.text for shape in iter_shapes(scene.shapes) if isinstance(shape, Text)]


@given(LABELS, LABELS, LABELS)
def test_colours_never_change_a_partition_and_follow_whole_entities(truth, first, second):
    reference = match_entities(idm.Partition(truth))
    ours = match_entities(idm.Partition(first), reference)
    theirs = match_entities(idm.Partition(second), reference, ours)
    assert idm.Partition(theirs) == idm.Partition(second)
    for cluster in set(idm.Partition(truth).clusters) & set(idm.Partition(second).clusters):
        assert theirs[cluster[0]] == reference[cluster[0]]
    assert match_entities(idm.Partition(first), reference, ours) == ours


@given(st.lists(st.lists(st.integers(0, 24), min_size=30, max_size=30), min_size=1, max_size=3))
def test_only_entities_of_several_mentions_have_colours_and_rivals_never_share_one(labels):
    partitions, matched = list(map(idm.Partition, labels)), []
    for partition in partitions:
        matched.append(match_entities(partition, *matched))
    answers, _ = assign_colours(matched)
    assert list(map(idm.Partition, answers)) == partitions
    assert bool(find_disputed(answers)) == (len(set(partitions)) > 1)
    for answer in answers:
        assert all(
            (colours.get_hue(e) is colours.NEUTRAL) == (answer.count(e) == 1) for e in answer
        )
    links = nx.Graph((c[0], i) for partition in partitions for c in partition.clusters for i in c)
    for region in nx.connected_components(links):
        entities = {answer[i] for answer in answers for i in region if answer[i] >= 0}
        assert len(set(map(colours.get_hue, entities))) == min(len(entities), len(colours.HUES))


def compute_contrast(a, b):
    def compute_luminance(colour):
        linear = [c / 12.92 if c < 0.04 else ((c + 0.055) / 1.055) ** 2.4 for c in to_rgb(colour)]
        return np.dot(linear, [0.2126, 0.7152, 0.0722]) + 0.05

    return max(compute_luminance(a), compute_luminance(b)) / min(
        compute_luminance(a), compute_luminance(b)
    )


@pytest.mark.parametrize("theme", [{}, colours.DARK], ids=["light", "dark"])
def test_lettering_stands_out_from_its_ground(theme):
    inks = (
        colours.FOREGROUND,
        colours.MUTED,
        colours.POSITIVE,
        colours.NEGATIVE,
        colours.WRONG,
        colours.RIGHT,
    )
    pairs = [(ink, colours.BACKGROUND) for ink in inks]
    pairs += [(ink, hue.tint) for hue in colours.HUES for ink in (colours.FOREGROUND, hue.strong)]
    assert min(compute_contrast(*(theme.get(c, c) for c in pair)) for pair in pairs) > 4


def test_errors_are_marked_against_the_truth():
    doc = idm.puzzle("powell").document
    wrong = list_texts(doc.show(partition=[0, 1, 1]).scene)
    assert "3 mentions, 2 entities, 1 mention misplaced." in wrong
    assert wrong.count("→A") == 2  # Powell's mark, and the legend's
    assert "→alone" in list_texts(doc.show(partition=[0, 0, 0]).scene)
    assert not any("→" in text for text in list_texts(doc.show(partition=doc.gold).scene))


@pytest.mark.parametrize("model", [1, 2])
def test_a_drawn_graph_has_exactly_the_hits_of_the_graph(model):
    graph = idm.puzzle("title").graph(model)
    graph = graph.with_entities(2) if model == 1 else graph
    styles, layout_name = (
        MentionStyles(range(graph.n), graph.mentions, None),
        ["groups", "lattice"][model - 1],
    )
    drawn = draw_graph(graph, layout_name, styles, ["gender", "title"], 900, graph.templates)
    assert sorted((hit.factor.template, sorted(hit.ends)) for hit in drawn.hits) == sorted(
        (factor.template, sorted(factor.scope)) for factor in graph.hits()
    )


def test_templates_can_be_hidden():
    graph = idm.puzzle("pronoun").graph(2)
    assert list_texts(graph.show().scene).count("T") == 4 + 1  # and one in the legend
    assert "T" not in list_texts(graph.show(hide=["transitivity"]).scene)
    assert "gender[0]" not in list_texts(graph.show(hide="gender").scene)


def test_the_waterfall_adds_up():
    why = idm.Model3.pretrained().explain(idm.story(), 3, 12)
    displayed = list_texts(why.show(top=3).scene)
    numbers = [
        float(m[0].replace("−", "-")) for t in displayed if (m := re.match(r"[+−]?\d+\.\d\d", t))
    ]
    *features, alone, moved, final = numbers
    assert len(features) == 4 and sum(features) == pytest.approx(alone, abs=0.03)
    assert alone == pytest.approx(why.weight, abs=0.006)
    assert alone + moved == pytest.approx(final, abs=0.02)
    assert 1 / (1 + math.exp(-final)) == pytest.approx(why.probability, abs=0.002)


def test_the_sampler_s_frames_follow_its_trace():
    trace = idm.infer(idm.puzzle("surname").graph(1), "mcmc", trace=True).trace
    frames = trace.show().frame_sequence.frames
    changing = [
        p
        for p in trace
        if (p.before.partition, p.before.values) != (p.proposed.partition, p.proposed.values)
    ]
    for proposal, before, after in zip(changing, frames[1:-1:2], frames[2::2], strict=True):
        assert before.caption.startswith("Propose") and "to be decided" in list_texts(before.scene)
        assert after.caption.startswith("Accepted" if proposal.accepted else "Rejected")
        cards = [
            s for s in iter_shapes(after.scene.shapes) if getattr(s, "key", "")[:6] == "entity"
        ]
        assert len(cards) == len(proposal.after.partition.clusters)
    best = idm.infer(trace.graph, "exact").partition
    visits = [trace[0].before.partition, *(proposal.after.partition for proposal in trace)]
    assert f"{visits.count(best) / len(visits):.0%}" in list_texts(frames[-1].scene)


def test_a_user_s_templates_are_told_from_ours():
    alike = idm.on_pairs(name="same initial")(lambda a, b: a.text[0] == b.text[0])
    lonely = idm.on_entities(name="lonely")(lambda entity: len(entity) == 1)
    graph = idm.puzzle("powell").graph(1).with_template(alike).with_template(lonely)
    displayed = list_texts(graph.show().scene)
    assert {"pair weight ×3", "same initial ×3", "lonely ×2"} <= set(displayed)
    assert (displayed.count("si"), displayed.count("lo")) == (3 + 1, 2 + 1)  # and one in the legend


def test_frames_share_their_shapes():
    frame_sequence = (
        idm.infer(idm.puzzle("surname").graph(1), "mcmc", trace=True).trace.show().frame_sequence
    )
    packed = pack_frames(frame_sequence)
    assert len(json.loads(gzip.decompress(base64.b64decode(packed)))["frames"]) == len(
        frame_sequence.frames
    )
    assert len(packed) < 150 * len(frame_sequence.frames)


@pytest.mark.parametrize("dark", [False, True])
def test_saving_keeps_a_user_s_text_as_text(tmp_path, dark):
    view = idm.Document.from_markup(HOSTILE, "a < b").show()
    for suffix, start in {
        "svg": b"<svg",
        "pdf": b"%PDF",
        "png": b"\x89PNG",
        "html": b"<!d",
    }.items():
        view.save(tmp_path / f"view.{suffix}", dark=dark)
        assert (tmp_path / f"view.{suffix}").read_bytes().startswith(start)
    root = ElementTree.parse(tmp_path / "view.svg").getroot()
    assert {"</script><script>alert(1)</script>", r"$\nope{x}$", "Zoë"} <= set(root.itertext())
    assert root[1].get("fill") == (colours.DARK[colours.BACKGROUND] if dark else colours.BACKGROUND)
    assert (tmp_path / "view.html").read_text(encoding="utf-8").count("</script>") == 1


def test_a_pdf_has_the_letters_of_every_script(tmp_path):
    if not shutil.which("pdftotext") or not subprocess.check_output(["fc-list", ":lang=zh"]):
        pytest.skip("needs pdftotext and a Chinese font")
    idm.Document.from_markup("[王小明|1] met [Łukasz|2].").show().save(tmp_path / "view.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "view.pdf", "-"], encoding="utf-8")
    assert "王小明" in text and "Łukasz" in text


@pytest.mark.parametrize("text", ["محمد بن عبد الله الشمري", "דנה לוי", "Wilhelmina Wolff"])
def test_a_png_keeps_a_text_within_its_measured_width(text):
    width = measure_width(text, 15)
    image = render_image(Scene(width + 200, 30, (Text(100, 15, text, 15),)), zoom=1)
    columns = np.flatnonzero((np.asarray(image.convert("L")) < 128).any(axis=0)) - MARGIN - 100
    assert -2 <= columns[0] < 4 and 0.9 * width < columns[-1] <= width + 2


def test_model_1s_graph_on_a_story_counts_the_templates_that_it_leaves_out():
    graph = idm.Model1.pretrained().graph(idm.story())
    for index in range(9):
        graph = graph.with_template(
            idm.Template(f"extra {index}", [f"same[0,{index + 1}]"], [0, 1])
        )
    texts = list_texts(graph.show().scene)
    assert not {"of", "pa", "kg"} & set(texts)
    summary = texts[next(k for k, text in enumerate(texts) if "The whole graph" in text) :]
    listed = [name for name in graph.counts() if name in summary]
    omitted = re.search(r"(\d+) other template", " ".join(summary))
    assert len(listed) + int(omitted[1]) == len(graph.templates)


def test_the_factors_of_a_pgmpy_grid_have_different_labels():
    from pgmpy.factors.discrete import DiscreteFactor
    from pgmpy.models import DiscreteMarkovNetwork

    edges = [(f"x{a}{b}", f"x{c}{d}") for (a, b), (c, d) in nx.grid_2d_graph(3, 3).edges]
    network = DiscreteMarkovNetwork(edges)
    network.add_factors(*(DiscreteFactor(edge, [2, 2], [2, 1, 1, 2]) for edge in edges))
    scene = idm.FactorGraph.from_pgmpy(network).show().scene
    squares = [s for s in iter_shapes(scene.shapes) if "log-potential" in getattr(s, "tip", "")]
    assert len({tuple(list_texts(square)) for square in squares}) == len(edges)


def test_a_still_output_is_a_small_png():
    puzzle = idm.puzzle("pronoun")
    for result in (puzzle, idm.compare(puzzle), idm.infer(puzzle.graph(2), trace=True).trace):
        data, metadata = result._repr_mimebundle_()
        assert data.keys() == {"text/plain", "image/png"} and len(data["image/png"]) < 250_000
        assert metadata["image/png"]["width"] <= 860


def test_showing_loads_no_heavy_library():
    code = (
        "import sys, idmodels as idm; idm.story()._repr_mimebundle_(); "
        "idm.puzzle().graph(1)._repr_mimebundle_(); "
        "print({'matplotlib', 'anywidget', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: idm.story().show(focus=[14]), "mention 14"),
        (lambda: idm.story().show(focus=3), "list of mention numbers"),
        (lambda: idm.story().show(partition=[0, 0]), "2 mentions"),
        (lambda: idm.story().show(colour="red"), "no option 'colour'"),
        (lambda: idm.story().show().save("view.doc"), "saved as"),
        (lambda: idm.story().show().save("no/such/folder/view.svg"), "cannot be written"),
        (lambda: idm.puzzle().graph(3).show(hide=["nope"]), "no template 'nope'"),
        (lambda: idm.puzzle().graph(1).show(attributes=["age"]), "no attribute 'age'"),
        (lambda: idm.compare(idm.puzzle()).show(panels=["nope"]), "no panel 'nope'"),
        (lambda: idm.infer(idm.puzzle().graph(3), trace=True).trace.show(step=99), "step must"),
        (lambda: views.chains(idm.infer(idm.puzzle().graph(3))), "has chains"),
        (
            lambda: views.pair_probabilities(idm.infer(idm.puzzle().graph(3), "search")),
            "no probabilities",
        ),
        (lambda: views.calibration([0.5], [0, 1], Figure().subplots()), "each of the 2"),
        (lambda: views.show(3), "no picture"),
    ],
)
def test_bad_requests_name_their_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


@pytest.fixture(scope="module")
def posteriors():
    names = [r"$\nope$", "_b", "c", "d"]
    graph = idm.pair_graph(idm.puzzle("three-ways").w, mentions=names)
    return {method: idm.infer(graph, method, trace=True) for method in ("bp", "mcmc")} | {
        "exact": idm.infer(graph, "exact")
    }


def test_every_figure_takes_axes_and_saves(posteriors, tmp_path):
    exact, bp, mcmc = (posteriors[method] for method in ("exact", "bp", "mcmc"))
    figure = Figure(figsize=(12, 9))
    drawings = [
        (views.pair_probabilities, exact), (views.top_partitions, mcmc), (views.chains, mcmc),
        (views.entity_counts, {r"$\nope$": exact, "_hidden": mcmc}), (views.draw, exact.graph),
        (views.against_exact, [bp, mcmc]), (views.convergence, bp), (views.convergence, mcmc),
        (views.beliefs, bp.trace),
    ]  # fmt: skip
    for (draw, result), ax in zip(drawings, figure.subplots(3, 3).ravel(), strict=True):
        assert draw(result, ax=ax) is ax
        assert ax.get_legend() or ax.texts or ax.images
    assert len(figure.axes[3].get_legend().texts) == 2
    for suffix in ("pdf", "svg"):
        figure.savefig(tmp_path / f"figure.{suffix}")


def test_max_marginals_are_not_called_errors(posteriors):
    best = idm.infer(posteriors["exact"].graph, "bp", max_product=True)
    (label,) = views.against_exact(best, ax=Figure().subplots()).get_legend().texts
    assert "max-marginals" in label.get_text() and "error" not in label.get_text()
    assert "max-marginals" in " ".join(list_texts(best.show().scene))


def test_figures_plot_the_numbers(posteriors):
    exact, bp = posteriors["exact"], posteriors["bp"]
    x, y = views.against_exact(bp, ax=Figure().subplots()).lines[-1].get_data()
    upper = np.triu_indices(4, 1)
    assert np.allclose([x, y], [exact.pair_probabilities[upper], bp.pair_probabilities[upper]])
    bars = views.entity_counts(exact, ax=Figure().subplots()).patches
    assert [bar.get_height() for bar in bars] == pytest.approx(exact.entity_counts[1:])
    ax = views.calibration([0.1, 0.1, 0.9, 1, 1, 0.9], [0, 1, 1, 1, 1, 0], Figure().subplots())
    assert np.allclose(ax.lines[1].get_xydata(), [[0.1, 0.5], [0.95, 0.75]])
