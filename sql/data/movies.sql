-- One row per movie that is in the catalogue or has been rated.
--   title: null for a movie missing from the catalogue. With no catalogue, text ids serve as titles
--   genres: separated by |; null if there are none
with catalogue as (
    select count(*) = 0 as is_absent from raw_movies
),

rated as (
    select distinct movie_id from rated_movies
)

select
    movie_id,
    if(catalogue.is_absent and typeof(movie_id) = 'VARCHAR', movie_id::varchar, raw_movies.title) as title,
    raw_movies.year,
    raw_movies.genres
from raw_movies
full join rated using (movie_id)
cross join catalogue
order by movie_id
