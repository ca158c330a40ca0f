import csv
import io
import os
import subprocess
import sys

import pytest
from support import cli, cli_rows, folder_of, refusal

COUNT = "select count(*) as n from ratings"


def test_a_query_a_file_and_stdin_agree(demo, tmp_path):
    (tmp_path / "my query.sql").write_text(f"\ufeff-- a comment\n{COUNT};\n", "utf-8")
    where = ["--workspace", demo.path, "--format", "csv"]
    results = [
        cli("sql", COUNT, *where),
        cli("sql", tmp_path / "my query.sql", *where),
        cli("sql", *where, stdin=COUNT),
    ]
    assert [result.stdout for result in results] == ["n\n15000\n"] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_prompt_survives_a_mistake(demo):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"select nonsense;\nselect count(*)\nfrom ratings;\n.quit\n")
    run = subprocess.run(
        [sys.executable, "-m", "reelrank", "sql", "--workspace", demo.path],
        stdin=terminal,
        capture_output=True,
        text=True,
    )
    os.close(keyboard), os.close(terminal)
    assert run.returncode == 0 and "15000" in run.stdout and "nonsense" in run.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "copy (select 1) to '{part}'",
        "explain analyze copy (select 1) to '{part}'",
        "select 1; attach '{root}/reelrank.duckdb' as w; drop view w.train",
        "export database '{root}'",
        "set profiling_output = '{root}/reelrank.json'; select 1",
        "delete from ratings",
        "from enable_logging(storage = 'file', storage_path = '{root}/tables')",
        "from query('from enable_' || 'profiling(save_location = ''{root}/reelrank.json'')'); select 1",
    ],
)
def test_queries_cannot_damage_the_workspace(demo_copy, statement):
    def contents():
        return {path: path.read_bytes() for path in demo_copy.path.rglob("*") if path.is_file()}

    before, part = contents(), folder_of(demo_copy, "ratings") / "part-00000.parquet"
    refusal("sql", statement.format(root=demo_copy.path, part=part), "--workspace", demo_copy.path)
    assert contents() == before


def test_csv_keeps_formulas_as_text_and_rounds_nothing(demo):
    query = "select '=1+1' title, '@x' tag, '-7' id, -1 / 3 score"
    [row] = csv.DictReader(io.StringIO(cli("sql", query, "--workspace", demo.path, "--format", "csv").stdout))
    assert row == {"title": "'=1+1", "tag": "'@x", "id": "-7", "score": repr(-1 / 3)}
    assert cli_rows("sql", query, "--workspace", demo.path) == [
        {"title": "=1+1", "tag": "@x", "id": "-7", "score": -1 / 3}
    ]
    assert cli_rows("sql", "select 1 where false", "--workspace", demo.path) == []


def test_output_replaces_only_its_own_file(demo, tmp_path):
    target = tmp_path / "rows.csv"
    for number in (1, 2):
        cli("sql", f"select {number} n", "--workspace", demo.path, "--output", target)
        assert target.read_text() == f"n\n{number}\n"
    target.write_text("edited by hand")
    assert "not as reelrank wrote it" in refusal(
        "sql", "select 3", "--workspace", demo.path, "--output", target
    )


def test_tables_describes_columns(demo):
    columns = {row["column"]: row for row in cli_rows("tables", "ratings", "--workspace", demo.path)}
    assert columns["rated_at"] == {
        "column": "rated_at",
        "type": "TIMESTAMP",
        "meaning": "in UTC; null if the data has no times",
    }
    assert "no table 'nope'" in refusal("tables", "nope", "--workspace", demo.path)


def test_mistakes_are_named(demo, tmp_path):
    assert "nope" in refusal("sql", "from nope", "--workspace", demo.path)
    assert "no workspace" in refusal("sql", COUNT, "--workspace", tmp_path)
