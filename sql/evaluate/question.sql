-- One row: a digest of what a run's lists may rest on, and of whom they are for. It is not stored.
select
    (
        select sum(hash(train.user_id::varchar, train.movie_id::varchar, train.rating, train.rated_at)) from train
    )::varchar as train_rows,
    (select sum(hash(eval_users.user_id::varchar)) from eval_users)::varchar as scored_users
