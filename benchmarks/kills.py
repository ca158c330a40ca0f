"""Check at full size that budget, threads and kills change no list: kills.py DATA [STRATEGIES]."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

from measure import ENVIRONMENT, reelrank

WORKSPACE = Path(__file__).resolve().parent / ".work" / "kills"
DIGEST = "select count(*), sum(hash(strategy, user_id, rank, movie_id, score))::varchar from recommendations"
KILLS = 20


def main() -> None:
    command = [
        "benchmark",
        sys.argv[1],
        "--workspace",
        str(WORKSPACE),
        *(f"--strategies={s}" for s in sys.argv[2:]),
    ]

    def finish(label: str, *options: str) -> tuple[str, float]:
        run = reelrank(*command, *options)
        digest = reelrank("sql", DIGEST, "--workspace", WORKSPACE, "--format", "csv").stdout.split()[-1]
        print(f"{label}: {digest} ({run.seconds:.0f} s, {run.peak_mb:.0f} MB)", flush=True)
        shutil.rmtree(WORKSPACE)
        return digest, run.seconds

    shutil.rmtree(WORKSPACE, ignore_errors=True)
    expected, seconds = finish("4GB, all threads", "--memory", "4GB")
    digests = [finish("1GB, one thread", "--memory", "1GB", "--threads", "1")[0]]
    moments, landed = random.Random(0), 0
    while landed < KILLS:
        full = [sys.executable, "-m", "reelrank", *command]
        try:  # On a timeout, `run` sends SIGKILL.
            subprocess.run(
                full,
                env=ENVIRONMENT,
                capture_output=True,
                check=True,
                timeout=moments.uniform(0, seconds / 2),
            )
            digests.append(finish(f"after {landed} kills")[0])
        except subprocess.TimeoutExpired:
            landed += 1
    digests.append(finish(f"after {landed} kills")[0])
    sys.exit("The lists differ." if set(digests) != {expected} else 0)


if __name__ == "__main__":
    main()
