"""Time every reelrank command, and the peer libraries, in one run. It prints Markdown tables."""

import json
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import click
from measure import HERE, WORK, Measured, measure, peer, print_row, reelrank

WORKSPACE = WORK / "workspace"
CLASSIC = "S1,S2,S3,S4,S5,S6,S7"
SYNTHETIC_SIZES = {
    "100k": (600, 9000, 10**5),
    "1M": (6000, 4000, 10**6),
    "32M": (200_000, 85_000, 32 * 10**6),
}
# Our options, and those of the RecTools run that does the same job.
RACES = {
    "`popularity,item_cf`": (["--strategies", "S1,S3"], []),
    "S1–S7, `--memory 1GB`": (["--strategies", CLASSIC, "--memory", "1GB"], ["--two-stage"]),
    "`flagship`": (["--strategies", "flagship"], ["--two-stage"]),
}
OTHER_PEERS = {
    "LensKit: item-kNN": ("lenskit", "run_lenskit.py"),
    "similaripy: neighbours alone": ("matrices", "run_neighbours.py", "--library", "similaripy"),
    "implicit: neighbours alone": ("matrices", "run_neighbours.py", "--library", "implicit"),
}
PARTS = ("rectools", "baselines", "commands")
LARGE_FILE = 10**8  # bytes


@click.command(help=__doc__)
@click.argument("data", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--peers", is_flag=True, help="Install and time the peers too. They need CSV and up to 20 GB.")
@click.option("--only", type=click.Choice(PARTS), multiple=True, default=PARTS, help="Time only this part.")
def main(data: tuple[Path, ...], peers: bool, only: tuple[str, ...]) -> None:
    WORK.mkdir(exist_ok=True)
    compile_kernels()
    for folder in data or map(synthetic, SYNTHETIC_SIZES):
        print(f"\n{folder.name}\n")
        with_peers = peers and (folder / "ratings.csv").exists()
        if "rectools" in only and with_peers:
            race(folder)
        print_row(["job", "seconds", "peak MB"], header=True)
        if "baselines" in only:
            time_baselines(folder, with_peers)
        if "commands" in only:
            time_commands(folder)


def fresh_benchmark(data: Path, *options: object) -> Measured:
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    return reelrank("benchmark", data, *options, "--workspace", WORKSPACE)


def typical(runs: list[Measured]) -> Measured:
    seconds, peak = statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs)
    return Measured(seconds, peak, runs[0].stdout)


def is_large(data: Path) -> bool:
    return (data / "ratings.csv").stat().st_size > LARGE_FILE


def race(data: Path) -> None:
    """The contenders take turns, so that a busy spell of the machine slows both."""
    ours, theirs = defaultdict(list), defaultdict(list)
    for turn in range(1 if is_large(data) else 5):
        for label, (options, peer_options) in RACES.items():
            if turn and "flagship" in options:  # It takes long enough to even out.
                continue
            ours[label].append(fresh_benchmark(data, *options))
            if len(runs := theirs[tuple(peer_options)]) == turn:
                runs.append(peer("rectools", "run_rectools.py", data, *peer_options))
    print_row(["job", "reelrank", "RecTools", "time", "memory"], header=True)
    for label, (_, peer_options) in RACES.items():
        pair = one, other = typical(ours[label]), typical(theirs[tuple(peer_options)])
        costs = [f"{run.seconds:.1f} s, {run.peak_mb:,.0f} MB" for run in pair]
        print_row(
            [label, *costs, f"{one.seconds / other.seconds:.3f}×", f"{one.peak_mb / other.peak_mb:.2f}×"]
        )
    print()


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
    out = WORK / "out"

    def run(label: str | None, *arguments: object, fresh: bool = False, repeats: int = 1) -> Measured:
        if fresh:
            shutil.rmtree(WORKSPACE, ignore_errors=True)
        cost = typical([reelrank(*arguments, "--workspace", WORKSPACE) for _ in range(repeats)])
        if label:
            print_cost(label, cost)
        return cost

    def size(label: str, folder: Path) -> None:
        print_row([label, "", f"{sum(path.stat().st_size for path in folder.rglob('*')) / 1e6:.0f}"])

    shutil.rmtree(out, ignore_errors=True)
    run("`top`, from the CSV", "top", data, fresh=True)
    run("the default benchmark", "benchmark", data, fresh=True)
    size("its workspace, on disk", WORKSPACE)
    run("the same again, unchanged", "benchmark", data, repeats=3)
    run("`report`, first time", "report")
    run("`report`", "report", repeats=3)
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
    size("the workspace then, on disk", WORKSPACE)
    run("`recommend --user`", "recommend", "--user", user, repeats=5)
    run("`recommend --like-movie`", "recommend", "--like-movie", title, repeats=5)
    run("`recommend --ratings`", "recommend", "--ratings", out / "mine.csv", repeats=5)
    run("`similar`", "similar", title, repeats=5)
    everyone = run("`recommend --all-users`", "recommend", "--all-users", "--output", out / "all.parquet")
    print_row(
        [
            "its users a second",
            f"{int(value('select count(*) from user_folds')) / everyone.seconds:.0f}",
            "",
        ]
    )
    run("`fit`, from the workspace", "fit", "--output", out / "model")
    size("its model, on disk", out / "model")
    run("`recommend --model`", "recommend", "--like-movie", title, "--model", out / "model", repeats=5)
    for label, seconds in time_api(WORKSPACE, title).items():
        print_row([label, f"{seconds:.4f}", ""])


def time_api(workspace: Path, title: str) -> dict[str, float]:
    """Medians of 50 calls, in a process of their own so that this one stays small."""
    return json.loads(measure(sys.executable, HERE / "api_calls.py", workspace, title).stdout)


def time_baselines(data: Path, with_peers: bool) -> None:
    for name, library in {"als": "implicit", "rp3beta": "similaripy"}.items():
        print_cost(f"`{name}`", fresh_benchmark(data, "--strategies", name))
        if with_peers:
            settings = value("select settings from strategies")
            print_cost(f"{library}: the same", peer("matrices", "run_baseline.py", data, name, settings))
    fresh_benchmark(data, "--strategies", "S3")
    print_row(["our neighbour step", value("select sum(seconds) from steps where 'neighbour' in step"), ""])
    for label, (environment, script, *options) in OTHER_PEERS.items():
        if with_peers and not (environment == "lenskit" and is_large(data)):
            run = peer(environment, script, data, *options)
            seconds = json.loads(run.stdout.splitlines()[-1]).get("seconds", run.seconds)
            print_cost(label, Measured(seconds, run.peak_mb, ""))


def value(query: str) -> str:
    rows = reelrank("sql", query, "--workspace", WORKSPACE, "--format", "json").stdout
    return str(*json.loads(rows)[0].values())


def print_cost(label: str, run: Measured) -> None:
    print_row([label, f"{run.seconds:.2f}", f"{run.peak_mb:.0f}"])


if __name__ == "__main__":
    main()
