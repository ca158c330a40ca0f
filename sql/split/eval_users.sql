-- One row per user who is scored: everyone in the eval fold who has a held-out like.
select
    user_id,
    is_warm,
    truth_size
from user_folds
where fold = 'eval' and truth_size > 0
order by user_id
