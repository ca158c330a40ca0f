-- One row per kind (movie or user) and band of mean ratings, over all ratings.
--   mean_rating: the middle of the band, which is a fiftieth of the scale's top wide
--   members: the movies or users in the band
with means as (
    select
        'movie' as kind,
        rating_sum / rating_count as exact_mean
    from movie_totals
    union all
    select
        'user' as kind,
        mean_rating as exact_mean
    from user_totals
)

select
    means.kind,
    greatest(rating_scale.scale_top, 1) / 50 as band_width,
    round(round(means.exact_mean / band_width) * band_width, 6) as mean_rating,
    count(*) as members
from means
cross join rating_scale
group by all
order by means.kind, mean_rating
