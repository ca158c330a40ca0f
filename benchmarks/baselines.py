"""Each baseline's NDCG@10 beside that of another library, with the same settings and split. It prints Markdown."""

import shutil
from pathlib import Path

import click
from accuracy import PROTOCOLS, by_user, change, estimate
from measure import WORK, peer, print_row

import reelrank

# The library, its environment in peers/, and the protocol.
PEERS = {
    "als": ("implicit", "matrices", "anelli"),
    "bpr": ("Cornac", "matrices", "anelli"),
    "rp3beta": ("similaripy", "matrices", "anelli"),
    "slim": ("RecBole", "torch", "anelli"),
    "sasrec": ("RecTools", "torch", "leave-last-out"),
}
BRIEFLY = {"sasrec": "sasrec:epochs=4:name=sasrec"}  # The peer needs a minute or more for each.


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(PEERS)))
def main(data: Path, names: tuple[str, ...]) -> None:
    print_row(
        ["baseline", "NDCG", "seconds to fit", "peer", "its NDCG", "its seconds in all", "our lead"],
        header=True,
    )
    for name in names or PEERS:
        (library, environment, protocol), folder = PEERS[name], WORK / f"baseline-{name}"
        shutil.rmtree(folder, ignore_errors=True)
        settings = PROTOCOLS[protocol] | {"strategies": BRIEFLY.get(name, name), "eval_share": 1, "tune": 0}
        run = reelrank.benchmark(data, workspace=folder / "workspace", **settings)
        run.export(folder / "split")
        values = run.sql("select settings from strategies").item()
        took = peer(environment, "run_baseline.py", folder / "split", name, values).seconds
        run.evaluate(folder / "split" / f"peer_{name}.csv")
        ours, theirs = (by_user(run).filter(strategy=one) for one in (name, f"peer_{name}"))
        seconds = run.sql("select seconds from fit_times").item()
        print_row(
            [
                f"`{name}`",
                estimate(ours),
                f"{seconds:.1f}",
                library,
                estimate(theirs),
                f"{took:.1f}",
                change(theirs, ours),
            ]
        )


if __name__ == "__main__":
    main()
