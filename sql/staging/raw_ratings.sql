-- One row per usable row of the ratings file, by user and then in file order. A user and movie may repeat.
--   user_id: as in the file; a number only if every id is a plain integer
--   movie_id: as in the file; a number only if every id, here and in the movies file, is a plain integer
--   rating: on the file's own scale; 1 throughout if it has no rating column; 1 or 0 for events
--   rated_at: in UTC; null if the file has no times
select
    user_id,
    cast_to_type(movie_id, getvariable('movie_id_specimen')) as movie_id,
    rating,
    rated_at
from log_rows
