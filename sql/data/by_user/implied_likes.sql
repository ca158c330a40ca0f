-- One row per row of a test file that has no ratings. Each is a like, so it gets the top of the scale.
select unrated.* replace (log_scale.scale_top::double as rating)
from unrated
cross join log_scale
