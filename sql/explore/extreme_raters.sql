-- One row for each of the five most lenient users and the five strictest, by their mean over all ratings.
--   min_ratings: the fewest ratings that qualify a user: 50, or the median if that is lower
with regulars as (
    select
        user_totals.*,
        least(50, floor(data_snapshot.p50_ratings))::bigint as min_ratings
    from user_totals
    cross join data_snapshot
    where user_totals.rating_count >= min_ratings
),

placed as (
    select
        *,
        row_number() over (order by mean_rating desc, rating_count desc, user_id asc) as lenient_place,
        row_number() over (order by mean_rating asc, rating_count desc, user_id asc) as strict_place
    from regulars
)

select
    if(lenient_place <= least(strict_place, 5), 'lenient', 'strict') as kind,
    user_id,
    rating_count,
    mean_rating,
    min_ratings
from placed
where least(lenient_place, strict_place) <= 5
order by kind, if(kind = 'lenient', lenient_place, strict_place)
