"""The protocol: lists for eval users, metrics, intervals and the leaderboard."""
