-- One row per line of a strategy's TREC run. It is not stored. TREC tools order by score alone, so the
-- score here is made from the rank; they split on spaces, so ids are percent-encoded.
select
    url_encode(user_id::varchar) as query_id,
    'Q0' as iteration,
    coalesce(url_encode(movie_id::varchar), 'unknown-' || rank) as document_id,
    rank,
    list_max(getvariable('k')) + 1 - rank as score,
    strategy
from recommendations
where strategy = getvariable('strategy')
order by user_id, rank
