-- One row per example user and rank, down to 10, of the winner's list.
--   is_hit: the user went on to like the movie
select
    user_id,
    recommendations.rank,
    movie_id,
    movies.title,
    truth.movie_id is not null as is_hit
from recommendations
semi join example_users using (strategy, user_id)
left join movies using (movie_id)
left join truth using (user_id, movie_id)
where recommendations.rank <= 10
order by user_id, recommendations.rank
