"""Whether a split leaves anything to learn from and to score."""

import math

import polars as pl

from reelrank.data.cut import Cut
from reelrank.errors import ReelrankError


def check_cut(cut: Cut) -> list[str]:
    """Refuse one that cannot be scored, and return what users should know about one that can."""
    tables, name, has_cutoff = cut.tables, cut.split.name, cut.tables.variables.get("cutoff")
    which = tables.label("").replace("_", " of ") + f"the {name} split"
    if tables.scan("train").head(1).collect().is_empty():
        cause = "the cutoff is before every rating" if has_cutoff else "too few ratings precede others"
        raise ReelrankError(f"Too little data: {which} leaves nothing to train on, as {cause}.")
    top, threshold = tables.read("rating_scale").row(0)
    if top <= 0:
        raise ReelrankError("No rating is above zero. Shift the scale so that its top is positive.")
    if threshold > top:
        raise ReelrankError(f"No rating can be a like: the scale ends at {top:g}. Check --like.")
    if tables.read("eval_users").is_empty():
        remedies = ["an earlier --cutoff" if has_cutoff else "more data"]
        remedies += ["a larger --eval-share"] * (tables.variables["eval_share"] < 1)
        remedies += [f"a --like below {threshold:g}"] * (threshold > -math.inf)
        raise ReelrankError(
            f"Too little data: under {which}, no eval user has a held-out like. Use {' or '.join(remedies)}."
        )
    for table, who in {"user_folds": "users", "eval_users": "scored users"}.items():
        users = tables.scan(table).join(tables.scan("user_stats"), on="user_id", how="left")
        without, everyone = users.select(pl.col("rating_count").null_count(), pl.len()).collect().row(0)
        if 2 * without > everyone:
            return [
                f"{which[0].upper()}{which[1:]} leaves {without:,} of {everyone:,} {who} with no train rows, "
                "so no model has anything to learn about them."
            ]
    return []
