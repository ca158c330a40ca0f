-- One row per strategy, k and eval user: their means over the folds in which they were scored.
--   is_warm: in all of those folds
--   folds: how many they are
select
    strategy,
    k,
    user_id,
    bool_and(is_warm) as is_warm,
    -- Decimal sums do not depend on the order of the rows.
    avg(columns(* exclude (strategy, k, user_id, is_warm))::decimal(22, 15)),
    count(*) as folds
from fold_metrics
group by strategy, k, user_id
