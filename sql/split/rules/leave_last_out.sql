-- One row per rating: test for each user's last, unless it is their only one. The file orders those of one moment.
select
    user_id,
    movie_id,
    rating,
    rated_at,
    position,
    row_number() over (partition by user_id order by rated_at desc, position desc) = 1
    and count(*) over (partition by user_id) > 1 as is_test
from log
