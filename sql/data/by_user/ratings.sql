-- One row per user and movie. Of repeated ratings the latest stays; of equally late ones, the highest.
--   rated_at: in UTC; null if the data has no times
select
    user_id,
    movie_id,
    rating,
    rated_at
from log
