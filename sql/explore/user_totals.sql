-- One row per user, over all ratings.
select
    user_bursts.user_id,
    sum(user_bursts.rating_count)::bigint as rating_count,
    round(sum(user_bursts.rating_sum) / sum(user_bursts.rating_count), 9) as mean_rating
from user_bursts
group by user_bursts.user_id
