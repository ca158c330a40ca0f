-- One row per movie and genre.
with listed as (
    select
        movie_id,
        unnest(string_split(genres, '|')) as genre
    from raw_movies
)

select distinct
    movie_id,
    genre
from listed
where genre != ''
order by movie_id, genre
