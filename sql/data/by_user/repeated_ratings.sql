-- One row per user and movie that the input holds more than once.
--   copies: how many rows the input has for them
select
    user_id,
    movie_id,
    count(*) as copies
from raw_ratings
where getvariable('may_repeat')  -- false if the file rises strictly by user and movie
group by user_id, movie_id
having copies > 1
