-- A step in reading: a file's cells, with the time that the text of each stands for, or null.
-- Zones are worked out here rather than by a cast, so that no setting of the machine has a say.
with pieces as (
    select
        *,
        -- The commonest forms need no taking apart.
        moment like '____-__-_____:__:__' or moment like '____-__-__' or moment like '____-__-__T__:__:%Z' as is_plain,
        if(getvariable('written_dates') and is_plain, null, coalesce(
            try_cast(moment as double), try_cast(replace(trim(moment, getvariable('spaces')), ',', '.') as double)
        )) as number,
        if(getvariable('written_dates') and not is_plain, regexp_extract(
            -- In 'Mon Jan 9 18:30:05 2012' the year moves up to the day.
            regexp_replace(lower(moment_text), '( \d+:\d\d:\d\d.*)( \d{4})$', '\2\1'),
            '^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(.+?)(?:(?:t|,? +| at )(\d\d?):([0-5]\d(?::[\d.,]+)?)\pZ*'
            || '(?:([ap])\.?m\.?)? *(?:z|utc|gmt)? *(?:([-+])(\d\d):?(\d\d)?)?)?$',
            ['day', 'hour', 'rest', 'half', 'sign', 'zone_hour', 'zone_minute']
        ), null) as parts,
        try_strptime(
            trim(regexp_replace(parts['day'], '(\d)(?:st|nd|rd|th)\b[, ]*|[-/., ]+', '\1 ', 'g')),
            getvariable('date_formats')
        ) as midnight,
        try_cast(parts['hour'] as integer) as hour,
        if(parts['half'] = '', hour, hour % 12 + if(parts['half'] = 'p', 12, 0)) as day_hour,
        try_cast(if(hour is null, '0:00', day_hour || ':' || replace(parts['rest'], ',', '.')) as time) as clock,
        (parts['sign'] || '1')::int * (60 * ('0' || parts['zone_hour'])::int + ('0' || parts['zone_minute'])::int)
            as zone_minutes
    from cells
)

select
    *,
    case
        when getvariable('written_dates') and is_plain then try_cast(moment as timestamp)
        when getvariable('written_dates') and number is null
            then if(year(midnight) >= 1000, midnight::date + clock - to_minutes(zone_minutes), null)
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
from pieces
