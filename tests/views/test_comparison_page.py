"""A saved comparison: every disagreement opens, and each engine's stepper is a click away."""

import pytest
from playwright.sync_api import expect

import idmodels as idm

OPENED = "[data-detail]:not(.idm-gone, [data-detail*=' '])"


@pytest.fixture(scope="module")
def models():
    return ["model3", idm.Model3().with_weights({"bias": -1})]


@pytest.mark.parametrize("create", [idm.lab, idm.compare], ids=["lab", "compare"])
def test_every_disagreement_opens_on_a_saved_page(open_page, tmp_path, models, create):
    result = create(idm.story(), models)
    found = getattr(result, "comparison", result).disagreements
    result.save_html(tmp_path / "page.html")
    assert len(found) > 5
    with open_page((tmp_path / "page.html").as_uri()) as page:
        for index in range(len(found)):
            page.locator(f"[data-choice='{index}']:visible").first.click()
            expect(page.locator(OPENED)).to_have_attribute("data-detail", str(index))
            expect(page.locator(OPENED)).to_contain_text("log score")


def test_each_engine_has_its_distance_and_its_stepper(open_view):
    comparison = idm.compare(idm.puzzle("pronoun"))
    with open_view(comparison.show()) as page:
        for answer, counter in zip(comparison.answers, ("start", "iteration", "move"), strict=True):
            expect(page.locator(".idm-scene").first).to_contain_text(answer.describe_engine()[:18])
            page.locator(f"[data-stepper='{answer.name}']").click()
            expect(page.locator(".idm-attachment output")).to_contain_text(counter)
