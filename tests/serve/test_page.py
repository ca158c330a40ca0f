"""The page at /, in a real browser."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import expect
from support import QUICK, read_data, write_data

import reelrank

HOSTILE = '<img src=x onerror="window.ran=1">' + "W" * 60


@pytest.fixture(scope="module")
def site(serve, demo_data, tmp_path_factory):
    """Every title holds markup, and ids are too large for JavaScript's numbers."""
    folder, large = tmp_path_factory.mktemp("site"), pl.col("movieId") + 2**60
    data = {name: rows.with_columns(large) for name, rows in read_data(demo_data).items()}
    data["movies"] = data["movies"].with_columns(title=pl.lit(HOSTILE + " ") + pl.col("title"))
    settings = {name: QUICK[name] for name in ("network_steps", "flagship_rounds")}
    shutil.copytree(demo_data, folder / "data")
    model = reelrank.fit(write_data(folder / "data", **data), folder / "model", **settings)
    return model, str(serve(model.path).base_url)


@pytest.fixture(params=[1280, 390])
def page(browser, site, request):
    page, faults = browser.new_page(viewport={"width": request.param, "height": 800}), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith((site[1], "data:")) or faults.append(sent.url))
    yield page
    assert faults == [] and page.evaluate("window.ran") is None
    page.close()


def test_the_list_follows_marks_filters_and_the_slider(page, site):
    model, url = site

    def shows(**wish):
        expected = model.recommend(**wish, n=20)
        expect(page.locator("#list .title")).to_have_text(expected["title"].to_list())
        expect(page.locator("#list .reason")).to_have_text(expected["reason"].to_list())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return expected["movie_id"]

    page.goto(url)
    shows()
    expect(page.locator("#about")).to_contain_text("SYNTHETIC")
    word = model.recommend()["title"][0].split()[-3]
    first, second = model.search(word)["movie_id"][:2]
    page.keyboard.press("Tab")
    page.keyboard.type(word)
    page.keyboard.press("Enter")
    shows(like=first)
    page.keyboard.type(word)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#matches button").first).to_be_focused()
    for key in ("ArrowDown", "Tab", "Enter"):
        page.keyboard.press(key)
    top = shows(like=first, dislike=second)[0]

    page.locator("#list [data-mark=seen]").first.press("Enter")
    wish = {"like": first, "dislike": second, "exclude": [top]}
    shows(**wish)
    expect(page.locator("#list [data-mark=seen]").first).to_be_focused()
    page.locator("#novelty").press("End")
    shows(**wish, novelty=1)
    if not page.get_by_label("Genre").is_visible():
        page.get_by_text("Filters").click()
    page.get_by_label("Genre").select_option("Comedy")
    page.get_by_label("From year").fill("1990")
    page.keyboard.press("Tab")
    shows(**wish, novelty=1, genre="Comedy", year="1990-")
    page.get_by_label("Tag").fill("zzz")
    page.keyboard.press("Tab")
    expect(page.locator("#status")).to_contain_text("No movie has the tag")


def test_a_dropped_export_gives_its_list(page, site, tmp_path):
    model, url = site
    rows = (
        model.recommend(n=40)[30:]
        .select("title", rating=4.5)
        .vstack(pl.DataFrame({"title": "<b>Nope</b>", "rating": 3.0}))
    )
    page.goto(url)
    expect(page.locator("#list li")).to_have_count(20)
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "mine.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, rows.write_csv())
    expect(page.locator("#list .title")).to_have_text(model.recommend(ratings=rows, n=20)["title"].to_list())
    expect(page.locator("#unmatched")).to_contain_text("<b>Nope</b>")
    (tmp_path / "bad.csv").write_text("a,b\n1,2\n")
    page.locator("#export").set_input_files(tmp_path / "bad.csv")
    expect(page.locator("#export-status")).to_contain_text("bad.csv needs a header row")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#list .title")).to_have_text(model.recommend(n=20)["title"].to_list())


def test_the_api_page_needs_no_other_host(page, site):
    page.goto(f"{site[1]}/docs")
    expect(page.locator(".opblock-summary-path", has_text="/recommend")).to_be_visible()
