"""The steppers on a projector and on a phone: what fits, what the keys do, and what they say."""

import math
import re
from functools import cache

import numpy as np
import pytest
from playwright.sync_api import expect

import idmodels as idm

TRACE = 'idm.infer(idm.puzzle("pronoun").graph(2), "{}", trace=True).trace'
WORKED = "[data-detail]:not(.idm-gone):has(text)"
EXTENT = """root => {
    const texts = [...root.querySelectorAll("text")].filter((t) => t.getClientRects().length);
    const boxes = [...texts, ...root.querySelectorAll(".idm-bar > *")].map((e) => e.getBoundingClientRect());
    const sizes = texts.map((t) => parseFloat(getComputedStyle(t).fontSize) * t.getScreenCTM().a);
    const top = root.getBoundingClientRect().top;
    return {
        right: Math.max(...boxes.map((box) => box.right)),
        height: Math.max(...boxes.map((box) => box.bottom)) - top,
        size: sizes.sort((a, b) => a - b)[sizes.length >> 1],
    };
}"""  # noqa: E501


@cache
def create_stepper(method):
    return eval(TRACE.format(method)).show(step=1)


def show_trace(graph, method, step=None, **options):
    return idm.infer(graph, method, trace=True, **options).trace.show(step=step)


def resize_page(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }")


@pytest.mark.parametrize("method", ["bp", "mcmc", "search", "smc", "meanfield"])
def test_a_page_fits_a_projector_and_a_phone(open_view, method):
    with open_view(create_stepper(method), reduced_motion="reduce") as page:
        for width, height in ((1024, 768), (1280, 720), (390, 844)):
            resize_page(page, width, height)
            extent = page.locator(".idm").evaluate(EXTENT)
            assert extent["right"] <= width and extent["size"] >= 11, (width, extent)
            assert extent["height"] <= height or width == 390


@pytest.mark.slow
def test_the_arithmetic_is_on_the_screen_in_jupyterlab(open_notebook):
    with open_notebook("fit.ipynb", [f"import idmodels as idm\n{TRACE.format('bp')}"]) as page:
        page.get_by_role("button", name="next", exact=True).click()
        for size in ((1280, 720), (1024, 768)):
            resize_page(page, *size)
            page.locator(".idm").evaluate("root => root.scrollIntoView()")
            for part in (page.locator(".idm-bar"), page.locator(WORKED)):
                expect(part).to_be_in_viewport(ratio=0.99)
            assert page.locator(".idm").evaluate(EXTENT)["size"] >= 8.4  # beside the file browser


def test_the_keys_work_whatever_was_clicked(open_view):
    with open_view(create_stepper("bp"), reduced_motion="reduce") as page:
        counter = page.locator("output")
        page.get_by_role(
            "button", name=re.compile(r"^From transitivity.* to same\[1,2\]$")
        ).first.click()
        expect(page.locator(WORKED)).to_contain_text("The message to same[1,2]")
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        expect(counter).to_contain_text("iteration 1 of")
        expect(page.locator("[data-choice][aria-pressed=true]")).to_have_count(1)
        page.get_by_role("button", name="next", exact=True).click()
        page.keyboard.press(" ")
        expect(page.get_by_role("button", name="pause")).to_be_visible()
        expect(counter).not_to_contain_text(re.compile("iteration [123] of"))
        page.keyboard.press(" ")
        expect(page.get_by_role("button", name="play")).to_be_visible()


def test_a_clicker_steps_and_the_speed_menu_gives_the_keys_back(open_view):
    with open_view(create_stepper("bp")) as page:
        counter = page.locator("output")
        page.keyboard.press("PageDown")
        expect(counter).to_contain_text("iteration 2 of")
        page.get_by_label("speed").focus()
        page.keyboard.press("ArrowRight")
        expect(counter).to_contain_text("iteration 3 of")
        expect(page.get_by_label("speed")).to_have_value("1")
        page.keyboard.press("PageUp")
        expect(counter).to_contain_text("iteration 2 of")


@pytest.mark.slow
def test_jupyterlab_gets_its_commands_after_a_click(open_notebook, jupyter):
    cells = [f"import idmodels as idm\n{TRACE.format('search')}"]
    with open_notebook("keys.ipynb", cells) as page:
        is_dirty = "jupyterapp.shell.currentWidget.context.model.dirty"
        page.get_by_role("button", name="next", exact=True).click()
        assert page.evaluate(is_dirty)
        page.keyboard.press("Control+s")
        page.wait_for_function(f"!{is_dirty}")
        page.get_by_role("button", name="back", exact=True).click()
        page.keyboard.press("Shift+Enter")
        expect(page.locator(".jp-InputPrompt").first).to_have_text("[2]:")


