-- A step in reading: one row, for the id space in which the catalogue names the most rated movies.
with rated_movies as (
    select distinct movie_id::varchar as movie_id from rated
),

matches as (
    select
        catalogue_keys.id_space,
        count(*) as movie_count
    from catalogue_keys
    semi join rated_movies using (movie_id)
    group by 1
)

select
    coalesce(arg_max(id_space, (movie_count, id_space = 'own')), 'own') as id_space,
    coalesce(max(movie_count), 0) as matched,
    (select count(*) from rated_movies) as rated,
    (select count(distinct movies_rows.movie_id) from movies_rows) as listed
from matches
