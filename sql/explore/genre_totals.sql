-- One row per genre, over all ratings. A movie counts toward each of its genres.
--   movies: in the catalogue, rated or not
--   mean_rating, median_rating: over its ratings; null if it has none
with by_value as (
    select
        movie_genres.genre,
        counts.rating,
        sum(counts.rating_count) as n,
        sum(sum(counts.rating_count)) over (partition by movie_genres.genre order by counts.rating)
        / sum(sum(counts.rating_count)) over (partition by movie_genres.genre) as share_up_to
    from movie_rating_counts as counts
    inner join movie_genres using (movie_id)
    group by movie_genres.genre, counts.rating
),

rated as (
    select
        genre,
        sum(n)::bigint as rating_count,
        round(weighted_avg(rating, n), 9) as mean_rating,
        (min(rating) filter (where share_up_to >= 0.5) + min(rating) filter (where share_up_to > 0.5))
        / 2 as median_rating
    from by_value
    group by genre
)

select
    genre,
    count(*) as movies,
    coalesce(rated.rating_count, 0) as rating_count,
    rated.mean_rating,
    rated.median_rating
from movie_genres
left join rated using (genre)
group by all
order by rating_count desc, genre asc
