import json
import random
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from support import cli_rows

import reelrank


@pytest.fixture(scope="module")
def http(serve, model):
    return serve(model.path)


def test_a_copy_gives_the_same_lists_through_the_command_the_api_and_http(model, tmp_path):
    folder, title = shutil.copytree(model.path, tmp_path / "elsewhere"), model.search("a")["title"][0]
    command = [sys.executable, "-m", "reelrank", "serve", "--model", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            url = next(
                found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line))
            )
            client = httpx.Client(base_url=url, trust_env=False)
            for wish, options in [
                ({"user": 7, "n": 300}, ["--user", 7, "-n", 300]),
                (
                    {"like": [title, 5], "dislike": [9]},
                    ["--like-movie", title, "id:5", "--dislike-movie", "id:9"],
                ),
                ({"user": "nobody", "genre": "drama"}, ["--user", "nobody", "--genre", "drama"]),
            ]:
                rows = client.post("/recommend", json=wish).json()
                assert rows == cli_rows("recommend", *options, "--model", folder) != []
                assert rows == [
                    row | {"data": "synthetic"} for row in reelrank.load(folder).recommend(**wish).to_dicts()
                ]
            assert client.get("/similar", params={"title": title}).json() == cli_rows(
                "similar", title, "--model", folder
            )
            hosts = ("localhost:1", "[::1]", "rebound.example", "localhost.example")
            assert [client.get("/health", headers={"Host": host}).status_code for host in hosts] == [
                200,
                200,
                400,
                400,
            ]
        finally:
            server.terminate()


def test_requests_that_share_a_batch_get_their_own_lists(http):
    wishes = [{"user": user, "exclude": list(range(user, 400, 2 + user % 3))} for user in range(1, 13)]
    wishes += [
        {"like": [3], "only": [1, 2, 5]},
        {"like": [200]},
        {"user": 1, "genre": "drama"},
        {"user": 2, "n": 3},
        {},
    ]
    alone = [http.post("/recommend", json=wish).json() for wish in wishes]
    with ThreadPoolExecutor(len(wishes)) as pool:
        assert list(pool.map(lambda wish: http.post("/recommend", json=wish).json(), wishes * 2)) == alone * 2


def test_fresh_ratings_count_at_once_and_are_not_kept(http):
    before = http.post("/recommend", json={"user": 7}).json()
    ratings = [{"movie_id": before[0]["movie_id"], "rating": 5, "rated_at": "2030-01-01T10:00:00Z"}]
    after = http.post("/recommend", json={"user": 7, "ratings": ratings}).json()
    assert (
        before[0]["movie_id"] not in [row["movie_id"] for row in after]
        and after[0]["score"] != before[1]["score"]
    )
    assert http.post("/recommend", content='{"user": 7}').json() == before


def test_what_was_taken_for_granted_is_in_a_header(http):
    answer = http.post("/recommend", json={"user": 10**9, "like": [1, "zzz\r\nqqq é"]})
    assert answer.status_code == 200 and [
        notice[:14] for notice in json.loads(answer.headers["Reelrank-Notices"])
    ] == ["No user has th", "No movie match"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{", "not JSON"),
        ("[]", "JSON object"),
        ('{"usr": 1}', "Unknown field 'usr'"),
        ('{"n": 1001}', "n: .* 1000"),
        ('{"user": true}', "user: "),
        ('{"like": "Heat"}', "like: .* list"),
        ('{"like": [999999]}', "No movie has the id 999999"),
        ('{"like": ["zzzqqq"]}', "catalogue ends in"),
        ('{"like": ["\\ud800"]}', "like.0"),
        ('{"ratings": [{"movie_id": 999999, "rating": 1}]}', "None of the movies"),
        ('{"only": []}', "No movie .* passes"),
        ('{"genre": "x"}', "Unknown genre"),
        ('{"ratings": [{"movie_id": 1, "rating": 11}]}', "11 is not from 0 to 5"),
        ('{"ratings": [{"movie_id": 1, "rating": NaN}]}', "finite"),
        (json.dumps({"like": [1] * 101}), "at most 100"),
    ],
)
def test_mistakes_are_named(http, body, message):
    answer = http.post("/recommend", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == 422 and re.search(message, answer.json()["detail"])


def test_oversized_bodies_are_refused_however_they_are_sent(http):
    assert http.post("/recommend", json={"only": [10**6] * 300_000}).status_code == 413
    assert http.post("/recommend", content=(b" " * 10**5 for _ in range(30))).status_code == 413
    assert http.post("/import", content=b"a" * 6 * 10**6).status_code == 413


def test_no_input_gives_a_500(http):
    draw = random.Random(0)
    odd = [
        None,
        True,
        0,
        -1,
        1,
        7,
        0.5,
        2**63,
        -(10**30),
        1e308,
        "",
        " ",
        "1",
        "1.0",
        "٣",
        "²",
        "id:",
        "id:1",
        "\0",
        "(",
        "\\",
        "a" * 300,
    ]
    odd += ["💥", "the", "1999", "(1999)", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", [], {}]
    fields = ["user", "like", "dislike", "n", "only", "exclude", "genre", "year", "tag", "unrated", "novelty"]
    answers = []
    for value in odd:
        rating = {"movie_id": 1, "rating": 5} | {draw.choice(["movie_id", "rating", "rated_at"]): value}
        bodies = [{field: value} for field in draw.sample(fields, 2)] + [
            {field: [value]} for field in ("like", "only", "tag")
        ]
        for body in (
            *bodies,
            {"ratings": [rating]},
            {"ratings": [{"movie_id": 2, "rating": 4, "rated_at": value}]},
        ):
            answers.append(http.post("/recommend", json={"user": 3} | body))
        answers.append(http.get("/search", params={"q": str(value)}))
        answers.append(http.get("/similar", params={draw.choice(["title", "movie_id"]): str(value)}))
    for content in (
        b"",
        b"\xff\xfe\0",
        b"PK\x03\x04x",
        b"PAR1",
        b'{"title',
        b"title\n",
        b'title,rating\n"a,9',
        draw.randbytes(999),
    ):
        answers.append(http.post("/import", content=content))
    answers += [
        http.post("/recommend", content=body) for body in ("[" * 10**5, b"\xff", '{"n": 1' + "0" * 5000 + "}")
    ]
    assert {answer.status_code for answer in answers} == {200, 422}


def test_a_refit_is_picked_up_and_fails_no_request(serve, served, tmp_path, caplog):
    served.fit(tmp_path / "m", strategy="S1")
    http, done, answers = serve(tmp_path / "m"), threading.Event(), []

    def ask():
        while not done.is_set():
            answers.append(http.post("/recommend", json={"user": 7}))

    first = http.post("/recommend", json={"user": 7}).text
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            served.fit(tmp_path / "m", strategy="ease")
            http.live.refresh()
            shutil.rmtree(tmp_path / "m")
            http.live.refresh()
        finally:
            done.set()
    asking.result()
    last = http.post("/recommend", json={"user": 7}).text
    assert http.get("/health").json()["strategy"] == "ease" and "Still serving" in caplog.text
    assert first != last and {answer.text for answer in answers} == {first, last}
