"""Files for other tools: the train split to learn from, and runs and truth to check our metrics with."""

from pathlib import Path

from reelrank.evaluate.results import require_leaderboard
from reelrank.files import check_output, output_file
from reelrank.sql_files import literal, sql_files
from reelrank.workspace import runner
from reelrank.workspace.scope import Scope
from reelrank.workspace.store import Store

_CSV, _TREC = "format csv, header", "format csv, header false, delimiter ' '"


def export_split(store: Store, folder: Path) -> list[Path]:
    require_leaderboard(store)
    run, truth = sql_files()["trec_run"], sql_files()["trec_truth"]
    # File name: query, format, strategy. These are for programs, so ids stay exactly as they are.
    files = {
        "train.csv": ("from train", _CSV, ""),
        "eval_users.csv": ("select user_id, is_warm from eval_users", _CSV, ""),
        "truth.qrels": (truth.text, _TREC, ""),
    }
    files |= {f"{name}.run": (run.text, _TREC, name) for name in Scope(store).read("strategies")["strategy"]}
    folder.mkdir(parents=True, exist_ok=True)
    for name in files:
        check_output(folder / name)
    with runner.connect(store) as con:
        runner.bind(con, store, {table: [table] for table in ("train", *run.reads, *truth.reads)})
        for name, (query, options, strategy) in files.items():
            runner.set_variables(con, run, {"k": list(store.settings.k), "strategy": strategy})
            with output_file(folder / name) as aside:
                con.execute(f"copy ({query}) to {literal(aside)} ({options})")
    return [folder / name for name in files]
