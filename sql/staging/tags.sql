-- One row per tag that a user put on a movie; empty if there is no tags file.
--   tag: the user's own words
--   tagged_at: in UTC
select
    user_id,
    movie_id,
    coalesce(tag, '') as tag,
    moment as tagged_at
from tags_rows
