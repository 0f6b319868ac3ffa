"""Saved pages in Firefox, driven by Mozilla's own client: Playwright needs a patched build."""

import gc
import shutil

import pytest

import idmodels as idm


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr")
    if program is None:
        pytest.skip("no firefox-esr on PATH")
    from marionette_driver.marionette import Marionette

    log = str(tmp_path_factory.mktemp("firefox") / "gecko.log")
    driver = Marionette(bin=program, headless=True, port=0, gecko_log=log)
    try:
        driver.start_session()
        driver.timeout.implicit = 60
        yield driver
    finally:
        driver.cleanup()
        gc.collect()  # its profile removes itself, which it cannot do as Python exits


@pytest.fixture
def opened(firefox, tmp_path):
    """Open a view's page. Gives a function that finds an element."""

    def opening(view, width=1280, **options):
        view.save(tmp_path / "page.html", **options)
        firefox.set_window_rect(width=width, height=800)
        firefox.navigate((tmp_path / "page.html").as_uri())
        firefox.find_element("css selector", ".idm-scene text")
        return lambda selector: firefox.find_element("css selector", selector)

    return opening


def press(firefox, key):
    firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()


@pytest.mark.parametrize("method", ["mcmc", "bp", "search"])
@pytest.mark.parametrize("width", [1280, 500])
@pytest.mark.slow
def test_a_stepper_fits_and_follows_its_keys(firefox, opened, method, width):
    from marionette_driver.keys import Keys

    view = idm.infer(idm.puzzle("pronoun").graph(2), method, trace=True).trace.show()
    find, frames = opened(view, width), view.frame_sequence.frames
    right, bottom = firefox.execute_script(
        """const { right, bottom } = document.querySelector(".idm-scene").getBoundingClientRect();
        return [right / innerWidth, bottom / innerHeight]"""
    )
    assert 0.7 < right <= 1 and (bottom <= 1 or width == 500)
    find("[aria-label=next]").click()
    assert find(".idm-caption").text == frames[1].caption
    press(firefox, Keys.END)
    assert find(".idm-caption").text == frames[-1].caption
    press(firefox, Keys.HOME)
    press(firefox, " ")  # the button still has the focus
    assert find("[aria-label=pause]")


@pytest.mark.slow
def test_a_comparison_is_dark_and_has_its_slider(firefox, opened):
    from marionette_driver.keys import Keys

    find = opened(idm.compare(idm.puzzle("powell")).show(), dark=True)
    assert find("body").value_of_css_property("background-color") == "rgb(20, 22, 26)"
    assert find(".idm-scene text").value_of_css_property("fill") == "rgb(232, 235, 239)"
    press(firefox, Keys.END)
    assert "1 under Model 3" in find(".idm-caption").text
