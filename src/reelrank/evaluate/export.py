"""Files for other tools: the train split to learn from, and runs and truth to check our metrics with."""

from pathlib import Path

from reelrank.evaluate.results import require_leaderboard
from reelrank.files import check_not_input, check_output, is_own_output, output_file
from reelrank.sql_files import literal, sql_files
from reelrank.workspace.connection import set_variables
from reelrank.workspace.manifest import Run
from reelrank.workspace.relations import bind
from reelrank.workspace.tables import Tables

_CSV, _TREC = "format csv, header", "format csv, header false, delimiter ' '"


def export_split(run: Run, tables: Tables, folder: Path, inputs: list[str]) -> list[Path]:
    require_leaderboard(run, "export")
    trec_run, truth = sql_files()["trec_run"], sql_files()["trec_truth"]
    in_order = " order by user_id, position" * ("position" in tables.scan("train").collect_schema())
    # File name: query, format, strategy. These are for programs, so ids stay exactly as they are.
    files = {
        "train.csv": (f"select user_id, movie_id, rating, rated_at from train{in_order}", _CSV, ""),
        "eval_users.csv": ("select user_id, is_warm from eval_users", _CSV, ""),
        "truth.qrels": (truth.text, _TREC, ""),
    }
    files |= {f"{name}.run": (trec_run.text, _TREC, name) for name in tables.read("strategies")["strategy"]}
    folder.mkdir(parents=True, exist_ok=True)
    for name in files:
        check_output(folder / name)
        check_not_input(folder / name, inputs)
    for earlier in folder.glob("*.run"):  # They would lie beside a truth that is not theirs.
        if earlier.name not in files and is_own_output(earlier):
            earlier.unlink()
    with tables.cache.connect() as con:
        bind(con, {name: tables[name] for name in ("train", *trec_run.reads, *truth.reads)})
        for name, (query, options, strategy) in files.items():
            set_variables(con, {"k": tables.variables["k"], "strategy": strategy})
            with output_file(folder / name) as aside:
                con.execute(f"copy ({query}) to {literal(aside)} ({options})")
    return [folder / name for name in files]
