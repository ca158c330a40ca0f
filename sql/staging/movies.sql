-- One row per movie that is in the catalogue or has been rated.
--   title: null for a movie missing from the catalogue
--   genres: separated by |; null if there are none
select
    movie_id,
    raw_movies.title,
    raw_movies.year,
    raw_movies.genres
from raw_movies
full join movie_totals using (movie_id)
order by movie_id
