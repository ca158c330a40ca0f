-- One row: what the bulk of a rating column says about it, so that a few odd values have no say.
--   scale_top: the highest rating of the bulk, rounded up to a whole number
--   is_counts: the column counts plays, minutes or the like, and has no top
with ranked as (
    select
        rating,
        row_count,
        sum(row_count) over () as total,
        sum(row_count) over (order by rating desc) as rows_from_here,
        lag(rating) over (order by rating) as next_lower
    from rating_counts
),

bulk as (
    select
        -- The highest 0.1% may be odd, or a few rows of a small file. So may a code such as 99 above a ten-point scale.
        ceil(max(rating) filter (
            rows_from_here > greatest(total // 1000, least(total // 50, 5))
            and not coalesce(rating > 50 and next_lower between 2 and 10 and 2 * rows_from_here < total, false)
        )) as bulk_top,
        -- A bulk that comes close to the top of a usual scale is on that scale.
        list_filter([5, 10, 20, 100, 1000], lambda top: bulk_top between 0.8 * top and top)[1] as usual_top,
        min(rating) filter (rating > 0) as lowest,
        sum(row_count) filter (rating > 0) as positive_rows
    from ranked
),

compared as (
    select
        rating_counts.*,
        bulk.*
    from rating_counts
    cross join bulk
)

select
    ceil(max(rating) filter (rating <= coalesce(usual_top, bulk_top))) as scale_top,
    coalesce(
        -- Counts crowd at the bottom: half the rows hold the lowest value or a quarter of the top, and few near it.
        (
            2 * sum(row_count) filter (rating > 0 and rating <= greatest(lowest, bulk_top / 4)) > max(positive_rows)
            and 10 * sum(row_count) filter (rating >= 0.8 * bulk_top) < max(positive_rows)
        )
        -- Or they take more values than a 0-20 scale and end nowhere in particular, or are nearly all 1.
        or (count(*) > 21 and max(bulk_top) > 20 and max(usual_top) is null)
        or (min(rating) = 1 and max(bulk_top) = 1 and max(rating) > 1),
        false
    ) as is_counts
from compared
