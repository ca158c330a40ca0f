"""Every count in a reason is that of a query on the ratings."""

import re
from collections import Counter

import duckdb
import numpy as np
import polars as pl
import pytest
from support import ratings_frame, write_data

import reelrank

LIKES = "with likes as (from ratings join movies using (movie_id) where rating >= 4) "
FORMS = {
    r"(\d+) of the (\d+) who liked (.+) liked this": (
        "select count(*) filter (user_id in (select user_id from likes where movie_id = $movie)), count(*) "
        "from likes where title = $text"
    ),
    r"popular: (\d+) likes": "select count(*) from likes where movie_id = $movie",
    r"trending: (\d+) likes since (.+)": (
        "select count(*) from likes where movie_id = $movie and rated_at >= $text::date"
    ),
    r"liked by (\d+) of the (\d+) who rated it": (
        "select count_if(rating >= 4), count(*) from ratings where movie_id = $movie"
    ),
    r"nobody has rated it yet": "select count(*) from ratings where movie_id = $movie having count(*) > 0",
}


def test_each_count_equals_a_query(served):
    con = duckdb.connect()
    for name in ("ratings", "movies"):
        con.from_arrow(served.arrow(f"from {name}")).create(name)
    movies = served.sql("from movies")
    genres = {title: set((text or "").split("|")) for title, text in movies["title", "genres"].rows()}
    lists = [served.recommend(user=user, n=15) for user in (1, 2, 3)]
    lists += [
        served.recommend(user=4, n=999).tail(15),
        served.recommend(n=15),
        served.similar(movies["title"][5], n=15),
    ]
    seen = Counter()
    for movie, title, reason in pl.concat(one["movie_id", "title", "reason"] for one in lists).rows():
        reason = reason.removeprefix("a stand-in: ")
        if alike := re.fullmatch(r"(.+?), like (.+); (.+)", reason):
            assert set(alike[1].split("/")) == genres[title] & genres[alike[2]]
            reason, seen["alike"] = alike[3], 1
        [(form, said)] = [(form, found) for form in FORMS if (found := re.fullmatch(form, reason))]
        given = {"movie": movie} | ({"text": said.groups()[-1]} if "$text" in FORMS[form] else {})
        counts = con.execute(LIKES + FORMS[form], given).fetchone() or ()
        assert counts == tuple(int(group) for group in said.groups() if group.isdigit()), reason
        seen[form] += 1
    assert len(seen) >= 5, seen


@pytest.fixture(scope="module")
def clubs(tmp_path_factory):
    """Everyone likes movie 1. Clubs like 10-12 or 20-22, one user alone likes 30 and 31, and five users like all."""
    rows = [(user, 1) for user in range(200)] + [(0, 30), (0, 31)]
    rows += [(user, movie) for user in range(30) for movie in (10, 11, 12) if (user + movie) % 7]
    rows += [(user, movie) for user in range(30, 60) for movie in (20, 21, 22) if (user + movie) % 7]
    rows += [(user, 100 + (user * step) % 50) for user in range(200) for step in (1, 7, 11)]
    rows += [(user, movie) for user in range(200, 205) for movie in (40, 41, *range(100, 150))]
    kinds = {10: "Horror", 11: "Horror", 12: "Horror", 30: "Western", 32: "Western", 50: "Horror"}
    ids = sorted({movie for _, movie in rows} | {32, 50})
    movies = pl.DataFrame(
        {
            "movieId": ids,
            "title": [f"M{i} (2000)" for i in ids],
            "genres": [kinds.get(i, "Drama") for i in ids],
        }
    )
    folder = tmp_path_factory.mktemp("clubs")
    ratings = ratings_frame([(user, movie, 5.0, 10**9 + user) for user, movie in set(rows)])
    return reelrank.fit(
        write_data(folder / "d", ratings=ratings, movies=movies), folder / "m", strategy="item_cf"
    )


def test_the_most_particular_like_is_named_and_fame_is_called_fame(clubs):
    reasons = dict(clubs.recommend(like=[10, 20], n=99)["movie_id", "reason"].rows())
    assert reasons[11] == "22 of the 26 who liked M10 (2000) liked this"
    assert "who liked M20" in reasons[21] and reasons[1].endswith("popular: 200 likes")
    assert reasons[50] == "Horror, like M10 (2000); nobody has rated it yet"


def test_one_shared_liker_or_those_who_like_everything_are_no_evidence(clubs):
    alone, heavy = clubs.similar(30), clubs.similar(40)
    assert alone["movie_id"][0] == 32 and alone["score"].max() == heavy["score"].max() == 0
    assert alone["reason"].str.starts_with("a stand-in").all()
    assert set(clubs.similar(10).filter(pl.col("score") > 0)["movie_id"]) >= {11, 12}


def test_a_dislike_pushes_what_goes_with_it_to_the_end(clubs):
    with_it, without = (
        clubs.recommend(like=1, dislike=named, n=999)["movie_id"].to_list() for named in (10, ())
    )
    assert set(without) - set(with_it) == {10} and max(map(without.index, (11, 12))) < 20
    assert min(map(with_it.index, (11, 12))) > len(with_it) - 10


def test_strengths_equal_the_stratified_test(served):
    served.similar(1)
    likes = served.sql("select user_id, list(movie_id) as movies from ratings where rating >= 4 group by 1")
    bands = np.log2(likes["movies"].list.len().to_numpy()).astype(int)
    pairs = served.sql("from all_movie_affinities order by hash(movie_id, partner_id) limit 20")
    assert len(pairs) == 20
    for one, other, shared, strength in pairs.rows():
        a, b = (likes["movies"].list.contains(movie).to_numpy() for movie in (one, other))
        mean, variance = 0, 1
        for band in set(bands):
            n, in_a, in_b = (int(flags[bands == band].sum()) for flags in (bands >= 0, a, b))
            mean += in_a * in_b / n
            variance += in_a * in_b * (n - in_a) * (n - in_b) / (n * n * max(n - 1, 1))
        expected = (shared - mean - 1.5 * variance**0.5) / ((a.sum() + 4) * (b.sum() + 4)) ** 0.5
        assert shared == (a & b).sum() and strength == pytest.approx(expected, abs=1e-5)
