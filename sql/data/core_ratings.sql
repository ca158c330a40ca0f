-- One row per row of the ratings file that --core N leaves.
select log.*
from log
anti join core_dropouts as users on log.user_id = users.user_id
anti join core_dropouts as movies on log.movie_id = movies.movie_id
