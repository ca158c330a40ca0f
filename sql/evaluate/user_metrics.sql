-- One row per strategy, k and eval user. A user without a list scores zero.
select * exclude (truth_size, tail_size, hit_ranks, tail_ranks, best_gain, best_tail_gain)
from outcomes
