"""Kills, full disks, other processes, moves, and other people's files."""

import errno
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from polars.testing import assert_frame_equal
from support import LISTS, QUICK, cli, cli_rows, folder_of, quick_config, refusal

import reelrank
from reelrank.workspace.budget import Budget
from reelrank.workspace.store import Store

# Sends itself a signal just before its n-th rename, which is how every result is put in place.
DIES = """
import itertools, os, pathlib, sys
from reelrank.cli import main
calls, rename = itertools.count(1), pathlib.Path.replace
def dying(path, target):
    if next(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), int(sys.argv[2]))
    return rename(path, target)
pathlib.Path.replace = dying
main(sys.argv[3:])
"""
CLASSIC = ["popularity", "item_cf", "ensemble_lightgbm"]


def classic_lists(workspace):
    return workspace.sql(f"from ({LISTS}) where strategy in {CLASSIC} order by all")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_runs_carry_on_after_kills_and_ctrl_c(demo, demo_data, tmp_path):
    arguments = [
        "benchmark",
        demo_data,
        "--workspace",
        tmp_path / "w",
        "--config",
        quick_config(tmp_path),
        "--strategies",
        ",".join(CLASSIC),
    ]
    for moment, how in [
        (1, signal.SIGKILL),
        (19, signal.SIGINT),
        (28, signal.SIGKILL),
    ]:
        run = subprocess.run(
            [sys.executable, "-c", DIES, str(moment), str(int(how)), *arguments],
            capture_output=True,
            text=True,
        )
        assert run.returncode != 0 and "Traceback" not in run.stderr
    assert cli(*arguments).exit_code == 0
    assert_frame_equal(
        classic_lists(demo), classic_lists(reelrank.Workspace(tmp_path / "w")), check_exact=True
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("moment", [2, 25])
def test_a_killed_run_leaves_the_last_finished_one(demo, demo_copy, demo_data, tmp_path, moment):
    arguments = ["benchmark", demo_data, "--workspace", demo_copy.path, "--strategies", "S1", "--like", "3"]
    dying = [sys.executable, "-c", DIES, str(moment), str(int(signal.SIGKILL))]
    assert subprocess.run([*dying, *arguments], capture_output=True).returncode < 0
    assert_frame_equal(demo.leaderboard(), demo_copy.leaderboard())
    assert cli(*arguments).exit_code == 0
    with duckdb.connect(demo_copy.path / "reelrank.duckdb", read_only=True) as con:
        counts = [
            con.sql(f"select count(distinct strategy) from {run}.leaderboard").fetchall()[0]
            for run in ("run1", "main")
        ]
    assert counts == [(15,), (1,)]


def test_a_full_disk_is_named_and_the_next_run_carries_on(demo, demo_data, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(reelrank.ReelrankError, match="The disk is full"):
        patch.setattr("numpy.save", full)
        reelrank.benchmark(demo_data, workspace=tmp_path, strategies=CLASSIC, **QUICK)
    again = reelrank.benchmark(demo_data, workspace=tmp_path, strategies=CLASSIC, **QUICK)
    assert_frame_equal(classic_lists(demo), classic_lists(again), check_exact=True)


def test_readers_work_beside_a_writer_and_a_second_writer_is_told(demo_copy, demo_data, tmp_path):
    with Store(demo_copy.path, Budget.parse("2GB", 1)) as writer:
        writer.lock()
        assert (
            len(cli_rows("recommend", "--user", 1, "--strategy", "S3", "--workspace", demo_copy.path)) == 10
        )
        assert cli_rows("sql", "select count(*) n from ratings", "--workspace", demo_copy.path) == [
            {"n": 15_000}
        ]
        assert "Another reelrank command is writing" in refusal(
            "benchmark", demo_data, "--workspace", demo_copy.path
        )


def test_an_open_reader_does_not_block_a_run(demo_copy, demo_data):
    with duckdb.connect(demo_copy.path / "reelrank.duckdb", read_only=True) as reader:
        reelrank.benchmark(demo_data, workspace=demo_copy.path, strategies="S1", **QUICK)
        assert reader.sql("select count(distinct strategy) from leaderboard").fetchall() == [(15,)]
    assert set(demo_copy.leaderboard()["strategy"]) == {"popularity"}


def test_a_moved_workspace_reads_its_own_files(demo_copy, tmp_path, monkeypatch):
    moved = Path(shutil.move(demo_copy.path, tmp_path / "it's [néw] a=1"))
    listed = cli_rows("tables", "--workspace", moved)
    monkeypatch.chdir(moved.anchor)
    with duckdb.connect(moved / "reelrank.duckdb", read_only=True) as con:
        assert {row["table"]: row["rows"] for row in listed} == {
            name: con.table(name).shape[0] for (name,) in con.sql("show tables").fetchall()
        }
    assert (
        all(row["meaning"] for row in listed)
        and len(reelrank.Workspace(moved).recommend(user=1, strategy="S3")) == 10
    )


def test_other_peoples_files_are_left_alone(demo_copy, demo_data, tmp_path):
    (tmp_path / "mine").mkdir()
    theirs = [
        tmp_path / "mine" / "thesis.txt",
        demo_copy.path / "notes.txt",
        folder_of(demo_copy, "truth") / "part-mine.parquet",
    ]
    for path in theirs:
        path.write_text("precious")
    assert "thesis.txt" in refusal("benchmark", demo_data, "--workspace", tmp_path / "mine")
    assert "not as reelrank wrote it" in refusal("top", "--workspace", demo_copy.path, "--output", theirs[0])
    reelrank.benchmark(demo_data, workspace=demo_copy.path, strategies="S1", like=3)
    demo_copy.drop("run1")
    assert [path.read_text() for path in theirs] == ["precious"] * 3 and len(
        list((tmp_path / "mine").iterdir())
    ) == 1


def test_a_workspace_from_a_later_version_is_refused(demo_copy):
    manifest = demo_copy.path / "reelrank.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"reelrank_format": 99}))
    assert "newer reelrank" in refusal("tables", "--workspace", demo_copy.path)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("ease_weights", ["benchmark"]),
        ("cutoffs", ["benchmark"]),
        ("raw_ratings", ["recommend", "--user", 1, "--strategy", "S1"]),
        ("inputs", ["sql", "from inputs"]),
        ("train", ["sql", "from train order by all"]),
        ("recommendations", ["sql", LISTS]),
    ],
)
def test_a_file_that_was_cut_short_is_rebuilt(demo_copy, demo_data, tmp_path, name, command):
    if command == ["benchmark"]:
        command = ["benchmark", demo_data, "--config", quick_config(tmp_path)]
    expected = cli_rows(*command, "--workspace", demo_copy.path)
    file = min(path for path in folder_of(demo_copy, name).iterdir() if path.suffix != ".json")
    whole = file.read_bytes()
    file.write_bytes(bytes(len(whole)) if name == "cutoffs" else whole[: len(whole) // 2])
    assert cli_rows(*command, "--workspace", demo_copy.path) == expected
    assert any(file.read_bytes()[len(whole) // 2 :]) and len(demo_copy.runs()) == 1


def test_a_damaged_table_whose_input_is_gone_is_named(demo_data, tmp_path):
    run = reelrank.benchmark(
        shutil.copytree(demo_data, tmp_path / "data"), workspace=tmp_path / "w", strategies="S1"
    )
    shutil.rmtree(tmp_path / "data")
    (folder_of(run, "train") / "part-00000.parquet").write_bytes(b"PAR1")
    assert "damaged or missing" in refusal("sql", "from train", "--workspace", run.path)
    (run.path / "reelrank.duckdb").write_bytes(b"DUCK")
    assert "leaderboard" in {row["table"] for row in cli_rows("tables", "--workspace", run.path)}
    with duckdb.connect(run.path / "reelrank.duckdb", read_only=True) as con:
        assert con.table("leaderboard").shape[0]


def test_no_stored_file_moves_while_it_is_mapped(demo_copy, demo_data):
    """Windows would refuse the move."""
    demo_copy.recommend(user=1, strategy="ease")
    mapped = {path: path.stat().st_ino for path in demo_copy.path.glob("models/*/*.npy")}
    reelrank.benchmark(demo_data, workspace=demo_copy.path, strategies="ease", like=3)
    assert mapped == {path: path.stat().st_ino for path in mapped} != {}


def test_a_read_only_workspace_still_answers(demo_copy, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    before = {path: path.stat().st_mtime_ns for path in demo_copy.path.rglob("*")}
    monkeypatch.setattr("filelock.FileLock.acquire", refuse)  # File modes would not stop root.
    for command in (["top"], ["recommend", "--user", 1, "--strategy", "S3"]):
        assert len(cli_rows(*command, "--workspace", demo_copy.path)) == 10
    assert "<h1>" in demo_copy.report(tmp_path / "page.html").read_text("utf-8")
    assert before == {path: path.stat().st_mtime_ns for path in demo_copy.path.rglob("*")}


def test_kernels_run_with_nowhere_to_cache_them():
    code = """
import numba.core.caching
numba.core.caching.CacheImpl._locator_classes = []
import numpy as np
from reelrank.models.lists import closed_movies
print(closed_movies(np.array([True]))[0])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "-1\n"


def test_the_views_are_in_the_oldest_storage_format(demo):
    """64 is the number that DuckDB 1.0 to 1.5 all open."""
    header = (demo.path / "reelrank.duckdb").read_bytes()
    assert header[8:12] == b"DUCK" and int.from_bytes(header[12:20], "little") == 64
