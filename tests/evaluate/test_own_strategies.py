"""The three ways onto the leaderboard."""

import numpy as np
import pytest
from support import QUICK, cli, refusal

import reelrank

LIKES = "select movie_id, like_count + coalesce(mean_like, 0) / 10 as score from movie_stats"
ITEM_CF = """
select user_id, neighbour_id as movie_id, sum(similarity) as score
from history join movie_neighbours using (movie_id) where rating >= 4 group by all"""


class Likes(reelrank.Model):
    def fit(self, train, movies):
        likes = train.matrix(likes_only=True)
        counts = (likes > 0).sum(axis=0)
        self.scores = counts + likes.sum(axis=0) / np.maximum(counts, 1) / 10

    def score(self, users):
        return self.scores


def warm_lists(run, strategy):
    rows = "recommendations semi join (from eval_users where is_warm) using (user_id)"
    return run.sql(
        f"select user_id, rank, movie_id from {rows} where strategy = '{strategy}' order by all"
    ).rows()


def test_own_versions_of_built_in_strategies_give_the_same_lists(demo_copy, demo_data, tmp_path):
    (tmp_path / "Most liked.sql").write_text(LIKES)
    (tmp_path / "knn.sql").write_text(ITEM_CF + ";")
    strategies = ["S1", "S3", tmp_path / "Most liked.sql", tmp_path / "knn.sql"]
    run = reelrank.benchmark(
        demo_data, workspace=demo_copy.path, strategies=strategies, models=[Likes()], **QUICK
    )
    assert warm_lists(run, "most_liked") == warm_lists(run, "likes") == warm_lists(run, "popularity") != []
    assert warm_lists(run, "knn") == warm_lists(run, "item_cf")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select user_id, movie_id, 1 as score from truth", "A strategy can read: history"),
        ("select movie_id, avg(rating) as score from ratings group by 1", "A strategy can read: history"),
        ("select movie_id from train", "must give movie_id and score"),
        ("select movie_id, count(*) score from history group by 1", "one block of users"),
        ("select user_id AS who, movie_id, 1 AS SCORE from train", "called user_id"),
        ("select movie_id, null::float score from movies", "scores no unseen movie"),
        ("create table t as select 1", "exactly one SELECT"),
    ],
)
def test_sql_strategies_see_no_held_out_table(demo_copy, demo_data, tmp_path, query, message):
    (tmp_path / "mine.sql").write_text(query)
    assert message in refusal(
        "benchmark", demo_data, "--workspace", demo_copy.path, "--strategies", tmp_path / "mine.sql"
    )


def test_evaluate_drops_and_reports_what_the_protocol_says(demo_copy, tmp_path):
    user, truth_size = demo_copy.sql("select user_id, truth_size from eval_users where is_warm").row(0)
    seen, hit = (
        demo_copy.sql(f"select min(movie_id) from {t} where user_id = {user}").item()
        for t in ("train", "truth")
    )
    stranger = demo_copy.sql("select min(user_id) from user_folds where fold = 'fit'").item()
    rows = [
        (user, seen, 9.0),
        (user, 10**9, 8.0),
        (user, hit, 7.0),
        (user, f"{hit}.0", 6.0),
        (stranger, hit, 5.0),
    ]
    (tmp_path / "mine.csv").write_text(
        "user,item,score\n" + "".join(f"{u},{m},{s}\n" for u, m, s in rows[::-1])
    )

    result, users = demo_copy.evaluate(tmp_path / "mine.csv"), len(demo_copy.sql("from eval_users"))
    assert (result.kept, result.seen, result.repeats, result.other_users) == (2, 1, 1, 1)
    assert (result.unknown_movies, result.missing_users, result.short_lists) == (1, users - 1, 1)
    ideal = sum(1 / np.log2(rank + 2) for rank in range(min(truth_size, 10)))
    row = demo_copy.leaderboard().filter(strategy="mine", k=10, cohort="all").row(0, named=True)
    assert (row["users"], row["ndcg"]) == (users, pytest.approx(1 / np.log2(3) / ideal / users))


def test_outside_lists_last_as_long_as_the_split(demo_copy, demo_data, tmp_path):
    demo_copy.export(tmp_path / "out")
    assert (
        cli(
            "evaluate", tmp_path / "out/item_cf.run", "--name", "again", "--workspace", demo_copy.path
        ).exit_code
        == 0
    )
    assert warm_lists(demo_copy, "again") == warm_lists(demo_copy, "item_cf")
    for settings, expected in [(QUICK, {"popularity", "again"}), (QUICK | {"seed": 1}, {"popularity"})]:
        run = reelrank.benchmark(demo_data, workspace=demo_copy.path, strategies="S1", **settings)
        assert set(run.leaderboard()["strategy"]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user_id,movie_id,rank\n1,2,1\n1,3,first\n", "line 3: the rank is not a number"),
        ("user_id,rank\n1,1\n", "no movie column"),
        ("user_id,movie_id,rank\nnobody,1,1\n", "offers no eval user"),
    ],
)
def test_bad_list_files_are_named(demo_copy, tmp_path, text, message):
    (tmp_path / "mine.csv").write_text(text)
    assert message in refusal("evaluate", tmp_path / "mine.csv", "--workspace", demo_copy.path)
