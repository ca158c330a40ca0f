"""docs/architecture.md is true: imports point one way, and an addition is one file and one line."""

import ast
import json
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

import reelrank
from reelrank.sql_files import SQL_FOLDER, sql_files, tables_read

PACKAGE = Path(reelrank.__file__).parent
LAYERS = [
    "sources",
    "workspace",
    "data",
    "models",
    "rank",
    "settings",
    "evaluate",
    "recommend",
    "serve",
    "report",
    "api",
    "cli",
]


def imports(path):
    """The files that it imports when it runs, at the top or inside a function."""
    tree = ast.parse(path.read_text("utf-8"))
    tree.body = [
        node
        for node in tree.body
        if not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test))
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("reelrank"):
            base = PACKAGE.joinpath(*node.module.split(".")[1:])
            candidates = [base.with_suffix(".py"), *(base / f"{alias.name}.py" for alias in node.names)]
            yield from filter(Path.is_file, candidates)


def layer(path):
    name = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
    return LAYERS.index(name) if name in LAYERS else -1


def test_no_import_points_the_wrong_way_or_in_a_circle():
    graph = {path: set(imports(path)) for path in PACKAGE.rglob("*.py") if path.name != "__main__.py"}
    assert [
        (path, other) for path, others in graph.items() for other in others if layer(other) > layer(path)
    ] == []
    assert len(list(TopologicalSorter(graph).static_order())) > 100


def test_each_query_has_a_name_of_its_own_and_its_reads_are_parsed():
    assert len(sql_files()) == len(list(SQL_FOLDER.rglob("*.sql")))
    assert tables_read("WITH c AS (FROM a, B) SELECT 'from x' FROM c JOIN range(3) r ON true -- from y") == [
        "a",
        "b",
    ]


def test_the_documented_additions_work(demo_data, tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "reelrank")
    shutil.copytree(SQL_FOLDER, package / "sql")
    page = (PACKAGE.parents[1] / "docs/architecture.md").read_text("utf-8")
    additions = re.findall(
        r"`(?:src/reelrank/)?([\w/.]+)`:\n\n```\w+\n(.*?)```\s+Add `(.*?)` to `(\w+)`", page, re.S
    )
    listings = (package / "listings.py").read_text("utf-8")
    for file, code, line, registry in additions:
        (package / file).write_text(code, "utf-8")
        listings = re.sub(
            rf"(?sm)^({registry} = .*?\n)( *[)}}]\n)", rf"\g<1>{line},\n\g<2>", listings, count=1
        )
    (package / "listings.py").write_text(listings, "utf-8")

    options = ["--strategies", "newest", "--split", "weekends", "--format", "json"]
    command = [sys.executable, "-m", "reelrank", "benchmark", demo_data, *options]
    board = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (
        len(additions) == 3
        and board[0]["strategy"] == "newest"
        and 0 <= board[0]["first_hit"] <= board[0]["hit_rate"]
    )
    with duckdb.connect(tmp_path / "workspace/reelrank.duckdb", read_only=True) as con:
        assert con.sql("select distinct isodow(rated_at) from test order by 1").fetchall() == [(6,), (7,)]
