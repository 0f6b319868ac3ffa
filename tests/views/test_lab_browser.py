"""The lab in a real JupyterLab, driven as a reader would."""

import re

import pytest
from playwright.sync_api import expect

import idmodels as idm

pytestmark = pytest.mark.slow

NEWS = (
    "Transport minister Helen Marsh said on Tuesday that the ferry between Dover and Calais would "
    "keep running, after its operator agreed a deal with the government. Marsh told reporters that "
    "the company had asked for help in March. Its chief executive, Paul Okafor, thanked her and "
    "said he expected the route to make a profit by spring. But Tom Marsh, who leads the union, "
    "warned that his members had not been consulted. Okafor promised to meet him next week."
)
CELL = """
import idmodels as idm

@idm.on_entities(weight=-9)
def lonely(entity):
    return len(entity.mentions) == 1

idm.lab(models=["model1", "model2", "model3", idm.Model1.pretrained().with_template(lonely)])
"""
YOURS = "Model 1 + lonely"


@pytest.fixture(scope="module")
def notebook(open_notebook):
    with open_notebook("lab.ipynb", [CELL]) as page:
        expect(page.locator(".idm-lab")).to_have_attribute("data-answered", "0")
        yield page


@pytest.fixture
def lab(notebook):
    """The lab as it began, but on the Powell puzzle and with our three models."""
    root = notebook.locator(".idm:has(.idm-lab)")
    while get_button(root, "Undo").is_enabled():
        get_button(root, "Undo").click()
    root.get_by_label(YOURS).uncheck()
    select_option(root, "example", "puzzle: powell")
    yield root
    assert notebook.errors == []


def wait_for_reply(lab):
    expect(lab).not_to_have_class(re.compile("idm-waiting"))
    return lab.locator(".idm-scene")


def wait_for_final(lab):
    expect(lab).not_to_have_class(re.compile("idm-waiting|idm-rough"))
    return lab.locator(".idm-scene")


def select_option(lab, menu, option):
    lab.get_by_label(menu, exact=True).select_option(option)
    return wait_for_reply(lab)


def get_button(lab, name):
    return lab.get_by_role("button", name=name, exact=True)


def paste_text(lab, text):
    lab.get_by_role("textbox").fill(text)
    return wait_for_reply(lab)


def locate_word(lab, word):
    """The middle of a word of `NEWS` on the screen."""
    tokens = [token.text for token in idm.Document.from_text(NEWS).tokens]
    shape = wait_for_reply(lab).locator(f"[data-word='{tokens.index(word)}']").first
    shape.scroll_into_view_if_needed()
    box = shape.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click_words(lab, *words):
    for word in words:
        lab.page.mouse.click(*locate_word(lab, word))


def select_words(lab, first, last):
    mouse = lab.page.mouse
    mouse.move(*locate_word(lab, first))
    mouse.down()
    mouse.move(*locate_word(lab, last), steps=3)
    mouse.up()


def list_mentions(lab):
    """The mentions, as the menu lists them."""
    wait_for_reply(lab)
    options = lab.get_by_label("first mention").locator("option").all_text_contents()
    return [option.partition("  ")[2] for option in options[1:]]


def get_chips(lab):
    return lab.locator(".idm-chip")


def read_picture(lab):
    """All that the picture says, but for the times."""
    return re.sub(
        r"[\d.]+ m?s", "", "|".join(wait_for_final(lab).locator("text").all_text_contents())
    )


def test_a_pasted_paragraph_is_shown_whole_and_its_probabilities_sharpen(lab):
    scene = paste_text(lab, NEWS)
    written = "".join(scene.locator("[data-passive=text]").all_text_contents())
    assert written.replace(" ", "") == NEWS.replace(" ", "")
    expect(wait_for_final(lab)).to_contain_text("own engines")
    expect(scene).not_to_contain_text(re.compile("first estimate|Hastings; not converged"))


