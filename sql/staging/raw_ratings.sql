-- One row per usable row of the ratings file, in order of user. A user and movie may still repeat.
--   user_id: as in the file; a number only if every id is a plain integer
--   movie_id: as in the file; a number only if every id, here and in the movies file, is a plain integer
--   rating: on the file's own scale; 1 throughout if it has no rating column
--   rated_at: in UTC
select
    cast_to_type(user_id, getvariable('user_id_specimen')) as user_id,
    cast_to_type(movie_id, getvariable('movie_id_specimen')) as movie_id,
    coalesce(rating, 1) as rating,
    moment as rated_at
from ratings_rows
