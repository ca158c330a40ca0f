-- One row per segment of users, by how many ratings they gave in all. Empty segments have no row.
--   min_ratings, max_ratings: the segment; the last has no maximum
--   user_share, rating_share: its part of all users, and of all ratings
with segments as (
    select listed.*
    from (values (1, 19), (20, 49), (50, 99), (100, 199), (200, 499), (500, 999), (1000, null))
        as listed (min_ratings, max_ratings)
)

select
    segments.min_ratings,
    segments.max_ratings,
    count(*) as users,
    count(*) / sum(count(*)) over () as user_share,
    sum(user_totals.rating_count) / sum(sum(user_totals.rating_count)) over () as rating_share
from user_totals
inner join segments
    on user_totals.rating_count between segments.min_ratings and coalesce(segments.max_ratings, 1000000000)
group by segments.min_ratings, segments.max_ratings
order by segments.min_ratings
