"""Search keys: what is left of a title once the ways people spell it differently are folded away."""

from enum import IntEnum

import polars as pl


class Match(IntEnum):
    """How closely a text names a movie, closest first."""

    SPELLING = 0  # the title, up to case, accents and where its article stands
    FOLDED = 1  # the title, up to punctuation, spacing and numerals too
    ALTERNATE = 2  # another title of the movie, or a title without its article
    TRIMMED = 3  # one of those, once the text loses its own article or brackets
    PART = 4  # the first words of a title, or what stands before or after its colon


BRACKETED_YEAR = r"\s*[(\[]\s*(\d{4})(?:\s*[-–]\s*\d{0,4})?\s*[)\]]\s*$"

_ARTICLES = "the|an?|l'|l[aeo]s?|el|il|gli|i|une?|una|de[nrt]?|die|das|eine?|en|ett|het|os?|as"
_BRACKET = r"\s\((?:[^()]|\([^()]*\))*\)"
_SUBTITLE = r",? or[:,] |: | [-–—] "
_EPISODE = r"^(.+): episode \w+ - (.+)$"

# Unicode has no decomposition for these.
_LETTERS = {"ø": "o", "ł": "l", "ı": "i", "đ": "d", "ð": "d", "þ": "th", "ß": "ss", "æ": "ae", "œ": "oe"}
_QUOTES = {"’": "'", "‘": "'", "`": "'"}
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve thirteen"
# I, V and X are left out: they are words and letters more often than numerals.
_ROMAN = {"ii": 2, "iii": 3, "iv": 4, "vi": 6, "vii": 7, "viii": 8, "ix": 9}
_DIGITS = {str(number): word for number, word in enumerate(_NUMBERS.split(), start=1)}
_WORDS = _DIGITS | {roman: _DIGITS[str(n)] for roman, n in _ROMAN.items()} | {"vs": "v", "versus": "v"}


def plain(text: pl.Expr) -> pl.Expr:
    """Lower case, no accents and single spaces. The other functions here expect such text."""
    return (
        text.str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"\p{M}", "")
        .str.replace_many(_LETTERS | _QUOTES)
        .str.replace_all(r"\s\s+|\t", " ")
        .str.strip_chars()
    )


def article_first(name: pl.Expr) -> pl.Expr:
    return name.str.replace(rf"^(.+), ({_ARTICLES})(: .*)?$", "$2 $1$3").str.replace("^l' ", "l'")


def without_article(name: pl.Expr) -> pl.Expr:
    return name.str.replace("^(?:(?:the|an?|l[aeo]s?|el|il|der|das) |l')", "")


def without_brackets(name: pl.Expr) -> pl.Expr:
    return name.str.replace(rf"(?:{_BRACKET})+$", "")


def fold(name: pl.Expr) -> pl.Expr:
    """A name's key. Numbers become words, not the reverse, so that "sevn" stays one slip from "seven"."""
    words = (
        name.str.replace_many({"&": " and ", ",000": "000"})
        .str.replace(" v$", " 5")
        .str.replace_all(r"(?:^| )(?:part|vol\.?|volume) ([0-9]|i[iv]|(?:one|two|three)$)", " $1")
        # Each word gets spaces of its own, as replacements cannot overlap.
        .str.extract_all(r"\p{L}+|\p{N}+")
        .list.join("  ")
    )
    # A title such as "$" has no words, and is its own key.
    key = (" " + words + " ").str.replace_many({f" {old} ": new for old, new in _WORDS.items()})
    return pl.coalesce(key.str.replace_all(" ", "", literal=True).replace("", None), name)


def title_keys(movies: pl.DataFrame) -> pl.DataFrame:
    """One row per movie and key under which title lookup finds it.

    `key` is a name of the movie without case, accents, punctuation or spaces, and `spelling` is that name
    with its punctuation. `match` is 1 for the title, 2 for an alternate title or one without its article,
    and 4 for what stands before or after a colon. `title` ends in the year, where that is known.
    """
    title, year, name = pl.col("title"), pl.col("year"), pl.col("spelling")
    dated = pl.when(~title.str.contains(BRACKETED_YEAR)).then(pl.format("{} ({})", title, year))
    catalogue = movies.with_columns(title.cast(pl.String).str.strip_chars()).select(
        "movie_id",
        title=pl.coalesce(dated, title),
        year=pl.coalesce(year.cast(pl.Int32), title.str.extract(BRACKETED_YEAR).cast(pl.Int32, strict=False)),
        rating_count=pl.col("rating_count").fill_null(0).cast(pl.Int64),
    )

    def names(source: pl.DataFrame, spellings: pl.Expr, match: Match) -> pl.DataFrame:
        found = source.select("movie_id", spelling=spellings, match=pl.lit(match.value, pl.Int8))
        return found.explode("spelling").with_columns(name.str.strip_chars()).filter(name != "")

    whole = catalogue.select("movie_id", spelling=plain(title.str.replace(BRACKETED_YEAR, "")))
    # The unmoved form stays too: the last word of "Die, Mommie, Die" is no article.
    bare = without_brackets(name)
    main = names(whole, pl.concat_list(article_first(bare), bare, article_first(name), name), Match.FOLDED)
    main = main.unique(maintain_order=True)
    brackets = name.str.extract(rf"((?:{_BRACKET})+)$").str.extract_all(_BRACKET)
    inside = pl.element().str.replace(r"^ \((?:a\.?k\.?a\b[.:]? ?)?(.*)\)$", "$1")
    alternates = names(whole, brackets.list.eval(article_first(inside)), Match.ALTERNATE)
    # Other sites list "Star Wars: Episode V - The Empire Strikes Back" under one of its halves.
    halves = pl.concat_list(name.str.extract(_EPISODE, 1), name.str.extract(_EPISODE, 2))
    episodes = names(main, halves, Match.ALTERNATE)
    pieces = name.str.replace_all(_SUBTITLE, "\n").str.split("\n")
    parts = names(main.filter(name.str.contains(_SUBTITLE)), pieces, Match.PART)

    full = pl.concat([main, alternates, episodes, parts])
    shortened = full.filter(without_article(name) != name).with_columns(
        without_article(name), pl.col("match").clip(lower_bound=Match.ALTERNATE.value)
    )
    keys = (
        pl.concat([full, shortened])
        .with_columns(key=fold(name))
        .sort("match", maintain_order=True)
        .unique(["movie_id", "key"], keep="first")
    )
    # A movie without a title keeps a row, so that its id can still be looked up.
    return catalogue.join(keys, on="movie_id", how="left").sort("key", "movie_id")
