"""Time every reelrank command, and the peer libraries, in one run. It prints Markdown tables."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import click
from measure import HERE, WORK, Measured, measure, peer, print_row, reelrank

CLASSIC = "S1,S2,S3,S4,S5,S6,S7"
SYNTHETIC_SIZES = {
    "100k": (600, 9000, 10**5),
    "1M": (6000, 4000, 10**6),
    "32M": (200_000, 85_000, 32 * 10**6),
}
PEERS = {
    "RecTools: popularity and item-kNN": ("rectools", "run_rectools.py"),
    "RecTools: those, then two-stage": ("rectools", "run_rectools.py", "--two-stage"),
    "LensKit: item-kNN": ("lenskit", "run_lenskit.py"),
    "similaripy: neighbours alone": ("matrices", "run_neighbours.py", "--library", "similaripy"),
    "implicit: neighbours alone": ("matrices", "run_neighbours.py", "--library", "implicit"),
}


@click.command(help=__doc__)
@click.argument("data", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--peers", is_flag=True, help="Install and time the peers too. They need CSV and up to 20 GB.")
@click.option("--baselines", is_flag=True, help="Time only als and rp3beta.")
def main(data: tuple[Path, ...], peers: bool, baselines: bool) -> None:
    WORK.mkdir(exist_ok=True)
    compile_kernels()
    for folder in data or map(synthetic, SYNTHETIC_SIZES):
        print(f"\n{folder.name}\n")
        print_row(["job", "seconds", "peak MB"], header=True)
        with_peers = peers and (folder / "ratings.csv").exists()
        time_baselines(folder, with_peers)
        if not baselines:
            time_commands(folder)
            if with_peers:
                time_peers(folder)


def compile_kernels() -> None:
    folder = Path(tempfile.mkdtemp(dir=WORK))
    reelrank("synth", folder / "data", "--users", 200, "--movies", 300, "--ratings", 8000)
    reelrank("benchmark", folder / "data", "--workspace", folder / "w", "--strategies", "all")
    reelrank("recommend", "--all-users", "--output", folder / "all.parquet", "--workspace", folder / "w")
    shutil.rmtree(folder)


def synthetic(size: str) -> Path:
    folder, (users, movies, ratings) = WORK / f"synthetic-{size}", SYNTHETIC_SIZES[size]
    if not folder.exists():
        reelrank("synth", folder, "--users", users, "--movies", movies, "--ratings", ratings)
    return folder


def time_commands(data: Path) -> None:
    workspace, out = WORK / "workspace", WORK / "out"

    def run(label: str | None, *arguments: object, fresh: bool = False, repeats: int = 1) -> Measured:
        if fresh:
            shutil.rmtree(workspace, ignore_errors=True)
        runs = sorted(
            (reelrank(*arguments, "--workspace", workspace) for _ in range(repeats)), key=lambda m: m.seconds
        )
        middle = runs[repeats // 2]
        if label:
            print_row([label, f"{middle.seconds:.2f}", f"{max(one.peak_mb for one in runs):.0f}"])
        return middle

    def value(query: str) -> object:
        return next(iter(json.loads(run(None, "sql", query, "--format", "json").stdout)[0].values()))

    shutil.rmtree(out, ignore_errors=True)
    run("`top`, from the CSV", "top", data, fresh=True)
    run("`popularity,item_cf`", "benchmark", data, "--strategies", "S1,S3", fresh=True)
    print_row(["its neighbour step", value("select sum(seconds) from steps where 'neighbour' in step"), ""])
    run("S1–S7, `--memory 1GB`", "benchmark", data, "--strategies", CLASSIC, "--memory", "1GB", fresh=True)
    run("`flagship`", "benchmark", data, "--strategies", "flagship", fresh=True)
    run("the default benchmark", "benchmark", data, fresh=True)
    run("the same again, unchanged", "benchmark", data, repeats=3)
    run("`report`, first time", "report")
    run("`--help`", "benchmark", "--help", repeats=5)
    run("`sql`, a small query", "sql", "from leaderboard", repeats=5)
    run("`tables`", "tables", repeats=3)
    run("`top`, from the workspace", "top", repeats=3)
    run("`export`", "export", out)
    run("`evaluate`", "evaluate", out / "item_cf.run", "--name", "outside")

    user = value("select min(user_id) from user_stats where rating_count >= 150")
    title = value("select arg_max(title, rating_count) from movies join movie_totals using (movie_id)")
    mine = (
        f"select title, rating, rated_at from ratings join movies using (movie_id) where user_id = '{user}'"
    )
    run(None, "sql", mine, "--output", out / "mine.csv")
    run("`recommend`, first time", "recommend", "--like-movie", title)
    run("`recommend --user`", "recommend", "--user", user, repeats=5)
    run("`recommend --like-movie`", "recommend", "--like-movie", title, repeats=5)
    run("`recommend --ratings`", "recommend", "--ratings", out / "mine.csv", repeats=5)
    run("`similar`, first time", "similar", title)
    run("`similar`", "similar", title, repeats=5)
    everyone = run("`recommend --all-users`", "recommend", "--all-users", "--output", out / "all.parquet")
    print_row(
        [
            "its users a second",
            f"{int(str(value('select count(*) from user_folds'))) / everyone.seconds:.0f}",
            "",
        ]
    )
    for label, seconds in time_api(workspace, str(title)).items():
        print_row([label, f"{seconds:.4f}", ""])


def time_api(workspace: Path, title: str) -> dict[str, float]:
    """Medians of 50 calls, in a process of their own so that this one stays small."""
    return json.loads(measure(sys.executable, HERE / "api_calls.py", workspace, title).stdout)


def time_peers(data: Path) -> None:
    for label, (environment, script, *options) in PEERS.items():
        run = peer(environment, script, data, *options)
        seconds = json.loads(run.stdout.splitlines()[-1]).get("seconds", run.seconds)
        print_row([label, f"{seconds:.2f}", f"{run.peak_mb:.0f}"])


def time_baselines(data: Path, with_peers: bool) -> None:
    for name, library in {"als": "implicit", "rp3beta": "similaripy"}.items():
        shutil.rmtree(workspace := WORK / "workspace", ignore_errors=True)
        ours = reelrank("benchmark", data, "--strategies", name, "--workspace", workspace)
        print_row([f"`{name}`", f"{ours.seconds:.2f}", f"{ours.peak_mb:.0f}"])
        if with_peers:
            rows = reelrank("sql", "from strategies", "--workspace", workspace, "--format", "json")
            theirs = peer("matrices", "run_baseline.py", data, name, json.loads(rows.stdout)[0]["settings"])
            print_row([f"{library}: the same", f"{theirs.seconds:.2f}", f"{theirs.peak_mb:.0f}"])


if __name__ == "__main__":
    main()
