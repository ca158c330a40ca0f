-- A step in reading: a file's cells, with the number and the time that their text stands for.
-- Zones are worked out here rather than by a cast, so that no setting of the machine has a say.
--   rating_value, moment_value: null where the text is blank or unreadable
--   is_cut_off: the last row's time has lost digits
with pieces as (
    select
        *,
        try_cast(replace(moment, ',', '.') as double) as number,
        -- The commonest form of date needs no taking apart.
        if(moment like '____-__-__ __:__:__', try_cast(moment as timestamp), null) as plain_time,
        if(
            getvariable('written_dates') and number is null and plain_time is null,
            regexp_extract(
                lower(moment),
                '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.+?)'
                || '(?:(?:t|,? +| at )(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\pZ*(?:([ap])\.?m\.?)?'
                || ' *(?:z|utc|gmt)? *(?:([-+])(\d\d):?(\d\d)?)?)?$',
                ['day', 'hour', 'minute', 'second', 'half', 'sign', 'zone_hour', 'zone_minute']
            ),
            null
        ) as parts
    from cells
),

dates as (
    select
        *,
        try_strptime(
            trim(regexp_replace(parts['day'], '(\d)(?:st|nd|rd|th)\b[, ]*|[-/., ]+', '\1 ', 'g')),
            getvariable('date_formats')
        ) as midnight,
        coalesce(try_cast(parts['hour'] as integer), 0) as clock_hour,
        coalesce(try_cast(parts['minute'] as integer), 0) as minutes,
        coalesce(try_cast(replace(parts['second'], ',', '.') as double), 0) as seconds,
        if(parts['half'] = '', clock_hour, clock_hour % 12 + if(parts['half'] = 'p', 12, 0)) as hours,
        if(parts['sign'] = '-', -1, 1) * (
            60 * coalesce(try_cast(parts['zone_hour'] as integer), 0)
            + coalesce(try_cast(parts['zone_minute'] as integer), 0)
        ) as zone_minutes,
        ((hours * 60 + minutes - zone_minutes) * 60 + seconds) * 1e6 as microseconds
    from pieces
),

parsed as (
    select
        *,
        case
            when not contains(rating, ',') then try_cast(rating as double)
            -- 1,234 could be a thousand or about one, unless other rows show which.
            when getvariable('decimal_comma') or not regexp_matches(rating, '[1-9]\d*,\d{3}$')
                then try_cast(replace(rating, ',', '.') as double)
        end as rating_number,
        case
            when plain_time is not null then plain_time
            when year(midnight) >= 1000 and clock_hour < 24 and minutes < 60 and seconds < 61
                then midnight + to_microseconds(microseconds::bigint)
            when number is null then null
            when getvariable('compact_dates') then try_strptime(moment, '%Y%m%d')
            when getvariable('day_numbers') then make_timestamp(((number - 25569) * 86400)::bigint * 1000000)
            when number between 19e12 and 21e12 then try_strptime(moment, '%Y%m%d%H%M%S')
            -- Seconds, milliseconds, microseconds or nanoseconds: only one gives a date before 2286.
            when abs(number) < 1e10 then make_timestamp((number * 1e6)::bigint)
            when abs(number) < 1e13 then make_timestamp((number * 1e3)::bigint)
            when number >= 1e14 and number < 1e16 then make_timestamp(number::bigint)
            when number >= 1e17 and number < 9e18 then make_timestamp(try_cast(moment as bigint) // 1000)
        end as moment_value
    from dates
)

select
    columns('^(line|fault|row_text|.*_id|rating|moment|title|year|genres|tag)$'),
    if(isfinite(rating_number), rating_number, null) as rating_value,
    moment_value,
    getvariable('mostly_recent')
    and number > 0
    and moment_value < timestamp '1979-01-01'
    and coalesce(line = getvariable('last_line'), true) as is_cut_off
from parsed
