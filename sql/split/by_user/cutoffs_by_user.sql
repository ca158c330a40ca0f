-- One row per user: a quantile (0.9 by default) of their rating times, interpolated and rounded down to a second.
--   cutoff: earlier ratings are train, the rest test
with quantiles as (
    select
        user_id,
        quantile_cont(epoch(rated_at), getvariable('train_share')) as seconds
    from log
    group by user_id
)

select
    user_id,
    -- The nudge keeps a whole second from rounding down when interpolation leaves it a hair short.
    make_timestamp(floor(seconds + 1e-5)::bigint * 1000000) as cutoff
from quantiles
