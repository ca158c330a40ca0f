-- One row per λ: how well the damped mean of a movie's train ratings predicts its test ratings.
--   damping: λ in (sum + λ·μ) / (count + λ); a movie unrated in train gets μ
--   rmse: the root mean squared error over all test ratings
with grid as (
    select unnest([0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 75, 100, 200])::double as damping
),

overall as (
    select sum(train_sum) / nullif(sum(train_count), 0) as mu from movie_split_totals
),

predictions as (
    select
        grid.damping,
        totals.*,
        if(
            totals.train_count = 0,
            overall.mu,
            (totals.train_sum + grid.damping * overall.mu) / (totals.train_count + grid.damping)
        ) as predicted
    from movie_split_totals as totals
    cross join grid
    cross join overall
)

select
    damping,
    round(
        sqrt(abs(sum(test_squares - 2 * predicted * test_sum + test_count * predicted * predicted)))
        / sqrt(nullif(sum(test_count), 0)),
        9
    ) as rmse
from predictions
group by damping
order by damping
