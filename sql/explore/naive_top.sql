-- One row for each of the ten movies with the best plain mean; ties are ordered as in top_movies.
--   tied_movies: how many movies have this very mean, inside the ten or not
--   tied_median_count: the median number of ratings of those movies
select
    movie_id,
    movie_ranks.title,
    movie_ranks.mean_rating,
    movie_ranks.rating_count,
    count(*) over same_mean as tied_movies,
    median(movie_ranks.rating_count) over same_mean as tied_median_count
from movie_ranks
inner join movie_split_totals as sides using (movie_id)
window same_mean as (partition by movie_ranks.mean_rating)
order by movie_ranks.mean_rating desc, sides.train_likes desc, movie_id asc
limit 10
