-- One row per row of a ratings file that holds counts, such as plays or minutes, and not stars.
--   rating: 1 for any count above zero, else 0
select * replace ((rating > 0)::double as rating)
from counts
