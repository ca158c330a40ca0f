-- One row per tag applied before the tagger's cutoff. Someone who has no cutoff has no test period.
select
    user_id,
    tags.movie_id,
    tags.tag,
    tags.tagged_at
from tags
left join cutoffs using (user_id)
where cutoffs.cutoff is null or tags.tagged_at < cutoffs.cutoff