def test_a_mention_is_made_by_selecting_words_and_removed_by_a_click(lab):
    paste_text(lab, NEWS)
    found = list_mentions(lab)
    select_words(lab, "keep", "running")
    get_button(lab, "Make a mention").click()
    assert sorted(list_mentions(lab)) == sorted([*found, "keep running"])
    click_words(lab, "Tuesday")
    get_button(lab, "Remove").click()
    assert set(list_mentions(lab)) ^ set(found) == {"keep running", "Tuesday"}
    expect(wait_for_reply(lab)).to_contain_text("“keep running” added; “Tuesday” removed")
    get_button(lab, "Reset all").click()
    assert list_mentions(lab) == found


def test_two_clicks_pin_and_nothing_typed_is_lost(lab):
    paste_text(lab, NEWS)
    click_words(lab, "Tuesday", "spring")
    get_button(lab, "Together").click()
    pin = re.compile(r"“Tuesday” \(\d+\) and “spring” \(\d+\) pinned together")
    expect(wait_for_reply(lab)).to_contain_text(pin)
    text = lab.get_by_role("textbox")
    text.press("Control+Home")
    text.press_sequentially("Ada said so. ")  # "a" and "d" are JupyterLab's keys for cells
    expect(wait_for_reply(lab)).to_contain_text(pin)

    expect(select_option(lab, "example", "story: ferry")).not_to_contain_text("pinned")
    text.press_sequentially("x")
    expect(lab.get_by_label("example")).to_have_value("your text 2")
    expect(select_option(lab, "example", "your text")).to_contain_text(pin)
    expect(text).to_have_value(f"Ada said so. {NEWS}")
    paste_text(lab, "All gone.")
    get_button(lab, "Undo").click()
    expect(text).to_have_value(f"Ada said so. {NEWS}")
    expect(wait_for_reply(lab)).to_contain_text(pin)
    get_button(lab, "Redo").click()
    expect(text).to_have_value("All gone.")


def test_a_mention_cannot_be_pinned_to_itself(lab):
    paste_text(lab, NEWS)
    click_words(lab, "Tuesday", "Tuesday")
    expect(get_button(lab, "Together")).to_be_hidden()
    select_option(lab, "first mention", "1")
    select_option(lab, "second mention", "1")
    expect(get_button(lab, "Pin together")).to_be_disabled()
    select_option(lab, "second mention", "2")
    expect(get_button(lab, "Pin together")).to_be_enabled()


def test_names_only(lab):
    paste_text(lab, NEWS)
    lab.get_by_label("names only").check()
    assert list_mentions(lab) == [m.text for m in idm.Document.from_text(NEWS).proper().mentions]


def test_sliders_follow_the_arrow_keys_and_put_back_change_nothing(lab):
    select_option(lab, "example", "story: ferry")
    select_option(lab, "feature", "bias")
    wait_for_reply(lab).locator("[data-about='0']").first.click()
    select_option(lab, "second mention", "1")
    before = read_picture(lab)
    for name, chip in (("feature weight", "bias +0.2"), ("pair weight", "+0.2")):
        for _ in range(2):
            lab.get_by_label(name).press("ArrowRight")
        expect(get_chips(lab)).to_contain_text([chip])
        expect(wait_for_reply(lab)).to_contain_text("+0.2 added to")
        for _ in range(2):
            lab.get_by_label(name).press("ArrowLeft")
        assert read_picture(lab) == before
    lab.get_by_label("feature weight").press("End")
    assert read_picture(lab) != before
    get_chips(lab).click()
    assert read_picture(lab) == before


def test_a_cell_chooses_a_pair_to_pin_or_to_weigh(lab):
    wait_for_reply(lab).locator("[data-about='1 2'][data-tip*=': 0.']").first.click()
    expect(lab.get_by_label("second mention")).to_have_value("2")
    get_button(lab, "Pin together").click()
    expect(wait_for_reply(lab)).to_contain_text(
        re.compile("(2 entities, 1 mention misplaced.*){3}")
    )
    get_button(lab, "Pin apart").click()
    expect(get_chips(lab)).to_have_text(["“Powell” and “she” apart ×"])
    get_chips(lab).click()
    lab.get_by_label("pair weight").press("End")
    expect(wait_for_reply(lab)).to_contain_text(
        re.compile(r"(2 entities, 1 mention misplaced.*){3}\+9")
    )


