-- One row per line of a file given to `reelrank evaluate`, with what becomes of it. It is not stored.
--   place: the order within a user's list: by rank, then by falling score, then by the tie rule. A TREC run's ties
--     go to the later id as text, as in trec_eval. Only a file with neither rank nor score is taken as it stands
--   outcome: kept, bad, not_eval, seen or repeat. A movie that the data lacks keeps its place, as a miss
with typed as (
    select
        line,
        fault,
        user_id as user_text,
        movie_id as movie_text,
        try_cast(replace(rank, ',', '.') as double) as given_rank,
        try_cast(replace(score, ',', '.') as double) as given_score
    from list_cells
),

matched as (
    select
        typed.*,
        eval_users.user_id,
        movies.movie_id,
        case
            when typed.fault is not null then typed.fault
            when coalesce(typed.user_text, '') = '' or coalesce(typed.movie_text, '') = '' then 'an id is missing'
            when list_contains(getvariable('fields'), 'rank')
                then if(isfinite(typed.given_rank), null, 'the rank is not a number')
            when list_contains(getvariable('fields'), 'score')
                then if(not isnan(typed.given_score), null, 'the score is not a number')
        end as problem,
        row_number() over (
            order by
                typed.given_rank asc,
                typed.given_score desc,
                if(typed.given_rank is null and typed.given_score is null, typed.line, null) asc,
                if(getvariable('is_trec'), url_encode(typed.movie_text), null) desc,
                movies.movie_index asc,
                typed.movie_text asc
        ) as place
    from typed
    -- Tools that pass ids through floats write 7 as 7.0.
    left join eval_users
        on regexp_replace(typed.user_text, '\.0$', '') = regexp_replace(eval_users.user_id::varchar, '\.0$', '')
    left join movie_stats as movies
        on regexp_replace(typed.movie_text, '\.0$', '') = regexp_replace(movies.movie_id::varchar, '\.0$', '')
),

seen as (
    select
        user_id,
        movie_id,
        true as is_seen
    from train
    semi join matched using (user_id, movie_id)
)

select
    matched.line,
    matched.problem,
    user_id,
    movie_id,
    matched.given_score as score,
    matched.place,
    case
        when matched.problem is not null then 'bad'
        when user_id is null then 'not_eval'
        when seen.is_seen then 'seen'
        when row_number() over same_movie > 1 then 'repeat'
        else 'kept'
    end as outcome
from matched
left join seen using (user_id, movie_id)
window same_movie as (partition by user_id, coalesce(movie_id::varchar, matched.movie_text) order by matched.place)
