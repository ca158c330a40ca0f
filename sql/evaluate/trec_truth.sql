-- One row per line of the TREC relevance file: the eval users' truth. It is not stored.
select
    url_encode(truth.user_id::varchar) as query_id,
    0 as iteration,
    url_encode(truth.movie_id::varchar) as document_id,
    1 as relevance
from truth
semi join eval_users using (user_id)
order by truth.user_id, truth.movie_id
