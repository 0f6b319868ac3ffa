"""The site builds, holds together, and works in a browser that can reach nothing else."""

import subprocess
import sys
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
LESSONS = [f"notebooks/{path.stem}.html" for path in sorted(ROOT.glob("notebooks/*.ipynb"))]
MANUAL = [f"docs/{path.stem}.html" for path in sorted(ROOT.glob("docs/*.md"))]
PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}


class SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.ids, self.links = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        if tag == "a" and "href" in attributes:
            self.links.append(attributes["href"])


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """The address of a fresh build, served from a subfolder as many hosts do."""
    directory = tmp_path_factory.mktemp("host")
    options = ["--quiet", "--fail-on-warning", "--conf-dir", ROOT / "docs/site"]
    paths = ["--doctree-dir", directory / "cache", ROOT, directory / "course"]
    subprocess.run([sys.executable, "-m", "sphinx", *options, *paths], check=True)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SilentHandler, directory=directory)
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/course/"
        server.shutdown()


def test_links_reach_every_page_and_none_is_broken(origin, open_page):
    pages, queue = {}, [origin]
    with open_page(origin) as browser:
        while queue:
            address, anchor = urldefrag(queue.pop())
            if address not in pages:
                reply = browser.request.get(address)
                assert reply.ok, address
                is_html = "html" in reply.headers["content-type"]
                pages[address] = Page(reply.text() if is_html else "")
                links = [urljoin(address, link) for link in pages[address].links]
                queue += [link for link in links if link.startswith(origin)]
                assert all(link.startswith((origin, "https://")) for link in links), address
            assert not anchor or unquote(anchor) in pages[address].ids, f"{address}#{anchor}"
    assert {origin + name for name in LESSONS + MANUAL} <= pages.keys()
    assert origin + "_sources/notebooks/04_model_2.ipynb" in pages


def test_every_page_fits_a_phone_with_no_raw_maths_and_its_pictures_live(origin, open_page):
    with open_page(origin, **PHONE) as page:
        for name in ["", *LESSONS, *MANUAL]:
            page.goto(origin + name)
            expect(page.locator(".picture img:visible")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, name
            if name in LESSONS:
                assert not any("$" in text for text in page.locator("article p").all_inner_texts())


def test_on_a_phone_equations_wrap(origin, open_page):
    overflows = []
    with open_page(origin, **PHONE) as page:
        for name in LESSONS:
            page.goto(origin + name)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            page.evaluate("document.fonts.ready")
            measure = "all => all.map(e => e.scrollWidth - e.clientWidth)"
            overflows += [(name, x) for x in page.locator(".equation").evaluate_all(measure)]
        expect(page.locator(".equation").first).to_have_css("overflow-x", "auto")
    assert len(overflows) > 70 and len([item for item in overflows if item[1] > 2]) <= 3


def test_the_reference_has_signatures_and_parameters(origin, open_page):
    with open_page(origin + "docs/reference.html", origin=origin) as page:
        entry = page.locator("dl:has(> dt[id='idmodels.infer'])")
        expect(entry.locator("> dt")).to_contain_text(
            "infer(graph, method=None, seed=0, **options)"
        )
        expect(entry.locator(".field-list > dt")).to_contain_text(["Parameters", "Returns"])


def test_on_a_phone_the_controls_stick_and_nothing_covers_them(origin, open_page):
    with open_page(origin + "notebooks/04_model_2.html", origin=origin, **PHONE) as page:
        stepper = page.locator(".idm-stepper").first
        stepper.evaluate("root => root.scrollIntoView({ behavior: 'instant' })")
        for distance in (400, -100):  # the theme offers "Back to top" after a scroll upwards
            page.evaluate("top => scrollBy({ top, behavior: 'instant' })", distance)
            page.evaluate("new Promise(requestAnimationFrame)")
        for name in ("play", "next"):
            assert stepper.get_by_role("button", name=name, exact=True).evaluate(
                """button => {
                    const { x, y, width, height } = button.getBoundingClientRect();
                    const top = document.elementFromPoint(x + width / 2, y + height / 2);
                    return button.contains(top);
                }"""
            )


def test_a_reader_steps_through_messages_and_unfolds_a_solution(origin, open_page):
    with open_page(origin) as page:
        page.locator(".sidebar-tree").get_by_role("link", name="04 · Model 2").click()
        stepper = page.locator(".idm-stepper").first
        stepper.get_by_role("button", name="first").click()
        before = [stepper.locator(part).text_content() for part in ("output", ".idm-scene")]
        stepper.get_by_role("button", name="next").click()
        expect(stepper.locator("output")).not_to_have_text(before[0])
        assert stepper.locator(".idm-scene").text_content() != before[1]
        page.keyboard.press("ArrowLeft")
        expect(stepper.locator("output")).to_have_text(before[0])

        expect(page.locator(".equation math").first).to_be_visible()
        assert page.evaluate("document.fonts.load('1em \"Site Maths\"').then(f => f.length)") == 1
        solution = page.locator("details").first
        expect(solution.locator("pre")).to_be_hidden()
        solution.get_by_text("Worked solution").click()
        expect(solution.locator("pre")).to_contain_text('check("4.1"')


def test_a_comparison_answers_the_pointer_and_follows_the_theme(origin, open_page):
    with open_page(
        origin + "notebooks/06_side_by_side.html", origin=origin, color_scheme="dark"
    ) as page:
        comparison = page.locator(".idm").first
        comparison.locator("[data-about='2']").first.hover()
        expect(comparison.locator(".idm-lit").first).to_be_visible()
        expect(comparison).to_have_css("color-scheme", "dark")
        page.locator(".theme-toggle:visible").click()
        expect(comparison).to_have_css("color-scheme", "light")


def test_search_finds_a_lesson(origin, open_page):
    with open_page(origin) as page:
        page.get_by_placeholder("Search").fill("treewidth")
        page.keyboard.press("Enter")
        page.locator("#search-results").get_by_role("link", name="Factor graphs").first.click()
        expect(page.locator("h1")).to_contain_text("02")
