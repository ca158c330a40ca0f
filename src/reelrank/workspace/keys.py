"""The key of a result: a digest of the settings, inputs and code that make it."""

import hashlib
import json
from dataclasses import fields, is_dataclass

from reelrank.versions import version


def key_of(recipe: object, outside: str = "") -> str:
    """Plain data counts by its value, and one of reelrank's dataclasses by its fields and its code's version.

    Nothing can vouch for any other object, such as someone's own model. It counts as `outside` and its identity.
    """

    def plain(item: object) -> object:
        kind = type(item)
        if not (is_dataclass(item) and kind.__module__.startswith("reelrank.")):
            return [outside, id(item)]
        settings = {field.name: getattr(item, field.name) for field in fields(item) if field.compare}
        return [kind.__name__, version(kind.__module__), settings]

    return hashlib.sha256(json.dumps(recipe, default=plain, sort_keys=True).encode()).hexdigest()[:16]


def is_repeatable(recipe: object) -> bool:
    """Does it hold nothing from outside reelrank?"""
    return key_of(recipe, "now") == key_of(recipe, "later")
