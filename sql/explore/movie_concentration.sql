-- One row for each of 50, 80 and 95% of all ratings: the fewest movies that hold that much.
--   movie_share: their part of the rated movies
with levels as (
    select unnest([0.5, 0.8, 0.95])::double as rating_share
)

select
    levels.rating_share,
    min(movie_ranks.rank) as movies,
    min(movie_ranks.rank) / max(movie_ranks.rank) as movie_share
from levels
inner join movie_ranks on levels.rating_share <= movie_ranks.cumulative_share
group by levels.rating_share
order by levels.rating_share
