-- One row per rated movie, the most rated first.
--   cumulative_share: the share of all ratings held by this movie and those before it
select
    row_number() over most_rated as rank,
    movie_id,
    movies.title,
    totals.rating_count,
    totals.rating_sum / totals.rating_count as mean_rating,
    sum(totals.rating_count) over most_rated / sum(totals.rating_count) over () as cumulative_share
from movie_totals as totals
inner join movies using (movie_id)
window most_rated as (order by totals.rating_count desc, movie_id asc)
order by rank
