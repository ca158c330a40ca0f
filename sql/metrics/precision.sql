-- hits / k
select
    *,
    hits / k as precision
from outcomes
