"""Time `reelrank serve` on a model: its start, latency, throughput and memory, and failures during a refit.

The clients run in this process, on the same cores as the server.
"""

import asyncio
import json
import random
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import click
import psutil
from measure import ENVIRONMENT, print_row

CLIENTS, SECONDS = 16, 10
Body = Callable[[], dict[str, object]]


@click.command(help=__doc__)
@click.argument("model", type=click.Path(path_type=Path))
@click.option(
    "--refit",
    "data",
    type=click.Path(exists=True),
    help="First refit from this data or workspace, while it serves.",
)
def main(model: Path, data: str | None) -> None:
    source = ["--workspace"] * Path(str(data), "reelrank.json").exists() + [str(data)]
    fit = [sys.executable, "-m", "reelrank", "fit", *source, "--output", str(model)]
    if data and not model.exists():
        subprocess.run(fit, check=True, env=ENVIRONMENT)
    bodies = request_bodies(model)
    print_row(["job", "answers a second", "median ms", "99th percentile ms", "failures"], header=True)
    if data:
        with server(model, "through a refit") as port:
            report("2 clients through a refit", asyncio.run(during(fit, port, bodies["`user`"])))
    with server(model, "under load") as port:
        for label, body in bodies.items():
            report(f"{label}, one client", asyncio.run(load(port, body, 1, ends_in(SECONDS / 2))))
        for label, body in bodies.items():
            report(f"{label}, {CLIENTS} clients", asyncio.run(load(port, body, CLIENTS, ends_in(SECONDS))))


def request_bodies(model: Path) -> dict[str, Body]:
    """Users are drawn evenly, and movies by their number of ratings."""
    program = (
        "import json, sys, reelrank; kit = reelrank.load(sys.argv[1])._loaded.kit; "
        "movies = kit.catalogue.movies.drop_nulls('title').unique('title', keep='none'); "
        "print(json.dumps([kit.users.ids.to_list(), *map(list, movies['movie_id', 'title', 'rating_count'])]))"
    )
    users, ids, titles, counts = json.loads(subprocess.check_output([sys.executable, "-c", program, model]))
    draw = random.Random(0)
    ids, titles = (draw.choices(names, counts, k=100_000) for names in (ids, titles))
    return {
        "`user`": lambda: {"user": draw.choice(users)},
        "three ids in `like`": lambda: {"like": draw.sample(ids, 3)},
        "three titles in `like`": lambda: {"like": draw.sample(titles, 3)},
        "`user`, 20 in `exclude`": lambda: {"user": draw.choice(users), "exclude": draw.sample(ids, 20)},
        "`user`, 2,000 in `only`": lambda: {"user": draw.choice(users), "only": draw.sample(ids, 2000)},
    }


@contextmanager
def server(model: Path, label: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command, start = (
        [sys.executable, "-m", "reelrank", "serve", "--model", model, "--port", str(port)],
        time.monotonic(),
    )
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not fit_served(port):
                time.sleep(0.01)
            started = time.monotonic() - start
            yield port
            print_row(
                [f"{label}: started in {started:.2f} s, peak {peak_mb(process.pid):.0f} MB", "", "", "", ""]
            )
        finally:
            process.terminate()


def fit_served(port: int) -> str | None:
    try:
        with urlopen(f"http://127.0.0.1:{port}/health") as answer:
            return json.load(answer)["fit"]
    except OSError:
        return None


def peak_mb(pid: int) -> float:
    """Outside Linux, only the present size is known."""
    if (status := Path(f"/proc/{pid}/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return psutil.Process(pid).memory_info().rss / 1e6


def ends_in(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


async def during(fit: list[str], port: int, body: Body) -> tuple[list[float], int, float]:
    """Until a while after the server has switched to the new model."""
    before, is_over = fit_served(port), asyncio.Event()
    clients = asyncio.create_task(load(port, body, 2, is_over.is_set, pause=0.1))
    await asyncio.to_thread(subprocess.run, fit, check=True, env=ENVIRONMENT)
    await asyncio.sleep(SECONDS)
    if fit_served(port) in (before, None):
        sys.exit("The server did not pick up the refit.")
    is_over.set()
    return await clients


async def load(
    port: int, body: Body, clients: int, is_over: Callable[[], bool], pause: float = 0
) -> tuple[list[float], int, float]:
    """Each client keeps one connection, and asks again when it has its answer."""
    latencies, failures, start = [], 0, time.monotonic()

    async def client() -> None:
        nonlocal failures
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while not is_over():
            content = json.dumps(body()).encode()
            head = "POST /recommend HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            sent = time.monotonic()
            writer.write(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            rows = await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
            latencies.append(time.monotonic() - sent)
            failures += not (headers.startswith(b"http/1.1 200") and rows.count(b'"rank"') == 10)
            await asyncio.sleep(pause)
        writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return latencies, failures, time.monotonic() - start


def report(label: str, measured: tuple[list[float], int, float]) -> None:
    latencies, failures, seconds = measured
    middle, slow = (1000 * statistics.quantiles(latencies, n=100)[place] for place in (49, 98))
    print_row(
        [
            label,
            f"{len(latencies) / seconds:.0f}",
            f"{middle:.1f}",
            f"{slow:.0f}",
            f"{failures} of {len(latencies):,}",
        ]
    )


if __name__ == "__main__":
    main()
