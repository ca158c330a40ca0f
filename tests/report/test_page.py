import html
import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import reelrank
from reelrank import Workspace
from reelrank.errors import ReelrankError
from reelrank.report.sections import published
from reelrank.sql_files import sql_files


def words(page: Path) -> str:
    """What a reader sees before any script runs."""
    markup = re.sub(r"<(script|style).*?</\1>", "", page.read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture
def plain_ratings(data: Path, tmp_path: Path) -> Path:
    """Alone in a folder: no catalogue, no tags, and no mark of being synthetic."""
    (tmp_path / "data").mkdir()
    return Path(shutil.copy(data / "ratings.csv", tmp_path / "data"))


def test_opens_with_the_answer(workspace: Workspace) -> None:
    winner, second, _ = workspace.leaderboard().filter(cohort="warm", k=10).to_dicts()
    opening = words(workspace.path / "report.html").split("Means over warm users")[0]
    assert f"{winner['label']} {winner['strategy']} wins" in opening
    assert f"NDCG@10 {winner['ndcg']:.4f} on {winner['users']} warm users" in opening
    assert f"{second['strategy']} by {second['gap']:.4f}" in opening
    assert ("lead is within noise" in opening) == second["within_noise"]
    assert "other users' later train ratings do reach the models" in opening
    assert "Synthetic data" in opening


def test_cards_name_tables_that_can_be_queried(workspace: Workspace) -> None:
    page = (workspace.path / "report.html").read_text("utf-8")
    sources = [
        re.findall(r"<code>(\w+)", text) for text in re.findall(r'class="source">(.*?)</p>', page, re.S)
    ]
    assert len(sources) == page.count("<article") and all(sources)
    missing = {name for names in sources for name in names} - set(workspace.sql("show tables")["name"])
    assert missing <= {"top_movies"} <= set(sql_files())
    assert len(page.encode()) < 6e6
    assert str(workspace.path.parent) not in page


def test_one_strategy_on_bare_data(plain_ratings: Path, tmp_path: Path) -> None:
    pl.read_csv(plain_ratings).with_columns(
        userId=pl.format("u{}", "userId"), movieId=pl.format("m{}", "movieId"), rating=1
    ).write_csv(plain_ratings)
    run = reelrank.benchmark(
        plain_ratings, workspace=tmp_path / "w", strategies="popularity", split="global-time", eval_share=0.9
    )
    text = words(run.report())
    assert "S1 popularity is the only strategy in this run" in text
    assert "No rated movie in this data has a genre." in text
    assert "damping changes nothing" in text
    assert "100.0% of all ratings" in text
    assert f"{run.sql('from movie_ranks')['movie_id'][0]} " in text
    assert not re.search(r"\b(None|nan|Synthetic|Rankers|Published|later train ratings)\b", text)


def test_published_figures_follow_the_data_not_its_name(
    workspace: Workspace, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    workspace = Workspace(shutil.copytree(workspace.path, tmp_path / "copy"))
    manifest = json.loads((workspace.path / "reelrank.json").read_text())
    manifest["runs"][-1] |= {"data_name": "ml-32m", "synthetic": False}
    (workspace.path / "reelrank.json").write_text(json.dumps(manifest))
    assert "Published" not in words(workspace.report(tmp_path / "named.html"))

    snapshot = workspace.sql("from data_snapshot").row(0, named=True)
    monkeypatch.setattr(
        published, "FINGERPRINT", {fact: round(snapshot[fact], 3) for fact in published.FINGERPRINT}
    )
    ours = workspace.leaderboard().filter(cohort="warm", k=10, label="S1").row(0, named=True)
    text = words(workspace.report(tmp_path / "matched.html"))
    assert f"S1 popularity {ours['composite']:.4f} (0.0893) {ours['ndcg']:.4f} (0.0486)" in text


def test_needs_a_leaderboard(data: Path, tmp_path: Path) -> None:
    reelrank.top(data, damping=5, workspace=tmp_path)
    with pytest.raises(ReelrankError, match="no finished benchmark"):
        Workspace(tmp_path).report()


def test_replaces_only_its_own_page(workspace: Workspace, tmp_path: Path) -> None:
    copy = Workspace(shutil.copytree(workspace.path, tmp_path / "copy"))
    page = copy.report()
    assert page == copy.path / "report.html"

    kept = Path(shutil.copy(page, tmp_path / "kept.html"))
    page.write_text("my notes")
    for output in (kept, None):
        with pytest.raises(ReelrankError, match="not as reelrank wrote it"):
            copy.report(output)
    assert page.read_text() == "my notes"
