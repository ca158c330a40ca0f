-- One row per movie in the links file, with its ids elsewhere; empty if there is none.
--   imdb_id: the number in IMDb's id, so 114709 for tt0114709
--   tmdb_id: its id at themoviedb.org
select distinct
    movie_id,
    imdb_id,
    tmdb_id
from links_rows
order by 1
