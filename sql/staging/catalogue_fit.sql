-- A step in reading: one row, for the id space in which the catalogue names the most rated movies.
select
    spaces.id_space,
    (select count(*) from catalogue_keys as k semi join rated_movies using (movie_id) where k.id_space = spaces.id_space)
        as matched,
    (select count(*) from rated_movies) as rated,
    (select count(distinct movie_id) from movies_rows) as listed
from unnest(['own', 'TMDB', 'IMDb']) as spaces (id_space)
order by matched desc, spaces.id_space desc
limit 1
