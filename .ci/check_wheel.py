"""Build the wheel, install it outside the checkout, and run every main command from there."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = (
    ["synth", "data", "--users", "120", "--movies", "200", "--ratings", "5000"],
    ["benchmark", "data", "--strategies", "popularity"],
    ["sql", "select count(*) from train"],
    ["top"],
    ["recommend", "--user", "1", "--strategy", "popularity"],
    ["report"],
)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {
            "PYTHONPATH": str(folder / "site"),
            "REELRANK_CACHE": str(folder / "cache"),
        }

        def python(*arguments: object) -> str:
            command = [sys.executable, *map(str, arguments)]
            return subprocess.check_output(command, cwd=folder, env=environment, text=True)

        python("-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
        python("-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", *folder.glob("*.whl"))
        queries = python("-c", "from reelrank.sql_files import SQL_FOLDER; print(SQL_FOLDER)")
        if not Path(queries.strip()).resolve().is_relative_to(folder.resolve()):
            sys.exit(f"The installed wheel reads its SQL from {queries}")
        for command in COMMANDS:
            python("-m", "reelrank", *command)
    print("The wheel works outside the checkout.")


if __name__ == "__main__":
    main()
