"""What a reader meets on the page, at a laptop's width and at a phone's."""

import re
import shutil
from datetime import datetime
from itertools import combinations

import polars as pl
import pytest
from playwright.sync_api import expect
from support import read_data, write_data

import reelrank
from reelrank.report.sections import published

WIDTHS = (1280, 390)
BOXES = "found => found.map(one => one.getBoundingClientRect().toJSON())"


def card(page, title):
    return page.locator("article", has=page.locator("h3", has_text=title)).first


def at_each_width(page):
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
        yield width


def drawn(page, title):
    """A card's chart, once it has been drawn at the present width."""
    chart = card(page, title).locator(".chart")
    chart.scroll_into_view_if_needed()
    page.wait_for_function("chart => chart.dataset.drawnAt == chart.clientWidth", arg=chart.element_handle())
    return chart


@pytest.fixture(scope="module")
def open_report(browser):
    pages, faults = [], []

    def opened(path):
        pages.append(page := browser.new_page(offline=True))
        page.on("pageerror", faults.append)
        page.add_init_script("requestIdleCallback = () => {}")  # as on a machine that is never idle
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture(scope="module")
def full(demo, open_report, tmp_path_factory):
    """All fifteen strategies, with the published figures."""
    run = reelrank.Workspace(shutil.copytree(demo.path, tmp_path_factory.mktemp("full") / "w"))
    manifest = run.path / "reelrank.json"
    manifest.write_text(manifest.read_text().replace('"synthetic": true', '"synthetic": false'))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(published, "FINGERPRINT", {"users": 300})
        return run, open_report(run.report())


def test_labels_and_their_lines_keep_clear_of_each_other(full):
    def side(a, b, c):
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    for width in at_each_width(page := full[1]):
        for title in ("against hit rate", "against coverage", "against fitting time"):
            chart = drawn(page, title)
            labels = chart.locator(".annotation-text").evaluate_all(BOXES)
            paths = chart.locator(".shapelayer path").evaluate_all(
                "found => found.map(one => one.getAttribute('d'))"
            )
            lines = [[tuple(map(float, end.split(","))) for end in path[1:].split("L")] for path in paths]
            frame = chart.bounding_box()
            assert len(labels) == len(lines) == 15, (width, title)
            assert all(a["bottom"] <= b["top"] or b["bottom"] <= a["top"] for a, b in combinations(labels, 2))
            assert all(label["right"] <= frame["x"] + frame["width"] for label in labels)
            assert (
                max(end[0] for line in lines for end in line) + frame["x"]
                <= min(one["left"] for one in labels) + 1
            )
            colours = chart.evaluate("chart => chart.layout.shapes.map(shape => shape.line.color)")
            assert sorted(colours) == sorted(chart.evaluate("chart => chart.data[0].marker.color"))
            assert len(set(colours)) > 4
            for (a, b), (c, d) in combinations(lines, 2):
                assert side(a, b, c) * side(a, b, d) > -1 or side(c, d, a) * side(c, d, b) > -1


def test_the_pointer_is_at_the_chosen_damping(full):
    run, page = full
    for _ in at_each_width(page):
        chart = drawn(page, "Held-out error")
        assert (
            chart.locator(".annotation-text").text_content()
            == f"least error: λ = {run.sql('from damping_choice')[0, 0]:g}"
        )
        [dot], [arrow] = (
            chart.locator(part).evaluate_all(BOXES)
            for part in (".trace:last-child .point", ".annotation-arrow-g")
        )
        assert (
            arrow["left"] - 10 < dot["left"] + dot["width"] / 2 < arrow["right"] + 10
            and abs(arrow["bottom"] - dot["top"]) < 8
        )


def test_the_control_works_before_other_charts_are_drawn_and_lies_by_its_own(full, open_report):
    page = open_report(full[0].path / "report.html")
    for _ in at_each_width(page):
        for key, value in (("End", "200"), ("Home", "0")):
            page.locator("#damping").press(key)
            expect(page.locator(".top .finding")).to_contain_text(f"At λ = {value},")
        assert page.locator("#the-run .chart.js-plotly-plot").count() == 0
        chart, control = (
            drawn(page, "Plain against damped").bounding_box(),
            page.locator("#damping").bounding_box(),
        )
        assert 0 < control["y"] - chart["y"] - chart["height"] < 200


