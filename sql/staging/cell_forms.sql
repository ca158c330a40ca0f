-- A step in reading: one row that says how a file writes its numbers and dates.
--   day_first, month_first, either_way: an example of such a date, if there is one
--   decimal_comma: some rating has a comma that cannot be a thousands separator
--   compact_dates, day_numbers: three in four numeric times look like 20050402, or like a spreadsheet's days
--   written_dates: some time is not a number
with dates as (
    select
        line,
        rating,
        moment_text,
        try_cast(replace(moment_text, ',', '.') as double) as number,
        regexp_extract(moment_text, '^(?:\pL+,? )?(\d\d?)[-/. ]+(\d\d?)[-/., ]+\d\d', ['one', 'two']) as parts,
        try_cast(parts['one'] as integer) as one,
        try_cast(parts['two'] as integer) as two,
        concat('''', moment_text, '''', ' (line ' || line || ')') as example
    from cells
)

select
    count(one) > 0 as year_last,
    count(*) filter (one between 13 and 31 and two <= 12) as days_first,
    count(*) filter (two between 13 and 31 and one <= 12) as months_first,
    arg_min(example, coalesce(line, 0)) filter (one between 13 and 31 and two <= 12) as day_first,
    arg_min(example, coalesce(line, 0)) filter (two between 13 and 31 and one <= 12) as month_first,
    arg_min(example, coalesce(line, 0)) filter (one <= 12 and two <= 12 and one != two) as either_way,
    count(*) filter (regexp_matches(rating, '\d,(\d\d?|\d{4,})\b')) > 0 as decimal_comma,
    coalesce(avg((number between 19000101 and 20991231)::int) >= 0.75, false) as compact_dates,
    coalesce(avg((number between 20000 and 60000)::int) >= 0.75, false) as day_numbers,
    count(number) < count(moment_text) as written_dates
from dates