def test_without_transitivity_it_shows_the_contradiction(lab):
    lab.get_by_label("transitivity").uncheck()
    scene = wait_for_final(lab)
    expect(scene).to_contain_text(re.compile("all correct(.*not a partition){2}"))
    expect(scene).to_contain_text("but “Mr. Powell” (0) is not “she” (2)")
    first, second, third = (
        scene.locator(f"[data-tip='same[{pair}]'] rect").last.get_attribute("fill")
        for pair in ("0,1", "1,2", "0,2")
    )
    assert first == second != third


def test_a_click_takes_a_disagreement_apart(lab):
    select_option(lab, "example", "puzzle: three-ways")
    expect(lab.locator(".idm-lab")).not_to_contain_text("exact inference")
    wait_for_final(lab).locator("[data-choice][data-about='2 3']").click()
    opened = wait_for_final(lab).locator("[data-detail]:not(.idm-gone, [data-detail*=' '])")
    expect(opened).to_contain_text(re.compile("Model 2.*sum over gender values.*Apart by 0.19"))
    select_option(lab, "engine", "exact")
    expect(wait_for_final(lab)).not_to_contain_text("Metropolis")
    lab.get_by_label("gender", exact=True).uncheck()
    expect(wait_for_reply(lab)).to_contain_text("All give the same answer")


def test_a_users_template_has_a_switch_and_a_slider(lab):
    lab.get_by_label(YOURS).check()
    expect(wait_for_reply(lab)).to_contain_text(f"“lonely” tips {YOURS}")
    lab.get_by_label("lonely weight").press("End")
    expect(wait_for_reply(lab)).to_contain_text("All give the same answer")
    expect(lab.locator(".idm-lab")).to_contain_text(f"{YOURS} −1.00")
    get_chips(lab).click()
    expect(wait_for_reply(lab)).to_contain_text("“lonely” tips")
    lab.get_by_label("lonely", exact=True).uncheck()
    expect(wait_for_reply(lab)).to_contain_text("All give the same answer")


def test_it_keeps_its_result_through_half_typed_markup(lab):
    paste_text(lab, "[Ann Lee|1] met [Bob|2].")
    text = lab.get_by_role("textbox")
    text.press("End")
    text.press_sequentially(" [She and")
    expect(lab.get_by_role("alert")).to_contain_text("line 1")
    expect(wait_for_reply(lab)).to_contain_text("Ann Lee")
    text.press_sequentially(" <b>|1] left.")
    expect(wait_for_reply(lab)).to_contain_text("She and <b>")
    expect(lab.get_by_role("alert")).to_be_hidden()


def test_the_save_button_downloads_the_screen(lab, open_page, tmp_path):
    lab.get_by_label("feature weight").press("ArrowRight")
    with lab.page.expect_download() as download:
        get_button(lab, "Save").click()
    download.value.save_as(tmp_path / "lab.html")
    with open_page((tmp_path / "lab.html").as_uri()) as page:
        expect(page.locator("output")).to_have_text("+0.1")
        assert read_picture(page.locator(".idm")) == read_picture(lab)


def test_a_paragraph_pasted_after_the_puzzle_gets_its_mentions(lab):
    text = lab.get_by_role("textbox")
    paste_text(lab, f"{text.input_value()} {NEWS}")
    assert {"Mr. Powell", "Helen Marsh", "Dover", "Okafor"} <= {
        name.removeprefix("Transport minister ") for name in list_mentions(lab)
    }
    expect(wait_for_final(lab)).not_to_contain_text("all correct")


def test_the_outline_of_a_chosen_mention_does_not_outlast_typing(lab):
    paste_text(lab, NEWS)
    click_words(lab, "Tuesday")
    expect(lab.locator(".idm-chosen").first).to_be_visible()
    paste_text(lab, f"It was all very quiet for a while. {NEWS}")
    expect(lab.locator(".idm-chosen")).to_have_count(0)


def test_undo_restores_the_letters_and_the_colours(lab):
    def read_colours():
        shapes = wait_for_final(lab).locator("[data-about] rect")
        return shapes.evaluate_all("all => all.map(shape => shape.getAttribute('fill'))")

    select_option(lab, "example", "story: ferry")
    before = read_picture(lab), read_colours()
    lab.get_by_label("feature weight").press("End")
    assert read_picture(lab) != before[0]
    get_button(lab, "Undo").click()
    assert (read_picture(lab), read_colours()) == before


