-- One row per movie, from train rows only. Decimal sums do not depend on the order of the rows.
--   movie_index: from 0: rated movies first, by more likes and then lower id; equal scores go in this order
--   mean_rating: null for an unrated movie
--   rating_variance: the sample variance; 0 for one rating
--   mean_like: the mean of the ratings that are likes
--   log_tag_count: log(1 + tags applied before the tagger's cutoff)
--   damped_mean: (sum + λ·μ) / (count + λ) with λ = 5 by default, where μ is the mean of all train ratings
--   bayesian_score: the same with λ = 50 by default
with totals as (
    select
        train.movie_id,
        count(*) as ratings,
        count_if(train.rating >= rating_scale.like_threshold)::bigint as likes,
        sum(train.rating::decimal(18, 6)) as exact_sum,
        exact_sum::double as rating_sum,
        sum((train.rating * train.rating)::decimal(18, 6))::double as square_sum,
        sum(if(train.rating >= rating_scale.like_threshold, train.rating, 0)::decimal(18, 6))::double as like_sum,
        min(train.rated_at) as first_rated_at,
        max(train.rated_at) as last_rated_at
    from train
    cross join rating_scale
    group by train.movie_id
),

overall as (
    select sum(exact_sum)::double / sum(ratings) as mu from totals
),

tag_counts as (
    select
        movie_id,
        count(*) as tag_count
    from train_tags
    group by movie_id
)

select
    movie_id,
    (row_number() over (order by totals.likes desc nulls last, movie_id asc) - 1)::integer as movie_index,
    coalesce(totals.ratings, 0) as rating_count,
    ln(1 + rating_count) as log_count,
    totals.rating_sum / totals.ratings as mean_rating,
    if(rating_count > 1, greatest(totals.square_sum - totals.rating_sum * mean_rating, 0) / (rating_count - 1), 0)
        as rating_variance,
    coalesce(totals.likes, 0) as like_count,
    totals.like_sum / nullif(totals.likes, 0) as mean_like,
    ln(1 + coalesce(tag_counts.tag_count, 0)) as log_tag_count,
    coalesce(
        (totals.rating_sum + getvariable('damping') * overall.mu) / (totals.ratings + getvariable('damping')),
        overall.mu
    ) as damped_mean,
    coalesce(
        (totals.rating_sum + getvariable('bayesian_damping') * overall.mu)
        / (totals.ratings + getvariable('bayesian_damping')),
        overall.mu
    ) as bayesian_score,
    totals.first_rated_at,
    totals.last_rated_at
from movies
left join totals using (movie_id)
left join tag_counts using (movie_id)
cross join overall
order by movie_index
