-- One row per distinct rating.
select
    rating,
    count(*) as row_count
from rated
group by rating