def test_a_factors_table_opens_by_touch(open_view):
    phone = {"has_touch": True, "is_mobile": True, "viewport": {"width": 390, "height": 800}}
    with open_view(idm.puzzle("pronoun").graph(2).show(), **phone) as page:
        page.locator("[data-part=transitivity][data-tip]").first.tap()
        expect(page.locator(".idm-tip")).to_be_visible()
        expect(page.locator(".idm-tip")).to_contain_text("0, 1, 1:  −∞")


@pytest.mark.parametrize("key", ["model1", "model2", "antecedent"])
def test_the_sampler_starts_feasible_and_prints_no_stand_in_for_infinity(key):
    graph = idm.models.MODELS[key].pretrained().graph(idm.story()).condition([(0, 4)], [(0, 1)])
    trace = idm.infer(graph, "mcmc", samples=8, trace=300).trace
    assert trace[0].is_feasible
    assert all(abs(p.score_change) < 500 or p.score_change == -math.inf for p in trace)
    assert not any(
        re.search(r"\d{4}\.\d|\de\+", f.caption) for f in trace.show().frame_sequence.frames
    )


def test_lesson_3s_chain_ends_near_the_exact_posterior():
    graph, errors = idm.puzzle("surname").graph(1), []
    ((best, expected),) = idm.infer(graph, "exact").top(1)
    options = {"moves": ["split-merge", "birth-death", "gibbs"], "init": idm.Partition([0] * 5)}
    for seed in range(5):
        trace = idm.infer(graph, "mcmc", seed, samples=8, trace=True, **options).trace
        errors.append(abs(np.mean([p.after.partition == best for p in trace]) - expected))
    assert max(errors) < 0.15


def test_a_broken_hard_rule_is_called_that():
    graph = idm.puzzle("powell").graph(3).condition(apart=[(0, 1)])
    frames = idm.infer(graph, "mcmc", samples=8, trace=200, moves=["birth-death"]).trace.show()
    assert any("would break a hard rule" in f.caption for f in frames.frame_sequence.frames)


def test_the_hybrids_search_ends_at_its_answer_and_names_its_words():
    model, doc = idm.Hybrid.pretrained(), idm.story()
    posterior = model.infer(doc, "search", trace=True)
    last = posterior.trace.show().frame_sequence.frames[-1]
    assert posterior.trace[-1].partition == model.predict(doc)
    assert f"“{doc.mentions[posterior.trace[-1].mentions[0]].text}”" in last.caption


def test_the_gains_of_a_thinned_search_add_up():
    w = np.triu(np.random.default_rng(0).normal(size=(400, 400)), 1)
    trace = idm.infer(idm.pair_graph(w + w.T), "search", algorithm="greedy", trace=True).trace
    captions = [f.caption.replace("−", "-") for f in trace.show().frame_sequence.frames[1:]]
    gains = [*map(float, re.findall(r"gain ([+-]?[\d.]+\d)", " ".join(captions)))]
    assert len(captions) < len(trace) - 1
    assert sum(gains) == pytest.approx(trace.posterior.log_score, abs=0.005 * len(gains))


def test_model_1s_search_on_the_story_builds_its_answer_move_by_move():
    posterior = idm.Model1.pretrained().infer(idm.story(), "search", trace=True)
    assert len(posterior.trace) > 6 and posterior.trace[-1].partition == posterior.partition


def test_a_tooltip_follows_the_iteration(open_view):
    trace = eval(TRACE.format("bp"))
    receiver = trace.factors[0].variables[0]
    with open_view(trace.show(step=1)) as page:
        page.locator("[data-choice='0']").hover()
        for step in (2, 3):
            page.keyboard.press("ArrowRight")
            values = zip(receiver.states, trace.message(step, 0, receiver.name), strict=True)
            displayed = ", ".join(f"{state}: {p:.2f}" for state, p in values)
            expect(page.locator(".idm-tip")).to_contain_text(displayed)
        page.keyboard.press("Home")
        expect(page.locator(".idm-tip")).to_be_hidden()


def test_a_page_keeps_the_theme_that_it_was_saved_in(open_view):
    for dark, reader, ground in ((True, "light", "20, 22, 26"), (False, "dark", "255, 255, 255")):
        with open_view(create_stepper("search"), dark=dark, color_scheme=reader) as page:
            expect(page.locator(".idm")).to_have_css("background-color", f"rgb({ground})")


