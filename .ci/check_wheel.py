"""Install reelrank outside the checkout, and run every command from there: check_wheel.py [GIT_URL].

Without a URL it builds the checkout's wheel, and borrows this environment's libraries.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import urlopen

ROOT = Path(__file__).resolve().parents[1]
COMMANDS = (
    "synth data --users 120 --movies 200 --ratings 5000",
    "download ml-latest",
    "benchmark data --strategies popularity",
    "runs",
    "compare run1 run1",
    "sql select(1)",
    "tables",
    "settings",
    "top",
    "export out",
    "evaluate out/popularity.run --name theirs",
    "report",
    "fit --strategy popularity --output model",
    "recommend --user 1 --model model",
    "similar id:1 --model model",
)
SERVED = ("/", "/docs", "/health")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chdir(folder)
        os.environ |= {"PYTHONPATH": str(folder / "site"), "REELRANK_CACHE": str(folder / "cache")}
        python = installed(sys.argv[1:])
        where = output(python, "-c", "from reelrank.sql_files import SQL_FOLDER; print(SQL_FOLDER)")
        if not Path(where.strip()).resolve().is_relative_to(folder.resolve()):
            sys.exit(f"The installed package reads its SQL from {where}")
        listed = re.findall(r"^  (\w+)  ", output(python, "-m", "reelrank", "--help"), re.M)
        if missed := set(listed) - {"serve", *(command.split()[0] for command in COMMANDS)}:
            sys.exit(f"This check lacks {missed}")
        for command in COMMANDS:
            if command.startswith("download"):  # It finds this in its cache, and so needs no network.
                shutil.make_archive("cache/downloads/ml-latest", "zip", ".", "data")
            output(python, "-m", "reelrank", *command.split())
        check_server(python)
        os.chdir(ROOT)
    print(f"All {len(listed)} commands work outside the checkout.")


def output(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def installed(urls: list[str]) -> Path:
    """The Python that has it."""
    if urls:
        output(sys.executable, "-m", "venv", "venv")
        python = Path("venv/bin/python").absolute()
        output(python, "-m", "pip", "install", "--quiet", *urls)
        return python
    output(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
    wheels = Path().glob("*.whl")
    output(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", *wheels)
    return Path(sys.executable)


def check_server(python: Path) -> None:
    command = [python, "-m", "reelrank", "serve", "--model", "model", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(
                found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line))
            )
            for path in SERVED:
                urlopen(address + path).close()
            with urlopen(f"{address}/recommend", b'{"user": 1}') as answer:
                if len(json.load(answer)) != 10:
                    sys.exit("The server's list is short.")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
