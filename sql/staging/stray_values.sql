-- A step in reading: one row per day or rating that lies far outside the bulk of its column.
with days as (
    select
        rated_at::date as day,
        sum(count(*)) over () as total,
        sum(count(*)) over (order by day) as rows_so_far,
        if(total >= 20, ceil(total / 100), 0) as few  -- The bulk is all but 1% at each end.
    from typed_rows
    where rated_at is not null
    group by day
),

bulk as (
    select
        day,
        min(day) filter (rows_so_far > few) over () as first_day,
        min(day) filter (rows_so_far >= total - few) over () as last_day,
        min(day) filter (2 * rows_so_far > total) over () >= '1990-01-01' as is_recent,
        -- Late is ten years or the bulk's own span after it, or over a year into the future.
        day > least(last_day + greatest(last_day - first_day, 3653)::int, if(last_day <= today(), today() + 366, null))
            as is_late,
        -- A number that lost digits lands in the 1970s. A written date that old may be true, unless it stands for zero.
        if(
            getvariable('written_dates') or getvariable('compact_dates') or getvariable('day_numbers'),
            day < '1901-01-01' or day in ('1969-12-31', '1970-01-01'),
            day < '1979-01-01'
        ) as is_early
    from days
),

stars as (
    select
        rating_counts.rating,
        column_scale.scale_top,
        -- Negative ratings are odd if under 0.1% of the rows have one.
        1000 * sum(rating_counts.row_count) filter (rating_counts.rating < 0) over ()
        < sum(rating_counts.row_count) over () as has_odd_negatives
    from rating_counts
    inner join column_scale on not (column_scale.is_counts or getvariable('is_amount'))
)

select
    day,
    null as rating,
    if(is_late, 'the time is far after the others, which end near ' || last_day, 'the time looks cut off') as reason
from bulk
where is_late or (is_early and is_recent)
union all
select
    null as day,
    rating,
    'the rating is far outside the scale of the others, whose top is ' || scale_top::bigint as reason
from stars
where rating > scale_top or (rating < 0 and scale_top > 1 and has_odd_negatives)
