-- One row per cell of a grid of movies, by their number of ratings and their plain mean.
--   rating_count, mean_rating: the middle of the cell
select
    round(pow(2, round(3 * log2(totals.rating_count)) / 3))::bigint as rating_count,
    round(
        round(totals.rating_sum / totals.rating_count / greatest(rating_scale.scale_top, 1) * 50)
        * greatest(rating_scale.scale_top, 1) / 50,
        6
    ) as mean_rating,
    count(*) as movies
from movie_totals as totals
cross join rating_scale
group by all
order by movies, rating_count, mean_rating
