"""Each widget in a real JupyterLab and as an exported page, driven as a reader would."""

import re

import pytest
from playwright.sync_api import expect

import idmodels as idm

LIGHT_INK = "rgb(232, 235, 239)"
HOSTILE = "[<script>alert(1)</script>|1] & [$x$|2] met [Zoë $y$|1]."
SETUP = f"""
import idmodels as idm
def trace(name, model, method, **options):
    return idm.infer(idm.puzzle(name).graph(model), method, **{{"trace": True}} | options).trace
hostile = idm.Document.from_markup({HOSTILE!r}, "</title><b>&")
"""
WIDGETS = {
    "metropolis": 'trace("surname", 1, "mcmc", trace=300)',
    "messages": 'trace("powell", 3, "bp", damping=0)',
    "search": 'trace("chain", 3, "search", algorithm="greedy")',
    "graph": 'idm.puzzle("pronoun").graph(2)',
    "comparison": 'idm.compare(idm.puzzle("three-ways"))',
    "hostile": "idm.compare(hostile)",
}


@pytest.fixture(scope="module")
def notebook(open_notebook):
    """A notebook with one cell for each widget, run from top to bottom."""
    with open_notebook("a.ipynb", [SETUP, *WIDGETS.values(), "idm.lab()"]) as page:
        expect(page.locator(".idm:visible")).to_have_count(len(WIDGETS) + 1)
        expect(page.locator(".idm-lab")).to_have_attribute("data-answered", "0")
        yield page


@pytest.fixture(params=["page", pytest.param("jupyter", marks=pytest.mark.slow)])
def widget(request, open_page, tmp_path):
    """Gives the player of one of `WIDGETS`, first as a saved page and then in the notebook."""
    name = request.function.__name__.split("_")[1]
    if request.param == "jupyter":
        page = request.getfixturevalue("notebook")
        yield page.locator(".idm").nth(list(WIDGETS).index(name))
        assert page.errors == []
        return
    scope = {}
    exec(SETUP, scope)
    eval(WIDGETS[name], scope).show().save_html(tmp_path / "page.html")
    with open_page((tmp_path / "page.html").as_uri()) as page:
        yield page.locator(".idm")


def drag_slider(slider, *shares):
    """Press on a slider, move through some shares of its length, and let go."""
    slider.scroll_into_view_if_needed()
    box, mouse = slider.bounding_box(), slider.page.mouse
    for k, share in enumerate(shares):
        mouse.move(box["x"] + 2 + share * (box["width"] - 4), box["y"] + box["height"] / 2, steps=4)
        if k == 0:
            mouse.down()
    mouse.up()


def get_button(root, name):
    return root.get_by_role("button", name=name, exact=True)


def test_metropolis_shows_a_proposal_and_then_its_verdict(widget):
    caption, scene = widget.locator(".idm-caption"), widget.locator(".idm-scene")
    expect(caption).to_have_text("The chain starts with 5 entities.")
    expect(widget.locator("[data-key^=entity]")).to_have_count(5)
    while not caption.inner_text().startswith("Propose"):
        get_button(widget, "next").click()
    expect(scene).to_contain_text("to be decided")
    proposal = caption.inner_text()
    widget.press("ArrowRight")
    expect(caption).to_contain_text(re.compile("^(Accepted|Rejected)"))
    expect(scene).not_to_contain_text("to be decided")
    get_button(widget, "back").click()
    expect(caption).to_have_text(proposal)

    drag_slider(widget.get_by_label("step"), 0, 0.5)
    expect(widget.locator("output")).to_have_text(re.compile(r"proposal 1[2-7]\d of 300"))
    widget.get_by_label("speed").select_option("200")
    get_button(widget, "play").click()
    expect(widget.locator("output")).to_have_text("proposal 300 of 300")
    assert widget.locator("[data-key^=entity]").count() < 5
    widget.press("Home")
    expect(widget.locator("output")).to_have_text("start")


