from collections.abc import Iterator

import pytest
from playwright.sync_api import Page

import reelrank
from reelrank import Workspace


@pytest.fixture(scope="module")
def opened(browser, workspace: Workspace) -> Iterator[tuple[Page, list[str]]]:
    """The page at a phone's width, and each console error or request that it causes."""
    address, problems = (workspace.path / "report.html").as_uri(), []
    page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on(
        "request",
        lambda sent: sent.url.startswith((address, "data:", "blob:")) or problems.append(sent.url),
    )
    page.goto(address)
    page.wait_for_selector("body.ready", timeout=120_000)
    yield page, problems
    page.close()


@pytest.fixture
def page(opened: tuple[Page, list[str]]) -> Iterator[Page]:
    yield opened[0]
    assert opened[1] == []


def test_each_stop_shows_what_top_prints(page: Page, workspace: Workspace) -> None:
    mu, examples = (
        workspace.sql("select avg(rating) from ratings").item(),
        workspace.sql("from damping_examples"),
    )
    page.locator("#damping").press("Home")
    for damping in workspace.sql("from damping_errors")["damping"]:
        top = reelrank.top(damping=damping, workspace=workspace.path).movies
        assert float(page.inner_text("#damping-value")) == damping
        shown = page.evaluate("[...document.querySelectorAll('.top tbody tr')].map(row => row.innerText)")
        assert [row.split("\t")[1:3] for row in shown] == [
            [title, f"{score:.4f}"] for title, score in top["title", "score"].rows()
        ]
        counts, means = examples.filter(damping=0)["rating_count", "mean_rating"]
        drawn = page.evaluate("document.querySelector('.pull .chart').data[2].y")
        assert drawn == pytest.approx(list((counts * means + damping * mu) / (counts + damping)), abs=1e-4)
        page.keyboard.press("ArrowRight")


def test_markup_shows_as_text(page: Page, markup: str) -> None:
    assert page.inner_text(".top tbody td.w").startswith(markup)
    assert page.inner_text("#movies tbody td.w").startswith(markup)
    assert "<i>Drama</i>" in page.locator("#genres .ytick").all_text_contents()
    page.evaluate(
        "Plotly.Fx.hover(document.querySelector('.pull .chart'), [{curveNumber: 1, pointNumber: 0}])"
    )
    assert markup in page.locator(".pull .hovertext").text_content()
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


def test_charts_are_labelled_and_fit_a_phone(page: Page) -> None:
    charts = page.locator(".chart").count()
    assert charts > 30
    assert page.locator(".chart .xtitle").count() == page.locator(".chart .ytitle").count() == charts
    assert all(text.endswith(".") for text in page.locator(".finding").all_text_contents())
    assert page.evaluate("document.documentElement.scrollWidth") == 390