def test_a_selection_that_crosses_a_mention_grows_to_hold_it(lab):
    paste_text(lab, NEWS)
    found = list_mentions(lab)
    select_words(lab, "Okafor", "thanked")
    get_button(lab, "Make a mention").click()
    (added,) = set(list_mentions(lab)) - set(found)
    assert "Paul Okafor" in added


def test_a_currency_sign_stays_with_its_number(lab):
    paste_text(lab, "Acme paid $4 million. The firm could afford it.")
    assert any(name.startswith("$4") for name in list_mentions(lab))
    expect(wait_for_final(lab)).not_to_contain_text("$ 4")


def test_a_long_list_of_disagreements_has_next_and_previous(lab):
    lab.get_by_label("Single link").check()
    paste_text(lab, NEWS)
    lab.get_by_label("feature weight").press("End")
    scene = wait_for_final(lab)
    expect(scene).to_contain_text("These are 1 to 5.")
    scene.get_by_role("button").filter(has_text="Next").click()
    expect(wait_for_final(lab)).to_contain_text("These are 6 to")
    scene.get_by_role("button").filter(has_text="Previous").click()
    expect(wait_for_final(lab)).to_contain_text("These are 1 to 5.")


def test_a_click_opens_an_engines_stepper_on_the_same_text(lab):
    select_option(lab, "example", "story: ferry")
    wait_for_final(lab).locator("[data-stepper='Model 1']").click()
    stepper = lab.locator(".idm-attachment")
    expect(stepper.locator(".idm-caption")).to_contain_text("The chain starts")
    expect(stepper).to_contain_text(idm.story("ferry").mentions[0].text[:8])
    get_button(stepper, "Close").click()
    expect(stepper).to_have_count(0)


def test_a_slow_save_is_not_taken_for_a_dead_kernel(open_notebook):
    cell = """
import time, idmodels as idm
lab = idm.lab()
lab.save = lambda *arguments, save=lab.save: (time.sleep(4), save(*arguments))
lab"""
    with open_notebook("slow.ipynb", [cell]) as page:
        root = page.locator(".idm:has(.idm-lab)")
        root.get_by_label("format").select_option("svg")
        root.evaluate(
            """root => new MutationObserver(() => {
                window.wasSilent ||= root.matches(".idm-silent");
            }).observe(root, { attributes: true })"""
        )
        with page.expect_download():
            get_button(root, "Save").click()
        assert page.evaluate("window.wasSilent") is False


def test_after_a_restart_it_says_that_the_picture_is_dead(open_notebook):
    with open_notebook("dead.ipynb", ["import idmodels as idm; idm.lab()"]) as page:
        lab = page.locator(".idm:has(.idm-lab)")
        expect(page.locator(".idm-lab")).to_be_visible()
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        lab.get_by_label("gender").uncheck()
        expect(lab.get_by_text("run this cell again")).to_be_visible()
        page.errors.clear()  # JupyterLab reports the widget's lost connection


def test_a_slow_old_answer_never_replaces_a_newer_one(open_page, tmp_path):
    widget = idm.lab("[Old] [news].").widget
    old, settings = (
        widget.reply,
        widget.request["settings"] | {"texts": {"your text": "[New] [news]."}},
    )
    widget.request = {"number": 1, "settings": settings}
    state = {"menus": widget.menus, "request": widget.request, "reply": widget.reply}
    (tmp_path / "empty.html").write_text("<!doctype html><body>", encoding="utf-8")
    with open_page((tmp_path / "empty.html").as_uri()) as page:
        page.evaluate(
            """async ([code, state, old]) => {
                const url = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
                const heard = {};
                const on = (name, f) => (heard[name] = f);
                const model = { get: (name) => state[name], on, send() {} };
                await (await import(url)).default.render({ model, el: document.body });
                state.reply = old;
                await heard["change:reply"]();
            }""",
            [widget._esm, state, old],
        )
        expect(page.locator(".idm-scene")).to_contain_text("New")
        expect(page.locator(".idm-scene")).not_to_contain_text("Old")
