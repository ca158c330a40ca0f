-- One row per rating of a user whom the new-user split leaves whole. It is not stored.
select log.*
from log
inner join drawn_users using (user_id)
where drawn_users.place >= getvariable('newcomers_to')
