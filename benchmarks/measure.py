"""Wall time and peak resident memory of a command, its children included."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
PEER_PYTHON = os.environ.get("PEER_PYTHON", "python3.11")  # RecTools runs on none after 3.12.
# These force an old BLAS kernel on some machines, which would slow every contender.
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    stdout: str


def measure(*command: object) -> Measured:
    """The peak is the kernel's own record for the process, or the sampled sum over its tree if that is more."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen([str(part) for part in command], stdout=out, stderr=err, env=ENVIRONMENT)
        done, samples = threading.Event(), [0]
        threading.Thread(target=_sample, args=(child.pid, done, samples), daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        done.set()
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{err.read()[-2000:]}")
        recorded = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measured(seconds, max(recorded, *samples) / 1e6, out.read())


def reelrank(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "reelrank", *arguments)


def peer(environment: str, script: str, *arguments: object) -> Measured:
    """A script of peers/, in an environment of its own. Each list of requirements there is complete."""
    python = WORK / f"env-{environment}" / "bin" / "python"
    if not python.exists():
        subprocess.run([PEER_PYTHON, "-m", "venv", python.parents[1]], check=True)
    requirements = HERE / "peers" / f"{environment}.txt"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-deps", "-r", requirements], check=True)
    return measure(python, HERE / "peers" / script, *arguments)


def print_row(cells: Sequence[object], header: bool = False) -> None:
    print(
        "| " + " | ".join(map(str, cells)) + " |" + ("\n" + "| --- " * len(cells) + "|") * header, flush=True
    )


def _sample(pid: int, done: threading.Event, samples: list[int]) -> None:
    while not done.wait(0.25):
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            samples.append(sum(process.memory_info().rss for process in [parent, *parent.children(True)]))
