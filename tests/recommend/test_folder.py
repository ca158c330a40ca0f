"""The model folder: what it holds, how it is replaced, and people's own strategies in it."""

import json
import shutil
import subprocess
import sys
import zipfile
from collections import Counter

import filelock
import numpy as np
import polars as pl
import pytest
from support import cli, cli_rows, refusal

import reelrank

OWN = """
import numpy as np
from helper import POWER

import reelrank

class Own(reelrank.Model):
    def fit(self, train, movies):
        likes = train.matrix(likes_only=True)
        self.parts = {"pairs": (likes.T @ likes).power(POWER), "ids": (movies["movie_id"], {1}, np.float32(2))}

    def score(self, users):
        return users.matrix(likes_only=True) @ self.parts["pairs"]

class Odd(Own):
    def fit(self, train, movies):
        super().fit(train, movies)
        self.unsavable = lambda: 1
"""


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_holds_only_arrays_frames_and_json_and_no_path(model, served, demo_data):
    files = files_of(model.path)
    assert {path.suffix for path in files if path.name != ".reelrank.lock"} == {".npy", ".parquet", ".json"}
    text = b"".join(content for path, content in files.items() if path.suffix == ".json")
    assert str(demo_data.parent).encode() not in text and str(served.path).encode() not in text


def test_fit_needs_no_workspace_and_leaves_none(served, demo_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("fit", demo_data, "--output", "m", "--strategy", "S3")
    assert "holds the ids and ratings of 300 users" in result.stderr and [
        path.name for path in tmp_path.iterdir()
    ] == ["m"]
    assert reelrank.load("m").recommend(user=3).equals(served.recommend(user=3, strategy="S3"))
    assert "holds item_cf only" in refusal("recommend", "--user", 3, "--strategy", "ease", "--model", "m")


def test_without_histories_it_knows_no_user(served, model, tmp_path):
    private = served.fit(tmp_path / "m", histories=False)
    assert private.recommend(like=[1, 2]).equals(model.recommend(like=[1, 2]))
    assert (
        "Users" not in next(tmp_path.glob("m/*/parts.json")).read_text() and not private.about.has_histories
    )
    assert "without histories" in refusal("recommend", "--user", 1, "--model", tmp_path / "m")


def test_a_refit_replaces_it_in_one_step_and_spares_other_files(served, tmp_path):
    old = served.fit(tmp_path / "m", strategy="S1")
    expected, before = old.recommend(like=1), files_of(tmp_path)
    assert "Unknown strategy" in refusal(
        "fit", "--output", tmp_path / "m", "--strategy", "x", "--workspace", served.path
    )
    with filelock.FileLock(tmp_path / "m/.reelrank.lock"):
        assert "is fitting" in refusal("fit", "--output", tmp_path / "m", "--workspace", served.path)
    assert files_of(tmp_path) == before

    (tmp_path / "m/notes.txt").write_text("mine")
    served.fit(tmp_path / "m", strategy="ease")
    assert reelrank.load(tmp_path / "m").about.strategy == "ease" and len(list(tmp_path.glob("m/fit-*"))) == 1
    assert (tmp_path / "m/notes.txt").exists() and old.recommend(
        like=old.search("a")["title"][0]
    ).height == 10
    assert old.recommend(like=1).equals(expected)


def test_a_folder_of_someone_elses_is_refused(served, demo_data, tmp_path):
    (tmp_path / "model.json").write_text("{}")
    for folder in (tmp_path, demo_data, served.path, demo_data / "ratings.csv"):
        before = files_of(folder)
        assert (
            refusal("fit", demo_data, "--output", folder, "--strategy", "S1") and files_of(folder) == before
        )
    assert (
        "no file or folder" in refusal("fit", "nothing", "--output", tmp_path / "new")
        and not (tmp_path / "new").exists()
    )


def test_damage_and_newer_formats_are_named(model, tmp_path):
    def message(change):
        shutil.rmtree(tmp_path / "m", ignore_errors=True)
        change(shutil.copytree(model.path, tmp_path / "m"))
        return refusal("recommend", "--user", 1, "--model", tmp_path / "m")

    def edit(pattern, old, new):
        return lambda folder: (path := next(folder.glob(pattern))).write_text(
            path.read_text().replace(old, new)
        )

    assert "damaged" in message(lambda folder: next(folder.glob("*/*.npy")).write_bytes(b"\x93NUMPY"))
    assert "damaged" in message(edit("*/parts.json", "reelrank.rank.pool:Pool", "reelrank.files:Path    "))
    assert "newer" in message(edit("model.json", 'format": 1', 'format": 2'))
    assert "no model" in message(lambda folder: (folder / "model.json").unlink())


@pytest.mark.parametrize("name", ["Own", "Odd"])
def test_a_class_travels_with_its_modules_but_runs_elsewhere_only_if_trusted(
    served, tmp_path, monkeypatch, name
):
    (code := tmp_path / "code").mkdir()
    (code / "mine.py").write_text(OWN)
    (code / "helper.py").write_text("POWER = 0.5")
    monkeypatch.delitem(sys.modules, "helper", raising=False)
    options = ["--strategy", f"{code}/mine.py:{name}", "--workspace", served.path]
    expected, notices = (
        cli_rows("recommend", "--user", 1, *options),
        cli("fit", "-o", tmp_path / "m", *options).stderr,
    )
    assert ("runs again whenever" in notices) == (name == "Odd")
    shutil.rmtree(code)
    del sys.modules["helper"]
    assert cli_rows("recommend", "--user", 1, "--model", tmp_path / "m") == expected
    monkeypatch.setenv("REELRANK_CACHE", str(tmp_path / "another account"))
    assert "--trust-code" in refusal("recommend", "--user", 1, "--model", tmp_path / "m")
    assert cli_rows("recommend", "--user", 1, "--model", tmp_path / "m", "--trust-code") == expected


def test_a_class_in_a_script_is_saved_without_the_rest_of_it(served, tmp_path):
    script = OWN.replace(
        "from helper import POWER", "import sys\nPOWER = float(sys.argv[1])\nGAIN = [1]\nGAIN[0] = -1"
    )
    script = script.replace("return users", "return GAIN[0] * users")
    script += f"model = reelrank.Workspace({str(served.path)!r}).fit('m', strategy=Own())\n"
    (tmp_path / "script.py").write_text(script + "print(model.recommend(user=1).write_json())")
    printed = subprocess.check_output([sys.executable, "script.py", "0.5"], cwd=tmp_path)
    assert reelrank.load(tmp_path / "m").recommend(user=1).to_dicts() == json.loads(printed)
    assert "Workspace" not in zipfile.Path(next(tmp_path.glob("m/*/code.zip")), "script").read_text()


def test_a_query_takes_its_tables_along_and_no_other_file(served, tmp_path):
    def fit(query, *options):
        (tmp_path / "q.sql").write_text(query)
        return cli(
            "fit",
            "-o",
            tmp_path / "m",
            "--strategy",
            tmp_path / "q.sql",
            "--workspace",
            served.path,
            *options,
        )

    for query in (
        "select movie_id, avg(rating) as score from train group by 1",
        "-- no train\nselect user_id, neighbour_id as movie_id, max(similarity) as score "
        "from history join movie_neighbours using (movie_id) group by all",
    ):
        assert fit(query, "--no-histories").exit_code == 0
        assert (
            reelrank.load(tmp_path / "m")
            .recommend(like=1)
            .equals(reelrank.Workspace(served.path).recommend(like=1, strategy=str(tmp_path / "q.sql")))
        )
    by_train = "select users.user_id, movie_id, count(*) as score from users, train group by all"
    assert "cannot do without" in fit(by_train, "--no-histories").stderr
    (tmp_path / "s.csv").write_text("movie_id,score\n1,2\n")
    assert (
        fit(f"from users, '{tmp_path}/s.csv'").exit_code == 1
        and reelrank.load(tmp_path / "m").about.strategy == "q"
    )


class Three(reelrank.Model):
    def fit(self, train, movies):
        self.seen, self.random = Counter(train.movies.tolist()), np.random.default_rng(0)

    def score(self, users):
        assert users.user_ids.dtype == pl.String
        return np.where(np.arange(len(users.allowed)) < 3, self.seen[0], -np.inf)


def test_never_means_never_and_strangers_have_ids_of_the_datas_kind(demo_data, tmp_path, caplog):
    ratings = (
        pl.read_csv(demo_data / "ratings.csv")
        .head(2000)
        .with_columns(pl.format("u{}", "userId").alias("userId"))
    )
    fitted = reelrank.fit(ratings, tmp_path / "m", strategy=Three(), histories=False)
    assert (
        len(fitted.recommend(like=str(ratings["movieId"][-1]))) in (2, 3) and "runs again" not in caplog.text
    )
