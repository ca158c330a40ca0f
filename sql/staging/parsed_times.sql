-- A step in reading: a file's cells, with the time that the text of each stands for, or null.
-- Zones are worked out here rather than by a cast, so that no setting of the machine has a say.
with quick as (
    select
        *,
        -- The commonest forms need no taking apart.
        if(
            getvariable('written_dates') and (moment like '____-__-__ __:__:__' or moment like '____-__-__'),
            try_cast(moment as timestamp),
            null
        ) as plain_time,
        if(plain_time is null, coalesce(
            try_cast(moment as double), try_cast(replace(trim(moment, getvariable('spaces')), ',', '.') as double)
        ), null) as number
    from cells
),

pieces as (
    select
        *,
        if(
            getvariable('written_dates') and number is null and plain_time is null,
            regexp_extract(
                -- In 'Mon Jan 9 18:30:05 2012' the year moves up to the day.
                regexp_replace(lower(trim(moment, getvariable('spaces'))), '( \d+:\d\d:\d\d.*)( \d{4})$', '\2\1'),
                '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.+?)'
                || '(?:(?:t|,? +| at )(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\pZ*(?:([ap])\.?m\.?)?'
                || ' *(?:z|utc|gmt)? *(?:([-+])(\d\d):?(\d\d)?)?)?$',
                ['day', 'hour', 'minute', 'second', 'half', 'sign', 'zone_hour', 'zone_minute']
            ),
            null
        ) as parts
    from quick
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
)

select
    columns('^(line|fault|row_text|.*_id|rating|moment|event|title|year|genres|tag)$'),
    case
        when plain_time is not null then plain_time
        when getvariable('written_dates') and year(midnight) >= 1000 and clock_hour < 24 and minutes < 60
            then if(seconds < 61, midnight + to_microseconds(microseconds::bigint), null)
        when getvariable('compact_dates') then try_strptime(try_cast(number as bigint)::varchar, '%Y%m%d')
        when getvariable('day_numbers')
            then if(number between 1 and 1e6, make_timestamp(((number - 25569) * 86400)::bigint * 1000000), null)
        -- Seconds, milliseconds, microseconds or nanoseconds: only one gives a date before 2286.
        when abs(number) < 1e10 then make_timestamp((number * 1e6)::bigint)
        when abs(number) < 1e13 then make_timestamp((number * 1e3)::bigint)
        when number between 19e12 and 21e12 then try_strptime(number::bigint::varchar, '%Y%m%d%H%M%S')
        when number >= 1e14 and number < 1e16 then make_timestamp(number::bigint)
        when number >= 1e17 and number < 9e18 then make_timestamp(try_cast(moment as bigint) // 1000)
    end as moment_value
from dates
