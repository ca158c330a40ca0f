"""What goes in and out of the terminal, and what is never overwritten."""

import os
import subprocess
import sys

import pytest
from support import cli, cli_rows, ratings_frame, refusal, write_data

import reelrank


def test_latex_and_markdown_keep_text_as_text(demo, tmp_path):
    query = r"select '[REC] 50% & \input{x}_' as the_title, 'a|b <i>*c*' as b, 0.12346::double as n"
    latex = cli("sql", query, "--format", "latex", "--workspace", demo.path).stdout
    assert r"{[}REC{]} 50\% \& \textbackslash{}input\{x\}\_" in latex and r"the\_title" in latex
    assert latex.startswith(r"\begin{tabular}{llr}") and "0.1235" in latex
    cli("sql", query, "--output", tmp_path / "rows.md", "--workspace", demo.path)
    header, _, row = (tmp_path / "rows.md").read_text().splitlines()
    assert "| the_title " in header and r"| a\|b \<i\>\*c\* |" in row


@pytest.mark.parametrize("form", ["latex", "markdown"])
def test_the_leaderboard_for_a_document(demo_data, warm_cache, form):
    text = cli(
        "benchmark", demo_data, "--workspace", warm_cache, "--strategies", "S1,S3", "--format", form
    ).stdout
    row = reelrank.Workspace(warm_cache).leaderboard().filter(strategy="item_cf").row(0, named=True)
    assert (
        all(f"{row[metric]:.4f}" in text for metric in ("ndcg", "mrr", "map", "tail_ndcg"))
        and "SYNTHETIC" in text
    )
    if form == "latex":
        assert all(line.startswith(("%", "\\")) or line.endswith(r"\\") for line in text.splitlines() if line)


def test_an_input_is_never_overwritten(demo, tmp_path):
    log, elsewhere = tmp_path / "data/ratings.csv", ["--workspace", tmp_path / "w"]
    log.parent.mkdir()
    cli("sql", "from ratings", "--output", log, "--workspace", demo.path)
    content = log.read_bytes()
    for command in (
        ["top", log],
        ["top", log.parent],
        ["benchmark", log.parent, "--strategies", "S1"],
        ["sql", "from train"],
        ["report"],
    ):
        assert "is an input" in refusal(*command, "--output", log, *elsewhere)
    assert log.read_bytes() == content


def test_a_second_value_does_not_displace_the_first(demo):
    files = ["--user", 1, "--only", __file__, "--only", __file__]
    assert "--only takes one value" in refusal("recommend", *files, "--workspace", demo.path)
    assert (
        len(
            cli_rows("top", "--genre", "comedy", "--genre", "drama", "--damping", 5, "--workspace", demo.path)
        )
        == 10
    )


def test_piped_sql_is_utf_8_in_any_locale(demo):
    command = [sys.executable, "-m", "reelrank", "sql", "--format", "csv", "--workspace", demo.path]
    query, environment = "select length('Amélie') as n".encode(), os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output(command, input=query, env=environment).split() == [b"n", b"6"]


def test_escape_codes_in_a_title_do_not_reach_the_terminal(tmp_path):
    rows = [(user, movie, 5, user + movie) for user in range(9) for movie in range(4) if (user + movie) % 5]
    data = write_data(tmp_path / "data", ratings=ratings_frame(rows))
    (data / "movies.csv").write_text("movieId,title\n1,Heat \x1b]0;owned\x07 Wave (1995)\n")
    reelrank.benchmark(data, workspace=tmp_path / "w", strategies="S1", eval_share=1)
    message = refusal("similar", "Heat owned Wave (2005)", "--workspace", tmp_path / "w")
    assert (
        "Did you mean" in message
        and "owned" in message.splitlines()[-1]
        and not {"\x1b", "\x07"} & set(message)
    )
