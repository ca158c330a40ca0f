-- One row per tag that a user put on a movie; empty if there is no tags file.
--   tag: the user's own words
--   tagged_at: in UTC
select
    cast_to_type(user_id, getvariable('user_id_specimen')) as user_id,
    cast_to_type(movie_id, getvariable('movie_id_specimen')) as movie_id,
    coalesce(tag, '') as tag,
    moment as tagged_at
from tags_rows
