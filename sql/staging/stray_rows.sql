-- A step in reading: one row per row whose rating or time lies far outside the bulk of its column.
-- The bulk of the times is all but 1% at each end, in a file of 20 rows or more.
with days as (
    select
        rated_at::date as day,
        count(*) as row_count
    from typed_rows
    where movie_id is not null
    group by 1
),

running as (
    select
        day,
        sum(row_count) over () as total,
        sum(row_count) over (order by day) as rows_so_far,
        if(total >= 20, ceil(total / 100), 0) as few
    from days
),

bulk as (
    select
        min(day) filter (rows_so_far > few) as first_day,
        min(day) filter (rows_so_far >= total - few) as last_day,
        -- A zero or a number that lost digits lands in the 1970s. A written date that old may well be true.
        if(min(day) filter (2 * rows_so_far > total) >= date '1990-01-01', if(
            getvariable('written_dates') or getvariable('compact_dates') or getvariable('day_numbers'),
            date '1970-01-03',
            date '1979-01-01'
        ), null)::timestamp as earliest,
        -- Late is ten years or the bulk's own span after it, or over a year into the future.
        least(
            last_day + greatest(last_day - first_day, 3653)::int, if(last_day <= today(), today() + 366, null)
        )::timestamp as latest
    from running
),

scale as (
    select
        if(is_counts or getvariable('is_amount'), null, scale_top) as top,
        -- On a scale of stars, a negative rating is odd if under 0.1% of the rows have one.
        (select 1000 * sum(row_count) filter (rating < 0) < sum(row_count) from rating_counts) as has_no_negatives
    from column_scale
)

select
    line,
    if(rated_at < earliest or rated_at > latest, 'time', 'rating') as culprit,
    case
        when rated_at < earliest then 'the time looks cut off'
        when rated_at > latest then 'the time is far after the others, which end near ' || last_day
        else 'the rating is far outside the scale of the others, whose top is ' || top::bigint
    end as reason
from typed_rows
cross join bulk
cross join scale
where
    not getvariable('keep_strays')
    and movie_id is not null
    and (rated_at < earliest or rated_at > latest or rating > top or (rating < 0 and top > 1 and has_no_negatives))
