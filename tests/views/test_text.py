"""Whole texts, as a browser lays them out."""

import re

from playwright.sync_api import expect

import idmodels as idm
from idmodels.views import View
from idmodels.views.comparison import SideBySide


def test_a_long_comparison_shows_every_word_and_rings_what_differs(open_view):
    doc = idm.simulate(n=200, seed=3)
    comparison = idm.compare(doc, ["model3", "single-link"], quick=True)
    with open_view(
        View(SideBySide(comparison, selectable=True).draw_panels(["text"]), "text")
    ) as page:
        written = page.locator("[data-passive=text]").all_text_contents()
        assert re.sub(r"\s", "", "".join(written)) == re.sub(r"\s", "", doc.text)
        expect(page.locator("[data-word]")).to_have_count(len(doc.tokens))
        rings = page.locator("[data-disputed]").evaluate_all(
            "all => all.map(e => +e.dataset.about)"
        )
    first, second = (answer.partition for answer in comparison.answers)
    differing = list(zip(*(first.matrix() != second.matrix()).nonzero(), strict=True))
    assert differing and all(i in rings or j in rings for i, j in differing)
    assert set(rings) <= {i for i, _ in differing}


def test_hebrew_reads_from_right_to_left(open_view):
    doc = idm.Document.from_markup("[דנה|1] אמרה Wow לנו כי [היא|1] תבוא.")
    with open_view(doc.show()) as page:
        positions = page.locator("[data-passive=text] text").evaluate_all(
            """all => all.flatMap(text => [...text.textContent].flatMap((letter, k) =>
                /[א-ת.]/.test(letter) ? [text.getExtentOfChar(k).x] : []))"""
        )
    assert len(positions) == 20 and positions == sorted(positions, reverse=True)
