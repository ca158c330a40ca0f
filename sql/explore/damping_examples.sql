-- One row per λ of damping_errors and example movie: 50 movies, drawn evenly from rarely to often rated.
--   place: the movie's position among them, by number of ratings
--   damped_mean: (sum + λ·μ) / (count + λ), over all ratings
with banded as (
    select
        *,
        floor(10 * ln(rating_count) / ln(max(rating_count) over () + 1)) as band
    from movie_ranks
),

drawn as (
    select * from banded
    order by row_number() over (partition by band order by md5(movie_id::varchar)), band
    limit 50
)

select
    damping_errors.damping,
    dense_rank() over (order by drawn.rank desc) as place,
    drawn.movie_id,
    drawn.title,
    drawn.rating_count,
    drawn.mean_rating,
    (drawn.mean_rating * drawn.rating_count + damping_errors.damping * data_snapshot.mean_rating)
    / (drawn.rating_count + damping_errors.damping) as damped_mean
from drawn
cross join damping_errors
cross join data_snapshot
order by damping_errors.damping, place