def test_the_search_recolours_only_what_moves(open_view):
    trace = idm.infer(idm.puzzle("chain").graph(3), "search", trace=True).trace
    fills = "all => Object.fromEntries(all.map(e => [e.dataset.about, e.firstChild.getAttribute('fill')]))"  # noqa: E501
    with open_view(trace.show()) as page:
        before = page.locator("[data-key^=mention]").evaluate_all(fills)
        for step in list(trace)[1:]:
            page.keyboard.press("ArrowRight")
            after = page.locator("[data-key^=mention]").evaluate_all(fills)
            assert {int(i) for i in after if after[i] != before[i]} == set(step.mentions)
            before = after


def test_the_search_draws_its_pins_and_counts_its_gains_under_them(open_view):
    puzzle = idm.puzzle("chain")
    graph = puzzle.graph(3).condition(together=[(0, 5)], apart=[(1, 2)])
    trace = idm.infer(graph, "search", trace=True).trace
    totals = [(puzzle.w * step.partition.matrix()).sum() / 2 for step in trace]
    with open_view(trace.show()) as page:
        expect(page.locator("[data-pin][data-about='0 5'][data-tip$=together]")).to_have_count(1)
        expect(page.locator("[data-pin][data-about='1 2'][data-tip$=apart]")).to_have_count(1)
        for gain in np.diff(totals):
            page.keyboard.press("ArrowRight")
            expect(page.locator(".idm-caption")).to_contain_text(
                f"gain {gain:+.2f}".replace("-", "−")
            )


@pytest.mark.parametrize(("puzzle", "model"), [("three-ways", 1), ("pronoun", 2)])
def test_the_search_explains_its_downhill_moves(open_view, puzzle, model):
    trace = idm.infer(idm.puzzle(puzzle).graph(model), "search", trace=True).trace
    k = next(k for k, step in enumerate(trace) if step.gain < 0)
    with open_view(trace.show(step=k)) as page:
        displayed = page.locator(".idm-caption").inner_text().replace("−", "-")
    gain, edges, rest = map(float, re.findall(r"[+-]\d+\.\d+", displayed))
    joined = trace[k].partition.matrix().astype(int) - trace[k - 1].partition.matrix()
    assert edges == (idm.puzzle(puzzle).w * joined).sum() / 2
    assert (
        gain == pytest.approx(edges + rest, abs=0.011) and "looks at the edges alone" in displayed
    )


def test_the_sampler_shows_only_changes_and_gives_one_chance_for_each(open_view):
    w = np.array(
        [[0, 12, -12], [12, 0, 0], [-12, 0, 0]]
    )  # some moves have a chance of 6 in a million
    view = idm.infer(idm.entity_graph(w), "mcmc", trace=80).trace.show()
    with open_view(view) as page:
        steps = page.evaluate(
            """frames => Array.from({ length: frames }, () => {
                document.querySelector("[aria-label=next]").click();
                const panel = document.querySelector("[font-size='17']");
                return [document.querySelector(".idm-caption").textContent, panel?.textContent];
            })""",
            len(view.frame_sequence.frames) - 1,
        )
    *proposals, (end, _) = steps
    assert end.endswith(f"{len(proposals) // 2} offered a change.") and len(proposals) < 160
    assert all(re.search(r"mention \d.* to ", caption) for caption, _ in proposals[::2])
    assert all(f" {chance}" in caption for caption, chance in proposals)
    assert "<1%" in {chance for _, chance in proposals}


def test_the_particles_end_as_the_posterior(open_view):
    graph = idm.puzzle("powell").graph(3)
    with open_view(show_trace(graph, "smc")) as page:
        page.keyboard.press("End")
        expect(page.locator(".idm-caption")).to_contain_text("5 particles, and all are kept")
        displayed, exact = page.locator("text").all_text_contents(), idm.infer(graph, "exact")
    assert (
        f"log Z so far: {exact.log_z:.2f}" in displayed and f"{exact.top(1)[0][1]:.0%}" in displayed
    )


def create_chain(states):
    rng, names = np.random.default_rng(0), "abcd"
    tables = [rng.normal(size=(states, states)) for _ in names[1:]]
    templates = [
        idm.Template(f"link {k}", [tuple(names[k : k + 2])], t) for k, t in enumerate(tables)
    ]
    return idm.FactorGraph(dict.fromkeys(names, states), templates)


