-- One row per tag and movie that somebody gave it.
--   tag: in lower case, with single spaces
--   uses: how often it was applied
select
    lower(trim(regexp_replace(train_tags.tag, '\s+', ' ', 'g'))) as tag,
    train_tags.movie_id,
    count(*)::integer as uses
from train_tags
where trim(train_tags.tag) != ''
group by all
order by all
