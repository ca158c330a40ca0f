-- One row: the λ with the lowest held-out error, beside the empirical-Bayes estimate.
--   damping: null if nothing is held out, or nothing is in train
--   empirical_bayes: the variance of ratings within a movie over the variance between movies' true means,
--     by the method of moments on train rows with every movie counting equally; null if it has no estimate
with rated as (
    select
        train_count,
        train_sum / train_count as mean_rating,
        train_squares - train_sum * mean_rating as spread
    from movie_split_totals
    where train_count > 0
),

variances as (
    select
        sum(spread) / nullif(sum(train_count - 1), 0) as within_movie,
        var_samp(mean_rating) - within_movie * avg(1 / train_count) as between_movies
    from rated
),

best as (
    select
        arg_min(damping, (rmse, damping)) as damping,
        min(rmse) as rmse
    from damping_errors
    where rmse is not null
)

select
    best.damping,
    best.rmse,
    if(variances.between_movies > 0, round(variances.within_movie / variances.between_movies, 6), null)
        as empirical_bayes
from best
cross join variances
