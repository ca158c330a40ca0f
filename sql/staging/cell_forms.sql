-- A step in reading: one row that says how a file writes its numbers and dates.
--   day_first, month_first, either_way: an example of such a date, if there is one
--   decimal_comma: some rating has a comma that cannot be a thousands separator
--   compact_dates: every numeric time looks like 20050402
--   day_numbers: every numeric time looks like a spreadsheet's count of days
--   written_dates: some time is not a number
--   mostly_recent: most numeric times are after 1990, if taken as seconds or anything finer
with pieces as (
    select
        line,
        rating,
        moment,
        try_cast(replace(moment, ',', '.') as double) as number,
        if(
            number is null,
            regexp_extract(moment, '^(?:\pL+,? )?(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d\d', ['one', 'two']),
            null
        ) as parts
    from cells
),

dates as (
    select
        line,
        rating,
        moment,
        number,
        try_cast(parts['one'] as integer) as one,
        try_cast(parts['two'] as integer) as two,
        if(one is null, null, concat('''', moment, '''', ' (line ' || line || ')')) as example
    from pieces
)

select
    arg_min(example, coalesce(line, 0)) filter (one between 13 and 31 and two <= 12) as day_first,
    arg_min(example, coalesce(line, 0)) filter (two between 13 and 31 and one <= 12) as month_first,
    arg_min(example, coalesce(line, 0)) filter (one <= 12 and two <= 12 and one != two) as either_way,
    coalesce(bool_or(regexp_matches(rating, '\d,(\d\d?|\d{4,})$')), false) as decimal_comma,
    coalesce(min(number) >= 19000101 and max(number) <= 20991231, false) as compact_dates,
    coalesce(min(number) >= 20000 and max(number) <= 60000, false) as day_numbers,
    2 * count(*) filter (number > 6.3e8) >= count(number) as mostly_recent,
    count(number) < count(moment) as written_dates,
    max(line) as last_line
from dates
