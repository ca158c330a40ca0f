-- One row per strategy and k: what kind of movies its lists hold, over all eval users.
--   coverage: the share of the movies rated in train that appear in some list
--   novelty: the mean of -log2(the share of train users who rated the movie), in bits
--   mean_popularity: the mean number of train ratings of a listed movie
--   popularity_bias: that, divided by the same for the movies in the truth; above 1 leans to the popular
with lengths as (
    select unnest(getvariable('k')) as k
),

listings as (
    select
        recommendations.strategy,
        lengths.k,
        recommendations.movie_id,
        count(*) as times_listed
    from recommendations
    inner join lengths on recommendations.rank <= lengths.k
    group by all
),

baseline as (
    select
        (select count(*) from user_stats) as user_count,
        (select count_if(rated.rating_count > 0) from movie_stats as rated) as movie_count,
        avg(movie_stats.rating_count) as truth_popularity
    from truth
    semi join eval_users using (user_id)
    inner join movie_stats using (movie_id)
)

select
    listings.strategy,
    listings.k,
    count_if(movie_stats.rating_count > 0) / baseline.movie_count as coverage,
    round(
        weighted_avg(log2(baseline.user_count / greatest(movie_stats.rating_count, 1)), listings.times_listed), 9
    ) as novelty,
    sum(movie_stats.rating_count * listings.times_listed) / sum(listings.times_listed) as mean_popularity,
    mean_popularity / nullif(baseline.truth_popularity, 0) as popularity_bias
from listings
inner join movie_stats using (movie_id)
cross join baseline
group by listings.strategy, listings.k, baseline.movie_count, baseline.truth_popularity
order by listings.k, listings.strategy
