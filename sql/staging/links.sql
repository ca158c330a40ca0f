-- One row per movie in the links file, with its ids elsewhere; empty if there is none.
--   imdb_id: the number in IMDb's id, so 114709 for tt0114709
--   tmdb_id: its id at themoviedb.org
select distinct
    cast_to_type(movie_id, getvariable('movie_id_specimen')) as movie_id,
    imdb_id,
    tmdb_id
from links_rows
order by 1
