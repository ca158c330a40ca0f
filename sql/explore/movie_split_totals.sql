-- One row per rated movie: the count, sum and sum of squares of its ratings on each side of the split.
with sides as (
    select
        ratings.movie_id,
        ratings.rated_at < cutoffs.cutoff as in_train,
        count(*) as n,
        count_if(ratings.rating >= rating_scale.like_threshold) as likes,
        sum(ratings.rating::decimal(18, 6))::double as total,
        sum((ratings.rating * ratings.rating)::decimal(18, 6))::double as squares
    from ratings
    inner join cutoffs using (user_id)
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
from sides
group by movie_id
