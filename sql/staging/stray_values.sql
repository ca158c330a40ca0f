-- A step in reading: one row per day or rating that lies far outside the bulk of its column.
-- The bulk of the times is all but 1% at each end, in a file of 20 rows or more.
with days as (
    select
        rated_at::date as day,
        sum(count(*)) over () as total,
        sum(count(*)) over (order by day) as rows_so_far,
        if(total >= 20, ceil(total / 100), 0) as few
    from typed_rows
    where rated_at is not null
    group by day
),

bulk as (
    select
        min(day) filter (rows_so_far > few) as first_day,
        min(day) filter (rows_so_far >= total - few) as last_day,
        min(day) filter (2 * rows_so_far > total) >= '1990-01-01' as is_recent,
        -- Late is ten years or the bulk's own span after it, or over a year into the future.
        least(last_day + greatest(last_day - first_day, 3653)::int, if(last_day <= today(), today() + 366, null)) as late
    from days
),

odd_negatives as (
    -- Among stars, negative ratings are odd if under 0.1% of the rows have one.
    select 1000 * sum(row_count) filter (rating < 0) < sum(row_count) as are_rare from rating_counts
)

select
    day,
    null as rating,
    if(day > late, 'the time is far after the others, which end near ' || last_day, 'the time looks cut off') as reason
from days, bulk
-- A number that lost digits lands in the 1970s. A written date that old may be true, unless it stands for zero.
where day > late or (is_recent and if(
    getvariable('written_dates') or getvariable('compact_dates') or getvariable('day_numbers'),
    day < '1901-01-01' or day in ('1969-12-31', '1970-01-01'),
    day < '1979-01-01'
))
union all
select
    null as day,
    rating,
    'the rating is far outside the scale of the others, whose top is ' || scale_top::bigint as reason
from rating_counts, column_scale, odd_negatives
where not (is_counts or getvariable('is_amount')) and (rating > scale_top or (rating < 0 and scale_top > 1 and are_rare))
