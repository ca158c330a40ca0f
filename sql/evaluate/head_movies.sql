-- One row for each of the most liked movies, those which between them hold a third of train likes.
select
    movie_id,
    like_count
from movie_stats
qualify 3 * (sum(like_count) over (order by movie_index) - like_count) < sum(like_count) over ()
order by movie_index
