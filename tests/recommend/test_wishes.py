"""Stock lists, tags, groups, fresh ratings and a whole Letterboxd export."""

import json
import zipfile

import polars as pl
import pytest
from support import cli, cli_rows, refusal

USER = 7


@pytest.fixture(scope="module")
def whole(model):
    return model.recommend(user=USER, n=999)


def test_any_movie_has_a_score_of_its_own_whatever_else_is_allowed(model, whole):
    assert whole["score"].is_sorted(descending=True) and whole["score"].min() > 0
    assert (
        whole["score"].n_unique() > 0.98 * len(whole) and whole["predicted_rating"].is_between(0.5, 5).all()
    )
    assert whole.head(10).equals(model.recommend(user=USER))
    for stock in (whole[::9], whole[-20:-19], whole.tail(3)):
        found = model.recommend(user=USER, only=stock["movie_id"].reverse(), n=99)
        assert found.drop("rank").equals(stock.drop("rank"))
    assert (
        model.recommend(user=USER, exclude=whole["movie_id"][:3])
        .drop("rank")
        .equals(whole[3:13].drop("rank"))
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda rows: "\n".join(map(str, rows["movie_id"])).encode(),
        lambda rows: ", ".join(map(str, rows["movie_id"])).encode(),
        lambda rows: "\r\n".join([*rows["title"], "", ""]).encode("utf-16"),
        lambda rows: (
            rows.select(pl.col("movie_id").cast(pl.Float64), "year")
            .write_csv(separator=";")
            .encode("utf-8-sig")
        ),
        lambda rows: rows.select(Title="title").write_csv().encode(),
        lambda rows: rows.select("movie_id", "title").write_csv(include_header=False).encode(),
        lambda rows: json.dumps(rows["movie_id"].to_list(), indent=1).encode(),
        lambda rows: rows.select("title").with_row_index("sku", 1).write_csv().encode(),
        lambda rows: rows.select("title").with_row_index("place", 1).write_csv(include_header=False).encode(),
    ],
    ids=["ids", "one line", "titles", "spreadsheet", "header", "no header", "json", "own ids", "ranking"],
)
def test_a_stock_list_as_people_save_it(model, whole, tmp_path, form):
    (tmp_path / "stock").write_bytes(form(stock := whole[1:60:7]))
    assert model.recommend(user=USER, only=tmp_path / "stock")["movie_id"].equals(stock["movie_id"])
    assert not set(model.recommend(user=USER, exclude=tmp_path / "stock", n=60)["movie_id"]) & set(
        stock["movie_id"]
    )


def test_an_empty_or_unknown_stock_list_is_not_taken_for_none(model, tmp_path):
    for text in ("", "movie_id\n", "999999\n"):
        (tmp_path / "stock.txt").write_text(text)
        assert "passes" in refusal(
            "recommend", "--user", USER, "--only", tmp_path / "stock.txt", "--model", model.path
        )


def test_a_tag_gives_the_movies_that_carry_it(served, model, whole):
    tag, tagged = served.sql(
        "select lower(tag), list(movie_id) from tags group by 1 order by count(*) desc, 1"
    ).row(0)
    found = model.recommend(user=USER, tag=f" {tag.upper()}", n=999)
    assert len(found) > 1 and set(found["movie_id"]) == set(tagged) & set(whole["movie_id"])


def test_fresh_ratings_count_at_once(model, whole):
    first, late = whole["movie_id"][0], whole["movie_id"][150]
    fresh = model.recommend(
        user=USER, ratings=pl.DataFrame({"movie_id": [first, late], "rating": [1.0, 5.0]}), n=999
    )
    assert set(whole["movie_id"]) - set(fresh["movie_id"]) == {first, late}
    assert (
        fresh["movie_id"].to_list()
        != whole.filter(~pl.col("movie_id").is_in([first, late]))["movie_id"].to_list()
    )


