"""The manual's examples run, and its reference matches the program."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from support import cli, cli_rows

import reelrank
from reelrank.cli import main
from reelrank.settings import Settings

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.S)


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def follow(name, change=("", "")):
    """Do as a reader would: save the named files, and run the commands and the Python in order."""
    for file, language, code in BLOCK.findall(page(name).replace(*change)):
        if file:
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                result = cli(*shlex.split(line, comments=True)[1:])
                assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.fixture
def home(demo_data, tmp_path, monkeypatch):
    shutil.copytree(demo_data, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_ten_queries_give_rows(demo):
    queries = [code for _, language, code in BLOCK.findall(page("tables.md")) if language == "sql"]
    assert len(queries) == 10
    for query in queries:
        assert cli_rows("sql", query, "--workspace", demo.path), query


def test_the_listed_tables_exist(demo):
    listed = re.findall(r"`(\w+)`", page("tables.md").split("| stage |")[1].split("\n\n")[0])
    assert len(listed) > 30 and set(listed) <= {
        row["table"] for row in cli_rows("tables", "--workspace", demo.path)
    }


def test_the_api_page(home, capsys):
    follow("api.md")
    assert "item_cf" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:OpenBLAS is configured")
def test_the_extending_page(home):
    follow("extending.md")
    assert len((home / "lately.sql").read_text().splitlines()) < 20
    ndcg = dict(
        reelrank.Workspace("mine").leaderboard().filter(k=10, cohort="all")["strategy", "ndcg"].rows()
    )
    assert min(ndcg["svd"], ndcg["als"]) > 0.03 and "item_cf" in ndcg


def test_the_paper_page(home, monkeypatch):
    """The demo data stands in for the download, and few trials for many."""
    monkeypatch.setenv("REELRANK_CACHE", str(home))
    shutil.make_archive(home / "downloads/ml-1m", "zip", home, "demo")
    follow("paper.md", ("--tune 20", "--tune 2"))
    table = (home / "table.tex").read_text("utf-8")
    assert table.count(r"\begin{tabular}") == table.count(r"\end{tabular}") > 0
    assert all(f"{name} \\dag{{}}" in table for name in ("ease", "als", "bpr", "rp3beta", "slim"))


def test_the_runs_page(home):
    follow("runs.md")
    assert reelrank.Workspace().runs()["run"].to_list() == ["fifty"]


def test_the_recommending_page(small_movielens, home):
    reelrank.benchmark(small_movielens, strategies="S1", ease_movies=1500, effort=0.3)  # for speed
    follow("recommending.md")
    workspace = reelrank.Workspace()
    family = ["toy story", "the lion king", "finding nemo", "shrek", "aladdin 1992"]
    noir = ["the maltese falcon 1941", "double indemnity", "the big sleep", "touch of evil", "chinatown"]
    assert workspace.recommend(like=family)["genres"].str.contains("Children").sum() >= 6
    assert workspace.recommend(like=noir)["genres"].str.contains("Film-Noir|Crime|Mystery").sum() >= 6


def test_the_command_reference_is_that_of_help():
    text, writer = page("commands.md"), runpy.run_path(ROOT / "docs/write_reference.py")
    assert text == writer["renewed"](text), "Run `make reference`."
    for name, command in main.commands.items():
        options = [max(option.opts, key=len) for option in command.params if option.opts[0].startswith("-")]
        assert [word for word in (f"reelrank {name}", *options) if word not in text] == []


def test_every_setting_is_documented():
    text = page("settings.md")
    documented = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", text, re.M))
    for name, default in Settings.load().as_dict().items():
        assert name in documented
        if type(default) in (int, float):
            assert float(documented[name].replace(",", "")) == default, name


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text("utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
