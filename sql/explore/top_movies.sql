-- One row per rated movie, best first by the damped mean of all its ratings; ties go to more train likes,
-- then the lower id. `reelrank top` runs this with its own λ, so it is not stored.
--   score: (sum + λ·μ) / (count + λ), where μ is the mean of all ratings
--   plain_rank: its place by the plain mean; equal means share a place
with overall as (
    select sum(rating_sum::decimal(38, 6))::double / sum(rating_count) as mu from movie_totals
)

select
    movie_id,
    movies.title,
    (totals.rating_sum + getvariable('damping') * overall.mu)
    / (totals.rating_count + getvariable('damping')) as score,
    totals.rating_sum,
    totals.rating_count,
    totals.rating_sum / totals.rating_count as mean_rating,
    rank() over (order by mean_rating desc) as plain_rank,
    movies.year,
    movies.genres
from movie_totals as totals
inner join movies using (movie_id)
left join movie_split_totals as sides using (movie_id)
cross join overall
order by score desc, sides.train_likes desc, movie_id asc
