"""Print, as JSON, the median time of calls on a loaded workspace: api_calls.py WORKSPACE TITLE."""

import json
import statistics
import sys
import time

import reelrank


def main() -> None:
    workspace, title = reelrank.Workspace(sys.argv[1]), sys.argv[2]
    users = workspace.sql("select user_id from user_folds order by draw limit 50")["user_id"]
    calls = {
        "API `recommend(user=)`": lambda user: workspace.recommend(user=user),
        "API `recommend(like=)`": lambda _: workspace.recommend(like=title),
        "API `similar`": lambda _: workspace.similar(title),
        "API `sql`": lambda _: workspace.sql("from leaderboard"),
    }
    medians = {}
    for label, call in calls.items():
        times = []
        for user in users:
            start = time.perf_counter()
            call(user)
            times.append(time.perf_counter() - start)
        medians[label] = statistics.median(times)
    print(json.dumps(medians))


if __name__ == "__main__":
    main()