def test_messages_open_their_arithmetic(widget):
    expect(widget.locator("[data-choice]")).to_have_count(0)
    widget.press(" ")
    expect(widget.locator("output")).to_have_text("iteration 2 of 2")
    expect(widget.locator(".idm-caption")).to_contain_text("0.000 from exact")
    worked = widget.locator("[data-detail]:not(.idm-gone)").last
    expect(worked).to_contain_text("to same[0,1]")
    widget.locator("[data-choice='2']").click()
    expect(worked).to_contain_text("to same[1,2]")
    expect(worked).to_contain_text("same[0,1] says 0: .119, 1: .881")  # 1 / (1 + e^2), from w = 2
    widget.locator("[data-choice='1']").press("Enter")
    expect(worked).to_contain_text("to same[0,2]")


def test_search_ends_short_of_the_proven_optimum(widget):
    expect(widget.locator(".idm-scene")).to_contain_text("7 edges in disagreement")
    get_button(widget, "next").click()
    expect(widget.locator(".idm-caption")).to_contain_text("gain +4.00, score 4.00, 8.00 short")
    widget.press("End")
    expect(widget.locator(".idm-caption")).to_contain_text("score 10.00, 2.00 short")
    get_button(widget, "first").click()
    expect(widget.locator(".idm-caption")).to_contain_text("Start from 6 entities")


def test_graph_hides_a_template_and_shows_a_table(widget):
    triangles = widget.locator("[data-part=transitivity][data-tip]:visible")
    expect(triangles).to_have_count(4)
    triangles.first.hover()
    expect(widget.locator(".idm-tip")).to_contain_text("0, 1, 1:  −∞  (0)")
    widget.locator("[data-switch=transitivity]").click()
    expect(triangles).to_have_count(0)
    expect(widget.locator("[data-part=agreement][data-tip]:visible")).to_have_count(6)
    widget.locator("[data-switch=transitivity]").click()
    expect(triangles).to_have_count(4)


def assert_highlighted(root, mention):
    root.locator(f"[data-about='{mention}']").first.hover()
    lit = root.locator(".idm-hovering .idm-lit")
    expect(lit.filter(has_text=f"entity[{mention}]")).to_have_count(1)
    assert lit.and_(root.locator(f"[data-key='mention {mention}']")).count() == 1
    assert lit.and_(root.locator("[data-tip*=' and '][data-tip*=': 0.']")).count() >= 3  # heatmaps
    assert all(str(mention) in e.get_attribute("data-about").split() for e in lit.all()[::7])


def test_comparison_links_a_mention_across_its_panels(widget):
    assert_highlighted(widget, 2)
    expect(widget.locator(".idm-scene")).to_contain_text("Where they disagree, and why")


def test_hostile_text_stays_text(widget):
    for words in ("<script>alert(1)</script>", "&", "$x$", "Zoë $y$", "</title><b>&"):
        expect(widget.locator(".idm-scene")).to_contain_text(words)
    expect(widget.locator("script, .idm-scene b, mjx-container")).to_have_count(0)


def test_an_exported_comparison_has_a_slider(open_page, tmp_path):
    idm.compare(idm.puzzle("powell")).save_html(tmp_path / "page.html")
    with open_page((tmp_path / "page.html").as_uri(), color_scheme="dark") as page:
        caption = page.locator(".idm-caption")
        expect(caption).to_contain_text("2 under Model 3")
        drag_slider(page.get_by_role("slider"), 0.5, 1)
        expect(caption).to_contain_text("1 under Model 3")
        drag_slider(page.get_by_role("slider"), 1, 0)
        expect(caption).to_contain_text("3 under Model 3")
        assert_highlighted(page.locator(".idm"), 1)
        expect(page.locator("text", has_text="Model 1").first).to_have_css("fill", LIGHT_INK)


def test_a_page_without_javascript_keeps_its_picture(open_page, tmp_path):
    idm.story().show().save_html(tmp_path / "page.html")
    with open_page((tmp_path / "page.html").as_uri(), java_script_enabled=False) as page:
        expect(page.locator("svg")).to_be_visible()


@pytest.mark.slow
def test_widgets_follow_the_dark_theme(notebook):
    notebook.evaluate(
        "jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
    )
    expect(notebook.locator(".idm text", has_text="Model 1").last).to_have_css("fill", LIGHT_INK)
