-- One row for each of the ten movies with the best plain mean; ties go to more ratings, then the lower id.
--   tied_movies: how many movies have this very mean, inside the ten or not
--   tied_median_count: the median number of ratings of those movies
select
    movie_id,
    title,
    mean_rating,
    rating_count,
    count(*) over same_mean as tied_movies,
    median(rating_count) over same_mean as tied_median_count
from movie_ranks
window same_mean as (partition by mean_rating)
order by mean_rating desc, rank asc
limit 10
