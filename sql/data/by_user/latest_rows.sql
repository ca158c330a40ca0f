-- One row per user and movie: of repeated ones the latest, and of equally late ones the highest. It is not stored.
-- In a log of events, one that is neither a like nor a dislike, such as a view after a purchase, undoes nothing.
select repeating.*
from repeating
anti join repeated_ratings using (user_id, movie_id)
union all
select repeating.*
from repeating
semi join repeated_ratings using (user_id, movie_id)
qualify row_number() over (
    partition by user_id, movie_id
    order by getvariable('has_events') and repeating.rating = 0 asc, repeating.rated_at desc, repeating.rating desc
) = 1
