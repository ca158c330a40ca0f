-- One row per rated movie: the count, sum and sum of squares of its ratings on each side of the split.
with totals as (
    select
        marked.movie_id,
        not marked.is_test as in_train,
        count(*) as n,
        count_if(marked.rating >= rating_scale.like_threshold) as likes,
        sum(marked.rating::decimal(18, 6))::double as total,
        sum((marked.rating * marked.rating)::decimal(18, 6))::double as squares
    from marked
    cross join rating_scale
    group by all
)

select
    movie_id,
    sum(if(in_train, n, 0))::bigint as train_count,
    sum(if(in_train, likes, 0))::bigint as train_likes,
    sum(if(in_train, total, 0)) as train_sum,
    sum(if(in_train, squares, 0)) as train_squares,
    sum(if(in_train, 0, n))::bigint as test_count,
    sum(if(in_train, 0, total)) as test_sum,
    sum(if(in_train, 0, squares)) as test_squares
from totals
group by movie_id
