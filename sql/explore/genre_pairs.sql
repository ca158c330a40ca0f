-- One row per ordered pair of different genres that share a movie.
--   movies: those that carry both
--   jaccard: those, over the movies that carry either
with pairs as (
    select
        one.genre,
        other.genre as other_genre,
        count(*) as movies
    from movie_genres as one
    inner join movie_genres as other using (movie_id)
    where one.genre != other.genre
    group by all
)

select
    pairs.*,
    pairs.movies / (one.movies + other.movies - pairs.movies) as jaccard
from pairs
inner join genre_totals as one on pairs.genre = one.genre
inner join genre_totals as other on pairs.other_genre = other.genre
order by pairs.genre, pairs.other_genre