def test_terms_and_strategies_are_explained_where_they_first_appear(full):
    run, page = full
    for _ in at_each_width(page):
        assert re.search(r"NDCG@10 is 1 if .* the eval fold, a random 30%", page.inner_text("#answer"))
        shown = card(page, "Leaderboard at k = 10").locator("td small:visible").all_inner_texts()
        assert sorted(shown) == sorted(run.sql("from strategies")["description"])
        expect(card(page, "Ours and published").locator("tbody tr")).to_have_count(7)


def test_the_activity_card_names_who_is_highest_in_bands_large_enough(full):
    run, page = full
    rows = run.sql("from accuracy_by_activity where k = 10")
    best = rows.filter(pl.col("users") >= 20).filter(pl.col("ndcg") == pl.max("ndcg").over("min_ratings"))
    winner, bands = (
        run.leaderboard().filter(cohort="warm", k=10)["strategy"][0],
        best["min_ratings"].n_unique(),
    )
    assert 0 < bands < rows["min_ratings"].n_unique()
    for _ in at_each_width(page):
        assert drawn(page, "user activity").evaluate("chart => chart.data[0].z[0].length") == bands
        finding = card(page, "user activity").locator(".finding").inner_text()
        assert f"{winner} is highest in {len(best.filter(strategy=winner))} of {bands} band" in finding
        assert all(name in finding for name in best["strategy"])
        left_out = rows.filter(pl.col("users") < 20, strategy=winner)["users"].sum()
        assert f"left out: {left_out} user" in card(page, "user activity").inner_text()


@pytest.fixture(scope="module")
def few_months(demo_data, tmp_path_factory):
    """Ratings at an even pace, from 29 January to 2 June of one year."""
    data = read_data(demo_data)
    start, end = (
        int((datetime(2020, *day) - datetime(1970, 1, 1)).total_seconds()) for day in ((1, 29), (6, 3))
    )
    place = (pl.col("timestamp").rank("ordinal").cast(pl.Int64) - 1) * (end - start) // pl.len()
    return write_data(
        tmp_path_factory.mktemp("months") / "data",
        ratings=data["ratings"].with_columns(timestamp=start + place),
    )


@pytest.mark.parametrize("warm_users", [0, 1, 25])
def test_cold_users_get_every_metric_and_a_few_warm_ones_set_no_axis(few_months, open_report, warm_users):
    """These pages have no ranker."""
    settings = {"workspace": few_months.parent / "w", "strategies": "S1,bayesian", "eval_share": 1}
    likes = reelrank.benchmark(few_months, **settings).sql(
        "from user_stats semi join eval_users using (user_id)"
    )
    run = reelrank.benchmark(
        few_months, **settings, warm_likes=likes["like_count"].top_k(warm_users + 1).min() + 1
    )
    board, page = (
        run.leaderboard().filter(k=10),
        open_report(run.report(few_months.parent / f"{warm_users}.html")),
    )
    warm, cold = (
        board.filter(cohort="warm")["users"].max() or 0,
        board.filter(cohort="cold").row(0, named=True),
    )
    assert (warm > 0, warm >= 20) == (warm_users > 0, warm_users >= 20)
    for _ in at_each_width(page):
        row = (
            card(page, "Cold users" if warm else "Leaderboard at k = 10")
            .locator("tbody tr")
            .first.inner_text()
        )
        assert all(f"{cold[metric]:.4f}" in row for metric in reelrank.listings.METRICS)
        assert drawn(page, "Warm against cold").evaluate("chart => chart.data.length") == 1 + (warm >= 20)
        assert page.locator("#rankers").count() == 0
        on_cold = re.search(
            rf"On the {cold['users']} cold users, .*{cold['strategy']} is best", page.inner_text("#answer")
        )
        assert bool(on_cold) == (warm >= 20)
        heights = [
            bar["height"]
            for bar in drawn(page, "Ratings by month").locator(".point path").evaluate_all(BOXES)
        ]
        assert len(heights) == 6 and min(heights) > 0.95 * max(heights)
