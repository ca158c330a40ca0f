-- One row per strategy, k and cohort: the leaderboard beside its comparisons, as `reelrank benchmark`
-- prints it. It is not stored.
select
    leaderboard.*,
    comparisons.gap,
    comparisons.gap_low,
    comparisons.gap_high,
    comparisons.within_noise
from leaderboard
inner join comparisons using (strategy, k, cohort)
inner join strategies using (strategy)
order by leaderboard.cohort desc, leaderboard.k asc, leaderboard.ndcg desc, strategies.place asc
