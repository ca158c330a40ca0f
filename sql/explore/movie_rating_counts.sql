-- One row per movie and rating value, over all ratings.
select
    movie_id,
    rating,
    count(*) as rating_count
from ratings
group by movie_id, rating
