-- One row per user and movie: of repeated ones the latest, and of equally late ones the highest. It is not stored.
select repeating.*
from repeating
anti join repeated_ratings using (user_id, movie_id)
union all
select repeating.*
from repeating
semi join repeated_ratings using (user_id, movie_id)
qualify row_number() over (partition by user_id, movie_id order by repeating.rated_at desc, repeating.rating desc) = 1