def test_mean_field_climbs_towards_log_z(open_view):
    trace = idm.infer(create_chain(2), "meanfield", trace=True).trace
    gap = idm.infer(create_chain(2), "exact").log_z - trace.bounds[-1]
    with open_view(trace.show()) as page:
        page.keyboard.press("End")
        expect(page.locator(".idm-caption")).to_contain_text(f"{gap:.2f} below log Z")
        expect(page.locator(".idm-scene")).to_contain_text(f"d = 1{trace.belief(-1, 'd')[1]:.2f}")


def test_max_product_on_a_chain_is_exact(open_view):
    with open_view(show_trace(create_chain(3), "bp", -1, max_product=True)) as page:
        expect(page.locator(".idm-caption")).to_contain_text("0.000 from exact max-marginals")
        expect(page.locator(WORKED)).to_contain_text("Max-product keeps")
        page.keyboard.press("Home")
        expect(page.locator(".idm-caption")).not_to_contain_text("0.000")


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (idm.puzzle("pronoun").graph(2), {"damping": 0.25}),
        (create_chain(9), {"damping": 0}),
        (create_chain(4), {"damping": 0.5, "max_product": True}),
    ],
    ids=["agreement", "many states", "max-product"],
)
def test_every_number_of_a_message_follows_from_those_beside_it(open_view, graph, options):
    combine, d = max if options.get("max_product") else sum, options["damping"]
    with open_view(show_trace(graph, "bp", 2, **options)) as page:
        panels = page.locator("[data-detail]:has(text)").evaluate_all(
            """all => all.map(panel => [...panel.querySelectorAll("text")].map(
                (text) => [text.textContent, text.hasAttribute("font-weight")]))"""
        )
    assert len(panels) >= 6
    for panel in panels:
        texts = [text for text, _ in panel]
        displayed, start = " ".join(texts), texts.index("total")
        assert "less likely" not in displayed and "…" not in displayed
        assert (f"sent = last^{d:g} × new^{1 - d:g}" if d else "no damping") in displayed
        terms, sums = [], []
        for text, bold in panel[texts.index("theirs") + 3 : start]:
            product, equals, value = text.rpartition(" = ")
            if equals:
                terms.append(float(value))
            if " × " in product:
                assert math.prod(map(float, product.split(" × "))) == pytest.approx(terms[-1], 0.02)
            if bold:
                assert float(text) == pytest.approx(combine(terms), 0.01)
                sums.append(float(text))
                terms = []
        assert not terms
        columns = np.array([float(t) for t in texts[start:] if re.fullmatch(r"[\d.e+-]+", t)])
        totals, new, *damped = columns.reshape(4 if d else 2, -1)
        assert list(totals[: len(sums)]) == sums and len(totals) - len(sums) <= 1
        assert new == pytest.approx(totals / totals.sum(), rel=0.02)
        if d:
            mean = damped[0] ** d * new ** (1 - d)
            assert damped[1] == pytest.approx(mean / mean.sum(), rel=0.02)


def test_a_network_keeps_its_states_letters_and_observations(open_view):
    names = ["smoker", "has tuberculosis or cancer of the lungs", "positive X-ray"]
    tables = np.log([[[0.1, 0.9], [0.02, 0.98]], [[0.98, 0.02], [0.05, 0.95]]])
    templates = [
        idm.Template("P(smoker)", [names[0]], np.log([0.5, 0.5])),
        idm.Template("P(either | smoker)", [tuple(names[:2])], tables[0]),
        idm.Template("P(xray | either)", [tuple(names[1:])], tables[1]),
    ]
    graph = idm.FactorGraph(dict.fromkeys(names, ("yes", "no")), templates)
    graph, letters = graph.condition(observed={names[2]: "yes"}), []
    for view in (graph.show(), show_trace(graph, "bp", -1)):
        with open_view(view) as page:
            expect(page.locator("[data-tip*='observed to be yes']")).to_have_text(
                re.compile("= yes$")
            )
            factor = page.locator("[data-tip^='P(xray']")
            factor.hover()
            expect(page.locator(".idm-tip")).to_contain_text("log-potential")
            expect(page.locator(".idm-tip")).to_contain_text("no, yes:  −3.00  (0.05)")
            letters.append(factor.inner_html())
            displayed = "|".join(page.locator("text").all_text_contents())
    ill = 0.06 * 0.98 / (0.06 * 0.98 + 0.94 * 0.05)
    assert re.search(rf"has tuberculosis[^|]*… = yes\|{ill:.2f}", displayed)
    assert letters[0] == letters[1]
