-- 1 with any hit, else 0
select
    *,
    (hits > 0)::double as hit_rate
from outcomes