def test_titles_go_with_the_latest_option_and_an_unknown_one_aborts_nothing(model, whole):
    a, b, c, d = whole["title"][20:24]
    options = ["--like-movie", a, "zzzqqq", "-n", 5, b, "--dislike-movie", c, d, "--model", model.path]
    assert 'No movie matches "zzzqqq"' in cli("recommend", *options).stderr
    expected = model.recommend(like=[a, b], dislike=[c, d], n=5)
    assert pl.DataFrame(cli_rows("recommend", *options)).drop("data").equals(expected)
    assert "both" in refusal("recommend", "--like-movie", a, "--dislike-movie", a, "--model", model.path)


def test_a_niche_taste_gets_few_famous_movies(served, model):
    likes = served.sql(
        "select movie_id, like_count from all_movie_stats where like_count > 0 order by movie_index"
    )
    famous = set(
        likes.filter(3 * (pl.col("like_count").cum_sum() - pl.col("like_count")) < pl.sum("like_count"))[
            "movie_id"
        ]
    )

    def most_famous(**options):
        lists = (model.recommend(like=movie, **options)["movie_id"] for movie in likes["movie_id"][60:200:10])
        return max(len(famous & set(one)) for one in lists)

    assert most_famous() <= 3 < most_famous(novelty=0)


def test_a_group_gets_what_suits_all_and_none_has_seen(served, model, tmp_path):
    files = [tmp_path / "ann.csv", tmp_path / "bo.csv"]
    for user, file in zip((USER, 20), files, strict=True):
        served.sql(f"from ratings where user_id = {user}").write_csv(file)
    rows = pl.DataFrame(
        cli_rows("recommend", "--ratings", files[0], "--ratings", files[1], "--model", model.path)
    )
    own = [model.recommend(ratings=file, n=999) for file in files]
    both = own[0].join(own[1], on="movie_id").with_columns(worst=pl.max_horizontal("rank", "rank_right"))
    chosen = rows.join(both, on="movie_id", suffix="_first")
    assert len(chosen) == 10 and rows["reason"].str.contains("^ann: |^bo: ").any()
    assert all(
        chosen["worst"].mean() < both.sort(rank).head(10)["worst"].mean() for rank in ("rank", "rank_right")
    )
    lowest = chosen.select(pl.min_horizontal("predicted_rating_first", "predicted_rating_right")).to_series()
    assert chosen["predicted_rating"].to_list() == lowest.to_list()
    assert model.recommend(ratings=files[::-1])["movie_id"].equals(rows["movie_id"])


@pytest.mark.parametrize("home", ["", "letterboxd-me/"])
def test_a_letterboxd_zip_keeps_all_that_was_watched_off_the_list(model, whole, tmp_path, home):
    def export(rows, **more):
        name = pl.col("title").str.head(-7)
        return rows.select(
            Date=pl.lit("2024-01-02"), Name=name, Year="year", **{"Letterboxd URI": 0}, **more
        ).write_csv()

    rated, hearted = whole[40:44], whole[43:46]
    (tmp_path / "mine.csv").write_text(
        export(pl.concat([rated, hearted[1:]]), Rating=pl.Series([4.5, 4, 2, 3, 5, 5]))
    )
    plain = model.recommend(ratings=tmp_path / "mine.csv", n=14)
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr(f"{home}deleted/ratings.csv", export(whole[:9], Rating=1))
        archive.writestr(f"{home}ratings.csv", export(rated, Rating=pl.Series([4.5, 4, 2, 3])))
        archive.writestr(f"{home}likes/films.csv", export(hearted))
        archive.writestr(f"{home}watched.csv", export(plain[:3]))
        archive.writestr(f"{home}diary.csv", export(plain[3:4], Rating=None))
        archive.writestr(f"{home}watchlist.csv", export(plain[4:6]))
    assert model.recommend(ratings=tmp_path / "export.zip")["movie_id"].equals(plain["movie_id"][4:])


def test_a_zip_that_is_no_export_or_unpacks_too_far(model, tmp_path):
    for name, message in {"other.csv": "no ratings.csv", "ratings.csv": "limit of 20 MB"}.items():
        with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, b"title\n" + b"a\n" * 11 * 10**6)
        assert message in refusal("recommend", "--ratings", tmp_path / "a.zip", "--model", model.path)
